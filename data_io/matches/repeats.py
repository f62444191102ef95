"""A match that one file lists twice: put off and played later, or entered again by mistake."""

import logging
from collections.abc import Sequence

import numpy as np

from sportsbayes.data_io.errors import counted, listed
from sportsbayes.data_io.tables.columns import Columns, first_repeat, group_codes, origin
from sportsbayes.data_io.tables.sheet import Sheet

logger = logging.getLogger(__name__)


def review_repeats(table: Columns, sheets: Sequence[Sheet]) -> None:
    """Cancel in `table` the postponed rows that have a second date, and point out doubled rows."""
    if replayed := _replayed(table):
        table["status"][replayed] = "cancelled"
        logger.warning(
            "Marked as cancelled, because each is listed again: %s put off (%s).",
            counted(len(replayed), "match"),
            listed((origin(sheets, table, row) for row in replayed), 3),
        )
    rows = np.flatnonzero(~np.isnat(table["date"]) & (table["home_score"] >= 0))
    keys = ("date", "home", "away", "home_score", "away_score", "competition")
    if repeat := first_repeat(*(table[key][rows] for key in keys)):
        first, second = (origin(sheets, table, rows[row]) for row in repeat)
        logger.warning(
            "%s repeats %s. Such rows count twice, as a double-header; if not, delete one.",
            second,
            first,
        )


def _replayed(table: Columns) -> list[int]:
    """Postponed rows that make their teams meet more often than any others in that season."""
    put_off = table["put_off"] & np.isnan(table["home_score"])
    if not put_off.any():
        return []
    season = group_codes(table["competition"], table["season"])
    pairing = group_codes(season, table["home"], table["away"])
    meetings = np.bincount(pairing, table["status"] != "cancelled")
    usual = np.ones(season.max() + 1)
    undisturbed = ~np.isin(pairing, pairing[put_off])
    np.maximum.at(usual, season[undisturbed], meetings[pairing[undisturbed]])
    replayed = []
    for row in np.flatnonzero(put_off).tolist():
        if meetings[pairing[row]] > usual[season[row]]:
            meetings[pairing[row]] -= 1
            replayed.append(row)
    return replayed
