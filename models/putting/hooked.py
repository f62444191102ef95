"""What a subclass's hooks make of a fit's draws. Arrays are (draw, putt)."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np
import pymc as pm

from ..graph.densities import Draws
from ..graph.hooks import HookedLikelihood, HookedPredictor, draw_counts, require_hooks
from .declaration import rehearsal
from .design import Design

_PLAYER = ["player", "player_id"]
# Where a hook reads the player, an average player is the mean over this many reshuffles.
_RESHUFFLES = 16

# The stock log rate of every putt, with or without its player's effect.
type Stock = Callable[[bool], np.ndarray]


def hooked_rates(
    spec: Any, design: Design, draws: Draws, model: Callable[[], pm.Model], stock: Stock
) -> "HookedRates | None":
    """None if the log rate is the stock one. Refuses a model that the hooks do not describe."""
    require_hooks(spec, model)
    return HookedRates(spec, design, draws, stock) if spec.overrides("log_rate") else None


class HookedRates:
    """The log rates that a subclass's `log_rate` gives."""

    def __init__(self, spec: Any, design: Design, draws: Draws, stock: Stock) -> None:
        rehearse = partial(rehearsal, spec, design, spec.log_rate)
        self._hook = HookedPredictor("log_rate", rehearse, design.table, draws)
        self._design, self._knots, self._stock = design, spec.curve.feet, stock

    def at(self, spots: Any, stock: np.ndarray) -> np.ndarray:
        """At the rows of a table, given their stock log rates."""
        return self._hook.on(spots)(stock, np.arange(len(stock)))

    @cached_property
    def own(self) -> np.ndarray:
        """Of each putt in the data."""
        return self._fitted(self._stock(True))

    @cached_property
    def average(self) -> np.ndarray:
        """The same without the stock player effect, nor any that the hook has of its own."""
        stock = self._stock(False)
        if not self._hook.reads(_PLAYER):
            return self._fitted(stock)
        rng, table, average = np.random.default_rng(0), self._design.table, np.zeros_like(stock)
        for _ in range(_RESHUFFLES):
            others = table[_PLAYER].iloc[rng.permutation(len(table))].set_axis(table.index)
            average += self.at(table.assign(**others), stock) / _RESHUFFLES
        return average

    def by_distance(self, feet: np.ndarray) -> np.ndarray:
        """What the hook adds, on average, at each distance."""
        return self._by_knot @ self._knot_weights(feet).T

    def _fitted(self, stock: np.ndarray) -> np.ndarray:
        return self._hook.fitted(stock, np.arange(len(stock))).astype(np.float32)

    @cached_property
    def _by_knot(self) -> np.ndarray:
        """(draw, knot): what the hook adds, smoothed over distance by penalised least squares."""
        weights = self._knot_weights(self._design.feet)
        differences = np.diff(np.eye(weights.shape[1]), axis=0)
        added = (self.average - self._stock(False)) @ weights
        return np.linalg.solve(weights.T @ weights + 0.1 * differences.T @ differences, added.T).T

    def _knot_weights(self, feet: np.ndarray) -> np.ndarray:
        """(putt, knot): linear interpolation in log distance."""
        places, knots = np.log(np.maximum(feet, 1e-3)), np.log(self._knots)
        return np.column_stack([np.interp(places, knots, unit) for unit in np.eye(len(knots))])


class HookedCounts:
    """`DistanceModel`'s methods for counts, under a subclass's likelihood.

    That may allow more than `max_putts`, and then the last chance is of that many or more.
    """

    def __init__(self, spec: Any, design: Design, draws: Draws, model: pm.Model, size: int) -> None:
        rehearsed = rehearsal(spec, design, spec.log_rate, design.table)
        self._likelihood = HookedLikelihood(spec.likelihood, rehearsed, model, 1, draws)
        self._draws, self._last = np.arange(size), spec.max_putts - 1

    def _every_chance(self, log_rate: np.ndarray) -> np.ndarray:
        return self._likelihood.chances(np.exp(log_rate)[..., None], self._draws)[..., 0]

    def chances(self, log_rate: np.ndarray) -> np.ndarray:
        return np.add.reduceat(self._every_chance(log_rate), np.arange(self._last + 1))

    def moments(self, log_rate: np.ndarray, orders: int = 2) -> np.ndarray:
        chances = self._every_chance(log_rate)
        powers = np.arange(1.0, len(chances) + 1) ** np.arange(1, orders + 1)[:, None]
        return np.tensordot(powers, chances, 1)

    def expected_putts(self, log_rate: np.ndarray) -> np.ndarray:
        return self.moments(log_rate, orders=1)[0]

    def putts_and_holing(self, log_rate: np.ndarray) -> np.ndarray:
        return np.array([self.expected_putts(log_rate), self.chances(log_rate)[0]])

    def log_likelihood(self, count: np.ndarray, log_rate: np.ndarray) -> np.ndarray:
        rates = np.exp(log_rate)[..., None]
        return self._likelihood.log_likelihood(count[:, None], rates, self._draws)[..., 0]

    def replicate(self, rng: np.random.Generator, log_rate: np.ndarray) -> np.ndarray:
        return draw_counts(self._every_chance(log_rate), rng.random(log_rate.shape))
