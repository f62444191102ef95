"""Rank-normalised R-hat and bulk and tail ESS (Vehtari et al., 2021), equal to ArviZ's.

The stopping rule needs them after every run, and ArviZ takes longer over them than our samplers
take over the draws. Here each parameter is sorted once, and autocovariances stop where Geyer's
sequence does.
"""

import math
from functools import lru_cache
from statistics import NormalDist

import numpy as np

from ..interval import INTERVAL
from . import interrupts
from .kernels.compiling import kernel

# As in `az.summary`.
_TAILS = (1 - INTERVAL, INTERVAL)
# A variance below this, of scores or indicators, is rounding error.
_CONSTANT = 1e-12
_NUMBERS_PER_RUN = 100_000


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
        orders = flat.argsort().view(np.uintp)  # Unsigned, or numba tests each for being negative.
        with interrupts.held():  # Once, which is quicker than in each call.
            for row, (values, order) in enumerate(zip(flat, orders, strict=True), start):
                table[row] = _mixing(values, order, scores, 2 * chains)
        table[start : start + run][~np.isfinite(flat).all(axis=1)] = np.inf, 0, 0
    return table


@lru_cache(maxsize=1)
def _scores_of_ranks(size: int) -> np.ndarray:
    """Tied draws share their mean rank, so there is a normal score for every half rank."""
    shares = (np.arange(size) / 2 + 1 - 3 / 8) / (size + 1 / 4)
    lower = np.fromiter(map(NormalDist().inv_cdf, shares.tolist()), float)
    return np.append(lower, -lower[-2::-1])


def mean_ess(series: np.ndarray) -> np.ndarray:
    """The ESS of each parameter's mean, for draws shaped (parameter, chain, draw)."""
    sizes = []
    for chains in series:
        halves = np.ascontiguousarray(_split(chains))
        sizes.append(_ess_and_rhat(halves / (halves.std() or 1.0))[0])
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
    ascending, series = np.empty(size), np.empty((chains, size // chains))
    flat = series.reshape(size)
    for place in range(size):
        ascending[place] = values[order[place]]
    tail_ess = math.inf
    for tail in _TAILS:
        cut = ascending[int(tail * (size - 1))]
        for i in range(size):
            flat[i] = 1.0 if values[i] <= cut else 0.0
        tail_ess = min(tail_ess, _ess_and_rhat(series)[0])
    _normal_scores(ascending, order, scores, flat)
    bulk_ess, rhat = _ess_and_rhat(series)
    distances, nearest_first = _folded(ascending, order)
    _normal_scores(distances, nearest_first, scores, flat)
    return max(rhat, _rhat(*_variances(series))), bulk_ess, tail_ess


@kernel
def _normal_scores(
    ascending: np.ndarray, order: np.ndarray, scores: np.ndarray, normal: np.ndarray
) -> None:
    """Write each value's score to `normal`, at its place before sorting."""
    first, size = 0, len(ascending)
    for last in range(size):
        if last + 1 == size or ascending[last + 1] != ascending[last]:
            for tied in range(np.uint64(first), np.uint64(last + 1)):
                normal[order[tied]] = scores[np.uint64(first + last)]
            first = last + 1


@kernel
def _folded(ascending: np.ndarray, order: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sorted distances from the median, and whose they are, by merging outwards from the middle."""
    size = len(ascending)
    left, right = size // 2 - 1, size // 2
    median = (ascending[left] + ascending[right]) / 2
    distances, merged = np.empty(size), np.empty_like(order)
    for place in range(size):
        below, above = median - ascending[max(left, 0)], ascending[min(right, size - 1)] - median
        # With no branch, which would be guessed wrong half of the time.
        go_left = (right == size) | ((left >= 0) & (below <= above))
        at = np.uint64(right - go_left * (right - left))
        distances[place], merged[place] = abs(ascending[at] - median), order[at]
        left, right = left - go_left, right + 1 - go_left
    return distances, merged


@kernel
def _variances(series: np.ndarray) -> tuple[float, float]:
    """The mean variance within chains, and the posterior variance. Centres each chain in place."""
    chains, draws = series.shape
    means, squared_means = 0.0, 0.0
    for chain in range(chains):
        mean = 0.0
        for i in range(draws):
            mean += series[chain, i]
        mean /= draws
        for i in range(draws):
            series[chain, i] -= mean
        means, squared_means = means + mean, squared_means + mean**2
    # Not a plain 0, for which numba would compile another copy.
    spread = _autocovariance(series, np.int64(0))
    between = (squared_means - means**2 / chains) / (chains - 1)
    return spread * draws / (draws - 1), spread + between


@kernel
def _autocovariance(centred: np.ndarray, lag: int | np.int64) -> float:
    total = 0.0
    for chain in range(len(centred)):
        earlier, later = centred[chain], centred[chain, lag:]
        for i in range(len(later)):
            total += earlier[i] * later[i]
    return total / centred.size


@kernel
def _rhat(within: float, posterior: float) -> float:
    return math.sqrt(posterior / within) if within > _CONSTANT else math.inf


@kernel
def _ess_and_rhat(series: np.ndarray) -> tuple[float, float]:
    """ESS is by Geyer's initial monotone sequence of paired autocorrelations."""
    within, posterior = _variances(series)
    if posterior < _CONSTANT:
        return float(series.size), math.inf
    lag, time, least = np.int64(0), -1.0, math.inf
    while True:
        even = 1 - (within - _autocovariance(series, lag)) / posterior if lag else 1.0
        pair = even + 1 - (within - _autocovariance(series, lag + 1)) / posterior
        if lag >= series.shape[1] - 4 or not pair > 0:
            break
        least = min(least, pair)
        lag, time = lag + 2, time + 2 * least
    time += even if even > 0 or pair >= 0 else 0.0
    return series.size / max(time, 1 / math.log10(series.size)), _rhat(within, posterior)
