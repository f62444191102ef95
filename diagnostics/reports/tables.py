"""How a DataFrame is shown on a page: as text, with interval bars."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .columns import CHANCE, COLUMNS, LESS_IS_BETTER

# Keeps a page small whatever the data. The page says how many rows it left out.
_MOST_ROWS = 1500


class Column(NamedTuple):
    name: str
    heading: str
    numeric: bool


class Bar(NamedTuple):
    """An interval and its dot, in percent of the cell's width."""

    left: float
    width: float
    dot: float
    sign: str
    text: str


@dataclass(frozen=True)
class Table:
    """Text, row by row. `zero` is where the bars' zero line is, if it is in sight."""

    columns: list[Column]
    rows: list[tuple[str, ...]]
    left_out: int
    bars: list[Bar | None]
    zero: float | None


def lay_out(
    frame: pd.DataFrame, names: Sequence[str] | None = None, bar: str | None = None
) -> Table:
    """Those of the columns `names` that say anything; `bar` names the one that has an interval.

    Columns of chances whose headings depend on the data are named in `attrs`, under `zones` or
    `rounds`.
    """
    shown, columns, cells = still_possible(frame[:_MOST_ROWS]), [], []
    chances = frame.attrs.get("zones", {}) | frame.attrs.get("rounds", {})
    looks = COLUMNS | {name: (heading, CHANCE) for name, heading in chances.items()}
    for name in frame.columns if names is None else names:
        heading, style = looks.get(name, (name.replace("_", " ").capitalize(), ""))
        if name in frame and any(texts := _texts(style, shown[name])):
            columns.append(Column(name, heading, shown[name].dtype.kind in "iuf"))
            cells.append(texts)
    bars, zero = _bars(shown, bar) if bar else ([], None)
    return Table(columns, list(zip(*cells, strict=True)), len(frame) - len(shown), bars, zero)


def percent(chance: float) -> str:
    """A chance, never rounded to impossible or to certain."""
    if pd.isna(chance):
        return ""
    return "<1%" if 0 < chance <= 0.005 else ">99%" if 0.995 <= chance < 1 else f"{chance:.0%}"


def still_possible(table: pd.DataFrame) -> pd.DataFrame:
    """A simulation's table with each 0 or 1 moved a little, unless it is known to be settled."""
    settled: Mapping[str, list[str]] = table.attrs.get("settled", {})
    moved = {
        name: table[name].where(table["team"].isin(teams), table[name].clip(1e-9, 1 - 1e-9))
        for name, teams in settled.items()
        if name in table and "team" in table
    }
    return table.assign(**moved) if moved else table


def _texts(style: str, values: pd.Series) -> list[str]:
    return ["" if pd.isna(value) else _text(style, value) for value in values.tolist()]


def _text(style: str, value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, pd.Timestamp):
        return f"{value:%Y-%m-%d}"
    if not isinstance(value, int | float):
        return str(value)
    usual = ",.0f" if value % 1 == 0 or abs(value) >= 1000 else "z#.4g"
    return percent(value) if style == CHANCE else format(value, style or usual)


def _bars(frame: pd.DataFrame, name: str) -> tuple[list[Bar | None], float | None]:
    ends = np.column_stack([frame[each].to_numpy(float) for each in ("lower", name, "upper")])
    known = ends[~np.isnan(ends)]
    low, high = (known.min(), known.max()) if known.size else (0.0, 0.0)
    span = (high - low) or 1.0
    places, has_zero = (100 * (ends - low) / span).round(1), low < 0 < high
    bars: list[Bar | None] = []
    for (lower, _, upper), (left, dot, right) in zip(ends, places, strict=True):
        above, below = ("bad", "good") if name in LESS_IS_BETTER else ("good", "bad")
        sign = above if lower > 0 else below if upper < 0 else "unsure"
        digits = ".0f" if lower % 1 == upper % 1 == 0 else "z.2f"
        text = f"{lower:{digits}} to {upper:{digits}}"
        bars.append(None if pd.isna(dot) else Bar(left, round(right - left, 1), dot, sign, text))
    return bars, round(-100 * low / span, 1) if has_zero else None
