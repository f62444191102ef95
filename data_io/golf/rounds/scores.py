"""Cells of scores, as strokes or to par, and the marks that stand in their place."""

import re

import numpy as np
import pandas as pd

from sportsbayes.data_io.errors import option
from sportsbayes.data_io.golf.rounds.events import MISSED_CUT, WITHDRAWN
from sportsbayes.data_io.tables.cells import MISSING, parse_numbers, refuse_unread
from sportsbayes.data_io.tables.sheet import Sheet, is_text

_MARKS = dict.fromkeys(["cut", "mc", "mdf", "missed cut"], MISSED_CUT) | dict.fromkeys(
    ["wd", "w/d", "dq", "dsq", "dnf", "dns", "ret", "rtd", "nr", "withdrawn", "disqualified"],
    WITHDRAWN,
)
_BLANKS = MISSING | _MARKS.keys()
_LEVEL = ("e", "even", "level")
_SIGNED = re.compile("[-+\N{MINUS SIGN}\N{EN DASH}]\\s*\\d")

# Nobody has gone round 18 holes in fewer strokes, so from here a number is not to par.
_FEWEST_STROKES = 55
_MOST_STROKES = 200
_MOST_UNDER_PAR = 20
# A column whose middle value is below this is to par. Nine holes take more strokes.
_TO_PAR_BELOW = 25
# Against the middle score of the same round: a lower share is no whole round.
_LEAST_SHARE, _MOST_OVER = 0.7, 70


def statuses(sheet: Sheet) -> np.ndarray:
    """Each row's mark, from whichever column has one, or ''."""
    found = np.full(len(sheet), "", dtype=object)
    for field in sheet.cells.keys() - {"player", "player_id", "tournament", "course"}:
        if is_text(sheet.cells[field]) and not field.endswith("_course"):
            found = np.maximum(found, sheet.map(field, lambda text: _MARKS.get(text.lower(), "")))
    return found


def numbers_or_level(sheet: Sheet, field: str) -> np.ndarray:
    """A column of scores, with 0 for E, and NaN for a blank or a mark."""
    values = np.array(parse_numbers(sheet, field))
    values[sheet.map(field, lambda text: text.lower() in _LEVEL, bool)] = 0
    refuse_unread(sheet, field, values, frozenset(_BLANKS))
    return values


def are_to_par(values: np.ndarray) -> bool:
    known = values[~np.isnan(values)]
    return bool(len(known)) and float(np.median(known)) < _TO_PAR_BELOW


def check_to_par(sheet: Sheet, field: str, values: np.ndarray) -> None:
    """Refuse numbers that are no round's score to par."""
    impossible = (values < -_MOST_UNDER_PAR) | (values > _MOST_STROKES)
    sheet.refuse(impossible, field, "which is not one round's score to par. Correct it.")
    sheet.refuse(
        (values >= _FEWEST_STROKES) & ~impossible,
        field,
        "which is a count of strokes among scores to par. Write all in one way: to par, or as "
        "strokes in a column headed score.",
    )


def checked_strokes(
    sheet: Sheet, field: str, values: np.ndarray, rounds: np.ndarray, withdrew: np.ndarray
) -> np.ndarray:
    """`values`, without the unfinished last rounds of those who `withdrew` after them.

    `rounds` numbers the rows that share a round. Any other impossible count is refused.
    """
    marked = sheet.map(
        field, lambda text: bool(_SIGNED.match(text)) or text.lower() in _LEVEL, bool
    )
    middle = pd.Series(values).groupby(rounds).transform("median").to_numpy()
    least = pd.Series(values).mask(withdrew).groupby(rounds).transform("min").to_numpy()
    too_few = values < np.clip(_LEAST_SHARE * middle, _TO_PAR_BELOW - 7, _FEWEST_STROKES)
    unfinished = withdrew & ~marked & (too_few | (values < least))
    sheet.set_aside(unfinished, "round", "that a player left unfinished")
    mixed = ~unfinished & (marked | (values <= 0))
    sheet.refuse(
        mixed, field, "which is a score to par among counts of strokes. Write all in one way."
    )
    too_many = values > np.minimum(middle + _MOST_OVER, _MOST_STROKES)
    sheet.refuse(
        (too_few | too_many) & ~unfinished & ~mixed,
        field,
        "which is not one round's strokes. Correct it or, if the column is to par, say so with "
        f"{option('columns', {'to_par': 'HEADING'})}.",
    )
    return np.where(unfinished, np.nan, values)
