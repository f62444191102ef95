"""The user's table of teams: full names for abbreviations, and divisions."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from sportsbayes.data_io.errors import DataError, listed, quoted
from sportsbayes.data_io.formats.sources import Source
from sportsbayes.data_io.tables.account import notice
from sportsbayes.data_io.tables.cells import labels
from sportsbayes.data_io.tables.columns import renamed
from sportsbayes.data_io.tables.header import read_sheets
from sportsbayes.data_io.tables.layouts import TEAMS
from sportsbayes.data_io.tables.names import name_key, one_spelling


@dataclass(frozen=True)
class Roster:
    """Full names and divisions by `name_key`, with the user's aliases applied."""

    renaming: dict[str, str]
    divisions: dict[str, str]

    def names(self, teams: np.ndarray) -> np.ndarray:
        """The one name of each team."""
        return one_spelling(teams, self.renaming)

    def division_of(self, teams: np.ndarray) -> np.ndarray:
        """The division of each team, once named, or ''."""
        divisions = {team: self.divisions.get(name_key(team), "") for team in dict.fromkeys(teams)}
        if strangers := [quoted(team) for team, division in divisions.items() if not division]:
            notice(f"The table of teams gives no division for {listed(strangers)}.")
        return renamed(teams, divisions)


def read_teams(teams: Source | None, aliases: Mapping[str, str] | None = None) -> Roster:
    """Read `teams`. Where several files name one abbreviation, the last of them wins."""
    aliases = aliases or {}
    full_names: dict[str, str] = {}
    divisions: dict[str, str] = {}
    for sheet in [] if teams is None else read_sheets(teams, (TEAMS,)):
        names = one_spelling(labels(sheet, "team", required=True), aliases)
        shorts, groups = labels(sheet, "abbreviation"), one_spelling(labels(sheet, "division"))
        own: dict[str, str] = {}
        for row, (name, short, division) in enumerate(zip(names, shorts, groups, strict=True)):
            if own.setdefault(name_key(short or name), name) != name:
                raise DataError(
                    f"{sheet.where(row)}: {quoted(short)} stands for both "
                    f"{quoted(own[name_key(short)])} and {quoted(name)}. Keep one."
                )
            if division:
                divisions[name_key(name)] = division
        full_names |= own
    renaming = {key: full_names.get(name_key(name), name) for key, name in aliases.items()}
    return Roster(full_names | renaming, divisions)
