"""The dynamic model's options."""

from __future__ import annotations

import json
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import field, replace
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np
import pandas as pd

from sportsbayes.data_io import read_matches
from sportsbayes.data_io.errors import DataError, InputError, OptionError, listed, quoted

from ..backtests import Forecasts, Plan
from ..competitions.matches import scored_in_play
from ..goals.backtests import MatchBacktest, refit
from ..goals.prices import forecast_table
from ..options import options
from ..priors import Normal, PriorOrNumber
from ..sampling.options import Run
from ..spec import Spec
from ..tuned import CovariateOptions
from .design import Design
from .hyperparameters import check_prior
from .inputs.covariates import REST, MatchCovariates
from .inputs.timeline import day_numbers
from .pools import Pools

if TYPE_CHECKING:
    import pymc as pm

    from .fit import DynamicFit

_log = logging.getLogger(__name__)


@options
class DynamicRatings(CovariateOptions, Spec[Pools, "DynamicFit"]):
    """Offence and defence that drift through time, for forecasting.

    `evidence` names the sources that it may learn from, where the data has them; scores always
    count. `priors` replaces the priors of named settings, or fixes them. `covariates` are columns
    that act on the scores, and "rest" is worked out from the dates if it is not one. `league_gaps`
    gives the margin by which each competition's average team would beat a common opponent, for
    leagues that no match connects.

    The default sampler is a Kalman filter, and `sampler="nuts"` samples the declared model.
    """

    evidence: tuple[Literal["goals", "shots", "xg", "odds"], ...] = ("goals", "shots", "xg", "odds")
    priors: dict[str, PriorOrNumber] = field(default_factory=dict, hash=False)
    league_gaps: dict[str, float] = field(default_factory=dict, hash=False)

    samplers: ClassVar[tuple[str, ...]] = ("gibbs", "filter", "nuts")
    reads = ("matches",)

    def __post_init__(self) -> None:
        if "goals" not in self.evidence:
            raise OptionError("evidence", 'must include "goals", which the rest are scaled to.')
        if len(set(self.covariates)) < len(self.covariates):
            raise OptionError("covariates", "names a column twice. Give each once.")
        self._effect_prior()
        for name, prior in self.priors.items():
            check_prior(name, prior)

    @property
    def keep(self) -> tuple[str, ...]:
        return tuple(name for name in self.covariates if name != REST)

    def read(self, data: Any) -> pd.DataFrame:
        return read_matches(data, keep=self.columns_read, keep_if_present=self.covariates)

    def design(self, table: pd.DataFrame) -> Pools:
        played = scored_in_play(table)
        if played.empty:
            raise DataError("No match has been played yet. Add a file of matches with scores.")
        covariates = MatchCovariates.of(self.covariates, self._effect_prior(), table, played)
        apart = frozenset(self.league_gaps)
        return Pools(Design.of(played, self.evidence, self.priors, covariates, apart))

    def declare(self, design: Pools, sampler: str) -> pm.Model:
        from .declaration import declare

        return declare(design)

    def fit_class(self) -> type[DynamicFit]:
        from .fit import DynamicFit

        return DynamicFit

    def require_stock_model(self) -> None:
        """Refuse, for a subclass that changes the graph, an answer that would not follow it."""
        if self.changed:
            raise InputError(
                f"{type(self).__name__} changes the declared model, so it has no forecasts, "
                "history or backtest: those step the stock model's walks forward. Its ratings "
                "and draws are its own. To keep the forecasts, use priors and covariates instead."
            )

    def backtest_plan(self, data: Any, start: pd.Timestamp, every: str) -> Plan:
        self.require_stock_model()
        test = MatchBacktest.of(self, data, start, every)
        if self.overrides("fit", "fit_class", "suited_to"):
            return test.refitting()
        return test.in_one_round(self._walk_forward)

    def _walk_forward(self, test: MatchBacktest, seed: int) -> Forecasts:
        """What a fit for each cutoff would forecast, in a small part of the time."""
        from .forecasts.fixtures import Fixtures
        from .forecasts.walk_forward import walk_forward
        from .terms.score_kernels import score_grids

        parts, left = [], np.ones(len(test.fixtures), bool)
        if len(scored_in_play(test.results)):
            design = self.design(test.results).whole
            days = day_numbers(test.fixtures["date"])
            fixtures = Fixtures.of(test.fixtures, days, design.covariates)
            moments, laws, converged = walk_forward(design, fixtures, test.cutoffs)
            left = np.isnan(laws[:, 0])
            grids = score_grids(moments[~left], laws[~left])
            parts.append(Forecasts(forecast_table(grids, test.lines[~left]), converged))
        # What is left is between two pools, or has no match before it.
        for cutoff, rows in test.fixtures[left].groupby(test.cutoffs[left]):
            history, rows, lines = test.at(cutoff, rows)
            gaps = {
                k: gap for k, gap in self.league_gaps.items() if k in set(history["competition"])
            }
            spec = replace(self, league_gaps=gaps)
            parts.append(refit(spec, history, rows, lines, seed=0))
        tables, finished = zip(*parts, strict=True)
        return Forecasts(pd.concat(tables), all(finished))

    def suited_to(self, table: pd.DataFrame) -> DynamicRatings:
        competitions = table["competition"].unique()
        for name in self.league_gaps.keys() - set(competitions):
            known = listed(map(quoted, competitions))
            raise OptionError("league_gaps", f"names {quoted(name)}, but the data has {known}.")
        return self

    def _effect_prior(self) -> tuple[float, float]:
        """Its mean and standard deviation. An effect is part of the filter's state, so normal."""
        prior = self.covariate_prior
        if not isinstance(prior, Normal | float):
            raise OptionError("covariate_prior", "must be a Normal or a number in this model.")
        return (prior.mu, prior.sigma) if isinstance(prior, Normal) else (prior, 0.0)

    def _default_run(self, design: Pools, sampler: str) -> Run:
        return Run(draws=500, tune=500)

    @contextmanager
    def _sampling(
        self, table: pd.DataFrame, sampler: str, seed: int, design: Pools
    ) -> Iterator[Callable[[Run], DynamicFit]]:
        if sampler == "nuts" or self.changed or self.overrides("steps"):
            with super()._sampling(table, "nuts", seed, design) as by_nuts:
                yield lambda run: self._labelled(by_nuts(run), design)
            return
        import xarray as xr

        from .sampler.posterior import filtered_posterior, learn_pools

        learned = learn_pools(design)
        searches = [(n, *search) for n, pool in enumerate(learned, 1) for search in pool.searches]
        if not all(search.converged for pool in learned for search in pool.searches):
            _log.warning(
                "The search for the model's settings stopped short of their most likely "
                "values. Narrower priors would help it; the fit's optimiser table says which."
            )

        def sample(run: Run) -> DynamicFit:
            posterior = filtered_posterior(design, learned, (run.chains, run.draws), seed)
            fit = self.fit_class()(self, table, xr.DataTree.from_dict({"posterior": posterior}))
            fit.idata.attrs["searches"] = json.dumps(searches)
            return self._labelled(fit, design)

        yield sample

    def _labelled(self, fit: DynamicFit, design: Pools) -> DynamicFit:
        """With its design, what that chose, and the scores that predictive checks are of."""
        import xarray as xr

        vars(fit)["design"], fit.idata.attrs["sports"] = design, design.to_json()
        if not self.changed:
            scores = design.whole.scores[design.whole.as_given].astype(int).ravel()
            coords = {"observation": range(len(scores))}
            fit.idata["observed_data"] = xr.Dataset({"score": (list(coords), scores)}, coords)
        return fit
