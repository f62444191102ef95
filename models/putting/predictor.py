"""The log rate and the chance of each count under every draw. Arrays are (draw, putt)."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from ..covariates import EFFECT
from . import terms
from .design import Design
from .options import TOUR_NU
from .outcomes import DistanceModel

if TYPE_CHECKING:
    import pymc as pm
    import xarray as xr

    from .hooked import HookedCounts, HookedRates


class Predictor:
    """A fit's draws, put through the model's terms and then through a subclass's hooks."""

    def __init__(
        self, spec: Any, design: Design, posterior: xr.DataTree, model: Callable[[], pm.Model]
    ) -> None:
        self.spec, self.design, self._posterior, self._model = spec, design, posterior, model
        self.has: Callable[[str], bool] = set(posterior.data_vars).__contains__
        self.size = posterior.sizes["chain"] * posterior.sizes["draw"]
        self.terms = [term for term in design.terms if self.has(term.name) or term.scale is None]
        self.hook: HookedRates | None = None
        if spec.changed:
            from .hooked import hooked_rates

            self.hook = hooked_rates(spec, design, self.draws, model, self._whole_stock)

    def draws(self, name: str) -> np.ndarray:
        """A variable, with the chains joined along the first axis."""
        values = self._posterior.variables[name].values
        return values.reshape(self.size, *values.shape[2:])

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
    def counts(self) -> DistanceModel | HookedCounts:
        """The distribution of a putt's count, given its log rate."""
        if not self.spec.overrides("likelihood"):
            return self.distance_model
        from .hooked import HookedCounts

        return HookedCounts(self.spec, self.design, self.draws, self._model(), self.size)

    def by_putt(self, compute: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """`compute(putts)` for all the putts, a run at a time, joined along the last axis."""
        runs = self.distance_model.runs(np.arange(len(self.design.count)))
        return np.concatenate([compute(putts) for putts in runs], axis=-1)

    def log_rate(self, putts: np.ndarray, with_player: bool = True) -> np.ndarray:
        """The thesis's lambda for these rows of the data, or an average player's from there."""
        if self.hook:
            return (self.hook.own if with_player else self.hook.average)[:, putts].astype(float)
        return self._stock(putts, with_player)

    def player_effect(self, putts: np.ndarray) -> np.ndarray | float:
        """What it adds to the log rate that each putt was that player's."""
        if self.hook:
            return self.hook.own[:, putts] - self.hook.average[:, putts]
        own = [term for term in self.terms if term.name == "player_effect"]
        return sum(term.loading.of(putts).apply(self.flat(term)) for term in own)

    def by_distance(self, feet: np.ndarray) -> np.ndarray:
        """g: the log rate at an average spot, with a hook's terms at their average there."""
        g = self.distance_model.curve(feet)
        return g + self.hook.by_distance(feet) if self.hook else g

    def _stock(self, putts: np.ndarray, with_player: bool) -> np.ndarray:
        counted = [term for term in self.terms if with_player or term.name != "player_effect"]
        taken = {term.name: term.loading.of(putts).apply(self.flat(term)) for term in counted}
        curve = partial(self.distance_model.curve, self.design.feet[putts])
        return terms.log_rate(curve, counted, taken)

    def _whole_stock(self, with_player: bool) -> np.ndarray:
        return self.by_putt(lambda putts: self._stock(putts, with_player).astype(np.float32))
