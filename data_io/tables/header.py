"""Finding a table in a file: its header, its layout, and which rows below are data."""

import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pyarrow.compute as pc

from sportsbayes.data_io.errors import DataError, counted, listed, quoted
from sportsbayes.data_io.formats.grid import Grid
from sportsbayes.data_io.formats.sources import Source, open_sources, parsing
from sportsbayes.data_io.tables.keep import NOTHING, Keep
from sportsbayes.data_io.tables.layout import Layout, heading_key, heading_keys
from sportsbayes.data_io.tables.sheet import Sheet, flags, is_text, trimmed

from ..errors import option

logger = logging.getLogger(__name__)

type Renaming = Mapping[str, str] | None

_REMARK = re.compile(r"# |((grand )?totals?|sum|league average):?$", re.IGNORECASE)


@dataclass(frozen=True)
class _Header:
    grid: Grid
    row: int
    layout: Layout
    found: dict[str, int]

    @property
    def missing(self) -> list[str]:
        return self.layout.missing(self.found)

    @property
    def where(self) -> str:
        return self.grid.name + (f", row {self.row + 1}" if self.grid.numbered_head else "")


def read_sheets(
    source: Source,
    layouts: tuple[Layout, ...],
    columns: Renaming = None,
    *,
    tidy: bool = True,
    shared_columns: bool = False,
    keep: Keep = NOTHING,
) -> list[Sheet]:
    """Each table in `source`, in the first of `layouts` that fits it.

    Rows that are not data are left out, though a DataFrame keeps every row unless `tidy`.
    With `shared_columns`, `columns` may be meant for other files, and need not apply to these.
    """
    columns = _checked(columns, layouts)
    known = _vocabulary(layouts) | {heading_key(theirs) for theirs in columns.values()}

    def recognised(row: list[str]) -> int:
        return len(known.intersection(map(heading_key, row)))

    sheets = []
    for grids in open_sources(source, recognised):
        headers = [
            _find_header(grid, layouts, columns, list(map(recognised, grid.head))) for grid in grids
        ]
        for header in _usable(headers, layouts):
            sheet = _load(header, keep)
            sheets.append(_data_rows(sheet) if tidy or header.grid.numbered_head else sheet)
    if not any(map(len, sheets)) and tidy:
        raise DataError(f"{sheets[0].name} has headings but no rows. Add the data below them.")
    _check_renamed(sheets, columns, shared_columns)
    return [sheet for sheet in sheets if len(sheet)] or sheets[:1]


@cache
def _vocabulary(layouts: tuple[Layout, ...]) -> frozenset[str]:
    return frozenset().union(*(layout.headings for layout in layouts))


def _checked(columns: Renaming, layouts: Sequence[Layout]) -> dict[str, str]:
    for ours in columns or {}:
        if not any(ours in layout.fields for layout in layouts):
            raise DataError(
                f"{option('columns')} names {ours!r}, which is not one of our columns. Write "
                f"{option('columns', {'OURS': 'THEIRS'})}, with names from: "
                f"{listed(layouts[-1].fields, 22)}."
            )
    return {ours: str(theirs) for ours, theirs in (columns or {}).items()}


def _check_renamed(sheets: list[Sheet], columns: Mapping[str, str], shared: bool) -> None:
    for ours, theirs in columns.items():
        concerned = [sheet for sheet in sheets if ours in sheet.layout.fields and not sheet.is_ours]
        used = {heading_key(sheet.headings[ours]) for sheet in concerned if ours in sheet}
        if not concerned or heading_key(theirs) in used:
            continue
        fault = (
            f"{concerned[0].name} has no column {quoted(theirs)}, given for {ours} in "
            f"{option('columns')}"
        )
        if not shared:
            raise DataError(f"{fault}. Check its spelling.")
        if not used and not ours.endswith("score"):
            logger.warning("%s.", fault)


def _find_header(
    grid: Grid, layouts: Sequence[Layout], columns: Mapping[str, str], recognised: list[int]
) -> _Header:
    """The first row and layout that have all that is needed, else those that come nearest."""
    rows = [row for row, count in enumerate(recognised) if count]
    if not rows and grid.head:
        rows = [int(np.argmax([sum(map(bool, row)) for row in grid.head]))]
    tried = []
    for row in rows:
        keys = heading_keys(grid.head[row])
        for layout in layouts:
            if set(layout.signature.split()) <= keys.keys():
                tried.append(_Header(grid, row, layout, layout.locate(keys, columns)))
                if not tried[-1].missing:
                    return tried[-1]

    def nearness(header: _Header) -> tuple[float, int]:
        return -len(header.missing) / len(header.layout.needs), len(header.found)

    return max(tried, key=nearness, default=_Header(grid, 0, layouts[0], {}))


