"""A move along the direction that the likelihood cannot see."""

import math

import numpy as np

from ...sampling.kernels import vector_math
from ...sampling.kernels.compiling import kernel
from .density import terms_of
from .target import Target


@kernel
def _shifts(
    target: Target, terms: np.ndarray, alpha: float, mu: float, rng: np.random.Generator
) -> np.ndarray:
    """A proposal for each group. Symmetric, as min(offence) + min(defence) stays the same."""
    teams, groups = len(target.group), target.groups
    sizes, least = np.empty(groups), np.empty((2, groups))
    sizes.fill(0.0)
    least.fill(np.inf)
    for team in range(teams):
        g = target.group[team]
        sizes[g] += 1
        least[0, g], least[1, g] = (
            min(least[0, g], terms[team]),
            min(least[1, g], terms[teams + team]),
        )
    shifts = np.empty(groups)
    for g in range(groups):
        spread = 1.7 * mu / math.sqrt(sizes[g] * max(alpha - 1, 1e-9))
        shifts[g] = min(spread, 0.6 * (least[0, g] + least[1, g])) * rng.standard_normal()
    return shifts


@kernel
def move(target: Target, moved: np.ndarray, state: np.ndarray, rng: np.random.Generator) -> float:
    """In each group, add one amount to every offence and take it from every defence.

    Only the prior judges this, so it is cheap, and it crosses the ridge that strong data leave.
    Writes to the `moved` populations in `state`, and returns the share of proposals accepted.
    """
    terms, group, teams = terms_of(target, state), target.group, len(target.group)
    accepted, tried, logs = 0, 0, np.empty(len(terms))
    for population in moved:
        first, at = 2 * teams * population, len(terms) + 2 * population
        alpha = math.exp(state[at])
        shifts = _shifts(target, terms[first:], alpha, math.exp(state[at + 1]), rng)
        gains = np.empty(len(shifts))
        gains.fill(0.0)
        for side in range(2):
            for team in range(teams):
                i, shift = first + side * teams + team, (1 - 2 * side) * shifts[group[team]]
                logs[i] = vector_math.log(terms[i] + shift)
                # A term that rounding would lose could not be given back by the reverse move.
                inside = min(terms[i] + shift, terms[i]) > 1e-12 * abs(shift) + 1e-290
                gains[group[team]] += (alpha - 1) * (logs[i] - state[i]) if inside else -np.inf
        for g in range(len(gains)):
            gains[g] -= math.log(1 - rng.random())
            accepted, tried = accepted + (gains[g] > 0), tried + 1
        for team in range(teams):
            if gains[group[team]] > 0:
                offence, defence = first + team, first + teams + team
                state[offence], state[defence] = logs[offence], logs[defence]
    return accepted / tried
