"""What converged means, and the rule that samples until it holds."""

import itertools
import logging
import math
from collections.abc import Callable
from dataclasses import replace
from typing import Protocol

import numpy as np
import pandas as pd
import xarray as xr

from .mixing import mixing
from .options import MAX_GROWTH, Run, RunTooLarge

MAX_RHAT = 1.01
MIN_ESS = 400
# The cap, as a multiple of the first run's length.
MAX_EFFORT = 32
# The least that a run is lengthened by. Each check costs time, so later steps are longer.
_FIRST_STEPS, _LATER_STEP = (1.15, 1.25), 1.5

_log = logging.getLogger(__name__)


def by_parameter(draws: xr.Dataset) -> np.ndarray:
    """Every variable's draws as one array of (scalar parameter, chain, draw)."""
    return np.concatenate([_series(variable) for variable in draws.data_vars.values()])


def _series(variable: xr.DataArray) -> np.ndarray:
    return np.moveaxis(variable.values.reshape(*variable.shape[:2], -1), -1, 0)


def convergence_table(posterior: xr.Dataset) -> pd.DataFrame:
    """R-hat and bulk and tail ESS for each scalar parameter. One that never moved fails."""
    labels = [label for variable in posterior.data_vars.values() for label in _labels(variable)]
    table = np.concatenate([mixing(_series(each)) for each in posterior.data_vars.values()])
    return pd.DataFrame(
        table, pd.Index(labels, name="parameter"), ["r_hat", "ess_bulk", "ess_tail"]
    )


def _labels(variable: xr.DataArray) -> list[str]:
    coords = [variable[dim].values.astype(str) for dim in variable.dims[2:]]
    if not coords:
        return [str(variable.name)]
    return [f"{variable.name}[{', '.join(at)}]" for at in itertools.product(*coords)]


class _Judged(Protocol):
    @property
    def max_rhat(self) -> float: ...
    @property
    def min_ess(self) -> float: ...


def has_mixed(fit: _Judged) -> bool:
    return fit.max_rhat <= MAX_RHAT and fit.min_ess >= MIN_ESS


def sample_until_converged[F: _Judged](attempt: Callable[[Run], F], first: Run) -> F:
    """Lengthen the run until it converges, or until even the longest allowed would not."""
    effort, growth, fit = 1.0, MAX_GROWTH, attempt(first)
    least_steps = itertools.chain(_FIRST_STEPS, itertools.repeat(_LATER_STEP))
    while not has_mixed(fit):
        by_ess = MIN_ESS / max(fit.min_ess, 1.0)
        # An ESS this small is a rough figure, so the cap gets the benefit of the doubt.
        if effort == MAX_EFFORT or effort * by_ess > 2 * MAX_EFFORT:
            break
        # R-hat's excess over 1 falls as 1 / length, once it is small.
        by_rhat = min(2, (fit.max_rhat - 1) / (MAX_RHAT - 1))
        effort = min(effort * max(next(least_steps), 1.2 * by_ess, 1.1 * by_rhat), MAX_EFFORT)
        del fit  # Or what it has derived from its draws would be held twice.
        try:
            fit = attempt(_lengthened(first, effort, growth))
        except RunTooLarge:
            growth = 1
            fit = attempt(_lengthened(first, effort, growth))
    if not has_mixed(fit):
        _log.warning(
            "The fit has not converged: R-hat is up to %.3f and ESS down to %.0f. "
            "Its diagnosis and its report say what to do.",
            fit.max_rhat,
            fit.min_ess,
        )
    return fit


def _lengthened(first: Run, effort: float, growth: int) -> Run:
    """A run of `effort` times the sweeps, which keeps at most `growth` times the draws."""
    thin = 2 ** math.ceil(math.log2(effort / growth))
    return replace(first, draws=math.ceil(first.draws * effort / thin), thin=first.thin * thin)
