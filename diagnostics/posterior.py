"""Views of a fit's draws that checks and plots share."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats

from sportsbayes.models import DynamicRatings
from sportsbayes.models.fit import Fit
from sportsbayes.models.interval import INTERVAL, INTERVAL_QUANTILES
from sportsbayes.models.sampling.convergence import by_parameter

_PRIOR_DRAWS = 500
_GLOBALS_SHOWN = 6
_LEAST_SHOWN = 6


def posterior_draws(fit: Fit) -> np.ndarray:
    """(parameter, chain, draw), in the order of `fit.convergence`."""
    return _stacked(fit.idata["posterior"], fit.reported)


def prior_draws(fit: Fit) -> pd.DataFrame:
    """A row of draws for each parameter. Ratings that drift have no prior of their own."""
    names = list(fit.design.priors) if isinstance(fit.spec, DynamicRatings) else fit.reported
    draws = _stacked(fit.prior(_PRIOR_DRAWS, names)["prior"], names)[:, 0]
    return pd.DataFrame(draws, fit.convergence.index[variables(fit).isin(names)])


def _stacked(group: Any, names: list[str]) -> np.ndarray:
    return np.ascontiguousarray(by_parameter(group.to_dataset()[names]), float)


def variables(fit: Fit) -> pd.Series:
    """The variable that each parameter belongs to: `beta` for `beta[R1 H4, 2]`."""
    sizes = [math.prod(fit.idata["posterior"][name].shape[2:]) for name in fit.reported]
    return pd.Series(np.repeat(fit.reported, sizes), fit.convergence.index, name="variable")


def summary(fit: Fit) -> pd.DataFrame:
    """ArviZ's summary of every reported parameter, reusing the fit's R-hat and ESS."""
    draws = posterior_draws(fit)
    lower, upper = np.quantile(draws, INTERVAL_QUANTILES, axis=(1, 2))
    with np.errstate(all="ignore"):
        errors = {f"mcse_{of}": array_stats.mcse(draws, method=of) for of in ("mean", "sd")}
    moments = {
        "mean": draws.mean(axis=(1, 2)),
        "sd": draws.std(axis=(1, 2), ddof=1),
        f"eti{100 * INTERVAL:.0f}_lb": lower,
        f"eti{100 * INTERVAL:.0f}_ub": upper,
    }
    mixing = {name: fit.convergence[name].values for name in ("ess_bulk", "ess_tail", "r_hat")}
    return pd.DataFrame(moments | mixing | errors, fit.convergence.index)


def key_parameters(fit: Fit) -> list[str]:
    """The few parameters worth a picture: the global ones, then those that mixed worst."""
    belongs_to = variables(fit)
    is_global = belongs_to.map(belongs_to.value_counts()) == 1
    first = list(belongs_to.index[is_global][:_GLOBALS_SHOWN])
    rest = fit.convergence.drop(first)
    places = pd.concat([rest["r_hat"].rank(ascending=False), rest["ess_bulk"].rank()], axis=1)
    worst = places.min(axis=1).sort_values(kind="stable").index
    return [*first, *worst[: max(2 + len(first) % 2, _LEAST_SHOWN - len(first))]]


def thinned[F: Fit](fit: F, draws: int) -> F:
    """The fit itself, or a view of it with about `draws` draws if it has more."""
    sizes = fit.idata["posterior"].sizes
    step = sizes["chain"] * sizes["draw"] // draws
    if step < 2:
        return fit
    idata = fit.idata.copy()
    idata["posterior"] = idata["posterior"].to_dataset().thin(draw=step).copy(deep=True)
    return replace(fit, idata=idata)
