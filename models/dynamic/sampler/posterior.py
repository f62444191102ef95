"""The fast path: independent draws from the filter's posterior."""

import math
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from ...sampling.threads import one_blas_thread
from ..design import Design
from ..packing import MOST_UNPACKED, packed
from ..pools import Pools
from ..scale import rates_apart
from ..terms.state import against_average, layout, rating_walks
from .belief import Filter
from .filtering import new_filter, run_filters
from .learning import Laplace, hyperparameters_at, learn, learning_window, with_priors

# In a prior's standard deviations.
_FINITE_DIFFERENCE = 0.01
_SAMPLE = ("chain", "draw")


def learn_pools(pools: Pools) -> list[Laplace]:
    """The posterior of each pool's hyperparameters."""
    with one_blas_thread():
        return [with_priors(learn(design), design.priors) for design in pools.members]


def filtered_posterior(
    pools: Pools, learned: list[Laplace], shape: tuple[int, int], seed: int
) -> xr.Dataset:
    """The hyperparameters and where each rating walk stands now, as (chain, draw)."""
    variables: dict[str, tuple] = {}
    coords: dict[str, Any] = dict(zip(_SAMPLE, map(range, shape), strict=True))
    more: dict[str, np.ndarray] = {}
    now = []
    with one_blas_thread():
        for design, laplace in zip(pools.members, learned, strict=True):
            # Each pool has the stream that it would have alone, so that none disturbs another.
            rng = np.random.default_rng([seed, len(design), int(design.scores.sum())])
            own, ratings = _draws(design, laplace, shape, rng)
            now.append(ratings)
            if design.number > MOST_UNPACKED:
                more |= {design.named(name): values for name, (_, values) in own.items()}
                continue
            variables |= {design.named(name): value for name, value in own.items()}
            used = {dim for dims, _ in own.values() for dim in dims}
            coords |= {design.dim(k): v for k, v in design.coords.items() if design.dim(k) in used}
    ratings = np.concatenate(now, axis=-1)[..., pools.by_team]
    for name, rate in zip(("offence", "defence"), ratings, strict=True):
        variables[name] = (*_SAMPLE, "team"), rate
    return xr.Dataset(variables, coords | {"team": list(pools.teams)}).assign(packed(more))


def _draws(
    design: Design, learned: Laplace, shape: tuple[int, int], rng: np.random.Generator
) -> tuple[dict[str, tuple], np.ndarray]:
    """One pool's variables, and each team's offence and defence."""
    factor = np.linalg.cholesky(np.linalg.inv(learned.precision))
    offsets = rng.standard_normal((math.prod(shape), len(factor))) @ factor.T
    drawn = hyperparameters_at(learned.priors, (learned.mode + offsets).T.reshape(-1, *shape))
    variables: dict[str, tuple] = {name: (_SAMPLE, values) for name, values in drawn.items()}
    now = []
    for name, run in run_filters(design, learned.hyperparameters).items():
        rated = rating_walks(run.channel)
        places = layout(rated, design.timeline.owners)
        size = max(place.stop for place in places.values())
        state = run.deviations(rng.standard_normal((len(offsets), size)))
        state += run.state_mean()[:size]
        state += offsets @ _sensitivity(run, design, learned)[:, :size]
        now.append(against_average(rated, design, design.current, state).reshape(*shape, -1))
        for walk, place in places.items():
            dims = (*_SAMPLE, design.dim(rated.walks[walk].track))
            variables[f"{name}_{walk}"] = dims, state[:, place].reshape(*shape, -1)
    mismatch = np.asarray((design.fixed | drawn)["tempo_mismatch"])[..., None]
    return variables, np.array(rates_apart(now[0], now[1], mismatch, design.sport.curve))


def _sensitivity(run: Filter, design: Design, learned: Laplace) -> np.ndarray:
    """(hyperparameter, state): how the ratings would move if a hyperparameter were otherwise.

    Odds fix the ratings so closely that doubt about their loading is much of what doubt is left.
    """
    name, recent = run.channel.name, learning_window(design)

    def refiltered(point: np.ndarray) -> Filter:
        hyperparameters = hyperparameters_at(learned.priors, point)
        return new_filter(name, recent, hyperparameters, run.other[-len(recent) :]).advance()

    at_mode = refiltered(learned.mode)
    slots = np.hstack(
        [
            run.layout[key].start
            + pd.Index(design.coords[walk.track]).get_indexer(recent.coords[walk.track])
            for key, walk in rating_walks(at_mode.channel).walks.items()
        ]
    )
    jacobian = np.zeros((len(learned.mode), len(run.mean)))
    for key, axis, row in zip(learned.priors, np.eye(len(jacobian)), jacobian, strict=True):
        # One that no forecast depended on, as a break's in a single season, is as its prior.
        if key.startswith(name) and axis @ learned.precision @ axis > 1:
            moved = refiltered(learned.mode + _FINITE_DIFFERENCE * axis).mean - at_mode.mean
            row[slots] = moved[: len(slots)] / _FINITE_DIFFERENCE
    return jacobian
