"""The fit of the composite and the simplified Poisson models."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache

import numpy as np
import pandas as pd
import xarray as xr

from sportsbayes.data_io import is_totals
from sportsbayes.data_io.errors import InputError

from ..competitions.matches import SCORES, SIDES
from ..fit import summarise
from ..goals.fit import GoalsFit
from ..sampling.runs import one_blas_thread
from . import scores
from .design import Terms, match_rates

# Draws times scores in a pointwise log likelihood or a posterior predictive sample.
MAX_POINTWISE_VALUES = 250_000_000
_VALUES_AT_ONCE = 500_000
_CACHED_GRID_CELLS = 4_000_000


class PoissonFit(GoalsFit):
    """Scores are independent Poisson counts, given each team's terms."""

    @property
    def reported(self) -> list[str]:
        return self.design.free

    def scored_rows(self) -> pd.DataFrame:
        if is_totals(self.data):
            return self.data.sort_values("team")[["team", "games", "points_for", "points_against"]]
        return self.played[[*SIDES, *SCORES]]

    @property
    def likelihood_weights(self) -> np.ndarray | float:
        return np.repeat(self.design.observed.weights, len(SIDES)) if self.spec.half_life else 1.0

    @cached_property
    def groups(self) -> pd.Series:
        return pd.Series(self.design.observed.groups, self.teams, name="group")

    def rating_draws(self) -> tuple[np.ndarray, np.ndarray]:
        return self.draws("offence"), self.draws("defence")

    def home_advantage(self) -> pd.DataFrame:
        """The goals that each team gains at home, over neutral ground, against an average rival."""
        if "home_offence" not in self.design.terms:
            return pd.DataFrame(columns=["team", "home_advantage", "lower", "upper"])
        # The sum is all that the data inform: either term alone can shift at the other's cost.
        visitors = pd.DataFrame(self.draws("home_defence").T).groupby(self.groups.to_numpy())
        gained = self.draws("home_offence") + visitors.transform("mean").to_numpy().T
        table = pd.DataFrame({"team": self.teams, **summarise("home_advantage", gained)})
        return table.sort_values("home_advantage", ascending=False, ignore_index=True)

    def replicated_scores(self, draws: int = 200) -> tuple[np.ndarray, np.ndarray]:
        self._matches("Replicating scores")
        rng = np.random.default_rng(self.seed)
        chosen = rng.choice(self._draw_count, draws, replace=draws > self._draw_count)
        replicated = self._pointwise(chosen, np.int32, lambda rates: self._draw(rates, rng))
        return replicated[..., 0], replicated[..., 1]

    def log_likelihood(self) -> xr.Dataset:
        """The log likelihood of each score under each draw, with no weights."""
        if self.spec.redeclared:
            return super().log_likelihood()
        observed, bound = self.design.observed.scores, self.design.max_score
        return self._for_every_draw(float, lambda rates: scores.log_chance(observed, rates, bound))

    def posterior_predictive(self) -> xr.Dataset:
        if self.spec.redeclared:
            return super().posterior_predictive()
        rng = np.random.default_rng(self.seed)
        return self._for_every_draw(np.int32, lambda rates: self._draw(rates, rng))

    def _score_grids(self, fixtures: pd.DataFrame) -> Iterator[np.ndarray]:
        terms, bound = self._terms_for(fixtures), self.design.max_score
        usual_cells = (2 * self.design.observed.usual_score + 30) ** 2

        @lru_cache(maxsize=int(_CACHED_GRID_CELLS / usual_cells))
        def grid(home: int, away: int, at_home: bool) -> np.ndarray:
            rates = match_rates(terms, home, away, at_home)
            home_chances, away_chances = (scores.chances(rate, bound) for rate in rates)
            return home_chances @ away_chances.T / self._draw_count

        with one_blas_thread():
            yield from map(grid, *(column.tolist() for column in _pairings(fixtures)))

    def _simulate_scores(
        self, fixtures: pd.DataFrame, seasons: int, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        chosen = rng.integers(self._draw_count, size=seasons)
        terms = {name: draws[chosen] for name, draws in self._terms_for(fixtures).items()}
        home, away = match_rates(terms, *_pairings(fixtures))
        return self._draw(home, rng), self._draw(away, rng)

    @cached_property
    def _terms(self) -> Terms:
        self._require_stock_terms()
        # Column by column, because a forecast reads one team's draws at a time.
        return {name: np.asfortranarray(self.draws(name), float) for name in self.design.terms}

    def _terms_for(self, fixtures: pd.DataFrame) -> Terms:
        """Draws of each term, with a column more for each new team, in the order of its code."""
        codes = fixtures[["home_code", "away_code"]].to_numpy()
        if codes.max(initial=0) < len(self.teams):
            return self._terms
        distinct, first = np.unique(codes, return_index=True)
        names = fixtures[SIDES].to_numpy().flat[first[distinct >= len(self.teams)]]
        added = [self._new_team(name) for name in names]
        return {
            name: np.vstack([draws.T, *(team[name] for team in added)]).T
            for name, draws in self._terms.items()
        }

    def _new_team(self, team: str) -> Terms:
        """Draws from the population, seeded by the name so that no other fixture affects them."""
        rng = np.random.default_rng([self.seed, zlib.crc32(team.encode())])
        terms = {}
        for population in self.design.populations:
            alpha, mu = (
                self.draws(name) if name in self.design.free else fixed
                for name, fixed in population.hyperpriors.items()
            )
            for name in population.terms:
                terms[name] = rng.gamma(alpha, mu / alpha, self._draw_count)
        return terms

    def _draw(self, rates: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return scores.draw(rates, self.design.max_score, rng)

    def _for_every_draw(self, dtype: type, of: Callable[[np.ndarray], np.ndarray]) -> xr.Dataset:
        return self._like_observed(self._pointwise(np.arange(self._draw_count), dtype, of))

    def _pointwise(
        self, draws: np.ndarray, dtype: type, of: Callable[[np.ndarray], np.ndarray]
    ) -> np.ndarray:
        """A function of every observed score's rate, (draw, row, side), a few draws at a time."""
        observed = self.design.observed
        if len(draws) * observed.scores.size > MAX_POINTWISE_VALUES:
            raise InputError(
                f"{len(draws):,} draws of {observed.scores.size:,} scores are more than "
                f"{MAX_POINTWISE_VALUES:,} values. Fit with fewer draws."
            )
        values: np.ndarray = np.empty((len(draws), *observed.scores.shape), dtype)
        batch = max(1, _VALUES_AT_ONCE // observed.scores.size)
        for start in range(0, len(draws), batch):
            terms = {name: term[draws[start : start + batch]] for name, term in self._terms.items()}
            values[start : start + batch] = of(np.stack(observed.rates(terms), axis=-1))
        return values


def _pairings(fixtures: pd.DataFrame) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    home, away = fixtures["home_code"].to_numpy(), fixtures["away_code"].to_numpy()
    return home, away, ~fixtures["neutral"].to_numpy(bool)
