"""Playing out a season many times, and what the final tables say."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from sportsbayes.data_io.errors import OptionError

from ..formats.choice import competition_title
from ..formats.format import places_in
from ..formats.wording import describe, in_words
from ..matchups import HOME, Matchups, Model, usual_columns
from ..results import Overtime, settled
from ..rules import TOP_PLACES
from ..runs import batches, check_runs
from . import calendar
from .league import League, Placing
from .playoffs import playoff_chances
from .ranking import Games, Pairings, count_places
from .schedule import Plan
from .zones import settled_teams, stated_zones, zone_members

_NOW = ["team", "division", "position", "played", "difference", "points"]
_WEEK = pd.Timedelta(days=7)


@dataclass(frozen=True)
class Simulation:
    """How many seasons to play, and the probability inside the interval of final points."""

    seasons: int
    interval: float

    def __post_init__(self) -> None:
        check_runs(self.seasons)
        if not 0 < self.interval < 1:
            raise OptionError("interval", f"must lie between 0 and 1, not {self.interval!r}.")

    def run(
        self, plan: Plan, rivals: Mapping[str, Plan], model: Model, rng: np.random.Generator
    ) -> pd.DataFrame:
        """A row for each team. `rivals` are the other leagues that its play-offs draw on."""
        league = plan.league
        teams = league.teams.append([rival.league.teams for rival in rivals.values()]).unique()
        check_runs(self.seasons, len(teams), len(league.remaining))
        usual = usual_columns(league.rows, league.rows["date"].max() + _WEEK)
        matchups = Matchups(model, teams, usual, self.seasons, rng)
        final = _final_tables(league, model, matchups)
        others = {}
        for name, rival in rivals.items():
            own = Matchups(model, rival.league.teams, usual, self.seasons, rng)
            order = np.argsort(_final_tables(rival.league, model, own).place, axis=0)
            others[name] = teams.get_indexer(rival.league.teams)[order]
        zones = zone_members(league, final)
        playoffs = playoff_chances(league, final, zones, others, matchups)
        table = self._summary(league, playoffs.final, zones, playoffs.chances)
        table.attrs = self.about(plan, playoffs.notes)
        table.attrs["zones"] = _labels(league, playoffs.labels)
        table.attrs["settled"] = settled_teams(league, table.attrs["zones"])
        return table

    def as_it_stands(self, league: League, reason: str) -> pd.DataFrame:
        """The table of a season whose rest is unknown, with no chances."""
        table = league.table()[_NOW].sort_values(["division", "position"], ignore_index=True)
        unknown = ["expected_points", "lower", "upper", "expected_position"]
        table[[*unknown, "p_title", "p_top", "p_relegation"]] = np.nan
        table.attrs = self.about(Plan(league), [reason]) | {"remaining": None, "zones": {}}
        return table

    def about(self, plan: Plan, notes: list[str]) -> dict[str, Any]:
        """The `attrs` of a season's table."""
        league, format = plan.league, plan.league.format
        later = sum(g.meetings * math.comb(len(g.places), 2) for g in format.split)
        later *= league.will_split
        relegation = (format.zones or {}).get("relegation", ())
        return {
            "season": plan.season,
            "competition": plan.competition,
            "title": competition_title(plan.competition, plan.season),
            "format": format.name,
            "rules": describe(format),
            "notes": notes,
            "remaining": len(league.remaining) + later,
            "assumed": plan.assumed + later,
            "simulations": self.seasons,
            "interval": self.interval,
            "top": TOP_PLACES if format.top is None else format.top,
            "relegated": len(places_in(relegation, len(league.teams))),
        }

    def _summary(
        self,
        league: League,
        final: Placing,
        zones: dict[str, np.ndarray],
        playoffs: dict[str, np.ndarray],
    ) -> pd.DataFrame:
        format, size = league.format, league.divisions.value_counts().max()
        places = np.arange(1, size + 1)
        chances = count_places(final.place.T, size) / self.seasons
        tails = (1 - self.interval) / 2, (1 + self.interval) / 2
        lower, upper = np.quantile(final.points, tails, axis=1, method="inverted_cdf")
        top = TOP_PLACES if format.top is None else format.top
        columns = {
            "expected_points": final.points.mean(axis=1, dtype=float),
            "lower": lower.astype(float),
            "upper": upper.astype(float),
            "expected_position": chances @ places,
            "p_title": chances[:, 0],
            "p_top": (final.place < top).mean(axis=1),
            "p_relegation": np.nan if format.zones is None else 0.0,
        }
        columns |= {f"p_{name}": zones[name].mean(axis=1) for name in stated_zones(format)}
        table = league.table()[_NOW].assign(**columns | playoffs)
        table = table.join(pd.DataFrame(chances, columns=places).add_prefix("position_"))
        return table.sort_values(["division", "expected_position"], ignore_index=True)


