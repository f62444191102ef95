"""League tables, for the results so far or for many simulated seasons at once."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from sportsbayes.data_io import is_totals
from sportsbayes.data_io.errors import InputError

from .matches import (
    SCORES,
    SIDES,
    has_result,
    last_played_season,
    regular_stage,
    still_to_play,
    team_divisions,
    team_names,
)
from .rules import Rules
from .schedule import select

_COUNTS = ["played", "wins", "draws", "losses", "scored", "conceded", "difference", "points"]


class Results(NamedTuple):
    """Scores, and whether each needed overtime, as (match, season) arrays."""

    home: np.ndarray
    away: np.ndarray
    overtime: np.ndarray


class _Schedule:
    """Adds up, by team, what each side of each match earned."""

    def __init__(self, matches: pd.DataFrame, teams: pd.Index) -> None:
        self.home, self.away = (teams.get_indexer(matches[side]) for side in SIDES)
        ones, rows = np.ones(len(matches), np.float32), np.arange(len(matches))
        self._sums = [
            csr_array((ones, (side, rows)), shape=(len(teams), len(rows)))
            for side in (self.home, self.away)
        ]

    def total(self, home: np.ndarray, away: np.ndarray, level: np.ndarray | None) -> np.ndarray:
        """A (team, season) total, over only the matches between teams of one `level` if given."""
        if level is not None:
            among = level[self.home] == level[self.away]
            home, away = home * among, away * among
        return self._sums[0] @ home + self._sums[1] @ away


@dataclass(frozen=True)
class League:
    """One season of one competition's regular stage: its teams, results and remaining fixtures."""

    rules: Rules
    divisions: pd.Series
    deductions: np.ndarray
    finished: pd.DataFrame
    remaining: pd.DataFrame

    @classmethod
    def of(
        cls,
        rows: pd.DataFrame,
        rules: Rules,
        deductions: Mapping[str, float] | None,
        divisions: Mapping[str, str] | None,
    ) -> League:
        teams = team_names(rows)
        return cls(
            rules,
            _divisions(rows, divisions, teams),
            _deductions(deductions, teams),
            rows[has_result(rows)],
            still_to_play(rows),
        )

    def table(self) -> pd.DataFrame:
        """The table as it stands. Teams that no tie-break parts are in the order of their names."""
        counts = {name: self._count(name, None, None)[:, 0].astype(int) for name in _COUNTS[:-1]}
        points, places = self.rank(None, np.arange(len(self.divisions))[:, None])
        table = self.divisions.reset_index()
        return table.assign(position=places[:, 0] + 1, **counts, points=points[:, 0])

    def rank(self, rest: Results | None, lots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Points and places in the division, from 0, each (team, season).

        `rest` holds the results of the remaining fixtures. The lowest of `lots` wins a dead heat.
        """
        points = (self._count("points", rest, None) - self.deductions[:, None]).round(3)
        division = pd.factorize(self.divisions)[0][:, None]
        first_place = _refine(np.zeros_like(division), -division)
        level = _refine(np.broadcast_to(first_place, points.shape), points)
        for tie_break in self.rules.tie_breaks:
            # Few seasons are still undecided after a tie-break or two.
            tied = np.flatnonzero(_has_ties(level))
            some = rest and Results(*(values[:, tied] for values in rest))
            measure = _HEAD_TO_HEAD.get(tie_break, tie_break)
            among = level[:, tied] if tie_break in _HEAD_TO_HEAD else None
            level[:, tied] = _refine(level[:, tied], self._count(measure, some, among))
        return points, _refine(level, -lots) - first_place

    def _count(self, measure: str, rest: Results | None, level: np.ndarray | None) -> np.ndarray:
        total = 0.0
        for schedule, results in zip(self._schedules, (self._results, rest), strict=True):
            if results is not None:
                total = total + schedule.total(*_earned(measure, results, self.rules), level)
        return np.asarray(total, dtype=float)

    @cached_property
    def _schedules(self) -> list[_Schedule]:
        return [_Schedule(rows, self.divisions.index) for rows in (self.finished, self.remaining)]

    @cached_property
    def _results(self) -> Results:
        home, away = (self.finished[[score]].to_numpy(np.float32) for score in SCORES)
        overtime = self.finished[["status"]].isin(["overtime", "shootout"]).to_numpy()
        return Results(home, away, overtime)


_HEAD_TO_HEAD = {"head_to_head": "points", "head_to_head_difference": "difference"}


def _earned(measure: str, results: Results, rules: Rules) -> tuple[np.ndarray, np.ndarray]:
    """What each match adds to the home and the away team's `measure`."""

    def side(scored: np.ndarray, conceded: np.ndarray, at_home: bool) -> np.ndarray:
        match measure:
            case "points":
                outcome = (scored >= conceded).view(np.int8) + (scored > conceded)
                outcome[(outcome == 0) & results.overtime] = 3
                late_loss = rules.loss if rules.overtime_loss is None else rules.overtime_loss
                points = np.array([rules.loss, rules.draw, rules.win, late_loss], np.float32)
                return points.take(outcome)
            case "played":
                return np.ones_like(scored)
            case "wins":
                return scored > conceded
            case "draws":
                return scored == conceded
            case "losses":
                return scored < conceded
            case "conceded":
                return conceded
            case "difference":
                return scored - conceded
            case "away_scored":
                return scored * (not at_home)
        return scored

    return side(results.home, results.away, True), side(results.away, results.home, False)


def _refine(level: np.ndarray, merit: np.ndarray) -> np.ndarray:
    """Split each level by `merit`. A team's level is the number of teams surely above it."""
    merit = np.broadcast_to(merit, level.shape)
    key = level * (np.ptp(merit) + 1.0 if merit.size else 1.0) - merit
    order = np.argsort(key, axis=0)
    ordered = np.take_along_axis(key, order, axis=0)
    starts = np.diff(ordered, axis=0, prepend=-np.inf) > 0
    above = np.maximum.accumulate(starts * np.arange(len(key))[:, None], axis=0)
    refined = np.empty_like(above)
    np.put_along_axis(refined, order, above, axis=0)
    return refined


def count_places(ranks: np.ndarray, places: int) -> np.ndarray:
    """From (draw, team) ranks that start at 0, how often each team took each place."""
    teams = ranks.shape[1]
    cells = (ranks + places * np.arange(teams)).ravel()
    return np.bincount(cells, minlength=teams * places).reshape(teams, places)


def _has_ties(level: np.ndarray) -> np.ndarray:
    return level.sum(axis=0) < len(level) * (len(level) - 1) // 2


def tables(
    data: pd.DataFrame,
    season: str | None,
    competition: str | None,
    rules: Rules,
    deductions: Mapping[str, float] | None,
    divisions: Mapping[str, str] | None,
) -> pd.DataFrame:
    """The table of each competition and division in one season."""
    if is_totals(data):
        table = _from_totals(data, rules, deductions, divisions).assign(competition="")
    else:
        rows = data if competition is None else select(data, "competition", competition)
        rows = select(rows, "season", last_played_season(rows) if season is None else season)
        # With play-offs alone, the teams are listed with nothing counted.
        rows = regular_stage(rows) if len(regular_stage(rows)) else rows.assign(status="cancelled")
        teams = team_names(rows)
        docked = pd.Series(_deductions(deductions, teams), teams)
        named = _divisions(rows, divisions, teams)
        table = pd.concat(
            League.of(part, rules, docked[team_names(part)], named[team_names(part)])
            .table()
            .assign(competition=name)
            for name, part in rows.groupby("competition")
        )
    keys = ["competition", "division", "position"]
    return table.sort_values(keys, ignore_index=True)[[*keys, "team", *_COUNTS]]


def _from_totals(
    totals: pd.DataFrame,
    rules: Rules,
    deductions: Mapping[str, float] | None,
    divisions: Mapping[str, str] | None,
) -> pd.DataFrame:
    """Ranked by points if wins and losses are known, and then by difference and points scored."""
    names = {"games": "played", "points_for": "scored", "points_against": "conceded"}
    teams = pd.Index(totals["team"])
    table = totals.rename(columns=names).reindex(columns=["team", *_COUNTS])
    table["division"] = _divisions(totals, divisions, teams).to_numpy()
    table["draws"] = table["played"] - table["wins"] - table["losses"]
    table["difference"] = table["scored"] - table["conceded"]
    earned = table[["wins", "draws", "losses"]] @ [rules.win, rules.draw, rules.loss]
    table["points"] = earned - _deductions(deductions, teams)
    table = table.sort_values(["points", "difference", "scored"], ascending=False)
    return table.assign(position=table.groupby("division").cumcount() + 1)


def _divisions(rows: pd.DataFrame, given: Mapping[str, str] | None, teams: pd.Index) -> pd.Series:
    named = team_divisions(rows) if given is None else _by_team("divisions", given, teams)
    return named.astype(str).reindex(teams, fill_value="").rename("division")


def _deductions(given: Mapping[str, float] | None, teams: pd.Index) -> np.ndarray:
    docked = _by_team("deductions", {} if given is None else given, teams).astype(float)
    if not np.isfinite(docked).all():
        raise InputError(f"deductions must be numbers of points, not {given}.")
    return docked.reindex(teams, fill_value=0.0).to_numpy()


def _by_team(option: str, given: Mapping[str, object], teams: pd.Index) -> pd.Series:
    if unknown := [name for name in dict(given) if name not in teams]:
        raise InputError(
            f"{option} names {', '.join(map(repr, unknown))}, not in this season. "
            f"Its teams are {', '.join(teams)}."
        )
    return pd.Series(dict(given), dtype=object)
