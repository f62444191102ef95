"""The field's correlation, and the nodes of delta at which the tuned sampler has it."""

import math
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.spatial.distance import cdist

from ..sampling.compiling import kernel
from ..sampling.prior_density import MEAN, SD

# Added to the diagonal, because balls share spots and V is singular to working precision anyway.
JITTER = 1e-4
_PRIOR_SDS_COVERED = 3


def correlation_at(squared_gaps: Any, delta: Any, covariance: str, xp: Any = np) -> Any:
    """The correlation of spots that far apart, squared, in NumPy or in PyTensor (`xp`)."""
    if covariance == "gaussian":
        return xp.exp(-(delta**2) * squared_gaps)
    # Matern with smoothness 1/2, 3/2 or 5/2, and a length scale of 1 / delta.
    twice_smoothness = {"exponential": 1, "matern32": 3, "matern52": 5}[covariance]
    r = delta * xp.sqrt(twice_smoothness * squared_gaps)
    polynomial = {1: 1.0, 3: 1 + r, 5: 1 + r + r**2 / 3}[twice_smoothness]
    return polynomial * xp.exp(-r)


def cross_correlation(
    first: np.ndarray, second: np.ndarray, delta: float, covariance: str
) -> np.ndarray:
    """The field's correlation between two sets of spots."""
    return correlation_at(cdist(first, second, "sqeuclidean"), delta, covariance)


def correlation(xy: np.ndarray, delta: float, covariance: str) -> np.ndarray:
    """V, for the balls of one green."""
    return cross_correlation(xy, xy, delta, covariance) + JITTER * np.eye(len(xy))


class DeltaNodes(NamedTuple):
    """Evenly spaced values of log delta. V takes the node nearest to delta."""

    first: float
    spacing: float
    size: int

    @classmethod
    def of(cls, prior: np.ndarray, size: int) -> Self:
        """`size` nodes over the bulk of delta's prior, or one where delta is fixed."""
        if not prior[SD]:
            return cls(float(prior[MEAN]), 1.0, 1)
        spacing = float(2 * _PRIOR_SDS_COVERED * prior[SD] / size)
        return cls(float(prior[MEAN] - spacing * (size - 1) / 2), spacing, size)

    def values(self) -> np.ndarray:
        return np.exp(self.first + self.spacing * np.arange(self.size))


@kernel
def nearest_node(nodes: DeltaNodes, delta: np.ndarray) -> np.ndarray:
    """The index of the node nearest to each delta."""
    node = np.empty(len(delta), np.int64)
    for k in range(len(delta)):
        place = (math.log(delta[k]) - nodes.first) / nodes.spacing
        node[k] = int(min(max(place, 0.0), nodes.size - 1.0) + 0.5)
    return node
