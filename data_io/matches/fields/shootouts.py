"""Shoot-outs: who won them, and keeping their kicks out of the score."""

import re

import numpy as np

from sportsbayes.data_io.errors import DataError, counted, listed, option
from sportsbayes.data_io.matches.fields.scores import read_pair, score_field
from sportsbayes.data_io.matches.fields.words import plain, side_of
from sportsbayes.data_io.tables.account import notice
from sportsbayes.data_io.tables.cells import labels
from sportsbayes.data_io.tables.columns import Columns
from sportsbayes.data_io.tables.layout import KICKS_IN_SCORE
from sportsbayes.data_io.tables.sheet import Sheet

_FOOTBALL_TOTAL = 4  # in a sport whose usual match has at most this many goals, 9-8 is not played
_SURELY_KICKS = 7  # no football side loses with so many goals
_WIDEST_MARGIN = 3  # a shoot-out stops once one side cannot be caught
_KICKS_AROUND = re.compile(r"\((\d{1,2})\) ?\d+ ?[-:] ?\d+ ?\((\d{1,2})\)")
_KICKS_AFTER = re.compile(r".*?\d[-:]\d.*?[ (](\d{1,2})[-:](\d{1,2}) ?(?:on )?p(?:en.*|\W*)")
_PENALTIES = re.compile(r"(?i)pen|\b[in]\. ?e\b|t\.?a\.?b|d\.?c\.?r")
_NEEDS_NO_WINNER = re.compile(r"group|league|matchday|(1st|first) leg")


def settle_shoot_outs(
    sheet: Sheet, part: Columns, scores: np.ndarray, status: np.ndarray
) -> Columns:
    """Take kicks out of `scores` and mark them in `status`. Gives `winner`, if any is known."""
    kicks, suspect = _kicks(sheet), _hold_kicks(sheet, part, scores, status)
    if np.isnan(kicks).all() and not suspect.any() and "winner" not in sheet:
        return {}
    lead = np.where(scores[0] >= 0, np.nan_to_num(kicks[0] - kicks[1]), 0)
    if sheet.layout.kicks != "apart":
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
        notice(
            f"{sheet.name}: set aside the score of {counted(mixed.sum(), 'match')}, which seems to "
            f"include a shoot-out's kicks: {_named(sheet, part, scores, mixed)}. {_how_to_settle()}"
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


def _hold_kicks(sheet: Sheet, part: Columns, scores: np.ndarray, status: np.ndarray) -> np.ndarray:
    """Scores that are far likelier to be a shoot-out's than a football match's."""
    loser, margin = scores.min(axis=0), np.ptp(scores, axis=0)
    possible = (margin > 0) & (margin <= _WIDEST_MARGIN) & (loser + margin >= 3)
    unmarked = sheet.layout.kicks == "hidden" and "kicks" not in sheet
    if unmarked and sheet.chosen.get("kicks") != "":
        return _in_unmarked_ties(sheet, part, scores, possible)
    if sheet.is_ours or "kicks" in sheet.chosen:
        return np.zeros(len(sheet), dtype=bool)
    marked = possible & (status == "shootout")
    if marked.any():  # hockey's winner is given one goal, and it does not speak of penalties
        fields = ("status", "decided", "score")
        marked &= (margin > 1) | np.any([sheet.map(f, _PENALTIES.search, bool) for f in fields], 0)
    suspect = marked | (possible & (loser >= _SURELY_KICKS) & (margin <= 2))
    total = scores.sum(axis=0)
    for name in set(part["competition"][suspect]):
        rows = part["competition"] == name
        peers = total[(rows if rows.sum() >= 10 else True) & (total >= 0)]
        suspect[rows] &= len(peers) >= 10 and np.median(peers) <= _FOOTBALL_TOTAL
    return suspect


def _in_unmarked_ties(
    sheet: Sheet, part: Columns, scores: np.ndarray, possible: np.ndarray
) -> np.ndarray:
    """Where a publisher adds kicks to goals without a mark, the scores that likely hold some.

    Most such scores could be goals as well, so only the user can allow that guess.
    """
    tie = sheet.map("competition_type", lambda text: text != "domestic_league", bool)
    tie &= sheet.map("round", lambda text: not _NEEDS_NO_WINNER.search(plain(text)), bool)
    if "competition_type" not in sheet and "round" not in sheet:
        tie = scores.min(axis=0) >= _SURELY_KICKS
    unsure = tie & possible & (scores.min(axis=0) < _SURELY_KICKS)
    if unsure.any() and KICKS_IN_SCORE not in sheet.chosen.items():
        raise DataError(
            f"{sheet.name} does not mark shoot-outs, and these scores could be goals or include "
            f"kicks: {_named(sheet, part, scores, unsure)}. {_how_to_settle()} Or pass "
            f"{option('columns', dict([KICKS_IN_SCORE]))} to set aside just the likeliest: a close "
            "4-2 or more."
        )
    likely = tie & possible & (scores.min(axis=0) >= 2) & (scores.max(axis=0) >= 4)
    if (doubtful := tie & possible & ~likely).any():
        notice(
            f"{sheet.name} does not mark shoot-outs. Read as goals, though kicks can give such a "
            f"score too: {_named(sheet, part, scores, doubtful)}. {_how_to_settle()}"
        )
    return likely


def _named(sheet: Sheet, part: Columns, scores: np.ndarray, rows: np.ndarray) -> str:
    return listed(
        f"{part['home'][at]} v {part['away'][at]}, {scores[0, at]:.0f}-{scores[1, at]:.0f} "
        f"(row {sheet.rows[at]})"
        for at in np.flatnonzero(rows)
    )


def _how_to_settle() -> str:
    return (
        "To settle it, give each shoot-out's kicks, like 4-3, in a column called pens, or pass "
        f"{option('columns', {'kicks': ''})} if no score has any."
    )


def _stated_winners(sheet: Sheet, part: Columns) -> np.ndarray:
    if "winner" not in sheet:
        return labels(sheet, "winner")
    names, sides = sheet.map("winner", str), sheet.map("winner", side_of)
    chosen = [(names == part[side]) | (sides == side) for side in ("home", "away")]
    return np.select(chosen, ["home", "away"], "").astype(object)
