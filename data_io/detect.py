"""Reading a file without knowing beforehand what it holds."""

from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd

from sportsbayes.data_io.errors import DataError
from sportsbayes.data_io.formats.sources import Source
from sportsbayes.data_io.golf.putts import putts_of
from sportsbayes.data_io.golf.rounds.table import rounds_of
from sportsbayes.data_io.matches.results import matches_of
from sportsbayes.data_io.matches.totals import totals_of
from sportsbayes.data_io.tables.header import Renaming, read_sheets
from sportsbayes.data_io.tables.keep import Keep, Names
from sportsbayes.data_io.tables.layouts import (
    DRILLS,
    LEADERBOARD,
    MATCHES,
    PUTTS,
    ROUNDS,
    SHOTLINK,
    TOTALS,
)
from sportsbayes.data_io.tables.sheet import Sheet

_READERS: dict[str, tuple[Callable[..., pd.DataFrame], set[str]]] = {
    "putts": (putts_of, {"aliases", "units", "season", "tournament", "dayfirst"}),
    "matches": (matches_of, {"aliases", "teams", "dayfirst", "season", "competition", "neutral"}),
    "totals": (totals_of, {"aliases", "teams"}),
    "rounds": (rounds_of, {"aliases", "dayfirst", "tournament", "per_round"}),
}


def read_results(
    source: Source,
    *,
    columns: Renaming = None,
    keep: Names = (),
    keep_if_present: Names = (),
    **options: Any,
) -> pd.DataFrame:
    """Read matches or season totals, whichever `source` holds; `is_totals` tells which it was.

    The options are those of `read_matches`.
    """
    sheets = read_sheets(source, (*MATCHES, TOTALS), columns, keep=Keep(keep, keep_if_present))
    return _read(sheets, options)[1]


def read_any(
    source: Source,
    *,
    columns: Renaming = None,
    keep: Names = (),
    keep_if_present: Names = (),
    **options: Any,
) -> tuple[str, pd.DataFrame]:
    """Read any kind of table, and say which: 'putts', 'matches', 'totals' or 'rounds'.

    It takes the options of all their readers, and applies those that suit the kind it finds.
    """
    layouts = (SHOTLINK, PUTTS, *MATCHES, TOTALS, DRILLS, LEADERBOARD, ROUNDS)
    kept = Keep(keep, keep_if_present)
    return _read(read_sheets(source, layouts, columns, shared_columns=True, keep=kept), options)


def _read(sheets: list[Sheet], options: Mapping[str, Any]) -> tuple[str, pd.DataFrame]:
    if unknown := set(options).difference(*(suited for _, suited in _READERS.values())):
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    first, *others = sheets
    kind = first.layout.kind
    for other in others:
        if other.layout.kind != kind:
            raise DataError(
                f"{first.name} holds {kind} and {other.name} holds {other.layout.kind}. "
                "Read one kind at a time."
            )
    reader, suited = _READERS[kind]
    return kind, reader(sheets, **{name: options[name] for name in suited & options.keys()})
