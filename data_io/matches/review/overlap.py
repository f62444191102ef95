"""Files that overlap: a match that two of them hold counts once."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np
import pandas as pd

from sportsbayes.data_io.errors import counted
from sportsbayes.data_io.tables.account import notice
from sportsbayes.data_io.tables.columns import Columns, group_codes, origin, select
from sportsbayes.data_io.tables.sheet import Sheet


def align_labels(table: Columns) -> None:
    """One name for a competition or season that files call differently, or leave unnamed."""
    names, sheet = table["competition"], table["sheet"]
    played = np.flatnonzero(~np.isnat(table["date"]) & ~np.isnan(table["home_score"]))
    keys = [table[key][played] for key in ("date", "home", "away", "home_score", "away_score")]
    for rows in _shared(group_codes(*keys), sheet[played]):
        first, *others = played[rows]
        for other, labels in product(others, (names, table["season"])):
            if sheet[other] != sheet[first] and "" != labels[first] != labels[other]:
                alike = (names == names[other]) & (labels == labels[other])
                labels[alike & (sheet == sheet[other])] = labels[first]
    _name_unnamed_competitions(table)


def _name_unnamed_competitions(table: Columns) -> None:
    """A file that names no competition joins the one in which most of its teams play."""
    names, sheet = table["competition"], table["sheet"]
    for unnamed in np.unique(sheet[names == ""]):
        rows = (sheet == unnamed) & (names == "")
        teams = {*table["home"][rows], *table["away"][rows]}
        elsewhere = (names != "") & (sheet != unnamed)
        members = {
            (name, team)
            for side in ("home", "away")
            for name, team in zip(names[elsewhere], table[side][elsewhere], strict=True)
            if team in teams
        }
        for name, count in Counter(name for name, _ in sorted(members)).most_common(1):
            if 2 * count > len(teams):
                names[rows] = name


def merge_overlaps(table: Columns, sheets: Sequence[Sheet]) -> Columns:
    """Keep each match once, in its first place, with whatever any of its copies knows."""
    pairing = group_codes(table["competition"], table["home"], table["away"])
    day = group_codes(pairing, table["date"])
    same_day = list(_shared(day, table["sheet"]))
    if not same_day:
        return table
    merger = _Merger(table, _overlapping(table, day))
    for rows in same_day:
        merger.merge_same_day(rows)
    for rows in same_day:
        merger.merge_corrected(rows, sheets)
    if merger.overlapping.any():
        for rows in _shared(group_codes(pairing, table["season"]), table["sheet"]):
            merger.merge_moved(rows)
    if merger.keep.all():
        return table
    repeated = counted((~merger.keep).sum(), "match")
    notice(f"Counted once: {repeated} that an earlier file holds too.")
    return select(table, merger.keep)


def _overlapping(table: Columns, day: np.ndarray) -> np.ndarray:
    """(sheet, sheet): whether they share a dated match, or half of the smaller's undated ones."""
    from scipy.sparse import csr_array

    sheet, dated, played = table["sheet"], ~np.isnat(table["date"]), table["home_score"] >= 0
    result = group_codes(day, table["home_score"], table["away_score"])

    def shared(codes: np.ndarray, ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
        shape = sheet.max() + 1, len(codes)
        first, second = (csr_array((1 * rows, (sheet, codes)), shape) for rows in (ours, theirs))
        return (first @ second.T).toarray()

    sizes = np.bincount(sheet)
    overlap = shared(result, dated & played, dated & played) + shared(day, dated & ~played, dated)
    undated = shared(result, ~dated & played, ~dated & played)
    either = (overlap + overlap.T > 0) | (2 * undated >= np.minimum.outer(sizes, sizes))
    return either & ~np.eye(len(sizes), dtype=bool)


def _shared(codes: np.ndarray, sheet: np.ndarray) -> Iterator[np.ndarray]:
    """The rows of each group that more than one sheet has a part in."""
    order = np.argsort(codes, kind="stable")
    edges = np.flatnonzero(np.diff(codes[order], prepend=-1, append=-1))
    starts, stops = edges[:-1], edges[1:]
    mixed = sheet[order[starts]] != sheet[order[stops - 1]]
    return (order[start:stop] for start, stop in zip(starts[mixed], stops[mixed], strict=True))


class _Merger:
    """Folds later copies of a match into the first. Two rows of one sheet are never one match."""

    def __init__(self, table: Columns, overlapping: np.ndarray) -> None:
        self.table, self.overlapping = table, overlapping
        self.sheet = table["sheet"].tolist()
        self.keep = np.ones(len(self.sheet), dtype=bool)
        self.holders: dict[int, set[int]] = {}
        self.sheet_start = pd.Series(table["date"]).groupby(table["sheet"]).min().to_numpy()

    def merge_same_day(self, rows: np.ndarray) -> None:
        """Equal results pair off first, so that a fixture cannot take a double-header's place."""
        for among in (rows[self.table["home_score"][rows] >= 0], rows):
            for first, later in self._candidates(among):
                if self._agree(first, later):
                    self._fold(first, later)

    def merge_moved(self, rows: np.ndarray) -> None:
        """Merge a fixture played on another day, and a result that a time zone moved by one."""
        date = self.table["date"]
        for first, later in self._candidates(rows):
            if self._played(first) and self._played(later):
                near = abs(date[first] - date[later]) <= np.timedelta64(1, "D")
                same = near and self._agree(first, later)
            else:
                fixture, other = (later, first) if self._played(first) else (first, later)
                same = date[other] >= self.sheet_start[self.sheet[fixture]]
            if same:
                self._fold(first, later)

    def merge_corrected(self, rows: np.ndarray, sheets: Sequence[Sheet]) -> None:
        """Two results on one day, where neither file has both, are a score and its correction."""
        table = self.table
        for first, later in self._candidates(rows):
            if np.isnat(table["date"][first]):
                return
            one, other = (
                "{:.0f}-{:.0f} in ".format(*self._score(row)) + origin(sheets, table, row)
                for row in (first, later)
            )
            notice(
                f"{table['home'][first]} v {table['away'][first]} ends {one}, and {other}. The "
                "file given last is used; if this was a double-header, list both games in one file."
            )
            table["home_score"][first] = table["away_score"][first] = np.nan
            self._fold(first, later)

    def _candidates(self, rows: np.ndarray) -> Iterator[tuple[int, int]]:
        """Pairs of rows, both still kept, of which no sheet holds both."""
        kept = rows[self.keep[rows]].tolist()
        for position, first in enumerate(kept, start=1):
            for later in kept[position:] if self.keep[first] else ():
                if (
                    self.keep[later]
                    and self.overlapping[self.sheet[first], self.sheet[later]]
                    and self._holders(first).isdisjoint(self._holders(later))
                ):
                    yield first, later

    def _fold(self, first: int, later: int) -> None:
        newly_played = self._played(later) and not self._played(first)
        for name, column in self.table.items():
            blank = column[first] != column[first] or (
                column.dtype.kind in "Ob" and not column[first]
            )
            if blank or (newly_played and name in ("date", "status")):
                column[first] = column[later]
        self._holders(first).update(self.holders.pop(later))
        self.keep[later] = False

    def _holders(self, row: int) -> set[int]:
        return self.holders.setdefault(row, {self.sheet[row]})

    def _score(self, row: int) -> tuple[float, float]:
        return self.table["home_score"][row], self.table["away_score"][row]

    def _played(self, row: int) -> bool:
        return bool(self.table["home_score"][row] >= 0)

    def _agree(self, first: int, later: int) -> bool:
        both_played = self._played(first) and self._played(later)
        return not both_played or self._score(first) == self._score(later)
