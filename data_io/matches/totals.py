"""Season totals: a standings table as people copy it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from sportsbayes.data_io.errors import DataError, quoted
from sportsbayes.data_io.formats.sources import Source
from sportsbayes.data_io.limits import MAX_GAMES, MAX_SCORE, MAX_TEAMS, check_limit
from sportsbayes.data_io.matches.roster import read_teams
from sportsbayes.data_io.tables.cells import clean_label, integers, labels
from sportsbayes.data_io.tables.columns import Columns, first_repeat, origin, stack, to_frame
from sportsbayes.data_io.tables.extras import carry_extras
from sportsbayes.data_io.tables.faults import collecting
from sportsbayes.data_io.tables.header import Renaming, read_sheets
from sportsbayes.data_io.tables.keep import Keep, Names
from sportsbayes.data_io.tables.layouts import OWN_COLUMNS, TOTALS
from sportsbayes.data_io.tables.names import Aliases, one_spelling, read_aliases
from sportsbayes.data_io.tables.sheet import Sheet, flags

_POINTS = ("points_for", "points_against")
_RECORD = ("wins", "losses", "draws", "overtime_losses")
_ORDER = OWN_COLUMNS["totals"]
_FOR_AND_AGAINST = r"^(\d+) ?[-:\x{2013}] ?(\d+)$"


def read_totals(
    source: Source,
    *,
    columns: Renaming = None,
    aliases: Aliases = None,
    teams: Source | None = None,
    keep: Names = (),
    keep_if_present: Names = (),
) -> pd.DataFrame:
    """Read one season's standings, with headings such as GP, PF and PA, or P, GF and GA.

    Returns `team, games, points_for, points_against`, and `division, wins, losses, draws,
    overtime_losses` where the source has them.
    The options are those of `read_matches`.
    """
    sheets = read_sheets(source, (TOTALS,), columns, keep=Keep(keep, keep_if_present))
    return totals_of(sheets, aliases, teams)


def is_totals(table: pd.DataFrame) -> bool:
    """Whether a reader's table holds season totals rather than matches."""
    return "points_for" in table.columns and "home" not in table.columns


def totals_of(
    sheets: Sequence[Sheet], aliases: Aliases = None, teams: Source | None = None
) -> pd.DataFrame:
    """The table of `read_totals`, from sheets that are already open."""
    check_limit(sheets[0].name, sum(map(len, sheets)), MAX_TEAMS, "teams")
    with collecting():
        parts = [_read_sheet(sheet) for sheet in sheets]
    table = stack(parts)
    roster = read_teams(teams, read_aliases(aliases))
    table["team"] = roster.names(table["team"])
    if repeat := first_repeat(table["team"]):
        first, second = (origin(sheets, table, row) for row in repeat)
        raise DataError(
            f"{second}: {quoted(table['team'][repeat[0]])} is listed again, after {first}. "
            "Give one season's table, with a row for each team."
        )
    if roster.divisions:
        table["division"] = roster.division_of(table["team"])
    elif "division" in table:
        table["division"] = one_spelling(table["division"])
    carry_extras(table, sheets)
    partial = {field for field in _RECORD if not all(field in part for part in parts)}
    return to_frame(table, [field for field in _ORDER if field not in partial])


def _read_sheet(sheet: Sheet) -> Columns:
    if not all(field in sheet for field in _POINTS):
        sheet = _with_points_split(sheet)
    part = {"team": labels(sheet, "team", required=True)}
    part |= {field: integers(sheet, field, MAX_GAMES * MAX_SCORE) for field in _POINTS}
    record = {
        field: integers(sheet, field, MAX_GAMES)
        for field in _RECORD
        if field in sheet and sheet.filled(field).any()
    }
    decided = sum(record.values(), np.zeros(len(sheet), dtype=np.int64))
    games = integers(sheet, "games", MAX_GAMES) if "games" in sheet else decided
    problem = "which is fewer than its wins, draws and losses. Correct the row."
    sheet.refuse(games < decided, "games", problem)
    if sheet.headings.get("games", "").lower() == "p" and set(_RECORD[:3]) <= record.keys():
        problem = "which is not its wins, draws and losses. If P means points, rename it Pts."
        sheet.refuse(games != decided, "games", problem)
    for field in _POINTS:
        problem = f"which is over {MAX_SCORE:,} for each game played. Check it and the games."
        sheet.refuse(part[field] > games * MAX_SCORE, field, problem)
    if "division" in sheet:
        part["division"] = labels(sheet, "division")
    elif (divisions := _subheadings(sheet)) is not None:
        part["division"] = divisions
    return part | record | {"games": games}


def _subheadings(sheet: Sheet) -> np.ndarray | None:
    """The subheading above each team, if the table is in blocks that each have one."""
    if not sheet.remarks or sheet.rows.dtype.kind != "i" or (np.diff(sheet.rows) <= 0).any():
        return None
    rows, texts = zip(*sheet.remarks, strict=True)
    above = np.searchsorted(rows, sheet.rows) - 1
    if above[0] < 0 or above[0] == above[-1]:
        return None
    return np.array([clean_label(text) for text in texts], dtype=object)[above]


def _with_points_split(sheet: Sheet) -> Sheet:
    text = sheet.text("for_and_against")
    sheet.refuse(
        ~flags(pc.match_substring_regex(text, _FOR_AND_AGAINST)),
        "for_and_against",
        "which is not points for and against. Write it like 68:41, or use columns PF and PA.",
    )
    halves = {
        field: pc.replace_substring_regex(text, _FOR_AND_AGAINST, group)
        for field, group in zip(_POINTS, (r"\1", r"\2"), strict=True)
    }
    return replace(sheet, cells=sheet.cells | halves)
