"""The fast path: independent draws from the filter's posterior."""

import numpy as np
import pandas as pd
import xarray as xr

from ...sampling.runs import one_blas_thread
from ..design import Design
from ..scale import rates
from ..terms.state import against_average, layout, rating_walks
from .filtering import Filter, run_filters
from .learning import WINDOW, Laplace, hyperparameters_at, learn, with_priors

# In a prior's standard deviations.
_NUDGE = 0.01


def filtered_posterior(design: Design, chains: int, draws: int, seed: int) -> xr.Dataset:
    """The hyperparameters, and where each rating walk stands now."""
    rng, sample = np.random.default_rng(seed), ("chain", "draw")
    variables: dict[str, tuple] = {}
    with one_blas_thread():
        learned = with_priors(learn(design, len(design), design.high_scoring), design.priors)
        points = _normal(learned.mode, np.linalg.inv(learned.precision), (chains, draws), rng)
        for name, values in hyperparameters_at(learned.priors, np.moveaxis(points, -1, 0)).items():
            variables[name] = sample, values
        now = []
        for name, run in run_filters(design, learned.hyperparameters).items():
            rated = rating_walks(run.channel)
            weights = against_average(rated, design, design.current)
            size = weights.shape[1]
            state = _normal(run.mean[:size], run.cov[:size, :size], (chains, draws), rng)
            state += (points - learned.mode) @ _sensitivity(run, design, learned)[:, :size]
            now.append(state @ weights.T)
            for walk, place in layout(rated, design.timeline.owners).items():
                variables[f"{name}_{walk}"] = (*sample, rated.walks[walk].track), state[..., place]
    for name, rate in zip(("offence", "defence"), rates(*now), strict=True):
        variables[name] = (*sample, "team"), rate
    coords = {track: design.coords[track] for track in design.timeline.owners}
    return xr.Dataset(variables, coords | {"chain": range(chains), "draw": range(draws)})


def _normal(
    mean: np.ndarray, cov: np.ndarray, shape: tuple[int, int], rng: np.random.Generator
) -> np.ndarray:
    # A competition in which no team began has an origin with no variance at all.
    return rng.multivariate_normal(mean, cov + 1e-10 * np.eye(len(cov)), shape, method="cholesky")


def _sensitivity(run: Filter, design: Design, learned: Laplace) -> np.ndarray:
    """(hyperparameter, state): how the ratings would move if a hyperparameter were otherwise.

    Odds fix the ratings so closely that doubt about their loading is much of what doubt is left.
    """
    name = run.channel.name
    recent = design.between(len(design) - WINDOW, len(design), design.high_scoring)

    def refiltered(point: np.ndarray) -> Filter:
        hyperparameters = hyperparameters_at(learned.priors, point)
        return Filter(name, recent, hyperparameters, run.evidence.other[-WINDOW:]).advance()

    at_mode = refiltered(learned.mode)
    rated = rating_walks(at_mode.channel).walks
    slots = np.hstack(
        [
            run.layout[key].start
            + pd.Index(design.coords[walk.track]).get_indexer(recent.coords[walk.track])
            for key, walk in rated.items()
        ]
    )
    slopes = np.zeros((len(learned.mode), len(run.mean)))
    for hyperparameter, axis, row in zip(learned.priors, np.eye(len(slopes)), slopes, strict=True):
        if hyperparameter.startswith(name):
            moved = refiltered(learned.mode + _NUDGE * axis).mean - at_mode.mean
            row[slots] = moved[: len(slots)] / _NUDGE
    return slopes
