"""Running independent jobs in this process, in local processes, or on a Dask cluster."""

import logging
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import AbstractContextManager
from functools import partial
from importlib.util import find_spec
from itertools import islice
from numbers import Integral
from pickle import PicklingError

import cloudpickle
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
from .workers.pool import Pool

MAX_JOBS = 256
_POLL_SECONDS = 1
# A Dask worker may have several threads, but PyTensor and Matplotlib are not thread-safe.
_one_job_at_a_time = threading.Lock()
_log = logging.getLogger(__name__)


def run_jobs[Item, Result](
    function: Callable[[Item], Result],
    items: Iterable[Item],
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    if_killed: Callable[[ChildProcessError], Result] | None = None,
) -> Iterator[tuple[int, Result]]:
    """Yield `(position, function(item))` for each item, as each one finishes.

    The work is done in this process, in `jobs` local ones, or by the Dask scheduler at the address
    `scheduler`. Items are drawn only as workers come free, so memory does not grow with their
    number. A job's notices are logged here and its exception is raised here. Each job should carry
    its own data and seed, and start no processes of its own.

    A job whose process is killed is run again. If that keeps happening, its result is what
    `if_killed` makes of the `ChildProcessError`, which is otherwise raised. A cluster that loses
    its scheduler or all its workers raises `ConnectionError`. Whatever has finished comes first.
    """
    check_executor(jobs, scheduler)
    if scheduler is None and jobs in (None, 1):
        return _run_here(function, items)
    return _run_elsewhere(function, items, _pool(jobs or 1, scheduler), if_killed)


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
    function: Callable[[Item], Result],
    items: Iterable[Item],
    workers: AbstractContextManager[Pool],
    if_killed: Callable[[ChildProcessError], Result] | None,
) -> Iterator[tuple[int, Result]]:
    tasks = (_pickled(partial(_run_in_worker, function, item, spelling())) for item in items)
    said: set[str] = set()
    with workers as pool:
        for position, finished in _as_finished(pool, tasks):
            if if_killed and isinstance(error := finished.exception(), ChildProcessError):
                yield position, if_killed(error)
                continue
            result, notices = finished.result()
            for notice in notices:
                if notice not in said:
                    said.add(notice)
                    _log.warning("%s", notice)
            yield position, result
            del finished, result


def _as_finished(pool: Pool, tasks: Iterable[bytes]) -> Iterator[tuple[int, Future]]:
    """Each task's position and future. Successes go first, so that no failure can cost one."""
    waiting = enumerate(tasks)
    running: dict[Future, int] = {}
    while True:
        try:
            for position, task in islice(waiting, max(0, pool.capacity() - len(running))):
                running[pool.submit(task)] = position
        except Exception:
            yield from ((running[each], each) for each in running if _has_succeeded(each))
            raise
        if not running:
            return
        done = wait(running, _POLL_SECONDS, FIRST_COMPLETED).done
        while done:
            done.remove(first := max(done, key=_has_succeeded))
            yield running.pop(first), first
            del first


def _has_succeeded(future: Future) -> bool:
    return future.done() and not future.cancelled() and future.exception() is None


def _pickled(task: Callable[[], object]) -> bytes:
    try:
        return cloudpickle.dumps(task)
    except (PicklingError, TypeError) as error:
        raise InputError(
            f"A job cannot be sent to another process: {error}. Have the model's code refer to no "
            f"such object, or leave out {option('jobs')} and {option('scheduler')}."
        ) from error


def _run_in_worker[Item, Result](
    function: Callable[[Item], Result], item: Item, spelt: Spelling
) -> tuple[Result, list[str]]:
    with _one_job_at_a_time, threadpool_limits(1), options_spelt(spelt), held_notices() as notices:
        return function(item), notices


def _pool(jobs: int, scheduler: str | None) -> AbstractContextManager[Pool]:
    if scheduler is None:
        from .workers.processes import local_processes

        return local_processes(jobs)
    if find_spec("distributed") is None:
        raise InputError(
            'A scheduler needs Dask, an optional extra. In a clone, run: pip install ".[dask]"'
        )
    from .workers.cluster import dask_cluster

    return dask_cluster(scheduler)
