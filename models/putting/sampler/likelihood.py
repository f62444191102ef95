"""Kernels for g and for the count of putts, shared by every sampler and by predictions."""

import math
from functools import cache
from typing import NamedTuple, Self

import numpy as np

from ...sampling.kernels.compiling import kernel
from ...sampling.kernels.vector_math import exp, log
from ..curve import FixedCurve, LearnedCurve

SHORTEST_FEET = 0.1
# Beyond this log rate the largest count is certain, and its powers would overflow.
_CERTAIN = 60.0
# Work that passes over the putts many times takes them in runs that stay in the nearest cache.
RUN = 1024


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
    for start in range(0, len(places), RUN):
        here, run = places[start : start + RUN], values[start : start + RUN]
        for i in range(len(run)):
            run[i] = level
        for segment in range(len(rises)):
            origin, slope, low, high = ramp(knots, segment)
            rise = rises[segment]
            for i in range(len(run)):
                run[i] += rise * min(max(slope * (here[i] - origin), low), high)
    return values


@cache
def log_factorials(max_putts: int) -> np.ndarray:
    return np.log(np.arange(max_putts).clip(1)).cumsum()


@kernel
def count_weights(nu: float, max_putts: int) -> np.ndarray:
    """1 / (k!)^nu for each count k of putts after the first."""
    weights, log_factorial = np.empty(max_putts), 0.0
    for count in range(max_putts):
        log_factorial += math.log(max(count, 1.0))
        weights[count] = math.exp(max(-nu * log_factorial, -700.0))
    return weights


@kernel
def _rates(log_rate: np.ndarray, rate: np.ndarray) -> None:
    for i in range(len(log_rate)):
        rate[i] = exp(min(log_rate[i], _CERTAIN))


@kernel
def _power_series(rate: np.ndarray, coefficients: np.ndarray, total: np.ndarray) -> None:
    """Writes to `total`, by Horner's rule. There are at least three coefficients."""
    last = len(coefficients) - 1
    first, second, third = coefficients[last], coefficients[last - 1], coefficients[last - 2]
    for i in range(len(total)):
        total[i] = (first * rate[i] + second) * rate[i] + third
    for power in range(last - 3, -1, -1):
        coefficient = coefficients[power]
        for i in range(len(total)):
            total[i] = total[i] * rate[i] + coefficient


@kernel
def log_likelihood(count: np.ndarray, log_rate: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each putt's log likelihood, less log(weights[count]), which only nu changes."""
    rate, result, largest = np.empty(len(log_rate)), np.empty(len(log_rate)), len(weights) - 1
    _rates(log_rate, rate)
    _power_series(rate, weights, result)
    for i in range(len(result)):
        excess = max(log_rate[i] - _CERTAIN, 0.0)
        result[i] = count[i] * log_rate[i] - log(result[i]) - largest * excess
    return result


@kernel
def expectations(log_rate: np.ndarray, weights: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """(score, putt): the mean of each row of `scores`, which has an entry for each count."""
    means, scored = np.empty((len(scores), len(log_rate))), np.empty(len(weights))
    work = np.empty((2, min(len(log_rate), RUN)))
    for start in range(0, len(log_rate), RUN):
        run = log_rate[start : start + RUN]
        rate, reciprocal = work[0], work[1][: len(run)]
        _rates(run, rate)
        _power_series(rate, weights, reciprocal)
        for i in range(len(run)):
            reciprocal[i] = 1 / reciprocal[i]
        for row in range(len(scores)):
            for count in range(len(weights)):
                scored[count] = weights[count] * scores[row, count]
            mean = means[row][start : start + RUN]
            _power_series(rate, scored, mean)
            for i in range(len(run)):
                mean[i] *= reciprocal[i]
    return means


def moment_scores(max_putts: int) -> np.ndarray:
    """The scores whose expectations are the count's mean, mean square and mean log factorial."""
    counts = np.arange(float(max_putts))
    return np.array([counts, counts**2, log_factorials(max_putts)])
