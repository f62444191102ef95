"""Running independent jobs in this process, in local processes, or on a Dask cluster."""

import logging
import os
import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from contextlib import contextmanager
from itertools import islice
from numbers import Integral
from pickle import PicklingError

from threadpoolctl import threadpool_limits

from sportsbayes.data_io.errors import (
    InputError,
    OptionError,
    Spelling,
    option,
    options_spelt,
    spelling,
)

from .notices import held_notices

MAX_JOBS = 256
_CONNECT_SECONDS = 10
_ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA")}
# A Dask worker may have several threads, but PyTensor and Matplotlib are not thread-safe.
_one_job_at_a_time = threading.Lock()
_log = logging.getLogger(__name__)


def run_jobs[Item, Result](
    function: Callable[[Item], Result],
    items: Iterable[Item],
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Iterator[tuple[int, Result]]:
    """Yield `(position, function(item))` for each item, as each one finishes.

    The work is done in this process, in `jobs` local ones, or by the Dask scheduler at the address
    `scheduler`. Items are drawn only as workers come free, so memory does not grow with their
    number. A job's notices are logged here and its exception is raised here. Each job should carry
    its own data and seed, and start no processes of its own.
    """
    check_executor(jobs, scheduler)
    if scheduler is None and jobs in (None, 1):
        return _run_here(function, items)
    return _run_elsewhere(function, items, jobs or 1, scheduler)


def check_executor(jobs: int | None, scheduler: str | None) -> None:
    """Raise `InputError` unless the pair names one way to run jobs."""
    if jobs is not None and not (isinstance(jobs, Integral) and 1 <= jobs <= MAX_JOBS):
        raise OptionError("jobs", f"must be a whole number from 1 to {MAX_JOBS}, not {jobs!r}.")
    if scheduler is not None and jobs not in (None, 1):
        raise InputError("Give jobs or a scheduler, not both: a cluster has its own workers.")


def _run_here[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[tuple[int, Result]]:
    for position, item in enumerate(items):
        with threadpool_limits(1):
            result = function(item)
        yield position, result
        del result


def _run_elsewhere[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], jobs: int, scheduler: str | None
) -> Iterator[tuple[int, Result]]:
    waiting = enumerate(items)
    running: dict[Future, int] = {}
    said: set[str] = set()
    with _local_processes(jobs) if scheduler is None else _cluster(scheduler) as (pool, workers):
        while True:
            # One job more than there are workers, so that none waits on the caller.
            for position, item in islice(waiting, max(0, workers() + 1 - len(running))):
                running[pool.submit(_run_in_worker, function, item, spelling())] = position
            if not running:
                return
            finished = wait(running, return_when=FIRST_COMPLETED).done.pop()
            result, notices = finished.result()
            for notice in notices:
                if notice not in said:
                    said.add(notice)
                    _log.warning("%s", notice)
            yield running.pop(finished), result
            del finished, result


def _run_in_worker[Item, Result](
    function: Callable[[Item], Result], item: Item, spelt: Spelling
) -> tuple[Result, list[str]]:
    with _one_job_at_a_time, threadpool_limits(1), options_spelt(spelt), held_notices() as notices:
        return function(item), notices


@contextmanager
def _local_processes(jobs: int) -> Iterator[tuple[Executor, Callable[[], int]]]:
    # Unlike the standard library's, these workers do not re-run the user's script.
    from loky import ProcessPoolExecutor

    pool = ProcessPoolExecutor(jobs, env=_ONE_THREAD, initializer=_serve, initargs=(os.getpid(),))
    try:
        yield pool, lambda: jobs
    except BrokenExecutor as error:
        raise ChildProcessError(
            "A worker process died, perhaps for want of memory. Try again with fewer jobs."
        ) from error
    except PicklingError as error:
        raise InputError(
            f"A job cannot be sent to another process: {str(error.__cause__).splitlines()[-2]}. "
            f"Have the model's code refer to no such object, or leave out {option('jobs')}."
        ) from error
    finally:
        pool.shutdown(kill_workers=True)


def _serve(parent: int) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it if it is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _cluster(address: str) -> Iterator[tuple[Executor, Callable[[], int]]]:
    try:
        from distributed import Client, KilledWorker
    except ImportError as error:
        raise InputError(
            'A scheduler needs Dask, an optional extra. In a clone, run: pip install ".[dask]"'
        ) from error
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except OSError as error:
        raise ConnectionError(
            f"No Dask scheduler answers at {address}. Start one with 'dask scheduler', and give "
            "the address that it prints."
        ) from error
    with client:
        if not client.nthreads():
            _log.warning("Waiting for a worker: start one with 'dask worker %s'.", address)
        try:
            yield client.get_executor(pure=False), lambda: sum(client.nthreads().values())
        except KilledWorker as error:
            raise ChildProcessError(
                "A job killed the Dask workers that tried it, perhaps for want of memory. "
                "Raise their --memory-limit."
            ) from error
