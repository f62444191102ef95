"""Chains that keep their state and their draws, so that a longer run only adds to them."""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from ..progress import progress_bar
from .interrupts import held
from .options import MAX_GROWTH, Run, RunTooLarge
from .threads import one_blas_thread
from .workers import Chain, InTurn, Threads

MAX_NUMBERS = 600_000_000
_LARGE_VARIABLE = 500


class Draws(NamedTuple):
    """Variables and the sampler's statistics as (chain, draw, ...), and how they were made."""

    values: dict[str, np.ndarray]
    stats: dict[str, np.ndarray]
    attrs: dict[str, Any]

    def as_tree(
        self,
        observed: Mapping[str, np.ndarray],
        dims: Mapping[str, Sequence[str]],
        coords: Mapping[str, Any],
    ) -> xr.DataTree:
        """Laid out as `pm.sample` would. A dimension with no `coords` counts from 0."""

        def dataset(arrays: Mapping[str, np.ndarray], *leading: str) -> xr.Dataset:
            variables = {name: ((*leading, *dims.get(name, ())), arrays[name]) for name in arrays}
            sizes = {
                d: n for axes, a in variables.values() for d, n in zip(axes, a.shape, strict=True)
            }
            labels = {dim: np.array(coords.get(dim, np.arange(n))) for dim, n in sizes.items()}
            return xr.Dataset(variables, labels, self.attrs if leading else None)

        groups = {
            "posterior": dataset(self.values, "chain", "draw"),
            "sample_stats": dataset(self.stats, "chain", "draw"),
            "observed_data": dataset(observed),
        }
        return xr.DataTree(children={name: xr.DataTree(each) for name, each in groups.items()})


class Chains:
    """The chains that `begin` makes for the first run. A draw of each holds `numbers`.

    On several cores they run on `workers`, and must then be closed.
    """

    def __init__(
        self,
        begin: Callable[[Run], Sequence[Chain]],
        numbers: int,
        workers: type[InTurn] = Threads,
    ) -> None:
        self._begin, self._numbers, self._kind = begin, numbers, workers
        self._workers: InTurn | None = None
        self._kept: tuple[dict[str, _Rows], ...] = {}, {}
        self._draws, self._thin, self._seconds = 0, 1, 0.0

    def extend_to(self, run: Run) -> Draws:
        """The draws of `run`, making only those that earlier calls have not.

        A later call's `thin` must be a multiple of the last one's. It reuses their memory, so
        the arrays of earlier calls no longer hold their draws.
        """
        check_size(run, self._numbers)
        started, tune = time.perf_counter(), 0 if self._workers else run.tune
        with one_blas_thread():
            if not self._workers:
                cores = min(run.cores, run.chains)
                self._workers = (self._kind if cores > 1 else InTurn)(self._begin(run), cores)
            self._make_room(run)
            self._draw(self._workers, run, tune)
        self._draws, self._seconds = run.draws, self._seconds + time.perf_counter() - started
        values, stats = ({name: rows.array for name, rows in each.items()} for each in self._kept)
        return Draws(values, stats, {"sampling_time": self._seconds, "tuning_steps": run.tune})

    def close(self) -> None:
        if self._workers:
            self._workers.close()

    def _make_room(self, run: Run) -> None:
        """Keep every so many of the earlier draws, so that all are `run.thin` sweeps apart."""
        every, self._thin = run.thin // self._thin, run.thin
        kept = slice(self._draws % every + every - 1, None, every)
        self._draws //= every
        for each in self._kept:
            for rows in each.values():
                rows.resize(kept, run.draws)

    def _draw(self, workers: InTurn, run: Run, tune: int) -> None:
        more, made = run.draws - self._draws, [self._draws] * run.chains
        room = min(MAX_GROWTH * run.draws, MAX_NUMBERS // (run.chains * self._numbers or 1))
        with (
            progress_bar("Sampling", run.chains * (tune + more), run.progress) as advance,
            held() as release,
            closing(workers.batches(more, run.thin)) as batches,
        ):
            for index, (size, values, stats) in batches:
                release()
                advance(size)
                for kept, new in zip(self._kept, (values, stats), strict=True):
                    for name, rows in new.items():
                        if name not in kept:
                            kept[name] = _Rows(rows, run, room)
                        kept[name].array[index, made[index] : made[index] + size] = rows
                made[index] += size if values else 0


class _Rows:
    """An `array` of (chain, draw, ...) that can grow in place, to `room` draws.

    Memory that is never written to costs nothing, while a copy would double a large fit's peak.
    """

    def __init__(self, like: np.ndarray, run: Run, room: int) -> None:
        self._store = np.empty((run.chains * room, *like.shape[1:]), like.dtype)
        self._chains = run.chains
        self.array = self._head(run.draws)

    def resize(self, kept: slice, draws: int) -> None:
        """Have room for `draws`, which begin with the `kept` ones."""
        old = self.array[:, kept]
        if self._chains * draws > len(self._store):
            self._store = np.empty((self._chains * draws, *old.shape[2:]), old.dtype)
        packed, self.array = self._head(old.shape[1]), self._head(draws)
        # Down and then up, in the orders that overwrite nothing that has yet to move.
        for chain in range(self._chains):
            packed[chain] = old[chain]
        for chain in reversed(range(self._chains)):
            self.array[chain, : old.shape[1]] = packed[chain]

    def _head(self, draws: int) -> np.ndarray:
        return self._store[: self._chains * draws].reshape(
            self._chains, draws, *self._store.shape[1:]
        )


def storage_type(size: int) -> type:
    """For a variable of `size` floats. Large ones are most of a fit, so get single precision."""
    return np.float32 if size >= _LARGE_VARIABLE else np.float64


def check_size(run: Run, numbers_a_draw: int) -> None:
    if (numbers := run.chains * run.draws * numbers_a_draw) > MAX_NUMBERS:
        raise RunTooLarge(
            f"That run would keep {numbers:,} numbers, and the limit is {MAX_NUMBERS:,}. "
            "Ask for fewer draws or chains, or fit less data at a time."
        )
