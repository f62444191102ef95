"""A move along the direction that the likelihood cannot see."""

import math

import numpy as np

from .. import vector_math
from ..compiling import kernel
from .density import terms_of
from .target import Target


@kernel
def move(target: Target, state: np.ndarray, rng: np.random.Generator) -> float:
    """In each group, add one amount to every offence and take it from every defence.

    Only the prior judges this, so it is cheap, and it crosses the ridge that strong data leave.
    Writes to `state`, and returns the share of its Metropolis proposals that were accepted.
    """
    terms, group = terms_of(target, state), target.group
    teams, groups, populations = len(group), group.max() + 1, len(target.prior) // 2
    sizes, accepted = np.zeros(groups), 0
    for team in range(teams):
        sizes[group[team]] += 1
    for population in range(populations):
        first, at = 2 * teams * population, len(terms) + 2 * population
        alpha, mu = math.exp(state[at]), math.exp(state[at + 1])
        shift, gain, logs = np.empty(groups), np.zeros(groups), np.empty((2, teams))
        for g in range(groups):
            spread = 1.7 * mu / math.sqrt(sizes[g] * alpha) * min(1.0, alpha / 5)
            shift[g] = spread * rng.standard_normal()
        for side in range(2):
            for team in range(teams):
                i = first + side * teams + team
                moved = terms[i] + (1 - 2 * side) * shift[group[team]]
                logs[side, team] = vector_math.log(moved)
                inside = min(moved, terms[i]) > 1e-12 * abs(shift[group[team]])
                gain[group[team]] += (
                    (alpha - 1) * (logs[side, team] - state[i]) if inside else -np.inf
                )
        for g in range(groups):
            gain[g] += rng.standard_exponential()
            accepted += gain[g] > 0
        for team in range(teams):
            if gain[group[team]] > 0:
                state[first + team], state[first + teams + team] = logs[0, team], logs[1, team]
    return accepted / (groups * populations)
