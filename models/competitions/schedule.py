"""Which season to play out, and which of its fixtures are left."""

import logging
import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from sportsbayes.data_io import DataError, season_order
from sportsbayes.data_io.errors import option
from sportsbayes.data_io.limits import MAX_MATCHES, check_limit

from .matches import (
    SIDES,
    connected_groups,
    has_result,
    regular_stage,
    still_to_play,
    team_divisions,
    team_names,
)
from .rules import likely_sport

# A longer pause than this parts two seasons.
_CLOSE_SEASON = pd.Timedelta(days=45)
# Only a whole season lasts this long, and none gives a team fewer games.
_LONG_SEASON, _FEWEST_GAMES = pd.Timedelta(days=260), 6
# Leagues that begin like a double round robin and go on, under football-data's names and others.
_OTHER_FORMATS = (
    r"^SC[0-3]$|\b(?:scotland|scottish|austrian?|denmark|danish|switzerland|swiss|ireland|irish)\b"
)

_log = logging.getLogger(__name__)


class Plan(NamedTuple):
    """The regular stage of one season and competition, played and to come."""

    rows: pd.DataFrame
    description: dict[str, str | int]


def select(matches: pd.DataFrame, column: str, value: str) -> pd.DataFrame:
    """The rows of one season or competition."""
    rows = matches[matches[column] == str(value)]
    if rows.empty:
        known = ", ".join(map(repr, matches[column].unique()))
        raise DataError(f"There is no {column} {value!r} in the data. Choose from {known}.")
    return rows


def plan(
    matches: pd.DataFrame,
    fixtures: pd.DataFrame | None,
    season: str | None,
    competition: str | None,
) -> Plan:
    """The season's results and `fixtures`, or its own unplayed ones, completed if need be."""
    history = _one_competition(matches, fixtures, competition)
    if fixtures is not None:
        fixtures = _of_competition(fixtures, history)
    season = _season_of(fixtures, history) if season is None else str(season)
    if fixtures is None:
        rows = regular_stage(select(history, "season", season))
    else:
        rows = _with_fixtures(regular_stage(history[history["season"] == season]), fixtures)
    if rows.empty:
        raise DataError(f"Season {season} has no regular-stage match. Choose another season.")
    rows = _without_cup_ties(rows)
    assumed = _unlisted(rows, history, season)
    rows = pd.concat([rows, assumed]).assign(season=season)
    description = {
        "season": season,
        "competition": history["competition"].iloc[0],
        "remaining": len(still_to_play(rows)),
        "assumed": len(assumed),
    }
    return Plan(rows.reset_index(drop=True), description)


def _one_competition(
    matches: pd.DataFrame, fixtures: pd.DataFrame | None, competition: str | None
) -> pd.DataFrame:
    if competition is not None:
        return select(matches, "competition", competition)
    latest = matches[matches["season"] == season_order(matches)[-1]]
    names = set(latest["competition"])
    if fixtures is not None:
        names = set(matches["competition"]) & set(fixtures["competition"]) or names
    if len(names) > 1:
        raise DataError(
            f"The data hold several competitions ({', '.join(sorted(names))}). "
            f"Say which to simulate with {option('competition')}."
        )
    return select(matches, "competition", names.pop())


def _of_competition(fixtures: pd.DataFrame, history: pd.DataFrame) -> pd.DataFrame:
    """Sources name a competition differently, so its name filters only a list that uses it."""
    same = fixtures["competition"] == history["competition"].iloc[0]
    return regular_stage(fixtures[same] if same.any() else fixtures)


def _season_of(fixtures: pd.DataFrame | None, history: pd.DataFrame) -> str:
    """The latest season, unless `fixtures` begin the next one."""
    seasons = season_order(history)
    latest = regular_stage(history[history["season"] == seasons[-1]])
    if fixtures is None or not _begin_a_season(fixtures, latest):
        return seasons[-1]
    theirs = season_order(fixtures)[0]
    return theirs if theirs and theirs not in seasons else f"after {seasons[-1]}"


def _begin_a_season(fixtures: pd.DataFrame, latest: pd.DataFrame) -> bool:
    results = latest[has_result(latest)]
    if results.empty or _hosts_each_once(pd.concat([results, _not_yet_played(fixtures, results)])):
        return False  # Together they fit into one double round robin, however long the pause.
    pause = fixtures["date"].min() - latest["date"].max()
    if pd.isna(pause):
        return len(fixtures) >= len(results) and still_to_play(latest).empty
    return pause > _CLOSE_SEASON


