"""The dynamic model's options."""

from __future__ import annotations

from dataclasses import field
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np
import pandas as pd

from sportsbayes.data_io import DataError, read_matches
from sportsbayes.data_io.errors import InputError

from ..backtests import Forecasts, Plan
from ..competitions.matches import CHANCES, scored_in_play
from ..goals.backtests import MatchBacktest, refit
from ..options import options
from ..priors import LogNormal, Normal
from ..spec import Run, Spec
from .design import Design
from .hyperparameters import default_priors

if TYPE_CHECKING:
    import pymc as pm

    from .fit import DynamicFit


@options
class DynamicRatings(Spec[Design, "DynamicFit"]):
    """Offence and defence that drift through time, for forecasting.

    `evidence` names the sources that it may learn from, where the data has them; scores always
    count. `priors` replaces the priors of named settings. The default sampler is a Kalman filter,
    which also answers to "filter", and `sampler="nuts"` samples the declared model.
    """

    evidence: tuple[Literal["goals", "shots", "xg", "odds"], ...] = ("goals", "shots", "xg", "odds")
    priors: dict[str, LogNormal | Normal | float] = field(default_factory=dict, hash=False)

    samplers: ClassVar[tuple[str, ...]] = ("gibbs", "filter", "nuts")

    def __post_init__(self) -> None:
        if "goals" not in self.evidence:
            raise InputError(
                'evidence must include "goals", which the other sources are scaled to.'
            )
        known = default_priors(high_scoring=False) | default_priors(high_scoring=True)
        for name, prior in self.priors.items():
            if name not in known:
                raise InputError(
                    f"{name!r} is not a setting. Those are {', '.join(sorted(known))}."
                )
            if not isinstance(prior, float) and type(prior) is not type(known[name]):
                raise InputError(f"The prior of {name} must be a {type(known[name]).__name__}.")

    def read(self, data: Any) -> pd.DataFrame:
        return read_matches(data)

    def design(self, table: pd.DataFrame) -> Design:
        played = scored_in_play(table)
        if played.empty:
            raise DataError("No match has been played yet. Add a file of matches with scores.")
        return Design.of(played, self.evidence, self.priors)

    def walk_forward(
        self, matches: pd.DataFrame, fixtures: pd.DataFrame, cutoffs: pd.Series
    ) -> np.ndarray:
        """Each fixture's chances of (home, draw, away), from the `matches` before its cutoff.

        It gives what a fit for each cutoff would, in a small part of the time.
        """
        from .forecasts.walk_forward import walk_forward

        return walk_forward(self.design(matches), fixtures, cutoffs)

    def backtest_plan(self, data: Any, start: pd.Timestamp, every: str) -> Plan:
        test = MatchBacktest.of(self, data, start, every)
        return test.refitting() if self.redeclared else test.in_one_round(self._in_one_pass)

    def _in_one_pass(self, test: MatchBacktest, seed: int) -> Forecasts:
        if scored_in_play(test.results).empty:
            return refit(self, test.results, test.fixtures, seed)
        chances = self.walk_forward(test.results, test.fixtures, test.cutoffs)
        return Forecasts(pd.DataFrame(chances, test.fixtures.index, CHANCES))

    def _declare(self, design: Design, sampler: str) -> pm.Model:
        from .declaration import declare

        return declare(design)

    def _fit_class(self) -> type[DynamicFit]:
        from .fit import DynamicFit

        return DynamicFit

    def _default_run(self, design: Design, sampler: str) -> Run:
        return Run(draws=500, tune=500)

    def _sample(
        self, table: pd.DataFrame, sampler: str, run: Run, seed: int, design: Design
    ) -> DynamicFit:
        import xarray as xr

        from .sampler.posterior import filtered_posterior

        if sampler == "nuts":
            idata = super()._sample(table, sampler, run, seed, design).idata
        else:
            posterior = filtered_posterior(design, run.chains, run.draws, seed)
            idata = xr.DataTree.from_dict({"posterior": posterior})
        # Predictive checks are of the scores, in the input's order, whatever else was read.
        scores = design.scores[design.as_given].astype(int).ravel()
        coords = {"observation": range(len(scores))}
        idata["observed_data"] = xr.Dataset({"score": (list(coords), scores)}, coords)
        return self._fit_class()(self, table, idata)
