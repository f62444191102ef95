"""A table whose columns have our names and whose cells are still as the user wrote them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from dataclasses import field as default
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sportsbayes.data_io.errors import DataError, quoted
from sportsbayes.data_io.tables.keep import Keep
from sportsbayes.data_io.tables.layout import Layout

_SPACE = " \0\t\r\n\xa0\u2007\u2009\u202f\u3000\u200b\ufeff"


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

    def __contains__(self, field: str) -> bool:
        return field in self.cells

    def __len__(self) -> int:
        return len(self.rows)

    @property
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
        texts, codes = self.distinct(field)
        return np.array([parse(text) for text in texts], dtype=dtype)[codes]

    def filled(self, field: str) -> np.ndarray:
        """Which cells of a column hold anything."""
        cells = self.cells[field]
        return pc.binary_length(cells).to_numpy() > 0 if is_text(cells) else flags(cells.is_valid())

    def only(self, keep: np.ndarray) -> "Sheet":
        """The rows where `keep` is true."""
        if keep.all():
            return self
        mask = pa.array(keep)
        cells = {field: column.filter(mask) for field, column in self.cells.items()}
        extras = {name: column.filter(mask) for name, column in self.extras.items()}
        return replace(self, cells=cells, extras=extras, rows=self.rows[keep])

    def where(self, position: int) -> str:
        """The file and the row, as the user sees them."""
        return f"{self.name}, row {self.rows[position]}"

    def refuse(self, bad: np.ndarray, field: str, problem: str) -> None:
        """Raise `DataError` for the first `bad` row, if any. `problem` ends with the remedy."""
        if not bad.any():
            return
        first, count = int(bad.argmax()), int(bad.sum())
        value = self.text(field)[first].as_py()
        heading = self.headings.get(field) or field
        column = field if heading.lower() == field else f"{field} (column {quoted(heading)})"
        others = f" {count:,} rows have this fault." if count > 1 else ""
        shown = quoted(value) if value else "empty"
        raise DataError(f"{self.where(first)}: {column} is {shown}, {problem}{others}")


def is_text(cells: pa.Array) -> bool:
    """Whether cells are text, rather than the numbers, dates or flags of a DataFrame."""
    return pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type)


def trimmed(cells: pa.Array | pa.ChunkedArray) -> pa.Array:
    """Text without the spaces around it, and with '' for what is missing."""
    if isinstance(cells, pa.ChunkedArray):
        cells = cells.combine_chunks()
    return pc.utf8_trim(cells.fill_null(""), _SPACE) if is_text(cells) else cells


def flags(mask: pa.Array) -> np.ndarray:
    """Arrow's booleans as NumPy's."""
    return mask.to_numpy(zero_copy_only=False)
