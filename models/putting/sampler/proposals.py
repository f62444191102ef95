"""The pieces that the tuned sampler's moves are made of.

Each group of normal terms is written as its mean plus its sd times a standard normal
`deviation`, where mean and sd are those under a quadratic approximation to the likelihood. A move
either renews the deviations or holds them while it moves the prior's scale. The exact
likelihood then accepts or rejects, so the approximation affects only speed.
"""

import math

import numpy as np

from ...sampling.kernels.compiling import kernel
from ...sampling.kernels.vector_math import log
from .state import Current

# A whole step turns a standard normal a little past independence. That overrelaxation makes up
# for the drag of the other blocks.
WHOLE_TURN = 0.57 * math.pi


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
    return value, (deviation * deviation - value * value / variance) / 2 + log_jacobian


@kernel
def varied(rng: np.random.Generator, step: float) -> float:
    """The step, or now and then a short one, which frees a chain where the approximation fails."""
    return step if rng.random() < 0.95 else step / 3


@kernel
def pcn_proposal(rng: np.random.Generator, standard: float, correlation: float) -> float:
    """Preconditioned Crank-Nicolson step, which is reversible for the standard normal."""
    return correlation * standard + math.sqrt(1 - correlation * correlation) * rng.standard_normal()


@kernel
def accepts(rng: np.random.Generator, log_ratio: float) -> bool:
    """It always draws, or rounding in a ratio of 0 would change every later random number."""
    return log_ratio > -rng.standard_exponential()


@kernel
def overwrite(target: np.ndarray, source: np.ndarray, start: int, stop: int) -> None:
    """Slice assignment, which numba would take seconds to compile."""
    for i in range(np.uint64(start), np.uint64(stop)):  # Unsigned, or the loop is not vectorised.
        target[i] = source[i]


@kernel
def plus(first: np.ndarray, factor: float, second: np.ndarray) -> np.ndarray:
    """`first + factor * second`, where `second` may cover only the leading putts."""
    result = np.empty(len(first))
    for i in range(len(second)):
        result[i] = first[i] + factor * second[i]
    overwrite(result, first, len(second), len(first))
    return result


@kernel
def total(values: np.ndarray) -> float:
    """A sum that vectorises, which numba's own does not."""
    result = 0.0
    for i in range(len(values)):
        result += values[i]
    return result


@kernel
def inner(first: np.ndarray, second: np.ndarray) -> float:
    """A dot product that is quick to compile."""
    result = 0.0
    for i in range(len(first)):
        result += first[i] * second[i]
    return result


@kernel
def adopt(
    now: Current, log_rate: np.ndarray, likelihood: np.ndarray, start: int, stop: int
) -> None:
    """Bring `now` up to date for a run of putts whose proposal was accepted."""
    overwrite(now.log_rate, log_rate, start, stop)
    overwrite(now.log_likelihood, likelihood, start, stop)
