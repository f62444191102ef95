"""Chains of a kernel that moves every variable. They keep their state, and so can be continued.

Kernels release Python's lock, so chains run on threads, and write their draws straight into
arrays: nothing is forked, pickled or handled draw by draw.
"""

import copy
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np
import pymc as pm
import xarray as xr
from pymc.backends.arviz import find_constants, find_observations

from ..graph.evaluation import starting_point
from ..progress import progress_bar
from .interrupts import held
from .options import Run
from .step import KernelStep, Point
from .trace import as_dataset, constrained, storage_types, value_shapes

_POLL_SECONDS = 0.05


class KernelChains:
    """The chains of one seed, which give the same draws as `pm.sample` on any number of cores."""

    def __init__(self, model: pm.Model, step: KernelStep, seed: int) -> None:
        self._model, self._step, self._seed = model, step, seed
        self._names = {model.rvs_to_values[rv].name: rv.name for rv in model.free_RVs}
        self._chains: list[KernelStep] = []
        self._points: list[Point] = []
        self._kept: dict[str, np.ndarray] = {}
        self._draws, self._thin, self._seconds = 0, 1, 0.0

    def extend_to(self, run: Run) -> xr.DataTree:
        """The draws of `run`, making only those that earlier calls have not.

        A later call's `thin` must be a multiple of the last one's.
        """
        started = time.perf_counter()
        if not self._chains:
            self._begin(run)
        self._make_room(run)
        self._advance_all(run)
        self._draws, self._seconds = run.draws, self._seconds + time.perf_counter() - started
        return self._as_tree(run)

    def _begin(self, run: Run) -> None:
        for rng in np.random.default_rng(self._seed).spawn(run.chains):
            rng.integers(2**30)  # `pm.sample` takes this for the initial point.
            self._chains.append(chain := copy.copy(self._step))
            chain.setup_chain(rng, run.tune, run.draws)
            self._points.append({} if run.tune else starting_point(self._model))
        types = storage_types(self._model) | dict.fromkeys(
            self._step.stats_dtypes[0], np.dtype(float)
        )
        shapes, self._thin = value_shapes(self._model), run.thin
        for name, dtype in types.items():
            self._kept[name] = np.empty((run.chains, 0, *shapes.get(name, ())), dtype)

    def _make_room(self, run: Run) -> None:
        """Keep every so many of the earlier draws, so that all are `run.thin` sweeps apart."""
        every, self._thin = run.thin // self._thin, run.thin
        kept = slice(self._draws % every + every - 1, None, every)
        self._draws //= every
        for name, old in self._kept.items():
            self._kept[name] = np.empty((run.chains, run.draws, *old.shape[2:]), old.dtype)
            self._kept[name][:, : self._draws] = old[:, kept]
        for chain in self._chains:
            chain.thin, chain.total_draws = run.thin, run.tune + run.draws
            chain.draws_made = run.tune + self._draws if chain.draws_made else 0

    def _advance_all(self, run: Run) -> None:
        def made() -> int:
            return sum(chain.draws_made for chain in self._chains)

        shown, stopped = made(), threading.Event()
        total = run.chains * (run.tune + run.draws) - shown
        with progress_bar("Sampling", total, run.progress) as advance, held() as release:

            def report() -> bool:
                nonlocal shown
                release()
                advance((now := made()) - shown)
                shown = now
                return False

            if min(run.cores, run.chains) == 1:
                for index in range(run.chains):
                    self._advance(index, report)
                return
            copy.copy(self._step).warm_up()
            with ThreadPoolExecutor(run.cores) as pool:
                jobs = [pool.submit(self._advance, k, stopped.is_set) for k in range(run.chains)]
                try:
                    while wait(jobs, _POLL_SECONDS).not_done:
                        report()
                finally:
                    stopped.set()
            for job in jobs:
                job.result()

    def _advance(self, index: int, should_stop: Callable[[], bool]) -> None:
        chain = self._chains[index]
        while chain.draws_made < chain.total_draws and not should_stop():
            values, stats = chain.draw_batch(self._points[index])
            self._points[index] = {key: rows[-1] for key, rows in values.items()}
            first, size = chain.draws_made - chain.tune_draws, len(next(iter(values.values())))
            if not chain.tune:
                for name, rows in (
                    {self._names[key]: values[key] for key in values} | stats
                ).items():
                    self._kept[name][index, first : first + size] = rows
            chain.draws_made += size
            chain.tune = chain.draws_made < chain.tune_draws

    def _as_tree(self, run: Run) -> xr.DataTree:
        model, variables = self._model, list(self._names.values())
        points = as_dataset(model, {name: self._kept[name] for name in variables}, sampled=True)
        stats = {name: rows for name, rows in self._kept.items() if name not in variables}
        groups = {
            "posterior": constrained(model, points),
            "sample_stats": as_dataset(model, stats, sampled=True),
            "observed_data": as_dataset(model, find_observations(model), sampled=False),
            "constant_data": as_dataset(model, find_constants(model), sampled=False),
        }
        for name in ("posterior", "sample_stats"):
            groups[name].attrs |= {"sampling_time": self._seconds, "tuning_steps": run.tune}
        return xr.DataTree.from_dict({name: each for name, each in groups.items() if each})
