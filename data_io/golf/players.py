"""One name and one number for each golfer."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pandas as pd

from sportsbayes.data_io.errors import DataError, counted, listed, option, quoted
from sportsbayes.data_io.tables.columns import (
    Columns,
    factorize,
    first_rows,
    group_codes,
    origin,
    rows_by_group,
)
from sportsbayes.data_io.tables.names import (
    differ_by_a_label,
    name_key,
    one_spelling,
    pairs_one_slip_apart,
)
from sportsbayes.data_io.tables.sheet import Sheet

_FEWEST_HOLES = 6


def identify_players(table: Columns, sheets: Sequence[Sheet], aliases: Mapping[str, str]) -> None:
    """One spelling for each player. The name stands in for a missing number, and back."""
    if "player" not in table:
        return
    written, ids = table["player"], table.get("player_id")
    table["player"] = one_spelling(written, aliases)
    if ids is None:
        return
    unnumbered = (ids == "") | (ids == written)
    ids = np.where(unnumbered, table["player"], ids)
    if unnumbered.any() and not unnumbered.all():
        ids[unnumbered] = _numbers_by_name(table, sheets, unnumbered)
    codes = group_codes(ids)
    names = np.where(table["player"] == "", ids, table["player"])
    table["player_id"], table["player"] = ids, names[first_rows(codes)][codes]


def _numbers_by_name(table: Columns, sheets: Sequence[Sheet], unnumbered: np.ndarray) -> np.ndarray:
    """The number that other rows give to each of these names, or else the name."""
    names = pd.Series(table["player"][unnumbered])
    numbers = pd.Series(table["player_id"]).groupby(np.where(unnumbered, "", table["player"]))
    numbers = numbers.unique().drop("")
    for at in np.flatnonzero(names.map(numbers.map(len)) > 1)[:1]:
        raise DataError(
            f"{origin(sheets, table, np.flatnonzero(unnumbered)[at])}: {quoted(names[at])} has no "
            f"number, and elsewhere players {listed(numbers[names[at]])} both have that name. "
            "Say which it is in a player_id column."
        )
    return names.map(numbers.map(min)).fillna(names).to_numpy(object)


def refuse_misspelt(table: Columns, sheets: Sequence[Sheet], trusted: Collection[str]) -> None:
    """Refuse a name that plays just the holes of an event that another, one slip away, lacks."""
    fresh = np.array([not sheet.is_ours for sheet in sheets])[table["sheet"]]
    doubtful = fresh & (table["player_id"] == table["player"])
    players, names = factorize(table["player"])
    if not doubtful.any() or not (pairs := pairs_one_slip_apart(names)):
        return
    alike, rows = np.array(pairs), np.flatnonzero(table["hole"] > 0)
    event = group_codes(table["season"][rows], table["tournament"][rows])
    for positions in rows_by_group(event):
        own = rows[positions]
        greens = group_codes(table["round"][own], table["hole"][own])
        played = np.zeros((len(names), greens.max() + 1), dtype=bool)
        played[players[own], greens] = True
        counts, rounds = played.sum(axis=1), table["round"][own][first_rows(greens)]
        present = alike[counts[alike].all(axis=1)]
        for pair in present[~played[present].all(axis=1).any(axis=1)]:
            rare, common = sorted(pair, key=counts.__getitem__)
            first = own[np.argmax(players[own] == rare)]
            labelled = differ_by_a_label(names[rare], names[common])
            if (
                doubtful[first]
                and name_key(names[rare]) not in trusted
                and _fills_gap(played[rare], played[common], rounds, labelled)
            ):
                where = origin(sheets, table, first)
                raise _question(where, names[rare], names[common], counts[rare])


def _fills_gap(rare: np.ndarray, common: np.ndarray, rounds: np.ndarray, labelled: bool) -> bool:
    """Whether the two make up whole rounds. Names with other initials must share the round."""
    if labelled and (rare.sum() > 2 or not np.isin(rounds[rare], rounds[common]).all()):
        return False
    both = rare | common
    return common.sum() >= _FEWEST_HOLES and both[np.isin(rounds, rounds[both])].mean() >= 0.8


def _question(where: str, rare: str, common: str, holes: int) -> DataError:
    return DataError(
        f"{where}: {quoted(rare)} plays {counted(holes, 'hole')} that {quoted(common)} lacks. If "
        f"they are one player, correct the name, or join them with {option('aliases')}, a table "
        f"with the row {rare},{common}. If they are two, give it the row {rare},{rare}."
    )
