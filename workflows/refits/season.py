"""Each player's putting across a folder's tournaments, as one `PlayerRatings` fit has it."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from sportsbayes import data_io, models
from sportsbayes.data_io import DataError
from sportsbayes.data_io.golf.rounds.table import player_names

from ..files.records import file_digest, read_json, write_json
from ..notices import held_notices
from .digests import digest

_SUMMED = ["holes", "putts", "sg_distance", "sg_spatial"]
_FOOTING = ["adjust", "baseline"]
_SKILL = ["skill", "lower", "upper"]
# Seasons without dates are set a year apart, from any day at all.
_FIRST_SEASON = pd.Timestamp("2000-01-01")

_log = logging.getLogger(__name__)


def season_table(files: Sequence[Path], memory: Path) -> pd.DataFrame:
    """A row for each player in the tournaments' `files` of rounds, the most skilled first.

    The table is kept in `memory`, so that a run which changes no tournament fits nothing.
    """
    key, kept = digest(sorted(map(file_digest, files))), read_json(memory)
    if kept.get("key") != key:
        table = _rated(
            pd.concat(map(pd.read_parquet, files), keys=range(len(files))), int(key[:8], 16)
        )
        kept = {
            "key": key,
            "table": table.astype(object).where(table.notna(), None).to_dict("list"),
        }
        write_json(kept, memory)
    table = pd.DataFrame(kept["table"])
    return table.astype(dict.fromkeys(table.filter(regex="^(skill|lower|upper|sg_)"), float))


def _rated(rounds: pd.DataFrame, seed: int) -> pd.DataFrame:
    rounds = rounds.reset_index(0, names="event").reset_index(drop=True)
    rounds["date"] = _dates(rounds)
    rounds = rounds.sort_values("date", kind="stable", ignore_index=True)
    try:
        rounds["player"] = player_names(*rounds[["player", "player_id"]].to_numpy(object).T)
        skill, note = _skill(rounds, seed), ""
    except DataError as error:
        _log.warning("The season's table has no skill. %s", error)
        skill, note = pd.DataFrame(columns=_SKILL, dtype=float), f"No skill: {error}"
    by_player = rounds.groupby("player")
    table = by_player[["player_id", "season"]].last().join(skill[_SKILL])
    table = table.assign(events=by_player["event"].nunique(), rounds=by_player.size())
    table = table.join(by_player[_SUMMED].sum())
    for name in _SUMMED[2:]:
        table[f"{name}_per_round"] = table[name] / table["rounds"]
    footings = rounds[_FOOTING].drop_duplicates()
    table[_FOOTING] = footings.iloc[0].tolist() if len(footings) == 1 else "mixed"
    if len(footings) > 1:
        table[list(table.filter(like="sg_"))] = np.nan
        note += " Tournaments were measured on different footings, so their sums are left out."
    table = table.sort_values(["skill", "sg_spatial_per_round"], ascending=False, kind="stable")
    return table.assign(note=note.strip()).reset_index()


def _dates(rounds: pd.DataFrame) -> pd.Series:
    """The tournaments' own dates if all have them, and otherwise a date for each season."""
    if "date" in rounds and rounds["date"].notna().all():
        return rounds["date"]
    years = rounds["season"].rank(method="dense") - 1
    return _FIRST_SEASON + pd.to_timedelta(365 * years, unit="D")


def _skill(rounds: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Each round's difficulty takes up its field's strength, and whatever its footing was."""
    gains = rounds[["date", "course", "player", "round", "holes", "sg_spatial"]]
    with held_notices():
        table = data_io.read_rounds(gains.assign(tournament=rounds["event"].astype(str)))
    fit = models.PlayerRatings().fit(table, seed=seed, progress=False)
    return fit.ratings().set_index("player")
