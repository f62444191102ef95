"""Kernels for the log posterior and its slopes."""

import math

import numpy as np

from ...sampling.kernels import vector_math
from ...sampling.kernels.compiling import inlined, kernel
from ...sampling.kernels.prior_density import log_prior
from .target import Cells, Target

# The least rate, so that one that underflows still has a logarithm.
TINY = 1e-300


@kernel
def cell_rates(cells: Cells, terms: np.ndarray) -> np.ndarray:
    parts = np.zeros(cells.parts)
    for e in range(len(cells.part)):
        parts[cells.part[e]] += cells.coefficient[e] * terms[cells.term[e]]
    rates = np.empty(len(cells.first))
    for c in range(len(rates)):
        rates[c] = max(parts[cells.first[c]] + parts[cells.second[c]], TINY)
    return rates


@kernel
def _bounded_series(rates: np.ndarray, bound: int) -> tuple[np.ndarray, np.ndarray]:
    """The Poisson chances of `bound` and of at most `bound`, times exp(max(rate - 700, 0))."""
    last, total, largest = np.empty(len(rates)), np.empty(len(rates)), 0.0
    for c in range(len(rates)):
        last[c] = total[c] = vector_math.exp(-rates[c])
        largest = max(largest, rates[c])
    negligible = largest + 9 * math.sqrt(largest) + 15
    for k in range(1, bound + 1):
        if k > negligible:
            break
        for c in range(len(rates)):
            last[c] *= rates[c] * (1 / k)
            total[c] += last[c]
    return last, total


@kernel
def _times(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    product = np.empty(len(first))
    for c in range(len(first)):
        product[c] = first[c] * second[c]
    return product


@kernel
def log_mass_within(
    exposure: np.ndarray, factor: np.ndarray, rates: np.ndarray, bound: int
) -> float:
    """What a bound takes from the log likelihood of some cells, by making each sum to 1."""
    scaled, result = _times(rates, factor), 0.0
    total = _bounded_series(scaled, bound)[1]
    for c in range(len(rates)):
        result += exposure[c] / factor[c] * (math.log(total[c]) - max(scaled[c] - 700, 0))
    return result


@kernel
def poisson_sum(
    count: np.ndarray,
    exposure: np.ndarray,
    factor: np.ndarray,
    rates: np.ndarray,
    bound: int | None,
) -> float:
    """The log likelihood of some cells, up to a constant."""
    result = 0.0
    for c in range(len(rates)):
        result += count[c] * vector_math.log(rates[c]) - exposure[c] * rates[c]
    if bound is not None:
        result -= log_mass_within(exposure, factor, rates, bound)
    return result


@inlined
@kernel
def _exposure(cells: Cells, terms: np.ndarray, bound: int | None) -> np.ndarray:
    """A bound lowers a score's mean by the share of its chance that lies on the bound."""
    if bound is None:  # Settled while compiling, because it is an argument.
        return cells.exposure
    exposure, total = _bounded_series(_times(cell_rates(cells, terms), cells.factor), bound)
    for c in range(len(exposure)):
        exposure[c] = cells.exposure[c] * (1 - exposure[c] / total[c])
    return exposure


@inlined
@kernel
def likelihood_slopes(
    cells: Cells, terms: np.ndarray, scratch: np.ndarray, slopes: np.ndarray
) -> None:
    """Write the log likelihood's derivative by each term to `slopes`. `scratch` is (part, 2).

    This is the innermost loop, so it finds the rates and sums their slopes in one pass.
    """
    exposure = _exposure(cells, terms, cells.bound)
    scratch.fill(0.0)
    slopes.fill(0.0)
    for e in range(len(cells.part)):
        scratch[cells.part[e], 0] += cells.coefficient[e] * terms[cells.term[e]]
    for c in range(len(exposure)):
        first, second = cells.first[c], cells.second[c]
        slope = cells.count[c] / max(scratch[first, 0] + scratch[second, 0], TINY) - exposure[c]
        scratch[first, 1] += slope
        scratch[second, 1] += slope
    for e in range(len(cells.part)):
        slopes[cells.term[e]] += cells.coefficient[e] * scratch[cells.part[e], 1]


@kernel
def terms_of(target: Target, state: np.ndarray) -> np.ndarray:
    terms = np.empty(len(state) - len(target.prior))
    for i in range(len(terms)):
        terms[i] = vector_math.exp(state[i])
    return terms


@kernel
def log_hyperprior(prior: np.ndarray, hypers: np.ndarray) -> float:
    result = 0.0
    for h in range(len(prior)):
        result += log_prior(prior[h], hypers[h])
    return result


@kernel
def log_posterior(target: Target, state: np.ndarray) -> float:
    """The density of the state, up to a constant."""
    terms = terms_of(target, state)
    return log_posterior_given(target, state, terms, cell_rates(target.cells, terms))


@inlined
@kernel
def log_posterior_given(
    target: Target, state: np.ndarray, terms: np.ndarray, rates: np.ndarray
) -> float:
    """The same, given the state's terms and its cells' rates."""
    cells, hypers, size = target.cells, state[len(terms) :], 2 * len(target.group)
    result = poisson_sum(cells.count, cells.exposure, cells.factor, rates, cells.bound)
    result += log_hyperprior(target.prior, hypers)
    for population in range(len(hypers) // 2):
        log_alpha, log_mu = hypers[2 * population], hypers[2 * population + 1]
        # Written so that nothing of alpha's size cancels. Rounding would otherwise let a path
        # that diverges to a huge alpha be accepted, and its chain would never come back.
        alpha, per_mu, misfit = math.exp(log_alpha), math.exp(-log_mu), 0.0
        for i in range(np.uint64(population * size), np.uint64((population + 1) * size)):
            gap = state[i] - log_mu
            series = gap**2 / 2 * (1 + gap / 3 + gap**2 / 12)
            misfit += series if abs(gap) < 1e-3 else terms[i] * per_mu - 1 - gap
        stirling = (log_alpha - math.log(2 * math.pi)) / 2 - 1 / (12 * alpha)
        constant = stirling if alpha > 1e3 else alpha * (log_alpha - 1) - math.lgamma(alpha)
        result += size * constant - alpha * misfit
    return result


@inlined
@kernel
def digamma(x: float) -> float:
    shifted = x + 4
    square = 1 / (shifted * shifted)
    series = (
        vector_math.log(shifted)
        - 0.5 / shifted
        - square * (1 / 12 - square * (1 / 120 - square / 252))
    )
    return series - (2 * x + 3) * (1 / (x * (x + 3)) + 1 / ((x + 1) * (x + 2)))
