"""Which season to play out, and which of its fixtures are left."""

import logging
from typing import NamedTuple

import numpy as np
import pandas as pd

from sportsbayes.data_io import DataError, season_order

from .matches import SIDES, has_result, regular_stage, still_to_play, team_divisions, team_names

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
    """The season's results, with `fixtures`, else its own unplayed ones, else assumed ones."""
    history = _one_competition(matches, fixtures, competition)
    if fixtures is not None:
        fixtures = _of_competition(fixtures, history)
    if season is None:
        season = _season_of(fixtures, history)
    season = str(season)
    assumed = 0
    if fixtures is None:
        rows = regular_stage(select(history, "season", season))
        missing = _unlisted(rows, regular_stage(history), season)
        rows, assumed = pd.concat([rows, missing]) if len(missing) else rows, len(missing)
    else:
        rows = _with_fixtures(regular_stage(history[history["season"] == season]), fixtures, season)
    if rows.empty:
        raise DataError(f"Season {season} has no regular-stage match. Choose another season.")
    description = {
        "season": season,
        "competition": history["competition"].iloc[0],
        "remaining": len(still_to_play(rows)),
        "assumed": assumed,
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
            "Say which to simulate with competition= or --competition."
        )
    return select(matches, "competition", names.pop())


def _of_competition(fixtures: pd.DataFrame, history: pd.DataFrame) -> pd.DataFrame:
    """Sources name a competition differently, so its name filters only a list that uses it."""
    same = fixtures["competition"] == history["competition"].iloc[0]
    return regular_stage(fixtures[same] if same.any() else fixtures)


def _season_of(fixtures: pd.DataFrame | None, history: pd.DataFrame) -> str:
    """The latest season, unless `fixtures` begin the next one."""
    seasons = season_order(history)
    if fixtures is None or fixtures.empty:
        return seasons[-1]
    theirs = season_order(fixtures)[-1]
    latest = regular_stage(history[history["season"] == seasons[-1]])
    if not _begin_a_season(fixtures[fixtures["season"] == theirs], latest):
        return seasons[-1]
    return theirs if theirs and theirs not in seasons else f"after {seasons[-1]}"


# No league pauses this long within a season, short of an emergency.
_CLOSE_SEASON = pd.Timedelta(days=45)


def _begin_a_season(fixtures: pd.DataFrame, latest: pd.DataFrame) -> bool:
    results = latest[has_result(latest)]
    if results.empty or len(still_to_play(latest)):
        return False
    coming = _not_yet_played(fixtures, results)
    if _is_single_or_less(pd.concat([results, coming])):
        return False  # Together they fit into one double round robin, however long the pause.
    gap = fixtures["date"].min() - results["date"].max()
    return len(fixtures) >= len(results) if pd.isna(gap) else gap > _CLOSE_SEASON


def _with_fixtures(rows: pd.DataFrame, fixtures: pd.DataFrame, season: str) -> pd.DataFrame:
    results = rows[has_result(rows)]
    if len(fixtures):
        named = fixtures["season"] == season
        fixtures = fixtures[named] if named.any() and fixtures["season"].nunique() > 1 else fixtures
    coming = _not_yet_played(fixtures, results)
    if len(coming) < len(fixtures):
        _log.warning("%d of the fixtures already have a result.", len(fixtures) - len(coming))
    return pd.concat([results, coming.assign(season=season)])


def _not_yet_played(fixtures: pd.DataFrame, results: pd.DataFrame) -> pd.DataFrame:
    """Leave out each fixture that one of `results` accounts for.

    That is a result between the same teams, unless the fixture is unscored and dated after the
    last result. Matches get moved, so dates need not agree.
    """
    past = has_result(fixtures) | (fixtures["date"] <= results["date"].max())
    if _lists_whole_season(fixtures, results):
        past[:] = True
    earlier = fixtures[past].sort_values(["home_score", "date"], kind="stable")
    meetings = results.groupby(SIDES).size().reindex(pd.MultiIndex.from_frame(earlier[SIDES]))
    accounted = earlier.groupby(SIDES).cumcount().to_numpy() < meetings.fillna(0).to_numpy()
    return fixtures.drop(earlier.index[accounted])


def _lists_whole_season(fixtures: pd.DataFrame, results: pd.DataFrame) -> bool:
    """Whether `fixtures` are a full double round robin that began before the last result."""
    teams = len(team_names(fixtures))
    full = len(fixtures) == teams * (teams - 1) and _is_single_or_less(fixtures)
    began = not fixtures["date"].min() > results["date"].max()
    return full and began and len(results) < len(fixtures)


def _is_single_or_less(rows: pd.DataFrame) -> bool:
    """Whether no team hosts another twice."""
    return not rows[rows["status"] != "cancelled"].duplicated(SIDES).any()


def _unlisted(rows: pd.DataFrame, history: pd.DataFrame, season: str) -> pd.DataFrame:
    """The fixtures of a double round robin that `rows` lack, if the league plays one."""
    seasons = season_order(history)
    if rows.empty or not _is_double_round_robin(rows, history, seasons[: seasons.index(season)]):
        if len(rows) and still_to_play(rows).empty:
            _log.warning(
                "Season %s lists no unplayed fixtures and is not a double round robin, so none "
                "were assumed: this is the table as it stands. Give any fixtures that are left.",
                season,
            )
        return rows.iloc[:0]
    missing = _missing_pairs(rows)
    if season != seasons[-1] or missing.empty:
        return rows.iloc[:0]
    _log.warning(
        "Assuming %d fixtures to complete a double round robin in %s.", len(missing), season
    )
    # Weekly from the last date known, in rounds, for the models that drift.
    weeks = 1 + np.random.default_rng(0).permutation(len(missing)) // (len(team_names(rows)) // 2)
    dates = pd.Series(rows["date"].max(), missing.index, rows["date"].dtype)
    dates += pd.to_timedelta(7 * weeks, unit="D")
    same = {"season": season, "competition": rows["competition"].iloc[0]}
    return missing.assign(date=dates, neutral=False, status="", **same)


def _is_double_round_robin(rows: pd.DataFrame, history: pd.DataFrame, earlier: list[str]) -> bool:
    """Whether the season so far fits the pattern, and the earlier ones completed it."""
    if not _is_single_or_less(rows) or team_divisions(rows).nunique() > 1:
        return False
    past = [season for name, season in history.groupby("season") if name in earlier]
    # An earlier season may have been cut short, or lack a match, but not most of its matches.
    return all(_is_single_or_less(s) and len(_missing_pairs(s)) < len(s) for s in past)


def _missing_pairs(rows: pd.DataFrame) -> pd.DataFrame:
    teams = team_names(rows)
    pairs = pd.MultiIndex.from_product([teams, teams], names=SIDES)
    missing = pairs.difference(pd.MultiIndex.from_frame(rows[SIDES])).to_frame(index=False)
    return missing[missing["home"] != missing["away"]]
