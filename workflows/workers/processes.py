"""Local worker processes. Each has a pipe of its own, so that one's death disturbs no other."""

import logging
import os
import pickle
import signal
import threading
import time
import traceback
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from typing import Any

import cloudpickle
from loky.backend import get_context

from sportsbayes.data_io.errors import option

from ..failures import KILLED

_ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA")}
_log = logging.getLogger(__name__)


@contextmanager
def local_processes(count: int) -> Iterator["Processes"]:
    """Up to `count` processes, started as they are needed and killed when the block ends."""
    pool = Processes(count)
    try:
        yield pool
    finally:
        pool.close()


class Processes:
    """A `Pool` in which a thread minds each process, and replaces it if it is killed."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._minders = ThreadPoolExecutor(count)
        self._workers: dict[int, _Worker] = {}
        self._changing = threading.Lock()
        self._closed = False

    def capacity(self) -> int:
        return self._count + 1  # One in hand, so that no process waits on the caller.

    def submit(self, task: bytes) -> Future:
        return self._minders.submit(self._run, task)

    def close(self) -> None:
        with self._changing:
            self._closed = True
            for worker in self._workers.values():
                worker.stop()
        self._minders.shutdown(cancel_futures=True)

    def _run(self, task: bytes) -> Any:
        reply = self._attempt(task)
        if reply is None and not self._closed:
            _log.warning("%s. Its job is being run again.", KILLED)
            reply = self._attempt(task)
        if reply is None:
            raise ChildProcessError(
                f"{KILLED} twice on one job, perhaps for want of memory. "
                f"Try again with fewer {option('jobs').removesuffix('=')}."
            )
        result, error = pickle.loads(reply)
        if error:
            raise error
        return result

    def _attempt(self, task: bytes) -> bytes | None:
        """The reply of this thread's process, or `None` if it died first."""
        minder = threading.get_ident()
        with self._changing:
            if self._closed:
                return None
            if minder not in self._workers:
                self._workers[minder] = _Worker()
            pipe = self._workers[minder].pipe
        try:
            pipe.send_bytes(task)
            return pipe.recv_bytes()
        except (EOFError, OSError):
            with self._changing:
                self._workers.pop(minder).stop()
            return None


class _Worker:
    def __init__(self) -> None:
        # Unlike the standard library's, these processes do not re-run the user's script.
        context = get_context("loky")
        self.pipe, theirs = context.Pipe()
        self._process = context.Process(
            target=_serve, args=(theirs, os.getpid()), env=_ONE_THREAD, daemon=True
        )
        with theirs:
            self._process.start()

    def stop(self) -> None:
        self._process.terminate()
        self._process.join()


def _serve(pipe: Connection, parent: int) -> None:
    """Answer tasks. Leave Ctrl-C to the parent, and do not outlive it if it is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":
        # A compiler that held the pipe open would hide this process's death.
        os.set_inheritable(pipe.fileno(), False)
        threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()
    with suppress(EOFError, ConnectionError):
        while True:
            pipe.send_bytes(_reply(pipe.recv_bytes()))


def _reply(task: bytes) -> bytes:
    try:
        return cloudpickle.dumps((pickle.loads(task)(), None))
    except Exception as error:
        error.add_note(f"In a worker process:\n{traceback.format_exc()}")
        return cloudpickle.dumps((None, error))


def _exit_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)
