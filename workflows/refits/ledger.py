"""A refit's output folder: each fit's record, the manifest, the season's table and the index."""

from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

import pandas as pd

from sportsbayes import data_io, diagnostics
from sportsbayes.models.putting.results.totals import total

from ..results import REPORT
from ..staging import RECORD, staged, sweep
from .catalogue import read_json, write_json
from .digests import VERSION
from .job import ROUNDS

MANIFEST = "manifest.json"
INDEX = "index.html"
SEASON = "season_strokes_gained.csv"
NOT_ADJUSTED = "not adjusted for the strength of each field"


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
        self.earlier: dict[str, Entry] = {}
        sweep(out)
        for folder in sorted(out.glob("[!.]*/")):
            sweep(folder)
            if entry := _whole_result(folder):
                self.earlier[folder.name] = entry

    def enter(self, entry: Entry) -> None:
        """Add or replace an event's entry."""
        self.entries[data_io.safe_filename(entry.name)] = entry

    def store(self, entry: Entry, files: dict[str, bytes]) -> Entry:
        """Replace an event's files, and its record with them."""
        entry = replace(entry, folder=data_io.safe_filename(entry.name))
        with staged(self.out / entry.folder) as stage:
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

    def write_manifest(self, folder: Path | None = None) -> None:
        manifest = {"sportsbayes": VERSION, "entries": self._rows()}
        write_json(manifest, (folder or self.out) / MANIFEST)

    def write_summaries(self) -> None:
        """Write the manifest, the season's strokes gained and the index, as one set."""
        season, table = self._season(), self.table()
        shown = table.assign(
            report=(table["folder"] + f"/{REPORT}").where(table["folder"] != "", ""),
            sources=table["sources"].map(", ".join),
        )[["name", "status", "report", "rows", "max_rhat", "min_ess", "sources", "message"]]
        with staged(self.out, superseded=[SEASON]) as stage:
            if season is not None:
                data_io.write_csv(season.assign(note=NOT_ADJUSTED), stage / SEASON)
            diagnostics.write_index(shown, stage / INDEX, season=season)
            self.write_manifest(stage)

    def _rows(self) -> list[dict[str, Any]]:
        return [vars(entry) for entry in (*self.entries.values(), *self.other_files)]

    def _season(self) -> pd.DataFrame | None:
        rounds = [
            pd.read_parquet(self.out / entry.folder / ROUNDS)
            for entry in self.entries.values()
            if entry.kind == "putts" and entry.folder and entry.status != "no source"
        ]
        return total(pd.concat(rounds, ignore_index=True), "season") if rounds else None


def _whole_result(folder: Path) -> Entry | None:
    """The entry for the fit in `folder`, if all its files are there at their full size."""
    record = read_json(folder / RECORD)
    try:
        whole = all((folder / name).stat().st_size == n for name, n in record["files"].items())
        entry = Entry(**record["entry"])
    except (KeyError, TypeError, OSError):
        return None
    return entry if whole and entry.folder == folder.name else None
