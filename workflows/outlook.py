"""What there is to forecast in some results: which fixtures, and which seasons to play out."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from sportsbayes import data_io
from sportsbayes.data_io import DataError
from sportsbayes.data_io.errors import InputError, counted, listed, option
from sportsbayes.models.competitions import schedule, standings
from sportsbayes.models.competitions.matches import SIDES, still_to_play, team_names
from sportsbayes.models.competitions.rules import choose_rules
from sportsbayes.models.competitions.season import Simulation
from sportsbayes.models.interval import INTERVAL

from .notices import held_notices

if TYPE_CHECKING:
    from sportsbayes.models import GoalsFit

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outlook:
    """The `fixtures` to forecast, their `new` teams, and a plan of each competition's season."""

    fixtures: pd.DataFrame
    new: list[str]
    plans: dict[str, schedule.Plan]
    assumed: bool = False
    given: pd.DataFrame | None = None

    @classmethod
    def of(
        cls,
        matches: pd.DataFrame,
        fixtures: pd.DataFrame | None = None,
        new: Sequence[str] = (),
        season: str | None = None,
        competition: str | None = None,
    ) -> Outlook:
        """Check and settle everything that needs no fit.

        The fixtures are those given, else the unplayed ones in `matches`, else those that would
        complete a double round robin.
        """
        own = matches
        if competition is not None:
            own = schedule.select(matches, "competition", competition)
        if fixtures is not None:
            fixtures = _of_known_competitions(fixtures, own)
            new = data_io.new_teams(fixtures, matches, new)
            fixtures = data_io.match_teams(fixtures, team_names(matches), new)
            plans = _plans(matches, fixtures, season, _competitions_of(fixtures, own))
            return cls(fixtures, new, plans, given=fixtures)
        latest = schedule.select(own, "season", season or data_io.season_order(own)[-1])
        names, unplayed = sorted(set(latest["competition"])), _coming(own, latest)
        plans = _plans(matches, None, season, names, needed=unplayed.empty)
        if len(unplayed):
            return cls(unplayed, [], plans)
        rest = pd.concat(still_to_play(plan.rows) for plan in plans.values())
        return cls(rest.sort_values("date", kind="stable"), [], plans, assumed=True)

    def dated(self, table: pd.DataFrame) -> pd.DataFrame:
        """A table about the fixtures, without the dates if those were only made up."""
        return table.assign(date=pd.NaT) if self.assumed else table

    def check(
        self, matches: pd.DataFrame, simulations: int, rules: Any, deductions: Any, divisions: Any
    ) -> None:
        """Refuse now the options that `play_out` would refuse after the fit."""
        Simulation(simulations, INTERVAL)
        if len(self.plans) > 1 and (deductions or divisions):
            raise InputError(
                f"Deductions and divisions are for one league. Give {option('competition')}."
            )
        for plan in self.plans.values():
            standings.League.of(plan.rows, choose_rules(rules, matches), deductions, divisions)

    def play_out(self, fit: GoalsFit, **options: Any) -> pd.DataFrame | None:
        """The leagues' simulated tables as one, or `None` if there are no leagues."""
        tables = []
        for name, plan in self.plans.items():
            which: dict[str, Any] = {"season": plan.description["season"], "competition": name}
            table = fit.simulate_season(self.given, new=self.new, **which, **options)
            tables.append(table.assign(**which))
        if not tables:
            return None
        joined = pd.concat(tables, ignore_index=True)
        chances = joined.filter(regex=r"^position_\d+$").fillna(0.0)
        joined = joined.drop(columns=chances.columns).join(chances)
        joined.attrs = tables[0].attrs | {"competition": listed(self.plans)}
        for count in ("remaining", "assumed"):
            joined.attrs[count] = sum(table.attrs[count] for table in tables)
        if len(tables) > 1:
            joined["division"] = (joined["competition"] + " " + joined["division"]).str.strip()
        return joined


def _of_known_competitions(fixtures: pd.DataFrame, matches: pd.DataFrame) -> pd.DataFrame:
    """A publisher lists all its leagues' fixtures in one file, under the names that it uses."""
    known = fixtures["competition"].isin(matches["competition"])
    if known.all() or not known.any():
        return fixtures
    others = listed(fixtures["competition"][~known].unique())
    _log.warning("Left out %s of %s.", counted((~known).sum(), "fixture"), others)
    return fixtures[known]


def _competitions_of(fixtures: pd.DataFrame, matches: pd.DataFrame) -> list[str]:
    """Those that `fixtures` name, else the one in which their teams have met most."""
    if named := set(fixtures["competition"]) & set(matches["competition"]):
        return sorted(named)
    meetings = matches[matches[SIDES].isin(set(team_names(fixtures))).all(axis=1)]
    return list(meetings["competition"].mode()[:1])


def _coming(matches: pd.DataFrame, season: pd.DataFrame) -> pd.DataFrame:
    """The unplayed matches, less those that were never played before `season` began."""
    unplayed = still_to_play(matches)
    past = unplayed["date"] < season["date"].min()
    if past.any():
        _log.warning("Left out %s of earlier seasons.", counted(past.sum(), "unplayed match"))
    return unplayed[~past]


def _plans(
    matches: pd.DataFrame,
    fixtures: pd.DataFrame | None,
    season: str | None,
    competitions: list[str],
    needed: bool = False,
) -> dict[str, schedule.Plan]:
    """A plan for each competition that can have one. If one is `needed`, none is an error."""
    plans, problems = {}, {}
    for name in competitions:
        try:
            with held_notices():  # The simulation says the same again.
                plans[name] = schedule.plan(matches, fixtures, season, name)
        except DataError as error:
            problems[name] = error
    for name, problem in problems.items():
        if needed and not plans:
            raise problem
        _log.warning("No final table for %s: %s", name or "this league", problem)
    return plans
