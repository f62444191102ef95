"""First putts, spots to predict for, and tables of expected putts."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import PurePath

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from sportsbayes.data_io.errors import DataError, counted, listed, quoted
from sportsbayes.data_io.formats.sources import Source
from sportsbayes.data_io.golf.positions import (
    check_plausibly_feet,
    feet_per,
    length_field,
    read_positions,
)
from sportsbayes.data_io.golf.shotlink import first_putts
from sportsbayes.data_io.limits import MAX_PUTTS_ON_GREEN, MAX_STROKES_TO_HOLE_OUT, check_limit
from sportsbayes.data_io.tables.cells import clean_label, counts, integers, labels, numbers
from sportsbayes.data_io.tables.columns import (
    Columns,
    first_repeat,
    first_rows,
    group_codes,
    origin,
    stack,
    to_frame,
)
from sportsbayes.data_io.tables.extras import carry_extras
from sportsbayes.data_io.tables.header import Renaming, read_sheets
from sportsbayes.data_io.tables.keep import Keep, Names
from sportsbayes.data_io.tables.layouts import (
    BASELINE,
    GREEN,
    LOCATIONS,
    PUTT_COLUMNS,
    PUTTS,
    SHOTLINK,
)
from sportsbayes.data_io.tables.names import Aliases, one_spelling, read_aliases
from sportsbayes.data_io.tables.sheet import Sheet, is_text

logger = logging.getLogger(__name__)

_EVENT = ("season", "tournament", "course")
_MOST_PENALTIES_A_HOLE = 1.2  # on average; reaching the green takes over two strokes
_MOST_ROUNDS_OR_HOLES = 1_000_000


def read_putts(
    source: Source,
    *,
    columns: Renaming = None,
    aliases: Aliases = None,
    units: str | None = None,
    season: str | int | None = None,
    tournament: str | None = None,
    keep: Names = (),
    keep_if_present: Names = (),
) -> pd.DataFrame:
    """Read first putts from ShotLink stroke exports or tidy tables.

    Args:
        source: A path, a URL, a DataFrame or a list of them. A tidy table needs `player`, `putts`
            and a position: `x` and `y`, or `distance`, perhaps with `angle` or `clock`.
        columns: `{our name: their heading}`, for a layout that is not recognised.
        aliases: `{name as found: name to use}`, or a file with those two columns.
        units: The unit of a tidy table's lengths if not feet: 'metres', 'cm', 'inches' or 'yards'.
        season: The season of every row, instead of the file's.
        tournament: The tournament of every row, instead of the file's.
        keep: Other columns to carry along. From ShotLink, a first putt takes its own stroke's.
        keep_if_present: The same, for columns that a file may lack.

    Returns:
        `season, tournament, course, round, hole, player_id, player, x, y, putts, distance,
        strokes`, in feet from the centre of the hole. `x` and `y` are NaN where only the distance
        is known, and `hole` is 0 where the source has none.
    """
    sheets = read_sheets(source, (SHOTLINK, PUTTS), columns, keep=Keep.of(keep, keep_if_present))
    return putts_of(sheets, aliases, units, season, tournament)


def putts_of(
    sheets: Sequence[Sheet],
    aliases: Aliases = None,
    units: str | None = None,
    season: str | int | None = None,
    tournament: str | None = None,
) -> pd.DataFrame:
    """The table of `read_putts`, from sheets that are already open."""
    unit = feet_per(units)
    parts = [
        first_putts(sheet) if sheet.layout is SHOTLINK else _read_tidy(sheet, unit)
        for sheet in sheets
    ]
    if len(sheets) > 1:
        _name_tournaments_after_files(sheets, parts)
    table = stack(parts)
    if not len(table["putts"]):
        raise DataError(f"{sheets[0].name} holds no putts. Give a file with strokes on the green.")
    for field, override in (("season", season), ("tournament", tournament)):
        if override is not None:
            table[field].fill(clean_label(str(override)))
    _spell_once(table, read_aliases(aliases))
    _tell_namesakes_apart(table, "tournament", within="season")
    _tell_namesakes_apart(table, "course", within="tournament")
    _check_greens(table, sheets)
    carry_extras(table, sheets)
    return to_frame(table, PUTT_COLUMNS)


def read_locations(
    source: Source,
    *,
    columns: Renaming = None,
    aliases: Aliases = None,
    units: str | None = None,
    keep: Names = (),
    keep_if_present: Names = (),
) -> pd.DataFrame:
    """Read spots on greens to predict for, a row for each row of the input.

    Returns `x`, `y` and `distance`, after whichever columns of the green and the player the source
    has. The options are those of `read_putts`.
    """
    sheets = read_sheets(
        source, (LOCATIONS,), columns, tidy=False, keep=Keep.of(keep, keep_if_present)
    )
    unit = feet_per(units)
    table = stack([_read_keys(sheet) | read_positions(sheet, unit) for sheet in sheets])
    _spell_once(table, read_aliases(aliases))
    carry_extras(table, sheets)
    return to_frame(table, PUTT_COLUMNS)


def read_baseline(source: Source, *, columns: Renaming = None) -> pd.DataFrame:
    """Read a table of `feet` and `expected_putts`, and sort it by distance."""
    sheets = read_sheets(source, (BASELINE,), columns)
    parts = []
    for sheet in sheets:
        feet, putts = numbers(sheet, "feet"), numbers(sheet, "expected_putts")
        sheet.refuse(~(feet >= 0), "feet", "which is not a distance. Give feet, 0 or more.")
        possible = (putts <= MAX_STROKES_TO_HOLE_OUT) & (putts >= np.where(feet > 0, 1, 0))
        sheet.refuse(~possible, "expected_putts", "which is not a mean count of putts. Correct it.")
        parts.append({"feet": feet, "expected_putts": putts})
    table = stack(parts)
    if repeat := first_repeat(table["feet"]):
        feet = table["feet"][repeat[1]]
        raise DataError(
            f"{origin(sheets, table, repeat[1])}: {feet:g} ft is listed twice. Keep one."
        )
    if len(table["feet"]) < 2:
        raise DataError(f"{sheets[0].name} has one distance. A baseline needs at least two.")
    return to_frame(table, BASELINE.fields).sort_values("feet", ignore_index=True)


def _read_tidy(whole: Sheet, unit: float | None) -> Columns:
    putted = counts(whole, "putts", MAX_STROKES_TO_HOLE_OUT) != 0
    if not putted.all():
        holes, rows = counted((~putted).sum(), "hole"), listed(whole.rows[~putted])
        logger.warning("%s: set aside %s with no putt (row %s).", whole.name, holes, rows)
    sheet = whole.only(putted)
    putts = integers(sheet, "putts", MAX_STROKES_TO_HOLE_OUT)
    part = {
        field: labels(sheet, field)
        for field in (*_EVENT, "player_id", "player")
        if field not in sheet
    }
    # A sheet with dates and no rounds has a round for each day.
    part["round"] = sheet.distinct("date")[1].astype(np.int64) + 1
    part["hole"] = np.zeros(len(sheet), dtype=np.int64)
    part |= _read_keys(sheet) | read_positions(sheet, unit)
    nameless = (part["player"] == "") & (part["player_id"] == "")
    sheet.refuse(nameless, "player", "but every putt needs a player. Fill it in.")
    problem = "so the ball is already in the hole. Give a tap-in its length, such as 0.5."
    sheet.refuse(part["distance"] == 0, length_field(sheet), problem)
    check_plausibly_feet(sheet, part["distance"], putts, unit)
    strokes = _strokes(sheet, putts)
    return part | {"putts": putts, "strokes": strokes, "position": np.flatnonzero(putted)}


def _strokes(sheet: Sheet, putts: np.ndarray) -> np.ndarray:
    if "strokes" not in sheet:
        return putts
    given = counts(sheet, "strokes", MAX_STROKES_TO_HOLE_OUT)
    if not sheet.is_ours and np.nansum(given - putts) > _MOST_PENALTIES_A_HOLE * len(sheet):
        logger.warning(
            "%s: ignored the strokes column, which holds scores for whole holes rather than "
            "strokes from the first putt on.",
            sheet.name,
        )
        return putts
    problem = "which is fewer than the putts. Count every stroke from the first putt on."
    sheet.refuse(given < putts, "strokes", problem)
    return np.where(np.isnan(given), putts, given).astype(np.int64)


def _read_keys(sheet: Sheet) -> Columns:
    """Whichever columns of the green and the player the sheet has."""
    keys = {f: labels(sheet, f) for f in (*_EVENT, "player_id", "player") if f in sheet}
    for field in filter(sheet.__contains__, ("round", "hole")):
        cells = sheet.cells[field]
        if is_text(cells):
            cells = pc.replace_substring_regex(cells, r"(?i)^(r|rd|round|h|hole|#) ?(\d+)$", r"\2")
        keys[field] = integers(replace(sheet, cells={field: cells}), field, _MOST_ROUNDS_OR_HOLES)
    return keys


def _name_tournaments_after_files(sheets: Sequence[Sheet], parts: Sequence[Columns]) -> None:
    """Keep apart the greens of files that do not say which tournament they hold."""
    stems = [_stem(sheet.name) for sheet in sheets]
    for sheet, stem, part in zip(sheets, stems, parts, strict=True):
        unnamed = part["tournament"] == ""
        part["tournament"][unnamed] = clean_label(stem if stems.count(stem) == 1 else sheet.name)


def _stem(name: str) -> str:
    file, bracket, worksheet = name.partition(" [")
    return PurePath(file).stem + bracket + worksheet


def _spell_once(table: Columns, aliases: Mapping[str, str]) -> None:
    """One spelling for each event and player. The name stands in for a missing id, and back."""
    for field in table.keys() & set(_EVENT):
        table[field] = one_spelling(table[field])
    if "player" not in table:
        return
    written, ids = table["player"], table.get("player_id")
    table["player"] = one_spelling(written, aliases)
    if ids is not None:
        ids = np.where((ids == "") | (ids == written), table["player"], ids)
        codes = group_codes(ids)
        names = np.where(table["player"] == "", ids, table["player"])
        table["player_id"], table["player"] = ids, names[first_rows(codes)][codes]


def _tell_namesakes_apart(table: Columns, field: str, within: str) -> None:
    """Add ShotLink's number to a name that two tournaments of a season, or two courses, share."""
    if f"{field}_id" not in table:
        return
    ids, names = table[f"{field}_id"], table[field]
    namesakes = group_codes(table["season"], table[within], names)
    distinct = first_rows(group_codes(namesakes, ids))
    shared = [code for code, count in Counter(namesakes[distinct]).items() if count > 1]
    rows = np.isin(namesakes, shared) & (ids != "")
    names[rows] = names[rows] + " (" + ids[rows] + ")"


def _check_greens(table: Columns, sheets: Sequence[Sheet]) -> None:
    rows = np.flatnonzero(table["hole"] > 0)
    green = group_codes(*(table[key][rows] for key in GREEN))
    if repeat := first_repeat(green, table["player_id"][rows]):
        first, second = rows[list(repeat)]
        raise DataError(
            f"{origin(sheets, table, second)}: {quoted(table['player'][second])} is on round "
            f"{table['round'][second]}, hole {table['hole'][second]} twice, first at "
            f"{origin(sheets, table, first)}. Keep one row, with the first putt's position, or add "
            "the column that tells them apart: player_id, round, course, tournament or season."
        )
    if len(rows):
        sizes = np.bincount(green)
        where = origin(sheets, table, rows[np.argmax(green == sizes.argmax())])
        check_limit(where, int(sizes.max()), MAX_PUTTS_ON_GREEN, "putts on this green")
