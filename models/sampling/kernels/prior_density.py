"""The prior of one number in a form that kernels evaluate: a row of floats.

A kernel moves u, which is the number itself or, if that must be positive, its logarithm. Two
priors have a closed form. Any other is a table of PyMC's own log density, on a grid that is even in

    t = asinh((v - centre) / width),    v = log(u - low) - log(high - u),

where an infinite bound drops its term. That is fine near the mass, and reaches far into the tails.
"""

import math
from collections.abc import Sequence

import numpy as np

from .compiling import kernel

# A row's cells. The mean and sd are those of u, and a table's values follow the last.
FORM, MEAN, SD, LOW, HIGH, CENTRE, WIDTH, TABLE = range(8)
# Its forms. `UNKNOWN` is a prior that no table holds well enough, which is left to NUTS.
FIXED, NORMAL, HALF_NORMAL, TABULATED, UNKNOWN = range(5)
# A table runs over t from -REACH to REACH.
REACH = 12.0
# Of the logarithm of a standard half-normal draw.
_HALF_NORMAL_MEAN, _HALF_NORMAL_SD = -(np.euler_gamma + math.log(2)) / 2, math.pi / math.sqrt(8)


def closed_form(form: int, mean: float, sd: float = 0.0) -> np.ndarray:
    return np.array([form, mean, sd, -math.inf, math.inf, 0.0, 1.0])


def normal(mean: float, sd: float) -> np.ndarray:
    """With an sd of 0, u is fixed."""
    return closed_form(NORMAL if sd else FIXED, mean, sd)


def half_normal(sigma: float) -> np.ndarray:
    return closed_form(HALF_NORMAL, math.log(sigma) + _HALF_NORMAL_MEAN, _HALF_NORMAL_SD)


def stacked(priors: Sequence[np.ndarray]) -> np.ndarray:
    """Rows of one length. Tables all have the same, and a closed form ignores its padding."""
    rows = np.zeros((len(priors), max(map(len, priors), default=TABLE)))
    for row, prior in zip(rows, priors, strict=True):
        row[: len(prior)] = prior
    return rows


def within_support(prior: np.ndarray, u: float) -> float:
    """`u` as a starting value, or the prior's mean if the prior all but rules `u` out."""
    if prior[FORM] == FIXED or (prior[FORM] == TABULATED and abs(u - prior[MEAN]) > 4 * prior[SD]):
        return prior[MEAN]
    return u if prior[LOW] < u < prior[HIGH] else prior[MEAN]


@kernel
def half_normal_sigma(prior: np.ndarray) -> float:
    return math.exp(prior[MEAN] - _HALF_NORMAL_MEAN)


@kernel
def log_prior(prior: np.ndarray, u: float) -> float:
    """The log density of u, up to a constant."""
    if prior[FORM] == NORMAL:
        return -(((u - prior[MEAN]) / prior[SD]) ** 2) / 2
    if prior[FORM] == HALF_NORMAL:
        return u - (math.exp(u) / half_normal_sigma(prior)) ** 2 / 2
    return _interpolated(prior, u) if prior[FORM] == TABULATED else 0.0


@kernel
def log_prior_slope(prior: np.ndarray, u: float) -> float:
    """Its derivative, which only steers proposals, and so may be approximate."""
    if prior[FORM] == NORMAL:
        return (prior[MEAN] - u) / prior[SD] ** 2
    if prior[FORM] == FIXED:
        return 0.0
    nudge = 1e-4 * prior[SD]
    slope = (log_prior(prior, u + nudge) - log_prior(prior, u - nudge)) / (2 * nudge)
    return slope if math.isfinite(slope) else 0.0


@kernel
def _interpolated(prior: np.ndarray, u: float) -> float:
    """Lagrange's cubic through the four nearest values."""
    low, high, size = prior[LOW], prior[HIGH], len(prior) - TABLE
    if not low < u < high:
        return -math.inf
    v = 0.0 if math.isfinite(low) or math.isfinite(high) else u
    v += math.log(u - low) if math.isfinite(low) else 0.0
    v -= math.log(high - u) if math.isfinite(high) else 0.0
    place = (math.asinh((v - prior[CENTRE]) / prior[WIDTH]) / REACH + 1) * (size - 1) / 2
    if not 1 <= place < size - 2:
        return -math.inf
    at, x = TABLE + int(place), place - int(place)
    before, first, second, after = prior[at - 1], prior[at], prior[at + 1], prior[at + 2]
    if not math.isfinite(before + first + second + after):
        return -math.inf
    ends = x * (x - 1) * ((x + 1) * after - (x - 2) * before) / 6
    return ends + (x + 1) * (x - 2) * ((x - 1) * first - x * second) / 2
