"""The composite and the simplified Poisson models: their options and priors."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

from pydantic import PositiveFloat, PositiveInt

from sportsbayes import data_io
from sportsbayes.data_io.errors import InputError

from ..goals.backtests import MatchBacktest
from ..options import options
from ..priors import LogNormal, PriorOrPositive
from ..sampling.options import Run, forkable_cores
from ..tuned import TunedSpec

if TYPE_CHECKING:
    import pandas as pd
    import pymc as pm
    from pymc.step_methods import BlockedStep
    from pytensor.tensor import TensorVariable

    from ..backtests import Plan
    from .design import Design, Hyperprior, Matches
    from .fit import PoissonFit

_CONCENTRATION = LogNormal(5, 1.2)
# Keeps the priors that are scaled to the data proper when nobody has scored.
_LEAST_USUAL_SCORE = 0.1


@options
class _PoissonSpec(TunedSpec["Design", "PoissonFit"]):
    alpha: PriorOrPositive = _CONCENTRATION
    mu: PriorOrPositive | None = None
    max_score: PositiveInt | None = None
    half_life: PositiveFloat | None = None

    hooks = (*TunedSpec.hooks, "rates")

    def rates(self, matches: pd.DataFrame) -> TensorVariable:
        """(match, side), home first: the scoring rates in the table being fitted or predicted."""
        from .declaration import stock_rates

        return stock_rates(matches)

    def likelihood(self, name: str, rate: TensorVariable, **kwargs: Any) -> TensorVariable:
        """The scores, two to a match, home first. `kwargs` are PyMC's: `observed` and `dims`."""
        from .declaration import stock_likelihood

        return stock_likelihood(name, rate, **kwargs)

    def declare(self, design: Design, sampler: str) -> pm.Model:
        from .declaration import declare
        from .design import Totals

        if sampler == "classic" and isinstance(design.observed, Totals):
            raise InputError(_not_exact("season totals"))
        return declare(self, design, sampler, self.rates, self.likelihood)

    def fit_class(self) -> type[PoissonFit]:
        from .fit import PoissonFit

        return PoissonFit

    def numbers_kept(self, table: pd.DataFrame) -> int:
        return 4 * table["team" if data_io.is_totals(table) else "home"].nunique()

    def backtest_plan(self, data: Any, start: pd.Timestamp, every: str) -> Plan:
        test = MatchBacktest.of(self, data, start, every)
        if not self._is_stock or self.overrides("fit", "read", "suited_to"):
            return test.refitting()
        from .refitting import WarmFits

        return test.in_stretches(partial(WarmFits, self))

    def _matches(self, table: pd.DataFrame) -> Matches:
        from .design import Matches

        return Matches.of(table, self.half_life, self.max_score, self.covariates)

    def _kernel_steps(self, model: pm.Model, sampler: str, fused: bool) -> list[BlockedStep]:
        from .sampler.classic import classic_steps
        from .sampler.tuned import tuned_steps

        return classic_steps(model) if sampler == "classic" else tuned_steps(model, fused)

    @contextmanager
    def _sampling(
        self, table: pd.DataFrame, sampler: str, seed: int, design: Design
    ) -> Iterator[Callable[[Run], PoissonFit]]:
        if sampler == "gibbs" and self._is_stock and design.suits_kernels:
            from .sampler.chains import StockSampler

            stock = StockSampler(design, seed)
            yield lambda run: self._fit_of(table, design, stock.run(run))
        else:
            with super()._sampling(table, sampler, seed, design) as sample:
                yield sample

    def _default_run(self, design: Design, sampler: str) -> Run:
        if sampler == "gibbs" and not self.changed:
            one_league = len(design.observed.teams) <= 40
            return (
                Run(2000, tune=120) if one_league else Run(1000, tune=200, cores=forkable_cores())
            )
        return Run(draws=5000) if sampler == "classic" else Run()

    def _checked_sampler(self, sampler: str) -> str:
        for name in ("max_score", "half_life", "covariates"):
            if sampler == "classic" and getattr(self, name):
                raise InputError(_not_exact(name))
        return super()._checked_sampler(sampler)


@options
class CompositePoisson(_PoissonSpec):
    """Everson and Goldsmith-Pinkham's model: offence, defence and two home terms for each team.

    `alpha` is how alike the teams' terms are and `mu` their mean; `home_alpha` and `home_mu` are
    the same for the home terms. Each is a prior, or a number that fixes it. By default the priors
    of the means are scaled to the scores. `max_score` bounds a score, and `half_life` is the age
    in days at which a match counts half. A subclass changes the model through `rates` and
    `likelihood`.
    """

    home_alpha: PriorOrPositive = _CONCENTRATION
    home_mu: PriorOrPositive | None = None

    reads = ("matches",)

    def read(self, data: Any) -> pd.DataFrame:
        table = data_io.read_results(data, keep=self.columns_read)
        if data_io.is_totals(table):
            raise data_io.DataError(
                "Season totals do not say who was at home, which the composite model needs. "
                "Give the matches, or use the simplified model."
            )
        return table

    def design(self, table: pd.DataFrame) -> Design:
        from .design import Design, Population

        matches = self._matches(table)
        populations = (
            Population("", self.alpha, _scaled(self.mu, matches.usual_score, 1 / 2)),
            Population("home_", self.home_alpha, _scaled(self.home_mu, matches.usual_score, 1 / 8)),
        )
        return Design(matches, populations, self.max_score, self.covariate_prior)


@options
class SimplifiedPoisson(_PoissonSpec):
    """Lai's model for the AUDL: offence and defence alone, from games or from season totals.

    The options are those of `CompositePoisson`. `max_score`, `half_life` and `covariates` need
    games.
    """

    reads = ("matches", "totals")

    def read(self, data: Any) -> pd.DataFrame:
        return data_io.read_results(data, keep=self.columns_read)

    def design(self, table: pd.DataFrame) -> Design:
        from .design import Design, Population, Totals

        observed: Matches | Totals
        if not data_io.is_totals(table):
            observed = self._matches(table)
        elif self.max_score or self.half_life or self.covariates:
            raise InputError(
                "max_score, half_life and covariates need games. Leave them out for totals."
            )
        elif self.overrides("rates", "likelihood"):
            raise InputError(
                f"{type(self).__name__} changes how a match is scored, so it needs games. Season "
                "totals suit only the stock model, whose sums of scores are again Poisson."
            )
        else:
            observed = Totals.of(table)
        population = Population("", self.alpha, _scaled(self.mu, observed.usual_score, 1 / 2))
        return Design(observed, (population,), self.max_score, self.covariate_prior)


def _scaled(given: Hyperprior | None, usual_score: float, share: float) -> Hyperprior:
    return LogNormal(share * max(usual_score, _LEAST_USUAL_SCORE), 1) if given is None else given


def _not_exact(cause: str) -> str:
    return (
        f"The classic sampler partitions plain Poisson counts, so it is not exact with {cause}. "
        "Use the default sampler."
    )
