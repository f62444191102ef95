"""The field of an event to forecast, with any rounds that it has played."""

import os
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np
import pandas as pd

from sportsbayes.data_io.errors import DataError, listed, option, quoted
from sportsbayes.data_io.formats.sources import open_sources, parsing
from sportsbayes.data_io.formats.wildcards import only_match
from sportsbayes.data_io.golf.rounds.events import EVENT
from sportsbayes.data_io.golf.rounds.table import entries_of, has_value
from sportsbayes.data_io.tables.account import notice
from sportsbayes.data_io.tables.columns import group_codes, origin, renamed, to_frame
from sportsbayes.data_io.tables.header import Renaming, read_sheets
from sportsbayes.data_io.tables.layout import heading_key
from sportsbayes.data_io.tables.layouts.rounds import FIELD, LEADERBOARD, ROUND_COLUMNS, ROUNDS
from sportsbayes.data_io.tables.names import Aliases, name_key, one_slip_apart


def read_field(
    source: Any,
    *,
    known: Collection[str] = (),
    columns: Renaming = None,
    aliases: Aliases = None,
    dayfirst: bool | None = None,
) -> pd.DataFrame:
    """Read the players of one event: names, a file with one to a line, or a table of rounds.

    Names take the spelling of those `known`, and a field with none of them is refused. The table
    is that of `read_rounds`, but a player who has yet to play has a row, of round 0.
    """
    sheets = read_sheets(_with_heading(source), (LEADERBOARD, ROUNDS, FIELD), columns)
    for sheet in sheets:
        if sheet.layout is ROUNDS and "round" not in sheet:
            raise DataError(
                f"{sheet.name} has scores but does not say of which rounds. Give them as R1, R2 "
                "and so on, or add a column round. For a forecast from the start, give only names."
            )
    table = entries_of(sheets, aliases, dayfirst)
    table["round"] = np.where(has_value(table), table["round"], 0)
    if (events := group_codes(*(table[key] for key in EVENT))).any():
        raise DataError(
            f"{origin(sheets, table, int(events.argmax()))} is of another event than the first "
            "row. Give one event's field."
        )
    spelling = {name_key(name): name for name in known}
    names = pd.unique(table["player"])
    new = [name for name in names if name_key(name) not in spelling]
    if spelling and len(new) == len(names):
        raise DataError(
            f"{origin(sheets, table, 0)}: nobody in this field, such as {quoted(names[0])}, has a "
            f"round in the data, where names are like {quoted(next(iter(known)))}. Spell them "
            f"alike, or give {option('aliases')}."
        )
    found = {name: spelling.get(name_key(name), name) for name in names}
    absent = set(known) - set(found.values())
    if slips := [f"{a} and {b}" for a in new for b in sorted(absent) if one_slip_apart(a, b)]:
        notice(f"If they are one player, join with {option('aliases')}: {listed(slips)}.")
    table["player"] = renamed(table["player"], found)
    # A blank round beside played ones says nothing.
    rows = to_frame(table, ROUND_COLUMNS)
    return rows.drop_duplicates(["player", "round"], keep="last", ignore_index=True)


def _with_heading(source: Any) -> Any:
    """Bare names, in Python or in a file, as a table."""
    if isinstance(source, str | os.PathLike):
        (grid, *_), *_ = open_sources(only_match(source), lambda row: 0)
        cells = [[cell for cell in row if cell.strip()] for row in grid.head]
        if any(len(row) > 1 or {*map(heading_key, row)} & FIELD.headings for row in cells):
            return source
        with parsing(grid.name):
            (names,), _ = grid.body(-1, [0])
        return pd.DataFrame({"player": names.to_pylist()})
    if isinstance(source, pd.DataFrame) or not isinstance(source, Iterable):
        return source
    names = list(source)
    are_files = all(isinstance(name, pd.DataFrame) or _is_file(name) for name in names)
    return names if names and are_files else pd.DataFrame({"player": names}, dtype=str)


def _is_file(name: object) -> bool:
    return isinstance(name, os.PathLike) or "://" in str(name) or os.path.isfile(str(name))  # noqa: PTH113
