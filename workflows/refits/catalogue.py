"""What each input file holds, remembered between runs so that unchanged files are not parsed."""

from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path, PurePath
from typing import Any, NamedTuple

import pandas as pd

from sportsbayes import data_io
from sportsbayes.data_io import DataError

from ..files.records import file_digest, read_json, write_json
from ..notices import held_notices
from .digests import digest
from .inputs import side_table

# Tables kept after reading: enough for a few exports that overlap, however many files there are.
_TABLES_KEPT = 4
_NAME_COLUMN = {"putts": "tournament", "matches": "competition"}


class Part(NamedTuple):
    """The rows of one tournament or league season in `files`, which were read together."""

    files: tuple[str, ...]
    kind: str
    season: str
    name: str
    digest: str
    rows: int
    # Of matches only: how many have a score, who plays, and the first and last dates.
    results: int = 0
    teams: tuple[str, ...] = ()
    first: str = ""
    last: str = ""


@dataclass
class Contents:
    """What reading some files gave: parts, an `error`, or the purpose of a `side` table."""

    parts: list[Part] = field(default_factory=list)
    error: str = ""
    side: str = ""
    notices: list[str] = field(default_factory=list)


class Catalogue:
    """Reads files under `folder` with one set of the readers' options."""

    def __init__(
        self, folder: Path, memory: Path, options: dict[str, Any], labels: dict[str, str]
    ) -> None:
        """`labels` are the season or competition of rows that name none."""
        self.folder, self.memory, self.options, self.labels = folder, memory, options, labels
        roster = data_io.read_teams(options["teams"], data_io.read_aliases(options["aliases"]))
        self._settings = digest(options | {"aliases": None, "teams": roster}, labels)
        self._remembered = read_json(memory)
        self._used: dict[str, Any] = {}
        self._file_digest = lru_cache(maxsize=None)(lambda name: file_digest(folder / name))
        self._tables = lru_cache(maxsize=_TABLES_KEPT)(self._read)

    def contents(self, *files: str) -> Contents:
        """What `files` hold when read together."""
        try:
            key = digest(self._settings, files, [self._file_digest(name) for name in files])
        except OSError as error:
            return Contents(error=f"Cannot open {error.filename}: {error.strerror}.")
        if key not in self._used:
            self._used[key] = self._remembered.get(key) or vars(self._describe(files))
        found = self._used[key]
        return Contents(**found | {"parts": [Part(files, *part[1:]) for part in found["parts"]]})

    def table(self, part: Part) -> pd.DataFrame:
        """The rows that `part` describes."""
        table = self._tables(part.files)[1].get((part.season, part.name))
        if table is None or digest(table) != part.digest:
            raise DataError(f"{', '.join(part.files)} changed during the run. Run it again.")
        return table

    def remember(self) -> None:
        """Keep for the next run what this one has learnt."""
        if self._used.keys() != self._remembered.keys():
            write_json(self._used, self.memory)

    def _describe(self, files: tuple[str, ...]) -> Contents:
        try:
            kind, tables, notices = self._tables(files)
        except DataError as error:
            with held_notices():
                side = side_table(self.folder / files[0]) if len(files) == 1 else ""
            return Contents(side=side) if side else Contents(error=str(error))
        parts = [
            Part(files, kind, season, name, digest(table), len(table), **_of_matches(table))
            for (season, name), table in tables.items()
        ]
        return Contents(parts, notices=notices)

    def _read(self, files: tuple[str, ...]) -> tuple[str, dict[Any, pd.DataFrame], list[str]]:
        with held_notices() as notices:
            kind, table = data_io.read_any([self.folder / name for name in files], **self.options)
        stem = PurePath(files[0]).with_suffix("").as_posix()
        if kind == "totals":
            return kind, {("", stem): table}, notices
        if kind == "rounds":
            scored = "score" in table or "to_par" in table
            return (
                kind,
                {("", f"Player ratings{'' if scored else ' by strokes gained'}"): table},
                notices,
            )
        for column, label in (self.labels | {"tournament": stem}).items():
            if column in table:
                table[column] = table[column].replace("", label)
        groups = table.groupby(["season", _NAME_COLUMN[kind]])
        return kind, {key: rows.reset_index(drop=True) for key, rows in groups}, notices


def _of_matches(table: pd.DataFrame) -> dict[str, Any]:
    if "home" not in table:
        return {}
    teams = {data_io.name_key(team) for side in ("home", "away") for team in table[side].unique()}
    dates = table["date"].dropna()
    span = {"first": str(dates.min()), "last": str(dates.max())} if len(dates) else {}
    return {"results": int(table["home_score"].count()), "teams": tuple(sorted(teams)), **span}
