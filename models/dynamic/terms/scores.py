"""From a match's strength and tempo to its scores."""

from __future__ import annotations

from collections.abc import Mapping
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from ...sampling.compiling import kernel
from ..scale import ROOT_OFFSET, rates, root_rate, roots

# Gauss-Hermite quadrature over a normal variable.
NODES, WEIGHTS = special.roots_hermitenorm(5)
WEIGHTS /= WEIGHTS.sum()


class ScoreLaw(NamedTuple):
    """Poisson scores if the noises are zero, else scores whose roots are normal.

    Either way a tie is exp(`ties`) times as likely as that, 0-0 and 1-1 exp(`low_scores`) times
    more again, and 1-0 and 0-1 as many times less.
    """

    ties: Any
    low_scores: Any
    strength_noise: Any
    tempo_noise: Any

    @classmethod
    def of(cls, hyperparameters: Mapping[str, Any]) -> ScoreLaw:
        return cls(*(hyperparameters.get(name, 0.0) for name in cls._fields))

    def log_weights(self) -> list[Any]:
        """For each of the kinds of score that `score_kind` numbers."""
        return [0.0 * self.ties, self.ties, self.ties + self.low_scores, -self.low_scores]

    def arrays(self) -> tuple[np.ndarray, np.ndarray]:
        """As the kernels take it: the two noises, and each kind's weight over the largest."""
        weights = np.exp(self.log_weights())
        return np.array([self.strength_noise, self.tempo_noise]), weights / weights.max()


def score_kind(home: Any, away: Any) -> Any:
    """1 for a tie, but 2 for 0-0 and 1-1; 3 for 1-0 and 0-1; else 0."""
    return (home == away) * (1 + (home <= 1)) + 3 * (home + away == 1)


def kind_chances(
    strength: Any, tempo: Any, noise: Any = None, xp: ModuleType = np, sp: ModuleType = special
) -> list[Any]:
    """The chance of each kind of score before it is weighted. `noise` is the strength's, if any."""
    if noise is not None:
        half_point = 0.5 / xp.maximum(tempo, 1.0)
        edges = [(edge - strength) / (noise * 2**0.5) for edge in (half_point, -half_point)]
        tie = (sp.erf(edges[0]) - sp.erf(edges[1])) / 2
        return [1 - tie, tie, 0 * tie, 0 * tie]
    home, away = rates(strength, tempo)
    nil = xp.exp(-home - away)
    tie, low_tie = nil * sp.i0(2 * (home * away) ** 0.5), nil * (1 + home * away)
    one_nil = nil * (home + away)
    return [1 - tie - one_nil, tie - low_tie, low_tie, one_nil]


def log_probability(
    scores: np.ndarray, strength: np.ndarray, tempo: np.ndarray, law: ScoreLaw
) -> np.ndarray:
    """Of each (home, away) score, in two parts: the home score's, and the rest of the match's."""
    home, away = scores.T
    if law.strength_noise:
        x, y = roots(home), roots(away)
        side_noise = np.hypot(law.strength_noise, law.tempo_noise) / 2
        first = _log_normal(x, (tempo + strength) / 2, side_noise) - np.log(2 * x)
        margin = _log_normal(x - y, strength, law.strength_noise)
        second = margin + _log_normal(x + y, tempo, law.tempo_noise) - np.log(2 * x * y) - first
    else:
        sides = zip((home, away), rates(strength, tempo), strict=True)
        first, second = (n * np.log(rate) - rate - special.gammaln(n + 1) for n, rate in sides)
    weights = np.array(law.log_weights())
    total = np.exp(weights) @ kind_chances(strength, tempo, law.strength_noise or None)
    return np.column_stack([first, second + weights[score_kind(home, away)] - np.log(total)])


def _log_normal(value: np.ndarray, mean: np.ndarray, sd: float) -> np.ndarray:
    return -(((value - mean) / sd) ** 2 + np.log(2 * np.pi * sd**2)) / 2


compiled_root_rate = kernel(root_rate)
_score_kind = kernel(score_kind)


