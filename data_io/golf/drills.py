"""Practice sheets that say only whether each putt went in, or how many of several did."""

import re

import numpy as np

from sportsbayes.data_io.limits import MAX_ROWS, check_limit
from sportsbayes.data_io.tables.sheet import Sheet

_MADE = re.compile(r"made|make|holed|in|hit|good|y|yes|true|[\u2713\u2714]")
_MISSED = re.compile(r"miss(ed)?( .*)?|out|n|no|false|short|long|left|right|lip.*|[\u2717\u2718]")
_COUNT = re.compile(r"(\d{1,3})(?:[.,]0)?(?: ?(?:/|of|out of) ?(\d{1,3}))?")


def drill_putts(sheet: Sheet) -> tuple[np.ndarray, np.ndarray]:
    """For each attempt, its row and its putts: 1 if it was made, and 2 if it was missed."""
    made, attempts = sheet.map("made", _outcome, float).reshape(-1, 2).T
    problem = "which is neither made nor missed. Write 1 or 0, yes or no, or a count like 7 of 10."
    sheet.refuse(np.isnan(made), "made", problem)
    if "attempts" in sheet:
        stated = sheet.map("attempts", _outcome, float).reshape(-1, 2)[:, 0]
        attempts = np.where(np.isnan(attempts), stated, attempts)
        sheet.refuse(np.isnan(attempts), "attempts", "which is not a count. Write a whole number.")
    attempts = np.nan_to_num(attempts, nan=1).astype(np.int64)
    problem = "which is more than the attempts. Correct it, or add a column of attempts."
    sheet.refuse(made > attempts, "made", problem)
    check_limit(sheet.name, int(attempts.sum()), MAX_ROWS, "attempts")
    rows = np.repeat(np.arange(len(sheet)), attempts)
    turn = np.arange(len(rows)) - (np.cumsum(attempts) - attempts)[rows]
    return rows, np.where(turn < made[rows], 1, 2)


def _outcome(text: str) -> tuple[float, float]:
    """How many were made, and of how many if the cell says."""
    words = text.lower()
    if found := _COUNT.fullmatch(words):
        return float(found[1]), float(found[2] or "nan")
    return 1 if _MADE.fullmatch(words) else 0 if _MISSED.fullmatch(words) else np.nan, np.nan
