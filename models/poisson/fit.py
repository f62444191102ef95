"""The fit of the composite and the simplified Poisson models."""

from __future__ import annotations

import math
import zlib
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import xarray as xr

from sportsbayes.data_io import is_totals
from sportsbayes.data_io.errors import InputError

from ..competitions.matches import SCORES, SIDES
from ..covariates import EFFECT, Covariates
from ..fit import Fit, summarise
from ..goals.fit import GoalsFit
from ..sampling.kernels.kernel_priors import kernel_prior
from ..sampling.kernels.prior_density import MEAN
from ..sampling.threads import one_blas_thread
from .design import Terms
from .fixtures import Fixtures
from .scores import HookedScores, PoissonScores

if TYPE_CHECKING:
    from ..graph.hooks import HookedPredictor

# The rates of some matches under the chosen draws, as (draw, match, side).
type Rates = Callable[[np.ndarray], np.ndarray]

# Draws times scores in a pointwise log likelihood or a posterior predictive sample.
MAX_POINTWISE_VALUES = 250_000_000
_VALUES_AT_ONCE = 500_000
# A simulation's own error is larger than that of grids from this many draws.
_SIMULATION_DRAWS = 2000
# A subclass's graph is slower than our kernels, so it prices from this many draws and fixtures at
# a time, and a batch of seasons shares this many.
_HOOKED_DRAWS, _HOOKED_FIXTURES, _HOOKED_SEASON_DRAWS = 2000, 1000, 200


