"""What every fit can do, whatever its sport. PyMC is imported only by what needs it."""

from __future__ import annotations

import json
import logging
import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd
import xarray as xr

from sportsbayes.data_io.errors import InputError

from . import netcdf
from .backtests import Plan
from .covariates import EFFECT, Covariates
from .display import html_table
from .interval import INTERVAL_QUANTILES
from .sampling.convergence import convergence_table, has_mixed
from .sampling.steps.moves import assignment_table

if TYPE_CHECKING:
    import pymc as pm

# What some families answer, and a model of one's own does not unless its fit class says how.
_ANSWERS = {
    *("predict", "strokes_gained", "skill", "ratings", "standings", "score_grid", "markets"),
    *("simulate_season", "simulate_tournament"),
}
_SAMPLE_DIMS = ("chain", "draw")
_BLOCK = 1000


class _NoSuchAnswer(InputError, AttributeError):
    pass


def summarise(name: str, draws: np.ndarray, prefix: str = "") -> dict[str, Any]:
    """The mean of `draws` over their first axis as the column `name`, and its interval."""
    lower, upper = np.quantile(draws, INTERVAL_QUANTILES, axis=0)
    return {name: draws.mean(axis=0, dtype=float), f"{prefix}lower": lower, f"{prefix}upper": upper}


@contextmanager
def _hushed(all_ours: bool) -> Iterator[None]:
    """Without PyMC's list of what it samples, or its warning about potentials if they are
    all ours: those are part of the likelihood, so prior draws are right to ignore them."""
    logger = logging.getLogger("pymc")
    level = logger.level
    logger.setLevel(logging.WARNING)
    try:
        with warnings.catch_warnings():
            if all_ours:
                warnings.filterwarnings("ignore", "The effect of Potentials")
            yield
    finally:
        logger.setLevel(level)


