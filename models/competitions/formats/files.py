"""Reading a TOML file that holds a competition's format for each of its seasons."""

from __future__ import annotations

import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Any

import pydantic

from sportsbayes.data_io.errors import DataError

from ...options import options
from .format import Format, FormatError, Gap, Group, Tie

_LAST_YEAR = 9999
_PARTS = {"gaps": Gap, "split": Group, "bracket": Tie}


@options
class Heading:
    """The keys that say which data a file is for."""

    names: tuple[str, ...] = ()
    opening_match: tuple[str, str] | None = None
    checked: int = _LAST_YEAR
    seasons: tuple[dict[str, Any], ...] = ()


@options
class Years:
    """Seasons, by the year in which they start."""

    first: int = 0
    last: int = _LAST_YEAR


@dataclass(frozen=True)
class FormatFile:
    """The keys of every season, then those of some seasons, the later overriding the earlier."""

    heading: Heading
    layers: tuple[tuple[Years, dict[str, Any]], ...]
    path: Path = field(repr=False, compare=False)

    @property
    def name(self) -> str:
        return self.layers[0][1]["name"]

    @property
    def years(self) -> Years:
        return self.layers[0][0]

    def of(self, year: int | None) -> Format | None:
        """The format of the season that starts in `year`, by default the latest, if covered."""
        year = min(self.years.last, self.heading.checked) if year is None else year
        if not self.years.first <= year <= self.years.last:
            return None
        keys: dict[str, Any] = {}
        for years, own in self.layers:
            keys |= own if years.first <= year <= years.last else {}
        if year > self.heading.checked:
            note = f"It is the format of {self.heading.checked}, the last that we know."
            keys["notes"] = [*keys.get("notes", []), note]
        return validated(Format, keys, self._where)

    def _where(self, word: str) -> str:
        return _line_of(self.path, word)


def read_format(path: Path) -> FormatFile:
    """A user's file, with every season of it checked."""
    file = _parsed(path)
    for years, _ in file.layers:
        for year in (years.first, years.last, years.last + 1):
            file.of(year)
    return file


@cache
def shipped() -> list[FormatFile]:
    """The formats that come with the package."""
    return [_parsed(path) for path in sorted(Path(__file__).with_name("shipped").glob("*.toml"))]


def validated[T](cls: type[T], keys: Mapping[str, Any], where: Callable[[str], str]) -> T:
    """`cls(**keys)`, or a `DataError` that starts with `where(a word at fault)`."""
    try:
        return cls(**keys)
    except pydantic.ValidationError as error:
        problems = error.errors()
    # A misspelt key is also a missing one, and is the better thing to report.
    problem = min(problems, key=lambda each: each["type"] != "unexpected_keyword_argument")
    path = [part for part in problem["loc"] if isinstance(part, str)]
    if isinstance(cause := problem.get("ctx", {}).get("error"), FormatError):
        raise DataError(f"{where(cause.word)}: {cause}")
    if problem["type"] == "unexpected_keyword_argument":
        known = [each.name for each in fields(_PARTS.get(path[0], Format))]
        known += [] if path[0] in _PARTS else ["from", "to", *Heading.__annotations__]
        near = get_close_matches(path[-1], known, 1)
        remedy = f"Did you mean {near[0]}?" if near else f"The keys are {', '.join(known)}."
        raise DataError(f"{where(path[-1])}: {path[-1]!r} is not a key of a format. {remedy}")
    if problem["type"] == "missing":
        raise DataError(f"{where(path[0])}: an entry of {'.'.join(path)} is missing. Add it.")
    raise DataError(
        f"{where(path[-1])}: {'.'.join(path)} cannot be {problem['input']!r}. {problem['msg']}."
    )


def _parsed(path: Path) -> FormatFile:
    def where(word: str) -> str:
        return _line_of(path, word)

    def layer(keys: dict[str, Any]) -> tuple[Years, dict[str, Any]]:
        years = keys.pop("from", 0), keys.pop("to", _LAST_YEAR)
        if not all(isinstance(year, int) for year in years) or years[0] > years[1]:
            raise DataError(
                f"{where(str(years[0]))}: from and to are the years in which the first and the "
                "last season start, like from = 2012."
            )
        return Years(*years), keys

    try:
        keys = {"name": path.stem} | tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, UnicodeError, tomllib.TOMLDecodeError) as error:
        raise DataError(f"Cannot read the format {path}: {error}. Give a TOML file.") from None
    own = {name: keys.pop(name) for name in Heading.__annotations__ if name in keys}
    heading = validated(Heading, own, where)
    return FormatFile(heading, tuple(layer(dict(each)) for each in (keys, *heading.seasons)), path)


def _line_of(path: Path, word: str) -> str:
    """The file, and its lines that have `word`."""
    lines = path.read_text("utf-8-sig").splitlines()
    lines = [line.partition("#")[0].replace("'", '"') for line in lines]
    found = [number for number, line in enumerate(lines, 1) if word in line]
    keyed = [n for n in found if lines[n - 1].partition("=")[0].strip(' "') == word]
    found = keyed or found
    return f"{path}, line {' or '.join(map(str, found[:4]))}" if found else str(path)
