"""Which rows of a match table serve which purpose."""

import logging

import numpy as np
import pandas as pd

from sportsbayes.data_io import DataError, is_totals, season_order

SIDES = ["home", "away"]
SCORES = ["home_score", "away_score"]
CHANCES = ["p_home", "p_draw", "p_away"]

_log = logging.getLogger(__name__)


def has_result(matches: pd.DataFrame) -> pd.Series:
    """Whether each row has a final score, a forfeit's included."""
    return matches["home_score"].notna() & (matches["status"] != "cancelled")


def still_to_play(matches: pd.DataFrame) -> pd.DataFrame:
    """The fixtures that have no score and are not cancelled."""
    return matches[matches["home_score"].isna() & (matches["status"] != "cancelled")]


def scored_in_play(matches: pd.DataFrame) -> pd.DataFrame:
    """The rows that a likelihood uses: no forfeits, and without the goal given for a shoot-out."""
    played = matches[has_result(matches) & (matches["status"] != "forfeit")]
    scores = played[SCORES].to_numpy(np.int64, copy=True)
    shoot_out = (played["status"] == "shootout").to_numpy() & (np.ptp(scores, axis=1) == 1)
    scores[shoot_out] = scores[shoot_out].min(axis=1, keepdims=True)
    return played.assign(home_score=scores[:, 0], away_score=scores[:, 1])


def regular_stage(matches: pd.DataFrame) -> pd.DataFrame:
    """The rows that count in standings."""
    return matches[matches["stage"].isin(["regular", ""])] if "stage" in matches else matches


def team_names(table: pd.DataFrame) -> pd.Index:
    """Every team in a table of matches or of totals, sorted."""
    names = table["team"] if is_totals(table) else pd.concat([table[side] for side in SIDES])
    return pd.Index(sorted(names.unique()), name="team")


def team_divisions(table: pd.DataFrame) -> pd.Series:
    """Each team's latest division. Empty if the table names none."""
    if is_totals(table):
        named = table.reindex(columns=["team", "division"])
    else:
        rows = table.sort_values("date", kind="stable").reset_index(drop=True)
        sides = (rows.reindex(columns=[side, f"{side}_division"]) for side in SIDES)
        named = pd.concat(side.set_axis(["team", "division"], axis=1) for side in sides)
        named = named.sort_index(kind="stable")
    named = named[named["division"].notna() & (named["division"] != "")]
    return named.groupby("team")["division"].last().astype(str)


def connected_groups(teams: int, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Number the sets of teams that the pairs connect, from 1, the largest first."""
    from scipy.sparse import coo_array, csgraph

    links = coo_array((np.ones(len(first)), (first, second)), shape=(teams, teams))
    labels = csgraph.connected_components(links, directed=False)[1]
    by_size = np.argsort(-np.bincount(labels), kind="stable")
    return np.argsort(by_size)[labels] + 1


def latest_season(table: pd.DataFrame) -> pd.DataFrame:
    """The rows of the last season that has a result, with a notice if that leaves any out."""
    if is_totals(table) or table["season"].nunique() < 2:
        return table
    season = last_played_season(table)
    latest = table[table["season"] == season].reset_index(drop=True)
    _log.warning(
        "Using %s, the latest of %d seasons to have results (%d of %d rows).",
        *(season, table["season"].nunique(), len(latest), len(table)),
    )
    return latest


def last_played_season(matches: pd.DataFrame) -> str:
    """The name of the last season that has a result."""
    results = matches[has_result(matches)]
    if results.empty:
        raise DataError("No match has a score yet. Add a file of played matches.")
    return season_order(results)[-1]