class PoissonFit(GoalsFit):
    """Scores are independent counts, given each team's terms."""

    @property
    def reported(self) -> list[str]:
        return self._with_users_variables(self.design.free)

    @property
    def covariates(self) -> Covariates | None:
        return self.design.covariates

    def main_table(self) -> pd.DataFrame:
        return super().main_table() if self.has("offence") else Fit.main_table(self)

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
        if not (self.has("offence") and self.has("defence")):
            raise InputError(f"{type(self.spec).__name__} has no offence and defence to rate by.")
        return self.draws("offence"), self.draws("defence")

    def home_advantage(self) -> pd.DataFrame:
        """The goals that each team gains at home, over neutral ground, against an average rival."""
        if not (self.has("home_offence") and self.has("home_defence")):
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
        replicated = self._pointwise(chosen, np.int32, partial(self._scores.draw, rng=rng))
        return replicated[..., 0], replicated[..., 1]

    def log_likelihood(self) -> xr.Dataset:
        """The log likelihood of each score under each draw, with no weights."""
        if not self._can_predict:
            return super().log_likelihood()
        observed = self.design.observed.scores
        return self._for_every_draw(float, partial(self._scores.log_chance, observed))

    def posterior_predictive(self) -> xr.Dataset:
        if self.spec.overrides("likelihood") or not self._can_predict:
            return super().posterior_predictive()
        rng = np.random.default_rng(self.seed)
        return self._for_every_draw(np.int32, partial(self._scores.draw, rng=rng))

    def fixture_grids(self, fixtures: pd.DataFrame) -> Iterator[np.ndarray]:
        return self._grids_from(fixtures, self._draw_count)

    def simulation_grids(self, fixtures: pd.DataFrame) -> Iterator[np.ndarray]:
        if type(self).fixture_grids is not PoissonFit.fixture_grids:
            return self.fixture_grids(fixtures)
        return self._grids_from(fixtures, _SIMULATION_DRAWS)

    def _grids_from(self, fixtures: pd.DataFrame, most_draws: int) -> Iterator[np.ndarray]:
        with one_blas_thread():
            if self._hook is None and isinstance(self._scores, PoissonScores):
                every = math.ceil(self._draw_count / most_draws)
                usual_score = self.design.observed.usual_score
                yield from self._stock(fixtures).grids(self._scores, every, usual_score)
                return
            chosen = np.arange(0, self._draw_count, math.ceil(self._draw_count / _HOOKED_DRAWS))
            for start in range(0, len(fixtures), _HOOKED_FIXTURES):
                rates = self._rates(fixtures[start : start + _HOOKED_FIXTURES])
                yield from self._scores.grids(rates(chosen), chosen)

    def fixture_scores(
        self, fixtures: pd.DataFrame, seasons: int, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        chosen = rng.integers(self._draw_count, size=seasons)
        if isinstance(self._scores, HookedScores):
            chosen = np.resize(chosen[:_HOOKED_SEASON_DRAWS], seasons)
        elif self._hook is None:
            return self._stock(fixtures).play(self._scores, chosen, rng)
        scores = self._scores.draw(self._rates(fixtures)(chosen), chosen, rng)
        return scores[..., 0], scores[..., 1]

    def _rates(self, fixtures: pd.DataFrame) -> Rates:
        stock = self._stock(fixtures)
        hook = self._hook.on(fixtures) if self._hook else lambda rates, chosen: rates
        return lambda chosen: hook(stock.rates(chosen), chosen) * stock.factors

    def _stock(self, fixtures: pd.DataFrame) -> Fixtures:
        return Fixtures.of(fixtures, self._terms_for(fixtures), self.covariates)

    @cached_property
    def _can_predict(self) -> bool:
        try:
            return bool(self._scores)
        except InputError:
            return False

    @cached_property
    def _hook(self) -> HookedPredictor | None:
        if not self._is_hooked("rates"):
            return None
        from ..graph.hooks import HookedPredictor

        return HookedPredictor("rates", self._rehearsal, self.design.observed.rows, self.draws)

    @cached_property
    def _scores(self) -> PoissonScores | HookedScores:
        if not self._is_hooked("likelihood"):
            return PoissonScores(self.design.max_score)
        from ..graph.hooks import HookedLikelihood

        rehearsal = self._rehearsal(self.design.observed.rows)
        return HookedScores(
            HookedLikelihood(self.spec.likelihood, rehearsal, self.model, len(SIDES), self.draws)
        )

    def _is_hooked(self, hook: str) -> bool:
        """Whether `hook` is a user's. Only a changed model imports PyMC to find out."""
        if not self.changed:
            return False
        from ..graph.hooks import require_hooks

        require_hooks(self.spec, lambda: self.model)
        return self.spec.overrides(hook)

    def _rehearsal(self, rows: pd.DataFrame) -> Any:
        from .declaration import rehearsal

        return rehearsal(self.spec, self.design, self.spec.rates, rows)

    @property
    def _has_stock_terms(self) -> bool:
        if not self.changed:
            return True
        from ..graph.record import calls_stock_hook

        return calls_stock_hook(self.model)

    @cached_property
    def _terms(self) -> Terms:
        """Column by column, because a forecast reads one team's draws at a time."""
        if not self._has_stock_terms:
            return dict.fromkeys(self.design.terms, np.ones((self._draw_count, len(self.teams))))
        terms = {name: np.asfortranarray(self.draws(name), float) for name in self.design.terms}
        return terms | ({EFFECT: self._covariate_effects()} if self.covariates else {})

    def _terms_for(self, fixtures: pd.DataFrame) -> Terms:
        """Draws of each term, with a column more for each new team, in the order of its code."""
        codes = fixtures[["home_code", "away_code"]].to_numpy()
        if codes.max(initial=0) < len(self.teams):
            return self._terms
        distinct, first = np.unique(codes, return_index=True)
        names = fixtures[SIDES].to_numpy().flat[first[distinct >= len(self.teams)]]
        added = [self._new_team(name) for name in names]
        return dict(self._terms) | {
            name: np.vstack([self._terms[name].T, *(team[name] for team in added)]).T
            for name in self.design.terms
        }

    def _new_team(self, team: str) -> Terms:
        """Draws from the population, seeded by the name so that no other fixture affects them."""
        rng = np.random.default_rng([self.seed, zlib.crc32(team.encode())])
        terms = {}
        for population in self.design.populations:
            alpha, mu = (
                self.draws(name) if self.has(name) else math.exp(kernel_prior(prior)[MEAN])
                for name, prior in population.hyperpriors.items()
            )
            for name in population.terms:
                terms[name] = rng.gamma(alpha, mu / alpha, self._draw_count)
        return terms

    def _for_every_draw(self, dtype: type, of: Callable[..., np.ndarray]) -> xr.Dataset:
        return self._like_observed(self._pointwise(np.arange(self._draw_count), dtype, of))

    def _pointwise(
        self, draws: np.ndarray, dtype: type, of: Callable[..., np.ndarray]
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
            chosen = draws[start : start + batch]
            terms = {name: term[chosen] for name, term in self._terms.items()}
            rates = np.stack(observed.rates(terms), axis=-1)
            rates = self._hook.fitted(rates, chosen) if self._hook else rates
            values[start : start + batch] = of(rates, chosen)
        return values
