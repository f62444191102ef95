"""A name or a label with a slip in it, which would make a team or a season of one match."""

from collections.abc import Collection, Iterator, Sequence
from itertools import chain, islice, product

import numpy as np
import pandas as pd

from sportsbayes.data_io.errors import DataError, counted, option, quoted
from sportsbayes.data_io.tables.columns import (
    Columns,
    constant,
    first_rows,
    group_codes,
    origin,
    rows_by_group,
)
from sportsbayes.data_io.tables.faults import MOST_LISTED
from sportsbayes.data_io.tables.names import (
    differ_by_a_label,
    name_key,
    one_slip_apart,
    pairs_one_slip_apart,
)
from sportsbayes.data_io.tables.sheet import Sheet

_LABELS = ("season", "competition")
_LONE = (
    "{} is {} in this row alone, and the match is missing from {}. Correct it, or delete the row."
)
_FEWEST_TEAMS = 4
_LONG_SCHEDULE = 12
_GAMES_TO_DOUBT_A_LABEL = 6  # before B, II or U21 counts as a slip


def refuse_slips(table: Columns, sheets: Sequence[Sheet], trusted: Collection[str]) -> None:
    """Refuse names and labels that fill a gap in the schedule of another, one slip away."""
    # National teams have no schedule to compare, and many of them have like names.
    checked = np.array(
        [sheet.layout.seasons != "calendar" or bool(sheet.layout.competition) for sheet in sheets]
    )
    if not checked.any():
        return
    schedule = _Schedule(table)
    doubts = (
        f"{origin(sheets, table, row)}: {doubt}"
        for row, doubt in chain(schedule.stray_labels(), schedule.stray_teams(trusted))
        if checked[table["sheet"][row]]
    )
    if message := "\n".join(islice(doubts, MOST_LISTED)):
        raise DataError(message)


class _Schedule:
    """Who plays whom in each season of each competition, with teams as numbers."""

    def __init__(self, table: Columns) -> None:
        self.table = table
        self.sides = np.array([table["home_code"], table["away_code"]])
        self.names = constant("", self.sides.max(initial=0) + 1)
        self.names[self.sides] = table["home"], table["away"]
        self.season = group_codes(table["competition"], table["season"])
        self.rows = rows_by_group(self.season)

    def stray_labels(self) -> Iterator[tuple[int, str]]:
        """A season or competition of one match, whose teams and date belong to another."""
        table, firsts = self.table, first_rows(self.season)
        sizes = np.bincount(self.season)
        lone = firsts[(sizes == 1) & (table["home_score"][firsts] >= 0)]
        if not len(lone):
            return
        at_home = pd.Series(self.season).groupby(self.sides[0]).unique()
        for row in lone:
            seasons = at_home[self.sides[0, row]]
            for season, field in product(seasons[sizes[seasons] >= 2 * _FEWEST_TEAMS], _LABELS):
                label, usual = table[field][row], table[field][firsts[season]]
                # One match's season may have been inferred, so only a competition is a condition.
                rival = table["competition"][row] != table["competition"][firsts[season]]
                if (
                    (field == "competition" or not rival)
                    and (label == "" != usual or one_slip_apart(label, usual))
                    and self._belongs(row, self.rows[season])
                ):
                    yield row, _LONE.format(field, quoted(label), quoted(usual))

    def _belongs(self, row: int, rows: np.ndarray) -> bool:
        dates, day = self.table["date"][rows], self.table["date"][row]
        new_year = self.table["season"][row] == str(day)[:4] != self.table["season"][rows[0]]
        margin = np.timedelta64(0 if new_year else 14, "D")
        if not np.isnat(day) and not ((dates < day + margin).any() & (dates > day - margin).any()):
            return False
        if np.isnat(day) and not rows.min() < row < rows.max():
            return False
        sides, own = self.sides[:, rows], self.sides[:, row]
        if not _is_even(np.unique(sides, return_counts=True)[1]):
            return False
        meetings = (sides == own[:, None]).all(axis=0).sum()
        return bool(np.isin(own, sides).all() and meetings < self._most_meetings(sides))

    def stray_teams(self, trusted: Collection[str]) -> Iterator[tuple[int, str]]:
        """A team with few of a league's matches, which a team of nearly its name lacks."""
        regular = self.table["stage"] == "regular" if "stage" in self.table else None
        in_all = np.bincount(self.sides.ravel())
        for rows in self.rows:
            rows = rows if regular is None else rows[regular[rows]]
            games = np.bincount(self.sides[:, rows].ravel(), minlength=len(self.names))
            teams = np.flatnonzero(games)
            usual = np.sort(games[teams])[len(teams) // 2] if len(teams) > _FEWEST_TEAMS else 0
            if usual < 2 or 2 * games[teams].min() > usual + 1 or not _is_even(games[teams], 2):
                continue
            present = teams[np.array(pairs_one_slip_apart(self.names[teams]), int).reshape(-1, 2)]
            rare, common = np.take_along_axis(present, games[present].argsort(stable=True), 1).T
            few = games[rare]
            short = (2 * few <= usual + 1) & (few + games[common] <= games.max() + 1)
            # A name that plays elsewhere too is a team's, unless a long schedule says otherwise.
            short &= (few == in_all[rare]) | (usual >= _LONG_SCHEDULE)
            for team, other in zip(rare[short], common[short], strict=True):
                names = self.names[team], self.names[other]
                if name_key(names[0]) not in trusted and self._fills_gap(team, other, games, rows):
                    first = rows[(self.sides[:, rows] == team).any(axis=0)][0]
                    yield first, _question(*names, games[team])

    def _fills_gap(self, rare: int, common: int, games: np.ndarray, rows: np.ndarray) -> bool:
        """Whether the two as one would have a schedule like the others', and never clash."""
        few, many, others = games[rare], games[common], np.delete(games, [rare, common])
        others = others[others > 0]
        if few + many > others.max() + (many < others.max() or few == 1):
            return False
        if differ_by_a_label(self.names[rare], self.names[common]) and (
            few > 1 or np.median(others) < _GAMES_TO_DOUBT_A_LABEL
        ):
            return False
        if not _is_even(others):
            return False
        has_rare, has_common = ((self.sides == team).any(axis=0) for team in (rare, common))
        dates = self.table["date"]
        if (has_rare & has_common).any() or np.isin(dates[has_rare], dates[has_common]).any():
            return False
        sides, apart = self.sides[:, rows], ~(has_rare | has_common)[rows]
        joined = np.where(sides == rare, common, sides)[:, ~apart]
        return self._most_meetings(joined) <= self._most_meetings(sides[:, apart])

    def _most_meetings(self, sides: np.ndarray) -> int:
        pairings = sides[0] * len(self.names) + sides[1]
        return int(np.unique(pairings, return_counts=True)[1].max(initial=1))


def _is_even(games: np.ndarray, exceptions: int = 0) -> bool:
    """Whether teams have played about equally often, as in a league, bar those with fewest."""
    games = np.sort(games)[exceptions:]
    usual = games[len(games) // 2]
    if usual < 4:
        return bool(usual >= 2 and np.ptp(games) <= 1)
    return bool(np.mean(np.abs(games - usual) <= 1 + 0.15 * usual) >= 0.75)


def _question(rare: str, common: str, count: int) -> str:
    return (
        f"{quoted(rare)} has {counted(count, 'match')} that {quoted(common)} lacks. If they are "
        f"one team, correct the name, or join them with {option('aliases')}, a table with the row "
        f"{rare},{common}. If they are two, give it the row {rare},{rare}."
    )
