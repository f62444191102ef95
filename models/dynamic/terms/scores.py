"""The law of a match's scores given its strength and tempo, for NumPy and PyTensor alike."""

from __future__ import annotations

from collections.abc import Mapping
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from ..scale import ROOT_OFFSET, rates

# Gauss-Hermite quadrature over a normal variable.
NODES, WEIGHTS = special.roots_hermitenorm(5)
WEIGHTS /= WEIGHTS.sum()

LAW_COLUMNS = 9
# The most that the count common to both sides is taken to reach.
MOST_SHARED = 6


class ScoreLaw(NamedTuple):
    """Poisson scores if the noises are zero, else scores whose roots are normal.

    Either way a tie is exp(`ties`) times as likely as that, 0-0 and 1-1 exp(`low_scores`) times
    more again, and 1-0 and 0-1 as many times less. The counts are a bivariate Poisson: a third one
    is part of both, which narrows the margin and leaves each side's mean as it was.
    """

    ties: Any
    low_scores: Any
    shared: Any
    strength_noise: Any
    tempo_noise: Any

    @classmethod
    def of(cls, hyperparameters: Mapping[str, Any], draw: Any = 0.0) -> ScoreLaw:
        """The law where the `draw` channel has these values."""
        ties, *rest = (hyperparameters.get(name, 0.0) for name in cls._fields)
        return cls(ties + draw, *rest)

    def log_weights(self) -> list[Any]:
        """For each of the kinds of score that `score_kind` numbers."""
        return [0.0 * self.ties, self.ties, self.ties + self.low_scores, -self.low_scores]

    def rows(self, matches: int, factors: Any = 1.0) -> np.ndarray:
        """As the kernels take it, a row for each match.

        The columns are the two noises, each kind's weight over the largest, the `factors` that
        multiply the two sides' expected scores, and `shared`.
        """
        laws = np.empty((matches, LAW_COLUMNS))
        for column, value in enumerate(
            [self.strength_noise, self.tempo_noise, *self.log_weights()]
        ):
            laws[:, column] = value
        laws[:, 2:6] = np.exp(laws[:, 2:6] - laws[:, 2:6].max(axis=1, keepdims=True))
        laws[:, 6:8], laws[:, 8] = factors, self.shared
        return laws


def common_rate(home: Any, away: Any, shared: Any) -> Any:
    """Of the count in both scores. At equal rates their correlation is near `shared` / 2."""
    return shared / (1 + shared) * home * away / (home + away)


def score_kind(home: Any, away: Any) -> Any:
    """1 for a tie, but 2 for 0-0 and 1-1; 3 for 1-0 and 0-1; else 0."""
    tie, one_goal = abs(home - away) < 1, abs(home + away - 1) < 1
    return tie * (1 + (home <= 1)) + 3 * one_goal


def kind_chances(
    strength: Any,
    tempo: Any,
    law: ScoreLaw,
    counts: bool,
    xp: ModuleType = np,
    sp: ModuleType = special,
) -> list[Any]:
    """The chance of each kind of score before it is weighted."""
    if not counts:
        # The mean, to second order, of half a point of margin: 1/2 over the sum of the roots.
        tempo, noise = xp.maximum(tempo, 1.5), law.strength_noise
        half_point = (1 + (law.tempo_noise / tempo) ** 2) / (2 * tempo)
        edges = [(edge - strength) / (noise * 2**0.5) for edge in (half_point, -half_point)]
        tie = (sp.erf(edges[0]) - sp.erf(edges[1])) / 2
        return [1 - tie, tie, 0 * tie, 0 * tie]
    home, away, common = _three_rates(strength, tempo, law.shared)
    tie, nil = xp.exp(-home - away) * sp.i0(2 * (home * away) ** 0.5), xp.exp(-home - away - common)
    low_tie, one_nil = nil * (1 + home * away + common), nil * (home + away)
    return [1 - tie - one_nil, tie - low_tie, low_tie, one_nil]


def draw_log_odds(
    strength: np.ndarray, tempo: Any, law: ScoreLaw, xp: ModuleType, sp: ModuleType
) -> Any:
    """Of a tie between two counts, before the weight on ties."""
    rest, tie, low_tie, one_nil = kind_chances(strength, tempo, law, True, xp, sp)
    low = xp.exp(law.low_scores)
    return xp.log(tie + low_tie * low) - xp.log(rest + one_nil / low)


def log_probability(
    scores: Any,
    strength: Any,
    tempo: Any,
    law: ScoreLaw,
    counts: bool,
    xp: ModuleType = np,
    sp: ModuleType = special,
) -> Any:
    """Of each (home, away) score, in two parts: the home score's, and the rest of the match's."""
    home, away = scores[:, 0], scores[:, 1]
    if counts:
        own, rival, common = _three_rates(strength, tempo, law.shared)
        # Karlis and Ntzoufras's sum over the common count, each term from the one before.
        term = series = 1.0
        for k in range(MOST_SHARED):
            term = term * (home - k) * (away - k) / (k + 1) * common / (own * rival)
            series = series + term
        joint = _log_poisson(home, own, xp, sp) + _log_poisson(away, rival, xp, sp) - common
        first = _log_poisson(home, own + common, xp, sp)
        second = joint + xp.log(series) - first
    else:
        x, y = (home + ROOT_OFFSET) ** 0.5, (away + ROOT_OFFSET) ** 0.5
        side_noise = (law.strength_noise**2 + law.tempo_noise**2) ** 0.5 / 2
        first = _log_normal(x, (tempo + strength) / 2, side_noise, xp) - xp.log(2 * x)
        margin = _log_normal(x - y, strength, law.strength_noise, xp)
        second = margin + _log_normal(x + y, tempo, law.tempo_noise, xp) - xp.log(2 * x * y) - first
    chances = kind_chances(strength, tempo, law, counts, xp, sp)
    weights, kinds = law.log_weights(), score_kind(home, away)
    total = sum(xp.exp(weight) * chance for weight, chance in zip(weights, chances, strict=True))
    weight = sum(each * (abs(kinds - kind) < 1) for kind, each in enumerate(weights))
    return xp.stack([first, second + weight - xp.log(total)], axis=1)


def _three_rates(strength: Any, tempo: Any, shared: Any) -> tuple[Any, Any, Any]:
    """Those of the home side's own count, the away side's, and the one that they share."""
    home, away = rates(strength, tempo)
    common = common_rate(home, away, shared)
    return home - common, away - common, common


def _log_poisson(count: Any, rate: Any, xp: ModuleType, sp: ModuleType) -> Any:
    return count * xp.log(rate) - rate - sp.gammaln(count + 1)


def _log_normal(value: Any, mean: Any, sd: Any, xp: ModuleType) -> Any:
    return -(((value - mean) / sd) ** 2 + xp.log(2 * np.pi * sd**2)) / 2
