"""What every fit to match results can do, written once on a few hooks."""

from __future__ import annotations

import logging
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from sportsbayes.data_io import DataError, is_totals, match_teams, read_fixtures
from sportsbayes.data_io.limits import check_limit

from ..competitions import markets, schedule, standings
from ..competitions.matches import (
    SCORES,
    SIDES,
    connected_groups,
    scored_in_play,
    still_to_play,
    team_divisions,
    team_names,
)
from ..competitions.rules import Rules, choose_rules
from ..competitions.season import Simulation
from ..fit import Fit
from ..interval import INTERVAL
from ..spec import Spec
from . import ratings

_log = logging.getLogger(__name__)


class GoalsFit[S: Spec](Fit[S], ABC):
    """Ratings, forecasts, markets, standings and season simulation.

    A family fills in the abstract methods. Those that take `fixtures` get a reader's table with
    two more columns, `home_code` and `away_code`: positions in `teams`, or from `len(teams)` up
    for the teams declared new.
    """

    table_name = "ratings"

    def main_table(self) -> pd.DataFrame:
        return self.ratings()

    @abstractmethod
    def rating_draws(self) -> tuple[np.ndarray, np.ndarray]:
        """Current offence and defence, each (draw, rated team). A small defence is good."""

    @abstractmethod
    def _score_grids(self, fixtures: pd.DataFrame) -> Iterator[np.ndarray]:
        """Each fixture's P(home score, away score), averaged over the posterior.

        A grid starts at 0-0, sums to 1, and depends on nothing but its own row.
        """

    @abstractmethod
    def _simulate_scores(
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
        rules: Rules | str | None = None,
        deductions: Mapping[str, float] | None = None,
        divisions: Mapping[str, str] | None = None,
    ) -> pd.DataFrame:
        """The actual table of a season's regular stage, the latest by default, beside the ratings.

        `strength_rank` is the position that strength would give in the same division.
        """
        chosen = choose_rules(rules, self.data)
        table = standings.tables(self.data, season, competition, chosen, deductions, divisions)
        rated = self.ratings()[["team", "offence", "defence", "strength", "lower", "upper"]]
        table = table.merge(rated, on="team", how="left")
        strengths = table.groupby(["competition", "division"])["strength"]
        ranks = strengths.rank(method="first", ascending=False, na_option="bottom")
        return table.assign(strength_rank=ranks.astype(int))

    def predict(self, fixtures: Any = None, *, new: Iterable[str] = ()) -> pd.DataFrame:
        """A forecast for each row of `fixtures`, in order: by default, the data's unplayed ones.

        A team that the fit has not seen is refused unless it is named in `new`. `across_groups`
        marks teams that no chain of matches connects, whose forecast rests on the prior.
        """
        table = self._coded(fixtures, new)
        outlooks = np.array([markets.outlook(grid) for grid in self._score_grids(table)])
        forecasts = pd.DataFrame(outlooks.reshape(-1, 5), columns=markets.OUTLOOK)
        forecasts["across_groups"] = self._across_groups(table)
        return pd.concat([table[["date", *SIDES]], forecasts], axis=1)

    def score_grid(
        self, home: str, away: str, *, new: Iterable[str] = (), **fixture: Any
    ) -> pd.DataFrame:
        """The chance of each exact score of one fixture, which may give `date` and `neutral`."""
        table = self._coded(pd.DataFrame([{"home": home, "away": away, **fixture}]), new)
        grid = pd.DataFrame(next(self._score_grids(table)))
        return grid.rename_axis(index="home_score", columns="away_score")

    def markets(
        self,
        fixtures: Any = None,
        *,
        new: Iterable[str] = (),
        totals: Sequence[float] | None = None,
        handicaps: Sequence[float] | None = None,
    ) -> pd.DataFrame:
        """A row for each bet on each fixture, with its `probability`, `push` and `fair_odds`.

        `totals` and `handicaps` (added to the home score) are lines in steps of a quarter. By
        default they lie around what each fixture is expected to give.
        """
        table = self._coded(fixtures, new)
        check_limit("markets", len(table), markets.MAX_FIXTURES, "fixtures")
        bets = markets.price(self._score_grids(table), totals, handicaps)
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
        rules: Rules | str | None = None,
        deductions: Mapping[str, float] | None = None,
        divisions: Mapping[str, str] | None = None,
        new: Iterable[str] = (),
        interval: float = INTERVAL,
    ) -> pd.DataFrame:
        """Play out the regular stage of one season and competition, the latest by default.

        The fixtures left are `fixtures`, else the data's unplayed ones, else the rest of a double
        round robin if the league has that pattern. `lower` and `upper` bound the final points
        with probability `interval`. `attrs` says what was played out and how much was assumed.
        """
        options = Simulation(simulations, interval)
        matches = self._matches("Simulating a season")
        given = None if fixtures is None else match_teams(read_fixtures(fixtures), self.teams, new)
        plan = schedule.plan(matches, given, season, competition)
        league = standings.League.of(plan.rows, choose_rules(rules, matches), deductions, divisions)
        remaining = self._with_codes(league.remaining)
        self._across_groups(remaining)
        rng = np.random.default_rng(self.seed if seed is None else seed)
        table = options.run(league, lambda n: self._simulate_scores(remaining, n, rng), rng)
        table.attrs |= plan.description
        return table

    def _matches(self, purpose: str) -> pd.DataFrame:
        if is_totals(self.data):
            raise DataError(f"{purpose} needs a fit to matches, and this one is to season totals.")
        return self.data

    def _coded(self, fixtures: Any, new: Iterable[str]) -> pd.DataFrame:
        if fixtures is None:
            return self._with_codes(still_to_play(self._matches("Forecasting with no fixtures")))
        return self._with_codes(match_teams(read_fixtures(fixtures), self.teams, new))

    def _with_codes(self, fixtures: pd.DataFrame) -> pd.DataFrame:
        known = self.teams.append(team_names(fixtures).difference(self.teams))
        codes = {f"{side}_code": known.get_indexer(fixtures[side]) for side in SIDES}
        return fixtures.assign(**codes).reset_index(drop=True)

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
