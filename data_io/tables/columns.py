"""Tables under construction: plain arrays by name, far cheaper to work on than a DataFrame."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from sportsbayes.data_io.tables.sheet import Sheet

type Columns = dict[str, np.ndarray]

_TEXT = pd.api.types.pandas_dtype("str")
EXTRA = "+"  # marks a column of the user's, whose name may be one that we work with


def constant(text: str, count: int) -> np.ndarray:
    """A column of one label."""
    column = np.empty(count, dtype=object)
    column.fill(text)
    return column


def stack(parts: Sequence[Columns]) -> Columns:
    """One table from a part for each sheet, with each row's origin in `sheet` and `position`."""
    sizes = [len(next(iter(part.values()))) for part in parts]
    kinds = {name: column.dtype for part in parts for name, column in part.items()}
    table = {}
    for name, dtype in kinds.items():
        blank = {"O": "", "f": np.nan, "M": "NaT"}.get(dtype.kind, 0)
        table[name] = np.concatenate(
            [
                part[name] if name in part else np.full(size, blank, dtype)
                for part, size in zip(parts, sizes, strict=True)
            ]
        )
    table["sheet"] = np.repeat(np.arange(len(parts)), sizes)
    table.setdefault("position", np.concatenate([np.arange(size) for size in sizes]))
    return table


def origin(sheets: Sequence[Sheet], table: Columns, row: int) -> str:
    """The file and row that a row of a stacked table came from."""
    return sheets[table["sheet"][row]].where(table["position"][row])


def select(table: Columns, rows: np.ndarray) -> Columns:
    """Some rows of a table."""
    return {name: column[rows] for name, column in table.items()}


def group_codes(*keys: np.ndarray) -> np.ndarray:
    """Number the distinct combinations of `keys` from 0, in order of appearance."""
    codes = np.zeros(len(keys[0]), dtype=np.int64)
    for key in keys:
        key_codes, values = factorize(key)
        if len(values) > 1:
            alone = not codes.any()
            codes = key_codes if alone else pd.factorize(codes * len(values) + key_codes)[0]
    return codes


def factorize(column: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """As pandas does it, but hashing only the first of each run of a label such as the season."""
    if column.dtype != object or len(column) < 2 or column[0] != column[1]:
        return pd.factorize(column, use_na_sentinel=False)
    starts = np.flatnonzero(np.append(True, column[1:] != column[:-1]))
    codes, values = pd.factorize(column[starts], use_na_sentinel=False)
    return np.repeat(codes, np.diff(starts, append=len(column))), values


def rows_by_group(codes: np.ndarray) -> list[np.ndarray]:
    """The rows of each of `group_codes`' groups."""
    sizes = np.bincount(codes)
    return np.split(np.argsort(codes, kind="stable"), np.cumsum(sizes)[:-1])[: len(sizes)]


def first_rows(codes: np.ndarray) -> np.ndarray:
    """The row at which each of `group_codes`' groups first appears."""
    return np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))


def first_repeat(*keys: np.ndarray) -> tuple[int, int] | None:
    """The first two rows that agree in all of `keys`, if there are any."""
    codes = group_codes(*keys)
    repeats = np.flatnonzero(codes != np.arange(len(codes)))
    return (int(codes[repeats[0]]), int(repeats[0])) if len(repeats) else None


def renamed(column: np.ndarray, names: Mapping[str, str]) -> np.ndarray:
    """A column of labels, with those in `names` replaced."""
    codes, distinct = factorize(column)
    return np.array([names.get(name, name) for name in distinct], dtype=object)[codes]


def _texts(column: np.ndarray) -> pd.api.extensions.ExtensionArray:
    texts = pa.array(column, pa.large_string(), from_pandas=False)
    return pd.arrays.ArrowStringArray(texts, dtype=_TEXT)


def to_frame(table: Columns, order: Iterable[str]) -> pd.DataFrame:
    """The columns in `order` that the table has, then the user's, as a reader returns them."""
    names = [*filter(table.__contains__, order), *(key for key in table if key.startswith(EXTRA))]
    columns = {name.removeprefix(EXTRA): table[name] for name in names}
    return pd.DataFrame(
        {
            name: _texts(column) if column.dtype == object else column
            for name, column in columns.items()
        },
        copy=False,
    )
