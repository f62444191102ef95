"""Which format a season of a competition has: the one that the user names, else its own."""

from __future__ import annotations

import logging
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

from sportsbayes.data_io import name_key
from sportsbayes.data_io.errors import InputError, OptionError, listed, option

from ..matches import SIDES
from ..rules import PRESETS, Rules, Scoring
from .files import FormatFile, read_format, shipped, validated
from .format import Format

type AnyRules = Rules | Choice | str | os.PathLike[str] | Mapping[str, Any] | None

PLAIN = Format(name="Plain rules", head_to_head="still_level")
# What stays true of a competition whatever rules its table is given.
_FACTS = ("teams", "meetings", "games", "split", "stopped", "breaks", "spellings", "cup", "hosts")

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Choice:
    """What the user asked for: some rules or a file of formats, or neither, and changes to it."""

    base: Rules | FormatFile | None = None
    changes: dict[str, Any] = field(default_factory=dict)

    def format_of(self, rows: pd.DataFrame) -> Format:
        """For the rows of one season of one competition, or for a table of totals."""
        file, year = own_file(rows), starting_year(rows)
        own = (file and file.of(year)) or PLAIN
        if isinstance(self.base, FormatFile):
            return self.changed(_named(self.base, year))
        if self.base is None or (file and self.base is PRESETS.get(file.path.stem.lower())):
            return self.changed(own)
        return self.changed(_under(self.base, own))

    def changed(self, format: Format) -> Format:
        if not self.changes:
            return format
        keys = vars(format) | self.changes
        if (relegated := keys.pop("relegated", None)) is not None:
            if not isinstance(relegated, int) or relegated < 0:
                raise OptionError("rules", f"takes a number for relegated, not {relegated!r}.")
            zones = (keys["zones"] or {}) | _last(relegated)
            keys |= {"zones": zones | {"relegation_playoff": ()}, "gaps": ()}
        if isinstance(keys["tie_breaks"], str):
            keys["tie_breaks"] = [keys["tie_breaks"]]
        if "name" not in self.changes:
            keys["notes"] = (*format.notes, f"You changed {listed(self.changes)}.")
        return validated(Format, keys, lambda _: "The changes to the rules")


def read_rules(rules: AnyRules) -> Choice:
    """Check `rules`: a `Rules`, a preset, a format's name, a TOML file, or a mapping of changes,
    whose `preset` may be any of those."""
    if isinstance(rules, Choice):
        return rules
    if rules is None or isinstance(rules, Rules):
        return Choice(rules)
    if isinstance(rules, Mapping):
        changes = {key: None if value == "none" else value for key, value in rules.items()}
        choice = replace(read_rules(changes.pop("preset", None)), changes=changes)
        if not changes.keys() & {"split", "zones", "gaps"}:  # Those depend on the other keys.
            choice.changed(PLAIN)
        return choice
    if not isinstance(rules, str | os.PathLike):
        raise OptionError("rules", f"must be a Rules, a name or a file, not {rules!r}.")
    name = os.fspath(rules)
    titled = {name_key(file.name): file for file in shipped()}
    if found := PRESETS.get(name) or (titled | _by_name()).get(name_key(name)):
        return Choice(found)
    if name.lower().endswith(".toml") or Path(name).is_file():
        return Choice(read_format(Path(name).expanduser()))
    names = [*PRESETS, *(file.path.stem for file in shipped() if file.path.stem[0].isupper())]
    raise OptionError("rules", f"must be a TOML file or one of {', '.join(names)}, not {name!r}.")


def own_file(rows: pd.DataFrame) -> FormatFile | None:
    """The shipped formats of the competition that `rows` name, or whose first match they have."""
    if "competition" not in rows or rows.empty:
        return None
    name, year = rows["competition"].iloc[0], starting_year(rows)
    if name:
        return file_named(name) or file_named(f"{name} {year}")
    opening = tuple(rows.sort_values("date", kind="stable")[SIDES].iloc[0])
    cups = (file for file in shipped() if file.heading.opening_match == opening)
    return next((file for file in cups if file.years.first == year), None)


def file_named(competition: str) -> FormatFile | None:
    """The shipped formats of a competition, by any of its names."""
    return _by_name().get(name_key(competition))


def competition_title(competition: str, season: str = "") -> str:
    """A season of a competition in words: "Premier League 2025/26" for E0."""
    file = file_named(competition)
    name = file.name if file else competition
    return name if name.endswith(season) else f"{name} {season}".strip()


def under_one_name(matches: pd.DataFrame, preferred: str | None = None) -> pd.DataFrame:
    """`matches` with each known competition under one name: `preferred`, else its first."""
    names = [*filter(None, [preferred]), *matches["competition"].unique()]
    first: dict[str, str] = {}
    renaming = {
        name: first.setdefault(file.name, name) for name in names if (file := file_named(name))
    }
    return matches.assign(competition=matches["competition"].replace(renaming))


def starting_year(rows: pd.DataFrame) -> int | None:
    """The year in which the season of `rows` began, if they say."""
    if "season" not in rows or rows.empty:
        return None
    # A season may be named after the year in which it ends, and its first matches may be missing.
    named = re.search(r"(?<!\d)(1[89]|20)\d\d(?!\d)", rows["season"].iloc[0])
    began = rows["date"].min()
    year = int(named[0]) if named else None
    return year if pd.isna(began) or year == began.year - 1 else began.year


def announce_plain(format: Format, competition: str) -> None:
    """Say so if nothing named the rules."""
    if format is PLAIN:
        _log.warning(
            "No format is known for %s, so it gets plain rules: 3 points for a win and 1 for a "
            "draw, with no zones. %s names a format, or a file of your own.",
            competition or "this competition",
            option("rules"),
        )


@cache
def _by_name() -> dict[str, FormatFile]:
    return {name_key(name): file for file in shipped() for name in file.heading.names}


def _named(file: FormatFile, year: int | None) -> Format:
    if format := file.of(year):
        return format
    raise InputError(
        f"The format {file.name} does not cover the season that starts in {year}. "
        f"Name another with {option('rules')}, or change the file's from and to."
    )


def _under(rules: Rules, own: Format) -> Format:
    """The user's points and zones, in a competition that keeps its own calendar."""
    preset = next((name for name, preset in PRESETS.items() if preset == rules), None)
    keys = {name: getattr(own, name) for name in _FACTS}
    keys |= {name: getattr(rules, name) for name in (*Scoring.__annotations__, "top")}
    keys["meetings"] = rules.meetings or own.meetings
    name = f"The {preset} preset" if preset else "Your rules"
    return replace(PLAIN, name=name, zones=_last(rules.relegated), **keys)


def _last(places: int) -> dict[str, tuple[int, ...]]:
    return {"relegation": (-places, -1) if places else ()}
