"""Which matches a season still lacks: by its format, else as its complete seasons show."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from sportsbayes.data_io.errors import DataError, counted, option
from sportsbayes.data_io.limits import MAX_MATCHES, check_limit

from ..formats.format import Format
from ..matches import (
    SIDES,
    appearances,
    connected_groups,
    has_result,
    regular_stage,
    team_divisions,
    team_names,
)
from .league import League
from .membership import has_every_team

# How many earlier seasons are looked at for a pattern.
_PRECEDENTS = 3

_log = logging.getLogger(__name__)


class UnknownFixtures(DataError):
    """Nothing settles what is left of a season. `league` has what is known of it."""

    def __init__(self, league: League, reason: str) -> None:
        season = league.rows["season"].iloc[0]
        super().__init__(
            f"The remaining fixtures{f' of {season}' * bool(season)} cannot be assumed: {reason}. "
            f"Give them all with {option('fixtures')}, or state the meetings of each pair or the "
            f"games of each team in {option('rules')}."
        )
        self.league = league


def with_calendar(format: Format, rows: pd.DataFrame, earlier: Sequence[pd.DataFrame]) -> Format:
    """`format`, with the meetings or games of the `earlier` seasons if it states neither.

    A pattern counts only if all the recent seasons that have one agree, and `rows` keep to it.
    """
    if format.meetings or format.games or not earlier:
        return format
    recent, rows = earlier[-_PRECEDENTS:], regular_stage(rows)
    # A round or two of rematches are cup ties. More are a longer schedule.
    sure = rows if _is_schedule(rows) else rows[has_result(rows)]
    patterns = {meetings_of(season) for season in recent} - {None}
    if len(patterns) == 1 and len(earlier) > 1 and meetings_of(recent[-1]) is None:
        # An abandoned season stays within the pattern, and a new format goes beyond it.
        patterns.add(max(*patterns, _most_meetings(recent[-1])))  # type: ignore[type-var]
    if len(patterns) == 1 and (meetings := patterns.pop()) and _most_meetings(sure) <= meetings:
        return replace(format, meetings=meetings)
    games, so_far = appearances(recent[-1]), appearances(sure)
    if np.ptp(games) == 0 and len(games) >= len(so_far) and not so_far.max() > games.max():
        return replace(format, games=int(games.max()))
    return format


def meetings_of(rows: pd.DataFrame) -> int | None:
    """How often every pair met, if that is the same for all, but for one missing match."""
    most = _most_meetings(rows)
    if most == 0 or most * _rivals(rows, team_divisions(rows)).sum() // 2 > len(rows) + 1:
        return None
    return most


def is_balanced(rows: pd.DataFrame) -> bool:
    """Whether every team has hosted every rival equally often, but for one missing match."""
    most = meetings_of(rows)
    return most is not None and 2 * rows.groupby(SIDES).size().max() == most


def missing(league: League, previous: pd.DataFrame | None) -> pd.DataFrame:
    """`home, away` of the matches that `league` lacks, short of a split that is yet to come."""
    format, rows = league.format, league.rows
    if format.meetings:
        expected = format.teams or (None if previous is None else len(team_names(previous)))
        if not has_every_team(rows, expected):
            raise UnknownFixtures(league, "some of the league's teams may have yet to play")
        wanted = format.meetings * _rivals(rows, league.divisions)
        if league.groups is not None:
            further = np.array([group.meetings for group in format.split])[league.groups]
            met = _hosted(rows[rows["_turn"] < format.meetings], league.teams)
            wanted = met + met.T + further * (league.groups[:, None] == league.groups)
        return _short_of(wanted, _hosted(rows, league.teams), league.teams)
    if format.games:
        short = format.games - appearances(rows)
        if (short := short[short > 0]).tolist() not in ([], [1, 1]):
            reason = f"each team has {format.games} games, and the data do not list them all"
            raise UnknownFixtures(league, reason)
        pair = sorted(short.index, key=lambda team: (rows["home"] == team).sum())
        return pd.DataFrame([pair] if pair else [], columns=SIDES)
    return pd.DataFrame(columns=SIDES)


def after_split(league: League) -> pd.DataFrame:
    """`home, away` of every match that a split could bring, and its `_turn` after it, from 0."""
    hosted, parts = _hosted(league.rows, league.teams), []
    for turn in range(max(group.meetings for group in league.format.split)):
        wanted = np.full(hosted.shape, (league.format.meetings or 0) + turn + 1)
        parts.append(_short_of(wanted, hosted, league.teams).assign(_turn=turn))
        hosted = hosted + _hosted(parts[-1], league.teams)
    return pd.concat(parts, ignore_index=True)


def as_fixtures(pairs: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """`pairs` as matches that follow `rows`, dated a round a week for the models that drift."""
    per_round = max(1, len(team_names(rows)) // 2)
    weeks = 1 + np.random.default_rng(0).permutation(len(pairs)) // per_round
    dates = pd.Series(rows["date"].max(), pairs.index, rows["date"].dtype)
    dates += pd.to_timedelta(7 * weeks, unit="D")
    named = {name: rows[name].iloc[0] for name in ("season", "competition")}
    return pairs.assign(date=dates, neutral=False, status="", **named)


def with_own_calendar(league: League, previous: pd.DataFrame | None) -> League:
    """`league`, whose format states no calendar, with the one that its own list shows.

    The list could be the start of a longer season, so the format says so wherever it is shown.
    """
    rows, format = league.rows, league.format
    if is_balanced(rows):
        if previous is not None and _games_a_rival(previous) > _most_meetings(rows):
            raise UnknownFixtures(league, "the season before went on for longer, as after a split")
        format = replace(format, meetings=_most_meetings(rows))
        end = f"once each pair has met {counted(_most_meetings(rows), 'time')}"
    elif _is_whole_schedule(league):
        end = "with the last listed fixture"
    else:
        raise UnknownFixtures(league, "no format or complete season says how many there are")
    note = f"The season is taken to end {end}."
    _log.warning("%s If it is longer, state the meetings or games in %s.", note, option("rules"))
    return replace(league, format=replace(format, notes=(*format.notes, note)))


def _is_whole_schedule(league: League) -> bool:
    """Whether a list could be all of a season, and does not look like its next few rounds."""
    rows, teams = league.rows, league.teams
    home, away = (teams.get_indexer(rows[side]) for side in SIDES)
    parts = connected_groups(len(teams), home, away).max()
    if not _is_schedule(rows) or parts > league.divisions.nunique():
        return False
    if meetings_of(rows):
        return True
    hosted = _hosted(rows, teams)
    met = (hosted + hosted.T)[np.triu(_rivals(rows, league.divisions))]
    # In a round robin that is cut short, only a postponed pair is two meetings behind another.
    cut_short = (met < met.max() - 1).sum() <= 1
    games = appearances(rows)
    behind = games.groupby(league.divisions).transform("max") - games
    return not cut_short and behind.sum() <= len(SIDES)


def _games_a_rival(rows: pd.DataFrame) -> float:
    """For a typical team, so that a few teams' play-offs do not count."""
    games = appearances(rows)
    return games.median() / (len(games) - 1)


