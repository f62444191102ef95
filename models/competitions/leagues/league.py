"""One season of one league: its teams, what they have played, and how they are placed."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from sportsbayes.data_io.errors import DataError, InputError, option

from ..formats.format import Format
from ..matches import (
    SIDES,
    connected_groups,
    has_result,
    still_to_play,
    team_divisions,
    team_groups,
    team_names,
)
from ..results import Results
from .membership import Members, announce_left_out, game_numbers
from .ranking import Games, Ledger, Pairings, refine, without_head_to_head

COUNTS = ["played", "wins", "draws", "losses", "scored", "conceded", "difference", "points"]


class Placing(NamedTuple):
    """Points, the `place` in the division and the `seed` in the league, from 0, by (team, run)."""

    points: np.ndarray
    place: np.ndarray
    seed: np.ndarray


@dataclass(frozen=True)
class League:
    """`rows` and `extra` are as in `Members`. `groups` has each team's, once the table is split."""

    format: Format
    divisions: pd.Series
    deductions: np.ndarray
    rows: pd.DataFrame
    extra: pd.DataFrame
    groups: np.ndarray | None = None

    @classmethod
    def of(
        cls,
        season: Members,
        deductions: Mapping[str, float] | None = None,
        divisions: Mapping[str, str] | None = None,
    ) -> League:
        format, rows, extra = season
        teams = team_names(rows)
        named = divisions_of(rows, divisions, teams)
        league = cls(format, named, deductions_of(deductions, teams), rows, extra)
        if not format.split:
            return league
        if named.nunique() > 1:
            raise InputError(f"{format.name} splits by place, so it cannot have divisions too.")
        return league._split()

    @property
    def teams(self) -> pd.Index:
        return self.divisions.index

    @cached_property
    def finished(self) -> pd.DataFrame:
        return self.rows[has_result(self.rows)]

    @cached_property
    def remaining(self) -> pd.DataFrame:
        return still_to_play(self.rows)

    @property
    def will_split(self) -> bool:
        return bool(self.format.split) and self.groups is None

    def table(self) -> pd.DataFrame:
        """The table as it stands. Teams that no tie-break parts are in the order of their names."""
        ledger = Ledger(self.format, self._played)
        counts = {name: ledger.count(name)[:, 0].astype(int) for name in COUNTS[:-1]}
        now = self.place(None, self.by_name)
        table = self.divisions.reset_index()
        return table.assign(position=now.place[:, 0] + 1, **counts, points=now.points[:, 0])

    @property
    def by_name(self) -> np.ndarray:
        """Lots that leave teams in the order of their names."""
        return np.arange(len(self.teams))[:, None]

    def place(
        self,
        rest: Results | None,
        lots: np.ndarray,
        play_groups: Callable[[np.ndarray], Games] | None = None,
    ) -> Placing:
        """The table, given the results of the `remaining` fixtures.

        If it has yet to split, `play_groups` gives the later games from each team's group.
        """
        before, after = [self._played[0]], [self._played[1]]
        if rest is not None:
            (before if self.groups is None else after).append((self.remaining_pairings, rest))
        ledger = Ledger(self.format, before)
        points = (ledger.count("points") - self.deductions[:, None]).round(3)
        points = points + np.zeros(lots.shape)
        if self.groups is not None:
            return self._after_split(self.groups[:, None], points, before, after, lots)
        placing = self._before_split(ledger, points, lots)
        if play_groups is None or not self.will_split:
            return placing
        groups = self._group_of_place[placing.place]
        return self._after_split(groups, points, before, [play_groups(groups)], lots)

    @cached_property
    def remaining_pairings(self) -> Pairings:
        return Pairings(self.remaining, self.teams)

    def _before_split(self, ledger: Ledger, points: np.ndarray, lots: np.ndarray) -> Placing:
        merit = points
        if self.format.per_game:
            merit = (points / np.maximum(ledger.count("played"), 1)).round(6)
        division = pd.factorize(self.divisions)[0][:, None]
        first_place = refine(np.zeros_like(division), -division)
        place = seed = ledger.break_ties(refine(first_place, merit), lots) - first_place
        if division.any() and (self.format.bracket or self.format.cup):
            across = without_head_to_head(self.format.tie_breaks) if self.format.cup else None
            seed = ledger.break_ties(refine(0 * first_place, merit), lots, across)
        return Placing(points, place, seed)

    def _after_split(
        self,
        groups: np.ndarray,
        points: np.ndarray,
        before: list[Games],
        after: list[Games],
        lots: np.ndarray,
    ) -> Placing:
        halved = np.array([group.halved for group in self.format.split])[groups]
        carried = np.where(halved, np.ceil(points / 2), points)
        rounded_up = halved & (2 * carried > points)
        points = (carried + Ledger(self.format, after).count("points")).round(3)
        level = refine(refine(refine(0 * groups, -groups), points), -1.0 * rounded_up)
        rank = Ledger(self.format, before + after).break_ties(level, lots)
        place = np.concatenate([sorted(group.places) for group in self.format.split])[rank] - 1
        return Placing(points, place, place)

    @cached_property
    def _played(self) -> list[Games]:
        """The results before the split, and after it."""
        late = self.finished["_turn"] >= (self.format.meetings if self.format.split else np.inf)
        parts = self.finished[~late], self.finished[late]
        return [(Pairings(rows, self.teams), Results.of(rows, self.format.draws)) for rows in parts]

    @cached_property
    def _group_of_place(self) -> np.ndarray:
        groups = np.empty(len(self.teams), int)
        for number, group in enumerate(self.format.split):
            groups[np.array(group.places) - 1] = number
        return groups

    def _split(self) -> League:
        """With the groups, if they are known, and without the matches that are in none."""
        meetings, teams = self.format.meetings or 0, len(self.teams)
        late, done = self.rows["_turn"] >= meetings, ~self.rows.index.isin(self.remaining.index)
        whole = (done & ~late).sum() == meetings * teams * (teams - 1) // 2
        if not whole and not (late & has_result(self.rows)).any():
            return replace(self, rows=self.rows[~late])
        groups = self._groups_shown_by(self.rows[late])
        home, away = (groups[self.teams.get_indexer(self.rows[side])] for side in SIDES)
        further = np.array([group.meetings for group in self.format.split])[home]
        kept = np.where(late, (home == away) & (self.rows["_turn"] < meetings + further), done)
        announce_left_out(self.rows[~kept], self.format)
        extra = pd.concat([self.extra, self.rows[~kept]])
        return replace(self, rows=self.rows[kept], extra=extra, groups=groups)

    def _groups_shown_by(self, late: pd.DataFrame) -> np.ndarray:
        """The groups that the table gives, unless the matches after the split show others."""
        place = self.place(None, self.by_name).place[:, 0]
        groups, split = self._group_of_place[place], self.format.split
        # Play-offs between groups come only once a team has finished with its own.
        least = min((len(group.places) - 1) * group.meetings for group in split)
        late = late[has_result(late)]
        early = late[(game_numbers(late) < least).all(axis=1)]
        home, away = (self.teams.get_indexer(early[side]) for side in SIDES)
        if (groups[home] == groups[away]).all():
            return groups
        linked = pd.Series(connected_groups(len(place), home, away))
        shown = pd.Series(place).groupby(linked).transform("min").rank(method="dense") - 1
        if np.bincount(shown.astype(int)).tolist() != [len(group.places) for group in split]:
            raise DataError(
                f"The matches after the split of {self.format.name} do not agree with the table "
                f"before it. Give any points that were taken away with {option('deductions')}."
            )
        return shown.to_numpy(int)


def divisions_of(rows: pd.DataFrame, given: Mapping[str, str] | None, teams: pd.Index) -> pd.Series:
    """Each team's division: as `given`, else its group or division in `rows`, else ''."""
    if given is not None:
        named = _by_team("divisions", given, teams)
    elif (named := team_groups(rows)).empty:
        named = team_divisions(rows)
    return named.astype(str).reindex(teams, fill_value="").rename("division")


def deductions_of(given: Mapping[str, float] | None, teams: pd.Index) -> np.ndarray:
    """The points taken from each team."""
    docked = _by_team("deductions", {} if given is None else given, teams).astype(float)
    if not np.isfinite(docked).all():
        raise InputError(f"deductions must be numbers of points, not {given}.")
    return docked.reindex(teams, fill_value=0.0).to_numpy()


def _by_team(name: str, given: Mapping[str, object], teams: pd.Index) -> pd.Series:
    if unknown := [team for team in dict(given) if team not in teams]:
        raise InputError(
            f"{name} names {', '.join(map(repr, unknown))}, not in this season. "
            f"Its teams are {', '.join(teams)}."
        )
    return pd.Series(dict(given), dtype=object)