def _final_tables(league: League, model: Model, matchups: Matchups) -> Placing:
    runs, rng, remaining = matchups.runs, matchups.rng, league.remaining
    shape = len(league.teams), runs
    if remaining.empty and not league.will_split:
        return Placing(
            *(np.broadcast_to(part, shape) for part in league.place(None, league.by_name))
        )
    final = Placing(np.empty(shape, np.float32), *np.empty((2, *shape), np.int16))
    overtime = None if league.format.draws else model.overtime(league.rows)
    pairings = league.remaining_pairings
    games = pairings.total(*np.ones((2, len(remaining))))
    groups = _Groups(league, matchups, overtime) if league.will_split else None
    for batch in batches(runs, len(league.rows)):
        size = batch.stop - batch.start
        nothing = np.empty((2, size, 0))
        home, away = model.scores(remaining, size, rng) if len(remaining) else nothing
        rest = settled(home.T, away.T, overtime, rng)
        if groups or league.format.bracket:
            margin = rest.home - rest.away
            matchups.follow(pairings.total(margin, -margin), games, batch)
        lots = rng.random((shape[0], size))
        placing = league.place(rest, lots, partial(groups.play, batch.start) if groups else None)
        for whole, part in zip(final, placing, strict=True):
            whole[:, batch] = part
    return final


class _Groups:
    """The matches after a split that is yet to come."""

    def __init__(self, league: League, matchups: Matchups, overtime: Overtime | None) -> None:
        possible = calendar.after_split(league)
        self._pairings, self._turn = (
            Pairings(possible, league.teams),
            possible[["_turn"]].to_numpy(),
        )
        self._meetings = np.array([group.meetings for group in league.format.split])
        self._matchups, self._overtime = matchups, overtime

    def play(self, first_run: int, groups: np.ndarray) -> Games:
        """Their results, given each (team, run)'s group."""
        home, away = self._pairings.home, self._pairings.away
        counted = (groups[home] == groups[away]) & (self._turn < self._meetings[groups[home]])
        match, run = np.nonzero(counted)
        scores = np.zeros((2, *counted.shape), np.float32)
        scores[:, match, run] = self._matchups.play(home[match], away[match], HOME, first_run + run)
        results = settled(scores[0], scores[1], self._overtime, self._matchups.rng)
        return self._pairings, results._replace(counted=counted)


def _labels(league: League, playoffs: dict[str, str]) -> dict[str, str]:
    """A heading for each column of chances that the format states, from the top of the table."""
    format = league.format
    labels = {"p_title": "Champion" if format.champion == "playoff" else "First"}
    if format.champion == "playoff":
        playoffs = playoffs | {"position_1": "First"}
    elif format.top:
        labels["p_top"] = f"Top {format.top}"
    zones = {f"p_{name}": in_words(name) for name in stated_zones(format)}
    zones.pop("p_title_playoff", None)
    return labels | playoffs | {name: text[0].upper() + text[1:] for name, text in zones.items()}
