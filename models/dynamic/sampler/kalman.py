"""The Kalman filter and smoother for one channel, whose state holds every walk of every owner."""

import numpy as np

from ...sampling.kernels.compiling import kernel
from ..terms.transitions import Terms
from .readings import Evidence, Record, read

# Updates of the covariance wait until there are this many, and are then one matrix product.
_BATCH = 24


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
    # The covariance is `cov` less the outer products of the first `waiting` rows of `pending`.
    pending, waiting = np.zeros((_BATCH, size)), 0
    product, gain, weights = np.empty((size, size)), np.empty(size), np.empty(width)
    for match in range(start, stop):
        slots = terms.slot[match]
        for term in range(width):
            slot, decay = slots[term], terms.decay[match, term]
            mean[slot] = decay * mean[slot] + terms.shift[match, term]
            _scale(cov, slot, decay)
            for row in range(waiting):
                pending[row, slot] *= decay
            cov[slot, slot] += terms.variance[match, term]
        for source in range(len(evidence.loadings)):
            if np.isnan(evidence.values[match, source]):
                continue
            for term in range(width):
                weights[term] = terms.sign[match, term] * evidence.loadings[source, term]
            _covariance_with(gain, cov, pending, waiting, slots, weights)
            forecast, variance = _dot(mean, slots, weights), _dot(gain, slots, weights)
            innovation, innovation_variance = read(
                evidence, record, match, source, forecast, variance
            )
            step, scale = innovation / innovation_variance, innovation_variance**-0.5
            for i in range(size):
                mean[i] += gain[i] * step
                pending[waiting, i] = gain[i] * scale
            for i in range(record.gain.shape[2]):
                record.gain[match, source, i] = gain[i]
            waiting += 1
            if waiting == _BATCH:
                _downdate(cov, pending, product)
                waiting = 0
        for term in range(width):
            mean[slots[term]] += evidence.kick[match, term]
    if waiting:
        _downdate(cov, pending[:waiting], product)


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
def _downdate(cov: np.ndarray, pending: np.ndarray, product: np.ndarray) -> None:
    np.dot(pending.T, pending, product)
    for i in range(len(cov)):
        for j in range(len(cov)):
            cov[i, j] -= product[i, j]
