"""The Kalman filter of a local level, run along every player's nodes in turn.

    walk[k] = walk[k - 1] + Normal(0, sigma_drift^2 years[k]),   from Normal(0, sigma_skill^2)
    reading[k] = walk[k] + Normal(0, sigma_form^2 + sigma^2 / rounds[k])

A node of no rounds has no reading, and comes only at the end of a player's path.
"""

import math
from typing import NamedTuple

import numpy as np

from ...sampling.kernels.compiling import kernel

SIGMA, SKILL, DRIFT, FORM = range(4)
# How many filters run side by side, in the processor's vectors.
LANES = 8
# Logarithms are slow, so one is taken of the product of this many variances.
_LOG_EVERY = 16
# Within this, such a product stays in the range of floats.
LARGEST_LOG_SCALE = 18


class Paths(NamedTuple):
    """What the filter needs of each node."""

    is_first: np.ndarray
    years: np.ndarray
    rounds: np.ndarray


@kernel
def log_likelihoods(paths: Paths, readings: np.ndarray, scales: np.ndarray) -> np.ndarray:
    """The log density of the readings with the walks integrated out, up to a constant.

    `scales` is (scale, `LANES`). Each step waits on the last, so several cost little more than one.
    """
    sigma, skill, drift, form = scales**2
    means, variances, totals = np.zeros(LANES), np.zeros(LANES), np.zeros(LANES)
    products = np.ones(LANES)
    for k in range(len(readings)):
        kept, years, rounds = 1.0 - paths.is_first[k], paths.years[k], paths.rounds[k]
        if rounds > 0:
            share, reading = 1 / rounds, readings[k]
            for j in range(LANES):
                variance = kept * variances[j] + (1 - kept) * skill[j] + drift[j] * years
                noise, innovation = form[j] + sigma[j] * share, reading - kept * means[j]
                precision = 1 / (variance + noise)
                totals[j] += innovation**2 * precision
                products[j] *= precision
                means[j] = reading - noise * precision * innovation
                variances[j] = variance * noise * precision
        if k % _LOG_EVERY == 0:
            for j in range(LANES):
                totals[j] -= math.log(products[j])
                products[j] = 1.0
    return (np.log(products) - totals) / 2


@kernel
def whitened_gram(paths: Paths, columns: np.ndarray, scales: np.ndarray) -> np.ndarray:
    """C' V^-1 C, for `columns` C of (node, `LANES`) and the readings' covariance V.

    Each column is filtered as if it were the readings: de Jong's augmented filter.
    """
    sigma, skill, drift, form = scales**2
    means, whitened, variance = np.zeros(LANES), np.zeros(columns.shape), 0.0
    for k in range(len(columns)):
        kept = 1.0 - paths.is_first[k]
        if paths.rounds[k] > 0:
            variance = kept * variance + (1 - kept) * skill + drift * paths.years[k]
            noise = form + sigma / paths.rounds[k]
            precision = 1 / (variance + noise)
            gain, root = variance * precision, math.sqrt(precision)
            for j in range(LANES):
                innovation = columns[k, j] - kept * means[j]
                whitened[k, j] = innovation * root
                means[j] = kept * means[j] + gain * innovation
            variance *= noise * precision
    return whitened.T @ whitened


@kernel
def draw_walks(
    paths: Paths,
    readings: np.ndarray,
    scales: np.ndarray,
    ends: np.ndarray,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """The walk and the form at each node, by forward filtering and backward sampling.

    `ends` is empty, or holds the value that each player's walk must end at.
    """
    sigma, skill, drift, form = scales**2
    count = len(readings)
    walks, variances, forms = np.empty(count), np.empty(count), np.zeros(count)
    mean = variance = 0.0
    for k in range(count):
        if paths.is_first[k]:
            mean, variance = 0.0, skill
        variance += drift * paths.years[k]
        if paths.rounds[k] > 0:
            gain = variance / (variance + form + sigma / paths.rounds[k])
            mean += gain * (readings[k] - mean)
            variance *= 1 - gain
        walks[k], variances[k] = mean, variance
    player = len(ends)
    for k in range(count - 1, -1, -1):
        if k + 1 < count and not paths.is_first[k + 1]:
            step = drift * paths.years[k + 1]
            gain = variances[k] / (variances[k] + step)
            walks[k] += gain * (walks[k + 1] - walks[k])
            walks[k] += math.sqrt(gain * step) * rng.standard_normal()
        elif len(ends):
            player -= 1
            walks[k] = ends[player]
        else:
            walks[k] += math.sqrt(variances[k]) * rng.standard_normal()
        share = form * paths.rounds[k] / (form * paths.rounds[k] + sigma)
        forms[k] = share * (readings[k] - walks[k])
        forms[k] += math.sqrt(form * (1 - share)) * rng.standard_normal()
    return walks, forms


@kernel
def residual_means(
    scores: np.ndarray,
    weights: np.ndarray,
    effects: np.ndarray,
    effect_of: np.ndarray,
    group_of: np.ndarray,
    totals: np.ndarray,
) -> tuple[np.ndarray, float]:
    """The weighted mean of `effects - scores` in each group, and the sum of squares about it.

    `totals` is the weight in each group. The mean of an empty one is 0.
    """
    sums, squares = np.zeros(len(totals)), 0.0
    for row in range(len(scores)):
        residual = effects[effect_of[row]] - scores[row]
        sums[group_of[row]] += weights[row] * residual
        squares += weights[row] * residual**2
    means = sums / np.maximum(totals, 1e-300)
    return means, max(squares - np.sum(means * sums), 0.0)
