"""What makes an event, in a table of rounds."""

import numpy as np
import pandas as pd

from sportsbayes.data_io.errors import DataError, OptionError, listed, option
from sportsbayes.data_io.tables.layouts.rounds import GAINS, SCORES

# A name comes back each year, so the date is part of an event.
EVENT = ["tournament", "date"]
ROUND = [*EVENT, "course", "round"]
MISSED_CUT, WITHDRAWN = "cut", "withdrawn"

_LONGEST_EVENT = pd.Timedelta(days=6)
# Fewer rows than this could be the same by chance.
_LEAST_COPY = 8


def category_of(table: pd.DataFrame, asked: str | None = None) -> str:
    """The column to rate: that `asked` for, else the whole game's, else the only one."""
    found = [name for name in (*SCORES, *GAINS) if name in table and table[name].notna().any()]
    if asked is not None and asked not in found:
        raise OptionError("category", f"is {asked!r}, and the table has only {listed(found)}.")
    usual = [name for name in (*SCORES, "sg_total", "sg_spatial") if name in found]
    if asked is None and not usual and len(found) > 1:
        raise DataError(
            f"The table has {listed(found)}. Say which to rate, as in "
            f"{option('category', found[0])}."
        )
    return asked or (usual or found)[0]


def event_dates(table: pd.DataFrame) -> pd.Series:
    """The first day of each row's event, where a table dates each round by its own day.

    A day continues the event before it if it holds a later round, and no player's round again.
    """
    dates = table["date"].copy()
    days = table[["tournament", "date"]].dropna().drop_duplicates().sort_values("date")
    near = days.groupby("tournament")["date"].diff() <= _LONGEST_EVENT
    for _, rows in table[table["tournament"].isin(days["tournament"][near])].groupby("tournament"):
        first, seen = pd.NaT, set[tuple[str, int]]()
        for day, of_day in rows.groupby("date"):
            played = set(zip(of_day["player"], of_day["round"], strict=True))
            goes_on = day - first <= _LONGEST_EVENT and of_day["round"].max() > 1
            if not (goes_on and seen.isdisjoint(played)):
                first, seen = day, set()
            seen |= played
            dates[of_day.index] = first
    return dates


def copied_rows(table: pd.DataFrame) -> np.ndarray:
    """Which rows are of an event that repeats another of its date, score for score."""
    values = table.filter(["player", "round", *SCORES, *GAINS])
    event = table.groupby(EVENT, dropna=False, sort=False).ngroup().to_numpy()
    rows = pd.DataFrame({"date": table["date"], "hash": pd.util.hash_pandas_object(values, False)})
    events = rows.groupby(event).agg(
        date=("date", "first"), hash=("hash", "sum"), size=("hash", "size")
    )
    return (events.duplicated() & (events["size"] >= _LEAST_COPY)).to_numpy()[event]
