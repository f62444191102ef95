"""Matches between teams of two pools, which no result compares."""

from collections.abc import Mapping

import numpy as np

from sportsbayes.data_io.errors import DataError

from ..inputs.timeline import last_entries
from ..scale import SCORED
from ..terms.laws import score_law
from ..terms.score_kernels import draw_scores
from ..terms.state import outlook
from .fixtures import Fixtures
from .ratings import Ratings

# The standard deviation of a league's strength, where the user has not stated it: about a goal.
_LEAGUE_DOUBT = 0.45
# Pools whose usual scores differ by more than this ratio of tempos play different sports.
_MOST_TEMPO_RATIO = 1.4


def outlook_between(
    home: Ratings, away: Ratings, fixtures: Fixtures, gaps: Mapping[str, float]
) -> tuple[np.ndarray, np.ndarray]:
    """What `score_grid` takes for each fixture, with the doubt about unstated `gaps`."""
    moments = {
        name: np.column_stack([draws.mean(axis=0), draws.var(axis=0)])
        for name, draws in zip(SCORED, _channels(home, away, fixtures, gaps), strict=True)
    }
    moments["strength"][:, 1] += _doubt(home, gaps) ** 2 + _doubt(away, gaps) ** 2
    return outlook(
        moments, home.design, home.hyperparameters, home.schedule(fixtures), fixtures.factors
    )


def play_between(
    home: Ratings,
    away: Ratings,
    fixtures: Fixtures,
    gaps: Mapping[str, float],
    chosen: np.ndarray,
    errors: tuple[np.ndarray, np.ndarray],
    rng: np.random.Generator,
) -> np.ndarray:
    """Scores as (side, fixture, season). `errors` are each pool's standard normal, by season."""
    strength, tempo = (draws[chosen] for draws in _channels(home, away, fixtures, gaps))
    strength += _doubt(home, gaps) * errors[0] - _doubt(away, gaps) * errors[1]
    tempo += home.hyperparameters["tempo_mismatch"] * strength**2
    law = score_law(home.design, home.hyperparameters, fixtures=home.schedule(fixtures))
    laws = law.rows(len(fixtures.day), fixtures.factors)
    return draw_scores(strength.ravel(), tempo.ravel(), laws, rng).reshape(len(chosen), -1, 2).T


def _channels(
    home: Ratings, away: Ratings, fixtures: Fixtures, gaps: Mapping[str, float]
) -> tuple[np.ndarray, np.ndarray]:
    """Strength and tempo as (draw, fixture), before any doubt about the leagues' standards.

    Each team stands where it does against the average of its own pool. The home pool's
    advantage and effects apply.
    """
    tempos = sorted(pool.design.sport.tempo for pool in (home, away))
    if tempos[1] > _MOST_TEMPO_RATIO * tempos[0]:
        first, second = fixtures.table[["home", "away"]].iloc[0]
        raise DataError(
            f"{first} and {second} seem to play different sports, to judge by their leagues' "
            "scores, so a match between them has no forecast. Check the two names."
        )
    strength, tempo = (home.circumstances(name, fixtures) for name in SCORED)
    for pool, side, sign in ((home, "home", 1), (away, "away", -1)):
        teams = pool.design.timeline.teams.get_indexer(fixtures.table[side])
        strengths, paces = pool.against_average("strength"), pool.against_average("tempo")
        standard = _stated_standard(pool, strengths, gaps, float(np.mean(tempos)))
        strength += sign * (strengths[:, teams] + standard)
        tempo += paces[:, teams] - paces[:, pool.design.current].mean(axis=1, keepdims=True) / 2
    return strength, tempo


def _doubt(pool: Ratings, gaps: Mapping[str, float]) -> float:
    """The standard deviation of a pool's average strength."""
    return 0.0 if _placed(pool, gaps) else _LEAGUE_DOUBT


def _stated_standard(
    pool: Ratings, strengths: np.ndarray, gaps: Mapping[str, float], tempo: float
) -> np.ndarray | float:
    """(draw, 1): the pool's average strength, if `gaps` places any of its competitions."""
    implied = [
        gaps[name] / tempo - strengths[:, teams].mean(axis=1, keepdims=True)
        for name, teams in _placed(pool, gaps).items()
    ]
    return np.mean(implied, axis=0) if implied else 0.0


def _placed(pool: Ratings, gaps: Mapping[str, float]) -> dict[str, np.ndarray]:
    """For each of the pool's competitions in `gaps`, which teams play in it now."""
    timeline = pool.design.timeline
    latest = timeline.schedule.competition[last_entries(timeline.schedule.teams) // 2]
    members = {name: (timeline.competitions[latest] == name) & pool.design.current for name in gaps}
    return {name: teams for name, teams in members.items() if teams.any()}
