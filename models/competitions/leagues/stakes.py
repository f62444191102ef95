"""How much each side still has to play for."""

import numpy as np
import pandas as pd

from ..formats.choice import AnyRules, read_rules, under_one_name
from ..formats.format import Format, places_in
from ..matches import SIDES, has_result, regular_stage, team_names
from ..results import Results
from .ranking import Ledger, Pairings

STAKES = ["home_stake", "away_stake"]
# The sd of what one round does to the gap between two teams, as a share of the points for a win.
_ROUND_SD = 0.6


def with_stakes(matches: pd.DataFrame, rules: AnyRules = None) -> pd.DataFrame:
    """`matches`, played or not, with `home_stake` and `away_stake`, from earlier days' results.

    A stake is exp(-z^2 / 2), where z is the team's gap in points to the nearest line of the table
    (the title, the top places or a zone), over the sd of what its games left could do to that
    gap. It is 1 where the format does not say, and near 0 for a team with nothing to play for.
    """
    choice, stakes = read_rules(rules), np.ones((len(matches), 2))
    rows = regular_stage(under_one_name(matches.reset_index(drop=True)))
    for _, season in rows[rows["date"].notna()].groupby(["competition", "season"]):
        format = choice.format_of(season)
        if format.zones and format.meetings and format.teams == len(team_names(season)):
            stakes[season.index] = _of_season(season, format)
    return matches.assign(**dict(zip(STAKES, stakes.T, strict=True)))


def _of_season(rows: pd.DataFrame, format: Format) -> np.ndarray:
    """(row, side)."""
    teams, played = team_names(rows), rows[has_result(rows)]
    day, days = pd.factorize(rows["date"].dt.normalize(), sort=True)
    # Each day is a run of its own, in which the earlier days' matches count.
    before = day[has_result(rows)][:, None] < np.arange(len(days))
    results = Results.of(played, format.draws)._replace(counted=before)
    ledger = Ledger(format, [(Pairings(played, teams), results)])
    points = ledger.count("points")
    games = (format.meetings or 0) * (len(teams) - 1)
    games += max(((len(group.places) - 1) * group.meetings for group in format.split), default=0)
    left = np.maximum(games - ledger.count("played"), 1)
    ranked, lines = -np.sort(-points, axis=0), np.array(_lines(format, len(teams)))
    above, below = ranked[lines - 1, None], ranked[lines, None]
    gap = np.where(points >= above, points - below, above - points).min(axis=0)
    stake = np.exp(-((gap / (_ROUND_SD * format.win)) ** 2) / left / 2)
    return np.column_stack([stake[teams.get_indexer(rows[side]), day] for side in SIDES])


def _lines(format: Format, teams: int) -> list[int]:
    """The places that have a line under them."""
    zones = [places_in(zone, teams) for zone in (format.zones or {}).values() if zone]
    lines = {1, format.top or 1, *(end - 1 for zone in zones for end in (zone.start, zone.stop))}
    return sorted(lines - {0, teams})
