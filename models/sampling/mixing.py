"""Rank-normalised R-hat and bulk and tail ESS (Vehtari et al., 2021), equal to ArviZ's.

The stopping rule needs them after every run, and ArviZ takes longer over them than our samplers
take over the draws. Here each parameter is sorted once, and autocovariances stop where Geyer's
sequence does.
"""

import math
from functools import lru_cache

import numpy as np
from scipy.special import ndtri

from ..interval import INTERVAL
from .compiling import kernel

# As in `az.summary`.
_TAILS = (1 - INTERVAL, INTERVAL)
# A variance below this, of scores or indicators, is rounding error.
_CONSTANT = 1e-12
_NUMBERS_PER_RUN = 500_000


def mixing(series: np.ndarray) -> np.ndarray:
    """(parameter, 3): R-hat, bulk ESS and tail ESS of draws shaped (parameter, chain, draw)."""
    parameters, chains, draws = series.shape
    half = draws // 2
    size = 2 * chains * half
    scores = _scores_of_ranks(size)
    table, run = np.empty((parameters, 3)), max(1, _NUMBERS_PER_RUN // size)
    for start in range(0, parameters, run):
        some = series[start : start + run]
        flat = np.ascontiguousarray(_split(some).reshape(len(some), size))
        for row, (values, order) in enumerate(zip(flat, flat.argsort(), strict=True), start):
            table[row] = _mixing(values, order, scores, 2 * chains)
        table[start : start + run][~np.isfinite(some).all(axis=(1, 2))] = np.inf, 0, 0
    return table


@lru_cache(maxsize=1)
def _scores_of_ranks(size: int) -> np.ndarray:
    """Tied draws share their mean rank, so there is a normal score for every half rank."""
    return ndtri((np.arange(2 * size) / 2 + 1 - 3 / 8) / (size + 1 / 4))


def mean_ess(series: np.ndarray) -> np.ndarray:
    """The ESS of each parameter's mean, for draws shaped (parameter, chain, draw)."""
    sizes = []
    for chains in series:
        halves = np.ascontiguousarray(_split(chains))
        sizes.append(_ess(halves / (halves.std() or 1.0)))
    return np.array(sizes)


def _split(series: np.ndarray) -> np.ndarray:
    """Each chain's two halves as chains of their own."""
    half = series.shape[-1] // 2
    return np.concatenate([series[..., :half], series[..., -half:]], axis=-2, dtype=float)


@kernel
def _mixing(
    values: np.ndarray, order: np.ndarray, scores: np.ndarray, chains: int
) -> tuple[float, float, float]:
    size = len(values)
    normal = _normal_scores(values, order, scores).reshape(chains, -1)
    distances, nearest_first = _folded(values, order)
    folded = _normal_scores(distances, nearest_first, scores).reshape(chains, -1)
    tail_ess, below = math.inf, np.empty(size)
    for tail in _TAILS:
        cut = values[order[int(tail * (size - 1))]]
        for i in range(size):
            below[i] = values[i] <= cut
        tail_ess = min(tail_ess, _ess(below.reshape(chains, -1)))
    return max(_rhat(normal.copy()), _rhat(folded)), _ess(normal), tail_ess


@kernel
def _normal_scores(values: np.ndarray, order: np.ndarray, scores: np.ndarray) -> np.ndarray:
    normal, first = np.empty(len(values)), 0
    for last in range(len(values)):
        if last + 1 == len(values) or values[order[last + 1]] != values[order[first]]:
            for tied in range(first, last + 1):
                normal[order[tied]] = scores[first + last]
            first = last + 1
    return normal


@kernel
def _folded(values: np.ndarray, order: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Distances from the median, and their order, by merging outwards from the middle."""
    size = len(values)
    left, right = size // 2 - 1, size // 2
    median = (values[order[left]] + values[order[right]]) / 2
    distances, merged = np.empty(size), np.empty(size, np.int64)
    for i in range(size):
        distances[i] = abs(values[i] - median)
    for place in range(size):
        go_left = right == size or (left >= 0 and distances[order[left]] <= distances[order[right]])
        merged[place] = order[left if go_left else right]
        left, right = left - go_left, right + (not go_left)
    return distances, merged


@kernel
def _variances(series: np.ndarray) -> tuple[float, float]:
    """The mean variance within chains, and the posterior variance. Centres each chain in place."""
    chains, draws = series.shape
    means, squared_means = 0.0, 0.0
    for chain in range(chains):
        mean = 0.0
        for i in range(draws):
            mean += series[chain, i] / draws
        for i in range(draws):
            series[chain, i] -= mean
        means, squared_means = means + mean, squared_means + mean**2
    spread = _autocovariance(series, 0)
    between = (squared_means - means**2 / chains) / (chains - 1)
    return spread * draws / (draws - 1), spread + between


@kernel
def _autocovariance(centred: np.ndarray, lag: int) -> float:
    total = 0.0
    for chain in range(len(centred)):
        earlier, later = centred[chain], centred[chain, lag:]
        for i in range(len(later)):
            total += earlier[i] * later[i]
    return total / centred.size


@kernel
def _rhat(series: np.ndarray) -> float:
    within, posterior = _variances(series)
    return math.sqrt(posterior / within) if within > _CONSTANT else math.inf


@kernel
def _ess(series: np.ndarray) -> float:
    """By Geyer's initial monotone sequence of paired autocorrelations."""
    within, posterior = _variances(series)
    if posterior < _CONSTANT:
        return float(series.size)
    lag, time, least = 0, -1.0, math.inf
    while True:
        even = 1 - (within - _autocovariance(series, lag)) / posterior if lag else 1.0
        pair = even + 1 - (within - _autocovariance(series, lag + 1)) / posterior
        if lag >= series.shape[1] - 4 or not pair > 0:
            break
        least = min(least, pair)
        lag, time = lag + 2, time + 2 * least
    time += even if even > 0 or pair >= 0 else 0.0
    return series.size / max(time, 1 / math.log10(series.size))
