"""What a file says of a match beyond its score: shots, expected goals and odds."""

import numpy as np

from sportsbayes.data_io.limits import MAX_SCORE
from sportsbayes.data_io.tables.cells import counts, numbers, parse_numbers
from sportsbayes.data_io.tables.columns import Columns
from sportsbayes.data_io.tables.layouts import BOOKMAKERS
from sportsbayes.data_io.tables.sheet import Sheet

_SHOTS = ("home_shots", "away_shots", "home_on_target", "away_on_target")
_XG = ("home_xg", "away_xg")
_ODDS = ("odds_home", "odds_draw", "odds_away")

# football-data's Pinnacle odds are reported stale from this day, so each average overtakes them.
_PINNACLE_STALE = np.datetime64("2025-07-23")
_BOOKMAKERS_SINCE = tuple(dict.fromkeys(["avgc", "psc", "avg", *BOOKMAKERS]))


def read_evidence(sheet: Sheet, dates: np.ndarray) -> Columns:
    """Those of `EVIDENCE_COLUMNS` that the sheet has."""
    table = {field: counts(sheet, field, MAX_SCORE) for field in _SHOTS if field in sheet}
    for field in filter(sheet.__contains__, _XG):
        table[field] = xg = numbers(sheet, field)
        problem = "which cannot be a team's expected goals. Correct it or leave it empty."
        sheet.refuse((xg < 0) | (xg > MAX_SCORE), field, problem)
    for pair in (_SHOTS[:2], _SHOTS[2:], _XG):
        if table.keys() & set(pair):
            table = {field: np.full(len(sheet), np.nan) for field in pair} | table
    odds = _own_odds(sheet) if any(field in sheet for field in _ODDS) else _best_odds(sheet, dates)
    return table | ({} if odds is None else dict(zip(_ODDS, odds, strict=True)))


def _own_odds(sheet: Sheet) -> np.ndarray:
    odds = np.array([numbers(sheet, field) for field in _ODDS])
    odds[odds == 0] = np.nan
    for field, prices in zip(_ODDS, odds, strict=True):
        sheet.refuse(prices < 1, field, "but decimal odds are at least 1. Convert it, as in 2.50.")
    return odds


def _best_odds(sheet: Sheet, dates: np.ndarray) -> np.ndarray | None:
    """Row by row, the three prices of the first bookmaker that has all three."""
    books = {book for book in BOOKMAKERS if all(book + outcome in sheet for outcome in "hda")}
    if not books:
        return None
    odds = np.full((3, len(sheet)), np.nan)
    stale = dates >= _PINNACLE_STALE
    for wanting, order in ((~stale, BOOKMAKERS), (stale, _BOOKMAKERS_SINCE)):
        for book in filter(books.__contains__, order):
            if not wanting.any():
                break
            prices = np.array([parse_numbers(sheet, book + outcome) for outcome in "hda"])
            usable = wanting & ((prices > 1) & np.isfinite(prices)).all(axis=0)
            odds[:, usable] = prices[:, usable]
            wanting &= ~usable
    return odds
