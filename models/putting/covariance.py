"""The field's correlation, and the nodes of delta at which the tuned sampler has it."""

import math
from typing import Any, NamedTuple, Self

import numpy as np

from ..sampling.kernels.compiling import kernel
from ..sampling.kernels.prior_density import MEAN, SD

# Added to the diagonal, because balls share spots and V is singular to working precision anyway.
JITTER = 1e-4
_PRIOR_SDS_COVERED = 3


def squared_gaps(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The squared distance of each of the `first` spots from each of the `second`."""
    across, along = (np.subtract.outer(*pair) for pair in zip(first.T, second.T, strict=True))
    return across**2 + along**2


def correlation_at(gaps: Any, delta: Any, covariance: str, xp: Any = np) -> Any:
    """The correlation at these squared `gaps`, in NumPy or in PyTensor (`xp`)."""
    if covariance == "gaussian":
        return xp.exp(-(delta**2) * gaps)
    # Matern with smoothness 1/2, 3/2 or 5/2, and a length scale of 1 / delta.
    twice_smoothness = {"exponential": 1, "matern32": 3, "matern52": 5}[covariance]
    r = delta * xp.sqrt(twice_smoothness * gaps)
    polynomial = {1: 1.0, 3: 1 + r, 5: 1 + r + r**2 / 3}[twice_smoothness]
    return polynomial * xp.exp(-r)


def cross_correlation(
    first: np.ndarray, second: np.ndarray, delta: float, covariance: str
) -> np.ndarray:
    """The field's correlation between two sets of spots."""
    return correlation_at(squared_gaps(first, second), delta, covariance)


def correlation(xy: np.ndarray, delta: Any, covariance: str) -> np.ndarray:
    """V, for the balls of one green. Deltas shaped (node, 1, 1) give one for each."""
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

    def nearest(self, delta: np.ndarray) -> np.ndarray:
        """`nearest_node` for each of many, which needs no compiling."""
        place = (np.log(delta, dtype=float) - self.first) / self.spacing
        return (place.clip(0, self.size - 1) + 0.5).astype(int)


@kernel
def nearest_node(nodes: DeltaNodes, delta: float) -> int:
    """The index of the node nearest to delta."""
    place = (math.log(delta) - nodes.first) / nodes.spacing
    return int(min(max(place, 0.0), nodes.size - 1.0) + 0.5)
