"""What every fit to match results can do, written once on a few hooks."""

from __future__ import annotations

import logging
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from sportsbayes.data_io import DataError, extra_columns, is_totals, match_teams
from sportsbayes.data_io.errors import InputError

from ..backtests import Plan
from ..competitions import markets
from ..competitions.formats.choice import AnyRules, Choice, read_rules
from ..competitions.leagues import standings
from ..competitions.leagues.schedule import Planner
from ..competitions.leagues.season import Simulation
from ..competitions.matches import (
    FACTORS,
    SCORES,
    SIDES,
    connected_groups,
    scored_in_play,
    still_to_play,
    team_divisions,
    team_names,
)
from ..competitions.matchups import Model
from ..competitions.overtime import overtime_in, overtime_of_fixtures
from ..competitions.tournaments import listing, simulation
from ..competitions.tournaments.draw import Draw, is_tournament
from ..competitions.venues import fixtures_after
from ..fit import Fit
from ..interval import INTERVAL
from ..spec import Spec
from . import ratings
from .backtests import MatchBacktest

# What a single fixture may say of itself, besides the data's own extra columns.
_ABOUT_A_FIXTURE = ["date", "neutral", "season", "competition", *FACTORS]

_log = logging.getLogger(__name__)


class GoalsFit(Fit, ABC):
    """Ratings, forecasts, markets, standings, and simulated seasons and tournaments.

    A family fills in the abstract methods. Those that take `fixtures` get a reader's table with
    the user's own columns, and always these: `home_code` and `away_code`, positions in `teams`,
    or from `len(teams)` up for the teams declared new; and `home_factor` and `away_factor`, which
    multiply each side's expected score.
    """

    table_name = "ratings"

    @classmethod
    def backtest_plan(cls, spec: Spec, data: Any, start: pd.Timestamp, every: str) -> Plan:
        """A refit for each cutoff."""
        return MatchBacktest.of(spec, data, start, every).refitting()

    def main_table(self) -> pd.DataFrame:
        table = self.ratings()
        table.attrs["layout"] = "teams"
        return table

    @abstractmethod
    def rating_draws(self) -> tuple[np.ndarray, np.ndarray]:
        """Current offence and defence, each (draw, rated team). A small defence is good."""

    @abstractmethod
    def fixture_grids(self, fixtures: pd.DataFrame) -> Iterator[np.ndarray]:
        """Each fixture's P(home score, away score), averaged over the posterior.

        A grid starts at 0-0, sums to 1, and depends on nothing but its own row.
        """

    def simulation_grids(self, fixtures: pd.DataFrame) -> Iterator[np.ndarray]:
        """The grids that simulations draw from, which may trade a little precision for speed."""
        return self.fixture_grids(fixtures)

    @abstractmethod
    def fixture_scores(
        self, fixtures: pd.DataFrame, seasons: int, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Home and away scores, each (season, fixture), every season from one posterior draw."""

    @abstractmethod
    def replicated_scores(self, draws: int = 200) -> tuple[np.ndarray, np.ndarray]:
        """Home and away scores, each (draw, row of `played`), for predictive checks."""

    @abstractmethod
    def home_advantage(self) -> pd.DataFrame:
        """`team, home_advantage, lower, upper`. Empty if the model has none."""

    @cached_property
    def teams(self) -> pd.Index:
        """Every team in the data, sorted."""
        return team_names(self.data)

    @property
    def rated_teams(self) -> pd.Index:
        """The teams that `ratings` lists."""
        return self.teams

    @cached_property
    def played(self) -> pd.DataFrame:
        """The matches that the model learnt from, with the goals scored in play."""
        return scored_in_play(self._matches("A list of played matches"))

    @cached_property
    def groups(self) -> pd.Series:
        """Each team's group: the teams connected by matches, numbered from the largest."""
        home, away = (self.teams.get_indexer(self.played[side]) for side in SIDES)
        return pd.Series(connected_groups(len(self.teams), home, away), self.teams, name="group")

    def set_aside(self) -> pd.DataFrame:
        """The results that count in standings but not, as written, in the likelihood."""
        columns = ["date", *SIDES, *SCORES]
        if is_totals(self.data):
            return pd.DataFrame(columns=[*columns, "reason"])
        written = self.data.dropna(subset=SCORES)
        differs = (self.played[SCORES].reindex(written.index) != written[SCORES]).any(axis=1)
        reasons = written["status"].replace({"shootout": "shoot-out goal"})
        return written[columns].assign(reason=reasons)[differs].reset_index(drop=True)

    def ratings(self) -> pd.DataFrame:
        """A row for each team, best first within each `group`.

        `strength` is offence minus defence, less the group's mean, with its 89% interval.
        """
        divisions = team_divisions(self.data)
        return ratings.rating_table(*self.rating_draws(), self.groups[self.rated_teams], divisions)

    def rank_probabilities(self) -> pd.DataFrame:
        """Each team's chance of being the strongest in its group (`rank_1`), and so on down."""
        return ratings.rank_chances(*self.rating_draws(), self.groups[self.rated_teams])

    def standings(
        self,
        *,
        season: str | None = None,
        competition: str | None = None,
        rules: AnyRules = None,
        deductions: Mapping[str, float] | None = None,
        divisions: Mapping[str, str] | None = None,
    ) -> pd.DataFrame:
        """The actual table of a season's regular stage, the latest by default, beside the ratings.

        `strength_rank` is the position that strength would give in the same division.
        `attrs["rules"]` has the format of each competition, in words.
        """
        choice = read_rules(rules)
        actual = standings.tables(self.data, choice, season, competition, deductions, divisions)
        rated = self.ratings()[["team", "offence", "defence", "strength", "lower", "upper"]]
        table = actual.merge(rated, on="team", how="left")
        strengths = table.groupby(["competition", "division"])["strength"]
        ranks = strengths.rank(method="first", ascending=False, na_option="bottom")
        table["strength_rank"] = ranks.astype(int)
        table.attrs = actual.attrs
        return table

    def predict(
        self, fixtures: Any = None, *, new: Iterable[str] = (), rules: AnyRules = None
    ) -> pd.DataFrame:
        """A forecast for each row of `fixtures`, in order: by default, the data's unplayed ones.

        A team that the fit has not seen is refused unless it is named in `new`. `across_groups`
        marks teams that no chain of matches connects, whose forecast rests on the prior. Where
        games go to overtime, as in hockey, there are also the chances of each way to win.
        """
        choice = read_rules(rules)
        table = self._coded(fixtures, new, choice)
        overtimes = overtime_of_fixtures(table, self.data, choice, self._grids)
        late = any(overtime is not None and any(overtime) for overtime in overtimes)
        names = [*markets.OUTLOOK, *markets.DECIDED * late]
        rows = [
            [*markets.outlook(grid), *(markets.endings(grid, overtime) if late else [])]
            for grid, overtime in zip(self.fixture_grids(table), overtimes, strict=True)
        ]
        forecasts = pd.DataFrame(rows, columns=names, dtype=float)
        forecasts["across_groups"] = self._across_groups(table)
        return pd.concat([table[["date", *SIDES]], forecasts], axis=1)

    def fixtures(self, fixtures: Any = None, *, new: Iterable[str] = ()) -> pd.DataFrame:
        """The fixtures as the fit reads them, by default the data's unplayed ones."""
        return self._coded(fixtures, new).drop(columns=[f"{side}_code" for side in SIDES])

    def score_grids(self, fixtures: Any = None, *, new: Iterable[str] = ()) -> Iterator[np.ndarray]:
        """For each fixture, the chance of each exact score, as (home score, away score)."""
        return self.fixture_grids(self._coded(fixtures, new))

    def score_grid(
        self, home: str, away: str, *, new: Iterable[str] = (), **fixture: Any
    ) -> pd.DataFrame:
        """The chance of each exact score of one fixture.

        It may give `date`, `neutral`, `home_factor`, `away_factor` and the data's extra columns.
        """
        known = [*_ABOUT_A_FIXTURE, *extra_columns(self.data)]
        for name in fixture.keys() - {*known, *self.data.columns}:
            raise InputError(f"score_grid has no {name!r}. It takes {', '.join(known)}.")
        table = pd.DataFrame([{"home": home, "away": away, **fixture}])
        grid = pd.DataFrame(next(self.score_grids(table, new=new)))
        return grid.rename_axis(index="home_score", columns="away_score")

    def markets(
        self,
        fixtures: Any = None,
        *,
        new: Iterable[str] = (),
        totals: Sequence[float] | None = None,
        handicaps: Sequence[float] | None = None,
        rules: AnyRules = None,
    ) -> pd.DataFrame:
        """A row for each bet on each fixture, with its `probability`, `push` and `fair_odds`.

        `totals` and `handicaps` (added to the home score) are lines in steps of a quarter. By
        default they lie around what each fixture is expected to give.
        """
        choice = read_rules(rules)
        table = self._coded(fixtures, new, choice)
        markets.check_request(len(table), totals, handicaps)
        overtimes = overtime_of_fixtures(table, self.data, choice, self._grids)
        bets = markets.price(self.fixture_grids(table), totals, handicaps, overtimes)
        about = table[["date", *SIDES]].assign(across_groups=self._across_groups(table))
        bets = bets.join(about, on="fixture")
        return bets[["fixture", "date", *SIDES, *markets.BET, "across_groups"]]

    def simulate_season(
        self,
        fixtures: Any = None,
        *,
        season: str | None = None,
        competition: str | None = None,
        simulations: int = 10_000,
        seed: int | None = None,
        rules: AnyRules = None,
        deductions: Mapping[str, float] | None = None,
        divisions: Mapping[str, str] | None = None,
        new: Iterable[str] = (),
        interval: float = INTERVAL,
    ) -> pd.DataFrame:
        """Play out one season of one competition, the latest by default, in its whole format.

        The fixtures left are the data's unplayed ones, those of `fixtures` that belong to it, and
        any others that its format calls for. `lower` and `upper` bound the final points with
        probability `interval`. `attrs` says what was played out and how much was assumed.
        """
        options, choice = Simulation(simulations, interval), read_rules(rules)
        matches, given = self._matches("Simulating a season"), None
        if fixtures is not None:
            given = self._read(fixtures)
            if is_tournament(given, self.teams, choice):
                raise DataError("These fixtures are a tournament's. Use simulate_tournament.")
            given = self._of_known_teams(given, new)
        planner = Planner(matches, choice, given, deductions, divisions)
        plan = planner.plan(season, competition)
        self._across_groups(plan.league.remaining)
        return options.run(plan, planner.rivals(plan), self._for_simulation, self._rng(seed))

    def simulate_tournament(
        self,
        fixtures: Any,
        *,
        simulations: int = 10_000,
        seed: int | None = None,
        rules: AnyRules = None,
        new: Iterable[str] = (),
    ) -> pd.DataFrame:
        """Each team's chance of reaching each round of a tournament, and `p_champion`.

        `fixtures` has its groups and its bracket, with slots such as `1A`, `3A/B/C/D/F`, `W73`
        and `L101` for teams not yet known. Results in it, or in the data, are kept.
        `attrs["rules"]` says how it was played.
        """
        results = self._matches("Simulating a tournament")
        draw = Draw.of(self._read(fixtures), results, self.teams, read_rules(rules), new)
        if self.groups.reindex(draw.teams).nunique() > 1:
            _log.warning("No chain of played matches connects all the teams of this tournament.")
        return simulation.simulate(draw, self._for_simulation, simulations, self._rng(seed))

    @property
    def _for_simulation(self) -> Model:
        def grids(fixtures: pd.DataFrame) -> Iterator[np.ndarray]:
            return self.simulation_grids(self._for_hooks(fixtures)) if len(fixtures) else iter([])

        return Model(
            grids,
            lambda rows, runs, rng: self.fixture_scores(self._for_hooks(rows), runs, rng),
            lambda teams: ratings.spreads(
                *self.rating_draws(), self.groups[self.rated_teams], teams
            ),
            lambda rows: overtime_in(self.data, rows["competition"].iloc[0], grids),
        )

    def _grids(self, fixtures: pd.DataFrame) -> Iterator[np.ndarray]:
        return self.fixture_grids(self._for_hooks(fixtures)) if len(fixtures) else iter([])

    def _rng(self, seed: int | None) -> np.random.Generator:
        return np.random.default_rng(self.seed if seed is None else seed)

    def _matches(self, purpose: str) -> pd.DataFrame:
        if is_totals(self.data):
            raise DataError(f"{purpose} needs a fit to matches, and this one is to season totals.")
        return self.data

    def _read(self, fixtures: Any) -> pd.DataFrame:
        return fixtures_after(self.data, fixtures, keep_if_present=extra_columns(self.data))

    def _coded(
        self, fixtures: Any, new: Iterable[str], choice: Choice | None = None
    ) -> pd.DataFrame:
        """The fixtures to forecast. A tournament's are at their venues, and have known teams."""
        if fixtures is None:
            return self._for_hooks(still_to_play(self._matches("Forecasting with no fixtures")))
        table, choice = self._read(fixtures), choice or Choice()
        if is_tournament(table, self.teams, choice):
            table, _ = listing.as_known(table, choice.format_of(table), self.teams, new)
        return self._for_hooks(self._of_known_teams(table, new))

    def _of_known_teams(self, fixtures: pd.DataFrame, new: Iterable[str]) -> pd.DataFrame:
        new = [new] if isinstance(new, str) else list(new)
        return match_teams(listing.without_slots(fixtures, [*self.teams, *new]), self.teams, new)

    def _for_hooks(self, fixtures: pd.DataFrame) -> pd.DataFrame:
        known = self.teams.append(team_names(fixtures).difference(self.teams))
        codes = {f"{side}_code": known.get_indexer(fixtures[side]) for side in SIDES}
        factors = fixtures.reindex(columns=FACTORS).astype(float).fillna(1.0)
        return fixtures.assign(**codes, **factors).reset_index(drop=True)

    def _across_groups(self, fixtures: pd.DataFrame) -> np.ndarray:
        home, away = (self.groups.reindex(fixtures[side]).to_numpy() for side in SIDES)
        across = home != away
        if across.any():
            _log.warning(
                "No chain of played matches connects the two teams in %d of %d fixtures, "
                "so those forecasts rest on the prior.",
                *(across.sum(), len(across)),
            )
        return across
