"""From a prior to its PyMC variable, and from that variable's density to a kernel's row."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
from pymc.distributions.distribution import support_point
from pymc.distributions.transforms import log
from scipy.special import expit

from sportsbayes.data_io.errors import InputError

from ...graph.evaluation import INTERPRETED
from ...priors import Distribution, HalfNormal, Normal, Prior
from . import prior_density as rows
from .prior_density import REACH, TABULATED, UNKNOWN, closed_form

_NODES = 4097
# A table's mean error in log density, under the prior, above which it is not used.
_TOLERANCE = 1e-4
# Where a prior is cut off. At exactly 0, PyMC would start a chain on the bound.
_JUST_ABOVE_ZERO = 1e-100


def declare_prior(
    prior: Distribution | float,
    name: str,
    dims: str | None = None,
    *,
    positive: bool = True,
    for_kernel: bool = False,
) -> Any:
    """Add `prior` to the model in context. A number stays one, for each of `dims`.

    `for_kernel` has it sampled on the scale that kernels use, whatever its support.
    """
    if isinstance(prior, float | int):
        return np.full(len(pm.modelcontext(None).coords[dims]), prior) if dims else prior
    scale = {"default_transform": log if positive else None} if for_kernel else {}
    if positive and isinstance(prior, Normal | Prior) and _support(prior)[0] < 0:
        return _cut_at_zero(prior, name, dims=dims, **scale)
    return prior.declare(name, dims, **scale)


def _cut_at_zero(prior: Normal | Prior, name: str, **more: Any) -> Any:
    high = _support(prior)[1]
    if high <= 0:
        raise InputError(f"{name} must be positive, which {prior!r} rules out.")
    try:
        return pm.Truncated(
            name, prior.dist(), _JUST_ABOVE_ZERO, high if high < math.inf else None, **more
        )
    except NotImplementedError as error:
        raise InputError(
            f"{name} must be positive, and PyMC cannot cut {prior!r} off at 0. Choose a "
            "distribution of positive numbers."
        ) from error


def prior_sample(prior: Distribution | float, normal: np.ndarray) -> np.ndarray:
    """Draws of a positive quantity from `prior`, one for each of the standard `normal` draws."""
    if isinstance(prior, HalfNormal | float):
        return (
            prior.sigma * abs(normal)
            if isinstance(prior, HalfNormal)
            else np.full_like(normal, prior)
        )
    with pm.Model(coords={"draw_": range(normal.size)}, model=None):
        variable = declare_prior(prior, "x", "draw_")
    return pm.draw(variable, random_seed=0, mode=INTERPRETED).reshape(normal.shape)


@cache
def _support(prior: Distribution) -> tuple[float, float]:
    with pm.Model(model=None) as model:
        variable = prior.declare("x")
    return _bounds(model, variable)


def _bounds(model: pm.Model, variable: Any) -> tuple[float, float]:
    """The ends of a variable's support, as its default transform has them."""
    transform = model.rvs_to_transforms[variable]
    if transform is None:
        return -math.inf, math.inf
    ends = transform.backward(pt.as_tensor(np.array([-1e3, 1e3])), *variable.owner.inputs)
    with np.errstate(all="ignore"):
        low, high = np.sort(ends.eval(mode=INTERPRETED)).tolist()
        # Cutting a positive distribution off above gives it a transform with no lower end.
        below_zero = pm.logp(variable, -np.geomspace(1e-9, 1e9, 1000)).eval(mode=INTERPRETED)
    if low == -math.inf and (below_zero == -math.inf).all():
        low = 0.0
    return low, high


def tabulated(prior: Distribution, positive: bool) -> np.ndarray:
    """The row of a prior with no closed form, from PyMC's own density."""
    with pm.Model(model=None) as model:
        variable = declare_prior(prior, "x", positive=positive)
    to_u: Callable[[Any], Any] = np.log if positive else np.asarray
    low, high = map(float, to_u(_bounds(model, variable)))
    u = pt.dvector()
    density = pm.logp(variable, pt.exp(u)) + u if positive else pm.logp(variable, u)
    exact = pytensor.function([u], density, mode=INTERPRETED)

    def on_grid(centre: float, width: float, t: np.ndarray) -> tuple[np.ndarray, ...]:
        """v, u, the log density of u, and each node's share of the prior."""
        v = centre + width * np.sinh(t)
        at = _from_unbounded(v, low, high)
        values = np.nan_to_num(exact(at), nan=-np.inf, posinf=-np.inf, neginf=-np.inf)
        mass = np.nan_to_num(np.exp(values - values.max()) * np.gradient(at), posinf=0)
        return v, at, values, mass / mass.sum()

    # From a search over all scales around a typical value, close in on the quartiles.
    t = np.linspace(-REACH, REACH, _NODES)
    typical = float(to_u(support_point(variable).eval(mode=INTERPRETED)))
    centre, width = _to_unbounded(typical, low, high), 1e-7
    for reach in (2.5, 1.0):
        v, _, _, mass = on_grid(centre, width, reach * t)
        first, centre, third = np.interp([0.25, 0.5, 0.75], mass.cumsum() - mass / 2, v)
        width = third - first
    _, at, values, mass = on_grid(centre, width, t)
    held = mass > 0
    mean = mass[held] @ at[held]
    sd = math.sqrt(mass[held] @ (at[held] - mean) ** 2) if held.any() else math.nan
    row = np.array([TABULATED, mean, sd, low, high, centre, width, *values])

    _, between, values, mass = on_grid(centre, width, (t[1:] + t[:-1]) / 2)
    held = mass > _TOLERANCE / _NODES
    error = abs(np.array([rows.log_prior(row, each) for each in between[held]]) - values[held])
    is_proper = held.any() and mass[[0, 1, -2, -1]].sum() < _TOLERANCE / 100
    if is_proper and mass[held] @ np.minimum(error, 1) < _TOLERANCE:
        return row
    return closed_form(UNKNOWN, typical if math.isfinite(typical) else 0.0, 1.0)


def _from_unbounded(v: np.ndarray, low: float, high: float) -> np.ndarray:
    if math.isfinite(low) and math.isfinite(high):
        return low + (high - low) * expit(v)
    return low + np.exp(v) if math.isfinite(low) else high - np.exp(-v) if high < math.inf else v


def _to_unbounded(u: float, low: float, high: float) -> float:
    gaps = [sign * np.log(gap) for sign, gap in ((1, u - low), (-1, high - u)) if gap < math.inf]
    return float(np.nan_to_num(sum(gaps) if gaps else u))
