"""Choosing the rows of one season, competition or tournament."""

from __future__ import annotations

import logging
from typing import TYPE_CHECKING

from .errors import DataError, InputError, listed, option
from .tables.names import name_key

if TYPE_CHECKING:
    import pandas as pd

_log = logging.getLogger(__name__)


def select(table: pd.DataFrame, *, rename: bool = False, **wanted: object) -> pd.DataFrame:
    """The rows with each wanted value that is not `None`, whatever its case.

    With `rename`, a column that holds one value only is given the wanted one.
    """
    for column, value in wanted.items():
        if value is None:
            continue
        if column not in table:
            raise InputError(f"This table has no {column} to choose. Leave out {option(column)}.")
        found = {name_key(name): name for name in table[column].unique()}
        if (name := found.get(name_key(str(value)))) is not None:
            table = table[table[column] == name].reset_index(drop=True)
        elif rename and len(found) == 1:
            if only := table[column].iloc[0]:
                _log.warning("Calling the only %s, %s, %s.", column, only, value)
            table = table.assign(**{column: str(value)})
        else:
            choices = listed(map(repr, found.values()), 40)
            raise DataError(f"There is no {column} {value!r}. Choose from {choices}.")
    return table
