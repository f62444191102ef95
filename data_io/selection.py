"""Choosing the rows of one season, competition or tournament."""

from __future__ import annotations

import logging
from typing import TYPE_CHECKING

from sportsbayes.data_io.errors import DataError, InputError, listed, option
from sportsbayes.data_io.tables.names import name_key

if TYPE_CHECKING:
    import pandas as pd

_log = logging.getLogger(__name__)


def select(table: pd.DataFrame, column: str, value: object) -> pd.DataFrame:
    """The rows whose `column` is `value`, whatever its letter case."""
    if column not in table:
        raise InputError(f"These data have no {column} to choose. Leave out {option(column)}.")
    names = table[column].unique()
    rows = table[table[column].isin([n for n in names if name_key(n) == name_key(str(value))])]
    if rows.empty:
        choices = listed(map(repr, names), 40)
        raise DataError(f"There is no {column} {value!r} in the data. Choose from {choices}.")
    return rows


def narrowed(table: pd.DataFrame, **wanted: str | None) -> pd.DataFrame:
    """The rows with each wanted value. A column that holds one value only is given that name."""
    for column, value in wanted.items():
        if value is None:
            continue
        if column in table and table[column].nunique() == 1:
            only = table[column].iloc[0]
            if name_key(only) != name_key(value):
                table = table.assign(**{column: value})
                if only:
                    _log.warning("Calling the only %s, %s, %s.", column, only, value)
        table = select(table, column, value).reset_index(drop=True)
    return table
