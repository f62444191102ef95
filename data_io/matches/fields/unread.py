"""Optional columns under headings that we do not know: read if evident, else asked about."""

from dataclasses import replace

from sportsbayes.data_io.errors import DataError, listed, option, quoted
from sportsbayes.data_io.matches.fields.roles import NUMBER, ROLES, Column, holds_dates
from sportsbayes.data_io.tables.account import current_notes, notice
from sportsbayes.data_io.tables.rows import data_rows
from sportsbayes.data_io.tables.sheet import Sheet

_MISTAKEN_FOR_DATES = ("time", "day", "finished")  # start_time, day, played


def with_unread(sheet: Sheet, tidy: bool = True) -> Sheet:
    """Read each missing column from the one unread column that evidently holds it, or ask."""
    sheet = _with_dates_released(sheet)
    columns = [Column(heading, sheet) for heading in sheet.unread]
    columns = [column for column in columns if column.values]
    for field, (instead, holds) in ROLES.items():
        settled = {*sheet.cells, *sheet.chosen, *["competition"] * bool(sheet.layout.competition)}
        if settled.isdisjoint([field, *instead.split()]):
            for column in _only(list(filter(holds, columns)), field, sheet):
                sheet = _adopt(sheet, field, column.heading, tidy)
                columns = [Column(other.heading, sheet) for other in columns if other is not column]
    return replace(sheet, unread={})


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


def _adopt(sheet: Sheet, field: str, heading: str, tidy: bool) -> Sheet:
    name = "extra time" if field == "decided" else field
    notice(
        f"{sheet.name}: read {quoted(heading)} as the {name} column. If it is not, pass "
        f"{option('columns', {field: ''})}."
    )
    if notes := current_notes():
        columns = notes.columns[sheet.name]
        columns[sheet.header.index(heading)] = heading, name
    cells, headings = {field: sheet.unread[heading]}, sheet.headings | {field: heading}
    if sheet.header[0] != heading or not tidy:
        return replace(sheet, cells=sheet.cells | cells, headings=headings)
    # Sums and remarks are known by their first cell.
    return data_rows(replace(sheet, cells=cells | sheet.cells, headings=headings))


def _with_dates_released(sheet: Sheet) -> Sheet:
    """Where no heading names the date, a column that holds it is not what its heading suggests."""
    for field in () if "date" in sheet else filter(sheet.__contains__, _MISTAKEN_FOR_DATES):
        cells, heading = dict(sheet.cells), sheet.headings[field]
        unread = sheet.unread | {heading: cells.pop(field)}
        released = replace(sheet, cells=cells, unread=unread)
        if field not in sheet.chosen and holds_dates(Column(heading, released)):
            # A kick-off time still tells the games of a double-header apart.
            return replace(sheet, unread=unread) if field == "time" else released
    return sheet
