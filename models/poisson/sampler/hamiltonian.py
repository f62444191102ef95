"""A Hamiltonian Metropolis move of every parameter, on a scale where each is nearly N(0, 1).

Were a term's likelihood `term**a * exp(-b * term)`, its posterior given alpha and mu would be
Gamma(shape = alpha + a, rate = alpha / mu + b). The move is made on z, close to the term's normal
score under that distribution:

    t = z / (3 sqrt(shape)) - 1 / (9 shape),    v = sqrt(1 + t**2) - t,
    log term = log(shape / rate) - 1.5 log v - 0.75 (v**2 - 1),    whose slope by t is 3 v.

That is a non-centred scale where the data are weak and a centred one where they are strong, with
no funnel and no steep right tail. Any a and b leave the move exact; good ones make it fast.

A leapfrog step of size e drifts by sin e and kicks by 2 tan(e / 2). That is still reversible and
keeps volume, and on N(0, 1) it is an exact rotation, so it allows much longer steps.
"""

import math
from typing import NamedTuple

import numpy as np

from ...sampling.kernels import vector_math
from ...sampling.kernels.compiling import inlined, kernel
from ...sampling.kernels.prior_density import FORM, MEAN, NORMAL, SD, log_prior_slope
from .density import TINY, digamma, likelihood_slopes, log_posterior_given
from .target import Target

_NEWTON_STEPS = 6
# A trajectory whose energy changes this much may have overflowed, so neither end accepts the other.
_DIVERGED = 1e4


class Tuning(NamedTuple):
    """Each term's `a` and `b`, each coordinate's sd (0 holds it), and a path's usual steps."""

    a: np.ndarray
    b: np.ndarray
    scale: np.ndarray
    step_size: float
    leapfrog_steps: float
    # The share of sweeps that also move along the ridge.
    ridge_chance: float


class Work(NamedTuple):
    """Arrays that the kernels overwrite. Allocating them would cost as much as filling them."""

    shapes: np.ndarray
    rates: np.ndarray
    scales: np.ndarray
    ts: np.ndarray
    vs: np.ndarray
    terms: np.ndarray
    slopes: np.ndarray
    parts: np.ndarray
    cell_rates: np.ndarray
    # The position and force of the chain's state, its potential, and the last ridge move's result.
    position: np.ndarray
    force: np.ndarray
    potential: np.ndarray
    ridge_acceptance: np.ndarray

    @classmethod
    def of(cls, target: Target) -> "Work":
        cells, terms = target.cells, len(target.group) * len(target.prior)
        by_term, by_coordinate = np.empty((7, terms)), np.empty((2, terms + len(target.prior)))
        others = np.empty((cells.parts, 2)), np.empty(len(cells.count))
        return cls._make([*by_term, *others, *by_coordinate, *np.full((2, 1), np.nan)])


