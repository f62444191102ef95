"""The Kalman filter and smoother for one channel, whose state holds every walk of every owner."""

from typing import NamedTuple

import numpy as np

from ...sampling.compiling import kernel
from ..noise import SCALES
from ..scale import SOFTNESS
from ..terms.score_kernels import compiled_root_rate
from ..terms.transitions import Terms

# Updates of the covariance wait until there are this many, and are then one matrix product.
_BATCH = 24
_LOG_ROOT_TWO_PI = np.log(2 * np.pi) / 2


class Evidence(NamedTuple):
    """What the filter reads. Source 0 is the score, which is `counts` if it has no noise."""

    values: np.ndarray  # (match, source), NaN where missing.
    loadings: np.ndarray  # (source, term)
    noise: np.ndarray  # (source,), as variances.
    mixture: np.ndarray  # (source, component): the weights of the noise's `SCALES`.
    kick: np.ndarray  # (match, term), added to the state after the match.
    counts: np.ndarray  # (match, side)
    base: np.ndarray  # (match,): the part of the channel that is not in the state.
    other: np.ndarray  # (match, 2): the mean and variance of the other channel's forecast.
    away_sign: float
    dispersion: float  # Of counts, beside independent ones: less in a margin if they share a part.
    ties: float  # The log of the weight on ties. They say nothing of tempo, whose is 0.


class Record(NamedTuple):
    """What the filter made of each (match, source), before reading it."""

    mean: np.ndarray
    variance: np.ndarray
    innovation: np.ndarray
    innovation_variance: np.ndarray
    log_likelihood: np.ndarray
    gain: np.ndarray  # Its covariance with each entry of the state. Empty unless smoothing.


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
        for source in range(len(evidence.noise)):
            if np.isnan(evidence.values[match, source]):
                continue
            for term in range(width):
                weights[term] = terms.sign[match, term] * evidence.loadings[source, term]
            _covariance_with(gain, cov, pending, waiting, slots, weights)
            forecast, variance = _dot(mean, slots, weights), _dot(gain, slots, weights)
            innovation, innovation_variance = _read(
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
        for source in range(len(evidence.noise) - 1, -1, -1):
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
def _read(
    evidence: Evidence, record: Record, match: int, source: int, forecast: float, variance: float
) -> tuple[float, float]:
    """Record one reading, and return its innovation with that innovation's variance."""
    noise, innovation = evidence.noise[source], evidence.values[match, source] - forecast
    if evidence.mixture[source, 1] > 0:
        logp, total = _scale_mixture(innovation, variance, noise, evidence.mixture[source])
    else:
        logp = 0.0
        if noise == 0:
            logp, derivative, information = _poisson_terms(
                evidence, match, forecast + evidence.base[match]
            )
            innovation, noise = derivative / information, 1 / information
            logp += (derivative * innovation + np.log(noise)) / 2 + _LOG_ROOT_TWO_PI
        if source == 0 and evidence.ties != 0:
            change, innovation, noise = _tie_terms(evidence, match, forecast, innovation, noise)
            logp += change
        total = variance + noise
        logp -= (innovation**2 / total + np.log(total)) / 2 + _LOG_ROOT_TWO_PI
    record.mean[match, source], record.variance[match, source] = forecast, variance
    record.innovation[match, source], record.innovation_variance[match, source] = innovation, total
    record.log_likelihood[match, source] = logp
    return innovation, total


@kernel
def _scale_mixture(
    innovation: float, variance: float, noise: float, mixture: np.ndarray
) -> tuple[float, float]:
    """An innovation's log density under heavy-tailed noise, and its effective variance.

    That is 1 / E[1 / F], over the components given the innovation: the F with which a Kalman
    update gives the exact posterior mean.
    """
    # Densities are relative to the widest component's, which cannot underflow.
    widest = innovation**2 / (variance + noise * SCALES[-1] ** 2)
    density = precision = 0.0
    for component in range(len(mixture)):
        inverse = 1 / (variance + noise * SCALES[component] ** 2)
        share = mixture[component] * np.exp((widest - innovation**2 * inverse) / 2) * inverse**0.5
        density += share
        precision += share * inverse
    return np.log(density) - widest / 2 - _LOG_ROOT_TWO_PI, density / precision


@kernel
def _tie_terms(
    evidence: Evidence, match: int, forecast: float, innovation: float, noise: float
) -> tuple[float, float, float]:
    """The score's reading, linearised with the weight on ties: a sport with few has wider margins.

    The weight w divides the likelihood by Z = 1 + (w - 1) P(tie). To first order the margin's mean
    is then strength / Z, and its information 1 / (noise Z). It returns the change in the log
    likelihood's constant, and the new innovation and noise.
    """
    density = np.exp(-(forecast**2) / (2 * noise) - _LOG_ROOT_TWO_PI) / noise**0.5
    tie = min(density / max(evidence.other[match, 0], 1.0), 0.5)
    total = 1 + np.expm1(evidence.ties) * tie
    adjusted = total * (innovation + forecast) - forecast
    tied = evidence.counts[match, 0] == evidence.counts[match, 1]
    change = tied * evidence.ties - np.log(total) / 2
    return change + (adjusted**2 / total - innovation**2) / (2 * noise), adjusted, noise * total


@kernel
def _poisson_terms(evidence: Evidence, match: int, forecast: float) -> tuple[float, float, float]:
    """The two counts' log likelihood at `forecast`, its derivative and Fisher's information.

    On the root scale the two channels' derivatives are uncorrelated, so each can be filtered alone.
    """
    logp = derivative = information = 0.0
    for side in range(2):
        sign = evidence.away_sign if side else 1.0
        half_sum = (sign * forecast + (-sign if side else sign) * evidence.other[match, 0]) / 2
        root, count = compiled_root_rate(half_sum), evidence.counts[match, side]
        growth = (half_sum**2 + SOFTNESS**2) ** -0.5
        # The rate is convex, so doubt about the other channel raises its mean.
        rate = root**2 + (root * growth) ** 2 * evidence.other[match, 1] / 4
        logp += count * np.log(rate) - rate
        derivative += sign * (count / rate - 1) * root**2 * growth
        information += (root**2 * growth) ** 2 / rate
    scale = 1 / evidence.dispersion
    return logp * scale, derivative * scale, information * scale


@kernel
def _covariance_with(
    gain: np.ndarray,
    cov: np.ndarray,
    pending: np.ndarray,
    waiting: int,
    slots: np.ndarray,
    weights: np.ndarray,
) -> None:
    gain[:] = 0.0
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
