"""What the user sees: tables on standard output, and notices and progress on standard error."""

from __future__ import annotations

import os
import re
import shutil
import sys
import textwrap
import warnings
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import TYPE_CHECKING, Any, TextIO

from sportsbayes.workflows.notices import held_notices

from .messages import describe

if TYPE_CHECKING:
    import pandas as pd

# Controls, and the marks that reverse the direction of text.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_FOLDED_WIDTH = 12
_PIPE_WIDTH = 10_000


def printable(text: object) -> str:
    """`text` with whatever a terminal would obey spelt out."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], str(text))


def say(message: str) -> None:
    """Write a line to standard error."""
    print(_wrapped(message, sys.stderr), file=sys.stderr)


def error(problem: Exception) -> None:
    for line in f"Error: {describe(problem)}".split("\n"):
        say(line)


@contextmanager
def notices() -> Iterator[list[str]]:
    """Show the package's notices as they come, and collect them for the report."""
    with (
        held_notices(say) as collected,
        warnings.catch_warnings(),
    ):
        warnings.showwarning = lambda message, *_: say(f"Warning: {message}")
        yield collected


def working(activity: str) -> AbstractContextManager[Any]:
    """A spinner, on a terminal only."""
    if not sys.stderr.isatty():
        return nullcontext()
    from rich.console import Console

    return Console(stderr=True).status(activity)


def show(text: str = "") -> None:
    """Write a line to standard output."""
    _write(_wrapped(text, sys.stdout) + "\n")


def show_table(
    title: str, table: pd.DataFrame, formats: Mapping[str, str], most: int | None = None
) -> None:
    """Show those columns in `formats` that hold something, for the first `most` rows."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    rows = table.head(most or len(table)).filter(formats).astype(object)
    rows = rows.where(rows.notna(), "").loc[:, lambda cells: cells.ne("").any()]
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for name in rows:
        is_text = not formats[name]
        grid.add_column(
            name,
            justify="left" if is_text else "right",
            no_wrap=not is_text,
            overflow="fold",
        )
    for row in rows.to_dict("records"):
        cells = ("" if cell == "" else format(cell, formats[name]) for name, cell in row.items())
        grid.add_row(*(Text(printable(cell)) for cell in cells))
    console = Console(width=None if sys.stdout.isatty() else _PIPE_WIDTH)
    # On a narrow terminal names are folded. Rather than lose a digit, the lines run over.
    need = sum(_least_width(column) + 2 for column in grid.columns)
    console.width = max(console.width, need)
    with console.capture() as captured:
        console.print(Text(printable(title), style="bold"), grid, sep="\n")
    _write(re.sub(" +\n", "\n", captured.get()))
    if len(rows) < len(table):
        show(f"... and {len(table) - len(rows):,} more.")
    show()


def _least_width(column: Any) -> int:
    widest = max([len(column.header), *(cell.cell_len for cell in column.cells)])
    return widest if column.no_wrap else min(widest, _FOLDED_WIDTH)


def _wrapped(text: str, stream: TextIO) -> str:
    """Lines break between words on a terminal, and not at all in a log."""
    width = shutil.get_terminal_size().columns if stream.isatty() else _PIPE_WIDTH
    return textwrap.fill(printable(text), width, break_long_words=False, break_on_hyphens=False)


def _write(text: str) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    try:
        print(text.encode(encoding, "replace").decode(encoding), end="", flush=True)
    except BrokenPipeError:
        # Whoever reads only the top of a table, as `head` does, still wants the results written.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
