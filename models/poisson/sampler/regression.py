"""Factors on the scores' rates: a user's offset, and the covariates, whose effects move here."""

import math
from typing import NamedTuple

import numpy as np

from ...sampling.kernels import vector_math
from ...sampling.kernels.compiling import kernel
from ...sampling.kernels.kernel_priors import kernel_prior
from ...sampling.kernels.prior_density import MEAN, SD, log_prior, log_prior_slope, within_support
from ..design import Design, Matches
from .density import cell_rates, log_mass_within, terms_of
from .target import Cells, Target

_NEWTON_STEPS = 20


class Regression(NamedTuple):
    """Score s, the home sides' first, has its cell's rate times `factor[s]`, which is
    exp(`offset[s]` + the effects times `columns[:, s]`), and counts `weight[s]` times."""

    cell: np.ndarray
    weight: np.ndarray
    columns: np.ndarray
    offset: np.ndarray
    factor: np.ndarray
    # Each column's weighted sum with the scores: all that the likelihood needs of them.
    totals: np.ndarray
    prior: np.ndarray
    # Roughly the effects' posterior mean, and a square root of their covariance given the terms.
    mode: np.ndarray
    root: np.ndarray


def set_up(design: Design, cell: np.ndarray) -> Regression:
    """The approximation is that of a Poisson regression on the covariates alone."""
    matches = design.observed
    assert isinstance(matches, Matches)
    weight, scores = np.tile(matches.weights, 2), matches.scores.T.ravel()
    columns = np.ascontiguousarray(matches.standardised.T.reshape(-1, len(scores)))
    prior = np.array(kernel_prior(design.covariate_prior if design.covariates else 0.0, False))
    mode, root = np.full(len(columns), prior[MEAN]), np.zeros((len(columns), len(columns)))
    for _ in range(_NEWTON_STEPS if prior[SD] else 0):
        expected = weight * np.exp(mode @ columns)
        expected *= (weight @ scores + 0.5) / expected.sum()
        precision = columns * expected @ columns.T + np.eye(len(mode)) / prior[SD] ** 2
        slope = columns @ (weight * scores - expected) - (mode - prior[MEAN]) / prior[SD] ** 2
        mode = mode + np.linalg.solve(precision, slope).clip(-0.5, 0.5)
        root = np.ascontiguousarray(np.linalg.cholesky(np.linalg.inv(precision)))
    (offset, factor), totals = np.zeros((2, len(scores))), columns @ (weight * scores)
    return Regression(
        cell.astype(np.uint32), weight, columns, offset, factor, totals, prior, mode, root
    )


def starting_effects(factors: Regression, rng: np.random.Generator) -> np.ndarray:
    dispersed = factors.mode + factors.root @ rng.normal(0, 2, len(factors.mode))
    return np.array([within_support(factors.prior, effect) for effect in dispersed])


@kernel
def _factors_at(factors: Regression, effects: np.ndarray) -> np.ndarray:
    values = factors.offset.copy()
    for k in range(len(effects)):
        effect, column = effects[k], factors.columns[k]
        for s in range(len(values)):
            values[s] += effect * column[s]
    for s in range(len(values)):
        values[s] = vector_math.exp(values[s])
    return values


@kernel
def _adopt(cells: Cells, factors: Regression, values: np.ndarray) -> None:
    cells.exposure.fill(0.0)
    for s in range(len(values)):
        factors.factor[s] = cells.factor[factors.cell[s]] = values[s]
        cells.exposure[factors.cell[s]] += factors.weight[s] * values[s]


@kernel
def expose(cells: Cells, factors: Regression, effects: np.ndarray) -> None:
    """Write the factors that `effects` and the offset give to `factors` and to `cells`."""
    _adopt(cells, factors, _factors_at(factors, effects))


@kernel
def _density(
    factors: Regression,
    rates: np.ndarray,
    values: np.ndarray,
    effects: np.ndarray,
    bound: int | None,
) -> tuple[float, np.ndarray]:
    """The effects' conditional log density, and its whitened gradient but for any bound."""
    exposure, density, whitened = np.empty(len(rates)), 0.0, np.zeros(len(effects))
    for s in range(len(rates)):
        exposure[s] = factors.weight[s] * values[s]
        density -= exposure[s] * rates[s]
    for k in range(len(effects)):
        density += effects[k] * factors.totals[k] + log_prior(factors.prior, effects[k])
        slope, column = (
            factors.totals[k] + log_prior_slope(factors.prior, effects[k]),
            factors.columns[k],
        )
        for s in range(len(rates)):
            slope -= column[s] * exposure[s] * rates[s]
        for j in range(len(effects)):
            whitened[j] += factors.root[k, j] * slope
    if bound is not None:
        density -= log_mass_within(exposure, values, rates, bound)
    return density, whitened


@kernel
def move(
    target: Target,
    factors: Regression,
    state: np.ndarray,
    effects: np.ndarray,
    rng: np.random.Generator,
) -> float:
    """A Crank-Nicolson Langevin step, which at full length draws about Newton's estimate.

    Writes to `effects`, and to the factors as `expose` does. Returns 1 if it is accepted.
    """
    cells, size = target.cells, len(effects)
    by_cell, rates = cell_rates(cells, terms_of(target, state)), np.empty(len(factors.cell))
    for s in range(len(rates)):
        rates[s] = by_cell[factors.cell[s]]
    # Now and then a short step, which frees a chain where the approximation fails.
    step = 1.0 if rng.random() < 0.9 else 0.03 ** rng.random()
    drift = 1 - math.sqrt(1 - step**2)
    before, gradient = _density(factors, rates, factors.factor, effects, cells.bound)
    shift, proposal, log_ratio = np.empty(size), effects.copy(), -before
    for j in range(size):
        noise = rng.standard_normal()
        shift[j], log_ratio = drift * gradient[j] + step * noise, log_ratio + noise**2 / 2
        for k in range(size):
            proposal[k] += factors.root[k, j] * shift[j]
    values = _factors_at(factors, proposal)
    after, gradient = _density(factors, rates, values, proposal, cells.bound)
    for j in range(size):
        log_ratio -= ((shift[j] + drift * gradient[j]) / step) ** 2 / 2
    if not log_ratio + after > -rng.standard_exponential():
        return 0.0
    for k in range(size):
        effects[k] = proposal[k]
    _adopt(cells, factors, values)
    return 1.0
