"""Saying why a table fits no layout."""

import re
from collections.abc import Sequence

from sportsbayes.data_io.errors import DataError, listed, option, quoted
from sportsbayes.data_io.formats.grid import Grid

_FIGURE = re.compile(r"[-+]?\d[\d.,:/ -]*")
_SCORE = re.compile(r"\d{1,3} ?[-:\u2013] ?\d{1,3}")


def holds_data(row: Sequence[str]) -> bool:
    """Whether a row has too many numbers and dates to be headings."""
    cells = [cell.strip() for cell in row if cell.strip()]
    return 4 * sum(bool(_FIGURE.fullmatch(cell)) for cell in cells) >= max(len(cells), 1)


def unknown_layout(grid: Grid, row: int, missing: Sequence[str], found: set[str]) -> DataError:
    """The error for a table whose likeliest headings, at `row`, lack the `missing` columns."""
    header = grid.head[row] if grid.head else []
    headings = [quoted(cell.strip()) for cell in header if cell.strip()]
    if not headings:
        return DataError(f"{grid.name} is empty. Give a table with headings and rows.")
    if _is_cross_table(grid.head[row + 1 :]):
        return DataError(
            f"{grid.name} is a cross table, with teams down the side and along the top. Give a "
            "row for each match instead, under the headings home, away and score."
        )
    where = grid.name + (f", row {row + 1}" if grid.numbered_head else "")
    options = [[choice.split() for choice in need.split("|")] for need in missing]
    wanted = "; ".join(", or ".join(map(" and ".join, need)) for need in options)
    if holds_data(header):
        return DataError(
            f"{where}: there is no header row, for this one holds data ({listed(headings, 6)}). "
            f"Add a first row that names the columns, with: {wanted}."
        )
    example = next(ours for ours in options[0][0] if ours not in found)
    return DataError(
        f"{where}: missing the column for {wanted}. The headings are {listed(headings, 30)}. "
        f"Rename them, or say which is which: {option('columns', {example: 'HEADING'})}."
    )


def _is_cross_table(rows: Sequence[Sequence[str]]) -> bool:
    """Whether most cells are scores, though none on the diagonal is."""
    scores = [[bool(_SCORE.match(cell.strip())) for cell in row[1:]] for row in rows if any(row)]
    diagonal = [row[at] for at, row in enumerate(scores) if at < len(row)]
    cells = sum(map(len, scores))
    return len(diagonal) > 2 and not any(diagonal) and 3 * sum(map(sum, scores)) > cells
