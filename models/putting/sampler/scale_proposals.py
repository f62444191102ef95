"""Proposals for an sd or for delta. Each comes with the log of its Hastings and prior ratios."""

import math

import numpy as np

from ...sampling.kernels.compiling import kernel
from ...sampling.kernels.prior_density import (
    FORM,
    HALF_NORMAL,
    MEAN,
    NORMAL,
    SD,
    half_normal_sigma,
    log_prior,
)
from ...sampling.kernels.vector_math import log
from .proposals import pcn_proposal
from .state import GUIDE_MEAN, GUIDE_SD, GUIDE_SHARE

_WALK_SDS = 2.0
_SLICE_SDS = 10.0
_SLICE_STEPS = 3
# Curvatures are binned by their leading bits: four bins to each doubling.
_BINS, _BITS_DROPPED = 64, 50


@kernel
def propose_scale(
    rng: np.random.Generator,
    scale: float,
    prior: np.ndarray,
    step: float,
    gradient: np.ndarray,
    curvature: np.ndarray,
) -> tuple[float, float]:
    """Delayed acceptance: slice sampling (Neal, 2003) of the approximate marginal of terms whose
    prior variance is the scale squared. It shrinks to any width, so more data do not slow it."""
    # Tuning shortens the step where the approximation misleads, and then it is best left out.
    if rng.random() > 2 * step:
        return propose_positive(rng, scale, prior, step)
    bins, used = _binned(gradient, curvature)
    at, width = math.log(scale), _SLICE_SDS * prior[SD] * step
    first = marginal = _log_marginal(at, bins, used)
    for _ in range(_SLICE_STEPS):
        level = marginal + log_prior(prior, at) - rng.standard_exponential()
        low = at - width * rng.random()
        high = low + width
        while high - low > 1e-9:
            candidate = low + (high - low) * rng.random()
            there = _log_marginal(candidate, bins, used)
            if there + log_prior(prior, candidate) > level:
                at, marginal = candidate, there
                break
            low, high = (candidate, high) if candidate < at else (low, candidate)
    return math.exp(at), first - marginal


@kernel
def _binned(gradient: np.ndarray, curvature: np.ndarray) -> tuple[np.ndarray, int]:
    """Terms of like curvature, together. Each bin that is used has their number and mean
    curvature, and the sum of their squared gradients with the mean curvature that those weight."""
    largest, sums = 0, np.zeros((_BINS, 4))
    for k in range(len(curvature)):
        largest = max(largest, _bits(abs(curvature[k])))
    for k in range(len(curvature)):
        own, square = abs(curvature[k]), gradient[k] * gradient[k]
        below = (largest - _bits(own)) >> _BITS_DROPPED
        at = min(below, _BINS - 1)
        sums[at, 0] += 1
        sums[at, 1] += own
        sums[at, 2] += square
        sums[at, 3] += square * own
    bins, used = np.empty((4, len(sums))), 0
    for at in range(len(sums)):
        if sums[at, 0]:
            bins[0, used], bins[1, used] = sums[at, 0], sums[at, 1] / sums[at, 0]
            bins[2, used], bins[3, used] = sums[at, 2], sums[at, 3] / max(sums[at, 2], 1e-300)
            used += 1
    return bins, used


@kernel
def _bits(positive: float) -> int:
    """A number's bits, which grow as its logarithm does."""
    return int(np.float64(positive).view(np.int64))


@kernel
def _log_marginal(log_scale: float, bins: np.ndarray, used: int) -> float:
    variance, twice = math.exp(2 * log_scale), 0.0
    for at in range(used):
        twice += variance * bins[2, at] / (1 + variance * bins[3, at])
        twice -= bins[0, at] * log(1 + variance * bins[1, at])
    return twice / 2


@kernel
def propose_positive(
    rng: np.random.Generator, value: float, prior: np.ndarray, step: float
) -> tuple[float, float]:
    """A pCN step where the prior is Gaussian on some scale, else a random walk on the logarithm."""
    correlation = math.sqrt(1 - step**2)
    if prior[FORM] == HALF_NORMAL:
        sigma = half_normal_sigma(prior)
        return sigma * abs(pcn_proposal(rng, value / sigma, correlation)), 0.0
    old, mean, sd = math.log(value), prior[MEAN], prior[SD]
    if prior[FORM] == NORMAL:
        return math.exp(mean + sd * pcn_proposal(rng, (old - mean) / sd, correlation)), 0.0
    new = old + _WALK_SDS * sd * step * rng.standard_normal()
    ratio = log_prior(prior, new) - log_prior(prior, old)
    return (math.exp(new), ratio) if ratio > -math.inf else (value, -math.inf)


@kernel
def propose_guided(
    rng: np.random.Generator, value: float, prior: np.ndarray, guide: np.ndarray
) -> tuple[float, float]:
    """A draw from the guide's log-normal, or now and then a random walk, for the tails."""
    old, noise = math.log(value), rng.standard_normal()
    new, ratio = old + guide[GUIDE_SD] * noise, 0.0
    if rng.random() < guide[GUIDE_SHARE]:
        new += guide[GUIDE_MEAN] - old
        back = (old - guide[GUIDE_MEAN]) / guide[GUIDE_SD]
        ratio = (noise * noise - back * back) / 2
    ratio += log_prior(prior, new) - log_prior(prior, old)
    return (math.exp(new), ratio) if ratio > -math.inf else (value, -math.inf)
