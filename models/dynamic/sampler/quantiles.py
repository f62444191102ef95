"""Any prior as a function of a standard normal, the scale on which the filter learns."""

from functools import cache
from typing import Any

import numpy as np

from ...priors import Distribution, LogNormal, Normal

_NODES = np.linspace(-8, 8, 8001)


def quantile(prior: Distribution, positive: bool, deviations: Any) -> Any:
    """The value as far into `prior` as `deviations` are into a standard normal."""
    if isinstance(prior, LogNormal):
        return np.exp(prior.mu + prior.sigma * deviations)
    if isinstance(prior, Normal) and not positive:
        return prior.mu + prior.sigma * deviations
    values = np.interp(deviations, *_normal_scores(prior, positive))
    return np.exp(values) if positive else values


@cache
def _normal_scores(prior: Distribution, positive: bool) -> tuple[np.ndarray, np.ndarray]:
    """The probit of the prior's distribution function on a grid, and that grid, logged if
    `positive`. The density is integrated from each end, so that both tails keep their digits."""
    import pymc as pm
    from scipy.special import ndtri_exp

    from ...graph.evaluation import INTERPRETED
    from ...sampling.kernels.tabulating import declare_prior

    with pm.Model(model=None):
        variable = declare_prior(prior, "x", positive=positive)
    draws = pm.draw(variable, 200, random_seed=0, mode=INTERPRETED)
    with np.errstate(all="ignore"):
        low, centre, high = np.quantile(np.log(draws) if positive else draws, [0.25, 0.5, 0.75])
        grid = centre + (high - low) * np.sinh(_NODES)
        density = pm.logp(variable, np.exp(grid) if positive else grid).eval(mode=INTERPRETED)
        log_mass = density + positive * grid + np.log(np.cosh(_NODES))
    grid, log_mass = grid[np.isfinite(log_mass)], log_mass[np.isfinite(log_mass)]
    log_mass -= np.logaddexp.reduce(log_mass)
    below = np.logaddexp.accumulate(log_mass)[:-1]
    above = np.logaddexp.accumulate(log_mass[::-1])[-2::-1]
    scores = np.where(below < above, 1, -1) * ndtri_exp(np.minimum(below, above))
    return scores, (grid[1:] + grid[:-1]) / 2
