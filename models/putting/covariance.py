"""The field's Gaussian covariance, and the nodes of delta at which the tuned sampler has it."""

import math
from typing import NamedTuple, Self

import numpy as np
from scipy.spatial.distance import cdist

from ..sampling.compiling import kernel
from .spec import SpatialPutting

# Added to the diagonal, because balls share spots and V is singular to working precision anyway.
JITTER = 1e-4
_PRIOR_SDS_COVERED = 3


def cross_correlation(first: np.ndarray, second: np.ndarray, delta: float) -> np.ndarray:
    """The field's correlation between two sets of spots."""
    return np.exp(-(delta**2) * cdist(first, second, "sqeuclidean"))


def correlation(xy: np.ndarray, delta: float) -> np.ndarray:
    """V, for the balls of one green."""
    return cross_correlation(xy, xy, delta) + JITTER * np.eye(len(xy))


class DeltaNodes(NamedTuple):
    """Evenly spaced values of log delta. V takes the node nearest to delta."""

    first: float
    spacing: float
    size: int

    @classmethod
    def of(cls, spec: SpatialPutting) -> Self:
        spacing = 2 * _PRIOR_SDS_COVERED * spec.delta.sigma / spec.delta_nodes
        return cls(spec.delta.mu - spacing * (spec.delta_nodes - 1) / 2, spacing, spec.delta_nodes)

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
