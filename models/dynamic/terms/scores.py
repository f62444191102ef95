"""The law of a match's scores given its strength and tempo, for NumPy and PyTensor alike."""

from __future__ import annotations

from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from ..scale import Curve, curve_slope, rates

# Gauss-Hermite quadrature over a normal variable.
NODES, WEIGHTS = np.polynomial.hermite_e.hermegauss(5)
WEIGHTS /= WEIGHTS.sum()

# The columns of `ScoreLaw.rows`. Those of the kinds' weights start at `KIND`.
STRENGTH_NOISE, TEMPO_NOISE, SHARED, STRAIGHTNESS, CENTRE, NARROW, TILT = range(7)
HOME_FACTOR, AWAY_FACTOR, KIND, MARGIN = 7, 8, 9, 13
# The margins, from 1, that can have weights of their own. Their columns start at `MARGIN`.
WEIGHTED_MARGINS = 21
LAW_COLUMNS = MARGIN + WEIGHTED_MARGINS + 1  # The last is the weight of any wider one.
# The most that the count common to both sides is taken to reach.
MOST_SHARED = 6


class ScoreLaw(NamedTuple):
    """Poisson scores if the noises are zero, else scores whose roots are normal.

    Either way a tie is exp(`ties`) times as likely as that, 0-0 and 1-1 exp(`low_scores`) times
    more again, and 1-0 and 0-1 as many times less. The counts are a bivariate Poisson: a third one
    is part of both, which narrows the margin and leaves each side's mean as it was.

    Normal roots lie on the `Curve` of `straightness` and `centre`. Margins up to `narrow` lean to
    the better side, so that the probit of its chance is about 1 + `close_wins` times as large.
    `margins` are the log weights of margins from 1, where some are common, as 3 and 7 in gridiron.
    """

    ties: Any = 0.0
    low_scores: Any = 0.0
    shared: Any = 0.0
    close_wins: Any = 0.0
    strength_noise: Any = 0.0
    tempo_noise: Any = 0.0
    straightness: Any = 0.0
    centre: Any = 0.0
    narrow: Any = 0.0
    margins: tuple[float, ...] | np.ndarray = ()  # An array has a row for each match.

    @property
    def curve(self) -> Curve:
        return Curve(self.straightness, self.centre)

    @property
    def tilt(self) -> Any:
        """The log of the weight on a narrow home win, for a strength of 1."""
        return self.close_wins * 2 * self.centre / (self.narrow + (self.narrow < 1))

    def only(self, rows: Any) -> ScoreLaw:
        """In some of its matches."""
        return ScoreLaw(*(value[rows] if getattr(value, "ndim", 0) else value for value in self))

    def log_weights(self) -> list[Any]:
        """For each of the kinds of score that `score_kind` numbers."""
        return [0.0 * self.ties, self.ties, self.ties + self.low_scores, -self.low_scores]

    def rows(self, matches: int, factors: Any = 1.0) -> np.ndarray:
        """As the kernels take it, a row for each match.

        The `factors` multiply the two sides' expected scores. Each weight is over the largest.
        """
        laws = np.zeros((matches, LAW_COLUMNS))
        noises = self.strength_noise, self.tempo_noise
        for column, value in enumerate([*noises, self.shared, *self.curve, self.narrow, self.tilt]):
            laws[:, column] = value
        laws[:, HOME_FACTOR:KIND] = factors
        for column, value in enumerate(self.log_weights(), KIND):
            laws[:, column] = value
        laws[:, MARGIN : MARGIN + np.shape(self.margins)[-1]] = self.margins
        for weights in (laws[:, KIND:MARGIN], laws[:, MARGIN:]):
            weights[:] = np.exp(weights - weights.max(axis=1, keepdims=True))
        return laws


def common_rate(home: Any, away: Any, shared: Any) -> Any:
    """Of the count in both scores. At equal rates their correlation is near `shared` / 2."""
    return shared / (1 + shared) * home * away / (home + away)


def score_kind(home: Any, away: Any) -> Any:
    """1 for a tie, but 2 for 0-0 and 1-1; 3 for 1-0 and 0-1; else 0."""
    tie, one_goal = abs(home - away) < 1, abs(home + away - 1) < 1
    return tie * (1 + (home <= 1)) + 3 * one_goal


def narrow_winner(home: Any, away: Any, narrow: Any) -> Any:
    """1 for a home win by at most `narrow`, -1 for an away one, else 0."""
    return (abs(home - away) <= narrow) * (1.0 * (home > away) - 1.0 * (home < away))


