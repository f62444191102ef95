"""Kernels for g and for the count of putts, shared by every sampler and by predictions."""

import math
from typing import NamedTuple, Self

import numpy as np

from ...sampling.compiling import kernel
from ...sampling.vector_math import exp, log
from ..curve import FixedCurve, LearnedCurve

SHORTEST_FEET = 0.1
# Beyond this log rate the largest count is certain, and its powers would overflow.
_CERTAIN = 60.0


class Knots(NamedTuple):
    """A curve's shape, on the scale in which it is linear."""

    places: np.ndarray
    anchor: int
    logarithmic: bool
    clamp: tuple[float, float]

    @classmethod
    def of(cls, curve: LearnedCurve | FixedCurve) -> Self:
        if isinstance(curve, FixedCurve):
            return cls(np.array(curve.feet), curve.anchor, False, curve.clamp)
        return cls(np.log(curve.feet), curve.anchor, True, (0.0, math.inf))


@kernel
def curve_places(knots: Knots, feet: np.ndarray, beta: np.ndarray) -> np.ndarray:
    """Where on the curve each putt falls, once its beta has stretched it."""
    shortest, longest = knots.clamp
    places = np.empty(len(feet))
    for i in range(len(feet)):
        places[i] = min(max(feet[i], shortest), longest) * (1 + beta[i])
    if knots.logarithmic:
        for i in range(len(feet)):
            places[i] = log(max(places[i], SHORTEST_FEET))
    return places


@kernel
def ramp(knots: Knots, segment: int) -> tuple[float, float, float, float]:
    """(origin, slope, low, high): g is its level plus, for each segment, its rise times
    slope * (place - origin) held between low and high."""
    below_anchor = segment < knots.anchor
    origin = knots.places[segment + below_anchor]
    low = -math.inf if segment == 0 else 0.0 - below_anchor
    high = math.inf if segment == len(knots.places) - 2 else 1.0 - below_anchor
    return origin, 1 / (knots.places[segment + 1] - knots.places[segment]), low, high


@kernel
def curve_at(knots: Knots, level: float, rises: np.ndarray, places: np.ndarray) -> np.ndarray:
    """g at each place."""
    values = np.empty(len(places))
    for i in range(len(places)):
        values[i] = level
    for segment in range(len(rises)):
        origin, slope, low, high = ramp(knots, segment)
        rise = rises[segment]
        for i in range(len(places)):
            values[i] += rise * min(max(slope * (places[i] - origin), low), high)
    return values


@kernel
def log_factorials(max_putts: int) -> np.ndarray:
    logs = np.zeros(max_putts)
    for count in range(2, max_putts):
        logs[count] = logs[count - 1] + math.log(count)
    return logs


@kernel
def count_weights(nu: float, max_putts: int) -> np.ndarray:
    """1 / (k!)^nu for each count k of putts after the first."""
    weights = log_factorials(max_putts)
    for count in range(max_putts):
        weights[count] = exp(-nu * weights[count])
    return weights


@kernel
def _rates(log_rate: np.ndarray) -> np.ndarray:
    rate = np.empty(len(log_rate))
    for i in range(len(rate)):
        rate[i] = exp(min(log_rate[i], _CERTAIN))
    return rate


@kernel
def _power_series(rate: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    total = np.zeros(len(rate))
    for power in range(len(coefficients) - 1, -1, -1):
        coefficient = coefficients[power]
        for i in range(len(rate)):
            total[i] = total[i] * rate[i] + coefficient
    return total


@kernel
def log_likelihood(count: np.ndarray, log_rate: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each putt's log likelihood, less log(weights[count]), which only nu changes."""
    result = _power_series(_rates(log_rate), weights)
    largest = len(weights) - 1
    for i in range(len(result)):
        excess = max(log_rate[i] - _CERTAIN, 0.0)
        result[i] = count[i] * log_rate[i] - log(result[i]) - largest * excess
    return result


@kernel
def expectations(log_rate: np.ndarray, weights: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """(score, putt): the mean of each row of `scores`, which has an entry for each count."""
    rate = _rates(log_rate)
    total = _power_series(rate, weights)
    means = np.empty((len(scores), len(rate)))
    scored = np.empty(len(weights))
    for row in range(len(scores)):
        for count in range(len(weights)):
            scored[count] = weights[count] * scores[row, count]
        series = _power_series(rate, scored)
        for i in range(len(rate)):
            means[row, i] = series[i] / total[i]
    return means


def moment_scores(max_putts: int) -> np.ndarray:
    """The scores whose expectations are the count's mean, mean square and mean log factorial."""
    counts = np.arange(float(max_putts))
    return np.array([counts, counts**2, log_factorials(max_putts)])
