"""The putting model, and the hooks by which a subclass changes it."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

from sportsbayes import data_io
from sportsbayes.data_io.errors import DataError, InputError

from ..options import options
from ..priors import HalfNormal, LogNormal
from ..sampling.options import Run, forkable_cores
from ..tuned import TunedSpec
from .curve import FixedCurve
from .options import PuttingOptions

if TYPE_CHECKING:
    import pandas as pd
    import pymc as pm
    from pymc.step_methods import BlockedStep
    from pytensor.tensor import TensorVariable

    from .design import Design
    from .fit import PuttingFit

_ONE_GREEN_OR_SO = 400
_SMALL_TOURNAMENT = 2500
_NO_EFFECTS: dict[str, Any] = dict.fromkeys(["sigma", "sigma_beta", "sigma_hole", "sigma_player"])

_log = logging.getLogger(__name__)


@options
class SpatialPutting(PuttingOptions, TunedSpec["Design", "PuttingFit"]):
    """How many putts a ball takes, from its distance, its direction and its spot on the green.

    The default pools across greens; `yousefi` and `distance_only` give the other two settings.
    A prior that is `None` leaves its term out, and a number in place of a prior fixes it.
    A subclass changes the model through `log_rate` and `likelihood`.
    """

    reads = ("putts",)
    hooks = (*TunedSpec.hooks, "log_rate")

    @classmethod
    def yousefi(cls, **changes: Any) -> Self:
        """The thesis's model: each green alone, with a fixed curve and a truncated Poisson."""
        thesis: dict[str, Any] = {
            "curve": FixedCurve(),
            "nu": 1.0,
            "pooled": False,
            "sigma_beta": 0.2,
            "sigma_hole": None,
            "sigma_player": None,
        }
        return cls(**(thesis | changes))

    @classmethod
    def distance_only(cls, **changes: Any) -> Self:
        """The learned curve and nothing else."""
        return cls(**(_NO_EFFECTS | changes))

    def log_rate(self, putts: pd.DataFrame) -> TensorVariable:
        """The thesis's lambda, for each row of the table being fitted or predicted."""
        from .declaration import stock_log_rate

        return stock_log_rate(putts)

    def likelihood(self, name: str, rate: TensorVariable, **kwargs: Any) -> TensorVariable:
        """The number of putts after the first. `kwargs` are PyMC's: `observed` and `dims`."""
        from .declaration import stock_likelihood

        return stock_likelihood(name, rate, **kwargs)

    def read(self, data: Any) -> pd.DataFrame:
        from .limits import check_drills, check_size

        table = data_io.read_putts(data, keep=self.columns_read)
        check_size(table, has_field=self.sigma is not None, stock=self._is_stock)
        check_drills(table)
        return table

    def suited_to(self, table: pd.DataFrame) -> Self:
        """This spec, less the terms of direction if no putt in `table` has a hole and a spot."""
        from .design import located

        if not self.spatial or located(table).any():
            return self
        if not self.pooled:
            raise DataError(
                "These putts have no holes or no directions, so only the distance model applies. "
                "Add hole and x, y (or angle, or clock), or choose the distance model."
            )
        _log.warning(
            "These putts have no holes or no directions: fitting the distance model, with "
            "what effects of holes and players they allow."
        )
        holes = self.sigma_hole if (table["hole"] > 0).any() else None
        return replace(self, sigma=None, sigma_beta=None, sigma_hole=holes)

    def numbers_kept(self, table: pd.DataFrame) -> int:
        from .limits import MAX_PUTTS_WITH_EVERY_DRAW

        thinned = len(table) > MAX_PUTTS_WITH_EVERY_DRAW
        return len(table) // (5 if thinned else 1) if self.spatial else 0

    def design(self, table: pd.DataFrame) -> Design:
        from .design import Design

        return Design.of(self, table)

    def declare(self, design: Design, sampler: str) -> pm.Model:
        from .declaration import declare

        return declare(self, design, sampler, self.log_rate, self.likelihood)

    def fit_class(self) -> type[PuttingFit]:
        from .fit import PuttingFit

        return PuttingFit

    @contextmanager
    def _sampling(
        self, table: pd.DataFrame, sampler: str, seed: int, design: Design
    ) -> Iterator[Callable[[Run], PuttingFit]]:
        from .limits import check_size
        from .sampler.chains import StockSampler, suits_kernels

        if sampler == "gibbs" and self._is_stock and suits_kernels(self, design):
            stock = StockSampler(self, design, seed)
            yield lambda run: self._fit_of(table, design, stock.run(run))
        else:
            check_size(table, has_field=self.sigma is not None, stock=False)
            with super()._sampling(table, sampler, seed, design) as sample:
                yield sample

    def _kernel_steps(self, model: pm.Model, sampler: str, fused: bool) -> list[BlockedStep]:
        from .sampler.classic import classic_steps
        from .sampler.gibbs import gibbs_steps

        return classic_steps(model) if sampler == "classic" else gibbs_steps(model, fused)

    def _checked_sampler(self, sampler: str) -> str:
        like_the_thesis = (
            isinstance(self.curve, FixedCurve)
            and isinstance(self.nu, float)
            and isinstance(self.sigma_beta, float)
            and (type(self.sigma), type(self.delta)) == (HalfNormal, LogNormal)
            and not (self.pooled or self.continuous_angle or self.covariates)
            and not (self.sigma_hole or self.sigma_player)
        )
        if sampler == "classic" and not like_the_thesis:
            raise InputError(
                "The classic sampler has steps only for the thesis's model. "
                "Use the yousefi setting with slices, or the default sampler."
            )
        return super()._checked_sampler(sampler)

    def _default_run(self, design: Design, sampler: str) -> Run:
        if sampler != "gibbs":
            return Run()
        putts = len(design.count)
        cores = forkable_cores() if self.spatial and putts > _ONE_GREEN_OR_SO else 1
        if self.changed:
            return Run(draws=1000, tune=200, cores=cores)
        if putts <= _ONE_GREEN_OR_SO:
            return Run(draws=2500, tune=100)
        # Draws are nearly independent. It is the largest R-hat, of thousands, that needs so many.
        return Run(1000 if putts <= _SMALL_TOURNAMENT else 500, tune=40, cores=cores)
