"""The field's prior in PyTensor: an independent multivariate normal on each green."""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pytensor.tensor import TensorVariable

from .covariance import JITTER, correlation_at
from .design import Design

_FAR_AWAY = 1e6


class GreenField:
    """MVN(0, sigma^2 V) on every green, as one vector over `design.balls`.

    Greens are padded to one size with distant balls, so that they factorise as a batch.
    """

    def __init__(self, design: Design, sigma: Any, delta: Any, covariance: str) -> None:
        self.covariance = covariance
        sizes = np.diff(design.starts)
        self.parameters = tuple(
            pt.atleast_1d(pt.as_tensor(each, dtype="float64")) for each in (sigma, delta)
        )
        self.real = np.arange(sizes.max()) < sizes[:, None]
        self.slots = np.nonzero(self.real)
        self.xy = np.zeros((*self.real.shape, 2))
        self.xy += _FAR_AWAY * np.arange(1, sizes.max() + 1)[:, None]
        self.xy[self.slots] = design.xy[design.balls]

    def from_standard(self, standard: Any) -> TensorVariable:
        """The field that independent standard normals give."""
        return self._correlated(standard, *self.parameters)

    def declare(self, name: str, dims: str) -> TensorVariable:
        """Add the field itself to the model in context, as a free variable."""
        balls = len(self.slots[0])
        return pm.CustomDist(
            name,
            *self.parameters,
            dist=lambda sigma, delta, size: self._correlated(
                pm.Normal.dist(shape=balls), sigma, delta
            ),
            logp=self._logp,
            support_point=lambda *_: pt.zeros(balls),
            signature="(g),(g)->(n)",
            dims=dims,
        )

    def _factors(self, sigma: Any, delta: Any) -> TensorVariable:
        xy = pt.as_tensor(self.xy)
        squared_gaps = ((xy[:, :, None] - xy[:, None]) ** 2).sum(axis=-1)
        correlation = correlation_at(squared_gaps, delta[:, None, None], self.covariance, pt)
        jitter = JITTER * np.eye(self.real.shape[1])
        return sigma[:, None, None] * pt.linalg.cholesky(correlation + jitter)

    def _padded(self, values: Any) -> TensorVariable:
        return pt.zeros(self.real.shape)[self.slots].set(values)

    def _correlated(self, standard: Any, sigma: Any, delta: Any) -> TensorVariable:
        weighted = self._factors(sigma, delta) * self._padded(standard)[:, None]
        return weighted.sum(axis=-1)[self.slots]

    def _logp(self, field: Any, sigma: Any, delta: Any) -> TensorVariable:
        factors = self._factors(sigma, delta)
        standard = pt.linalg.solve_triangular(factors, self._padded(field), lower=True, b_ndim=1)
        scales = pt.diagonal(factors, axis1=1, axis2=2)
        return (-(standard**2) / 2 - pt.log(np.sqrt(2 * np.pi) * scales))[self.slots].sum()
