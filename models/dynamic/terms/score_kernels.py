"""The law of the scores, compiled: their grid of chances, and draws of them.

A `law` is a row of `ScoreLaw.rows`.
"""

from collections.abc import Iterator

import numpy as np

from ...sampling.kernels.compiling import inlined, kernel
from ..scale import ROOT_OFFSET, curve_slope, root_rate, squared, unsquared
from .scores import (
    AWAY_FACTOR,
    CENTRE,
    HOME_FACTOR,
    KIND,
    MARGIN,
    NARROW,
    NODES,
    SHARED,
    STRAIGHTNESS,
    STRENGTH_NOISE,
    TEMPO_NOISE,
    TILT,
    WEIGHTED_MARGINS,
    WEIGHTS,
    common_rate,
    narrow_winner,
    score_kind,
)

_BATCH = 32
_MOST_ATTEMPTS = 1000

compiled_root_rate = kernel(root_rate)
compiled_unsquared = kernel(unsquared)
_squared = kernel(squared)
_curve_slope = kernel(curve_slope)
_common_rate = kernel(common_rate)
_score_kind = kernel(score_kind)
_narrow_winner = kernel(narrow_winner)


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
    strength, strength_variance = moments[0], moments[1] + law[STRENGTH_NOISE] ** 2
    tempo, tempo_variance = moments[2], moments[3] + law[TEMPO_NOISE] ** 2
    if law[STRENGTH_NOISE] > 0:
        strength, tempo = _with_factors(strength, tempo, strength_variance + tempo_variance, law)
        grid = _normal_roots(strength, strength_variance, tempo, tempo_variance, law)
    else:
        grid = _mixed_poissons(strength, strength_variance**0.5, tempo, tempo_variance**0.5, law)
    total, size = 0.0, len(grid)
    for home in range(size):
        for away in range(size):
            grid[home, away] *= _weight(home, away, strength, law)
            total += grid[home, away]
    for home in range(size):
        for away in range(size):
            grid[home, away] /= total
    return grid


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
def _weight(home: int, away: int, strength: float, law: np.ndarray) -> float:
    weight, winner = law[KIND + _score_kind(home, away)], _narrow_winner(home, away, law[NARROW])
    margin = abs(home - away)
    weight *= law[MARGIN + (margin - 1 if 0 < margin <= WEIGHTED_MARGINS else WEIGHTED_MARGINS)]
    return weight * np.exp(winner * law[TILT] * strength) if winner else weight


@kernel
def _with_factors(
    strength: float, tempo: float, variance: float, law: np.ndarray
) -> tuple[float, float]:
    """The channels at which normal roots give each side its factor times its mean score.

    `variance` is the sum of the two channels'.
    """
    home = _scaled_root((tempo + strength) / 2, law[HOME_FACTOR], variance / 4, law)
    away = _scaled_root((tempo - strength) / 2, law[AWAY_FACTOR], variance / 4, law)
    return home - away, home + away


@kernel
def _scaled_root(root: float, factor: float, variance: float, law: np.ndarray) -> float:
    if factor == 1:
        return root
    straightness, centre = law[STRAIGHTNESS], law[CENTRE]
    # The mean score is the curve at the mean root, plus this.
    excess = (1 - straightness) * variance - ROOT_OFFSET
    mean = max(_squared(max(root, 0.0), straightness, centre), 0.0) + excess
    return compiled_unsquared(max(factor * mean - excess, 1e-12), straightness, centre)


