"""The log rate and the chance of each count under every draw. Arrays are (draw, putt)."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np
import pymc as pm

from ..covariates import EFFECT
from ..graph.densities import Draws
from ..graph.hooks import HookedLikelihood, HookedPredictor, draw_counts, require_hooks
from . import declaration, terms
from .design import Design
from .options import TOUR_NU
from .outcomes import DistanceModel

_PLAYER = ["player", "player_id"]
# Where a hook reads the player, an average player is the mean over this many reshuffles.
_RESHUFFLES = 16


class Predictor:
    """A fit's draws, put through the model's terms and then through a subclass's hooks."""

    def __init__(
        self,
        spec: Any,
        design: Design,
        draws: Draws,
        variables: Any,
        model: Callable[[], pm.Model],
    ) -> None:
        require_hooks(spec, model)
        self.spec, self.design, self.draws, self._model = spec, design, draws, model
        self.has: Callable[[str], bool] = variables.data_vars.__contains__
        self.size = variables.sizes["chain"] * variables.sizes["draw"]
        self.terms = [term for term in design.terms if self.has(term.name) or term.scale is None]
        self._rehearsal = partial(declaration.rehearsal, spec, design, spec.log_rate)
        self.hook = None
        if spec.overrides("log_rate"):
            self.hook = HookedPredictor("log_rate", self._rehearsal, design.table, draws)

    def values(self, name: str, fixed: Any = 0.0) -> np.ndarray:
        """A variable's draws or, where the model has the number `fixed`, that in every draw."""
        if self.has(name):
            return self.draws(name)
        return np.full(self.size, fixed if isinstance(fixed, float) else 0.0)

    def flat(self, term: terms.Term) -> np.ndarray:
        """(draw, member): a term's values, as its loading takes them."""
        values = self.values(term.name, term.prior).reshape(self.size, -1)
        return (
            np.broadcast_to(values, (self.size, len(term.loading.member)))
            if term.name == EFFECT
            else values
        )

    @cached_property
    def distance_model(self) -> DistanceModel:
        """The stock curve and nu."""
        spec = self.spec
        nu = spec.nu if isinstance(spec.nu, float) else TOUR_NU
        learned = {"level": "curve_level", "rises": "curve_rise", "nu": "nu"}
        draws: dict[str, Any] = {
            part: np.array(self.draws(name), float, order="C")
            for part, name in learned.items()
            if self.has(name)
        }
        return DistanceModel.fixed(spec.curve, nu, spec.max_putts, self.size)._replace(**draws)

    @cached_property
    def counts(self) -> "DistanceModel | HookedCounts":
        """The distribution of a putt's count, given its log rate."""
        if not self.spec.overrides("likelihood"):
            return self.distance_model
        rehearsal = self._rehearsal(self.design.table)
        likelihood = HookedLikelihood(self.spec.likelihood, rehearsal, self._model(), 1, self.draws)
        return HookedCounts(likelihood, np.arange(self.size), self.spec.max_putts)

    def by_putt(self, compute: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """`compute(putts)` for all the putts, a run at a time, joined along the last axis."""
        runs = self.distance_model.runs(np.arange(len(self.design.count)))
        return np.concatenate([compute(putts) for putts in runs], axis=-1)

    def log_rate(self, putts: np.ndarray, with_player: bool = True) -> np.ndarray:
        """The thesis's lambda for these rows of the data, or an average player's from there."""
        if self.hook:
            return (self._hooked if with_player else self._hooked_average)[:, putts].astype(float)
        return self._stock(putts, with_player)

    def player_effect(self, putts: np.ndarray) -> np.ndarray | float:
        """What it adds to the log rate that each putt was that player's."""
        if self.hook:
            return self._hooked[:, putts] - self._hooked_average[:, putts]
        own = [term for term in self.terms if term.name == "player_effect"]
        return sum(term.loading.of(putts).apply(self.flat(term)) for term in own)

    def by_distance(self, feet: np.ndarray) -> np.ndarray:
        """g: the log rate at an average spot, with a hook's terms at their average there."""
        g = self.distance_model.curve(feet)
        return g + self._hook_by_knot @ self._knot_weights(feet).T if self.hook else g

    def _stock(self, putts: np.ndarray, with_player: bool) -> np.ndarray:
        counted = [term for term in self.terms if with_player or term.name != "player_effect"]
        taken = {term.name: term.loading.of(putts).apply(self.flat(term)) for term in counted}
        curve = partial(self.distance_model.curve, self.design.feet[putts])
        return terms.log_rate(curve, counted, taken)

    def _whole_stock(self, with_player: bool) -> np.ndarray:
        return self.by_putt(lambda putts: self._stock(putts, with_player).astype(np.float32))

    @cached_property
    def _hooked(self) -> np.ndarray:
        assert self.hook
        return self.hook.fitted(self._whole_stock(True), np.arange(self.size)).astype(np.float32)

    @cached_property
    def _hooked_average(self) -> np.ndarray:
        """Without the stock player effect, nor any that the hook has of its own."""
        assert self.hook
        stock, every = self._whole_stock(False), np.arange(self.size)
        if not self.hook.reads(_PLAYER):
            return self.hook.fitted(stock, every).astype(np.float32)
        rng, table, average = np.random.default_rng(0), self.design.table, np.zeros_like(stock)
        for _ in range(_RESHUFFLES):
            others = table[_PLAYER].iloc[rng.permutation(len(table))].set_axis(table.index)
            average += self.hook.on(table.assign(**others))(stock, every) / _RESHUFFLES
        return average

    @cached_property
    def _hook_by_knot(self) -> np.ndarray:
        """(draw, knot): what the hook adds, smoothed over distance by penalised least squares."""
        weights = self._knot_weights(self.design.feet)
        differences = np.diff(np.eye(weights.shape[1]), axis=0)
        added = (self._hooked_average - self._whole_stock(False)) @ weights
        return np.linalg.solve(weights.T @ weights + 0.1 * differences.T @ differences, added.T).T

    def _knot_weights(self, feet: np.ndarray) -> np.ndarray:
        """(putt, knot): linear interpolation in log distance."""
        places, knots = np.log(np.maximum(feet, 1e-3)), np.log(self.spec.curve.feet)
        return np.column_stack([np.interp(places, knots, unit) for unit in np.eye(len(knots))])


class HookedCounts:
    """`DistanceModel`'s methods for counts, under a subclass's likelihood.

    That may allow more than `max_putts`, and then the last chance is of that many or more.
    """

    def __init__(self, likelihood: HookedLikelihood, draws: np.ndarray, max_putts: int) -> None:
        self._likelihood, self._draws, self._last = likelihood, draws, max_putts - 1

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

    def log_likelihood(self, count: np.ndarray, log_rate: np.ndarray) -> np.ndarray:
        rates = np.exp(log_rate)[..., None]
        return self._likelihood.log_likelihood(count[:, None], rates, self._draws)[..., 0]

    def replicate(self, rng: np.random.Generator, log_rate: np.ndarray) -> np.ndarray:
        return draw_counts(self._every_chance(log_rate), rng.random(log_rate.shape))
