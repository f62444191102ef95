"""What a pool's draws say of home advantage, its competitions and its covariates."""

import numpy as np
import pandas as pd

from ...goals.prices import forecast_table
from ..scale import rates
from ..sport import LAW_NAMES
from ..terms.laws import score_law
from ..terms.score_kernels import score_grids
from .ratings import Ratings

# A competition's teams are those of this many of its latest matches.
_RECENT_MATCHES = 100


def home_advantages(pool: Ratings) -> np.ndarray:
    """(draw, ranked team): the margin that home is worth in its usual competition."""
    design, teams = pool.design, np.flatnonzero(pool.design.current)
    usual = design.timeline.usual_competitions(teams[:, None], np.full(len(teams), len(design)))
    home, tempo = (each[:, usual[:, 0]] for each in _between_average_teams(pool))
    if "venue" in pool.channels["strength"].walks:
        home += pool.draws("strength_venue")[:, teams]
    return np.subtract(*rates(home, tempo, design.sport.curve))


def competitions(pool: Ratings) -> pd.DataFrame:
    """Each one's law, and what that expects of a match between two of its average teams."""
    design, names = pool.design, pool.design.timeline.competitions
    one_each = design.timeline.schedule._replace(played_in=np.arange(len(names)))
    strength, tempo = (draws.mean(axis=0) for draws in _between_average_teams(pool))
    moments = np.column_stack([strength, 0 * strength, tempo, 0 * tempo])
    law, laws = score_law(design, pool.hyperparameters, fixtures=one_each), design.laws(one_each)
    table = pd.DataFrame({"competition": names})
    means = forecast_table(score_grids(moments, law.rows(len(names))), table)
    return table.assign(
        matches=np.bincount(design.timeline.schedule.competition),
        law=[LAW_NAMES[counts] for counts in laws.counts],
        own_law=laws.own,
        total=means["home_mean"] + means["away_mean"],
        home_advantage=means["home_mean"] - means["away_mean"],
    )


def effects(pool: Ratings, rival: bool) -> np.ndarray:
    """(draw, covariate): the change in a side's own log rate, or its rival's, for one unit."""
    found, sign = [], -1 if rival else 1
    for index, paired in enumerate(pool.design.covariates.paired):
        effect = pool.draws(f"tempo_effect_{index}")
        if paired:
            effect = (effect + sign * pool.draws(f"strength_effect_{index}")) / 2
        found.append(effect / pool.design.sport.scales[index])
    return np.hstack(found)


def _between_average_teams(pool: Ratings) -> tuple[np.ndarray, np.ndarray]:
    """Strength and tempo, each (draw, competition)."""
    timeline, schedule = pool.design.timeline, pool.design.timeline.schedule
    of_teams, codes = pool.against_average("tempo"), pd.Series(schedule.competition)
    latest = (rows[-_RECENT_MATCHES:] for rows in codes.groupby(codes).indices.values())
    theirs = np.column_stack([of_teams[:, schedule.teams[r]].mean(axis=(1, 2)) for r in latest])
    # Each team's tempo counts an average rival, of whom there is now none.
    tempo = 2 * theirs - of_teams[:, pool.design.current].mean(axis=1, keepdims=True)
    strength = pool.draws("strength_home") + np.zeros_like(tempo)
    if "competition" in pool.channels["strength"].walks:
        strength += pool.draws("strength_competition")
    if "competition" in pool.channels["tempo"].walks:
        levels = pool.draws("tempo_competition")
        tempo += levels - (levels @ timeline.shares("competition"))[:, None]
    return strength, tempo
