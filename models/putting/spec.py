"""The putting model's options and priors."""

from __future__ import annotations

import logging
import math
from dataclasses import KW_ONLY, replace
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field, PositiveFloat

from sportsbayes.data_io.errors import InputError

from ..options import options
from ..priors import HalfNormal, LogNormal
from ..spec import Run, Spec, forkable_cores
from .curve import FixedCurve, LearnedCurve

if TYPE_CHECKING:
    import pandas as pd
    import pymc as pm
    from pymc.step_methods import BlockedStep

    from .design import Design
    from .fit import PuttingFit

DEFAULT_SLICES = 8
TOUR_NU = 7.5
_MAX_SLICES = 72
_ONE_GREEN_OR_SO = 400
_SMALL_TOURNAMENT = 2500

# A count of equal slices, or their edges in degrees anticlockwise from the x axis.
Slices = (
    Annotated[int, Field(ge=1, le=_MAX_SLICES)]
    | Annotated[tuple[float, ...], Field(min_length=2, max_length=_MAX_SLICES)]
)

_log = logging.getLogger(__name__)


@options
class SpatialPutting(Spec["Design", "PuttingFit"]):
    """How many putts a ball takes, from its distance, its direction and its spot on the green.

    The default pools across greens; `yousefi` and `distance_only` give the other two settings.
    A prior that is `None` leaves its term out, and a number in place of a prior fixes it.
    """

    _: KW_ONLY
    curve: LearnedCurve | FixedCurve = LearnedCurve()
    nu: LogNormal | PositiveFloat = LogNormal(TOUR_NU, 0.5)
    max_putts: Annotated[int, Field(ge=3, le=8)] = 3
    # The field: its size, its decay per foot, and whether all greens share the pair.
    sigma: HalfNormal | None = HalfNormal(0.5)
    delta: LogNormal = LogNormal(0.08, 0.6)
    pooled: bool = True
    delta_nodes: Annotated[int, Field(ge=4, le=64)] = 20
    # Direction: slices for all holes or by hole number, as steps or as a continuous angle.
    sigma_beta: HalfNormal | PositiveFloat | None = HalfNormal(0.1)
    slices: Slices | dict[int, Slices] = DEFAULT_SLICES
    continuous_angle: bool = False
    sigma_hole: HalfNormal | None = HalfNormal(0.2)
    sigma_player: HalfNormal | None = HalfNormal(0.2)

    def __post_init__(self) -> None:
        for slices in self.slices.values() if isinstance(self.slices, dict) else [self.slices]:
            if isinstance(slices, tuple) and max(map(abs, slices)) <= math.tau + 0.01:
                raise InputError(f"Slice edges are in degrees, but {slices} look like radians.")

    @classmethod
    def yousefi(cls, **changes: Any) -> SpatialPutting:
        """The thesis's model: each green alone, with a fixed curve and a truncated Poisson."""
        thesis = cls(curve=FixedCurve(), nu=1.0, pooled=False, sigma_beta=0.2)
        return replace(replace(thesis, sigma_hole=None, sigma_player=None), **changes)

    @classmethod
    def distance_only(cls, **changes: Any) -> SpatialPutting:
        """The learned curve and nothing else."""
        return cls(**(_NO_EFFECTS | changes))

    @property
    def spatial(self) -> bool:
        """Whether the model needs to know where on which green each putt began."""
        return self.sigma is not None or self.sigma_beta is not None

    @property
    def typical_nu(self) -> float:
        """The fixed nu, or its prior's median."""
        return self.nu.median if isinstance(self.nu, LogNormal) else self.nu

    def numbers_kept(self, table: pd.DataFrame) -> int:
        return len(table) if self.spatial else 0

    def read(self, data: Any) -> pd.DataFrame:
        from sportsbayes.data_io import read_putts

        from .design import check_size

        table = read_putts(data)
        check_size(table, has_field=self.sigma is not None)
        return table

    def suited_to(self, table: pd.DataFrame) -> SpatialPutting:
        """This spec, or its distance model if no putt in `table` has both a hole and a spot."""
        from sportsbayes.data_io import DataError

        from .design import located

        if not self.spatial or located(table).any():
            return self
        if not self.pooled:
            raise DataError(
                "These putts have no holes or no directions, so only the distance model applies. "
                "Add hole and x, y (or angle, or clock), or choose the distance model."
            )
        _log.warning("These putts have no holes or no directions: fitting the distance model.")
        return replace(self, **_NO_EFFECTS)

    def design(self, table: pd.DataFrame) -> Design:
        from .design import Design

        return Design.of(self, table)

    def _check_sampler(self, sampler: str) -> None:
        super()._check_sampler(sampler)
        like_the_thesis = (
            isinstance(self.curve, FixedCurve)
            and isinstance(self.nu, float)
            and isinstance(self.sigma_beta, float)
            and self.sigma is not None
            and not (self.pooled or self.continuous_angle or self.sigma_hole or self.sigma_player)
        )
        if sampler == "classic" and not like_the_thesis:
            raise InputError(
                "The classic sampler has steps only for the thesis's model. "
                "Use the yousefi setting with slices, or the default sampler."
            )

    def _declare(self, design: Design, sampler: str) -> pm.Model:
        from .declaration import declare

        return declare(self, design, sampler)

    def _steps(self, design: Design, model: pm.Model, sampler: str) -> list[BlockedStep]:
        if sampler == "classic":
            from .sampler.classic import classic_steps

            return classic_steps(self, design, model)
        from .sampler.gibbs import PuttingGibbs

        return [PuttingGibbs(self, design, model)]

    def _fit_class(self) -> type[PuttingFit]:
        from .fit import PuttingFit

        return PuttingFit

    def _default_run(self, design: Design, sampler: str) -> Run:
        if sampler != "gibbs":
            return Run()
        putts = len(design.count)
        if putts <= _ONE_GREEN_OR_SO:
            return Run(draws=2500, tune=100)
        # The field is most of a fit's size, so a large fit keeps fewer draws, two sweeps apart.
        draws = 750 if putts <= _SMALL_TOURNAMENT else 500
        return Run(draws, tune=60, thin=2, cores=forkable_cores() if self.spatial else 1)


_NO_EFFECTS: dict[str, Any] = dict.fromkeys(["sigma", "sigma_beta", "sigma_hole", "sigma_player"])
