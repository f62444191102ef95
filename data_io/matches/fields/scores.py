"""Scores, in two columns or in one."""

import re

import numpy as np

from sportsbayes.data_io.limits import MAX_SCORE
from sportsbayes.data_io.matches.fields.words import plain, state_of
from sportsbayes.data_io.tables.cells import MISSING, counts, parse_numbers
from sportsbayes.data_io.tables.sheet import Sheet

_UNPLAYED = MISSING | {
    *("p", "pp", "p-p", "p - p", "p:p", "ppd", "pst", "postp", "postp.", "postponed"),
    *("match postponed", "a-a", "a - a", "abd", "aban", "abandoned", "suspended"),
    *("c-c", "canc", "canc.", "cancelled", "canceled", "void"),
    *("v", "v.", "vs", "vs.", "x", ":", "-:-", "- : -", "?-?", "tba", "tbc", "tbd"),
    *("scheduled", "not played", "not started", "unplayed", "upcoming"),
}
_SCORE = re.compile(r"'?(?:\(\d+\) ?)?(\d{1,9}) ?[-:x] ?(\d{1,9})\*?( ?[(\[a-z][^\n]*)?", re.ASCII)
_ASIDE = re.compile(r"\d ?[-:] ?\d|^\[|^p$")  # a second score, a footnote, or P for penalties
_TIME = re.compile(r"\d\d?:[0-5]\d\b.*")
_SURE_TIME = re.compile(r"(0\d:\d\d|\d\d?:0\d|\d\d?:\d\d ?([ap]\.?m|uhr|h))\b.*")
_TIME_OR_SCORE = re.compile(r"(1\d|2[0-3]):[1-5][05]")
_SCORE_AS_TIME = re.compile(r"\d\d?:0[1-46-9]\b.*")
_LOW_SCORING_TOTAL = 10  # in a sport whose usual match has fewer, 15:30 is not a score


def read_scores(sheet: Sheet) -> tuple[np.ndarray, np.ndarray]:
    """Both sides' final scores as (side, match), and which of them came after extra time."""
    two = score_field(sheet) == "home_score"
    scores = np.array(_from_two_columns(sheet) if two else _from_one_column(sheet, "score"))
    if "other_score" in sheet:
        scores = np.where(np.isnan(scores), _from_one_column(sheet, "other_score"), scores)
    later = read_pair(sheet, "after_extra_time")
    went_on = (later >= scores).all(axis=0)
    return np.where(went_on, later, scores), went_on


def score_field(sheet: Sheet) -> str:
    """The column in which a word may stand for the score."""
    return "home_score" if "home_score" in sheet and "away_score" in sheet else "score"


def read_pair(sheet: Sheet, name: str) -> np.ndarray:
    """A second score, such as a shoot-out's, as (side, match). Anything else in it is NaN."""
    if name in sheet:
        return sheet.map(name, lambda text: _numbers(plain(text)), float).reshape(-1, 2).T
    return np.array([parse_numbers(sheet, f"{side}_{name}") for side in ("home", "away")])


def _numbers(text: str) -> tuple[str | float, ...]:
    found = _SCORE.fullmatch(text)
    return found.groups()[:2] if found else (np.nan, np.nan)


def state_beside(text: str) -> str:
    """What a remark after a score says of the match, as in "1-0 (live)": see `state_of`."""
    found = _SCORE.fullmatch(plain(text))
    remark = (found[3] or "").strip(" ()") if found else ""
    if _ASIDE.search(remark):
        return ""
    state = state_of(remark)
    return "" if state == "unknown" and not re.search(r"[^\W\d]{4}", remark) else state


def _from_two_columns(sheet: Sheet) -> tuple[np.ndarray, np.ndarray]:
    home = counts(sheet, "home_score", MAX_SCORE, _UNPLAYED)
    away = counts(sheet, "away_score", MAX_SCORE, _UNPLAYED)
    problem = "but the other team has a score. Give both scores, or neither if it is unplayed."
    sheet.refuse(np.isnan(home) & ~np.isnan(away), "home_score", problem)
    sheet.refuse(np.isnan(away) & ~np.isnan(home), "away_score", problem)
    return home, away


def _from_one_column(sheet: Sheet, field: str) -> tuple[np.ndarray, np.ndarray]:
    texts, codes = sheet.distinct(field)
    texts = [plain(text) for text in texts]
    scores = np.array([_numbers(text) for text in texts], float).reshape(-1, 2)
    unread = np.isnan(scores[:, 0]) & np.array([text not in _UNPLAYED for text in texts], bool)
    times = _kick_offs(sheet, field, texts, codes, scores.sum(axis=1))
    scores[times], unread[times] = np.nan, False
    sheet.refuse(
        unread[codes],
        field,
        "which is not a score. Write two whole numbers like 2-1, or nothing if it is unplayed. "
        "If a spreadsheet turned scores into dates, format the column as text.",
    )
    too_high = (scores > MAX_SCORE).any(axis=1)[codes]
    sheet.refuse(too_high, field, f"which is past the limit of {MAX_SCORE:,}. Correct it.")
    return scores[codes, 0], scores[codes, 1]


def _kick_offs(
    sheet: Sheet, field: str, texts: list[str], codes: np.ndarray, totals: np.ndarray
) -> np.ndarray:
    """Which `texts` are times of day, which fixture lists put where the score will be."""

    def are(pattern: re.Pattern[str]) -> np.ndarray:
        return np.array([bool(pattern.fullmatch(text)) for text in texts], bool)

    if any(re.match(r"\d+ ?- ?\d", text) for text in texts):
        return are(_TIME)
    problem = "which looks like a score that a spreadsheet made a time. Format the column as text."
    sheet.refuse(are(_SCORE_AS_TIME)[codes], field, problem)
    sure, either = are(_SURE_TIME), are(_TIME_OR_SCORE)
    results = totals[codes][(~sure & ~either & (totals >= 0))[codes]]
    if np.median(results) < _LOW_SCORING_TOTAL if len(results) else sure.any():
        return sure | either
    if sure.any() or not len(results):
        problem = "which could be a score or a time. Write scores like 15-10, and no times."
        sheet.refuse(either[codes], field, problem)
    return sure
