"""Normal hierarchical models of noisy means, integrated on a grid and then drawn exactly."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logsumexp, softmax

DRAWS = 4000
# Midpoints for a half-normal sd, in its own scale: closer together near 0.
_STEPS = (np.arange(30) + 0.5) / 30
_SPREADS, _SPREAD_LOG_WEIGHTS = 5 * _STEPS**2, np.log(_STEPS) - (5 * _STEPS**2) ** 2 / 2
_AROUND = np.sinh(np.linspace(-5, 5, 61))


class Population(NamedTuple):
    """True values are Normal(centre, spread). The centre is normal about 0, with an sd that is
    any one of `centre_sds`, and the spread is HalfNormal(`spread`). A share `exceptions` stray
    further, by Normal(0, `exception_sd`).

    The exceptions let one real weakness stand out without loosening everybody else.
    """

    centre_sds: tuple[float, ...]
    spread: float
    exceptions: float = 0.0
    exception_sd: float = 0.0


def shrunk(
    observed: np.ndarray, variance: np.ndarray, prior: Population, rng: np.random.Generator
) -> np.ndarray:
    """(draw, unit): the true values behind `observed`, whose errors have `variance`."""
    precision = np.sum(1 / variance)
    near_data = np.sum(observed / variance) / precision + _AROUND / np.sqrt(precision)
    centres = np.union1d(near_data, min(prior.centre_sds) * _AROUND)[:, None]
    spreads = prior.spread * _SPREADS

    def log_densities(centre: np.ndarray, spread: np.ndarray) -> list[np.ndarray]:
        """Of each observation, jointly with being usual and with being an exception."""
        kinds = (1 - prior.exceptions, 0), (prior.exceptions, prior.exception_sd)
        with np.errstate(divide="ignore"):
            return [
                np.log(share) + _log_normal(observed - centre, variance + spread**2 + extra**2)
                for share, extra in kinds
            ]

    log_posterior = np.array(
        [np.logaddexp(*log_densities(centres, spread)).sum(axis=1) for spread in spreads]
    )
    log_posterior += _SPREAD_LOG_WEIGHTS[:, None]
    log_posterior += logsumexp(_log_normal(centres, np.square(prior.centre_sds)), axis=1)
    log_posterior += np.log(np.gradient(centres[:, 0]))
    at_spread, at_centre = _drawn(log_posterior, rng)
    centre, spread = centres[at_centre], spreads[at_spread, None]
    usual, exceptional = log_densities(centre, spread)
    strays = rng.random(usual.shape) < expit(exceptional - usual)
    return _updated(centre, spread**2 + strays * prior.exception_sd**2, observed, variance, rng)


def shrunk_in_groups(
    observed: np.ndarray,
    variance: np.ndarray,
    group: np.ndarray,
    scale: float,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """(draw, group) and (draw, unit), where a unit's true value is its group's plus its own part.

    Both parts are normal about 0, each with an sd that is HalfNormal(`scale`).
    """
    spreads = scale * _SPREADS
    weights = 1 / (variance + spreads[:, None] ** 2)
    precision, total = (
        np.array([np.bincount(group, row) for row in rows])
        for rows in (weights, weights * observed)
    )
    means = total / precision
    # The likelihood factors into each unit's miss of its group's mean, and that mean itself.
    within = _log_normal(observed - means[:, group], 1 / weights).sum(axis=1)
    within -= np.log(precision).sum(axis=1) / 2
    between = _log_normal(means, 1 / precision + spreads[:, None, None] ** 2).sum(axis=2)
    prior = _SPREAD_LOG_WEIGHTS[:, None] + _SPREAD_LOG_WEIGHTS
    outer, inner = _drawn(between + within + prior, rng)
    groups = _updated(0.0, spreads[outer, None] ** 2, means[inner], 1 / precision[inner], rng)
    return groups, _updated(groups[:, group], spreads[inner, None] ** 2, observed, variance, rng)


def _log_normal(miss: np.ndarray, variance: np.ndarray) -> np.ndarray:
    return -(miss**2 / variance + np.log(variance)) / 2


def _drawn(log_posterior: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
    cells = rng.choice(log_posterior.size, DRAWS, p=softmax(log_posterior.ravel()))
    return np.unravel_index(cells, log_posterior.shape)


def _updated(
    mean: np.ndarray | float,
    prior_variance: np.ndarray,
    observed: np.ndarray,
    variance: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """A draw from the conjugate normal posterior."""
    weight = prior_variance / (prior_variance + variance)
    return rng.normal(mean + weight * (observed - mean), np.sqrt(weight * variance))
