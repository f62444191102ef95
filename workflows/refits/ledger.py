"""A refit's output folder: each fit's record, the manifest, the season's table and the index."""

from collections.abc import Iterable
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

import pandas as pd

from sportsbayes import data_io, diagnostics

from ..files.ownership import is_damaged, replace_file, require_ours
from ..files.records import json_bytes, read_json, write_json
from ..files.staging import is_half_written, staged, sweep
from ..results import INDEX, MANIFEST, OUTPUTS, RECORD, REPORT, ROUNDS, SEASON_GAINS
from .digests import VERSION
from .season import season_table

_SEASON_MEMORY = ".season.json"


@dataclass(frozen=True)
class Entry:
    """A line of the manifest: an event, or a file that gave none."""

    name: str
    status: str
    action: str = ""
    kind: str = ""
    sources: list[str] = field(default_factory=list)
    folder: str = ""
    model: str = ""
    rows: int | None = None
    seed: int | None = None
    max_rhat: float | None = None
    min_ess: float | None = None
    fingerprint: str = ""
    message: str = ""


class Ledger:
    """The state of `out`, whose lock the caller holds.

    Each fit's own record is what counts, so the manifest can always be made again.
    """

    def __init__(self, out: Path) -> None:
        self.out = out
        self.entries: dict[str, Entry] = {}
        self.other_files: list[Entry] = []
        self.understood: list[str] = []
        self.earlier: dict[str, Entry] = {}
        sweep(out)
        for path in filter(is_half_written, out.iterdir()):
            path.unlink()
        require_ours(out, [INDEX, MANIFEST])
        for folder in sorted(out.glob("[!.]*/")):
            sweep(folder)
            if entry := _whole_result(folder):
                self.earlier[folder.name] = entry

    def enter(self, entry: Entry) -> None:
        """Add or replace an event's entry."""
        self.entries[data_io.safe_filename(entry.name)] = entry

    def require_room(self, folder: str, names: Iterable[str]) -> None:
        """Raise `DataError` if anything of the user's is where an event's files would go."""
        if (self.out / folder).is_file():
            require_ours(self.out, [folder])
        require_ours(self.out / folder, names)

    def store(self, entry: Entry, files: dict[str, bytes]) -> Entry:
        """Replace an event's files, and its record with them."""
        entry = replace(entry, folder=data_io.safe_filename(entry.name))
        with staged(self.out / entry.folder, stale=OUTPUTS) as stage:
            for name, content in files.items():
                with data_io.atomic_write(stage / name) as temporary:
                    temporary.write_bytes(content)
            sizes = {name: len(content) for name, content in sorted(files.items())}
            write_json({"entry": vars(entry), "files": sizes}, stage / RECORD)
        return entry

    def table(self) -> pd.DataFrame:
        """A row for each entry."""
        names = [column.name for column in fields(Entry)]
        table = pd.DataFrame(self._rows(), columns=names)
        return table.astype({"rows": "Int64", "seed": "Int64", "max_rhat": float, "min_ess": float})

    def write_manifest(self) -> None:
        replace_file(self.out / MANIFEST, json_bytes(self._manifest()))

    def write_summaries(self) -> None:
        """Write the manifest, the season's strokes gained and the index, as one set."""
        season, table = self._season(), self.table()
        shown = table.assign(
            report=[self._report(folder) for folder in table["folder"]],
            sources=table["sources"].map(", ".join),
        )[["name", "status", "report", "rows", "max_rhat", "min_ess", "sources", "message"]]
        understood = map(diagnostics.Understood, self.understood)
        with staged(self.out, stale=[SEASON_GAINS]) as stage:
            if season is not None:
                data_io.write_csv(season, stage / SEASON_GAINS)
            diagnostics.write_index(shown, stage / INDEX, season=season, notices=understood)
            write_json(self._manifest(), stage / MANIFEST)

    def _manifest(self) -> dict[str, Any]:
        return {"sportsbayes": VERSION, "entries": self._rows()}

    def _report(self, folder: str) -> str:
        return f"{folder}/{REPORT}" if folder and (self.out / folder / REPORT).is_file() else ""

    def _rows(self) -> list[dict[str, Any]]:
        return [vars(entry) for entry in (*self.entries.values(), *self.other_files)]

    def _season(self) -> pd.DataFrame | None:
        files = [
            file
            for entry in self.entries.values()
            if entry.status != "no source" and (file := self.out / entry.folder / ROUNDS).is_file()
        ]
        return season_table(files, self.out / _SEASON_MEMORY) if files else None


def _whole_result(folder: Path) -> Entry | None:
    """The entry for the fit in `folder`, if none of its files is gone or damaged."""
    record = read_json(folder / RECORD)
    try:
        sizes = {folder / name: size for name, size in record["files"].items()}
        whole = all(path.stat().st_size == sizes[path] or not is_damaged(path) for path in sizes)
        entry = Entry(**record["entry"])
    except (KeyError, TypeError, AttributeError, OSError):
        return None
    return entry if whole and entry.folder == folder.name else None
