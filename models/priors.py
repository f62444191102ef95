"""Priors as printable, comparable data."""

import inspect
import math
from numbers import Real
from typing import Any

from pydantic import PositiveFloat
from pydantic_core import core_schema

from sportsbayes.data_io.errors import InputError, listed

from .options import options


@options
class HalfNormal:
    """The size of a Normal(0, `sigma`) draw."""

    sigma: PositiveFloat

    def declare(self, name: str, dims: str | None = None, **more: Any) -> Any:
        """Add this prior to the PyMC model in context."""
        import pymc as pm

        return pm.HalfNormal(name, self.sigma, dims=dims, **more)


@options
class LogNormal:
    """A positive quantity whose logarithm is Normal(log `median`, `sigma`)."""

    median: PositiveFloat
    sigma: PositiveFloat

    @property
    def mu(self) -> float:
        """The mean of the logarithm."""
        return math.log(self.median)

    def declare(self, name: str, dims: str | None = None, **more: Any) -> Any:
        """Add this prior to the PyMC model in context."""
        import pymc as pm

        return pm.LogNormal(name, self.mu, self.sigma, dims=dims, **more)


@options
class Normal:
    """A quantity of either sign."""

    mu: float
    sigma: PositiveFloat

    def declare(self, name: str, dims: str | None = None, **more: Any) -> Any:
        """Add this prior to the PyMC model in context."""
        import pymc as pm

        return pm.Normal(name, self.mu, self.sigma, dims=dims, **more)

    def dist(self) -> Any:
        """The distribution, outside any model."""
        import pymc as pm

        return pm.Normal.dist(self.mu, self.sigma)


class Prior:
    """Any continuous PyMC distribution of one number, as in `Prior("Gamma", mu=0.2, sigma=0.05)`.

    A parameter is a number, a list, or a `Prior` where PyMC takes a distribution, as `Truncated`
    and `Mixture` do. Given for a quantity that must be positive, it is cut off at 0.
    """

    __slots__ = ("_name", "_parameters")

    def __init__(self, name: str, **parameters: Any) -> None:
        self._name = name
        self._parameters = tuple((key, _as_data(key, value)) for key, value in parameters.items())
        self._check()

    @property
    def name(self) -> str:
        return self._name

    @property
    def parameters(self) -> dict[str, Any]:
        return dict(self._parameters)

    def declare(self, name: str, dims: str | None = None, **more: Any) -> Any:
        """Add this prior to the PyMC model in context."""
        return self._distribution()(name, **self._arguments(), dims=dims, **more)

    def dist(self) -> Any:
        """The distribution, outside any model."""
        return self._distribution().dist(**self._arguments())

    def to_dict(self) -> dict[str, Any]:
        """The form that JSON and TOML hold, which a spec also takes."""
        return {"name": self.name, **self.parameters}

    def _distribution(self) -> Any:
        import pymc as pm

        found = vars(pm.distributions).get(self.name) if isinstance(self.name, str) else None
        if not (isinstance(found, type) and hasattr(found, "dist")):
            raise InputError(
                f"PyMC has no distribution called {self.name!r}. Give one such as 'Gamma'."
            )
        return found

    def _arguments(self) -> dict[str, Any]:
        def given(value: Any) -> Any:
            if isinstance(value, tuple):
                return list(map(given, value))
            return value.dist() if isinstance(value, Prior) else value

        return {key: given(value) for key, value in self._parameters}

    def _check(self) -> None:
        import numpy as np
        import pymc as pm
        from pymc.distributions.distribution import support_point

        from .graph.evaluation import INTERPRETED

        taken = inspect.signature(self._distribution().dist).parameters.values()
        names = [each.name for each in taken if each.kind != each.VAR_KEYWORD]
        for unknown in self.parameters.keys() - names:
            raise InputError(f"{self.name} has no parameter {unknown!r}, but {listed(names)}.")
        try:
            variable = self.dist()
            with np.errstate(all="ignore"):
                density = pm.logp(variable, support_point(variable)).eval(mode=INTERPRETED)
        except Exception as error:
            reason = str(error).strip().partition("\n")[0].rstrip(".")
            raise InputError(f"PyMC refuses {self!r}: {reason}. Check its parameters.") from error
        if variable.ndim or not variable.dtype.startswith("float") or np.isnan(density):
            raise InputError(f"{self!r} is not a continuous distribution of one number.")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Prior) and self.to_dict() == other.to_dict()

    def __hash__(self) -> int:
        return hash((self.name, frozenset(self._parameters)))

    def __repr__(self) -> str:
        given = "".join(f", {key}={value!r}" for key, value in self._parameters)
        return f"Prior({self.name!r}{given})"

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: Any) -> core_schema.CoreSchema:
        def from_table(value: Any) -> Any:
            return cls(**value) if isinstance(value, dict) and "name" in value else value

        return core_schema.no_info_before_validator_function(
            from_table, core_schema.is_instance_schema(cls)
        )


def _as_data(key: str, value: Any) -> Any:
    if isinstance(value, list | tuple):
        return tuple(_as_data(key, each) for each in value)
    if key in ("dist", "comp_dists") and isinstance(value, dict | Prior):
        return Prior(**value) if isinstance(value, dict) else value
    if isinstance(value, Real) and not math.isnan(value):
        return float(value)
    raise InputError(f"A prior's {key} must be a number, not {value!r}.")


type Distribution = HalfNormal | LogNormal | Normal | Prior
# What an option takes: a prior, or the number at which the quantity is fixed.
PriorOrNumber = HalfNormal | LogNormal | Normal | float | Prior
PriorOrPositive = HalfNormal | LogNormal | Normal | PositiveFloat | Prior
