"""How each match ended: whether it did, in extra time or by a shoot-out, and who won that."""

import re

import numpy as np

from sportsbayes.data_io.errors import counted, listed, option
from sportsbayes.data_io.matches.fields.scores import (
    read_pair,
    read_scores,
    score_field,
)
from sportsbayes.data_io.matches.fields.words import (
    ENDINGS,
    ending_in,
    plain,
    side_of,
    state_of,
)
from sportsbayes.data_io.tables.account import notice
from sportsbayes.data_io.tables.cells import booleans, labels, truth
from sportsbayes.data_io.tables.columns import Columns, group_codes, rows_by_group
from sportsbayes.data_io.tables.sheet import Sheet

_HIGH_SCORING_TOTAL = 20  # in a sport whose usual match has this many points, 1-0 is not played
_FOOTBALL_TOTAL = 4  # and where it has at most this many, 9-8 is not
_BROKEN_OFF = re.compile(
    r"^((match|game) |\d+ ?[-:] ?\d+ \(?)?(abandoned|abd|aban|suspended)\b(?!.*(stands|stood))"
)
_KICKS_AROUND = re.compile(r"\((\d{1,2})\) ?\d+ ?[-:] ?\d+ ?\((\d{1,2})\)")
_KICKS_AFTER = re.compile(r".*?\d[-:]\d.*?[ (](\d{1,2})[-:](\d{1,2}) ?(?:on )?pen.*")


def read_endings(sheet: Sheet, part: Columns) -> Columns:
    """Scores, `status`, any shoot-out's `winner`, and which matches are `put_off`."""
    scores, after_extra_time = read_scores(sheet)
    state = sheet.map("status", lambda text: _state(text, sheet))
    problem = (
        "which is not a status that we know. Write Finished, Scheduled, Abandoned or Cancelled, or "
        f"pass {option('columns', {'status': ''})} if every score in the file is a final result."
    )
    sheet.refuse((state == "unknown") & (scores[0] >= 0), "status", problem)
    status = _status(sheet, scores[0] - scores[1])
    status[after_extra_time & (status == "")] = "overtime"

    put_off = _put_off(sheet, state, scores) & (status != "forfeit")
    unplayed = put_off | (state == "pending") | (status == "cancelled")
    if "finished" in sheet:
        unplayed |= ~booleans(sheet, "finished")
    _notice(sheet, unplayed & (scores[0] >= 0), "with a score but no final result as unplayed")
    scores[:, unplayed] = np.nan
    status[unplayed & (status != "cancelled")] = ""
    winner = _settle_shoot_outs(sheet, part, scores, status)
    if not sheet.is_ours:
        _review_high_scores(sheet, part["competition"], scores, status, state == "finished")
    table = {"home_score": scores[0], "away_score": scores[1], "status": status}
    return table | winner | {"put_off": put_off & (status == "")}


def _state(text: str, sheet: Sheet) -> str:
    return "pending" if plain(text) in sheet.layout.live else state_of(text)


def _notice(sheet: Sheet, rows: np.ndarray, verdict: str) -> None:
    if rows.any():
        matches, numbers = counted(rows.sum(), "match"), listed(sheet.rows[rows])
        notice(f"{sheet.name}: read {matches} {verdict} (row {numbers}).")


def _status(sheet: Sheet, margin: np.ndarray) -> np.ndarray:
    """The first column to say how a match ended wins. Free text cannot cancel a played match."""
    status = sheet.map(
        "status", lambda text: word if (word := _state(text, sheet)) in ENDINGS else ""
    )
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
            put_off |= sheet.map(field, lambda text: _BROKEN_OFF.match(plain(text)), bool)
    return put_off


