"""Choosing the rows that `--season`, `--competition` and `--tournament` name."""

from typing import Any


def choose(table: Any, **wanted: str | None) -> Any:
    from sportsbayes.data_io.selection import narrowed

    return narrowed(table, **wanted)