def _is_schedule(rows: pd.DataFrame) -> bool:
    """A round or two of fixtures are the next matches, or postponed ones. More are a schedule."""
    return (~has_result(rows) & (rows["status"] == "")).sum() > len(team_names(rows))


def _rivals(rows: pd.DataFrame, divisions: pd.Series) -> np.ndarray:
    """(team, team): who meets whom. That is everyone, unless no match crosses the divisions."""
    teams = team_names(rows)
    division = divisions.reindex(teams, fill_value="").to_numpy()
    together = division[:, None] == division
    return (together | _hosted(rows, teams)[~together].any()) & ~np.eye(len(teams), dtype=bool)


def _hosted(rows: pd.DataFrame, teams: pd.Index) -> np.ndarray:
    """(home, away): how many matches there are."""
    hosted = np.zeros((len(teams), len(teams)), np.int32)
    np.add.at(hosted, tuple(teams.get_indexer(rows[side]) for side in SIDES), 1)
    return hosted


def _most_meetings(rows: pd.DataFrame) -> int:
    hosted = _hosted(rows, team_names(rows))
    return int((hosted + hosted.T).max(initial=0))


def _short_of(wanted: np.ndarray, hosted: np.ndarray, teams: pd.Index) -> pd.DataFrame:
    """The matches that bring each pair to `wanted` meetings, with the grounds as even as can be."""
    first, second = np.triu_indices(len(teams), 1)
    short = np.maximum(wanted - hosted - hosted.T, 0)[first, second]
    check_limit("The season", int(short.sum()), MAX_MATCHES, "assumed fixtures")
    # Alternating who hosts an odd meeting gives every team its share of them.
    share = (wanted[first, second] + (first + second) % 2) // 2
    at_first = np.clip(share - hosted[first, second], 0, short)
    home = np.concatenate([first.repeat(at_first), second.repeat(short - at_first)])
    away = np.concatenate([second.repeat(at_first), first.repeat(short - at_first)])
    return pd.DataFrame({"home": teams[home], "away": teams[away]})