def _settle_shoot_outs(
    sheet: Sheet, part: Columns, scores: np.ndarray, status: np.ndarray
) -> Columns:
    """Take kicks out of `scores` and mark them in `status`. Gives `winner`, if any is known."""
    kicks, suspect = _kicks(sheet), _hold_kicks(sheet, part, scores)
    if np.isnan(kicks).all() and not suspect.any() and "winner" not in sheet:
        return {}
    lead = np.where(scores[0] >= 0, np.nan_to_num(kicks[0] - kicks[1]), 0)
    if sheet.layout.kicks == "added":
        goals = scores - kicks
        added = (lead != 0) & (goals[0] == goals[1]) & (goals[0] >= 0)
        scores[:, added] = goals[:, added]
    mixed = (lead != 0) & (scores == kicks).all(axis=0) & (scores.max(axis=0) >= 3)
    mixed |= suspect & (status != "forfeit") & (lead == 0)
    lead[mixed] = (scores[0] - scores[1])[mixed]
    # A second leg can go to kicks without being level, and then has no goal to take off.
    status[lead != 0] = np.where(mixed | (scores[0] == scores[1]), "shootout", "overtime")[
        lead != 0
    ]
    if mixed.any():
        rows = [
            f"{part['home'][at]} v {part['away'][at]}, {scores[0, at]:.0f}-{scores[1, at]:.0f} "
            f"(row {sheet.rows[at]})"
            for at in np.flatnonzero(mixed)
        ]
        notice(
            f"{sheet.name}: set aside the score of {counted(len(rows), 'match')}, which seems to "
            f"include a shoot-out's kicks: {listed(rows)}."
        )
        scores[:, mixed] = np.nan
    winner = np.array(["away", "", "home"], dtype=object)[np.sign(lead).astype(int) + 1]
    said = _stated_winners(sheet, part)
    level = (said != "") & (winner == "") & ((scores[0] == scores[1]) | (status != ""))
    winner[level] = said[level]
    status[level & (scores[0] == scores[1]) & (status != "forfeit")] = "shootout"
    ours = "winner" in sheet and set(sheet.distinct("winner")[0]) <= {"", "home", "away"}
    return {"winner": winner} if ours or (winner != "").any() else {}


def _kicks(sheet: Sheet) -> np.ndarray:
    """Each side's kicks in a shoot-out, from their own columns or from beside the score."""
    if "home_kicks" in sheet or "kicks" in sheet or score_field(sheet) != "score":
        return read_pair(sheet, "kicks")

    def beside(text: str) -> tuple[str | float, ...]:
        found = _KICKS_AROUND.fullmatch(plain(text)) or _KICKS_AFTER.fullmatch(plain(text))
        return found.groups() if found else (np.nan, np.nan)

    return sheet.map("score", beside, float).reshape(-1, 2).T


def _hold_kicks(sheet: Sheet, part: Columns, scores: np.ndarray) -> np.ndarray:
    """Scores that are far likelier to be a shoot-out's than a football match's."""
    loser, margin = scores.min(axis=0), np.ptp(scores, axis=0)
    if sheet.layout.kicks == "hidden" and "stage" in part:
        league = sheet.map("competition_type", lambda text: text == "domestic_league", bool)
        group = sheet.map("round", lambda text: plain(text).startswith("group"), bool)
        tie = ~league & ~group if "competition_type" in sheet else part["stage"] == "playoff"
        return tie & (margin > 0) & (margin <= 3) & (loser + margin >= 4) & (loser >= 2)
    suspect = (loser >= 7) & (margin > 0) & (margin <= 2) & (not sheet.is_ours)
    total = scores.sum(axis=0)
    for name in set(part["competition"][suspect]):
        rows = part["competition"] == name
        peers = total[(rows if rows.sum() >= 10 else True) & (total >= 0)]
        suspect[rows] &= len(peers) >= 10 and np.median(peers) <= _FOOTBALL_TOTAL
    return suspect


def _stated_winners(sheet: Sheet, part: Columns) -> np.ndarray:
    if "winner" not in sheet:
        return labels(sheet, "winner")
    names, sides = sheet.map("winner", str), sheet.map("winner", side_of)
    chosen = [(names == part[side]) | (sides == side) for side in ("home", "away")]
    return np.select(chosen, ["home", "away"], "").astype(object)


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
