"""The tuned sampler as a PyMC step: it maps points to the kernels' state and adapts step sizes."""

import math

import numpy as np
import pymc as pm

from ...sampling.runs import one_blas_thread, variable_shape
from ...sampling.step import KernelStep, Point, Stats
from ..design import Design
from ..spec import SpatialPutting
from .problem import set_up
from .state import BLOCKS, EFFECTS, State, Tuning
from .sweep import run_sweeps

_TARGET_ACCEPTANCE = 0.6
_ADAPTATION_WINDOW = 10
_CENTRE_GAIN = 0.5
_NUMBERS_PER_BATCH = 100_000
_SCALES = ("sigma_beta", "sigma_hole", "sigma_player")
# PyMC holds these as logarithms, and the kernels as they are.
_POSITIVE = (*_SCALES, "sigma", "delta")
# The variable that each of BLOCKS needs.
_MOVED = (*EFFECTS, *_SCALES, "field", "sigma", "delta", "curve_level")


class PuttingGibbs(KernelStep):
    """Metropolis-within-Gibbs over the curve, beta, the effects, lambda, sigma and delta."""

    name = "putting_gibbs"

    def __init__(self, spec: SpatialPutting, design: Design, model: pm.Model) -> None:
        free = {rv.name for rv in model.free_RVs}
        with one_blas_thread():
            self.problem, mode = set_up(spec, design)
        self._blocks = {
            f"accept_{block}": position
            for position, (block, name) in enumerate(zip(BLOCKS, _MOVED, strict=True))
            if name in free or (block == "curve" and "nu" in free)
        }
        super().__init__(model, list(self._blocks))
        self._shapes = {name: variable_shape(model, name) for name in free}
        sizes = {"curve_level": 1, "curve_rise": len(mode) - 2, "nu": 1}
        sizes |= {name: self._size(name) for name in EFFECTS} | dict.fromkeys(_SCALES, 1)
        sizes |= {name: self._size(name) for name in ("field", "sigma", "delta")}
        stops = np.cumsum(list(sizes.values()))
        self._at = {
            name: slice(stop - size, stop)
            for (name, size), stop in zip(sizes.items(), stops, strict=True)
        }
        self._keys = {name: model.rvs_to_values[model[name]].name for name in sorted(free)}
        # The state where the model has no variable: a fixed curve, nu or sigma_beta.
        self._fixed = np.ones(stops[-1])
        self._fixed[: len(mode)] = mode
        if isinstance(spec.sigma_beta, float):
            self._fixed[self._at["sigma_beta"]] = spec.sigma_beta
        self.batch = max(_ADAPTATION_WINDOW, _NUMBERS_PER_BATCH // stops[-1])

    def setup_chain(self, rng: np.random.Generator, tune: int, draws: int) -> None:
        super().setup_chain(rng, tune, draws)
        self.tuning = Tuning(np.ones(len(BLOCKS)), self._view(np.zeros(len(self._fixed))))

    def batch_size(self) -> int:
        return _ADAPTATION_WINDOW if self.tune else self.batch

    def disperse(self, point: Point) -> Point:
        state = self.to_state(point)
        root = self.problem.curve.root
        state.theta[:] = self._fixed[: len(state.theta)] + self.rng.normal(0, 2, len(root)) @ root
        for name in _POSITIVE:
            if name in self._keys:
                values = state.flat[self._at[name]]
                values *= np.exp(self.rng.uniform(-1, 1, len(values)))
        return {key: values[0] for key, values in self._to_points(state.flat[None]).items()}

    def advance(self, point: Point, draws: int) -> tuple[Point, Stats]:
        with one_blas_thread():
            trace, acceptances = run_sweeps(
                self.rng, self.problem, self.to_state(point), self.tuning, draws, self.thin
            )
        rates = acceptances / self.thin
        if self.tune:
            self._adapt(trace, rates)
        return self._to_points(trace), {name: rates[:, at] for name, at in self._blocks.items()}

    def _adapt(self, trace: np.ndarray, rates: np.ndarray) -> None:
        steps, centre = self.tuning
        steps[:] = np.minimum(steps * np.exp(2 * (rates.mean(axis=0) - _TARGET_ACCEPTANCE)), 1)
        centre.flat[:] += _CENTRE_GAIN * (trace.mean(axis=0) - centre.flat)

    def to_state(self, point: Point) -> State:
        """A point of the model as the kernels' state."""
        flat, at = self._fixed.copy(), self._at
        for name, key in self._keys.items():
            flat[at[name]] = np.ravel(np.exp(point[key]) if name in _POSITIVE else point[key])
        return self._view(flat)

    def _view(self, flat: np.ndarray) -> State:
        at = self._at
        return State(
            flat=flat,
            theta=flat[: at["nu"].stop],
            effects=(flat[at["beta"]], flat[at["hole_effect"]], flat[at["player_effect"]]),
            scales=flat[at["sigma_beta"].start : at["sigma_player"].stop],
            field=flat[at["field"]],
            sigma=flat[at["sigma"]],
            delta=flat[at["delta"]],
        )

    def _to_points(self, trace: np.ndarray) -> Point:
        points = {}
        for name, key in self._keys.items():
            values = trace[:, self._at[name]].reshape(len(trace), *self._shapes[name])
            points[key] = np.log(values) if name in _POSITIVE else values
        return points

    def _size(self, name: str) -> int:
        return math.prod(self._shapes[name]) if name in self._shapes else 0
