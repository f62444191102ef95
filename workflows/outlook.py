"""What there is to forecast in some results: which fixtures, and what to play out."""

from __future__ import annotations

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from sportsbayes import data_io
from sportsbayes.data_io import DataError
from sportsbayes.data_io.errors import InputError, counted, listed, option
from sportsbayes.data_io.limits import check_limit
from sportsbayes.data_io.selection import select
from sportsbayes.models.competitions.formats.choice import (
    AnyRules,
    file_named,
    read_rules,
    under_one_name,
)
from sportsbayes.models.competitions.leagues.calendar import UnknownFixtures
from sportsbayes.models.competitions.leagues.fixtures import is_named
from sportsbayes.models.competitions.leagues.league import League
from sportsbayes.models.competitions.leagues.schedule import Plan, Planner
from sportsbayes.models.competitions.leagues.season import Simulation
from sportsbayes.models.competitions.markets import MAX_FIXTURES
from sportsbayes.models.competitions.matches import SIDES, still_to_play, team_names
from sportsbayes.models.competitions.runs import check_runs
from sportsbayes.models.competitions.tournaments.draw import Draw, is_tournament
from sportsbayes.models.competitions.tournaments.listing import without_slots
from sportsbayes.models.interval import INTERVAL

from .notices import held_notices

if TYPE_CHECKING:
    from sportsbayes.models import GoalsFit

    from .betting import Edges

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outlook:
    """The `fixtures` to forecast, their `new` teams, and the leagues or tournament to play out.

    `plans` are the seasons that can be played out. `unfinished` are those whose rest is unknown,
    with the reason. `listing` is a tournament's list of fixtures, and `draw` what it comes to.
    """

    planner: Planner
    fixtures: pd.DataFrame
    new: list[str]
    plans: dict[str, Plan] = field(default_factory=dict)
    unfinished: list[tuple[League, str]] = field(default_factory=list)
    listing: pd.DataFrame | None = None
    draw: Draw | None = None
    assumed: bool = False

    @classmethod
    def of(
        cls,
        matches: pd.DataFrame,
        fixtures: pd.DataFrame | None = None,
        new: Sequence[str] = (),
        season: str | None = None,
        competition: str | None = None,
        rules: AnyRules = None,
        deductions: Mapping[str, float] | None = None,
        divisions: Mapping[str, str] | None = None,
    ) -> Outlook:
        """Check and settle everything that needs no fit.

        The fixtures are those given, else the unplayed ones in `matches`, else those that the
        leagues' formats call for.
        """
        choice, teams = read_rules(rules), team_names(matches)
        own = under_one_name(matches, competition)
        own = own if competition is None else select(own, "competition", competition)
        last = data_io.season_order(own)[-1]
        latest = select(own, "season", season if season and fixtures is None else last)
        listing = latest if fixtures is None else fixtures
        if is_tournament(listing, teams, choice):
            if deductions or divisions:
                raise InputError("Deductions and divisions are for leagues, not tournaments.")
            draw = Draw.of(listing, matches, teams, choice, new)
            coming = still_to_play(draw.fixtures).drop(columns=["group", "stage"], errors="ignore")
            coming = coming.sort_values("date", kind="stable")
            return cls(Planner(matches, choice), coming, list(new), listing=listing, draw=draw)
        if fixtures is not None:
            fixtures = without_slots(fixtures, [*teams, *new])
            fixtures = _of_known_teams(fixtures, own, teams, competition)
            new = data_io.new_teams(fixtures, matches, new)
            fixtures = data_io.match_teams(fixtures, teams, new)
        planner = Planner(matches, choice, fixtures, deductions, divisions)
        names = (
            planner.competitions(season) if competition is None else [own["competition"].iloc[0]]
        )
        if len(names) > 1 and (deductions or divisions):
            raise InputError(
                f"Deductions and divisions are for one league. Give {option('competition')}."
            )
        plans, unfinished = _plans(planner, season, names)
        coming = _coming(own, latest) if fixtures is None else fixtures
        if fixtures is not None or len(coming) or not plans:
            return cls(planner, coming, list(new), plans, unfinished)
        rest = pd.concat(plan.league.remaining for plan in plans.values())
        rest = rest[["date", "season", "competition", *SIDES, "neutral"]]
        rest = rest.sort_values("date", kind="stable")
        return cls(planner, rest, [], plans, unfinished, assumed=len(rest) > 0)

    @property
    def has_odds(self) -> bool:
        """Whether any of the fixtures has a bookmaker's prices."""
        return bool(self.fixtures.filter(like="odds_").notna().any(axis=None))

    def check_limits(self, simulations: int, markets: bool) -> None:
        """Refuse, before the fit, what would be refused after it."""
        if markets:
            check_limit(option("markets").rstrip("="), len(self.fixtures), MAX_FIXTURES, "fixtures")
        for plan in self.plans.values():
            check_runs(simulations, len(plan.league.teams), len(plan.league.remaining))
        if self.draw is not None:
            check_runs(simulations, len(self.draw.teams), len(self.draw.fixtures))

    def forecasts(self, fit: GoalsFit) -> pd.DataFrame:
        """`fit.predict` for the fixtures."""
        try:
            table = fit.predict(self.fixtures, new=self.new, rules=self.planner.choice)
        except InputError as error:
            if not self.assumed:
                raise
            _log.warning("The assumed fixtures cannot be forecast. %s", error)
            return pd.DataFrame()
        return self._marked(table)

    def markets(self, fit: GoalsFit) -> pd.DataFrame:
        """`fit.markets` for the fixtures."""
        return self._marked(fit.markets(self.fixtures, new=self.new, rules=self.planner.choice))

    def edges(self, fit: GoalsFit, kelly: float) -> Edges | None:
        """Our prices beside the market's, if any of the fixtures has odds."""
        if not self.has_odds:
            return None
        from .betting import edges

        found = edges(fit, self.fixtures, new=self.new, kelly=kelly)
        return found if len(found.bets) else None

    def seasons(self, fit: GoalsFit, simulations: int) -> list[pd.DataFrame]:
        """Each league's simulated table, or the table as it stands where that is all we know."""
        planner, tables, unfinished = self.planner, [], list(self.unfinished)
        for name, plan in self.plans.items():
            try:
                table = fit.simulate_season(
                    planner.fixtures,
                    season=plan.season,
                    competition=name,
                    simulations=simulations,
                    rules=planner.choice,
                    deductions=planner.deductions,
                    divisions=planner.divisions,
                    new=self.new,
                )
            except DataError as error:  # Such as a covariate that assumed fixtures cannot have.
                _log.warning("%s is not played out. %s", name or "The season", error)
                unfinished.append((plan.league, str(error)))
            else:
                tables.append(table)
        options = Simulation(simulations, INTERVAL)
        return tables + [options.as_it_stands(*each) for each in unfinished]

    def tournament(self, fit: GoalsFit, simulations: int) -> pd.DataFrame | None:
        """Each team's chance of each round, if the fixtures are a tournament's."""
        if self.listing is None:
            return None
        rules = self.planner.choice
        return fit.simulate_tournament(
            self.listing, simulations=simulations, rules=rules, new=self.new
        )

    def _marked(self, table: pd.DataFrame) -> pd.DataFrame:
        """Assumed pairings say so, and lose the dates that were made up for them."""
        return table.assign(date=pd.NaT, assumed=True) if self.assumed else table


