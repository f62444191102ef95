"""Tunes the proposals for a pooled delta, where the data say much more than its prior does.

Proposals from the prior would then mostly fail, and a random walk would be slow.
"""

import numpy as np

from ...sampling.kernels.prior_density import SD
from .state import GUIDE_SD, Field

# About as many balls as halve the variance of log delta, on Tour greens.
_INFORMATIVE_BALLS = 15_000
_LEAST_DRAWS = 20
_WIDENING = 1.5
_SHARE = 0.9


def first_guide(field: Field) -> np.ndarray:
    """A random walk of about the posterior's width, or no guide for a small or unpooled fit."""
    balls = field.starts[-1]
    if balls < _INFORMATIVE_BALLS or field.owner.any() or field.nodes.size == 1:
        return np.zeros(4)
    sd = field.delta_prior[SD] * np.sqrt(_INFORMATIVE_BALLS / balls)
    return np.array([0.0, max(sd, field.nodes.spacing), 0.0, 0.0])


def learned_guide(field: Field, sigma: np.ndarray, delta: np.ndarray) -> np.ndarray:
    """From the draws of tuning so far, less the first third."""
    if len(delta) < _LEAST_DRAWS:
        return first_guide(field)
    sigma, delta = (each[len(each) // 3 :] for each in (sigma, delta))
    logs, nodes = np.log(delta), field.nodes.nearest(delta)
    covariance = np.cov(nodes, np.log(sigma))
    # The ridge keeps the slope near 0 for a chain that has seen only one node or two.
    slope = covariance[0, 1] / (covariance[0, 0] + 0.1)
    sd = max(_WIDENING * logs.std(), first_guide(field)[GUIDE_SD])
    return np.array([logs.mean(), sd, _SHARE, slope])
