"""Columns of the data as terms of a log rate."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from sportsbayes.data_io.errors import DataError, listed, option

# The variable that holds each covariate's effect for one standard deviation of its column.
EFFECT = "covariate_effect"
_NAMING = ("date", "home", "away", "player", "round", "hole")


@dataclass(frozen=True)
class Covariates:
    """Each covariate's columns, one for each side of a row, and their mean and sd when fitted."""

    columns: dict[str, tuple[str, ...]]
    sides: int
    mean: np.ndarray
    sd: np.ndarray

    @classmethod
    def of(cls, names: Sequence[str], table: pd.DataFrame, sides: Sequence[str] = ()) -> Self:
        """With `sides`, a name is a column that acts on all of them, or has a column for each."""
        columns = {name: _columns(name, table, sides) for name in names}
        width = max(1, len(sides))
        values = _values(columns, table, width).reshape(len(table) * width, -1)
        for name, spread in zip(columns, np.ptp(values, axis=0), strict=True):
            if not spread:
                raise DataError(
                    f"The covariate {name!r} is the same in every row, so the data say nothing of "
                    f"its effect. Leave it out of {option('covariates')}."
                )
        return cls(columns, width, values.mean(axis=0), values.std(axis=0))

    def __len__(self) -> int:
        return len(self.columns)

    def standardised(self, table: pd.DataFrame) -> np.ndarray:
        """(row, side, covariate), in standard deviations from the fitted rows' mean."""
        return (_values(self.columns, table, self.sides) - self.mean) / self.sd

    def typical(self) -> dict[str, float]:
        """The value of each column at which it has no effect."""
        pairs = zip(self.columns.values(), self.mean.tolist(), strict=True)
        return {column: mean for columns, mean in pairs for column in columns}


def row_name(table: pd.DataFrame, position: int) -> str:
    """A row as its user would find it: by its number from 1, and by who played."""
    row, label = table.iloc[position], table.index[position]
    cells = {name: row[name] for name in _NAMING if name in table and pd.notna(row[name])}
    about = ", ".join(
        f"{name} {cell:%Y-%m-%d}" if name == "date" else f"{name} {cell}"
        for name, cell in cells.items()
    )
    return f"Row {label + 1} (index {label}{', ' if about else ''}{about})"


def _columns(name: str, table: pd.DataFrame, sides: Sequence[str]) -> tuple[str, ...]:
    paired = tuple(f"{side}_{name}" for side in sides)
    if not paired or not all(column in table for column in paired):
        return (name,)
    if name in table:
        raise DataError(
            f"The covariate {name!r} could be the column {name!r} or the pair {listed(paired)}. "
            "Rename or drop one of them."
        )
    return paired


def _values(columns: dict[str, tuple[str, ...]], table: pd.DataFrame, sides: int) -> np.ndarray:
    values = np.empty((len(table), sides, len(columns)))
    for k, names in enumerate(columns.values()):
        values[..., k] = np.column_stack([_numbers(name, table) for name in names])
    return values


def _numbers(name: str, table: pd.DataFrame) -> np.ndarray:
    if table.empty:
        return np.empty(0)
    if name not in table:
        raise DataError(
            f"{row_name(table, 0)}: there is no column {name!r}, which this model takes as a "
            "covariate. Add it."
        )
    numbers = pd.to_numeric(table[name].astype(object), errors="coerce").to_numpy(
        float, na_value=np.nan
    )
    if (bad := ~np.isfinite(numbers)).any():
        cell = table[name].iloc[bad.argmax()]
        found = "missing" if pd.isna(cell) or cell == "" else f"{str(cell)!r}, not a finite number"
        others = f" {bad.sum():,} rows have this fault." if bad.sum() > 1 else ""
        raise DataError(
            f"{row_name(table, int(bad.argmax()))}: the covariate {name!r} is {found}. "
            f"Give it a number, or leave the row out.{others}"
        )
    return numbers