@inlined
@kernel
def _set_gammas(tuning: Tuning, work: Work, state: np.ndarray) -> None:
    """Write each term's shape, rate and 1 / sqrt(shape), given the hyperparameters in `state`."""
    count = len(tuning.a)
    size = 2 * count // (len(state) - count)
    for population in range(count // size):
        at = count + 2 * population
        alpha, rate = vector_math.exp(state[at]), vector_math.exp(state[at] - state[at + 1])
        for i in range(np.uint64(population * size), np.uint64((population + 1) * size)):
            work.shapes[i], work.rates[i] = alpha + tuning.a[i], rate + tuning.b[i]
    for i in range(count):
        work.scales[i] = 1 / math.sqrt(work.shapes[i])


@kernel
def position_of(tuning: Tuning, work: Work, state: np.ndarray) -> np.ndarray:
    """Each term's z, by Newton's method on log v, and then the hyperparameters as they are."""
    _set_gammas(tuning, work, state)
    position, gaps, log_v = state.copy(), work.ts, work.vs
    for i in range(len(gaps)):
        gaps[i] = vector_math.log(work.shapes[i] / work.rates[i]) - state[i]
        log_v[i] = min(gaps[i] / 3, 0.5 * vector_math.log(1 + abs(gaps[i]) / 0.75))
    for _ in range(_NEWTON_STEPS):
        moved = 0.0
        for i in range(len(gaps)):
            square = vector_math.exp(2 * log_v[i])
            change = (log_v[i] + 0.5 * (square - 1) - gaps[i] / 1.5) / (1 + square)
            log_v[i] -= change
            moved += change**2
        if moved < 1e-12:  # Which is about the error that is left.
            break
    for i in range(len(gaps)):
        v = vector_math.exp(log_v[i])
        position[i] = 1.5 * (1 / v - v) / work.scales[i] + work.scales[i] / 3
    return position


@inlined
@kernel
def gradient(
    target: Target,
    tuning: Tuning,
    work: Work,
    position: np.ndarray,
    state: np.ndarray,
    force: np.ndarray,
) -> None:
    """Write the `state` at `position`, the log density's gradient to `force`, and `work`."""
    count, size = len(tuning.a), 2 * len(target.group)
    _set_gammas(tuning, work, position)
    rates, scales, ts, vs, terms, slopes, parts = work[1:8]
    for i in range(count):
        ts[i] = scales[i] * (position[i] - scales[i] / 3) / 3
        vs[i] = math.sqrt(1 + ts[i] ** 2) - ts[i]
    for i in range(count):
        cubed = (rates[i] * scales[i] ** 2 * vs[i]) ** 2 * vs[i]
        state[i] = -0.5 * vector_math.log(cubed) - 0.75 * (vs[i] ** 2 - 1)
    for i in range(count):
        terms[i] = vector_math.exp(state[i])
    likelihood_slopes(target.cells, terms, parts, slopes)
    for population in range(count // size):
        at = count + 2 * population
        log_rate = position[at] - position[at + 1]
        alpha, rate = vector_math.exp(position[at]), vector_math.exp(log_rate)
        by_alpha, by_rate = size * (log_rate - digamma(alpha)), size * alpha / rate
        for i in range(np.uint64(population * size), np.uint64((population + 1) * size)):
            by_log_term, inverse = alpha + terms[i] * (slopes[i] - rate), scales[i] ** 2
            by_t = 3 * vs[i] * by_log_term - 1 / (vs[i] + ts[i])
            force[i] = by_t * scales[i] / 3
            by_alpha += state[i] + inverse * (by_log_term - 0.5 + by_t * (inverse / 18 - ts[i] / 2))
            by_rate -= terms[i] + by_log_term / rates[i]
        force[at], force[at + 1] = alpha * by_alpha + rate * by_rate, -rate * by_rate
    for h in range(len(target.prior)):
        at, prior = count + h, target.prior
        state[at] = position[at]
        if prior[h, FORM] == NORMAL:  # The usual case, which is not worth a call.
            force[at] -= (position[at] - prior[h, MEAN]) / prior[h, SD] ** 2
        else:
            force[at] = force[at] + log_prior_slope(prior[h], position[at]) if prior[h, SD] else 0.0


@kernel
def potential(target: Target, work: Work, state: np.ndarray) -> float:
    """Minus the log density of the position whose `state` and `work` `gradient` wrote."""
    cells, parts, rates = target.cells, work.parts, work.cell_rates
    for c in range(len(rates)):
        rates[c] = max(parts[cells.first[c], 0] + parts[cells.second[c], 0], TINY)
    total = -log_posterior_given(target, state, work.terms, rates)
    for i in range(len(work.vs)):
        total -= vector_math.log(work.vs[i] * work.scales[i]) if work.vs[i] > 0 else np.nan
    return total


@kernel
def move(
    target: Target,
    tuning: Tuning,
    work: Work,
    state: np.ndarray,
    unmoved: bool,
    rng: np.random.Generator,
) -> float:
    """Follow one trajectory, writing its end to `state` if accepted. Returns the chance of that.

    If the state and the target are `unmoved` since the last call, its results in `work` serve.
    """
    size, gain = len(state), 0.0
    position = work.position.copy() if unmoved else position_of(tuning, work, state)
    momentum, proposal, force = np.empty(size), np.empty(size), work.force.copy()
    for i in range(size):
        momentum[i] = rng.standard_normal()
        gain += 0.5 * momentum[i] ** 2

    # A random length cannot resonate, and the occasional short step gets out of stiff corners.
    pace = 0.3 if rng.random() < 0.03 else 0.85 + 0.3 * rng.random()
    leapfrog_steps = max(1, int(tuning.leapfrog_steps * (0.7 + 0.6 * rng.random()) + rng.random()))
    drift, half_kick = math.sin(pace * tuning.step_size), math.tan(pace * tuning.step_size / 2)
    for leap in range(leapfrog_steps + 1):
        if leap or not unmoved:
            gradient(target, tuning, work, position, proposal, force)
        if not (leap or unmoved):
            _remember(work, position, force, potential(target, work, proposal))
        kick = 2 * half_kick if 0 < leap < leapfrog_steps else half_kick
        for i in range(size):
            momentum[i] += kick * tuning.scale[i] * force[i]
            position[i] += (leap < leapfrog_steps) * drift * tuning.scale[i] * momentum[i]

    reached = potential(target, work, proposal)
    gain += work.potential[0] - reached
    for i in range(size):
        gain -= 0.5 * momentum[i] ** 2
    chance = math.exp(min(gain, 0.0)) if abs(gain) < _DIVERGED else 0.0
    if rng.random() < chance:
        _remember(work, position, force, reached)
        for i in range(size):
            state[i] = proposal[i]
    return chance


@inlined
@kernel
def _remember(work: Work, position: np.ndarray, force: np.ndarray, height: float) -> None:
    work.potential[0] = height
    for i in range(len(position)):
        work.position[i], work.force[i] = position[i], force[i]
