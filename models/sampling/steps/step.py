"""Thin adapters between PyMC's step protocol and our kernels."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pymc as pm
from pymc.step_methods import BlockedStep

from sportsbayes.data_io.errors import InputError

from .moves import Move

# Value-variable names (`sigma_log__`, `beta`) to values.
type Point = dict[str, np.ndarray]
type Stats = dict[str, Any]


class Step(BlockedStep):
    """A PyMC step over the free variables in `moves`, reporting the floats named in `stats`.

    By convention a block's acceptance rate is the statistic `accept_<block>`.
    """

    block: str

    def __new__(cls, *args: Any, **kwargs: Any) -> "Step":
        return object.__new__(cls)  # BlockedStep's own would split the step by variable.

    def __getnewargs_ex__(self) -> tuple[tuple[()], dict[str, Any]]:
        return (), {}

    def __init__(self, model: pm.Model, moves: Mapping[str, Move], stats: Sequence[str]) -> None:
        self.moves = dict(moves)
        self.vars = [model.rvs_to_values[model[name]] for name in moves]
        self.stats_dtypes = [dict.fromkeys(stats, np.float64)]
        self.stats_dtypes_shapes: dict[str, Any] = {name: (np.float64, []) for name in stats}
        self._model = model
        self._factor_count = self._count_factors()

    def setup_chain(self, rng: np.random.Generator, tune: int, draws: int) -> None:
        """Begin a chain. One instance serves every chain, so subclasses reset their state here."""
        if self._count_factors() != self._factor_count:
            raise InputError("The model has changed since its steps were made. Make them again.")
        super().setup_chain(rng, tune, draws)
        self.tune = tune > 0

    def _count_factors(self) -> int:
        return len(self._model.basic_RVs) + len(self._model.potentials)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.block}: {', '.join(self.moves)}>"


class KernelStep(Step):
    """A step made by a kernel, which can make many draws in one call.

    Calling a kernel costs more than a small model's draw, so a step that is `alone` makes draws
    in batches and hands them to PyMC one by one. If anything else moves the point, the rest of
    the batch is dropped.
    """

    # How many times the usual work goes into each draw.
    thin: int = 1

    def __init__(
        self, model: pm.Model, moves: Mapping[str, Move], stats: Mapping[str, int]
    ) -> None:
        """`stats` gives each statistic's column among the kernel's rates of acceptance."""
        super().__init__(model, moves, list(stats))
        self.alone, self._columns = len(moves) == len(model.free_RVs), stats

    @abstractmethod
    def disperse(self) -> Point:
        """A random start for its variables, so that R-hat compares chains from different places."""

    @abstractmethod
    def advance(self, point: Point, draws: int) -> tuple[np.ndarray, np.ndarray]:
        """The kernel's state and rates of acceptance, a row for each draw made from `point`."""

    @abstractmethod
    def points(self, states: np.ndarray) -> Point:
        """The variables that this step changes, with a row for each of `states`."""

    @abstractmethod
    def batch_size(self) -> int:
        """How many draws to make next: while tuning, the length of the next window."""

    @abstractmethod
    def adapt(self, states: np.ndarray, rates: np.ndarray) -> None:
        """Learn from one window of tuning."""

    def setup_chain(self, rng: np.random.Generator, tune: int, draws: int) -> None:
        super().setup_chain(rng, tune, draws)
        self.tune_draws, self.total_draws, self.draws_made = tune, tune + draws, 0
        self._last: Point | None = None
        self._pending: Iterator[tuple[Point, Sequence[Stats]]] = iter(())
        self._window: list[tuple[np.ndarray, np.ndarray]] = []
        self._window_end = 0

    def step(self, point: Point) -> tuple[Point, Sequence[Stats]]:
        unmoved = self.alone and (point is self._last or self._unmoved(point))
        draw = next(self._pending, None) if unmoved else None
        if draw is None:
            self._pending = self._next_batch(point)
            draw = next(self._pending)
        self._last = draw[0]
        self.draws_made += 1
        return draw if self.alone else (point | draw[0], draw[1])

    def _unmoved(self, point: Point) -> bool:
        last = self._last
        return last is not None and all(np.array_equal(point[name], last[name]) for name in last)

    def _next_batch(self, point: Point) -> Iterator[tuple[Point, Sequence[Stats]]]:
        """The next draws from `point`, with their statistics. It may also adapt."""
        start = point | self.disperse() if self.tune and self.draws_made == 0 else point
        remaining = (self.tune_draws if self.tune else self.total_draws) - self.draws_made
        size = min(self.batch_size(), remaining) if remaining > 0 else self.batch_size()
        states, rates = self.advance(start, size if self.alone else 1)
        if self.tune:
            self._note(states, rates, size)
        values = self.points(states)
        # In the point's own order, and with scalars as arrays too, as PyMC needs.
        points = _rows({name: map(np.asarray, values[name]) for name in point if name in values})
        records = _rows({name: rates[:, at].tolist() for name, at in self._columns.items()})
        return zip(points, zip(records, strict=True), strict=True)

    def _note(self, states: np.ndarray, rates: np.ndarray, window: int) -> None:
        if not self._window:
            self._window_end = self.draws_made + window
        self._window.append((states, rates))
        if self.draws_made + len(states) >= self._window_end:
            self.adapt(*map(np.concatenate, zip(*self._window, strict=True)))
            self._window = []


def _rows(columns: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """A dict for each row, made as it is needed and with no Python code in between."""
    return map(dict, map(partial(zip, list(columns)), zip(*columns.values(), strict=True)))
