"""Columns that are the user's own, carried through a reader beside ours."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from sportsbayes.data_io.errors import DataError, listed, quoted
from sportsbayes.data_io.tables.cells import MISSING, clean_label, parse_numbers
from sportsbayes.data_io.tables.columns import EXTRA, Columns
from sportsbayes.data_io.tables.keep import forms
from sportsbayes.data_io.tables.layouts import OWN_COLUMNS
from sportsbayes.data_io.tables.sheet import Sheet

_TRUTHS = {"true": 1.0, "false": 0.0}


def extra_columns(table: pd.DataFrame) -> list[str]:
    """The columns of a reader's table that are not the reader's own."""
    own = OWN_COLUMNS[kind_of(table)]
    return [name for name in table.columns if name not in own]


def kind_of(table: pd.DataFrame) -> str:
    """Which kind of reader a table came from: 'putts', 'matches' or 'totals'."""
    return max(OWN_COLUMNS, key=lambda kind: len(set(OWN_COLUMNS[kind]) & set(table.columns)))


def carry_extras(table: Columns, sheets: Sequence[Sheet], derived: Iterable[str] = ()) -> None:
    """Add the sheets' kept columns to their stacked `table`, as numbers where they all are.

    A sheet need not have those that the table has, or that will be `derived` from it.
    """
    own = table.keys() & set(OWN_COLUMNS[sheets[0].layout.kind])
    for sheet in sheets:
        _refuse_missing(sheet, own.union(derived, (key[1:] for key in table if key[0] == EXTRA)))
    starts = np.cumsum([0, *map(len, sheets)])
    rows = starts[table["sheet"]] + table["position"]
    for name in dict.fromkeys(name for sheet in sheets for name in sheet.extras):
        if name not in own:
            views = [replace(sheet, cells=sheet.extras).column(name) for sheet in sheets]
            values = _values(views, name)[rows]
            given = np.array([name in sheet.extras for sheet in sheets])[table["sheet"]]
            table[EXTRA + name] = np.where(given, values, table.get(EXTRA + name, values))


def _refuse_missing(sheet: Sheet, own: set[str]) -> None:
    for name in sheet.keep.required:
        options = forms(name, sheet.layout.kind)
        if not any(own.union(sheet.extras).issuperset(form) for form in options):
            wanted = ", nor both ".join(listed(map(quoted, form)) for form in options)
            headings = listed((quoted(heading) for heading in sheet.header if heading), 60)
            raise DataError(
                f"{sheet.name} has no column {wanted}. The headings are {headings}. "
                "Add the column, or correct its name."
            )


def _values(sheets: Sequence[Sheet], name: str) -> np.ndarray:
    parts = []
    for sheet in sheets:
        values = parse_numbers(sheet, name)
        unread = np.isnan(values)
        words = sheet.only(unread).map(name, str.lower)
        if not set(words) <= MISSING | _TRUTHS.keys():
            return np.concatenate([sheet.map(name, clean_label) for sheet in sheets])
        values[unread] = [_TRUTHS.get(word, np.nan) for word in words]
        parts.append(values)
    return np.concatenate(parts)
