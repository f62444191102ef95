"""Chains of a stock model, with no PyMC model: importing PyMC would take as long as the draws."""

import json
import math
from collections.abc import Iterator, Sequence
from copy import copy

import numpy as np
import xarray as xr

from ...sampling.drawing import Chains, Draws, storage_type
from ...sampling.kernels.kernel_priors import kernels_know
from ...sampling.options import Run
from ...sampling.workers import Batch
from ..design import OBSERVED, Design
from ..limits import MAX_PUTTS_WITH_EVERY_DRAW, THINNED, THINNED_DRAWS
from ..options import PuttingOptions
from ..terms import FIELD
from .layout import LOGGED, Layout
from .problem import set_up
from .sweeper import ADAPTATION_WINDOW, Sweeper

type Variables = dict[str, np.ndarray]


def suits_kernels(spec: PuttingOptions, design: Design) -> bool:
    """Whether there is something to sample, and the kernels can evaluate every prior."""
    return (
        kernels_know(spec.nu, *[spec.delta] * bool(spec.sigma))
        and all(kernels_know(term.prior, positive=bool(term.scale)) for term in design.terms)
        and bool(Layout(spec, design).free)
    )


class StockSampler:
    """Gives the draws that `pm.sample` would with the fused step. Each run continues the last.

    Where the field is too large to keep at every draw, it is left out of the posterior, and a
    few whole draws make a group of their own.
    """

    def __init__(self, spec: PuttingOptions, design: Design, seed: int) -> None:
        self._spec, self._design, self._seed = spec, design, seed
        self._layout = layout = Layout(spec, design)
        shared = set_up(spec, design, np.zeros(len(design.count)), spec.sigma is not None)
        self._sweeper = Sweeper(layout, shared, layout.blocks(layout.free))
        too_large = len(design.count) > MAX_PUTTS_WITH_EVERY_DRAW
        self._kept = [name for name in layout.free if not (too_large and name == FIELD)]
        self._thinned: Variables = {}
        numbers = sum(math.prod(layout.shapes[name]) for name in self._kept)
        self._chains = Chains(self._begin, numbers)

    def run(self, run: Run) -> xr.DataTree:
        draws = self._chains.extend_to(run)
        idata = self._as_tree(draws)
        if self._thinned:
            idata[THINNED] = self._as_tree(Draws(self._thinned, {}, {}))["posterior"].to_dataset()
        idata.attrs["assignment"] = json.dumps(self._sweeper.moves)
        return idata

    def _as_tree(self, draws: Draws) -> xr.DataTree:
        spec, design, values = self._spec, self._design, dict(draws.values)
        if "curve_rise" in values:
            climbed = np.cumulative_sum(values["curve_rise"], axis=-1, include_initial=True)
            above_anchor = climbed - climbed[..., [spec.curve.anchor]]
            values["curve"] = values["curve_level"][..., None] + above_anchor
        dims = self._layout.dims | {"curve": ("knot",), OBSERVED: ("putt",)}
        observed = {OBSERVED: design.count.astype(np.int64)}
        return draws._replace(values=values).as_tree(observed, dims, design.coords(spec))

    def _begin(self, run: Run) -> list["_Chain"]:
        layout, chains = self._layout, []
        if self._kept != layout.free:
            size = run.chains, min(run.draws, math.ceil(THINNED_DRAWS / run.chains))
            for name, like in _variables(layout, layout.blank[None], layout.free).items():
                self._thinned[name] = np.empty((*size, *like.shape[1:]), like.dtype)
        for index, rng in enumerate(np.random.default_rng(self._seed).spawn(run.chains)):
            rng.integers(2**30)  # `pm.sample` takes this for the initial point.
            (sweeper := copy(self._sweeper)).begin(rng)
            thinned = {name: rows[index] for name, rows in self._thinned.items()}
            chains.append(_Chain(sweeper, run.tune, self._kept, thinned))
        return chains


class _Chain:
    """Yields the variables that are `kept`, and writes a few whole draws to `thinned`."""

    def __init__(self, sweeper: Sweeper, tune: int, kept: list[str], thinned: Variables) -> None:
        self._sweeper, self._flat, self._tuning_left = sweeper, sweeper.disperse(), tune
        self._kept, self._thinned, self._sweeps = kept, thinned, 0

    def batches(self, draws: int, thin: int) -> Iterator[Batch]:
        sweeper = self._sweeper
        while size := min(ADAPTATION_WINDOW, self._tuning_left):
            sweeper.adapt(*self._advance(size, 1))
            self._tuning_left -= size
            yield Batch(size)
        slots = self._slots(draws, thin)
        for made in range(0, draws, sweeper.batch_size):
            states, rates = self._advance(min(sweeper.batch_size, draws - made), thin)
            for draw in slots.keys() & range(made, made + len(states)):
                whole = _variables(sweeper.layout, states[[draw - made]], list(self._thinned))
                for name, (value,) in whole.items():
                    self._thinned[name][slots[draw]] = value
            stats = {name: rates[:, at] for name, at in sweeper.columns.items()}
            yield Batch(len(states), _variables(sweeper.layout, states, self._kept), stats)

    def _advance(self, draws: int, thin: int) -> tuple[np.ndarray, np.ndarray]:
        states, rates = self._sweeper.advance(self._flat, draws, thin)
        self._flat = states[-1].copy()
        return states, rates

    def _slots(self, draws: int, thin: int) -> dict[int, int]:
        """Evenly spaced ones of the next `draws`, each with its row of `thinned`. A continued run
        replaces its share of the rows, so that they stand for the whole of it."""
        if not self._thinned:
            return {}
        rows, self._sweeps = len(self._thinned[FIELD]), self._sweeps + draws * thin
        count = min(draws, math.ceil(rows * draws * thin / self._sweeps))
        chosen = np.sort(np.random.default_rng(self._sweeps).permutation(rows)[:count])
        return {(k + 1) * draws // count - 1: int(row) for k, row in enumerate(chosen)}


def _variables(layout: Layout, states: np.ndarray, names: Sequence[str]) -> Variables:
    """Those variables in each row of `states`, as a posterior keeps them."""
    held = ((name, layout.held(states, name)) for name in names)
    return {
        name: (np.exp(rows) if name in LOGGED else rows).astype(storage_type(rows[0].size))
        for name, rows in held
    }
