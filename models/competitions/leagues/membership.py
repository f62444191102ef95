"""Which of a season's matches count in its table. Sources seldom mark those that do not."""

import logging
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sportsbayes.data_io.errors import DataError, counted, listed, option

from ..formats.format import Format
from ..matches import (
    SIDES,
    appearances,
    connected_groups,
    has_result,
    regular_stage,
    respelt,
    team_names,
)

# A team from another division plays a two-legged tie or two, at most.
_OUTSIDERS_GAMES = 4
# By now, every team of a league has played, whatever was postponed.
_SETTLED_GAMES = 4

_log = logging.getLogger(__name__)


class Members(NamedTuple):
    """A season's format, the `rows` of its table, and its `extra` matches, such as play-offs.

    `rows` has results first, and a column `_turn`: how often the two teams had met before.
    """

    format: Format
    rows: pd.DataFrame
    extra: pd.DataFrame


def members(season: pd.DataFrame, format: Format) -> Members:
    """Sort the rows of one season of one competition."""
    season = respelt(season, format.spellings, team_names(season))
    order = pd.DataFrame({"kind": ~has_result(season) * (1 + (season["status"] != ""))})
    order = order.assign(date=season["date"]).reset_index(drop=True)
    season = season.iloc[order.sort_values(["kind", "date"]).index].reset_index(drop=True)
    rows = marked = regular_stage(season)
    for start, end in format.breaks:
        rows = rows[~rows["date"].dt.normalize().between(pd.Timestamp(start), pd.Timestamp(end))]
    rows = _without_outsiders(rows, format.teams)
    format = _fitted(format, rows)
    rows = rows.assign(_turn=turns(rows))
    if format.meetings:
        rows = _within_meetings(rows, format)
    elif format.games and not format.stopped:
        # Where the source marks its play-offs, every other result stands.
        stands = has_result(rows) & (len(marked) < len(season))
        rows = rows[stands | (game_numbers(rows) < format.games).all(axis=1)]
    announce_left_out(marked.drop(rows.index), format)
    return Members(format, rows, season.drop(rows.index))


def announce_left_out(rows: pd.DataFrame, format: Format) -> None:
    """Name the matches that the source gave as the league's, and the format has no room for."""
    if len(rows := rows[rows["status"] != "cancelled"]):
        _log.warning(
            "The table of %s leaves out %s beyond the league's own, such as play-offs: %s.",
            f"{format.name} {rows['season'].iloc[0]}".strip(),
            counted(len(rows), "match"),
            listed(rows["home"] + " v " + rows["away"], 3),
        )


def turns(rows: pd.DataFrame) -> np.ndarray:
    """How many earlier rows are between the same two teams, at either ground."""
    pairs = np.sort(pd.factorize(rows[SIDES].to_numpy().ravel())[0].reshape(-1, 2), axis=1)
    return pd.DataFrame(pairs).groupby([0, 1]).cumcount().to_numpy()


def game_numbers(rows: pd.DataFrame) -> np.ndarray:
    """(row, side): how many earlier rows each team is in."""
    teams = pd.Series(rows[SIDES].to_numpy().ravel())
    return teams.groupby(teams).cumcount().to_numpy().reshape(-1, 2)


def has_every_team(rows: pd.DataFrame, expected: int | None) -> bool:
    """Whether all of a league's teams are in `rows`, if it is `expected` to have so many."""
    games = appearances(rows)
    if len(games) == expected or is_settled(rows):
        return True
    home, away = (games.index.get_indexer(rows[side]) for side in SIDES)
    return expected is None and connected_groups(len(games), home, away).max(initial=0) == 1


def is_settled(rows: pd.DataFrame) -> bool:
    """Whether so much has been played that no team of the league can have yet to appear."""
    return bool(appearances(rows).median() >= _SETTLED_GAMES)


def _without_outsiders(rows: pd.DataFrame, teams: int | None) -> pd.DataFrame:
    games = appearances(rows)
    if teams is None or len(games) <= teams:
        return rows
    most = games.iloc[teams]
    if most > _OUTSIDERS_GAMES or 2 * most >= games.iloc[teams - 1]:
        return rows
    return rows[rows[SIDES].isin(list(games.index[:teams])).all(axis=1)]


def _fitted(format: Format, rows: pd.DataFrame) -> Format:
    """Places mean something else in a league of another size, which may only share the name."""
    teams = len(team_names(rows))
    if format.teams in (None, teams):
        return format
    if teams < format.teams and not has_every_team(rows, format.teams):
        return replace(format, split=(), gaps=())
    note = f"It has {format.teams} teams and these data {teams}, so only its scoring is used."
    _log.warning("%s does not fit. %s Check that each team has one spelling.", format.name, note)
    unknown: dict[str, Any] = dict.fromkeys(["teams", "meetings", "zones", "top"])
    return replace(format, split=(), gaps=(), bracket=(), notes=(note,), **unknown)


def _within_meetings(rows: pd.DataFrame, format: Format) -> pd.DataFrame:
    most = (format.meetings or 0) + max((group.meetings for group in format.split), default=0)
    beyond = (rows["_turn"] >= most) & has_result(rows)
    if beyond.sum() > len(team_names(rows)):
        raise DataError(
            f"In {format.name}, teams meet at most {counted(most, 'time')} a season, but "
            f"{rows['season'].iloc[0] or 'this season'} has {beyond.sum():,} results more than "
            f"that. Check the seasons, or name the right format with {option('rules')}."
        )
    return rows[rows["_turn"] < most]
