"""Scores, and how each match ended."""

import logging
import re
import unicodedata

import numpy as np

from sportsbayes.data_io.errors import counted, listed
from sportsbayes.data_io.limits import MAX_SCORE
from sportsbayes.data_io.tables.cells import MISSING, counts
from sportsbayes.data_io.tables.columns import Columns
from sportsbayes.data_io.tables.sheet import Sheet

logger = logging.getLogger(__name__)

_DASHES = str.maketrans("\u2010\u2011\u2012\u2013\u2014\u2212", "------")
_STATUS_WORDS = {
    "cancelled": re.compile(r"\b(cancell?ed|canc|void(ed)?|annulled|c-c)\b"),
    "forfeit": re.compile(r"\b(forfeit(ed)?|(?<!penalty )(?<!kick )awarded|awd|walkover|w/o|ff)\b"),
    "shootout": re.compile(r"^so$|\d ?\(?so\b|/so\b|\bshoot-? ?out|\bpens?\b|\bpenalties|^\(\d+\)"),
    "overtime": re.compile(r"\b(\d?ot|overtime|a\.?e\.?t|extra time)\b"),
}
_PUT_OFF = frozenset(
    {"p", "pp", "p-p", "p - p", "p:p", "ppd", "pst", "postp", "postp.", "postponed"}
    | {"match postponed", "a-a", "a - a", "abd", "aban", "abandoned", "suspended"}
)
_UNPLAYED = (
    MISSING
    | _PUT_OFF
    | {
        *("c-c", "canc", "canc.", "cancelled", "canceled", "void"),
        *("v", "v.", "vs", "vs.", "x", ":", "-:-", "- : -", "?-?", "tba", "tbc", "tbd"),
        *("scheduled", "not played", "not started", "unplayed", "upcoming"),
    }
)
_SCORE = re.compile(
    r"'?(?:\(\d+\) ?)?(\d{1,9}) ?[-:x] ?(\d{1,9})\*?(?: ?[(\[a-z][^\n]*)?", re.ASCII
)
_TIME = re.compile(r"\d\d?:[0-5]\d\b.*")
_SURE_TIME = re.compile(r"(0\d:\d\d|\d\d?:0\d|\d\d?:\d\d ?([ap]\.?m|uhr|h))\b.*")
_TIME_OR_SCORE = re.compile(r"(1\d|2[0-3]):[1-5][05]")
_SCORE_AS_TIME = re.compile(r"\d\d?:0[1-46-9]\b.*")
_LOW_SCORING_TOTAL = 10  # in a sport whose usual match has fewer, 15:30 is not a score

_HIGH_SCORING_TOTAL = 20  # in a sport whose usual match has this many points, 1-0 is not played


def read_scores(sheet: Sheet, competition: np.ndarray) -> Columns:
    """`home_score`, `away_score`, `status`, and which matches are `put_off` to another day."""
    if "home_score" in sheet and "away_score" in sheet:
        home, away = _from_two_columns(sheet)
        written_in = "home_score"
    else:
        home, away = _from_one_column(sheet, "score")
        written_in = "score"
    if "other_score" in sheet:
        home, away = np.where(np.isnan(home), _from_one_column(sheet, "other_score"), (home, away))
    status = _status(sheet, written_in, margin=home - away)
    total = home + away
    unplayed = (status == "cancelled") & (total >= 0)
    if "status" in sheet:
        pending = sheet.map("status", lambda text: text != "" and _plain(text) in _UNPLAYED, bool)
        unplayed |= pending & (total == 0)
    if not sheet.is_ours:
        high = _high_scoring(sheet, total, competition) & (status == "")
        unplayed |= high & (total == 0)
        status[high & (total == 1)] = "forfeit"
        _notice(sheet, high & (total == 1), "won 1-0 in a high-scoring sport as forfeited")
    _notice(sheet, unplayed, "with a cancelled result or a placeholder 0-0 as unplayed")
    home[unplayed] = away[unplayed] = np.nan
    put_off = np.isnan(home) & (status == "")
    if put_off.any():
        fields = (written_in, "status", "notes")
        put_off &= np.any([sheet.map(field, _is_put_off, bool) for field in fields], axis=0)
    return {"home_score": home, "away_score": away, "status": status, "put_off": put_off}


def _is_put_off(text: str) -> bool:
    return _plain(text) in _PUT_OFF


def _notice(sheet: Sheet, rows: np.ndarray, verdict: str) -> None:
    if rows.any():
        matches, numbers = counted(rows.sum(), "match"), listed(sheet.rows[rows])
        logger.warning("%s: read %s %s (row %s).", sheet.name, matches, verdict, numbers)


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).lower().translate(_DASHES).split())


def _from_two_columns(sheet: Sheet) -> tuple[np.ndarray, np.ndarray]:
    home = counts(sheet, "home_score", MAX_SCORE, _UNPLAYED)
    away = counts(sheet, "away_score", MAX_SCORE, _UNPLAYED)
    problem = "but the other team has a score. Give both scores, or neither if it is unplayed."
    sheet.refuse(np.isnan(home) & ~np.isnan(away), "home_score", problem)
    sheet.refuse(np.isnan(away) & ~np.isnan(home), "away_score", problem)
    return home, away


def _from_one_column(sheet: Sheet, field: str) -> tuple[np.ndarray, np.ndarray]:
    texts, codes = sheet.distinct(field)
    texts = [_plain(text) for text in texts]
    found = [_SCORE.fullmatch(text) for text in texts]
    scores = np.array([score.groups() if score else (np.nan,) * 2 for score in found], float)
    scores = scores.reshape(-1, 2)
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


def _status(sheet: Sheet, score_field: str, margin: np.ndarray) -> np.ndarray:
    """The first column to say how a match ended wins. Free text cannot cancel a played match."""
    status, played = sheet.map("status", _status_in), ~np.isnan(margin)
    for field in ("decided", score_field, "notes"):
        if field in sheet and not (field == "home_score" and played.all()):
            said = sheet.map(field, _decided_in if field == "decided" else _status_in)
            fits = (status == "") & (played != (said == "cancelled"))
            if field == "notes":  # "scored two penalties" is no shoot-out
                fits &= (said != "shootout") | (margin == 0)
            status[fits] = said[fits]
    return status


def _status_in(text: str) -> str:
    plain = _plain(text)
    return next((status for status, words in _STATUS_WORDS.items() if words.search(plain)), "")


def _decided_in(text: str) -> str:
    return "overtime" if text.lower() in {"1", "true", "yes", "y"} else _status_in(text)


def _high_scoring(sheet: Sheet, total: np.ndarray, competition: np.ndarray) -> np.ndarray:
    high = np.full(len(sheet), sheet.layout.high_scoring)
    for name in set(competition[total >= _HIGH_SCORING_TOTAL]):
        rows = competition == name
        contested = total[rows & (total > 1)]
        high[rows] |= len(contested) >= 2 and np.median(contested) >= _HIGH_SCORING_TOTAL
    return high
