"""A Dask cluster's workers, on which no wait is endless. Importing this needs Dask."""

import asyncio
import logging
import pickle
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager, suppress
from typing import Any

import dask
from distributed import Client, KilledWorker
from distributed.scheduler import NoWorkerError

from sportsbayes.data_io.errors import InputError, OptionError

from ..failures import KILLED

_ANSWER_SECONDS = 15
_CLOSE_SECONDS = 3
_WORKER_SECONDS = 30
# Dask's own setting for how long work may wait for a worker. Its default is for ever.
_WORKER_SETTING = "distributed.scheduler.no-workers-timeout"
_log = logging.getLogger(__name__)


class _Client(Client):
    def __del__(self) -> None:
        """Dask's would close a failed client whenever it is collected, which can deadlock."""


@contextmanager
def dask_cluster(address: str) -> Iterator["Cluster"]:
    """The workers of the scheduler at `address`. Unfinished tasks are dropped as the block ends."""
    with _without_log("distributed.client"), _without_log("distributed.batched"):
        try:
            client = _Client(address, timeout=_ANSWER_SECONDS, set_as_default=False)
        except ValueError as error:
            raise OptionError(
                "scheduler", f"must be an address such as tcp://127.0.0.1:8786, not {address!r}."
            ) from error
        except OSError as error:
            raise ConnectionError(
                f"No Dask scheduler answers at {address}. Start one with 'dask scheduler', and "
                "give the address that it prints."
            ) from error
        try:
            yield Cluster(client, address)
        finally:
            with suppress(OSError):
                client.close(timeout=_CLOSE_SECONDS)


class Cluster:
    """A `Pool` that looks at the scheduler and its workers whenever it is asked for room."""

    def __init__(self, client: Client, address: str) -> None:
        self._client, self._address = client, address
        self._scheduler = client.scheduler
        self._loop = client.loop.asyncio_loop  # type: ignore[union-attr]
        setting = dask.config.get(_WORKER_SETTING, None)
        self._patience = dask.utils.parse_timedelta(setting or _WORKER_SECONDS)
        self._deadline: float | None = None
        self._addresses: set[str] = set()

    def capacity(self) -> int:
        # None in hand: Dask blames a worker's death on the tasks that queue there too.
        if threads := sum(each["nthreads"] for each in self._workers() if _is_working(each)):
            self._deadline = None
        elif self._deadline is None:
            self._deadline = time.monotonic() + self._patience
            _log.warning(
                "Waiting up to %g s for a worker: start one with 'dask worker %s'.",
                *(self._patience, self._address),
            )
        elif time.monotonic() > self._deadline:
            raise self._no_worker(self._patience)
        return max(threads, 1)

    def submit(self, task: bytes) -> Future:
        return asyncio.run_coroutine_threadsafe(self._run(task), self._loop)

    async def _run(self, task: bytes) -> Any:
        if self._client.status != "running":
            raise self._lost()
        try:
            return await self._client.submit(_call, task, pure=False)
        except KilledWorker as error:
            raise ChildProcessError(
                f"{KILLED} each time that one job ran, perhaps for want of memory. "
                "Raise the Dask workers' --memory-limit."
            ) from error
        except ModuleNotFoundError as error:
            raise InputError(f"A Dask worker lacks {error.name!r}. Install it on all.") from error
        except NoWorkerError as error:
            raise self._no_worker(error.timeout) from error
        except CancelledError as error:
            raise self._lost() from error

    def _workers(self) -> list[dict[str, Any]]:
        if self._client.status != "running":
            raise self._lost()
        try:
            state = self._client.sync(self._scheduler.identity, callback_timeout=_ANSWER_SECONDS)
        except (OSError, RuntimeError) as error:  # The second, once the client has given up.
            raise self._lost() from error
        for address in self._addresses - state["workers"].keys():
            _log.warning("The Dask worker at %s is gone. Any job of its is run again.", address)
        self._addresses = set(state["workers"])
        return list(state["workers"].values())

    def _lost(self) -> ConnectionError:
        return ConnectionError(
            f"The Dask scheduler at {self._address} was lost. Start it and its workers again."
        )

    def _no_worker(self, seconds: float) -> ConnectionError:
        return ConnectionError(
            f"The Dask scheduler has had no worker that can take a job for {seconds:g} s. "
            f"Start one with 'dask worker {self._address}'."
        )


def _is_working(worker: dict[str, Any]) -> bool:
    """A worker that is short of memory pauses: it finishes its task, and may never take another."""
    return worker["status"] == "running" or "executing" in worker["metrics"].get("task_counts", {})


def _call(task: bytes) -> Any:
    return pickle.loads(task)()


@contextmanager
def _without_log(name: str) -> Iterator[None]:
    """Dask logs tracebacks of the failures that we put in a sentence."""
    logger = logging.getLogger(name)
    before, logger.disabled = logger.disabled, True
    try:
        yield
    finally:
        logger.disabled = before
