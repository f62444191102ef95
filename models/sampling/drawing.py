"""Chains that keep their state and their draws, so that a longer run only adds to them."""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from ..progress import progress_bar
from .interrupts import held
from .options import Run, RunTooLarge
from .threads import one_blas_thread
from .workers import Chain, InTurn, Threads

MAX_NUMBERS = 600_000_000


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
        self._kept = Draws({}, {}, {})
        self._draws, self._thin, self._seconds = 0, 1, 0.0

    def extend_to(self, run: Run) -> Draws:
        """The draws of `run`, making only those that earlier calls have not.

        A later call's `thin` must be a multiple of the last one's.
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
        self._kept.attrs.update(sampling_time=self._seconds, tuning_steps=run.tune)
        return self._kept

    def close(self) -> None:
        if self._workers:
            self._workers.close()

    def _make_room(self, run: Run) -> None:
        """Keep every so many of the earlier draws, so that all are `run.thin` sweeps apart."""
        every, self._thin = run.thin // self._thin, run.thin
        kept = slice(self._draws % every + every - 1, None, every)
        self._draws //= every
        earlier, self._kept = self._kept, Draws({}, {}, {})
        for old, new in zip(earlier[:2], self._kept[:2], strict=True):
            for name, rows in old.items():
                new[name] = _room_for(rows[0], run)
                new[name][:, : self._draws] = rows[:, kept]

    def _draw(self, workers: InTurn, run: Run, tune: int) -> None:
        more, made = run.draws - self._draws, [self._draws] * run.chains
        with (
            progress_bar("Sampling", run.chains * (tune + more), run.progress) as advance,
            held() as release,
            closing(workers.batches(more, run.thin)) as batches,
        ):
            for index, (size, values, stats) in batches:
                release()
                advance(size)
                for kept, new in zip(self._kept[:2], (values, stats), strict=True):
                    for name, rows in new.items():
                        if name not in kept:
                            kept[name] = _room_for(rows, run)
                        kept[name][index, made[index] : made[index] + size] = rows
                made[index] += size if values else 0


def _room_for(rows: np.ndarray, run: Run) -> np.ndarray:
    return np.empty((run.chains, run.draws, *rows.shape[1:]), rows.dtype)


def check_size(run: Run, numbers_a_draw: int) -> None:
    if (numbers := run.chains * run.draws * numbers_a_draw) > MAX_NUMBERS:
        raise RunTooLarge(
            f"That run would keep {numbers:,} numbers, and the limit is {MAX_NUMBERS:,}. "
            "Ask for fewer draws or chains, or fit less data at a time."
        )