def _usable(headers: list[_Header], layouts: Sequence[Layout]) -> list[_Header]:
    """The worksheets of one file that hold the first kind of table that any of them holds."""
    complete = [header for header in headers if not header.missing]
    if not complete:
        raise _unknown_layout(max(headers, key=lambda header: len(header.found)))
    kind = min((header.layout for header in complete), key=layouts.index).kind
    usable = [header for header in complete if header.layout.kind == kind]
    if skipped := [header.grid.name for header in headers if header not in usable]:
        logger.warning("Skipped worksheets that hold no %s: %s.", kind, listed(skipped))
    return usable


def _unknown_layout(header: _Header) -> DataError:
    head = header.grid.head
    headings = [quoted(cell.strip()) for cell in head[header.row] if cell.strip()] if head else []
    if not headings:
        return DataError(f"{header.grid.name} is empty. Give a table with headings and rows.")
    options = [[option.split() for option in need.split("|")] for need in header.missing]
    wanted = "; ".join(", or ".join(map(" and ".join, need)) for need in options)
    example = next(ours for ours in options[0][0] if ours not in header.found)
    return DataError(
        f"{header.where}: missing the column for {wanted}. The headings are "
        f"{listed(headings, 15)}. Rename them, or say which is which: "
        f"{option('columns', {example: 'HEADING'})}."
    )


def _load(header: _Header, keep: Keep) -> Sheet:
    grid, row = header.grid, header.grid.head[header.row]
    _refuse_repeats(header, list(header.found.values()))
    kept = _kept(header, keep)
    positions = sorted({*header.found.values(), *kept.values()})
    with parsing(grid.name):
        columns, rows = grid.body(header.row, positions)
        by_position = {position: trimmed(columns.pop(0)) for position in positions}
    in_order = sorted(header.found.items(), key=lambda item: item[1])
    headings = {ours: row[position].strip() for ours, position in in_order}
    cells = {ours: by_position[position] for ours, position in in_order}
    above = enumerate(grid.head[: header.row], start=1)
    titles = tuple((line, "".join(cells)) for line, cells in above if sum(map(bool, cells)) == 1)
    sheet = Sheet(grid.name, header.layout, headings, cells, rows, grid.title, titles)
    extras = {name: by_position[position] for name, position in kept.items()}
    return replace(sheet, header=tuple(map(str.strip, row)), keep=keep, extras=extras)


def _kept(header: _Header, keep: Keep) -> dict[str, int]:
    """The columns asked for, and every other one of a table that has all of a reader's own."""
    row, output = header.grid.head[header.row], header.layout.output
    places = keep.locate(row, header.layout.kind)
    for name, positions in places.items():
        if len(positions) > 1:
            raise DataError(
                f"{header.where}: two columns are headed {quoted(name)}. Rename or remove one."
            )
    whole = bool(output) and set(output) <= set(row)
    others = {text.strip(): at for at, text in enumerate(row) if whole and heading_key(text)}
    others.pop("index", None)  # pandas' row labels
    asked = {name: positions[0] for name, positions in places.items()}
    return {name: at for name, at in (others | asked).items() if name not in output}


def _refuse_repeats(header: _Header, used: list[int]) -> None:
    """Refuse a heading that stands twice when only one of its columns is read."""
    row = header.grid.head[header.row]
    keys = {heading_key(row[position]) for position in used} - {""}
    for position, heading in enumerate(row):
        if position not in used and heading_key(heading) in keys:
            raise DataError(
                f"{header.where}: two columns are headed {quoted(heading)}. Rename or remove one."
            )


def _data_rows(sheet: Sheet) -> Sheet:
    """Leave out blank rows, repeats of the header, and remarks such as a footnote or a total."""
    filled = sum((sheet.filled(field) for field in sheet.cells), np.zeros(len(sheet), np.int16))
    keep = filled > 0
    texts = [field for field, cells in sheet.cells.items() if is_text(cells)]
    if not texts or (sheet.is_ours and filled.min(initial=3) > 2):
        return sheet.only(keep)
    repeats = [flags(pc.equal(sheet.cells[field], sheet.headings[field])) for field in texts[:4]]
    named = [same for same, field in zip(repeats, texts, strict=False) if sheet.headings[field]]
    keep &= np.sum(named, axis=0) < max(2, len(named) - 1)
    remark = (filled == 1) & (len(sheet.cells) > 2) & sheet.filled(texts[0])
    remark |= sheet.map(texts[0], lambda text: bool(_REMARK.match(text)), bool)
    remarks = sheet.only(remark & keep)
    if not len(remarks):
        return sheet.only(keep)
    said = remarks.cells[texts[0]].to_pylist()
    logger.warning(
        "%s: %s of subheadings, remarks or sums, such as %s, not read as data (row %s).",
        *(sheet.name, counted(len(said), "row"), quoted(said[0]), listed(remarks.rows)),
    )
    placed = (*sheet.remarks, *zip(remarks.rows, said, strict=True))
    return replace(sheet.only(keep & ~remark), remarks=placed)