def _laid_out_like(variable: xr.DataArray, values: np.ndarray) -> xr.DataArray:
    """`values` under the labels of `variable`, less those of any axis that a density sums over."""
    labels = variable.isel(dict.fromkeys(variable.dims[values.ndim + 1 :], 0), drop=True)
    return labels.copy(data=values.reshape(labels.shape))


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """A spec, the table that it was fitted to, and the draws as the DataTree that ArviZ takes."""

    spec: Any
    data: pd.DataFrame
    idata: xr.DataTree

    # What `main_table` is called, as a file.
    table_name: ClassVar[str] = "summary"

    @classmethod
    def sampled(cls, spec: Any, data: pd.DataFrame, idata: xr.DataTree, model: pm.Model) -> Self:
        """The fit of a run just made. It keeps the model, which is then not declared again."""
        fit = cls(spec, data, idata)
        vars(fit)["model"] = model
        return fit

    @classmethod
    def backtest_plan(cls, spec: Any, data: Any, start: pd.Timestamp, every: str) -> Plan:
        """What a backtest of `spec` forecasts, and how."""
        raise InputError(
            f"{type(spec).__name__} makes no forecasts of matches or events, so it has no "
            "backtest. Use a model such as DynamicRatings()."
        )

    @property
    def changed(self) -> bool:
        """Whether a user's code has a say in the model."""
        return self.spec.changed

    def has(self, name: str) -> bool:
        """Whether the posterior has the variable."""
        posterior = self.idata["posterior"]
        # Asking `data_vars` would build a whole Dataset each time.
        return name in posterior.variables and posterior.variables[name].dims[:2] == _SAMPLE_DIMS

    @property
    def reported(self) -> list[str]:
        """The posterior variables that summaries show and that must converge."""
        return list(map(str, self.idata["posterior"].data_vars))

    def _with_users_variables(self, stock: Sequence[str], hidden: Sequence[str] = ()) -> list[str]:
        """Those of `stock` that the posterior has, and then any free variables of a user's."""
        added = [rv.name for rv in self.model.free_RVs] if self.changed else []
        names = [*filter(self.has, stock), *added]
        return [name for name in dict.fromkeys(names) if name not in hidden]

    @property
    def with_priors(self) -> list[str]:
        """Those of `reported` whose prior is worth setting beside their posterior."""
        return self.reported

    def main_table(self) -> pd.DataFrame:
        """The answer that a command writes: by default, each reported parameter."""
        parts = [pd.DataFrame(summarise("mean", block.T)) for block in self.blocks(self.reported)]
        return pd.concat(parts).set_axis(self.convergence.index).reset_index()

    def blocks(self, names: Sequence[str]) -> Iterator[np.ndarray]:
        """The variables' draws as (scalar parameter, draw), a few at a time to bound memory."""
        for name in names:
            draws = self.draws(name).reshape(self._draw_count, -1)
            for start in range(0, draws.shape[1], _BLOCK):
                yield np.ascontiguousarray(draws[:, start : start + _BLOCK].T, float)

    def scored_rows(self) -> pd.DataFrame:
        """What identifies the observations in `log_likelihood`, which come in this order, the
        same number to each row. Fits can be compared only if they have the same rows."""
        if "observed_data" not in self.idata:
            raise InputError(f"{type(self.spec).__name__} observes nothing, so it has no score.")
        observed = [each.values.ravel() for each in self.idata["observed_data"].data_vars.values()]
        return pd.DataFrame({"observed": np.concatenate(observed)})

    @property
    def covariates(self) -> Covariates | None:
        """How the model's covariates were read and scaled, if it can have any."""
        return None

    def effects(self) -> pd.DataFrame:
        """`covariate, effect, lower, upper`: the change in log rate for one unit of each column."""
        if not self.covariates:
            return pd.DataFrame(columns=["covariate", "effect", "lower", "upper"])
        per_unit = self._covariate_effects() / self.covariates.sd
        return pd.DataFrame(
            {"covariate": list(self.covariates.columns)} | summarise("effect", per_unit)
        )

    def _covariate_effects(self) -> np.ndarray:
        """(draw, covariate), for one standard deviation of each."""
        if self.has(EFFECT):
            return self.draws(EFFECT)
        if not isinstance(self.spec.covariate_prior, float):
            raise InputError(f"{type(self.spec).__name__} leaves the covariates' effects out.")
        return np.full((self._draw_count, len(self.spec.covariates)), self.spec.covariate_prior)

    @property
    def assignment(self) -> pd.DataFrame:
        """`variable, step, proposal, acceptance`: what moved each free variable, and how well."""
        if not (description := self.idata.attrs.get("assignment")):
            from .sampling.steps.assignment import described

            steps = self.spec._own_steps(self.model, self.sampler, True)
            description = described(self.model, steps)
        return assignment_table(description, self.idata)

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
        """The data in the form that the model was declared from."""
        return self.spec.design(self.data)

    @cached_property
    def model(self) -> pm.Model:
        """The PyMC model that was sampled."""
        return self.spec.sampled_model(self.data, self.design, self.sampler)[0]

    @property
    def _sample_shape(self) -> tuple[int, int]:
        sizes = self.idata["posterior"].sizes
        return sizes["chain"], sizes["draw"]

    @property
    def _draw_count(self) -> int:
        return math.prod(self._sample_shape)

    def draws(self, name: str) -> np.ndarray:
        """A posterior variable, with the chains joined along the first axis."""
        values = self.idata["posterior"].variables[name].values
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
        return has_mixed(self)

    def log_likelihood(self) -> xr.Dataset:
        """The log likelihood of each observation under each draw."""
        import pymc as pm

        return pm.compute_log_likelihood(
            self.idata, model=self.model, extend_inferencedata=False, progressbar=False
        )

    def posterior_predictive(self) -> xr.Dataset:
        """The observations, replicated under each draw."""
        import pymc as pm

        with _hushed(not self.changed):
            replicated = pm.sample_posterior_predictive(
                self.idata, model=self.model, random_seed=self.seed, progressbar=False
            )
        return replicated.posterior_predictive.to_dataset()

    def prior(self, draws: int = 500, var_names: Sequence[str] | None = None) -> xr.DataTree:
        """Draws from the prior, and of the observations under it unless `var_names` omits them."""
        import pymc as pm

        from .graph.evaluation import INTERPRETED

        with _hushed(not self.changed):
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

    def add_log_prior(self) -> Self:
        """Put `log_prior` in `idata`, for `az.psense_summary`.

        It holds the top-level priors alone: scaling a hierarchy's inner ones too would change
        the model, and not the strength of its prior.
        """
        from .graph import densities

        posterior = self.idata["posterior"].to_dataset()
        # A non-centred term's standard normals are an inner level, though nothing is above them.
        inner = {f"{name}_z" for name in self.model.named_vars}
        names = [
            name for name in densities.top_level(self.model) if self.has(name) and name not in inner
        ]
        values = densities.log_priors(self.model, names, self.draws)
        self.idata["log_prior"] = xr.Dataset(
            {name: _laid_out_like(posterior[name], values[name]) for name in names}
        )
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
        if self.changed and "fingerprint" not in self.idata.attrs:
            from .graph.densities import fingerprint

            # So that `load` can tell whether the class is still the one that was fitted.
            self.idata.attrs["fingerprint"] = json.dumps(fingerprint(self.model, self.draws))
        netcdf.write(netcdf.Saved(self.spec.to_json(), self.data, self.idata), path)

    def _like_observed(self, values: np.ndarray, chains: int | None = None) -> xr.Dataset:
        """Values by (draw, observation), under the names of the observed variable."""
        ((name, observed),) = self.idata["observed_data"].data_vars.items()
        shaped = values.reshape(chains or self._sample_shape[0], -1, observed.size)
        dims = "chain", "draw", *observed.dims
        coords: dict[Any, Any] = dict(zip(dims, map(range, shaped.shape), strict=True))
        if chains is None:  # A thinned posterior keeps its own labels.
            coords |= {dim: np.asarray(self.idata["posterior"][dim]) for dim in dims[:2]}
        return xr.Dataset({name: (dims, shaped)}, coords)

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            if name in _ANSWERS and not hasattr(type(self), name):
                raise _NoSuchAnswer(
                    f"A fit of {type(self.spec).__name__} has no {name}. Its draws are in idata; "
                    f"to add one, give the spec a fit_class that defines {name}."
                )
            return object.__getattribute__(self, name)

    def __reduce__(self) -> tuple[type[Self], tuple[Any, pd.DataFrame, xr.DataTree]]:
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
