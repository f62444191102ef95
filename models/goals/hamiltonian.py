"""A Hamiltonian Metropolis move of every parameter, on a scale where each is nearly N(0, 1).

Were a term's likelihood `term**a * exp(-b * term)`, its posterior given alpha and mu would be
Gamma(shape = alpha + a, rate = alpha / mu + b). The move is made on z, close to the term's normal
score under that distribution:

    t = z / (3 sqrt(shape)) - 1 / (9 shape),    v = sqrt(1 + t**2) - t,
    log term = log(shape / rate) - 1.5 log v - 0.75 (v**2 - 1),    whose slope by t is 3 v.

That is a non-centred scale where the data are weak and a centred one where they are strong, with
no funnel and no steep right tail. Any a and b leave the move exact; good ones make it fast.
"""

import math
from typing import NamedTuple

import numpy as np

from .. import vector_math
from ..compiling import kernel
from .density import digamma, likelihood_slopes, log_posterior, terms_of
from .target import Target

_NEWTON_STEPS = 6
# A trajectory whose energy changes this much may have overflowed, so neither end accepts the other.
_DIVERGED = 1e4


class Tuning(NamedTuple):
    """Each term's `a` and `b`, each coordinate's leapfrog step, and the mean number of steps."""

    a: np.ndarray
    b: np.ndarray
    step: np.ndarray
    leaps: float


@kernel
def _gammas(tuning: Tuning, hypers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each term's shape and rate."""
    shapes, rates = np.empty(len(tuning.a)), np.empty(len(tuning.a))
    size = 2 * len(shapes) // len(hypers)
    for population in range(len(hypers) // 2):
        alpha = math.exp(hypers[2 * population])
        rate = alpha / math.exp(hypers[2 * population + 1])
        for i in range(np.uint64(population * size), np.uint64((population + 1) * size)):
            shapes[i], rates[i] = alpha + tuning.a[i], rate + tuning.b[i]
    return shapes, rates


@kernel
def position_of(tuning: Tuning, state: np.ndarray) -> np.ndarray:
    """Each term's z, and then the hyperparameters as they are."""
    count = len(tuning.a)
    shapes, rates = _gammas(tuning, state[count:])
    position, gaps, log_v = state.copy(), np.empty(count), np.empty(count)
    for i in range(count):
        gaps[i] = vector_math.log(shapes[i] / rates[i]) - state[i]
        log_v[i] = min(gaps[i] / 3, 0.5 * vector_math.log(1 + abs(gaps[i]) / 0.75))
    for _ in range(_NEWTON_STEPS):
        for i in range(count):
            square = vector_math.exp(2 * log_v[i])
            log_v[i] -= (log_v[i] + 0.5 * (square - 1) - gaps[i] / 1.5) / (1 + square)
    for i in range(count):
        v = vector_math.exp(log_v[i])
        position[i] = (1.5 * (1 / v - v) + 1 / (3 * shapes[i])) * math.sqrt(shapes[i])
    return position


@kernel
def pull(
    target: Target, tuning: Tuning, position: np.ndarray, state: np.ndarray, force: np.ndarray
) -> np.ndarray:
    """Write the `state` at `position`, and the `force` there. Returns each d log term / d z."""
    count, size = len(tuning.a), 2 * len(target.group)
    shapes, rates = _gammas(tuning, position[count:])
    scales, ts, stretch = np.empty(count), np.empty(count), np.empty(count)
    for i in range(count):
        scales[i] = 1 / math.sqrt(shapes[i])
        ts[i] = scales[i] * (position[i] - scales[i] / 3) / 3
    for i in range(count):
        v = math.sqrt(1 + ts[i] ** 2) - ts[i]
        log_root = vector_math.log((rates[i] / shapes[i] * v) ** 2 * v)
        state[i], stretch[i] = -0.5 * log_root - 0.75 * (v * v - 1), v * scales[i]
    terms = terms_of(target, state)
    slopes = likelihood_slopes(target.cells, terms)
    for population in range(len(target.prior) // 2):
        at = count + 2 * population
        alpha = math.exp(position[at])
        rate = alpha / math.exp(position[at + 1])
        by_alpha = size * (position[at] - position[at + 1] - digamma(alpha))
        by_rate = size * alpha / rate
        for i in range(np.uint64(population * size), np.uint64((population + 1) * size)):
            by_log_term = alpha + terms[i] * (slopes[i] - rate)
            v, inverse = stretch[i] * scales[i] * shapes[i], scales[i] ** 2
            by_t = 3 * v * by_log_term - 1 / (v + ts[i])
            force[i] = by_t * scales[i] / 3
            by_alpha += state[i] + inverse * (by_log_term - 0.5 + by_t * (inverse / 18 - ts[i] / 2))
            by_rate -= terms[i] + by_log_term / rates[i]
        force[at], force[at + 1] = alpha * by_alpha + rate * by_rate, -rate * by_rate
    for h in range(len(target.prior)):
        at, mean, sigma = count + h, target.prior[h, 0], target.prior[h, 1]
        state[at] = position[at]
        force[at] = force[at] - (position[at] - mean) / sigma**2 if sigma else 0.0
    return stretch


@kernel
def _energy(target: Target, state: np.ndarray, stretch: np.ndarray, momentum: np.ndarray) -> float:
    energy = -log_posterior(target, state)
    for i in range(len(stretch)):
        energy -= vector_math.log(stretch[i]) if stretch[i] > 0 else -np.inf
    for i in range(len(momentum)):
        energy += 0.5 * momentum[i] ** 2
    return energy


@kernel
def move(target: Target, tuning: Tuning, state: np.ndarray, rng: np.random.Generator) -> float:
    """Follow one trajectory, writing its end to `state` if accepted. Returns the chance of that."""
    size, position = len(state), position_of(tuning, state)
    momentum, proposal, force = np.empty(size), np.empty(size), np.empty(size)
    for i in range(size):
        momentum[i] = rng.standard_normal()

    # A random length cannot resonate, and the occasional short step gets out of stiff corners.
    pace = 0.3 if rng.random() < 0.03 else 0.85 + 0.3 * rng.random()
    leaps = max(1, int(tuning.leaps * (0.8 + 0.4 * rng.random()) + rng.random()))
    for leap in range(leaps + 1):
        stretch = pull(target, tuning, position, proposal, force)
        if leap == 0:
            before = _energy(target, state, stretch, momentum)
        kick = pace if 0 < leap < leaps else pace / 2
        for i in range(size):
            momentum[i] += kick * tuning.step[i] * force[i]
            position[i] += pace * tuning.step[i] * momentum[i]

    gain = before - _energy(target, proposal, stretch, momentum)
    chance = math.exp(min(gain, 0.0)) if abs(gain) < _DIVERGED else 0.0
    if rng.random() < chance:
        for i in range(size):
            state[i] = proposal[i]
    return chance
