"""A table with a row for each first putt, or for each attempt of a drill."""

import re
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from sportsbayes.data_io.errors import DataError, option, quoted
from sportsbayes.data_io.golf.drills import drill_putts
from sportsbayes.data_io.golf.positions import length_field, read_positions, stated_unit
from sportsbayes.data_io.golf.units import check_plausibly_feet
from sportsbayes.data_io.limits import MAX_STROKES_TO_HOLE_OUT
from sportsbayes.data_io.tables.account import current_notes, notice
from sportsbayes.data_io.tables.cells import booleans, counts, integers, labels, parse_numbers
from sportsbayes.data_io.tables.columns import Columns, constant, group_codes, select
from sportsbayes.data_io.tables.dates import dates_if_clear
from sportsbayes.data_io.tables.sheet import Sheet, is_text

EVENT = ("season", "tournament", "course")
_ONLY_PLAYER = "Golfer"
_NAME = re.compile(r"[^\W\d_]{2,}\b[^\d]*")
_NOT_A_NAME = re.compile(r"(?i)club|lie|break|slope|miss|note|comment|weather|tee|green|gir|fairw")
_MOST_PENALTIES_A_HOLE = 1.2  # on average; reaching the green takes over two strokes
_VARIED_LENGTHS = 12  # more than a ladder drill has, whose outcomes may repeat by chance
_MOST_ROUNDS_OR_HOLES = 1_000_000


def read_tidy(whole: Sheet, unit: float | None, dayfirst: bool | None) -> Columns:
    """The columns of `read_putts`, with each putt's `position` in the sheet."""
    is_drill = "putts" not in whole
    if is_drill:
        rows, putts = drill_putts(whole)
        sheet, position, strokes = whole, rows, putts
    else:
        putted = counts(whole, "putts", MAX_STROKES_TO_HOLE_OUT) != 0
        sheet = whole.set_aside(~putted, "hole", "with no putt")
        putts = integers(sheet, "putts", MAX_STROKES_TO_HOLE_OUT)
        rows, position, strokes = (
            np.arange(len(sheet)),
            np.flatnonzero(putted),
            _strokes(sheet, putts),
        )
    part = {field: constant("", len(sheet)) for field in (*EVENT, "player_id", "player")}
    # A sheet with no rounds has one for each day, or for each of an app's own numbers.
    part["round"] = sheet.distinct("round_id" if "round_id" in sheet else "date")[1] + np.int64(1)
    part["hole"] = np.zeros(len(sheet), dtype=np.int64)
    part |= read_spots(sheet, unit, dayfirst)
    if sheet.cells.keys().isdisjoint({"player", "player_id", "first_name", "last_name"}):
        part["player"].fill(_only_player(sheet))
    nameless = (part["player"] == "") & (part["player_id"] == "")
    sheet.refuse(nameless, "player", "but every putt needs a player. Fill it in.")
    problem = "so the ball is already in the hole. Give a tap-in its length, such as 0.5."
    sheet.refuse(part["distance"] == 0, length_field(sheet), problem)
    if is_drill or ("drill" in sheet and all(map(_is_flag, sheet.distinct("drill")[0]))):
        part["drill"] = np.ones(len(sheet), dtype=bool) if is_drill else booleans(sheet, "drill")
    part = select(part, rows) if is_drill else part
    if not (is_drill or sheet.is_ours or "hole" in sheet):  # with holes, any repeat is refused
        _refuse_pasted(sheet, part, putts)
    stated = stated_unit(sheet, unit)
    if not stated and not sheet.is_ours:
        judged = sheet.take(rows) if is_drill else sheet
        check_plausibly_feet(judged, length_field(sheet), part["distance"], putts, not is_drill)
    if notes := current_notes():
        notes.note_units(
            stated or ("feet" if sheet.is_ours else "taken as feet, as none is stated")
        )
    return part | {"putts": putts, "strokes": strokes, "position": position}


def read_spots(sheet: Sheet, unit: float | None, dayfirst: bool | None) -> Columns:
    """Where each ball lies, and whichever columns of the green and the player the sheet has."""
    keys = {f: labels(sheet, f) for f in (*EVENT, "player_id", "player") if f in sheet}
    if "player" not in sheet and ("first_name" in sheet or "last_name" in sheet):
        both = zip(labels(sheet, "first_name"), labels(sheet, "last_name"), strict=True)
        keys["player"] = np.array([" ".join(name).strip() for name in both], dtype=object)
    for field in filter(sheet.__contains__, ("round", "hole")):
        cells = sheet.cells[field]
        if is_text(cells) and np.isnan(parse_numbers(sheet, field)).any():
            cells = pc.replace_substring_regex(cells, r"(?i)^(r|rd|round|h|hole|#) ?(\d+)$", r"\2")
        keys[field] = integers(replace(sheet, cells={field: cells}), field, _MOST_ROUNDS_OR_HOLES)
    return keys | dates_if_clear(sheet, dayfirst) | read_positions(sheet, unit)


def _refuse_pasted(sheet: Sheet, part: Columns, putts: np.ndarray) -> None:
    half = len(sheet) // 2
    distance = part["distance"]
    if not np.array_equal(distance[:half], distance[half:]):
        return
    rows = group_codes(putts, *part.values())
    if np.array_equal(rows[:half], rows[half:]) and len(set(distance)) >= _VARIED_LENGTHS:
        raise DataError(
            f"{sheet.where(half)}: from here on, every row repeats the first half of the sheet. "
            "Delete the copy, or add a round column if these putts were taken again."
        )


def _is_flag(text: str) -> bool:
    return text.lower() in ("", "true", "false")


def _only_player(sheet: Sheet) -> str:
    """The name for one golfer's own log. With holes, a second golfer would soon repeat one."""
    others = replace(sheet, cells=sheet.unread)
    for heading in () if "hole" in sheet or "player" in sheet.chosen else sheet.unread:
        texts = [text for text in others.distinct(heading)[0] if text]
        named = all(_NAME.fullmatch(text) for text in texts) and not _NOT_A_NAME.search(heading)
        if named and len(texts) > 1:
            raise DataError(
                f"{sheet.name} has no player column. If {quoted(heading)} is it, pass "
                f"{option('columns', {'player': heading})}; if these are one golfer's putts, "
                f"{option('columns', {'player': ''})}."
            )
    notice(f"{sheet.name} names no player, so all of it is one golfer's, called {_ONLY_PLAYER}.")
    return _ONLY_PLAYER


def _strokes(sheet: Sheet, putts: np.ndarray) -> np.ndarray:
    if "strokes" not in sheet:
        return putts
    given = counts(sheet, "strokes", MAX_STROKES_TO_HOLE_OUT)
    if not sheet.is_ours and np.nansum(given - putts) > _MOST_PENALTIES_A_HOLE * len(sheet):
        notice(
            f"{sheet.name}: ignored the strokes column, which holds scores for whole holes rather "
            "than strokes from the first putt on."
        )
        return putts
    problem = "which is fewer than the putts. Count every stroke from the first putt on."
    sheet.refuse(given < putts, "strokes", problem)
    return np.where(np.isnan(given), putts, given).astype(np.int64)
