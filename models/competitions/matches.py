"""Which rows of a match table serve which purpose."""

import logging
from collections.abc import Collection, Iterable, Sequence

import numpy as np
import pandas as pd

from sportsbayes.data_io import DataError, is_totals, season_order

SIDES = ["home", "away"]
SCORES = ["home_score", "away_score"]
FACTORS = ["home_factor", "away_factor"]
CHANCES = ["p_home", "p_draw", "p_away"]

_log = logging.getLogger(__name__)


def has_result(matches: pd.DataFrame) -> pd.Series:
    """Whether each row has a final score, a forfeit's included."""
    return matches["home_score"].notna() & (matches["status"] != "cancelled")


def still_to_play(matches: pd.DataFrame) -> pd.DataFrame:
    """The fixtures that have no score, and were neither cancelled nor decided without one."""
    return matches[matches["home_score"].isna() & (matches["status"] == "")]


def went_to(matches: pd.DataFrame, side: str) -> np.ndarray:
    """Whether the source says that the `side` won each match's shoot-out."""
    return (text_of(matches, "winner") == side).to_numpy()


def text_of(matches: pd.DataFrame, column: str) -> pd.Series:
    """A column that only some sources have, with '' for what is missing."""
    return matches.get(column, pd.Series("", matches.index)).fillna("").astype(str).rename(column)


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


def appearances(matches: pd.DataFrame) -> pd.Series:
    """How many rows each team is in, the most first."""
    return pd.concat([matches[side] for side in SIDES]).value_counts()


def respelt(
    matches: pd.DataFrame, spellings: Iterable[Sequence[str]], known: Collection[str]
) -> pd.DataFrame:
    """`matches`, with each of a team's `spellings` changed to the first of them that is `known`."""
    # Where several are known, the earlier overrides the later.
    renaming = {
        old: new for names in spellings for new in names[::-1] if new in known for old in names
    }
    return matches.assign(**{side: matches[side].replace(renaming) for side in SIDES})


def team_groups(matches: pd.DataFrame) -> pd.Series:
    """Each team's group in a tournament. Empty unless every team keeps to one group."""
    groups = text_of(matches, "group")
    if is_totals(matches) or (groups == "").any():
        return pd.Series(dtype=str)
    by_team = pd.concat([groups.set_axis(matches[side]) for side in SIDES]).groupby(level=0)
    return by_team.first() if (by_team.nunique() == 1).all() else pd.Series(dtype=str)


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
    # By union-find, since importing SciPy's graphs takes as long as a small fit.
    root, first, second = np.arange(teams), np.asarray(first, int), np.asarray(second, int)
    while (apart := root[first] != root[second]).any():
        # Hang the greater root of each pair under the lesser, and then flatten the trees.
        ends = root[first[apart]], root[second[apart]]
        np.minimum.at(root, np.maximum(*ends), np.minimum(*ends))
        while (root != root[root]).any():
            root = root[root]
    labels = np.unique(root, return_inverse=True)[1]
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