def _with_fixtures(rows: pd.DataFrame, fixtures: pd.DataFrame) -> pd.DataFrame:
    """`fixtures` in place of the unplayed `rows` between the same teams, with no scores."""
    results = rows[has_result(rows)]
    coming = _not_yet_played(fixtures, results)
    if len(coming) < len(fixtures):
        _log.warning("%d of the fixtures have been played already.", len(fixtures) - len(coming))
    unplayed = rows[~has_result(rows)]
    coming = coming.assign(home_score=np.nan, away_score=np.nan)
    return pd.concat([results, unplayed[~_paired_off(unplayed, coming)], coming])


def _not_yet_played(fixtures: pd.DataFrame, results: pd.DataFrame) -> pd.DataFrame:
    """Leave out earlier seasons' fixtures, and those that one of `results` accounts for."""
    fixtures = fixtures[~(fixtures["date"] < results["date"].min() - _CLOSE_SEASON)]
    first, last = fixtures["date"].min(), results["date"].max()
    whole = _hosts_each_once(fixtures) and _missing_pairs(fixtures).empty
    if whole and not first > last and (pd.notna(first) or len(results) < len(fixtures)):
        return fixtures[~_paired_off(fixtures, results)]
    # Matches get moved, so a fixture's date need not be its result's.
    due = fixtures[fixtures["date"] <= last]
    return fixtures.drop(due.index[_paired_off(due, results[results["date"] >= first])])


def _paired_off(rows: pd.DataFrame, others: pd.DataFrame) -> np.ndarray:
    """Whether each row has its own match in `others` between the same teams, earliest first."""
    meetings = others.groupby(SIDES).size().reindex(pd.MultiIndex.from_frame(rows[SIDES]))
    turn = rows.sort_values("date", kind="stable").groupby(SIDES).cumcount()[rows.index]
    return turn.to_numpy() < meetings.fillna(0).to_numpy()


def _hosts_each_once(rows: pd.DataFrame) -> bool:
    """Whether no team hosts another twice."""
    return not rows[rows["status"] != "cancelled"].duplicated(SIDES).any()


def _missing_pairs(rows: pd.DataFrame) -> pd.DataFrame:
    teams = team_names(rows)
    listed = np.eye(len(teams), dtype=bool)
    listed[teams.get_indexer(rows["home"]), teams.get_indexer(rows["away"])] = True
    home, away = np.nonzero(~listed)
    return pd.DataFrame({"home": teams[home], "away": teams[away]})


def _is_scheduled(rows: pd.DataFrame) -> bool:
    """A round or two of fixtures are the next matches, or postponed ones. More are a schedule."""
    return len(still_to_play(rows)) > len(team_names(rows))


def _without_cup_ties(rows: pd.DataFrame) -> pd.DataFrame:
    """Leave out a coming rematch that would make a half-played double round robin look whole."""
    standing = rows[SIDES].assign(cancelled=rows["status"] == "cancelled")
    rematch = standing.duplicated() & ~standing["cancelled"] & ~has_result(rows)
    league = rows[~rematch]
    half_played = _hosts_each_once(league) and len(_missing_pairs(league)) > rematch.sum()
    if not rematch.any() or _is_scheduled(rows) or not half_played:
        return rows
    _log.warning(
        "%d of the fixtures repeat a league match, so the table omits them.", rematch.sum()
    )
    return league


def _unlisted(rows: pd.DataFrame, history: pd.DataFrame, season: str) -> pd.DataFrame:
    """The fixtures that `rows` lack. Raises `DataError` if they cannot be worked out."""
    seasons = season_order(history)
    played = history[(history["season"] == season) & has_result(history)]
    in_playoffs = len(regular_stage(played)) < len(played)
    if season in seasons[:-1] or in_playoffs or _is_scheduled(rows):
        return rows.iloc[:0]
    by_season = dict(iter(regular_stage(history).groupby("season")))
    earlier = [by_season[name] for name in seasons if name != season and name in by_season]
    if _is_double_round_robin(rows, earlier):
        return _assumed(rows, season)
    if not (_is_as_long(rows, earlier[-1]) if earlier else _looks_whole(rows)):
        raise DataError(
            f"Season {season} seems unfinished, and the league does not play a double round robin, "
            "so its remaining fixtures cannot be assumed. "
            f"Give them all with {option('fixtures')}. "
            "If it is over, the standings are its final table."
        )
    _log.warning(
        "Season %s is not a double round robin, so no fixtures were assumed: it is taken to end "
        "with its %d listed matches.",
        *(season, len(rows)),
    )
    return rows.iloc[:0]