@kernel
def score_grid(moments: np.ndarray, noises: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """P(home score, away score), given the means and variances of strength, then of tempo."""
    strength, strength_variance, tempo, tempo_variance = moments
    if noises[0] > 0:
        grid = _normal_roots(
            strength, strength_variance + noises[0] ** 2, tempo, tempo_variance + noises[1] ** 2
        )
    else:
        grid = _mixed_poissons(strength, strength_variance**0.5, tempo, tempo_variance**0.5)
    for home in range(len(grid)):
        for away in range(max(0, home - 1), min(len(grid), home + 2)):
            grid[home, away] *= weights[_score_kind(home, away)]
    return grid / grid.sum()


@kernel
def result_chances(moments: np.ndarray, noises: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The chances of (home, draw, away) in the `score_grid` of each row of `moments`."""
    chances = np.zeros((len(moments), 3))
    for row in range(len(moments)):
        grid = score_grid(moments[row], noises, weights)
        for home in range(len(grid)):
            for away in range(len(grid)):
                chances[row, 1 - np.sign(home - away)] += grid[home, away]
    return chances


@kernel
def _normal_roots(
    strength: float, strength_variance: float, tempo: float, tempo_variance: float
) -> np.ndarray:
    reach = (tempo + abs(strength) + 5 * (strength_variance + tempo_variance) ** 0.5) / 2
    size = int(reach**2) + 2
    grid = np.empty((size, size))
    for home in range(size):
        for away in range(size):
            x, y = (home + ROOT_OFFSET) ** 0.5, (away + ROOT_OFFSET) ** 0.5
            gap = (x - y - strength) ** 2 / strength_variance + (
                x + y - tempo
            ) ** 2 / tempo_variance
            grid[home, away] = np.exp(-gap / 2) / (x * y)
    return grid


@kernel
def _mixed_poissons(
    strength: float, strength_sd: float, tempo: float, tempo_sd: float
) -> np.ndarray:
    reach = compiled_root_rate((tempo + abs(strength)) / 2 + strength_sd + tempo_sd)
    size = int((reach + 2.5) ** 2) + 1
    grid, away_chances = np.zeros((size, size)), np.empty(size)
    for i in range(len(NODES)):
        for j in range(len(NODES)):
            gap, total = strength + strength_sd * NODES[i], tempo + tempo_sd * NODES[j]
            home_rate = compiled_root_rate((total + gap) / 2) ** 2
            away_rate = compiled_root_rate((total - gap) / 2) ** 2
            chance = WEIGHTS[i] * WEIGHTS[j] * np.exp(-home_rate - away_rate)
            away_chances[0] = 1.0
            for away in range(1, size):
                away_chances[away] = away_chances[away - 1] * (away_rate / away)
            for home in range(size):
                for away in range(size):
                    grid[home, away] += chance * away_chances[away]
                chance *= home_rate / (home + 1)
    return grid


@kernel
def draw_score(
    strength: float, tempo: float, noises: np.ndarray, weights: np.ndarray, rng: np.random.Generator
) -> tuple[int, int]:
    """One score, by rejection."""
    while True:
        if noises[0] > 0:
            gap = strength + noises[0] * rng.standard_normal()
            total = tempo + noises[1] * rng.standard_normal()
            home = int(max(total + gap, 0.0) ** 2 / 4 - ROOT_OFFSET + 0.5)
            away = int(max(total - gap, 0.0) ** 2 / 4 - ROOT_OFFSET + 0.5)
        else:
            home = _poisson(compiled_root_rate((tempo + strength) / 2) ** 2, rng.random())
            away = _poisson(compiled_root_rate((tempo - strength) / 2) ** 2, rng.random())
        if rng.random() < weights[_score_kind(home, away)]:
            return home, away


@kernel
def _poisson(rate: float, uniform: float) -> int:
    count, chance = 0, np.exp(-rate)
    while uniform > chance > 0:
        uniform -= chance
        count += 1
        chance *= rate / count
    return count


@kernel
def draw_scores(
    strength: np.ndarray,
    tempo: np.ndarray,
    noises: np.ndarray,
    weights: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """A (home, away) score for each strength and tempo."""
    scores = np.empty((len(strength), 2), np.int32)
    for i in range(len(scores)):
        scores[i, 0], scores[i, 1] = draw_score(strength[i], tempo[i], noises, weights, rng)
    return scores
