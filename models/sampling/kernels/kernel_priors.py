"""A prior as the row that kernels evaluate. Only one with no closed form needs PyMC."""

import math
from functools import cache

import numpy as np

from ...priors import Distribution, HalfNormal, LogNormal, Normal
from . import prior_density as rows


@cache
def kernel_prior(prior: Distribution | float, positive: bool = True) -> np.ndarray:
    """The row that `prior_density` evaluates. Callers share it, and must not write to it."""
    if isinstance(prior, float | int):
        return rows.normal(math.log(prior) if positive else prior, 0.0)
    if type(prior) is (LogNormal if positive else Normal):
        return rows.normal(prior.mu, prior.sigma)
    if type(prior) is HalfNormal and positive:
        return rows.half_normal(prior.sigma)
    from .tabulating import tabulated

    with np.errstate(all="ignore"):
        return tabulated(prior, positive)


def kernels_know(*priors: Distribution | float, positive: bool = True) -> bool:
    """Whether kernels can evaluate all of these."""
    return all(kernel_prior(prior, positive)[rows.FORM] != rows.UNKNOWN for prior in priors)
