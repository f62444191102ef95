"""Thin adapters between PyMC's step protocol and our kernels."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pymc as pm
from pymc.step_methods import BlockedStep

from sportsbayes.data_io.errors import InputError

from .guard import REMEDY

# Value-variable names (`sigma_log__`, `beta`) to values.
type Point = dict[str, np.ndarray]
type Stats = dict[str, Any]


class Step(BlockedStep):
    """A PyMC step over the free variables `names`, reporting the floats named in `stats`.

    By convention a block's acceptance rate is the statistic `accept_<block>`.
    """

    def __new__(cls, *args: Any, **kwargs: Any) -> "Step":
        return object.__new__(cls)  # BlockedStep's own would split the step by variable.

    def __getnewargs_ex__(self) -> tuple[tuple[()], dict[str, Any]]:
        return (), {}

    def __init__(self, model: pm.Model, names: Sequence[str], stats: Sequence[str]) -> None:
        self.vars = [model.rvs_to_values[model[name]] for name in names]
        self.stats_dtypes = [dict.fromkeys(stats, np.float64)]
        self.stats_dtypes_shapes: dict[str, Any] = {name: (np.float64, []) for name in stats}
        self._model = model
        self._terms = self._count_terms()

    def setup_chain(self, rng: np.random.Generator, tune: int, draws: int) -> None:
        """Begin a chain. One instance serves every chain, so subclasses reset their state here."""
        if self._count_terms() != self._terms:
            raise InputError(f"The model has changed since its steps were made. {REMEDY}")
        super().setup_chain(rng, tune, draws)
        self.tune = tune > 0

    def _count_terms(self) -> int:
        return len(self._model.basic_RVs) + len(self._model.potentials)


class KernelStep(Step):
    """A step that moves every free variable, by a kernel that makes many draws in one call.

    Calling a kernel costs more than a small model's draw, so draws are made in batches and
    handed to PyMC one by one. If anything else moves the point, the rest of the batch is dropped.
    """

    batch: int = 200
    # How many times the usual work goes into each draw.
    thin: int = 1

    def __init__(self, model: pm.Model, stats: Sequence[str]) -> None:
        super().__init__(model, [rv.name for rv in model.free_RVs], stats)

    @abstractmethod
    def disperse(self, point: Point) -> Point:
        """A random start around `point`, so that R-hat compares chains from different places."""

    @abstractmethod
    def advance(self, point: Point, draws: int) -> tuple[Point, Stats]:
        """Make `draws` draws from `point` with `self.rng`, leaving its arrays as they are.

        Every array returned has `draws` rows. While `self.tune` holds, this may also adapt.
        """

    def warm_up(self) -> None:
        """Compile or load the kernels now, or each forked worker would, out of Ctrl-C's reach."""
        self.setup_chain(np.random.default_rng(0), tune=0, draws=1)
        self.advance(self._model.initial_point(), 1)

    def batch_size(self) -> int:
        """How many draws to make next. An adapting step overrides this to set its windows."""
        return self.batch

    def setup_chain(self, rng: np.random.Generator, tune: int, draws: int) -> None:
        super().setup_chain(rng, tune, draws)
        self.tune_draws, self.total_draws, self.draws_made = tune, tune + draws, 0
        self._last: Point | None = None
        self._pending: Iterator[tuple[Point, Sequence[Stats]]] = iter(())

    def step(self, point: Point) -> tuple[Point, Sequence[Stats]]:
        draw = next(self._pending, None) if point is self._last or self._unmoved(point) else None
        if draw is None:
            self._pending = self._next_batch(point)
            draw = next(self._pending)
        self._last = draw[0]
        self.draws_made += 1
        return draw

    def _unmoved(self, point: Point) -> bool:
        last = self._last
        return last is not None and all(np.array_equal(point[name], last[name]) for name in last)

    def _next_batch(self, point: Point) -> Iterator[tuple[Point, Sequence[Stats]]]:
        start = self.disperse(point) if self.tune and self.draws_made == 0 else point
        remaining = (self.tune_draws if self.tune else self.total_draws) - self.draws_made
        values, stats = self.advance(start, max(1, min(self.batch_size(), remaining)))
        # PyMC needs scalars as arrays too.
        points = _rows({name: map(np.asarray, values[name]) for name in point})
        records = _rows({name: column.tolist() for name, column in stats.items()})
        return zip(points, zip(records, strict=True), strict=True)


def _rows(columns: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """A dict for each row, made as it is needed and with no Python code in between."""
    return map(dict, map(partial(zip, list(columns)), zip(*columns.values(), strict=True)))
