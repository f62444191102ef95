"""One reading as the Kalman filter takes it: a normal innovation, whatever its likelihood."""

from typing import NamedTuple

import numpy as np

from ...sampling.kernels.compiling import kernel
from ..noise import SCALES
from ..scale import SOFTNESS
from ..terms.score_kernels import compiled_root_rate

# How far from its point the counts' linearisation is trusted, and how often the point may move.
_LINEAR_REACH, _MOST_ITERATIONS = 0.15, 16
_LOG_ROOT_TWO_PI = np.log(2 * np.pi) / 2


class Evidence(NamedTuple):
    """What the filter reads. Source 0 is the score, which is `counts` if it has no noise."""

    values: np.ndarray  # (match, source), NaN where missing.
    loadings: np.ndarray  # (source, term)
    noise: np.ndarray  # (match, source), as variances.
    mixture: np.ndarray  # (source, component): the weights of the noise's `SCALES`.
    kick: np.ndarray  # (match, term), added to the state after the match.
    counts: np.ndarray  # (match, side)
    base: np.ndarray  # (match,): the part of the channel that is not in the state.
    other: np.ndarray  # (match, 2): the mean and variance of the other channel's forecast.
    # (match,): of counts, beside independent ones. It is less in a margin if they share a part.
    dispersion: np.ndarray
    ties: np.ndarray  # (match,): the log of their weight. They say nothing of tempo, whose is 0.
    away_sign: float


class Record(NamedTuple):
    """What the filter made of each (match, source), before reading it."""

    mean: np.ndarray
    variance: np.ndarray
    innovation: np.ndarray
    innovation_variance: np.ndarray
    log_likelihood: np.ndarray
    gain: np.ndarray  # Its covariance with the state, as far as the smoother will need it.


@kernel
def read(
    evidence: Evidence, record: Record, match: int, source: int, forecast: float, variance: float
) -> tuple[float, float]:
    """Record one reading, and return its innovation with that innovation's variance."""
    noise, innovation = evidence.noise[match, source], evidence.values[match, source] - forecast
    if evidence.mixture[source, 1] > 0:
        logp, total = _scale_mixture(innovation, variance, noise, evidence.mixture[source])
    else:
        logp = 0.0
        if noise == 0:
            logp, innovation, noise = _linearised_counts(evidence, match, forecast, variance)
        if source == 0 and evidence.ties[match] != 0:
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
    total = 1 + np.expm1(evidence.ties[match]) * tie
    adjusted = total * (innovation + forecast) - forecast
    tied = evidence.counts[match, 0] == evidence.counts[match, 1]
    change = tied * evidence.ties[match] - np.log(total) / 2
    return change + (adjusted**2 / total - innovation**2) / (2 * noise), adjusted, noise * total


@kernel
def _linearised_counts(
    evidence: Evidence, match: int, forecast: float, variance: float
) -> tuple[float, float, float]:
    """Two counts as a normal reading: its log likelihood's constant, innovation and noise.

    An iterated extended Kalman update. A rout between little-known teams would overshoot if it
    were linearised at its forecast, so the point moves by short steps to near the posterior mode.
    """
    moved = 0.0
    for _ in range(_MOST_ITERATIONS):
        point = forecast + evidence.base[match] + moved
        logp, derivative, information = _poisson_terms(evidence, match, point)
        innovation, noise = moved + derivative / information, 1 / information
        step = variance / (variance + noise) * innovation - moved
        if abs(step) <= _LINEAR_REACH:
            break
        moved += np.sign(step) * min((abs(step) - _LINEAR_REACH) / 2, _LINEAR_REACH * 2)
    return logp + (derivative**2 * noise + np.log(noise)) / 2 + _LOG_ROOT_TWO_PI, innovation, noise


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
    scale = 1 / evidence.dispersion[match]
    return logp * scale, derivative * scale, information * scale
