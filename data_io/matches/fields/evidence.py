"""Shots and expected goals. A figure that cannot be right is set aside, and the match stays."""

import numpy as np

from sportsbayes.data_io.errors import counted, listed, quoted
from sportsbayes.data_io.tables.account import notice
from sportsbayes.data_io.tables.cells import MISSING, parse_numbers
from sportsbayes.data_io.tables.columns import Columns
from sportsbayes.data_io.tables.faults import MOST_LISTED
from sportsbayes.data_io.tables.sheet import Sheet

_SIDES = ("home", "away")
_MOST_SHOTS = 200


def read_evidence(sheet: Sheet, scores: np.ndarray) -> Columns:
    """Both sides' shots, shots on target and xG, as far as the sheet has them."""
    usual_score = scores[scores >= 0].mean() if (scores >= 0).any() else _MOST_SHOTS
    table: Columns = {}
    for kind in ("shots", "on_target", "xg"):
        fields = [f"{side}_{kind}" for side in _SIDES]
        if not any(field in sheet for field in fields):
            continue
        values = np.array([parse_numbers(sheet, field) for field in fields])
        if kind == "xg":
            most = 4 * usual_score + 6
        else:
            usual = np.median(values[values >= 0]) if (values >= 0).any() else 0
            most = min(4 * usual + 15, _MOST_SHOTS + 4 * usual_score)
        bad = (values < 0) | (values > most) | ((values > np.floor(values)) & (kind != "xg"))
        if kind == "on_target" and "home_shots" in table:
            bad |= values > np.array([table[f"{side}_shots"] for side in _SIDES])
        for field, own, wrong in zip(fields, values, bad, strict=True):
            wrong |= unreadable(sheet, field, own)
            name_impossible(sheet, wrong, [field])
        values[:, bad.any(axis=0)] = np.nan
        table |= zip(fields, values, strict=True)
    return table


def unreadable(sheet: Sheet, field: str, values: np.ndarray) -> np.ndarray:
    """Which cells hold something that did not become a finite number."""
    bad = ~np.isfinite(values)
    if field not in sheet or not bad.any() or not (bad := bad & sheet.filled(field)).any():
        return np.zeros(len(sheet), dtype=bool)
    bad[bad] = sheet.column(field).only(bad).map(field, lambda t: t.lower() not in MISSING, bool)
    return bad


def name_impossible(sheet: Sheet, bad: np.ndarray, fields: list[str]) -> None:
    """Tell the user which cells of `fields` were set aside."""
    if not bad.any():
        return
    fields = [field for field in fields if field in sheet]
    texts = [sheet.text(field) for field in fields]
    rows = [
        f"row {sheet.rows[at]} ({', '.join(quoted(text[at].as_py()) for text in texts)})"
        for at in np.flatnonzero(bad)[:MOST_LISTED]
    ]
    notice(
        f"{sheet.name}: set aside impossible {listed(sheet.headings[field] for field in fields)} "
        f"in {counted(bad.sum(), 'match')}: {', '.join(rows)}."
    )
