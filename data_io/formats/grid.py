"""The shape that every file format is brought to, before anyone knows which row is the header."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from sportsbayes.data_io.limits import MAX_COLUMNS, MAX_ROWS, check_limit

HEAD_ROWS = 50
VOUCHED = "vouched_names"  # in the `attrs` of a reader's table, for when it is read again

type Body = tuple[list[pa.Array | pa.ChunkedArray], np.ndarray]


@dataclass(frozen=True)
class Grid:
    """One table of raw cells.

    `head` holds the rows that may be the header. `body(header, positions)` gives the cells of the
    chosen columns below that row, and the number by which the user knows each row.
    """

    name: str
    head: list[list[str]]
    body: Callable[[int, list[int]], Body]
    numbered_head: bool = True
    title: str = ""
    vouched: frozenset[str] = frozenset()  # names that the user has said are no slips


def grid_of_rows(name: str, rows: Sequence[Sequence[object]]) -> Grid:
    """A grid over equally long rows of Python values, such as a worksheet's."""
    check_limit(name, len(rows), MAX_ROWS, "rows")

    def body(header: int, positions: list[int]) -> Body:
        below = rows[header + 1 :]
        cells = [_texts(row[position] for row in below) for position in positions]
        return cells, np.arange(len(below)) + header + 2

    return Grid(name, [[_text(cell) for cell in row] for row in rows[:HEAD_ROWS]], body)


def grid_of_frame(name: str, frame: pd.DataFrame, title: str = "") -> Grid:
    """A grid over a DataFrame, whose rows go by their index. Named index levels are columns too."""
    check_limit(name, len(frame), MAX_ROWS, "rows")
    check_limit(name, frame.shape[1], MAX_COLUMNS, "columns")
    rows = frame.index.to_numpy()
    levels = [level for level in frame.index.names if level is not None and level not in frame]
    if levels:
        frame = frame.reset_index(levels, allow_duplicates=True)
    columns = [column for _, column in frame.items()]

    def body(_header: int, positions: list[int]) -> Body:
        return [_cells(columns[position]) for position in positions], rows

    headings = [_text(label[-1] if isinstance(label, tuple) else label) for label in frame.columns]
    return Grid(name, [headings], body, False, title, frozenset(frame.attrs.get(VOUCHED, ())))


def _cells(column: pd.Series) -> pa.Array | pa.ChunkedArray:
    if isinstance(column.dtype, pd.DatetimeTZDtype):
        column = column.dt.tz_localize(None)
    if column.dtype.kind not in "iufbM" and not isinstance(column.dtype, pd.StringDtype):
        return _texts(column)
    return pa.array(column.array, from_pandas=True)


def _texts(values: Iterable[object]) -> pa.Array:
    return pa.array([_text(value) for value in values], pa.string())


def _text(value: object) -> str:
    if isinstance(value, str):
        return value.encode(errors="replace").decode()
    if isinstance(value, list | tuple | np.ndarray):  # a score such as [2, 1]
        return "-".join(map(_text, value))
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if pd.isna(value) is True:
        return ""
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
