"""Finding a table in a file: its header, its layout, and which rows below are data."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

from sportsbayes.data_io.errors import DataError, listed, option, quoted
from sportsbayes.data_io.formats.grid import Grid
from sportsbayes.data_io.formats.sources import Source, open_sources, parsing
from sportsbayes.data_io.tables.account import current_notes, notice
from sportsbayes.data_io.tables.keep import NOTHING, Keep
from sportsbayes.data_io.tables.layout import KICKS_IN_SCORE, Layout, heading_key, heading_keys
from sportsbayes.data_io.tables.layouts.prices import BOOKMAKERS_FIELDS
from sportsbayes.data_io.tables.rows import data_rows, review_strays, with_strays
from sportsbayes.data_io.tables.sheet import Sheet, trimmed
from sportsbayes.data_io.tables.unknown import holds_data, unknown_layout

type Renaming = Mapping[str, str] | None

# Columns that change no figure, so that the first of two with one heading will do.
_INCIDENTAL = {"time", "day", "venue", "number", "game_id", "winner", "made", *BOOKMAKERS_FIELDS}
_FEW_UNREAD = 3  # so few columns beyond a publisher's are likely to be the user's own
_NAMES = {"decided": "extra time"} | dict.fromkeys(BOOKMAKERS_FIELDS, "a bookmaker's price or line")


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
    def is_promising(self) -> bool:
        """Whether it has any of the columns that its layout needs, by more than one letter."""
        needed = ["away", "matchup"] if self.layout.by_side else " ".join(self.layout.needs).split()
        headings = [self.headings[at].strip() for ours, at in self.found.items() if ours in needed]
        return len(headings) > 1 or any(len(heading) > 1 for heading in headings)

    @property
    def headings(self) -> list[str]:
        return self.grid.head[self.row]

    @cached_property
    def is_ours(self) -> bool:
        return bool(self.layout.output) and set(self.layout.output) <= set(self.headings)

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
    known = _vocabulary(layouts) | {heading_key(theirs) for theirs in columns.values() if theirs}

    def recognised(row: list[str]) -> int:
        return len(known.intersection(map(heading_key, row)))

    sheets = []
    for grids in open_sources(source, recognised):
        headers = [_find_header(grid, layouts, columns, recognised) for grid in grids]
        for header in _usable(headers, layouts):
            sheet = _load(header, keep, columns)
            sheets.append(data_rows(sheet) if tidy or header.grid.numbered_head else sheet)
            review_strays(sheets[-1])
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
                f"{listed(_plainest(layouts).fields, 28)}."
            )
    return {ours: "" if theirs is None else str(theirs) for ours, theirs in (columns or {}).items()}


def _check_renamed(sheets: list[Sheet], columns: Mapping[str, str], shared: bool) -> None:
    for ours, theirs in columns.items():
        concerned = [sheet for sheet in sheets if ours in sheet.layout.fields and not sheet.is_ours]
        used = {heading_key(sheet.headings[ours]) for sheet in concerned if ours in sheet}
        in_score = (ours, theirs) == KICKS_IN_SCORE
        if not theirs or not concerned or in_score or heading_key(theirs) in used:
            continue
        fault = (
            f"{concerned[0].name} has no column {quoted(theirs)}, given for {ours} in "
            f"{option('columns')}"
        )
        if not shared:
            raise DataError(f"{fault}. Check its spelling.")
        if not used and not ours.endswith("score"):
            notice(f"{fault}.")


def _find_header(
    grid: Grid,
    layouts: Sequence[Layout],
    columns: Mapping[str, str],
    recognised: Callable[[list[str]], int],
) -> _Header:
    """The first row and layout that have all that is needed, else those that come nearest."""
    tried = []
    for row, cells in enumerate(grid.head):
        if recognised(cells):
            keys = heading_keys(cells)
            for layout in layouts:
                if keys.keys() >= set(layout.signature.split()):
                    tried.append(_Header(grid, row, layout, layout.locate(keys, columns)))
                    if not tried[-1].missing:
                        return tried[-1]

    def nearness(header: _Header) -> tuple[int, bool, int]:
        return len(header.found), header.layout.kind == "matches", -len(header.missing)

    near = [header for header in tried if header.is_promising and not holds_data(header.headings)]
    widths = [sum(map(bool, cells)) for cells in grid.head] or [0]
    top = next(row for row, width in enumerate(widths) if 2 * width >= max(widths))
    return max(near, key=nearness, default=_Header(grid, top, _plainest(layouts), {}))


def _plainest(layouts: Sequence[Layout]) -> Layout:
    """The layout to ask for when no heading tells what a table holds."""
    plain = [layout for layout in layouts if layout.output and not layout.signature]
    return min(plain or layouts, key=lambda layout: layout.kind != "matches")


def _usable(headers: list[_Header], layouts: Sequence[Layout]) -> list[_Header]:
    """The tables of one workbook or archive that are of the first kind that any of them is."""
    complete = [header for header in headers if not header.missing]
    if not complete:
        best = max(headers, key=lambda header: len(header.found))
        raise unknown_layout(best.grid, best.row, best.missing, set(best.found))
    kind = min((header.layout for header in complete), key=layouts.index).kind
    usable = [header for header in complete if header.layout.kind == kind]
    if skipped := [header.grid.name for header in headers if header not in usable]:
        notice(f"Skipped tables that hold no {kind}: {listed(skipped)}.")
    return usable


def _load(header: _Header, keep: Keep, chosen: Mapping[str, str]) -> Sheet:
    grid, layout = header.grid, header.layout
    row = tuple(map(str.strip, grid.head[header.row]))
    _refuse_repeats(header, [at for ours, at in header.found.items() if ours not in _INCIDENTAL])
    found = dict(sorted(header.found.items(), key=lambda item: item[1]))
    kept, unread = _kept(header, keep), _worth_a_look(header)
    positions = sorted({*found.values(), *kept.values(), *unread.values()})
    with parsing(grid.name):
        columns, rows = grid.body(header.row, positions)
        by_position = {position: trimmed(columns.pop(0)) for position in positions}
    above = enumerate(grid.head[: header.row], start=1)
    titles = tuple((line, "".join(cells)) for line, cells in above if sum(map(bool, cells)) == 1)
    if notes := current_notes():
        names = {at: f"kept as {name}" for name, at in kept.items()}
        names |= {at: _NAMES.get(ours, ours) for ours, at in found.items()}
        notes.columns[grid.name] = [(text, names.get(at, "")) for at, text in enumerate(row)]
    sheet = Sheet(
        name=grid.name,
        layout=layout,
        headings={ours: row[at] for ours, at in found.items()},
        cells={ours: by_position[at] for ours, at in found.items()},
        rows=rows,
        title=grid.title,
        remarks=titles,
        header=row,
        keep=keep.of_kind(layout.kind),
        extras={name: by_position[at] for name, at in kept.items()},
        unread={heading: by_position[at] for heading, at in unread.items()},
        chosen=chosen,
        vouched=grid.vouched,
    )
    return with_strays(sheet, columns)


def _worth_a_look(header: _Header) -> dict[str, int]:
    """The unread columns that may hold one of ours under a heading that we do not know."""
    sought = {"putts": "player", "rounds": "date"}.get(header.layout.kind)
    if header.layout.clues is None or header.is_ours or sought in header.found:
        return {}
    clues, read = re.compile(header.layout.clues), set(header.found.values())
    keys = enumerate(map(heading_key, header.headings))
    few = len(header.headings) - len(read) <= _FEW_UNREAD
    return {
        header.headings[at].strip(): at
        for at, key in keys
        if key and at not in read and (few or clues.search(key))
    }


def _kept(header: _Header, keep: Keep) -> dict[str, int]:
    """The columns asked for, and every other one of a table that has all of a reader's own."""
    row, output = header.headings, header.layout.output
    places = keep.of_kind(header.layout.kind).locate(row, header.layout.kind)
    for name, positions in places.items():
        if len(positions) > 1:
            raise DataError(
                f"{header.where}: two columns are headed {quoted(name)}. Rename or remove one."
            )
    others = {
        text.strip(): at for at, text in enumerate(row) if header.is_ours and heading_key(text)
    }
    others.pop("index", None)  # pandas' row labels
    asked = {name: positions[0] for name, positions in places.items()}
    return {name: at for name, at in (others | asked).items() if name not in output}


def _refuse_repeats(header: _Header, used: list[int]) -> None:
    """Refuse a heading that stands twice when only one of its columns is read."""
    row = header.headings
    keys = {heading_key(row[position]) for position in used} - {""}
    for position, heading in enumerate(row):
        if position not in header.found.values() and heading_key(heading) in keys:
            raise DataError(
                f"{header.where}: two columns are headed {quoted(heading)}. Rename or remove one."
            )
