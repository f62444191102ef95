"""How each match ended: whether it did, in extra time or by a shoot-out, and who won that."""

import re

import numpy as np

from sportsbayes.data_io.errors import counted, listed, option
from sportsbayes.data_io.matches.fields.scores import read_scores, score_field, state_beside
from sportsbayes.data_io.matches.fields.shootouts import settle_shoot_outs
from sportsbayes.data_io.matches.fields.words import (
    ENDINGS,
    ending_in,
    is_broken_off,
    plain,
    state_of,
)
from sportsbayes.data_io.tables.account import notice
from sportsbayes.data_io.tables.cells import booleans, marked, truth
from sportsbayes.data_io.tables.columns import Columns, group_codes, rows_by_group
from sportsbayes.data_io.tables.sheet import Sheet

_HIGH_SCORING_TOTAL = 20  # in a sport whose usual match has this many points, 1-0 is not played


def read_endings(sheet: Sheet, part: Columns) -> Columns:
    """Scores, `status`, any shoot-out's `winner`, and which matches are `put_off`."""
    scores, after_extra_time = read_scores(sheet)
    state = sheet.map("status", lambda text: _state(text, sheet))
    problem = (
        "which is not a status that we know. Write Finished, Scheduled, Abandoned or Cancelled, or "
        f"pass {option('columns', {'status': ''})} if every score in the file is a final result."
    )
    sheet.refuse((state == "unknown") & (scores[0] >= 0), "status", problem)
    if score_field(sheet) == "score" and "score" in sheet:
        beside = sheet.map("score", state_beside)
        problem = "whose remark we do not know. Leave the score alone if it is final, or nothing."
        sheet.refuse((beside == "unknown") & (scores[0] >= 0), "score", problem)
        state = np.where((beside == "pending") | (beside == "put off"), beside, state)
    state[_flagged(sheet, "unfinished")] = "pending"
    state[_postponed(sheet, scores)] = "put off"
    status = _status(sheet, scores[0] - scores[1])
    status[after_extra_time & (status == "")] = "overtime"

    put_off = _put_off(sheet, state, scores) & (status != "forfeit")
    unplayed = put_off | (state == "pending") | (status == "cancelled")
    if "finished" in sheet:
        unplayed |= ~booleans(sheet, "finished")
    _notice(sheet, unplayed & (scores[0] >= 0), "with a score but no final result as unplayed")
    scores[:, unplayed] = np.nan
    status[unplayed & (status != "cancelled")] = ""
    winner = settle_shoot_outs(sheet, part, scores, status)
    if not sheet.is_ours:
        _review_high_scores(sheet, part["competition"], scores, status, state == "finished")
    table = {"home_score": scores[0], "away_score": scores[1], "status": status}
    return table | winner | {"put_off": put_off & (status == "")}


def _state(text: str, sheet: Sheet) -> str:
    return "pending" if plain(text) in sheet.layout.live else state_of(text)


def _flagged(sheet: Sheet, field: str) -> np.ndarray:
    """Which rows a flag marks. Unless the user named it, a word that we do not know may be a no."""
    if field in sheet and field not in sheet.chosen:
        unknown = sheet.map(field, lambda text: truth(text) < 0 and not _is_no_result(text), bool)
        problem = (
            "which is neither yes nor no. Write TRUE or FALSE, or pass "
            f"{option('columns', {field: sheet.headings[field]})} if any such text means yes, "
            f"or {option('columns', {field: ''})} if the column is about something else."
        )
        sheet.refuse(unknown, field, problem)
    return marked(sheet, field)


def _is_no_result(text: str) -> bool:
    return state_of(text) in ("put off", "cancelled", "forfeit")


def _postponed(sheet: Sheet, scores: np.ndarray) -> np.ndarray:
    """Which rows are flagged as postponed. One with goals may since have been played."""
    flagged = _flagged(sheet, "postponed")
    if "postponed" in sheet and "postponed" not in sheet.chosen:
        problem = (
            f"but the match has a score. Pass {option('columns', {'postponed': ''})} if such "
            f"matches were played later, or "
            f"{option('columns', {'postponed': sheet.headings['postponed']})} if they were not."
        )
        sheet.refuse(flagged & (scores.sum(axis=0) > 0), "postponed", problem)
    return flagged


def _notice(sheet: Sheet, rows: np.ndarray, verdict: str) -> None:
    if rows.any():
        matches, numbers = counted(rows.sum(), "match"), listed(sheet.rows[rows])
        notice(f"{sheet.name}: read {matches} {verdict} (row {numbers}).")


def _status(sheet: Sheet, margin: np.ndarray) -> np.ndarray:
    """The first column to say how a match ended wins. Free text cannot cancel a played match."""
    status = sheet.map(
        "status", lambda text: word if (word := _state(text, sheet)) in ENDINGS else ""
    )
    for ending in ("cancelled", "forfeit"):
        status[_flagged(sheet, ending)] = ending
    if "kicks" in sheet:  # which may be a mere flag
        status[(status == "") & (sheet.map("kicks", truth, int) == 1)] = "shootout"
    played = ~np.isnan(margin)
    for field in ("decided", score_field(sheet), "notes"):
        if field in sheet and not (field == "home_score" and played.all()):
            said = sheet.map(field, _decided_in if field == "decided" else ending_in)
            fits = (status == "") & (played != (said == "cancelled"))
            if field == "notes":  # "scored two penalties" is no shoot-out
                fits &= (said != "shootout") | (margin == 0)
            status[fits] = said[fits]
    return status


def _decided_in(text: str) -> str:
    """A flag, a word, the number of extra periods, or the score after them."""
    went_on = truth(text) == 1 or re.fullmatch(r"[2-9]|\d+ ?[-:] ?\d+", text)
    return "overtime" if went_on else ending_in(text)


def _put_off(sheet: Sheet, state: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Which matches are postponed or were broken off. Only the second kind has a score."""
    put_off, unscored = state == "put off", np.isnan(scores[0])
    for field in (score_field(sheet), "notes"):
        if field in sheet and (field != "home_score" or unscored.any()):
            put_off |= unscored & (sheet.map(field, state_of) == "put off")
            put_off |= sheet.map(field, is_broken_off, bool)
    return put_off


def _review_high_scores(
    sheet: Sheet, competition: np.ndarray, scores: np.ndarray, status: np.ndarray, final: np.ndarray
) -> None:
    """Where scores are high, 1-0 is a forfeit, and 0-0 a placeholder unless it is called final."""
    total = scores.sum(axis=0)
    high = np.full(len(sheet), sheet.layout.high_scoring)
    candidates = (total <= 1).any() and (total >= _HIGH_SCORING_TOTAL).any()
    for rows in rows_by_group(group_codes(competition)) if candidates else ():
        contested = total[rows][total[rows] > 1]
        high[rows] |= len(contested) >= 2 and np.median(contested) >= _HIGH_SCORING_TOTAL
    if not high.any():
        return
    high &= status == ""
    blank = high & (total == 0) & (sheet.layout.high_scoring | ~final)
    _notice(sheet, high & (total == 1), "won 1-0 in a high-scoring sport as forfeited")
    _notice(sheet, blank, "with a placeholder 0-0 as unplayed")
    status[high & (total == 1)] = "forfeit"
    scores[:, blank] = np.nan
