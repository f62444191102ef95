"""Views of a fit's draws that checks and plots share."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
import xarray as xr

from sportsbayes.data_io.errors import InputError, OptionError
from sportsbayes.models.fit import Fit
from sportsbayes.models.interval import INTERVAL
from sportsbayes.models.sampling.convergence import by_parameter

_PRIOR_DRAWS = 500
_GLOBALS_SHOWN = 6
_LEAST_SHOWN = 6
# A report asks twice, for its check and for its picture.
_PRIORS: WeakKeyDictionary[Fit, pd.DataFrame] = WeakKeyDictionary()


def prior_draws(fit: Fit) -> pd.DataFrame:
    """A row of draws for each parameter that has a prior of its own."""
    if fit not in _PRIORS:
        _PRIORS[fit] = _drawn_from_prior(fit)
    return _PRIORS[fit]


def _drawn_from_prior(fit: Fit) -> pd.DataFrame:
    names = [name for name in fit.reported if name in fit.with_priors]
    if not names:
        raise InputError("No reported variable has a prior of its own.")
    try:
        with warnings.catch_warnings():
            # The prior's check says this in its sentence.
            warnings.filterwarnings("ignore", "The effect of Potentials")
            draws = by_parameter(fit.prior(_PRIOR_DRAWS, names)["prior"].to_dataset()[names])
    except NotImplementedError as error:
        raise InputError("This model has a prior that cannot be drawn from.") from error
    return pd.DataFrame(draws[:, 0], fit.convergence.index[variables(fit).isin(names)], dtype=float)


def observations(fit: Fit) -> dict[str, np.ndarray]:
    """The values of each observed variable."""
    observed = fit.idata["observed_data"].data_vars if "observed_data" in fit.idata else {}
    if not observed:
        raise InputError(f"{type(fit.spec).__name__} has no observed variable.")
    return {str(name): variable.values for name, variable in observed.items()}


def variables(fit: Fit) -> pd.Series:
    """The variable that each parameter belongs to: `beta` for `beta[R1 H4, 2]`."""
    names, posterior = fit.reported, fit.idata["posterior"].variables
    sizes = [math.prod(posterior[name].shape[2:]) for name in names]
    return pd.Series(np.repeat(names, sizes), fit.convergence.index, name="variable")


def summary(fit: Fit, parameters: Sequence[str] | None = None) -> pd.DataFrame:
    """ArviZ's summary of `parameters`, which are labels from `fit.convergence`: by default, all."""
    import arviz_stats

    among = fit.convergence.index
    names = checked_labels(list(among) if parameters is None else parameters, among)
    with np.errstate(all="ignore"):
        table = arviz_stats.summary(
            for_arviz(draws_of(fit, names)), ci_prob=INTERVAL, ci_kind="eti", round_to="none"
        )
    return table.set_axis(pd.Index(names, name=among.name))


def checked_labels(parameters: Sequence[str], among: pd.Index) -> list[str]:
    names = [parameters] if isinstance(parameters, str) else list(parameters)
    if not names or not set(names) <= set(among):
        raise OptionError("parameters", f"must be labels such as {among[0]!r}, not {names!r}.")
    return names


def draws_of(fit: Fit, parameters: list[str]) -> np.ndarray:
    """(parameter, chain, draw)."""
    belongs_to = variables(fit)
    places, shape = belongs_to.groupby(belongs_to).cumcount(), fit.idata["posterior"].sizes
    return np.array(
        [_columns(fit.draws(belongs_to[name]))[:, places[name]] for name in parameters], float
    ).reshape(len(parameters), shape["chain"], shape["draw"])


def _columns(draws: np.ndarray) -> np.ndarray:
    return draws.reshape(len(draws), -1)


def for_arviz(draws: np.ndarray) -> xr.Dataset:
    """(parameter, chain, draw) as one variable, numbered so that ArviZ never reads users' names."""
    dims = ("parameter", "chain", "draw")
    coords = {dim: np.arange(size) for dim, size in zip(dims, draws.shape, strict=True)}
    return xr.Dataset({"value": (dims, draws)}, coords)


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
    """The fit itself, or a view of it with about `draws` draws if it has more.

    A fit that is too large to keep every variable at every draw has them all at these.
    """
    whole = "thinned_posterior" if "thinned_posterior" in fit.idata else "posterior"
    posterior = fit.idata[whole].to_dataset()
    step = max(posterior.sizes["chain"] * posterior.sizes["draw"] // draws, 1)
    if step == 1 and whole == "posterior":
        return fit
    idata = fit.idata.drop_nodes(whole)
    idata["posterior"] = posterior.thin(draw=step).copy(deep=step > 1)
    view = replace(fit, idata=idata)
    # These do not depend on the draws, and a large fit's are slow to make.
    vars(view).update({name: vars(fit)[name] for name in vars(fit).keys() & {"design", "model"}})
    return view
