"""Sharing a page's slow work with the other cores."""

import gc
import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from typing import Any

from sportsbayes.models.sampling import interrupts
from sportsbayes.models.sampling.options import forkable_cores

# Each helper costs a fork and Matplotlib's warming up, which more than this would not repay.
_MOST_PROCESSES = 3
_MOST_SHARED = 256


def shared_out[T](tasks: Sequence[Callable[[], T]], cores: int | None) -> list[T]:
    """Each task's result, with forked helpers doing some. `cores=None` means all.

    Whatever a helper fails at, or dies with, is done again here, where any error belongs.
    """
    helpers = min(cores or _MOST_PROCESSES, _MOST_PROCESSES, forkable_cores(), len(tasks) - 1) - 1
    # The first is done before forking, so that what all of them need is loaded only once.
    done = {0: tasks[0]()} | _with_helpers(tasks, helpers) if helpers > 0 else {}
    return [done[number] if number in done else task() for number, task in enumerate(tasks)]


def _with_helpers[T](tasks: Sequence[Callable[[], T]], helpers: int) -> dict[int, T]:
    context = multiprocessing.get_context("fork")
    with ExitStack() as cleanup:
        # A pipe of task numbers is a queue with no lock that a killed helper could keep.
        queue, filling = os.pipe()
        cleanup.callback(os.close, queue)
        os.write(filling, bytes(range(1, min(len(tasks), _MOST_SHARED)))[::-1])
        os.close(filling)
        # A collection would touch every object, and so have all their pages copied.
        gc.freeze()
        cleanup.callback(gc.unfreeze)
        replies = []
        for _ in range(helpers):
            ours, theirs = context.Pipe(duplex=False)
            replies.append(cleanup.enter_context(ours))
            helper = context.Process(target=_help, args=(tasks, queue, theirs, replies))
            with theirs, interrupts.held(), suppress(OSError):
                helper.start()
                cleanup.callback(helper.join)
                cleanup.callback(helper.kill)
        done = dict(_taken(tasks, queue))
        for reply in replies:
            with suppress(EOFError, OSError):
                done |= reply.recv()
        return done


def _taken[T](tasks: Sequence[Callable[[], T]], queue: int) -> Iterator[tuple[int, T]]:
    while number := os.read(queue, 1):
        yield number[0], tasks[number[0]]()


def _help(tasks: Sequence[Callable[[], Any]], queue: int, reply: Any, parents: list[Any]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.stderr = sys.__stderr__  # A spinner's stand-in may have been forked with its lock held.
    for end in parents:  # Left open, they would keep this process waiting on a dead parent.
        end.close()
    with suppress(Exception):
        reply.send(dict(_taken(tasks, queue)))
