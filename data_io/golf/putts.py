"""First putts, spots to predict for, and tables of expected putts."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import PurePath

import numpy as np
import pandas as pd

from sportsbayes.data_io.errors import DataError, quoted
from sportsbayes.data_io.formats.sources import Source
from sportsbayes.data_io.golf.players import identify_players, refuse_misspelt
from sportsbayes.data_io.golf.positions import feet_per
from sportsbayes.data_io.golf.shotlink import first_putts
from sportsbayes.data_io.golf.surfaces import SLOPES, slopes_of
from sportsbayes.data_io.golf.tidy import EVENT, read_spots, read_tidy
from sportsbayes.data_io.limits import MAX_PUTTS_ON_GREEN, MAX_STROKES_TO_HOLE_OUT, check_limit
from sportsbayes.data_io.tables.cells import clean_label, numbers
from sportsbayes.data_io.tables.columns import (
    EXTRA,
    Columns,
    first_repeat,
    first_rows,
    group_codes,
    origin,
    stack,
    to_frame,
)
from sportsbayes.data_io.tables.extras import carry_extras
from sportsbayes.data_io.tables.faults import collecting
from sportsbayes.data_io.tables.header import Renaming, read_sheets
from sportsbayes.data_io.tables.keep import Keep, Names
from sportsbayes.data_io.tables.layouts import (
    BASELINE,
    DRILLS,
    GREEN,
    LOCATIONS,
    OWN_COLUMNS,
    PUTTS,
    SHOTLINK,
)
from sportsbayes.data_io.tables.names import Aliases, one_spelling, own_names, read_aliases
from sportsbayes.data_io.tables.sheet import Sheet

PUTT_COLUMNS = OWN_COLUMNS["putts"]


def read_putts(
    source: Source,
    *,
    columns: Renaming = None,
    aliases: Aliases = None,
    units: str | None = None,
    season: str | int | None = None,
    tournament: str | None = None,
    dayfirst: bool | None = None,
    keep: Names = (),
    keep_if_present: Names = (),
) -> pd.DataFrame:
    """Read first putts from ShotLink stroke exports or tidy tables.

    Args:
        source: A path, a URL, a DataFrame or a list of them. A tidy table needs `putts` or `made`,
            and a position: `x` and `y`, or `distance`, perhaps with `angle` or `clock`.
        columns: `{our name: their heading}`, for a layout that is not recognised.
        aliases: `{name as found: name to use}`, or a file with those two columns.
        units: The unit of a tidy table's lengths if not feet: 'metres', 'cm', 'inches' or 'yards'.
        season: The season of every row, instead of the file's.
        tournament: The tournament of every row, instead of the file's.
        dayfirst: Whether 01/02/2024 is in February, for files that leave it open.
        keep: Other columns to carry along. From ShotLink, a first putt takes its own stroke's.
        keep_if_present: The same, for columns that a file may lack.

    Returns:
        `season, tournament, course, round, hole, player_id, player, x, y, putts, distance,
        strokes`, in feet from the centre of the hole. `x` and `y` are NaN where only the distance
        is known, and `hole` is 0 where the source has none. `date`, `pin_x`, `pin_y`, `z`, `drill`,
        `approach`, `uphill` and `side_slope` follow where the source gives them.
    """
    sheets = read_sheets(
        source, (SHOTLINK, PUTTS, DRILLS), columns, keep=Keep(keep, keep_if_present)
    )
    return putts_of(sheets, aliases, units, season, tournament, dayfirst)


def putts_of(
    sheets: Sequence[Sheet],
    aliases: Aliases = None,
    units: str | None = None,
    season: str | int | None = None,
    tournament: str | None = None,
    dayfirst: bool | None = None,
) -> pd.DataFrame:
    """The table of `read_putts`, from sheets that are already open."""
    unit = feet_per(units)
    with collecting():
        parts = [
            first_putts(sheet, dayfirst)
            if sheet.layout is SHOTLINK
            else read_tidy(sheet, unit, dayfirst)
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
    renaming = read_aliases(aliases)
    _spell_once(table, sheets, renaming)
    _tell_namesakes_apart(table, "tournament", within="season")
    _tell_namesakes_apart(table, "course", within="tournament")
    _check_greens(table, sheets)
    refuse_misspelt(table, sheets, own_names(renaming))
    return _finished(table, sheets)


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
        source, (LOCATIONS,), columns, tidy=False, keep=Keep(keep, keep_if_present)
    )
    unit = feet_per(units)
    with collecting():
        parts = [read_spots(sheet, unit, None) for sheet in sheets]
    table = stack(parts)
    _spell_once(table, sheets, read_aliases(aliases))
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


def _name_tournaments_after_files(sheets: Sequence[Sheet], parts: Sequence[Columns]) -> None:
    """Keep apart the greens of files that do not say which tournament they hold."""
    stems = [_stem(sheet.name) for sheet in sheets]
    for sheet, stem, part in zip(sheets, stems, parts, strict=True):
        unnamed = part["tournament"] == ""
        part["tournament"][unnamed] = clean_label(stem if stems.count(stem) == 1 else sheet.name)


def _stem(name: str) -> str:
    file, bracket, worksheet = name.partition(" [")
    return PurePath(file.removesuffix(".gz")).stem + bracket + worksheet


def _spell_once(table: Columns, sheets: Sequence[Sheet], aliases: Mapping[str, str]) -> None:
    for field in table.keys() & set(EVENT):
        table[field] = one_spelling(table[field])
    identify_players(table, sheets, aliases)


def _finished(table: Columns, sheets: Sequence[Sheet]) -> pd.DataFrame:
    """The table with the user's columns, and with slopes for the sheets that bring heights."""
    unsloped = np.array(["uphill" not in sheet.extras for sheet in sheets])[table["sheet"]]
    sloping = "z" in table and (unsloped & ~np.isnan(table["z"])).any()
    carry_extras(table, sheets, derived=SLOPES if sloping else ())
    for name, slopes in slopes_of(table).items() if sloping else ():
        table[EXTRA + name] = np.where(unsloped, slopes, table.get(EXTRA + name, slopes))
    return to_frame(table, PUTT_COLUMNS)


