"""Delimited text: commas, semicolons, tabs or bars, with titles above and ragged rows below."""

import codecs
import io
from collections import Counter
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from sportsbayes.data_io.errors import DataError
from sportsbayes.data_io.formats.grid import HEAD_ROWS, Body, Grid
from sportsbayes.data_io.limits import MAX_COLUMNS, MAX_ROWS, check_limit

_DELIMITERS = "\t;|,"  # a tie goes to the earliest: commas also turn up inside cells
_ENCODINGS = ["utf_8", "cp1252", "utf_16"]
_HEAD_BYTES = 100_000


def as_utf8(name: str, data: bytes) -> bytes:
    """Text as the UTF-8 that Arrow parses. A file that is so already is not copied."""
    if data.isascii() and b"\0" not in data:  # UTF-16 has zeros
        return data
    import charset_normalizer  # Most files need not wait for it.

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
    opening = utf8[:_HEAD_BYTES].removeprefix(codecs.BOM_UTF8)
    if 50 * (np.frombuffer(opening, np.uint8) <= 8).sum() > len(opening):
        raise _not_text(name)
    lines = opening.decode(errors="ignore").encode().splitlines()[:HEAD_ROWS]
    marks = [mark for mark in _DELIMITERS if mark == "," or mark.encode() in b"".join(lines)]
    texts = [_Text(name, utf8, mark, lines) for mark in marks]

    def merit(text: _Text) -> tuple[int, int]:
        widths = Counter(len(row) for row in text.head if len(row) > 1)
        return max(map(recognised, text.head), default=0), max(widths.values(), default=0)

    best = max(texts, key=merit) if len(texts) > 1 else texts[0]
    return Grid(name, best.head, best.body)


class _Text:
    """A text as one delimiter splits it. `head` has the cells of its first `lines`."""

    def __init__(self, name: str, utf8: bytes, delimiter: str, lines: list[bytes]) -> None:
        self.name, self.utf8, self.delimiter = name, utf8, delimiter
        self.head: list[list[str]] = []
        if any(lines):
            guess = Counter(line.count(delimiter.encode()) for line in lines).most_common(1)[0][0]
            table, widths = self._records(b"\n".join([*lines, b""]), guess + 1)
            chunks = [chunk for column in table.columns for chunk in column.chunks]
            cells = pa.chunked_array(chunks, pa.string()).combine_chunks().to_pylist()
            self.head = [cells[row :: len(table)][:width] for row, width in enumerate(widths)]

    def body(self, header: int, positions: list[int]) -> Body:
        """The chosen columns below the header, and then any that lie past the last heading."""
        line_count = self.utf8.count(b"\n") or self.utf8.count(b"\r")
        line_count += not self.utf8.endswith((b"\n", b"\r"))
        check_limit(self.name, line_count, MAX_ROWS, "rows")
        # Parse at the rows' usual width, so that few of them take the slow way round.
        widths = Counter(len(row) for row in self.head[header:] if len(row) > 1)
        width = max([*(usual for usual, _ in widths.most_common(1)), max(positions) + 1])
        unwanted = frozenset(range(len(self.head[header]))).difference(positions)
        table, _ = self._records(self.utf8, width, unwanted)
        lines = np.arange(line_count) + 1
        if len(table) != line_count:
            lines = self._first_lines(width, line_count)
        return table[header + 1 :].columns, lines[header + 1 :]

    def _records(
        self, text: bytes, width: int, unwanted: frozenset[int] = frozenset()
    ) -> tuple[pa.Table, np.ndarray]:
        """The records and their widths. Those of another `width` are padded and parsed again."""
        table, ragged = self._parse(text, width, unwanted)
        if not ragged:
            return table, np.full(len(table), width)
        widest = max(width, *(row.actual_columns for row in ragged))
        padded = [row.text + self.delimiter * (widest - row.actual_columns) for row in ragged]
        mended, _ = self._parse("\n".join([*padded, ""]).encode(), widest, unwanted)
        ragged = ragged[: len(mended)]  # a last record whose quote stays open cannot be padded
        places = [row.number - 1 for row in ragged]
        widths = np.full(len(table) + len(ragged), width)
        widths[places] = [row.actual_columns for row in ragged]
        order = np.argsort([*np.delete(np.arange(len(widths)), places), *places])
        return pa.concat_tables([table, mended], promote_options="default").take(order), widths

    def _parse(
        self, text: bytes, width: int, unwanted: frozenset[int]
    ) -> tuple[pa.Table, list[arrow_csv.InvalidRow]]:
        """The records that are `width` cells wide, and the others."""
        check_limit(self.name, width, MAX_COLUMNS, "columns")
        ragged = []

        def set_apart(row: arrow_csv.InvalidRow) -> str:
            ragged.append(row)
            return "skip"

        names = [str(position) for position in range(width)]
        wanted = [name for position, name in enumerate(names) if position not in unwanted]
        try:
            table = arrow_csv.read_csv(
                pa.BufferReader(text),
                arrow_csv.ReadOptions(use_threads=False, column_names=names),
                arrow_csv.ParseOptions(
                    delimiter=self.delimiter,
                    newlines_in_values=True,
                    ignore_empty_lines=False,
                    invalid_row_handler=set_apart,
                ),
                arrow_csv.ConvertOptions(
                    include_columns=wanted, column_types=dict.fromkeys(wanted, pa.string())
                ),
            )
        except pa.ArrowInvalid as error:  # a record is longer than Arrow's block of 1 MB
            raise _bad_quote(self.name) from error
        return table, ragged

    def _first_lines(self, width: int, line_count: int) -> np.ndarray:
        """The line on which each record starts. A stray quote must not swallow the rows below."""
        table, _ = self._records(self.utf8, width)
        columns = [column.fill_null("") for column in table.columns]
        line_end = "\n" if b"\n" in self.utf8 else "\r"
        breaks = np.array([pc.count_substring(column, line_end).to_numpy() for column in columns])
        lines = np.concatenate([[1], 1 + np.cumsum(1 + breaks.sum(axis=0))])
        offset = 0
        for record, position in np.argwhere(breaks.T).tolist():
            written = columns[position][record].as_py().replace('"', '""')
            offset = self.utf8.find(f'"{written}"'.encode(), offset)
            if offset < 0:
                raise _bad_quote(f"{self.name}, row {lines[record]}")
        if lines[-1] <= line_count:
            raise _bad_quote(f"{self.name}, row {lines[-1]}")
        return lines[:-1]


def _bad_quote(where: str) -> DataError:
    return DataError(f'{where}: a quotation mark (") is never closed. Close it or remove it.')
