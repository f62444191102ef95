"""Priors as printable, comparable data."""

import math
from typing import Any

from pydantic import PositiveFloat

from .options import options


@options
class HalfNormal:
    """The size of a Normal(0, `sigma`) draw."""

    sigma: PositiveFloat

    def declare(self, name: str, dims: str | None = None) -> Any:
        """Add this prior to the PyMC model in context."""
        import pymc as pm

        return pm.HalfNormal(name, self.sigma, dims=dims)


@options
class LogNormal:
    """A positive quantity whose logarithm is Normal(log `median`, `sigma`)."""

    median: PositiveFloat
    sigma: PositiveFloat

    @property
    def mu(self) -> float:
        """The mean of the logarithm."""
        return math.log(self.median)

    def declare(self, name: str, dims: str | None = None) -> Any:
        """Add this prior to the PyMC model in context."""
        import pymc as pm

        return pm.LogNormal(name, self.mu, self.sigma, dims=dims)


@options
class Normal:
    """A quantity of either sign."""

    mu: float
    sigma: PositiveFloat

    def declare(self, name: str, dims: str | None = None) -> Any:
        """Add this prior to the PyMC model in context."""
        import pymc as pm

        return pm.Normal(name, self.mu, self.sigma, dims=dims)