@kernel
def _normal_roots(
    strength: float, strength_variance: float, tempo: float, tempo_variance: float, law: np.ndarray
) -> np.ndarray:
    straightness, centre = law[STRAIGHTNESS], law[CENTRE]
    reach = (tempo + abs(strength) + 5 * (strength_variance + tempo_variance) ** 0.5) / 2
    size = int(max(_squared(reach, straightness, centre), 0.0)) + 2
    roots, widths, grid = np.empty(size), np.empty(size), np.empty((size, size))
    for score in range(size):
        roots[score] = compiled_unsquared(score + ROOT_OFFSET, straightness, centre)
        widths[score] = 1 / _curve_slope(roots[score], straightness, centre)
    for home in range(size):
        for away in range(size):
            distance = (roots[home] - roots[away] - strength) ** 2 / strength_variance
            distance += (roots[home] + roots[away] - tempo) ** 2 / tempo_variance
            # Most of a high-scoring sport's grid is all but impossible, and not worth an exp.
            density = np.exp(-distance / 2) if distance < 100 else 1e-40
            grid[home, away] = density * widths[home] * widths[away]
    return grid


@kernel
def _mixed_poissons(
    strength: float, strength_sd: float, tempo: float, tempo_sd: float, law: np.ndarray
) -> np.ndarray:
    reach = compiled_root_rate((tempo + abs(strength)) / 2 + strength_sd + tempo_sd)
    size = int((reach * max(law[HOME_FACTOR], law[AWAY_FACTOR]) ** 0.5 + 2.5) ** 2) + 1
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
            for home in range(size):
                for away in range(size):
                    grid[home, away] += chances[home, away]
    return grid


@kernel
def _three_rates(strength: float, tempo: float, law: np.ndarray) -> tuple[float, float, float]:
    home = law[HOME_FACTOR] * compiled_root_rate((tempo + strength) / 2) ** 2
    away = law[AWAY_FACTOR] * compiled_root_rate((tempo - strength) / 2) ** 2
    common = _common_rate(home, away, law[SHARED]) if home + away > 0 else 0.0
    return home - common, away - common, common


@inlined
@kernel
def draw_score(
    strength: float, tempo: float, law: np.ndarray, rng: np.random.Generator
) -> tuple[int, int]:
    """One score, by rejection sampling."""
    if law[STRENGTH_NOISE] > 0:
        return _draw_normal_roots(strength, tempo, law, rng)
    home_rate, away_rate, common_rate = _three_rates(strength, tempo, law)
    no_home, no_away, no_common = np.exp(-home_rate), np.exp(-away_rate), 1 - common_rate
    for _ in range(_MOST_ATTEMPTS):
        # The common count is nearly always 0, which this bound on that chance shows with no exp.
        uniform = rng.random()
        common = 0 if uniform < no_common else _poisson(common_rate, np.exp(-common_rate), uniform)
        home = common + _poisson(home_rate, no_home, rng.random())
        away = common + _poisson(away_rate, no_away, rng.random())
        if rng.random() < law[KIND + _score_kind(home, away)]:
            break
    return home, away


@kernel
def _draw_normal_roots(
    strength: float, tempo: float, law: np.ndarray, rng: np.random.Generator
) -> tuple[int, int]:
    strength_noise, tempo_noise = law[STRENGTH_NOISE], law[TEMPO_NOISE]
    strength, tempo = _with_factors(strength, tempo, strength_noise**2 + tempo_noise**2, law)
    most_weight = np.exp(abs(law[TILT] * strength)) if law[TILT] else 1.0
    for _ in range(_MOST_ATTEMPTS):
        gap = strength + strength_noise * rng.standard_normal()
        total = tempo + tempo_noise * rng.standard_normal()
        home, away = _rounded((total + gap) / 2, law), _rounded((total - gap) / 2, law)
        # The grid has no room for a score below zero, so neither has a draw.
        if min(home, away) >= 0 and rng.random() * most_weight < _weight(home, away, strength, law):
            break
    return max(home, 0), max(away, 0)


@kernel
def _rounded(root: float, law: np.ndarray) -> int:
    """The score nearest to a root, or -1 if that is below zero."""
    score = _squared(root, law[STRAIGHTNESS], law[CENTRE]) - ROOT_OFFSET + 0.5
    return int(score) if root >= 0 and score >= 0 else -1


@kernel
def _poisson(rate: float, chance: float, uniform: float) -> int:
    """By inversion, from the `chance` of 0."""
    count = 0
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
