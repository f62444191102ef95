"""Which of some fixtures belong to a league, and to which of its seasons."""

import logging
import re

import numpy as np
import pandas as pd

from sportsbayes.data_io import name_key, season_order
from sportsbayes.data_io.errors import listed

from ..formats.choice import file_named
from ..matches import SIDES, has_result, regular_stage, team_names
from .calendar import is_balanced
from .membership import is_settled

# A longer pause than this after a complete season parts it from the next.
CLOSE_SEASON = pd.Timedelta(days=45)
_A_ROUND = pd.Timedelta(days=7)
# No season lasts longer, not even those of 2020.
_LONGEST_SEASON = pd.Timedelta(days=365)
# A newcomer in an unnamed list is the league's if it meets this many of the league's teams.
_RIVALS = 3

_log = logging.getLogger(__name__)


def is_named(fixtures: pd.DataFrame, competition: str) -> pd.Series:
    """Whether each fixture is of `competition`, under any of its names."""
    file = file_named(competition)
    names = [
        name
        for name in filter(None, fixtures["competition"].unique())
        if name_key(name) == name_key(competition) or (file and file_named(name) is file)
    ]
    return fixtures["competition"].isin(names)


def candidates(fixtures: pd.DataFrame, history: pd.DataFrame, known: pd.Index) -> pd.DataFrame:
    """The fixtures that may be of the one competition in `history`. `known` are all our teams.

    Where both sides name their competitions, the names decide. Otherwise the teams do.
    """
    fixtures, competition = regular_stage(fixtures), history["competition"].iloc[0]
    recent = history[history["season"].isin(season_order(history)[-2:])]
    ours = set(team_names(recent)) | set(team_names(fixtures).difference(known))
    sides = pd.concat(
        fixtures[pair].set_axis(["team", "rival"], axis=1) for pair in (SIDES, SIDES[::-1])
    )
    rivals = sides[sides["rival"].isin(ours)].groupby("team")["rival"].nunique()
    ours |= set(rivals.index[rivals >= _RIVALS])
    unnamed = (fixtures["competition"] == "") | (competition == "")
    by_teams = unnamed & fixtures[SIDES].isin(ours).all(axis=1)
    return fixtures[is_named(fixtures, competition) | by_teams]


def begin_a_season(fixtures: pd.DataFrame, latest: pd.DataFrame, complete: bool) -> bool:
    """Whether `fixtures` are of the season after `latest`, which may be known to be `complete`."""
    results = latest[has_result(latest)]
    coming = not_yet_played(fixtures, results, whole_list=not complete)
    if results.empty or coming.empty:
        return False
    named = is_named(coming, latest["competition"].iloc[0]).any()
    if not named and 2 * team_names(latest).isin(team_names(coming)).mean() <= 1:
        return False
    pause = coming["date"].min() - results["date"].max()
    if pd.isna(pause):
        return len(coming) >= len(results) and (complete or is_balanced(results))
    if coming["date"].median() > results["date"].min() + _LONGEST_SEASON:
        return True
    return pause > CLOSE_SEASON and (complete or is_balanced(results))


def next_season(fixtures: pd.DataFrame, seasons: list[str]) -> str:
    """The name of the season that `fixtures` begin, in the style of the earlier `seasons`."""
    theirs, last = season_order(fixtures)[0], seasons[-1]
    style = re.fullmatch(r"(\d{4})(?:([/-])(\d\d|\d{4}))?", last)
    if theirs and theirs not in seasons and (not style or len(theirs) == len(last)):
        return theirs
    if not style:
        return f"after {last}".strip()
    year = int(np.fmax(int(style[1]) + 1, fixtures["date"].min().year))
    return f"{year}{style[2]}{str(year + 1)[-len(style[3]) :]}" if style[2] else str(year)


def joined(rows: pd.DataFrame, fixtures: pd.DataFrame) -> pd.DataFrame:
    """A season's `rows`, with the `fixtures` still to play in place of its own listings."""
    results, unplayed = rows[has_result(rows)], rows[~has_result(rows)]
    coming = not_yet_played(fixtures, results)
    ours = coming[SIDES].isin(list(team_names(rows))).all(axis=1)
    if is_settled(results) and not ours.all():
        strangers = listed(team_names(coming).difference(team_names(rows)), 3)
        _log.warning("The table leaves out the fixtures of %s, not in this season.", strangers)
        coming = coming[ours]
    coming = coming.assign(home_score=np.nan, away_score=np.nan)
    coming["status"] = coming["status"].where(coming["status"] == "cancelled", "")
    return pd.concat([results, unplayed[~_paired_off(unplayed, coming)], coming])


def not_yet_played(
    fixtures: pd.DataFrame, results: pd.DataFrame, whole_list: bool = True
) -> pd.DataFrame:
    """Leave out earlier seasons' fixtures, and those that one of `results` accounts for.

    With `whole_list`, a balanced list that is longer than the results is taken to include them.
    """
    if results.empty:
        return fixtures
    fixtures = fixtures[~(fixtures["date"] < results["date"].min() - CLOSE_SEASON)]
    first, last = fixtures["date"].min(), results["date"].max()
    from_the_start = not first > results["date"].min() + _A_ROUND
    if whole_list and from_the_start and len(fixtures) > len(results) and is_balanced(fixtures):
        return fixtures[~_paired_off(fixtures, results)]
    # Matches get moved, so a fixture's date need not be its result's.
    due = fixtures[fixtures["date"] <= last]
    return fixtures.drop(due.index[_paired_off(due, results[results["date"] >= first])])


def _paired_off(rows: pd.DataFrame, others: pd.DataFrame) -> np.ndarray:
    """Whether each row has its own match in `others` between the same teams, earliest first."""
    meetings = others.groupby(SIDES).size().reindex(pd.MultiIndex.from_frame(rows[SIDES]))
    turn = rows.sort_values("date", kind="stable").groupby(SIDES).cumcount()[rows.index]
    return turn.to_numpy() < meetings.fillna(0).to_numpy()
