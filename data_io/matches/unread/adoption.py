"""Optional columns under headings that we do not know: read if evident, else asked about."""

from dataclasses import replace

import pyarrow as pa

from sportsbayes.data_io.errors import DataError, listed, option, quoted
from sportsbayes.data_io.matches.fields.squads import squad_of
from sportsbayes.data_io.matches.unread.calendar import reads_as_dates
from sportsbayes.data_io.matches.unread.column import NUMBER, Column
from sportsbayes.data_io.matches.unread.roles import ROLES
from sportsbayes.data_io.tables.account import current_notes, notice
from sportsbayes.data_io.tables.cells import truth
from sportsbayes.data_io.tables.rows import data_rows
from sportsbayes.data_io.tables.sheet import Sheet

_MISTAKEN_FOR_DATES = ("time", "day", "finished")  # start_time, day, played


def with_unread(sheet: Sheet, tidy: bool = True) -> Sheet:
    """Read each missing column from the one unread column that evidently holds it, or ask.

    The sheet keeps as `unread` those that are left.
    """
    sheet = _with_dates_released(sheet)
    columns = [Column(heading, sheet) for heading in sheet.unread]
    columns = [column for column in columns if column.values]
    for field, holds, needless, add_up in ROLES:
        settled = {*sheet.cells, *sheet.chosen, *["competition"] * bool(sheet.layout.competition)}
        if settled.isdisjoint([field, *needless.split()]) and (found := [*filter(holds, columns)]):
            sheet = _adopt(sheet, field, found if add_up else _only(found, field, sheet), tidy)
            used = {column.heading for column in found}
            columns = [Column(each.heading, sheet) for each in columns if each.heading not in used]
    return replace(sheet, unread={each.heading: sheet.unread[each.heading] for each in columns})


def _only(candidates: list[Column], field: str, sheet: Sheet) -> list[Column]:
    """The one candidate. A name and its number are one, and the name is the better."""
    candidates.sort(key=lambda column: (column.most(NUMBER.fullmatch), not column.says("name")))
    alike = field in ("season", "competition")
    for other in candidates[1:]:
        if not other.sorts_rows_like(candidates[0]) or not (
            alike or other.values == candidates[0].values
        ):
            raise DataError(
                f"{sheet.name}: {listed(quoted(column.heading) for column in candidates)} could "
                f"each be the {field} column. Say which: "
                f"{option('columns', {field: candidates[0].heading})}, or "
                f"{option('columns', {field: ''})} if none is."
            )
    return candidates[:1]


def _adopt(sheet: Sheet, field: str, columns: list[Column], tidy: bool) -> Sheet:
    name, used = "extra time" if field == "decided" else field, [each.heading for each in columns]
    notice(
        f"{sheet.name}: read {listed(map(quoted, used))} as the {name} column. If it is not, pass "
        f"{option('columns', {field: ''})}."
    )
    if notes := current_notes():
        for heading in used:
            notes.columns[sheet.name][sheet.header.index(heading)] = heading, name
    heading = " and ".join(used)
    cells = {field: sheet.unread[heading] if len(used) == 1 else _added_up(field, columns)}
    headings = sheet.headings | {field: heading}
    if sheet.header[0] != heading or not tidy:
        return replace(sheet, cells=sheet.cells | cells, headings=headings)
    # Sums and remarks are known by their first cell.
    return data_rows(replace(sheet, cells=cells | sheet.cells, headings=headings))


def _added_up(field: str, columns: list[Column]) -> pa.Array:
    """The words of all the squads' columns, or the first cell among flags that is not a no."""
    rows = zip(*(column.cells for column in columns), strict=True)
    if field == "squad":
        return pa.array([" ".join(map(squad_of, row)) for row in rows], pa.string())
    return pa.array([next(filter(truth, row), "") for row in rows], pa.string())


def _with_dates_released(sheet: Sheet) -> Sheet:
    """Where no heading names the date, a column that holds it is not what its heading suggests."""
    for field in () if "date" in sheet else filter(sheet.__contains__, _MISTAKEN_FOR_DATES):
        cells, heading = dict(sheet.cells), sheet.headings[field]
        unread = sheet.unread | {heading: cells.pop(field)}
        released = replace(sheet, cells=cells, unread=unread)
        if field not in sheet.chosen and reads_as_dates(Column(heading, released)):
            # A kick-off time still tells the games of a double-header apart.
            return replace(sheet, unread=unread) if field == "time" else released
    return sheet
