"""A match that one file lists twice: put off and played later, mirrored, or pasted again."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from sportsbayes.data_io.errors import counted, listed, option
from sportsbayes.data_io.limits import MAX_TEAMS
from sportsbayes.data_io.tables.account import notice
from sportsbayes.data_io.tables.columns import (
    Columns,
    first_rows,
    group_codes,
    origin,
    rows_by_group,
    select,
)
from sportsbayes.data_io.tables.sheet import Sheet

_SCORES = ("home_score", "away_score")
_SHORTEST_UNDATED_RUN = 6  # of rows that repeat earlier ones in order, to be no coincidence
_FEWEST_UNDATED_MIRRORS = 8


def without_repeats(table: Columns, sheets: Sequence[Sheet], neutral: bool | None) -> Columns:
    """The table with each match once, and with postponed rows cancelled that have a new date."""
    ours = np.array([sheet.is_ours for sheet in sheets])[table["sheet"]]
    home, away = table["home_code"], table["away_code"]
    meeting = group_codes(
        table["date"], np.minimum(home, away) * MAX_TEAMS + np.maximum(home, away)
    )
    keep = np.ones(len(meeting), dtype=bool)
    if meeting.max(initial=0) + 1 < len(meeting):
        rows = np.flatnonzero(np.bincount(meeting)[meeting] > 1)
        some = select(table, rows) | {"row": rows, "ours": ours[rows]}
        some["meeting"] = group_codes(meeting[rows], some["competition"], some["season"])
        some["swap"] = (home > away)[rows]
        copies = _copies(some, table, sheets)
        mirrors, originals = _mirrors(select(some, ~copies), len(meeting) - copies.sum())
        keep[rows[copies]] = keep[mirrors] = False
        _tell(sheets, table, rows[copies], "row", "repeating an earlier one")
        _tell(sheets, table, mirrors, "row", "giving an earlier match again from the other side")
        if neutral is None and 4 * len(mirrors) > len(meeting):
            table["neutral"][originals] = True
            notice(
                "Nothing says which side of those was at home, so they are read as neutral. Pass "
                f"{option('neutral', False)} if the team listed first was."
            )
    table = table if keep.all() else select(table, keep)
    if replayed := _replayed(table):
        table["status"][replayed] = "cancelled"
        notice(
            "Marked as cancelled, because each is listed again: "
            f"{counted(len(replayed), 'match')} put off "
            f"({listed((origin(sheets, table, row) for row in replayed), 3)})."
        )
    return table


def _tell(sheets: Sequence[Sheet], table: Columns, rows: np.ndarray, thing: str, why: str) -> None:
    for index in np.unique(table["sheet"][rows]):
        own = table["position"][rows[table["sheet"][rows] == index]]
        sheet, things = sheets[index], counted(len(own), thing)
        notice(f"{sheet.name}: counted once {things} {why} (row {listed(sheet.rows[own])}).")


def _copies(some: Columns, table: Columns, sheets: Sequence[Sheet]) -> np.ndarray:
    """Which of the rows that share a day and teams repeat another, and are no double-header."""
    same = group_codes(some["meeting"], some["swap"], *(some[key] for key in _SCORES))
    same = group_codes(same, some["sheet"], some["mark"])
    repeat = _repeats(same)
    dated, played = ~np.isnat(some["date"]), some["home_score"] >= 0
    copies = _pasted(
        some, same, repeat, shortest=np.where(dated & ~some["ours"], 2, _SHORTEST_UNDATED_RUN)
    )

    copies |= _copied_throughout(some, same, table)

    # A block pasted again may have been given new numbers, or another name for its season.
    result = group_codes(some["date"], some["sheet"], some["home_code"], some["away_code"])
    again = group_codes(result, some["competition"], *(some[key] for key in _SCORES))
    fresh = dated & ~some["ours"]
    copies |= fresh & _pasted(some, again, _repeats(again), np.array(_SHORTEST_UNDATED_RUN))
    # Results may have been pasted below their own fixtures.
    overtaken = fresh & ~played & (some["status"] == "") & np.isin(result, result[played])
    if overtaken.sum() >= _SHORTEST_UNDATED_RUN and not _repeats(result[played & ~copies]).any():
        copies |= overtaken

    single = repeat & ~copies & dated & ~some["ours"]
    # Where teams do meet twice in a day, some of those days will have one score twice.
    results = ~repeat & dated & played
    double_headers = results.sum() - len(np.unique(some["meeting"][results]))
    doubtful = single & played
    if doubtful.sum() > max(double_headers, 1) or (
        not double_headers and doubtful.any() and _overfills(table, some["row"][doubtful][0])
    ):
        return copies | single
    for at in np.flatnonzero(doubtful)[:1]:
        first, second = some["row"][[np.argmax(same == same[at]), at]]
        notice(
            f"{origin(sheets, table, second)} repeats {origin(sheets, table, first)}. Such rows "
            f"({doubtful.sum():,}) count twice, as double-headers; if they are not, delete one."
        )
    return copies | (single & ~played & (copies.any() and not double_headers))


def _copied_throughout(some: Columns, same: np.ndarray, table: Columns) -> np.ndarray:
    """The copies in an undated season that has every result twice, in whatever order."""
    copies = np.zeros(len(same), dtype=bool)
    if not (undated := np.isnat(some["date"]) & (some["home_score"] >= 0) & ~some["ours"]).any():
        return copies
    seasons = group_codes(table["sheet"], table["competition"], table["season"])
    results = np.bincount(seasons, table["home_score"] >= 0)
    rows, season = np.flatnonzero(undated), seasons[some["row"]]
    for own in (rows[at] for at in rows_by_group(group_codes(season[rows]))):
        alike = pd.Series(same[own]).groupby(same[own])
        times = np.gcd.reduce(alike.size().to_numpy())
        varied = group_codes(*(some[key][own] for key in _SCORES)).max() >= 2
        if varied and len(own) == results[season[own[0]]] >= times * _SHORTEST_UNDATED_RUN:
            copies[own] = alike.cumcount() >= alike.transform("size") // times
    return copies


def _repeats(codes: np.ndarray) -> np.ndarray:
    return pd.Index(codes).duplicated()


def _pasted(
    some: Columns, same: np.ndarray, repeat: np.ndarray, shortest: np.ndarray
) -> np.ndarray:
    """Runs of rows that repeat a run of earlier rows, which without dates may be turned round."""
    original = some["row"][first_rows(same)][same]
    steps = np.where(np.isnat(some["date"][1:]), abs(np.diff(original)), np.diff(original))
    follows = (np.diff(some["row"]) == 1) & (steps == 1) & repeat[1:] & repeat[:-1]
    run = np.cumsum(np.append(True, ~follows))
    long_enough = repeat & (np.bincount(run)[run] >= shortest)
    # Without dates, only varied scores tell a copy from another round of the same pairings.
    scorelines = pd.Series(group_codes(*(some[key] for key in _SCORES))).groupby(run)
    varied = scorelines.transform("nunique").to_numpy() >= 3 if long_enough.any() else False
    pasted = long_enough & (varied | (shortest < _SHORTEST_UNDATED_RUN))
    if (pasted & np.isnat(some["date"])).sum() < 0.5 * (repeat & np.isnat(some["date"])).sum():
        return pasted
    # An undated copy's run is broken wherever a result had come up twice anyway.
    return pasted | _between(pasted, repeat, some["row"])


def _between(pasted: np.ndarray, repeat: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The repeats that adjoin a pasted run, with nothing but repeats in between."""
    stretch = np.cumsum(np.append(True, (np.diff(rows) != 1) | ~repeat[1:] | ~repeat[:-1]))
    return repeat & np.isin(stretch, stretch[pasted])


