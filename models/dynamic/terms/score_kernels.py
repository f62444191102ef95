"""The law of the scores, compiled: their grid of chances, and draws of them.

A `law` is a row of `ScoreLaw.rows`.
"""

from collections.abc import Iterator

import numpy as np

from ...sampling.compiling import kernel
from ..scale import ROOT_OFFSET, root_rate
from .scores import NODES, WEIGHTS, common_rate, score_kind

_BATCH = 32

compiled_root_rate = kernel(root_rate)
_common_rate = kernel(common_rate)
_score_kind = kernel(score_kind)


def score_grids(moments: np.ndarray, laws: np.ndarray) -> Iterator[np.ndarray]:
    """The `score_grid` of each row, made a few at a time, since a call costs as much as a grid."""
    for start in range(0, len(moments), _BATCH):
        yield from _score_grids(moments[start : start + _BATCH], laws[start : start + _BATCH])


@kernel
def _score_grids(moments: np.ndarray, laws: np.ndarray) -> list[np.ndarray]:
    return [score_grid(moments[row], laws[row]) for row in range(len(moments))]


@kernel
def score_grid(moments: np.ndarray, law: np.ndarray) -> np.ndarray:
    """P(home score, away score), given the means and variances of strength, then of tempo."""
    strength, strength_variance, tempo, tempo_variance = moments
    if law[0] > 0:
        strength_variance, tempo_variance = (
            strength_variance + law[0] ** 2,
            tempo_variance + law[1] ** 2,
        )
        strength, tempo = _with_factors(strength, tempo, strength_variance + tempo_variance, law)
        grid = _normal_roots(strength, strength_variance, tempo, tempo_variance)
    else:
        grid = _mixed_poissons(strength, strength_variance**0.5, tempo, tempo_variance**0.5, law)
    for home in range(len(grid)):
        for away in range(len(grid)):
            grid[home, away] *= law[2 + _score_kind(home, away)]
    return grid / grid.sum()


@kernel
def score_chances(moments: np.ndarray, laws: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """For each match, the chance of its own score and the chance of a tie."""
    chances = np.zeros((len(moments), 2))
    for match in range(len(moments)):
        grid = score_grid(moments[match], laws[match])
        home, away = int(scores[match, 0]), int(scores[match, 1])
        if max(home, away) < len(grid):
            chances[match, 0] = grid[home, away]
        for score in range(len(grid)):
            chances[match, 1] += grid[score, score]
    return chances


@kernel
def _with_factors(
    strength: float, tempo: float, variance: float, law: np.ndarray
) -> tuple[float, float]:
    """The channels at which normal roots give each side its factor times its mean score.

    That mean is root**2 + variance / 4 - ROOT_OFFSET, where `variance` sums the channels'.
    """
    excess = variance / 4 - ROOT_OFFSET
    home, away = (tempo + strength) / 2, (tempo - strength) / 2
    if law[6] != 1:
        home = max(law[6] * (max(home, 0.0) ** 2 + excess) - excess, 0.0) ** 0.5
    if law[7] != 1:
        away = max(law[7] * (max(away, 0.0) ** 2 + excess) - excess, 0.0) ** 0.5
    return home - away, home + away


@kernel
def _normal_roots(
    strength: float, strength_variance: float, tempo: float, tempo_variance: float
) -> np.ndarray:
    reach = (tempo + abs(strength) + 5 * (strength_variance + tempo_variance) ** 0.5) / 2
    roots = np.sqrt(np.arange(int(reach**2) + 2) + ROOT_OFFSET)
    grid = np.empty((len(roots), len(roots)))
    for home, x in enumerate(roots):
        for away, y in enumerate(roots):
            distance = (x - y - strength) ** 2 / strength_variance
            distance += (x + y - tempo) ** 2 / tempo_variance
            # Most of a high-scoring sport's grid is all but impossible, and not worth an exp.
            grid[home, away] = np.exp(-distance / 2) / (x * y) if distance < 100 else 1e-40
    return grid


@kernel
def _mixed_poissons(
    strength: float, strength_sd: float, tempo: float, tempo_sd: float, law: np.ndarray
) -> np.ndarray:
    reach = compiled_root_rate((tempo + abs(strength)) / 2 + strength_sd + tempo_sd)
    size = int((reach * max(law[6], law[7]) ** 0.5 + 2.5) ** 2) + 1
    grid, chances = np.zeros((size, size)), np.empty((size, size))
    for i in range(len(NODES)):
        for j in range(len(NODES)):
            gap, total = strength + strength_sd * NODES[i], tempo + tempo_sd * NODES[j]
            home_rate, away_rate, common = _three_rates(gap, total, law)
            # The bivariate Poisson's recurrence: x P(x, y) = home P(x-1, y) + common P(x-1, y-1).
            chances[0, 0] = WEIGHTS[i] * WEIGHTS[j] * np.exp(-home_rate - away_rate - common)
            for away in range(1, size):
                chances[0, away] = chances[0, away - 1] * (away_rate / away)
            for home in range(1, size):
                own, both = home_rate / home, common / home
                chances[home, 0] = own * chances[home - 1, 0]
                for away in range(1, size):
                    chances[home, away] = (
                        own * chances[home - 1, away] + both * chances[home - 1, away - 1]
                    )
            grid += chances
    return grid


@kernel
def _three_rates(strength: float, tempo: float, law: np.ndarray) -> tuple[float, float, float]:
    home = law[6] * compiled_root_rate((tempo + strength) / 2) ** 2
    away = law[7] * compiled_root_rate((tempo - strength) / 2) ** 2
    common = _common_rate(home, away, law[8]) if law[8] > 0 and home + away > 0 else 0.0
    return home - common, away - common, common


@kernel
def draw_score(
    strength: float, tempo: float, law: np.ndarray, rng: np.random.Generator
) -> tuple[int, int]:
    """One score, by rejection sampling."""
    if law[0] > 0:
        strength, tempo = _with_factors(strength, tempo, law[0] ** 2 + law[1] ** 2, law)
    # The grid has no room for a root below zero, so neither has a draw.
    for attempt in range(10_000):
        if law[0] > 0:
            gap = strength + law[0] * rng.standard_normal()
            total = tempo + law[1] * rng.standard_normal()
            if total < abs(gap) and attempt < 1000:
                continue
            home = int(max(total + gap, 0.0) ** 2 / 4 - ROOT_OFFSET + 0.5)
            away = int(max(total - gap, 0.0) ** 2 / 4 - ROOT_OFFSET + 0.5)
        else:
            home_rate, away_rate, common_rate = _three_rates(strength, tempo, law)
            common = _poisson(common_rate, rng.random())
            home = common + _poisson(home_rate, rng.random())
            away = common + _poisson(away_rate, rng.random())
        if rng.random() < law[2 + _score_kind(home, away)]:
            break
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
    strength: np.ndarray, tempo: np.ndarray, laws: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """A (home, away) score for each strength and tempo. The `laws` repeat if they are fewer."""
    scores = np.empty((len(strength), 2), np.int32)
    for i in range(len(scores)):
        scores[i, 0], scores[i, 1] = draw_score(strength[i], tempo[i], laws[i % len(laws)], rng)
    return scores
