"""What there is to forecast in some results: which fixtures, and which seasons to play out."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from sportsbayes import data_io
from sportsbayes.data_io import DataError
from sportsbayes.data_io.errors import counted, listed
from sportsbayes.models.goals import schedule, standings
from sportsbayes.models.goals.matches import SIDES, still_to_play, team_names
from sportsbayes.models.goals.rules import choose_rules
from sportsbayes.models.goals.season import Simulation
from sportsbayes.models.interval import INTERVAL

from .notices import held_notices

if TYPE_CHECKING:
    from sportsbayes.models import GoalsFit

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class League:
    """A season to play out, from `fixtures` or else from what the results imply."""

    plan: schedule.Plan
    fixtures: pd.DataFrame | None


@dataclass(frozen=True)
class Outlook:
    """The `fixtures` to forecast, their `new` teams, and the `leagues` to play out."""

    fixtures: pd.DataFrame
    new: list[str]
    leagues: dict[str, League]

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
        if season is not None and fixtures is None:
            own = schedule.select(own, "season", season)
        if fixtures is not None:
            fixtures = _of_known_competitions(fixtures, own)
            new = data_io.new_teams(fixtures, matches, new)
            fixtures = data_io.match_teams(fixtures, team_names(matches), new)
        leagues = {}
        for name in _competitions(own, fixtures):
            try:
                leagues[name] = _league(matches, fixtures, season, name)
            except DataError as error:
                _log.warning("No season was played out: %s", error)
        if fixtures is None:
            fixtures = still_to_play(own)
        if fixtures.empty and leagues:
            rest = pd.concat(still_to_play(league.plan.rows) for league in leagues.values())
            fixtures = rest.sort_values("date", kind="stable")
        return cls(fixtures, list(new), leagues)

    def check(
        self, matches: pd.DataFrame, simulations: int, rules: Any, deductions: Any, divisions: Any
    ) -> None:
        """Refuse now the options that `play_out` would refuse after the fit."""
        Simulation(simulations, INTERVAL)
        if len(self.leagues) > 1 and (deductions or divisions):
            raise ValueError("Deductions and divisions are for one league. Give competition=.")
        for league in self.leagues.values():
            rows, chosen = league.plan.rows, choose_rules(rules, matches)
            standings.League.of(rows, chosen, deductions, divisions)

    def play_out(self, fit: GoalsFit, **options: Any) -> pd.DataFrame | None:
        """The leagues' simulated tables as one, or `None` if there are no leagues."""
        tables = []
        for name, league in self.leagues.items():
            which: dict[str, Any] = {
                "season": league.plan.description["season"],
                "competition": name,
            }
            table = fit.simulate_season(league.fixtures, new=self.new, **which, **options)
            tables.append(table.assign(**which))
        if not tables:
            return None
        joined = pd.concat(tables, ignore_index=True)
        chances = joined.filter(regex=r"^position_\d+$").fillna(0.0)
        joined = joined.drop(columns=chances.columns).join(chances)
        joined.attrs = tables[0].attrs | {"competition": listed(self.leagues)}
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


def _competitions(matches: pd.DataFrame, fixtures: pd.DataFrame | None) -> list[str]:
    """Those that the fixtures belong to, else those of the latest season."""
    latest = matches[matches["season"] == data_io.season_order(matches)[-1]]
    if fixtures is None or latest["competition"].nunique() == 1:
        return sorted(set(latest["competition"]))
    if named := set(fixtures["competition"]) & set(matches["competition"]):
        return sorted(named)
    playing = latest[latest[SIDES].isin(set(team_names(fixtures))).all(axis=1)]
    return list(playing["competition"].mode()[:1])


def _league(
    matches: pd.DataFrame, fixtures: pd.DataFrame | None, season: str | None, name: str
) -> League:
    with held_notices():  # The simulation says the same again.
        given = schedule.plan(matches, fixtures, season, name)
        same = str(given.description["season"])
        if fixtures is None or same not in set(matches["season"][matches["competition"] == name]):
            return League(given, fixtures)
        implied = schedule.plan(matches, None, same, name)
    # Next week's fixtures are not the rest of the season.
    if len(still_to_play(implied.rows)) > len(still_to_play(given.rows)):
        return League(implied, None)
    return League(given, fixtures)
