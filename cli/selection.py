"""Choosing the rows that `--season`, `--competition` and `--tournament` name."""

from __future__ import annotations

import logging
from typing import TYPE_CHECKING

from sportsbayes import data_io
from sportsbayes.data_io.errors import InputError, listed

if TYPE_CHECKING:
    import pandas as pd

_log = logging.getLogger(__name__)


def choose(table: pd.DataFrame, **wanted: str | None) -> pd.DataFrame:
    """The rows with each wanted value. Where a column holds one value only, it is renamed."""
    for column, value in wanted.items():
        if value is None:
            continue
        if column not in table:
            raise InputError(f"Season totals have no {column} to choose. Leave out --{column}.")
        found = {data_io.name_key(name): name for name in table[column].unique()}
        if (name := found.get(data_io.name_key(value))) is not None:
            table = table[table[column] == name].reset_index(drop=True)
        elif len(found) == 1:
            if only := table[column].iloc[0]:
                _log.warning("Calling the only %s, %s, %s.", column, only, value)
            table = table.assign(**{column: value})
        else:
            choices = listed(map(repr, found.values()), 40)
            raise data_io.DataError(f"There is no {column} {value!r}. Choose from {choices}.")
    return table
