"""What every fit can do, whatever its sport."""

from __future__ import annotations

import logging
import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
import pymc as pm
import xarray as xr

from sportsbayes.data_io.errors import InputError

from . import storage
from .interval import INTERVAL_QUANTILES
from .sampling.convergence import MAX_RHAT, MIN_ESS, by_parameter, convergence_table
from .sampling.runs import INTERPRETED
from .spec import Spec, html_table


def summarise(name: str, draws: np.ndarray, prefix: str = "") -> dict[str, Any]:
    """The mean of `draws` over their first axis as the column `name`, and its interval."""
    lower, upper = np.quantile(draws, INTERVAL_QUANTILES, axis=0)
    return {name: draws.mean(axis=0, dtype=float), f"{prefix}lower": lower, f"{prefix}upper": upper}


@contextmanager
def _hushed() -> Iterator[None]:
    """Without PyMC's list of what it samples, or its warning about potentials: ours are all
    part of the likelihood, so prior draws are right to ignore them."""
    logger = logging.getLogger("pymc")
    level = logger.level
    logger.setLevel(logging.WARNING)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The effect of Potentials")
            yield
    finally:
        logger.setLevel(level)


@dataclass(frozen=True, eq=False, repr=False)
class Fit[S: Spec]:
    """A spec, the table that it was fitted to, and the draws as the DataTree that ArviZ takes."""

    spec: S
    data: pd.DataFrame
    idata: xr.DataTree

    # What `main_table` is called, as a file.
    table_name: ClassVar[str] = "summary"

    @property
    def reported(self) -> list[str]:
        """The posterior variables that summaries show and that must converge."""
        return list(map(str, self.idata["posterior"].data_vars))

    @property
    def with_priors(self) -> list[str]:
        """Those of `reported` whose prior is worth setting beside their posterior."""
        return self.reported

    def main_table(self) -> pd.DataFrame:
        """The answer that a command writes: by default, each reported parameter."""
        draws = by_parameter(self.idata["posterior"].to_dataset()[self.reported])
        columns = summarise("mean", draws.reshape(len(draws), -1).T)
        return pd.DataFrame(columns, self.convergence.index).reset_index()

    def scored_rows(self) -> pd.DataFrame:
        """What identifies the observations in `log_likelihood`, which come in this order, the
        same number to each row. Fits can be compared only if they have the same rows."""
        (observed,) = self.idata["observed_data"].data_vars.values()
        return pd.DataFrame({"observed": observed.values.ravel()})

    @property
    def likelihood_weights(self) -> np.ndarray | float:
        """The power to which the model raises each observation's likelihood."""
        return 1.0

    @property
    def sampler(self) -> str:
        return self.idata.attrs["sampler"]

    @property
    def seed(self) -> int:
        """The seed that repeats this fit."""
        return int(self.idata.attrs["seed"])

    @cached_property
    def design(self) -> Any:
        """The data as the index arrays that the model uses."""
        return self.spec.design(self.data)

    @cached_property
    def model(self) -> pm.Model:
        """The PyMC model that was sampled."""
        return self.spec.build(self.data, self.sampler)

    @property
    def _sample_shape(self) -> tuple[int, int]:
        sizes = self.idata["posterior"].sizes
        return sizes["chain"], sizes["draw"]

    @property
    def _draw_count(self) -> int:
        return math.prod(self._sample_shape)

    def draws(self, name: str) -> np.ndarray:
        """A posterior variable, with the chains joined along the first axis."""
        values = self.idata.posterior[name].values
        return values.reshape(values.shape[0] * values.shape[1], *values.shape[2:])

    @cached_property
    def convergence(self) -> pd.DataFrame:
        """`r_hat`, `ess_bulk` and `ess_tail` for each reported parameter."""
        return convergence_table(self.idata.posterior.to_dataset()[self.reported])

    @property
    def max_rhat(self) -> float:
        return float(self.convergence["r_hat"].max())

    @property
    def min_ess(self) -> float:
        return float(self.convergence[["ess_bulk", "ess_tail"]].min(axis=None))

    @property
    def converged(self) -> bool:
        return self.max_rhat <= MAX_RHAT and self.min_ess >= MIN_ESS

    def log_likelihood(self) -> xr.Dataset:
        """The log likelihood of each observation under each draw."""
        return pm.compute_log_likelihood(
            self.idata, model=self.model, extend_inferencedata=False, progressbar=False
        )

    def posterior_predictive(self) -> xr.Dataset:
        """The observations, replicated under each draw."""
        with _hushed():
            replicated = pm.sample_posterior_predictive(
                self.idata, model=self.model, random_seed=self.seed, progressbar=False
            )
        return replicated.posterior_predictive.to_dataset()

    def prior(self, draws: int = 500, var_names: Sequence[str] | None = None) -> xr.DataTree:
        """Draws from the prior, and of the observations under it unless `var_names` omits them."""
        with _hushed():
            return pm.sample_prior_predictive(
                draws,
                model=self.model,
                var_names=var_names,
                random_seed=self.seed,
                compile_kwargs={"mode": INTERPRETED},
            )

    def add_log_likelihood(self) -> Self:
        """Put `log_likelihood` in `idata`, for `az.loo` and its like."""
        self.idata["log_likelihood"] = self.log_likelihood()
        return self

    def add_posterior_predictive(self) -> Self:
        """Put `posterior_predictive` in `idata`, for ArviZ's predictive plots."""
        self.idata["posterior_predictive"] = self.posterior_predictive()
        return self

    def add_prior_predictive(self, draws: int = 500) -> Self:
        """Put `prior` and `prior_predictive` in `idata`."""
        prior = self.prior(draws)
        for group in ("prior", "prior_predictive"):
            self.idata[group] = prior[group].to_dataset()
        return self

    def save(self, path: str | PathLike[str]) -> None:
        """Write the draws, data and spec to one netCDF file, whole or not at all."""
        storage.save(self, path)

    def _require_stock_terms(self) -> None:
        if self.spec.redeclared:
            raise InputError(
                f"{type(self.spec).__name__} declares its own model, and this answer would come "
                "from the stock one. Use pm.sample_posterior_predictive on fit.model."
            )

    def _like_observed(self, values: np.ndarray, chains: int | None = None) -> xr.Dataset:
        """Values by (draw, observation), under the names of the observed variable."""
        ((name, observed),) = self.idata["observed_data"].data_vars.items()
        shaped = values.reshape(chains or self._sample_shape[0], -1, observed.size)
        dims = "chain", "draw", *observed.dims
        coords: dict[Any, Any] = dict(zip(dims, map(range, shaped.shape), strict=True))
        if chains is None:  # A thinned posterior keeps its own labels.
            coords |= {dim: np.asarray(self.idata["posterior"][dim]) for dim in dims[:2]}
        return xr.Dataset({name: (dims, shaped)}, coords)

    def __reduce__(self) -> tuple[type[Self], tuple[S, pd.DataFrame, xr.DataTree]]:
        # A fit can cross to another process, which its cached PyMC model cannot.
        return type(self), (self.spec, self.data, self.idata)

    def _overview(self) -> dict[str, str]:
        sizes = self.idata.posterior.sizes
        verdict = "converged" if self.converged else "NOT converged"
        return {
            "data": f"{len(self.data):,} rows",
            "draws": f"{sizes['chain']} x {sizes['draw']:,} by {self.sampler}, seed {self.seed}",
            "verdict": f"{verdict} (R-hat {self.max_rhat:.3f}, ESS {self.min_ess:,.0f})",
        }

    def __repr__(self) -> str:
        return f"<{type(self.spec).__name__} fit: {'; '.join(self._overview().values())}>"

    def _repr_html_(self) -> str:
        rows = self._overview() | {"parameters": ", ".join(self.reported)}
        return html_table(f"{type(self.spec).__name__} fit", rows)
