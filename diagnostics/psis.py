"""PSIS-LOO for many observations at once.

ArviZ smooths one observation at a time, which takes longer than sampling a tournament. This is
the same estimator (Vehtari et al. 2024; Zhang and Stephens 2009), and is tested against it.
"""

import math

import numpy as np
import xarray as xr
from arviz_stats.utils import ELPDDataLOO
from scipy.special import softmax

_VALUES_AT_ONCE = 250_000
LEAST_DRAWS = 100
# So few that their product overflows only for a Pareto k far past any use.
_FACTORS = 8


def psis_loo(
    log_likelihood: np.ndarray, weights: np.ndarray | float = 1.0, r_eff: float = 1.0
) -> ELPDDataLOO:
    """ArviZ's LOO record from a (draw, observation) log likelihood.

    `weights` are the powers to which the fit raised each observation's likelihood, and `r_eff` is
    the draws' relative efficiency: the less it is, the longer the tail that is smoothed.
    """
    draws, count = log_likelihood.shape
    powers, step = np.broadcast_to(weights, count), max(1, _VALUES_AT_ONCE // draws)
    tail = int(min(draws / 5, 3 * math.sqrt(draws / r_eff)))
    runs = [
        _pointwise(log_likelihood[:, start : start + step], powers[start : start + step], tail)
        for start in range(0, count, step)
    ]
    left_out, left_in, pareto_k = np.concatenate(runs, axis=1)
    good_k = min(1 - 1 / math.log10(draws), 0.7)
    return ELPDDataLOO(
        elpd=left_out.sum(),
        se=math.sqrt(count * left_out.var()),
        p=(left_in - left_out).sum(),
        n_samples=draws,
        n_data_points=count,
        scale="log",
        warning=bool((pareto_k > good_k).any()),
        good_k=good_k,
        elpd_i=xr.DataArray(left_out, dims="observation"),
        pareto_k=xr.DataArray(pareto_k, dims="observation"),
    )


def _pointwise(log_likelihood: np.ndarray, powers: np.ndarray, tail: int) -> np.ndarray:
    """Each observation's log score left out and left in, and its Pareto k."""
    ordered = np.sort(np.ascontiguousarray(log_likelihood.T), axis=1)[:, ::-1].astype(float)
    best, worst = ordered[:, :1], ordered[:, -1:]
    likelihood = np.exp(ordered - best)
    ratios = np.exp(powers[:, None] * (worst - ordered))
    cutoff = ratios[:, -tail - 1, None]
    with np.errstate(all="ignore"):
        shape, scale = _fit_pareto(ratios[:, -tail:] - cutoff)
        log_survival = np.log1p(-np.arange(0.5, tail) / tail)
        smoothed = cutoff + scale * np.expm1(-shape * log_survival) / shape
    # Ties leave no tail to fit: those ratios stay as they are, and have no k.
    ratios[:, -tail:] = np.where(np.isfinite(smoothed), np.minimum(smoothed, 1), ratios[:, -tail:])
    left_out = np.einsum("od,od->o", ratios, likelihood) / ratios.sum(axis=1)
    return np.array([*(np.log([left_out, likelihood.mean(axis=1)]) + best.T), shape[:, 0]])


def _fit_pareto(excess: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The generalised Pareto's shape and scale for each ascending row, as columns."""
    size = excess.shape[1]
    nodes = 30 + int(math.sqrt(size))
    quartile = excess[:, int(size / 4 - 0.5), None]
    grid = (1 - np.sqrt(nodes / np.arange(0.5, nodes))) / (3 * quartile) + 1 / excess[:, -1:]
    shapes = _mean_log(grid, excess)
    support = softmax(size * (np.log(-grid / shapes) - shapes - 1), axis=1)
    rate = (grid * support).sum(axis=1, keepdims=True)
    shape = np.log1p(-rate * excess).mean(axis=1, keepdims=True)
    # The shape is pulled towards 0.5, as if by ten more draws.
    return (size * shape + 5) / (size + 10), -shape / rate


def _mean_log(rates: np.ndarray, excess: np.ndarray) -> np.ndarray:
    """The mean of log(1 - rate * excess) over a row's excesses, for each of its rates.

    Logarithms would be most of the whole estimator's time, so they are taken of short products.
    """
    total = np.zeros(rates.shape)
    for start in range(0, excess.shape[1], _FACTORS):
        product = np.ones(rates.shape)
        for column in excess.T[start : start + _FACTORS]:
            product *= 1 - rates * column[:, None]
        total += np.log(product)
    return total / excess.shape[1]