def _is_double_round_robin(rows: pd.DataFrame, earlier: list[pd.DataFrame]) -> bool:
    """Whether the season so far fits the pattern, and the earlier ones kept to it."""
    if team_divisions(rows).nunique() > 1 or not all(map(_hosts_each_once, [rows, *earlier])):
        return False
    if not earlier and likely_sport(rows) != "football":
        return False  # Too rare in other sports to assume with no precedent.
    if _has_another_format(rows):
        return False
    teams = team_names(rows)
    home, away = (teams.get_indexer(rows[side]) for side in SIDES)
    if len(rows) > 1.5 * len(teams) and connected_groups(len(teams), home, away).max() > 1:
        return False
    if earlier and len(teams) < 0.75 * len(team_names(earlier[-1])):
        return False  # Some of the league's teams have yet to appear.
    # The data may begin in mid-season, and a season may be abandoned, though not most of it.
    return all(len(_missing_pairs(season)) < len(season) for season in earlier[1:] or earlier)


def _is_as_long(rows: pd.DataFrame, before: pd.DataFrame) -> bool:
    """Whether a season has as many games a team as the one before, or has lasted as long."""
    games = _games(rows)
    as_long = _span(rows) > _span(before) - pd.Timedelta(days=7) and _could_end(rows)
    return as_long or games.mean() > _games(before).mean() - 0.25


def _looks_whole(rows: pd.DataFrame) -> bool:
    """With no season to compare: whether it lists its last fixtures, is long, or is balanced."""
    games = _games(rows)
    if len(still_to_play(rows)) or (_span(rows) > _LONG_SEASON and _could_end(rows)):
        return True
    half_at_home = (2 * rows["home"].value_counts()).reindex(games.index) == games
    meetings = _meetings(rows)
    balanced = half_at_home.all() or (np.ptp(meetings) == 0 and meetings.min() > 1)
    return balanced and games.min() >= _FEWEST_GAMES and not _has_another_format(rows)


def _could_end(rows: pd.DataFrame) -> bool:
    """Whether all have played as often and, if the league has split, each part its round robin."""
    meetings, teams = _meetings(rows), team_names(rows)
    if np.ptp(_games(rows)):
        return False
    if len(meetings) < math.comb(len(teams), 2) or meetings.min() < 2:
        return True
    most = meetings.index[meetings == meetings.max()]
    pairs = (teams.get_indexer(most.get_level_values(side)) for side in range(2))
    parts = np.bincount(connected_groups(len(teams), *pairs))[1:]
    return bool(parts.min() > 2) and len(most) == sum(math.comb(size, 2) for size in parts)


def _meetings(rows: pd.DataFrame) -> pd.Series:
    """How often each pair of teams has met, at either ground."""
    return pd.DataFrame(np.sort(rows[SIDES].to_numpy(), axis=1)).value_counts()


def _has_another_format(rows: pd.DataFrame) -> bool:
    return rows["competition"].str.contains(_OTHER_FORMATS, case=False).any()


def _span(rows: pd.DataFrame) -> pd.Timedelta:
    return rows["date"].max() - rows["date"].min()


def _games(rows: pd.DataFrame) -> pd.Series:
    return pd.concat([rows[side] for side in SIDES]).value_counts()


def _assumed(rows: pd.DataFrame, season: str) -> pd.DataFrame:
    """The rest of a double round robin, dated a round a week for the models that drift."""
    missing = _missing_pairs(rows)
    if missing.empty:
        return rows.iloc[:0]
    check_limit(f"Season {season}", len(missing), MAX_MATCHES, "assumed fixtures")
    _log.warning(
        "Assuming %d fixtures to complete a double round robin in %s.", len(missing), season
    )
    weeks = 1 + np.random.default_rng(0).permutation(len(missing)) // (len(team_names(rows)) // 2)
    dates = pd.Series(rows["date"].max(), missing.index, rows["date"].dtype)
    dates += pd.to_timedelta(7 * weeks, unit="D")
    competition = rows["competition"].iloc[0]
    return missing.assign(date=dates, competition=competition, neutral=False, status="")