def _tell_namesakes_apart(table: Columns, field: str, within: str) -> None:
    """Add ShotLink's number to a name that two tournaments of a season, or two courses, share."""
    if f"{field}_id" not in table:
        return
    ids, names = table[f"{field}_id"], table[field]
    if (ids == ids[0]).all():
        return
    namesakes = group_codes(table["season"], table[within], names)
    distinct = first_rows(group_codes(namesakes, ids))
    shared = [code for code, count in Counter(namesakes[distinct]).items() if count > 1]
    rows = np.isin(namesakes, shared) & (ids != "")
    names[rows] = names[rows] + " (" + ids[rows] + ")"


def _check_greens(table: Columns, sheets: Sequence[Sheet]) -> None:
    rows = np.flatnonzero((table["hole"] > 0) & ~table.get("drill", np.False_))
    green = group_codes(*(table[key][rows] for key in GREEN))
    if repeat := first_repeat(green, table["player_id"][rows]):
        first, second = rows[list(repeat)]
        raise DataError(
            f"{origin(sheets, table, second)}: {quoted(table['player'][second])} is on round "
            f"{table['round'][second]}, hole {table['hole'][second]} twice, first at "
            f"{origin(sheets, table, first)}. Keep one row, with the first putt's position, or add "
            "the column that tells them apart: player, player_id, round, course, tournament or "
            "season."
        )
    if len(rows):
        sizes = np.bincount(green)
        where = origin(sheets, table, rows[np.argmax(green == sizes.argmax())])
        check_limit(where, int(sizes.max()), MAX_PUTTS_ON_GREEN, "putts on this green")
