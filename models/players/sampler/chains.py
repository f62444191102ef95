"""Running the sampler's chains, and laying their draws out as PyMC would."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from threading import Event
from typing import Any

import numpy as np
import xarray as xr
from threadpoolctl import threadpool_limits

from ...progress import progress_bar
from ...sampling.options import Run
from ..design import COEFFICIENTS, SCALES, Design
from .gibbs import Sampler, State
from .kalman import LANES
from .proposals import LogDensity, Proposal

# Before the mode is sought, and then for each matching of moments.
_WARM_UP_SWEEPS = (8, 10, 15, 35)
_BAR_STEP = 50
_DIMS = {
    "difficulty": ("round_of_play",),
    "skill": ("player",),
    "skill_steps": ("node",),
    "form_steps": ("node",),
}
_PATHS = ("Gibbs", "forward filtering and backward sampling", "")
_MOVES = {
    **dict.fromkeys(SCALES, ("Metropolis", "a t at the mode, skill integrated out", "accepted")),
    **dict.fromkeys(COEFFICIENTS, ("Gibbs", "its conditional, skill integrated out", "")),
    "difficulty": ("Gibbs", "its conditional, and a shift of the trend", ""),
    "skill_steps": _PATHS,
    "form_steps": _PATHS,
}


def sample(design: Design, run: Run, seed: int) -> xr.DataTree:
    """Draws of everything but the paths, which `with_paths` adds."""
    sampler = Sampler(design)
    first, *rngs = np.random.default_rng(seed).spawn(run.chains + 1)
    sweeps = run.chains * (run.tune + run.draws * run.thin)
    with threadpool_limits(1), progress_bar("Sampling", sweeps, run.progress) as advance:
        start, proposal = _warm_up(sampler, first)
        chain = partial(_chain, design, start, proposal, run, advance, stop := Event())
        # The kernels free the interpreter, so threads run side by side.
        with ThreadPoolExecutor(run.cores) as threads:
            try:
                chains = list(threads.map(chain, rngs))
            finally:
                stop.set()
    draws = {name: np.array([chain[name] for chain in chains]) for name in chains[0]}
    stats = {"accepted": draws.pop("accepted")}
    scores = {"score": ("observation", sampler.scores)}
    moves = {name: move for name, move in _MOVES.items() if name in draws or move is _PATHS}
    idata = xr.DataTree.from_dict(
        {
            "posterior": _dataset(draws, design),
            "sample_stats": _dataset(stats if proposal else {}, design),
            "observed_data": xr.Dataset(scores, {"observation": design.coords["observation"]}),
        }
    )
    idata.attrs["assignment"] = json.dumps(moves)
    return idata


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


def _chain(
    design: Design,
    start: State,
    proposal: Proposal | None,
    run: Run,
    advance: Callable[[int], None],
    stop: Event,
    rng: np.random.Generator,
) -> dict[str, list[Any]]:
    sampler = Sampler(design)
    state, draws = replace(start, log_scales=start.log_scales.copy()), defaultdict(list)
    # Chains start apart, so that R-hat can tell if they stay so.
    if proposal and np.isfinite(sampler.scale_density(state)(apart := proposal.draws(1, rng))):
        state.log_scales[sampler.free_scales] = apart[0]
    for sweep in range(1 - run.tune, run.draws * run.thin + 1):
        if stop.is_set():
            break
        accepted = sampler.sweep(state, proposal, rng)
        if sweep > 0 and sweep % run.thin == 0:
            for name, value in (_variables(sampler, state) | {"accepted": accepted}).items():
                draws[name].append(value)
        if sweep % _BAR_STEP == 0:
            advance(_BAR_STEP)
    return draws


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


def _dataset(draws: dict[str, np.ndarray], design: Design) -> xr.Dataset:
    variables = {
        name: (("chain", "draw", *_DIMS.get(name, ())), values) for name, values in draws.items()
    }
    dataset = xr.Dataset(variables)
    labels = {dim: range(size) for dim, size in dataset.sizes.items()} | {"player": design.players}
    return dataset.assign_coords({dim: np.array(list(labels[dim])) for dim in dataset.sizes})