def as_one_table(seasons: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Several leagues' tables, with their `season` and `competition`."""
    tables = []
    places = max((table.filter(regex=r"^position_\d+$") for table in seasons), key=np.size).columns
    for table in seasons:
        named = table.assign(season=table.attrs["season"], competition=table.attrs["competition"])
        if len(seasons) > 1:
            named["division"] = (named["competition"] + " " + named["division"]).str.strip()
        beyond = np.nan if table.attrs["remaining"] is None else 0.0
        tables.append(named.assign(**{name: beyond for name in places if name not in table}))
    joined = pd.concat(tables, ignore_index=True)
    chances = joined.filter(regex=r"^position_\d+$")
    return joined.drop(columns=chances.columns).join(chances)


def _of_known_teams(
    fixtures: pd.DataFrame, own: pd.DataFrame, teams: pd.Index, competition: str | None
) -> pd.DataFrame:
    """A publisher lists all its leagues' fixtures in one file. Leave out those of other leagues,
    unless both teams are ours and no one competition was asked for."""
    ours = np.any([is_named(fixtures, name) for name in own["competition"].unique()], axis=0)
    if ours.all() or not ours.any():
        return fixtures
    if competition is None:
        ours |= fixtures[SIDES].isin(list(teams)).all(axis=1).to_numpy()
    if not ours.all():
        others = listed(fixtures["competition"][~ours].unique())
        _log.warning("Left out %s of %s.", counted(int((~ours).sum()), "fixture"), others)
    return fixtures[ours]


def _coming(matches: pd.DataFrame, season: pd.DataFrame) -> pd.DataFrame:
    """The unplayed matches, less those that were never played before `season` began."""
    unplayed = still_to_play(matches)
    past = unplayed["date"] < season["date"].min()
    if past.any():
        _log.warning("Left out %s of earlier seasons.", counted(past.sum(), "unplayed match"))
    return unplayed[~past]


def _plans(
    planner: Planner, season: str | None, competitions: list[str]
) -> tuple[dict[str, Plan], list[tuple[League, str]]]:
    """A plan for each competition that can have one, and the leagues that have only a table."""
    plans, unfinished = {}, []
    for name in competitions:
        try:
            with held_notices() as notices:  # The simulation says the same again.
                plans[name] = planner.plan(season, name)
        except DataError as error:
            # Among many competitions, one that nothing describes may well be no league.
            if isinstance(error, UnknownFixtures) and (len(competitions) == 1 or file_named(name)):
                unfinished.append((error.league, str(error)))
                for notice in notices:
                    _log.warning(notice)
            _log.warning("No final table for %s. %s", name or "this league", error)
    return plans, unfinished
