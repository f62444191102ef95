"""The fast path: independent draws from the filter's posterior."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from ...sampling.runs import one_blas_thread
from ..design import Design
from ..pools import Pools
from ..scale import rates_apart
from ..terms.state import against_average, layout, rating_walks
from .filtering import Filter, run_filters
from .learning import Laplace, hyperparameters_at, learn, learning_window, with_priors

# In a prior's standard deviations.
_FINITE_DIFFERENCE = 0.01
_SAMPLE = ("chain", "draw")


def filtered_posterior(
    pools: Pools, chains: int, draws: int, seed: int
) -> tuple[xr.Dataset, list[tuple]]:
    """The hyperparameters and where each rating walk stands now, and how each search ended."""
    variables: dict[str, tuple] = {}
    coords: dict[str, Any] = {"chain": range(chains), "draw": range(draws)}
    searches, now = [], []
    with one_blas_thread():
        for number, design in enumerate(pools.members, 1):
            learned = with_priors(learn(design), design.priors)
            searches += [(number, *search) for search in learned.searches]
            # Each pool has the stream that it would have alone, so that none disturbs another.
            rng = np.random.default_rng([seed, len(design), int(design.scores.sum())])
            own, ratings = _draws(design, learned, (chains, draws), rng)
            variables |= {design.named(name): value for name, value in own.items()}
            coords |= {design.dim(track): design.coords[track] for track in design.timeline.owners}
            now.append(ratings)
    ratings = np.concatenate(now, axis=-1)[..., pools.by_team]
    for name, rate in zip(("offence", "defence"), ratings, strict=True):
        variables[name] = (*_SAMPLE, "team"), rate
    return xr.Dataset(variables, coords | {"team": list(pools.teams)}), searches


def _draws(
    design: Design, learned: Laplace, shape: tuple[int, int], rng: np.random.Generator
) -> tuple[dict[str, tuple], np.ndarray]:
    """One pool's variables, and each team's offence and defence."""
    points = _normal(learned.mode, np.linalg.inv(learned.precision), shape, rng)
    drawn = hyperparameters_at(learned.priors, np.moveaxis(points, -1, 0))
    variables: dict[str, tuple] = {name: (_SAMPLE, values) for name, values in drawn.items()}
    now = []
    for name, run in run_filters(design, learned.hyperparameters).items():
        rated = rating_walks(run.channel)
        weights = against_average(rated, design, design.current)
        size = weights.shape[1]
        state = _normal(run.mean[:size], run.cov[:size, :size], shape, rng)
        state += (points - learned.mode) @ _sensitivity(run, design, learned)[:, :size]
        now.append(state @ weights.T)
        for walk, place in layout(rated, design.timeline.owners).items():
            dims = (*_SAMPLE, design.dim(rated.walks[walk].track))
            variables[f"{name}_{walk}"] = dims, state[..., place]
    mismatch = np.asarray((design.fixed | drawn)["tempo_mismatch"])[..., None]
    return variables, np.array(rates_apart(now[0], now[1], mismatch))


def _normal(
    mean: np.ndarray, cov: np.ndarray, shape: tuple[int, int], rng: np.random.Generator
) -> np.ndarray:
    # A competition in which no team began has an origin with no variance at all.
    factor = np.linalg.cholesky(cov + 1e-10 * np.eye(len(cov)))
    return mean + rng.standard_normal((*shape, len(mean))) @ factor.T


def _sensitivity(run: Filter, design: Design, learned: Laplace) -> np.ndarray:
    """(hyperparameter, state): how the ratings would move if a hyperparameter were otherwise.

    Odds fix the ratings so closely that doubt about their loading is much of what doubt is left.
    """
    name, recent = run.channel.name, learning_window(design)

    def refiltered(point: np.ndarray) -> Filter:
        hyperparameters = hyperparameters_at(learned.priors, point)
        return Filter(name, recent, hyperparameters, run.other[-len(recent) :]).advance()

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
        if key.startswith(name):
            moved = refiltered(learned.mode + _FINITE_DIFFERENCE * axis).mean - at_mode.mean
            row[slots] = moved[: len(slots)] / _FINITE_DIFFERENCE
    return jacobian
