"""The putting model's options and priors, apart from what the spec does with them."""

import math
from dataclasses import KW_ONLY
from typing import Annotated, Literal

from pydantic import Field

from sportsbayes.data_io.errors import InputError

from ..options import options
from ..priors import HalfNormal, LogNormal, PriorOrPositive
from ..tuned import CovariateOptions
from .curve import FixedCurve, LearnedCurve

DEFAULT_SLICES = 8
TOUR_NU = 7.5
_MAX_SLICES = 72

# A count of equal slices, or their edges in degrees anticlockwise from the x axis.
Slices = (
    Annotated[int, Field(ge=1, le=_MAX_SLICES)]
    | Annotated[tuple[float, ...], Field(min_length=2, max_length=_MAX_SLICES)]
)

Covariance = Literal["gaussian", "matern32", "matern52", "exponential"]


@options
class PuttingOptions(CovariateOptions):
    """A prior that is `None` leaves its term out, and a number in place of a prior fixes it."""

    _: KW_ONLY
    curve: LearnedCurve | FixedCurve = LearnedCurve()
    nu: PriorOrPositive = LogNormal(TOUR_NU, 0.5)
    max_putts: Annotated[int, Field(ge=3, le=8)] = 3
    # The field: its size, its decay per foot, its form, and whether all greens share the first two.
    sigma: PriorOrPositive | None = HalfNormal(0.5)
    delta: PriorOrPositive = LogNormal(0.08, 0.6)
    covariance: Covariance = "gaussian"
    pooled: bool = True
    delta_nodes: Annotated[int, Field(ge=4, le=64)] = 20
    # Direction: slices for all holes or by hole number, as steps or as a continuous angle.
    sigma_beta: PriorOrPositive | None = HalfNormal(0.1)
    slices: Slices | dict[int, Slices] = DEFAULT_SLICES
    continuous_angle: bool = False
    sigma_hole: PriorOrPositive | None = HalfNormal(0.2)
    sigma_player: PriorOrPositive | None = HalfNormal(0.2)

    def __post_init__(self) -> None:
        for slices in self.slices.values() if isinstance(self.slices, dict) else [self.slices]:
            if isinstance(slices, tuple) and max(map(abs, slices)) <= math.tau + 0.01:
                raise InputError(f"Slice edges are in degrees, but {slices} look like radians.")

    @property
    def spatial(self) -> bool:
        """Whether the model needs to know where on which green each putt began."""
        return self.sigma is not None or self.sigma_beta is not None
