"""Running the sampler's chains, and laying their draws out as PyMC would."""

import json
import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import batched
from typing import Any

import numpy as np
import xarray as xr

from ...sampling.drawing import Chains
from ...sampling.options import Run
from ...sampling.workers import Batch, stacked
from ..design import COEFFICIENTS, SCALES, Design
from .gibbs import Sampler, State
from .kalman import LANES
from .proposals import LogDensity, Proposal

# Before the mode is sought, and then for each matching of moments.
_WARM_UP_SWEEPS = (8, 10, 15, 35)
_SWEEPS_A_BATCH = 25
_DIMS = {"difficulty": ["round_of_play"], "skill": ["player"], "score": ["observation"]}
_PATHS = ("Gibbs", "forward filtering and backward sampling", "")
_MOVES = {
    **dict.fromkeys(SCALES, ("Metropolis", "a t at the mode, skill integrated out", "accepted")),
    **dict.fromkeys(COEFFICIENTS, ("Gibbs", "its conditional, skill integrated out", "")),
    "difficulty": ("Gibbs", "its conditional, and a shift of the trend", ""),
    "skill_steps": _PATHS,
    "form_steps": _PATHS,
}


def sampling(design: Design, seed: int) -> Callable[[Run], xr.DataTree]:
    """A function from ever longer runs to their draws, but for the paths that `with_paths` adds."""
    sampler = Sampler(design)

    def begin(run: Run) -> list[_Chain]:
        first, *rngs = np.random.default_rng(seed).spawn(run.chains + 1)
        start, proposal = _warm_up(sampler, first)
        return [_Chain(Sampler(design), start, proposal, run.tune, rng) for rng in rngs]

    chains = Chains(begin, len(design.players) + len(sampler.round_weights))
    coords = {"player": list(design.players), "observation": design.coords["observation"]}

    def sample(run: Run) -> xr.DataTree:
        draws = chains.extend_to(run)
        idata = draws.as_tree({"score": sampler.scores}, _DIMS, coords)
        moves = {
            name: move for name, move in _MOVES.items() if name in draws.values or move is _PATHS
        }
        idata.attrs["assignment"] = json.dumps(moves)
        return idata

    return sample


def _warm_up(sampler: Sampler, rng: np.random.Generator) -> tuple[State, Proposal | None]:
    """A state among the posterior's mass, and the proposal that every chain then keeps."""
    state = sampler.start()
    if not len(sampler.free_scales):
        return state, None

    def conditionals(proposal: Proposal | None, sweeps: int) -> Iterator[LogDensity]:
        for _ in range(sweeps):
            sampler.sweep(state, proposal, rng)
            yield sampler.scale_density(state)

    first, *others = _WARM_UP_SWEEPS
    *_, density = conditionals(None, first)
    proposal = Proposal.at_mode(density, state.log_scales[sampler.free_scales])
    state.log_scales[sampler.free_scales] = proposal.centre
    for sweeps in others:
        proposal = proposal.matched(conditionals(proposal, sweeps), LANES, rng)
    return state, proposal


class _Chain:
    def __init__(
        self,
        sampler: Sampler,
        start: State,
        proposal: Proposal | None,
        tune: int,
        rng: np.random.Generator,
    ) -> None:
        state = replace(start, log_scales=start.log_scales.copy())
        # Chains start apart, so that R-hat can tell if they stay so.
        if proposal and np.isfinite(sampler.scale_density(state)(apart := proposal.draws(1, rng))):
            state.log_scales[sampler.free_scales] = apart[0]
        self._sampler, self._state, self._tuning_left = sampler, state, tune
        self._sweep = partial(sampler.sweep, state, proposal, rng)

    def batches(self, draws: int, thin: int) -> Iterator[Batch]:
        while self._tuning_left:
            self._sweep()
            self._tuning_left -= 1
            yield Batch(1)
        for batch in batched(range(draws), math.ceil(_SWEEPS_A_BATCH / thin)):
            values = stacked([self._draw(thin) for _ in batch])
            stats = {"accepted": values.pop("accepted")}
            yield Batch(len(batch), values, stats if len(self._sampler.free_scales) else {})

    def _draw(self, thin: int) -> dict[str, Any]:
        for _ in range(thin):
            accepted = self._sweep()
        return _variables(self._sampler, self._state) | {"accepted": accepted}


def _variables(sampler: Sampler, state: State) -> dict[str, Any]:
    level = state.present @ sampler.design.field_weights
    return {
        **{SCALES[at]: np.exp(state.log_scales[at]) for at in sampler.free_scales},
        **{COEFFICIENTS[at]: state.coefficients[at] for at in sampler.free_coefficients},
        "difficulty": state.difficulty,
        "level": level,
        "skill": state.present - level,
    }


def states(sampler: Sampler, posterior: xr.Dataset) -> Iterator[State]:
    """The state at each draw of `posterior`, chain after chain."""
    fixed = sampler.start()
    values = {name: each.values for name, each in posterior.data_vars.items()}
    for at in np.ndindex(posterior.sizes["chain"], posterior.sizes["draw"]):
        log_scales, coefficients = fixed.log_scales.copy(), fixed.coefficients.copy()
        for index in sampler.free_scales:
            log_scales[index] = np.log(values[SCALES[index]][at])
        for index in sampler.free_coefficients:
            coefficients[index] = values[COEFFICIENTS[index]][at]
        difficulty = values["difficulty"][at].astype(float)
        present = values["skill"][at].astype(float) + values["level"][at]
        yield State(log_scales, coefficients, difficulty, *sampler.read(difficulty), present)


def with_paths(design: Design, posterior: xr.Dataset, seed: int) -> xr.Dataset:
    """`posterior`, with every skill's past and every form drawn given the rest of each draw.

    They are nearly all of the posterior's numbers, and can be had exactly whenever they are wanted.
    """
    sampler, rng = Sampler(design), np.random.default_rng(seed)
    shape = posterior.sizes["chain"], posterior.sizes["draw"], len(design.nodes)
    steps, forms = np.empty((2, shape[0] * shape[1], shape[2]))
    for at, state in enumerate(states(sampler, posterior)):
        _, sigma_skill, sigma_drift, sigma_form = np.exp(state.log_scales)
        skill, form = sampler.draw_paths(state, rng, to_present=True)
        walk = skill - state.coefficients @ sampler.expected
        step = walk - np.roll(walk, 1) * ~design.is_first
        sd = sigma_skill * design.is_first + sigma_drift * np.sqrt(sampler.paths.years)
        # A step over no time moves nothing, so it keeps its prior.
        steps[at] = np.divide(step, sd, out=rng.standard_normal(len(sd)), where=sd > 0)
        forms[at] = form / sigma_form
    paths = {"skill_steps": steps.reshape(shape), "form_steps": forms.reshape(shape)}
    added = {name: (("chain", "draw", "node"), values) for name, values in paths.items()}
    return posterior.assign(added).assign_coords(node=design.coords["node"])
