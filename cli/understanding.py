"""Saying what the data were read as, at the start of each command and in its report."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from sportsbayes import data_io, diagnostics

from . import terminal


@contextmanager
def understanding(notices: list[str]) -> Iterator[Callable[[Any], None]]:
    """Hold back the readers' notices, and yield a function to call with the table that was read.

    When the block ends, what the table holds is said first and the notices after it. Both join
    `notices`, for the report.
    """
    tables: list[Any] = []
    with data_io.recording() as account:
        try:
            yield tables.append
        finally:
            lines = [line for table in tables for line in account.summary(table)]
            tell([line for line in lines if line not in account.notices], notices)
            for notice in account.notices:
                terminal.say(notice)
                notices.append(notice)


def tell(lines: Iterable[str], notices: list[str]) -> None:
    """Say what was understood, and keep it for the report."""
    for line in lines:
        terminal.say(line)
        notices.append(diagnostics.Understood(line))