def _overfills(table: Columns, row: int) -> bool:
    """Whether a row's teams meet more often than any others in a season of many pairings."""
    season = (table["competition"] == table["competition"][row]) & (
        table["season"] == table["season"][row]
    )
    pairing = group_codes(table["home"], table["away"])
    meetings = np.bincount(pairing[season])
    others = np.delete(meetings, pairing[row])
    return bool((others > 0).sum() >= 5 and meetings[pairing[row]] > others.max())


def _mirrors(some: Columns, row_count: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows that are an earlier one with teams and scores changed over, and those earlier."""
    some = select(some, ~some["ours"])
    ours, theirs = (some[key] for key in _SCORES)
    scores = np.where(some["swap"], (theirs, ours), (ours, theirs))
    result = group_codes(some["meeting"], some["sheet"], *scores)
    game = group_codes(
        result, pd.Series(result).groupby([result, some["swap"]]).cumcount().to_numpy()
    )
    first = first_rows(game)[game]
    mirror = first != np.arange(len(game))
    # Two legs can end alike. Only a file that is all mirrors settles it without a date and a score.
    throughout = 2 * mirror.sum() >= max(0.95 * row_count, _FEWEST_UNDATED_MIRRORS)
    throughout = throughout and (mirror & (scores[0] != scores[1]) & (ours >= 0)).any()
    mirror &= throughout | (
        ~np.isnat(some["date"]) & (ours >= 0) & (some["mark"] == some["mark"][first])
    )
    return some["row"][mirror], some["row"][first[mirror]]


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
