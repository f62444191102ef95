"""A table whose columns have our names and whose cells are still as the user wrote them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from dataclasses import field as default
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sportsbayes.data_io.errors import counted, listed, quoted
from sportsbayes.data_io.tables.account import notice
from sportsbayes.data_io.tables.faults import MOST_LISTED, Fault, report
from sportsbayes.data_io.tables.keep import Keep
from sportsbayes.data_io.tables.layout import Layout

_SPACE = " \0\t\r\n\xa0\u2007\u2009\u202f\u3000\u200b\ufeff"
_TRIM = pc.TrimOptions(_SPACE)  # made once, for a file may have a hundred columns
SHIFTED = (
    "{} lies beyond the last heading. Put quotes around any cell that holds the delimiter, or add "
    "the missing heading."
)


@dataclass(frozen=True)
class Sheet:
    """The cells of one file, which knows how to point the user to any of them."""

    name: str
    layout: Layout
    headings: dict[str, str]
    cells: dict[str, pa.Array]
    rows: np.ndarray
    title: str = ""
    remarks: tuple[tuple[int, str], ...] = ()  # by row: a title, subheadings and footnotes
    header: tuple[str, ...] = ()  # every heading, read or not
    keep: Keep = Keep()
    extras: dict[str, pa.Array] = default(default_factory=dict)  # what `keep` found
    unread: dict[str, pa.Array] = default(default_factory=dict)  # by heading: see `Layout.clues`
    chosen: Mapping[str, str] = default(default_factory=dict)  # the user's `columns`
    vouched: frozenset[str] = frozenset()
    strays: dict[Any, str] = default(default_factory=dict)  # by row: a cell past the headings

    def __contains__(self, field: str) -> bool:
        return field in self.cells

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def is_ours(self) -> bool:
        """Whether a reader wrote this table, so that there is nothing left to infer."""
        output = self.layout.output
        return bool(output) and all(self.headings.get(column) == column for column in output)

    def text(self, field: str) -> pa.Array:
        """A column as text, with '' for a missing cell or column."""
        if field not in self:
            return pa.repeat("", len(self))
        cells = self.cells[field]
        return cells if is_text(cells) else cells.cast(pa.string()).fill_null("")

    def distinct(self, field: str) -> tuple[list[str], np.ndarray]:
        """A column's distinct texts in order of appearance, and which of them each row has."""
        encoded = self.text(field).dictionary_encode()
        return encoded.dictionary.to_pylist(), encoded.indices.to_numpy()

    def map(self, field: str, parse: Callable[[str], Any], dtype: Any = object) -> np.ndarray:
        """`parse` of each cell, called once for each distinct text."""
        if field not in self:
            return np.array([parse("")], dtype=dtype).repeat(len(self))
        texts, codes = self.distinct(field)
        return np.array([parse(text) for text in texts], dtype=dtype)[codes]

    def filled(self, field: str) -> np.ndarray:
        """Which cells of a column hold anything."""
        cells = self.cells[field]
        return pc.binary_length(cells).to_numpy() > 0 if is_text(cells) else flags(cells.is_valid())

    def only(self, keep: np.ndarray) -> "Sheet":
        """The rows where `keep` is true."""
        return self if keep.all() else self.take(np.flatnonzero(keep))

    def take(self, positions: np.ndarray) -> "Sheet":
        """The rows at `positions`."""
        indices = pa.array(positions)
        cells, extras, unread = (
            {name: column.take(indices) for name, column in columns.items()}
            for columns in (self.cells, self.extras, self.unread)
        )
        return replace(self, cells=cells, extras=extras, unread=unread, rows=self.rows[positions])

    def column(self, field: str) -> "Sheet":
        """One column alone, which is cheap to take rows from."""
        cells = {field: self.cells[field]} if field in self else {}
        return replace(self, cells=cells, extras={}, unread={})

    def where(self, position: int) -> str:
        """The file and the row, as the user sees them."""
        return f"{self.name}, row {self.rows[position]}"

    def refuse(self, bad: np.ndarray, field: str, problem: str) -> None:
        """Report the `bad` rows, if any, as a fault. `problem` ends with the remedy."""
        if not bad.any():
            return
        positions, text = np.flatnonzero(bad), self.text(field)
        values = [(self.rows[at], text[at].as_py()) for at in positions[:MOST_LISTED]]
        cells = [(row, quoted(value) if value else "empty") for row, value in values]
        heading = self.headings.get(field) or field
        column = field if heading.lower() == field else f"{field} (column {quoted(heading)})"
        if stray := self.strays and self.strays.get(cells[0][0]):
            problem += f" In that row, {SHIFTED.format(quoted(stray.strip()))}"
        report(Fault(self.name, column, problem, cells, len(positions)))

    def set_aside(self, rows: np.ndarray, thing: str, reason: str) -> "Sheet":
        """The sheet without `rows`, which the user is told of."""
        if rows.any():
            things = counted(rows.sum(), thing)
            notice(f"{self.name}: set aside {things} {reason} (row {listed(self.rows[rows])}).")
        return self.only(~rows)


def is_text(cells: pa.Array) -> bool:
    """Whether cells are text, rather than the numbers, dates or flags of a DataFrame."""
    return isinstance(cells, pa.StringArray | pa.LargeStringArray)


def trimmed(cells: pa.Array | pa.ChunkedArray) -> pa.Array:
    """Text without the spaces around it, and with '' for what is missing."""
    if isinstance(cells, pa.ChunkedArray):
        cells = cells.chunk(0) if cells.num_chunks == 1 else cells.combine_chunks()
    if not is_text(cells):
        return cells
    content = np.frombuffer(cells.buffers()[2] or b"", np.int8)
    if not cells.null_count and content.min(initial=127) > ord(" "):  # most columns are figures
        return cells
    return pc.call_function(
        "utf8_trim", [cells.fill_null("") if cells.null_count else cells], _TRIM
    )


def flags(mask: pa.Array) -> np.ndarray:
    """Arrow's booleans as NumPy's."""
    return mask.to_numpy(zero_copy_only=False)
