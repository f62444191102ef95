"""Where chains run: here, on threads or in processes. Their draws are the same in each."""

import multiprocessing
import pickle
import signal
import sys
import traceback
from collections.abc import Generator, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from contextlib import suppress
from itertools import zip_longest
from multiprocessing import connection
from typing import Any, NamedTuple, Protocol

import numpy as np

from sportsbayes.data_io.errors import option

from .threads import one_blas_thread

_POLL_SECONDS, _EXIT_SECONDS = 0.1, 5


class Batch(NamedTuple):
    """`size` iterations of a chain. Unless they were tuning, a row for each in every array."""

    size: int
    values: Mapping[str, np.ndarray] = {}
    stats: Mapping[str, np.ndarray] = {}


def stacked(draws: Sequence[Mapping[str, Any]]) -> dict[str, np.ndarray]:
    """Each name's values in `draws`, as rows."""
    return {name: np.array([draw[name] for draw in draws]) for name in draws[0]}


class Chain(Protocol):
    """A position, a tuning and a generator, which last from one call to the next."""

    def batches(self, draws: int, thin: int) -> Iterator[Batch]:
        """Any tuning that is left, then `draws` more draws, `thin` sweeps apart.

        Ctrl-C and the progress bar wait for a batch, so each should take well under a second.
        """


# Each batch with the number of its chain.
type Batches = Generator[tuple[int, Batch], None, None]


class InTurn:
    """Runs chains in this thread, a batch of each in turn."""

    def __init__(self, chains: Sequence[Chain], cores: int = 1) -> None:
        self._chains, self._cores = chains, cores

    def batches(self, draws: int, thin: int) -> Batches:
        for turn in zip_longest(*(chain.batches(draws, thin) for chain in self._chains)):
            yield from ((index, batch) for index, batch in enumerate(turn) if batch)

    def close(self) -> None:
        """End whatever was started."""


class Threads(InTurn):
    """For chains that spend their time in kernels, which release Python's lock."""

    def batches(self, draws: int, thin: int) -> Batches:
        sources = [chain.batches(draws, thin) for chain in self._chains]
        yield 0, next(sources[0], Batch(0))  # Here, where Ctrl-C can stop any compiling.
        pool = ThreadPoolExecutor(self._cores)
        try:
            running = {pool.submit(next, source, None): k for k, source in enumerate(sources)}
            while running:
                for job in wait(running, return_when=FIRST_COMPLETED).done:
                    index = running.pop(job)
                    if batch := job.result():
                        running[pool.submit(next, sources[index], None)] = index
                        yield index, batch
        finally:
            pool.shutdown(cancel_futures=True)


class Processes(InTurn):
    """Each process keeps its chains until `close`, so their state never has to be pickled."""

    def __init__(self, chains: Sequence[Chain], cores: int) -> None:
        super().__init__(chains, cores)
        self._workers: dict[Any, tuple[int, Any]] = {}

    def batches(self, draws: int, thin: int) -> Batches:
        for first in range(len(self._workers), self._cores):
            self._start(first)
        running = list(self._workers)
        for pipe in running:
            with suppress(OSError):  # Reading from it will tell that it has died.
                pipe.send((draws, thin))
        while running:
            yield 0, Batch(0)  # Lets Ctrl-C in, however slow the chains are.
            for pipe in connection.wait(running, _POLL_SECONDS):
                if message := self._receive(pipe):
                    yield self._workers[pipe][0] + message[0] * self._cores, message[1]
                else:
                    running.remove(pipe)

    def close(self) -> None:
        while self._workers:
            pipe, (_, process) = self._workers.popitem()
            process.kill()
            process.join()
            pipe.close()

    def _start(self, first: int) -> None:
        context: Any = multiprocessing.get_context(_start_method())
        ours, theirs = context.Pipe()
        job = _Job(self._chains[first :: self._cores], theirs, [ours, *self._workers])
        process = context.Process(target=job, daemon=True)
        process.start()
        self._workers[ours] = first, process
        theirs.close()

    def _receive(self, pipe: Any) -> tuple[int, Batch] | None:
        try:
            message = pipe.recv()
        except (EOFError, OSError):
            process = self._workers[pipe][1]
            process.join(_EXIT_SECONDS)
            raise ChildProcessError(_death_notice(process.exitcode)) from None
        if isinstance(message, Exception):
            raise message
        return message


class _Job(NamedTuple):
    """What a process does. A fork inherits `parents_pipes`, and with them would outlive it."""

    chains: Sequence[Chain]
    pipe: Any
    parents_pipes: Sequence[Any] = ()

    def __call__(self) -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        for pipe in self.parents_pipes:
            pipe.close()
        with suppress(EOFError, ConnectionError), one_blas_thread():  # The parent has gone.
            while True:
                self._serve(*self.pipe.recv())

    def _serve(self, draws: int, thin: int) -> None:
        try:
            for message in InTurn(self.chains).batches(draws, thin):
                self.pipe.send(message)
            self.pipe.send(None)
        except Exception as error:
            self.pipe.send_bytes(_pickled_error(error))

    def __reduce__(self) -> tuple[Any, ...]:
        import cloudpickle  # Plain pickle fails on a PyMC model.

        return _unpickled_job, (cloudpickle.dumps(self.chains), self.pipe)


def _unpickled_job(chains: bytes, pipe: Any) -> _Job:
    return _Job(pickle.loads(chains), pipe)


def _pickled_error(error: Exception) -> bytes:
    """The error with its traceback as a note, or only its words if it would not arrive whole."""
    where = f"In a chain's process:\n{''.join(traceback.format_exception(error))}"
    error.add_note(where)
    try:
        pickle.loads(pickled := pickle.dumps(error))
    except Exception:
        return pickle.dumps(RuntimeError(where))
    return pickled


def _death_notice(exit_code: int | None) -> str:
    one_core = option("cores", 1)
    if exit_code is not None and exit_code > 0:
        return (
            f"A chain's process stopped with status {exit_code}. Try {one_core}; or, if this is a "
            'script, put its work under `if __name__ == "__main__":`.'
        )
    return (
        "A chain's process was killed, perhaps for want of memory. "
        f"Try again, or with {one_core}, which needs less."
    )


def _start_method() -> str | None:
    """The start method that the program chose, else fork wherever that is safe."""
    chosen = multiprocessing.get_start_method(allow_none=True)
    return chosen or ("fork" if sys.platform == "linux" else None)
