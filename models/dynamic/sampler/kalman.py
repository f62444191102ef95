"""The Kalman filter and smoother for one channel, whose state holds every walk of every owner."""

import numpy as np

from ...sampling.kernels.compiling import kernel
from ..terms.transitions import Terms
from .readings import Evidence, Record, read

# Updates of the covariance wait until there are this many, and are then one matrix product.
_BATCH = 40
_TILE = 120
_LEAST_FADED = 1e-3


@kernel
def filter_forward(
    mean: np.ndarray,
    cov: np.ndarray,
    terms: Terms,
    evidence: Evidence,
    record: Record,
    start: int,
    stop: int,
) -> None:
    """The Kalman filter over matches `start` to `stop`, one reading at a time.

    With loadings z and innovation v of variance F, mean += P z v / F and P -= P z z' P / F.
    It writes to `mean`, `cov` and `record`.
    """
    size, width = len(mean), terms.slot.shape[1]
    # The covariance is D (cov - U'U) D, where U is the first `waiting` rows of `pending`, and the
    # diagonal D is `faded`. Scaling a column of `cov` at each match would cost a cache miss a row.
    pending, waiting, faded = np.zeros((_BATCH, size)), 0, np.ones(size)
    gain = np.empty(size)
    weights, scaled = np.empty(width), np.empty(width)
    for match in range(start, stop):
        slots = terms.slot[match]
        for term in range(width):
            slot, decay = slots[term], terms.decay[match, term]
            mean[slot] = decay * mean[slot] + terms.shift[match, term]
            faded[slot] *= decay
            if faded[slot] < _LEAST_FADED:
                _scale(cov, slot, faded[slot])
                for row in range(waiting):
                    pending[row, slot] *= faded[slot]
                faded[slot] = 1.0
            cov[slot, slot] += terms.variance[match, term] / faded[slot] ** 2
        for source in range(len(evidence.loadings)):
            if np.isnan(evidence.values[match, source]):
                continue
            for term in range(width):
                weights[term] = terms.sign[match, term] * evidence.loadings[source, term]
                scaled[term] = weights[term] * faded[slots[term]]
            _covariance_with(gain, cov, pending, waiting, slots, scaled)
            for i in range(size):
                pending[waiting, i] = gain[i]
                gain[i] *= faded[i]
            forecast, variance = _dot(mean, slots, weights), _dot(gain, slots, weights)
            innovation, innovation_variance = read(
                evidence, record, match, source, forecast, variance
            )
            step, scale = innovation / innovation_variance, innovation_variance**-0.5
            for i in range(size):
                mean[i] += gain[i] * step
                pending[waiting, i] *= scale
            for i in range(record.gain.shape[2]):
                record.gain[match, source, i] = gain[i]
            waiting += 1
            if waiting == _BATCH:
                _downdate(cov, pending)
                waiting = 0
        for term in range(width):
            mean[slots[term]] += evidence.kick[match, term]
    if waiting:
        _downdate(cov, pending[:waiting])
    for i in range(size):
        for j in range(size):
            cov[i, j] *= faded[i] * faded[j]


@kernel
def smooth_backward(
    gradient: np.ndarray,
    information: np.ndarray,
    terms: Terms,
    evidence: Evidence,
    record: Record,
    start: int,
    stop: int,
) -> None:
    """Smooth from match `stop` back to `start`, by Durbin and Koopman's recursion.

    `gradient` and `information` are their r and N. It writes to them, and replaces the mean and
    variance of the score's channel in `record` by those given all the matches.
    """
    size, width = len(gradient), terms.slot.shape[1]
    gain, informed, weights = np.empty(size), np.empty(size), np.empty(width)
    for match in range(stop - 1, start - 1, -1):
        slots = terms.slot[match]
        for source in range(len(evidence.loadings) - 1, -1, -1):
            if np.isnan(evidence.values[match, source]):
                continue
            innovation_variance = record.innovation_variance[match, source]
            for i in range(size):
                gain[i] = record.gain[match, source, i] / innovation_variance
            np.dot(information, gain, informed)
            residual, precision = (
                record.innovation[match, source] / innovation_variance,
                1 / innovation_variance,
            )
            for i in range(size):
                residual -= gain[i] * gradient[i]
                precision += gain[i] * informed[i]
            for term in range(width):
                weights[term] = terms.sign[match, term] * evidence.loadings[source, term]
            for term in range(width):
                slot, weight = slots[term], weights[term]
                gradient[slot] += weight * residual
                for i in range(size):
                    information[slot, i] -= weight * informed[i]
                    information[i, slot] -= weight * informed[i]
                for second in range(width):
                    information[slot, slots[second]] += precision * weight * weights[second]
            noise = innovation_variance - record.variance[match, source]
            record.mean[match, source] += record.innovation[match, source] - noise * residual
            record.variance[match, source] = noise - noise**2 * precision
        for term in range(width):
            gradient[slots[term]] *= terms.decay[match, term]
            _scale(information, slots[term], terms.decay[match, term])


@kernel
def _covariance_with(
    gain: np.ndarray,
    cov: np.ndarray,
    pending: np.ndarray,
    waiting: int,
    slots: np.ndarray,
    weights: np.ndarray,
) -> None:
    for i in range(len(gain)):
        gain[i] = 0.0
    for term in range(len(slots)):
        slot, weight = slots[term], weights[term]
        if weight != 0:
            for i in range(len(gain)):
                gain[i] += weight * cov[slot, i]
    for row in range(waiting):
        overlap = _dot(pending[row], slots, weights)
        for i in range(len(gain)):
            gain[i] -= overlap * pending[row, i]


@kernel
def _dot(vector: np.ndarray, slots: np.ndarray, weights: np.ndarray) -> float:
    total = 0.0
    for term in range(len(slots)):
        total += weights[term] * vector[slots[term]]
    return total


@kernel
def _scale(matrix: np.ndarray, slot: int, factor: float) -> None:
    if factor != 1:
        for i in range(len(matrix)):
            matrix[slot, i] *= factor
        for i in range(len(matrix)):
            matrix[i, slot] *= factor


@kernel
def _downdate(cov: np.ndarray, pending: np.ndarray) -> None:
    """cov -= U'U, by tiles that stay in the cache. Those below the diagonal are the mirror's."""
    size, columns, room = len(cov), pending.T.copy(), np.empty(_TILE * _TILE)
    for top in range(0, size, _TILE):
        for left in range(top, size, _TILE):
            rows, others = columns[top : top + _TILE], columns[left : left + _TILE]
            tile = room[: len(rows) * len(others)].reshape(len(rows), len(others))
            np.dot(rows, others.T, tile)
            for i in range(len(rows)):
                row = cov[top + i, left:]
                for j in range(len(others)):
                    row[j] -= tile[i, j]
            for j in range(len(others) if left > top else 0):
                row = cov[left + j, top:]
                for i in range(len(rows)):
                    row[i] -= tile[i, j]
