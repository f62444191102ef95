"""The options of the model of golfers' skill."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

import pandas as pd

from sportsbayes import data_io
from sportsbayes.data_io.golf.rounds.events import category_of

from ..backtests import Plan
from ..options import options
from ..priors import PriorOrNumber, PriorOrPositive
from ..sampling.options import Run, forkable_cores
from ..spec import Spec
from .design import COEFFICIENTS, SCALES, Design
from .forecasts.backtests import plan

if TYPE_CHECKING:
    import pymc as pm

    from .fit import PlayerFit

# A fit keeps every player's past skill and form while they come to fewer numbers than this.
_MOST_KEPT = 2_000_000
# With fewer rows, most of a sweep is Python, which threads take turns at.
_LEAST_FOR_THREADS = 20_000


@options
class PlayerRatings(Spec[Design, "PlayerFit"]):
    """A round is its difficulty, less the player's drifting skill and form, plus noise.

    `category` is the column to rate, where a table has several kinds of strokes gained. The rest
    are priors, or numbers that fix them, in strokes a round. By default they are scaled to the
    data.

    Attributes:
        sigma: The sd of one round's noise.
        sigma_skill: The sd of skill at players' first events.
        sigma_drift: The sd of a year's change in skill.
        sigma_form: The sd of form, which lasts for one event.
        newcomer: The mean skill of those who first appear once the regulars have been seen.
        settling: What such a player gains by coming back once. Later returns add less.
    """

    category: str | None = None
    sigma: PriorOrPositive | None = None
    sigma_skill: PriorOrPositive | None = None
    sigma_drift: PriorOrPositive | None = None
    sigma_form: PriorOrPositive | None = None
    newcomer: PriorOrNumber | None = None
    settling: PriorOrNumber | None = None

    samplers: ClassVar[tuple[str, ...]] = ("gibbs", "nuts")
    reads: ClassVar[tuple[str, ...]] = ("rounds",)

    def numbers_kept(self, table: pd.DataFrame) -> int:
        return 2 * table["player"].nunique()

    def read(self, data: Any) -> pd.DataFrame:
        return data_io.read_rounds(data, keep=self.columns_read)

    def suited_to(self, table: pd.DataFrame) -> Self:
        return replace(self, category=category_of(table, self.category))

    def design(self, table: pd.DataFrame) -> Design:
        priors = {name: getattr(self, name) for name in (*SCALES, *COEFFICIENTS)}
        return Design.of(table, category_of(table, self.category), priors)

    def declare(self, design: Design, sampler: str) -> pm.Model:
        from .declaration import declare

        return declare(design)

    def fit_class(self) -> type[PlayerFit]:
        from .fit import PlayerFit

        return PlayerFit

    def backtest_plan(self, data: Any, start: pd.Timestamp, every: str) -> Plan:
        table = self.read(data)
        return plan(self.suited_to(table), table, start)

    def _default_run(self, design: Design, sampler: str) -> Run:
        if not self._is_filtered(design, sampler):
            return Run()
        cores = forkable_cores() if len(design.rows) > _LEAST_FOR_THREADS else 1
        return Run(draws=500, tune=15, cores=cores)

    def _is_filtered(self, design: Design, sampler: str) -> bool:
        """Whether our sampler was asked for, and is known to compute this model."""
        from ..sampling.kernels.kernel_priors import kernels_know

        return (
            sampler == "gibbs"
            and self._is_stock
            and kernels_know(*(design.priors[name] for name in SCALES))
            and kernels_know(*(design.priors[name] for name in COEFFICIENTS), positive=False)
        )

    @contextmanager
    def _sampling(
        self, table: pd.DataFrame, sampler: str, seed: int, design: Design
    ) -> Iterator[Callable[[Run], PlayerFit]]:
        if not self._is_filtered(design, sampler):
            with super()._sampling(table, "nuts", seed, design) as by_nuts:
                yield by_nuts
            return
        from .sampler.chains import sampling, with_paths

        draw = sampling(design, seed)

        def sample(run: Run) -> PlayerFit:
            idata = draw(run)
            if 2 * len(design.nodes) * run.chains * run.draws <= _MOST_KEPT:
                idata["posterior"] = with_paths(design, idata["posterior"].to_dataset(), seed)
            return self._fit_of(table, design, idata)

        yield sample
