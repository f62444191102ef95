"""Chains of a stock model, with no PyMC model: declaring one would take longer than the draws."""

import json
from collections.abc import Iterator
from copy import copy

import numpy as np
import xarray as xr

from ...covariates import EFFECT
from ...sampling.drawing import Chains, storage_type
from ...sampling.options import Run
from ...sampling.workers import Batch
from ..design import OBSERVED, Design
from .adaptation import window
from .sweep import FUSED, Sweeper

# With more than this share of new teams, an earlier fit's tuning is no guide.
_MOST_NEW = 0.25


class StockSampler:
    """Gives the draws that `pm.sample` would with the fused step. Each run continues the last.

    Given an `earlier` sampler of the same model, each chain starts where one of its chains ended.
    """

    def __init__(self, design: Design, seed: int, earlier: "StockSampler | None" = None) -> None:
        self._design, self._seed = design, seed
        self._sweeper = Sweeper(design, FUSED, design.free)
        self._chains = Chains(self._begin, self._sweeper.layout.size)
        self._running: list[_Chain] = []
        self._earlier: list[_Chain] = []
        if earlier:
            is_new = ~design.observed.teams.isin(earlier._design.observed.teams)
            self._earlier = earlier._running if is_new.mean() <= _MOST_NEW else []

    @property
    def is_warm(self) -> bool:
        """Whether the chains start from earlier ones."""
        return bool(self._earlier)

    def run(self, run: Run) -> xr.DataTree:
        design = self._design
        dims = {term: ["team"] for term in design.terms}
        dims |= {EFFECT: ["covariate"], OBSERVED: ["observation"]}
        coords = {"team": list(design.observed.teams)}
        coords["covariate"] = list(design.covariates.columns) if design.covariates else []
        observed = {OBSERVED: design.observed.scores.ravel().astype(np.int64)}
        idata = self._chains.extend_to(run).as_tree(observed, dims, coords)
        idata.attrs["assignment"] = json.dumps(self._sweeper.moves)
        return idata

    def _begin(self, run: Run) -> list["_Chain"]:
        rngs = np.random.default_rng(self._seed).spawn(run.chains)
        for rng in rngs:
            rng.integers(2**30)  # `pm.sample` takes this for the initial point.
        self._running = [_Chain(copy(self._sweeper), run.tune, rng) for rng in rngs]
        for chain, earlier in zip(self._running, self._earlier, strict=False):
            chain.take_over(earlier)
        return self._running


class _Chain:
    def __init__(self, sweeper: Sweeper, tune: int, rng: np.random.Generator) -> None:
        self.sweeper, self.flat = sweeper, sweeper.begin(rng)
        self._tune, self._tuned, self._rng = tune, 0, rng

    def take_over(self, earlier: "_Chain") -> None:
        """Adopt the position and tuning of a chain on fewer matches. New teams keep their start."""
        ours, theirs = self.sweeper, earlier.sweeper
        was_at = theirs.design.observed.teams.get_indexer(ours.design.observed.teams)
        for name in ours.design.free:
            place = ours.layout.places[name]
            value = earlier.flat[theirs.layout.places[name]]
            if name in ours.design.terms:
                value = np.where(was_at >= 0, value[was_at], self.flat[place])
            self.flat[place] = value
        ours.adaptation.resume(theirs.adaptation, self.flat[: ours.layout.size])

    def batches(self, draws: int, thin: int) -> Iterator[Batch]:
        sweeper = self.sweeper
        while self._tuned < self._tune:
            size = min(window(self._tuned, self._tune), self._tune - self._tuned)
            sweeper.adapt(*sweeper.advance(self.flat, size, 1, self._rng))
            self._tuned += size
            yield Batch(size)
        for made in range(0, draws, most := sweeper.batch_size(thin)):
            states, rates = sweeper.advance(self.flat, min(most, draws - made), thin, self._rng)
            stats = {name: rates[:, at] for name, at in sweeper.columns.items()}
            yield Batch(len(states), self._variables(states), stats)

    def _variables(self, states: np.ndarray) -> dict[str, np.ndarray]:
        layout = self.sweeper.layout
        logs = states[:, : layout.size]
        np.exp(logs, out=logs)
        values = {name: states[:, layout.places[name]] for name in self.sweeper.design.declared}
        return {
            n: rows.astype(storage_type(rows[0].size), copy=False) for n, rows in values.items()
        }