def weighted_chances(
    strength: Any,
    tempo: Any,
    law: ScoreLaw,
    counts: bool,
    xp: ModuleType = np,
    sp: ModuleType = special,
) -> list[Any]:
    """The chance of each kind of score times its weight, and so not yet summing to 1.

    For normal roots, the last two kinds are narrow home and away wins.
    """
    if counts:
        home, away, common = _three_rates(strength, tempo, law.shared)
        tie = xp.exp(-home - away) * sp.i0(2 * (home * away) ** 0.5)
        nil = xp.exp(-home - away - common)
        low_tie, one_nil = nil * (1 + home * away + common), nil * (home + away)
        chances, weights = [1 - tie - one_nil, tie - low_tie, low_tie, one_nil], law.log_weights()
    else:
        edges = (law.narrow + 0.5, 0.5, -0.5, -law.narrow - 0.5)
        top, above, below, bottom = (
            margin_below(edge, strength, tempo, law, xp, sp) for edge in edges
        )
        chances = [1 - top + bottom, above - below, top - above, below - bottom]
        if count := np.shape(law.margins)[-1]:
            narrow = np.arange(1, count + 1)[:, None] <= law.narrow
            wins, losses = (
                each * np.expm1(np.atleast_2d(law.margins)).T
                for each in margin_chances(count, strength, tempo, law, xp, sp)
            )
            extras = (wins + losses) * (1 - narrow), 0 * wins, wins * narrow, losses * narrow
            chances = [c + extra.sum(axis=0) for c, extra in zip(chances, extras, strict=True)]
        weights = [*law.log_weights()[:2], law.tilt * strength, -law.tilt * strength]
    return [chance * xp.exp(weight) for chance, weight in zip(chances, weights, strict=True)]


def margin_below(
    margin: Any, strength: Any, tempo: Any, law: ScoreLaw, xp: ModuleType, sp: ModuleType
) -> Any:
    """The margin's distribution function under normal roots, before any weights."""
    # The mean, to second order, of the gap between the roots that is one point of margin.
    slope = curve_slope(xp.maximum(tempo, 1.5) / 2, *law.curve)
    point = (1 + ((1 - law.straightness) * law.tempo_noise / slope) ** 2) / slope
    return (1 + sp.erf((margin * point - strength) / (law.strength_noise * 2**0.5))) / 2


def margin_chances(
    count: int,
    strength: Any,
    tempo: Any,
    law: ScoreLaw,
    xp: ModuleType = np,
    sp: ModuleType = special,
) -> tuple[Any, Any]:
    """Of a home win, and of an away one, by each margin up to `count`, as (margin, match)."""
    edges = np.arange(count + 1)[:, None] + 0.5
    wins, losses = (margin_below(edges, side, tempo, law, xp, sp) for side in (strength, -strength))
    return wins[1:] - wins[:-1], losses[1:] - losses[:-1]


def draw_log_odds(
    strength: np.ndarray, tempo: Any, law: ScoreLaw, xp: ModuleType, sp: ModuleType
) -> Any:
    """Of a tie between two counts, before the weight on ties."""
    unweighted = law._replace(ties=0.0)
    rest, tie, low_tie, one_nil = weighted_chances(strength, tempo, unweighted, True, xp, sp)
    return xp.log(tie + low_tie) - xp.log(rest + one_nil)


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
        x, y = law.curve.root(home), law.curve.root(away)
        slopes = [xp.log(curve_slope(root, *law.curve)) for root in (x, y)]
        side_noise = (law.strength_noise**2 + law.tempo_noise**2) ** 0.5 / 2
        first = _log_normal(x, (tempo + strength) / 2, side_noise, xp) - slopes[0]
        joint = _log_normal(x - y, strength, law.strength_noise, xp) + np.log(2) - sum(slopes)
        joint += _log_normal(x + y, tempo, law.tempo_noise, xp)
        second = joint - first + law.tilt * strength * narrow_winner(home, away, law.narrow)
        if count := np.shape(law.margins)[-1]:
            is_margin = abs(abs(home - away)[:, None] - np.arange(1, count + 1)) < 1
            second += (is_margin * np.asarray(law.margins)).sum(axis=1)
    total, kinds = (
        sum(weighted_chances(strength, tempo, law, counts, xp, sp)),
        score_kind(home, away),
    )
    weight = sum(each * (abs(kinds - kind) < 1) for kind, each in enumerate(law.log_weights()))
    return xp.stack([first, second + weight - xp.log(total)], axis=1)


def log_probability_by_law(
    scores: Any,
    strength: Any,
    tempo: Any,
    law: ScoreLaw,
    counts: np.ndarray,
    xp: ModuleType = np,
    sp: ModuleType = special,
) -> Any:
    """`log_probability`, where `counts` says which of the matches have Poisson scores."""
    if counts.all() or not counts.any():
        return log_probability(scores, strength, tempo, law, bool(counts[0]), xp, sp)
    kinds = {kind: np.flatnonzero(counts == kind) for kind in (False, True)}
    parts = [
        log_probability(scores[rows], strength[rows], tempo[rows], law.only(rows), kind, xp, sp)
        for kind, rows in kinds.items()
    ]
    return xp.concatenate(parts)[np.argsort(np.concatenate(list(kinds.values())))]


def _three_rates(strength: Any, tempo: Any, shared: Any) -> tuple[Any, Any, Any]:
    """Those of the home side's own count, the away side's, and the one that they share."""
    home, away = rates(strength, tempo)
    common = common_rate(home, away, shared)
    return home - common, away - common, common


def _log_poisson(count: Any, rate: Any, xp: ModuleType, sp: ModuleType) -> Any:
    return count * xp.log(rate) - rate - sp.gammaln(count + 1)


def _log_normal(value: Any, mean: Any, sd: Any, xp: ModuleType) -> Any:
    return -(((value - mean) / sd) ** 2 + xp.log(2 * np.pi * sd**2)) / 2
