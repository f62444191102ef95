"""The pieces that the tuned sampler's moves are made of.

Each group of normal terms is written as its mean plus its sd times a standard normal
`deviation`, where mean and sd are those under a quadratic approximation to the likelihood. A move
either renews the deviations or holds them while it moves the prior's scale. The exact
likelihood then accepts or rejects, so the approximation affects only speed.
"""

import math

import numpy as np

from ...sampling.compiling import kernel
from ...sampling.prior_density import (
    FORM,
    HALF_NORMAL,
    MEAN,
    NORMAL,
    SD,
    half_normal_sigma,
    log_prior,
)
from ...sampling.vector_math import log
from .state import Current

_CHEAP_STEPS = 8
_WALK_SDS = 2.0


@kernel
def conditional(gradient: float, curvature: float, variance: float) -> tuple[float, float]:
    """The approximate posterior mean and sd of a term with this prior variance."""
    shrunk = variance / (1 + variance * curvature)
    return gradient * shrunk, math.sqrt(shrunk)


@kernel
def deviation_of(value: float, gradient: float, curvature: float, variance: float) -> float:
    mean, sd = conditional(gradient, curvature, variance)
    return (value - mean) / sd


@kernel
def value_of(
    deviation: float, gradient: float, curvature: float, variance: float
) -> tuple[float, float]:
    """A term, and its log prior and Jacobian relative to the deviation's standard normal."""
    mean, sd = conditional(gradient, curvature, variance)
    value = mean + sd * deviation
    log_jacobian = -log(1 + variance * curvature) / 2
    return value, (deviation**2 - value**2 / variance) / 2 + log_jacobian


@kernel
def varied(rng: np.random.Generator, step: float) -> float:
    """The step, or now and then a short one, which frees a chain where the approximation fails."""
    return step if rng.random() < 0.95 else step / 3


@kernel
def pcn_proposal(rng: np.random.Generator, standard: float, step: float) -> float:
    """Preconditioned Crank-Nicolson step, which is reversible for the standard normal."""
    return math.sqrt(1 - step**2) * standard + step * rng.standard_normal()


@kernel
def propose_scale(
    rng: np.random.Generator,
    scale: float,
    prior: np.ndarray,
    step: float,
    gradient: np.ndarray,
    curvature: np.ndarray,
) -> tuple[float, float]:
    """A new scale, and the log of its Hastings ratio and prior ratio.

    Delayed acceptance: it takes a few cheap Metropolis steps on the approximate marginal of terms
    whose prior variance is the scale squared, so that the one exact evaluation is seldom wasted.
    """
    # Tuning shortens the step where the approximation misleads, and then it is best left out.
    if rng.random() > 2 * step:
        return propose_positive(rng, scale, prior, step)
    first = marginal = _log_marginal(scale, gradient, curvature)
    for _ in range(_CHEAP_STEPS):
        candidate, ratio = propose_positive(rng, scale, prior, step * (0.3 + 0.7 * rng.random()))
        candidate_marginal = _log_marginal(candidate, gradient, curvature)
        if accepts(rng, ratio + candidate_marginal - marginal):
            scale, marginal = candidate, candidate_marginal
    return scale, first - marginal


@kernel
def propose_positive(
    rng: np.random.Generator, value: float, prior: np.ndarray, step: float
) -> tuple[float, float]:
    """A nearby value, and the log of its Hastings ratio and prior ratio: a pCN step where the
    prior is Gaussian on some scale, and otherwise a random walk on the logarithm."""
    if prior[FORM] == HALF_NORMAL:
        sigma = half_normal_sigma(prior)
        return sigma * abs(pcn_proposal(rng, value / sigma, step)), 0.0
    old, mean, sd = math.log(value), prior[MEAN], prior[SD]
    if prior[FORM] == NORMAL:
        return math.exp(mean + sd * pcn_proposal(rng, (old - mean) / sd, step)), 0.0
    new = old + _WALK_SDS * sd * step * rng.standard_normal()
    ratio = log_prior(prior, new) - log_prior(prior, old)
    return (math.exp(new), ratio) if ratio > -math.inf else (value, -math.inf)


@kernel
def _log_marginal(scale: float, gradient: np.ndarray, curvature: np.ndarray) -> float:
    twice = 0.0
    for k in range(len(gradient)):
        widening = 1 + scale**2 * curvature[k]
        twice += (scale * gradient[k]) ** 2 / widening - log(widening)
    return twice / 2


@kernel
def accepts(rng: np.random.Generator, log_ratio: float) -> bool:
    return log_ratio >= 0 or log_ratio > -rng.standard_exponential()


@kernel
def overwrite(target: np.ndarray, source: np.ndarray, start: int, stop: int) -> None:
    """Slice assignment, which numba would take seconds to compile."""
    for i in range(start, stop):
        target[i] = source[i]


@kernel
def plus(first: np.ndarray, factor: float, second: np.ndarray) -> np.ndarray:
    """`first + factor * second`, where `second` may cover only the leading putts."""
    result = first.copy()
    for i in range(len(second)):
        result[i] += factor * second[i]
    return result


@kernel
def total(values: np.ndarray) -> float:
    """A sum that vectorises, which numba's own does not."""
    result = 0.0
    for i in range(len(values)):
        result += values[i]
    return result


@kernel
def adopt(
    now: Current, log_rate: np.ndarray, likelihood: np.ndarray, start: int, stop: int
) -> None:
    """Bring `now` up to date for a run of putts whose proposal was accepted."""
    overwrite(now.log_rate, log_rate, start, stop)
    overwrite(now.log_likelihood, likelihood, start, stop)
