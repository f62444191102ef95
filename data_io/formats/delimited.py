"""Delimited text: commas, semicolons, tabs or bars, with titles above and ragged rows below."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice

import charset_normalizer
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from sportsbayes.data_io.errors import DataError, quoted
from sportsbayes.data_io.formats.grid import HEAD_ROWS, Body, Grid
from sportsbayes.data_io.limits import MAX_COLUMNS, MAX_ROWS, check_limit

_DELIMITERS = "\t;|,"  # a tie goes to the earliest: commas also turn up inside cells
_ENCODINGS = ["utf_8", "cp1252", "utf_16"]
_HEAD_CHARACTERS = 100_000


def as_utf8(name: str, data: bytes) -> bytes:
    """Text as the UTF-8 that Arrow parses. A file that is so already is not copied."""
    # A table of names from many lands looks like noise, so none is turned away for that.
    readings = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=1.0)
    best = min(readings, key=lambda reading: reading.encoding != "utf_8", default=None)
    if best is None:
        raise _not_text(name)
    return data if best.encoding == "utf_8" else str(best).encode()


def as_stream(utf8: bytes) -> io.TextIOWrapper:
    """UTF-8 as a stream of text."""
    return io.TextIOWrapper(io.BytesIO(utf8), "utf-8-sig")


def _not_text(name: str) -> DataError:
    return DataError(
        f"{name} is binary, or text in an encoding that cannot be read. "
        "Save it as CSV (UTF-8), Excel, Parquet or JSON."
    )


def grid_of_text(name: str, utf8: bytes, recognised: Callable[[list[str]], int]) -> Grid:
    """Split text at the delimiter that brings out the most `recognised` headings."""
    opening = as_stream(utf8).read(_HEAD_CHARACTERS)
    if 50 * len(re.findall("[\0-\x08]", opening)) > len(opening):
        raise _not_text(name)
    heads = {
        delimiter: list(islice(csv.reader(io.StringIO(opening), delimiter=delimiter), HEAD_ROWS))
        for delimiter in _DELIMITERS
        if delimiter in opening or delimiter == ","
    }

    def merit(delimiter: str) -> tuple[int, int]:
        widths = Counter(len(row) for row in heads[delimiter] if len(row) > 1)
        return max(map(recognised, heads[delimiter]), default=0), max(widths.values(), default=0)

    delimiter = max(heads, key=merit) if len(heads) > 1 else ","
    return Grid(name, heads[delimiter], _Text(name, utf8, delimiter, heads[delimiter]).body)


@dataclass(frozen=True)
class _Text:
    name: str
    utf8: bytes
    delimiter: str
    head: list[list[str]]

    def body(self, header: int, positions: list[int]) -> Body:
        headings = len(self.head[header])
        # Parse at the rows' usual width, so that few of them take the slow way round.
        widths = Counter(len(row) for row in self.head[header:] if row)
        width = max(widths.most_common(1)[0][0], max(positions) + 1)
        check_limit(self.name, max(width, headings), MAX_COLUMNS, "columns")
        line_count = self.utf8.count(b"\n") or self.utf8.count(b"\r")
        line_count += not self.utf8.endswith((b"\n", b"\r"))
        check_limit(self.name, line_count, MAX_ROWS, "rows")
        wanted = [*positions, *range(headings, width)]
        table, ragged = self._parse(width, wanted)
        record_count = len(table) + len(ragged)
        lines = np.arange(record_count) + 1 if record_count == line_count else self._record_lines()
        if len(lines) != record_count:
            raise self._bad_quote(self.name)
        if ragged:
            table = self._with_ragged(table, ragged, lines, header, wanted)
        table, lines = table[header + 1 :], lines[header + 1 :]
        for surplus in table.columns[len(positions) :]:
            filled = pc.not_equal(pc.utf8_trim_whitespace(surplus), "")
            if (row := pc.index(filled, True).as_py()) >= 0:
                raise self._too_wide(lines[row], surplus[row].as_py())
        return table.columns[: len(positions)], lines

    def _parse(self, width: int, positions: list[int]) -> tuple[pa.Table, dict[int, str]]:
        """The records that are `width` cells wide, and the text of the others by their position."""
        ragged: dict[int, str] = {}

        def set_apart(row: arrow_csv.InvalidRow) -> str:
            ragged[row.number - 1] = row.text
            return "skip"

        names = [str(position) for position in range(width)]
        table = arrow_csv.read_csv(
            pa.BufferReader(self.utf8),
            arrow_csv.ReadOptions(column_names=names, use_threads=False),
            arrow_csv.ParseOptions(
                delimiter=self.delimiter,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_apart,
            ),
            arrow_csv.ConvertOptions(
                include_columns=[names[position] for position in positions],
                column_types=dict.fromkeys(names, pa.string()),
            ),
        )
        return table, ragged

    def _with_ragged(
        self,
        table: pa.Table,
        ragged: dict[int, str],
        lines: np.ndarray,
        header: int,
        positions: list[int],
    ) -> pa.Table:
        width = len(self.head[header])
        rows = []
        for record, text in ragged.items():
            cells = next(csv.reader([text], delimiter=self.delimiter))
            surplus = "".join(cells[width:]).strip()
            if surplus and record > header and not cells[0].startswith("#"):
                raise self._too_wide(lines[record], surplus)
            rows.append([cells[at] if at < len(cells) else "" for at in positions])
        mended = pa.table(list(map(list, zip(*rows, strict=True))), schema=table.schema)
        records = np.concatenate([np.delete(np.arange(len(lines)), list(ragged)), list(ragged)])
        return pa.concat_tables([table, mended]).take(np.argsort(records))

    def _record_lines(self) -> np.ndarray:
        """The line on which each record starts. A stray quote must not swallow the rows below."""
        reader = csv.reader(as_stream(self.utf8), delimiter=self.delimiter, strict=True)
        starts = [1]
        try:
            starts.extend(reader.line_num + 1 for _ in reader)
        except csv.Error as error:
            raise self._bad_quote(f"{self.name}, row {starts[-1]}") from error
        return np.array(starts[:-1])

    def _too_wide(self, line: int, surplus: str) -> DataError:
        return DataError(
            f"{self.name}, row {line}: {quoted(surplus)} lies beyond the last heading. Put quotes "
            f"around any cell that holds {self.delimiter!r}, or add the missing heading."
        )

    @staticmethod
    def _bad_quote(where: str) -> DataError:
        return DataError(f'{where}: a quotation mark (") is never closed. Close it or remove it.')
