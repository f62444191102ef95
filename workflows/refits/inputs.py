"""Sorting a folder's files into those to read and those that only stand beside them."""

import os
import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

from sportsbayes.data_io import SUFFIXES, DataError
from sportsbayes.data_io.tables.header import read_sheets
from sportsbayes.data_io.tables.layout import Layout
from sportsbayes.data_io.tables.layouts import BASELINE, TEAMS, TOTALS

from ..files.ownership import is_ours
from ..results import OUTPUTS

LOCK = ".refit.lock"
_PROSE = re.compile(r"(read_?me|licen[cs]e|copying|changelog|notes?)\b.*\.txt", re.IGNORECASE)


class Listing(NamedTuple):
    """Names relative to the folder: those to read, and the others with the reason."""

    wanted: list[str]
    ignored: dict[str, str]
    failed: dict[str, str]


def list_files(
    folder: Path, out: Path, exclude: Collection[str], used: Collection[Path]
) -> Listing:
    """Everything under `folder` but hidden files, `out` and what matches `exclude`.

    `used` are the files that options name.
    """
    wanted, ignored, failed = [], {}, {}
    seen = {out.resolve()}

    def relative(path: str | Path) -> str:
        return Path(path).relative_to(folder).as_posix()

    def shown(parent: Path, names: Iterable[str]) -> list[Path]:
        paths = (parent / name for name in sorted(names) if not name.startswith((".", "~$")))
        return [path for path in paths if not _matches(relative(path), exclude)]

    def refused(error: OSError) -> None:
        failed[relative(error.filename)] = f"Cannot list {error.filename}: {error.strerror}."

    for root, folders, files in os.walk(folder, onerror=refused, followlinks=True):
        parent = Path(root)
        if parent.resolve() in seen or (LOCK in files and parent != folder):
            if parent.resolve() != out.resolve():
                ignored[relative(parent)] = "another refit's results, or a folder already read"
            folders.clear()
            continue
        seen.add(parent.resolve())
        folders[:] = [path.name for path in shown(parent, folders)]
        for path in shown(parent, files):
            if reason := _why_not_data(path, used):
                ignored[relative(path)] = reason
            else:
                wanted.append(relative(path))
    return Listing(wanted, ignored, failed)


def _matches(name: str, patterns: Collection[str]) -> bool:
    ends = name, name.rpartition("/")[2]
    return any(fnmatch(end, pattern.rstrip("/")) for end in ends for pattern in patterns)


def _why_not_data(path: Path, used: Collection[Path]) -> str:
    if path.resolve() in used:
        return "read as an option"
    if path.name in OUTPUTS and is_ours(path):
        return "an earlier result"
    if path.suffix.lower() not in SUFFIXES or _PROSE.fullmatch(path.name):
        return "not a data file"
    return "not a plain file" if path.exists() and not path.is_file() else ""


def side_table(path: Path) -> str:
    """What a table that holds neither putts nor results is for, or '' if it is just bad."""
    teams, totals = _fields(path, TEAMS), _fields(path, replace(TOTALS, needs=("team",)))
    if teams & {"abbreviation", "division"} and not totals & {"games", "points_for"}:
        return "a table of teams, which --teams would use"
    if _fields(path, BASELINE):
        return "a table of expected putts, which --baseline would use"
    return "a table of aliases, which --aliases would use" if "alias" in path.stem.lower() else ""


def _fields(path: Path, layout: Layout) -> set[str]:
    try:
        return set(read_sheets(path, (layout,))[0].cells)
    except DataError:
        return set()
