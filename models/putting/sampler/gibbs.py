"""The tuned sampler as PyMC steps: one for each block, or one for them all."""

from copy import copy

import numpy as np
import pymc as pm
from pymc.step_methods import BlockedStep

from ...graph.evaluation import at_point, starting_point
from ...graph.record import Known, Record, known_terms, record_of
from ...sampling.steps.step import KernelStep, Point
from ..terms import FIELD
from .layout import LOGGED, Layout
from .problem import kernel_order, set_up
from .sweeper import ADAPTATION_WINDOW, Sweeper


def gibbs_steps(model: pm.Model, fused: bool) -> list[BlockedStep]:
    """Steps for the terms of `model` that the kernels are known to compute."""
    record, known = record_of(model), known_terms(model)
    assert record
    points = _Points(model, record, known)
    layout, offset = points.layout, np.zeros(len(record.rows))
    if known.offset is not None:
        offset = points.read(starting_point(model), layout.blank)[1]
    shared = set_up(record.options, record.design, offset, FIELD in known.terms)
    blocks = layout.blocks(points.keys)
    groups = [blocks] if fused else [[block] for block in blocks]
    return [PuttingGibbs(model, points, Sweeper(layout, shared, group)) for group in groups]


class _Points:
    """Converts between PyMC's points and the kernels' states.

    A variable that kernels move is read straight from a point. The rest of the state, and the
    offset, come from the model's own graph.
    """

    def __init__(self, model: pm.Model, record: Record, known: Known) -> None:
        self.layout = Layout(record.options, record.design)
        self._order = kernel_order(record.design)
        ours = [rv for term in sorted(known.terms) for rv in record.terms[term]]
        self.keys = {rv.name: model.rvs_to_values[rv].name for rv in ours}
        self._given = [
            name for name in self.layout.at if name in record.declared.keys() - self.keys
        ]
        outputs = [record.declared[name] for name in self._given]
        self._has_offset = known.offset is not None
        outputs += [known.offset] * self._has_offset
        self._from_graph = at_point(model, outputs) if outputs else None

    def read(self, point: Point, blank: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The state at `point`, and each putt's offset."""
        at, logged = self.layout.at, self.layout.scale_priors
        flat, given = blank.copy(), self._from_graph(point) if self._from_graph else []
        for name, key in self.keys.items():
            flat[at[name]] = (np.exp(point[key]) if name in logged else point[key]).ravel()
        for name, value in zip(self._given, given, strict=False):
            flat[at[name]] = np.ravel(np.log(value) if name in LOGGED else value)
        return flat, given[-1][self._order] if self._has_offset else np.zeros(len(self._order))

    def of(self, states: np.ndarray, names: list[str]) -> Point:
        """The variables `names` in each row of `states`, on PyMC's scales."""
        held = {name: self.layout.held(states, name) for name in names}
        return {
            self.keys[name]: np.log(values) if name in self.layout.scale_priors else values
            for name, values in held.items()
        }


class PuttingGibbs(KernelStep):
    """A `Sweeper`, given whatever else the model has."""

    name = "putting_gibbs"

    def __init__(self, model: pm.Model, points: _Points, sweeper: Sweeper) -> None:
        super().__init__(model, sweeper.moves, sweeper.columns)
        self.block = ", ".join(stat.removeprefix("accept_") for stat in sweeper.columns)
        self.sweeper, self._points = sweeper, points

    def setup_chain(self, rng: np.random.Generator, tune: int, draws: int) -> None:
        super().setup_chain(rng, tune, draws)
        self.sweeper = copy(self.sweeper)
        self.sweeper.begin(self.rng)

    def batch_size(self) -> int:
        return ADAPTATION_WINDOW if self.tune else self.sweeper.batch_size

    def disperse(self) -> Point:
        start = self._points.of(self.sweeper.disperse()[None], list(self.moves))
        return {key: rows[0] for key, rows in start.items()}

    def state_at(self, point: Point) -> np.ndarray:
        """The kernels' state. It also brings their offset up to date."""
        flat, self.sweeper.problem.putts.offset[:] = self._points.read(point, self.sweeper.blank)
        return flat

    def advance(self, point: Point, draws: int) -> tuple[np.ndarray, np.ndarray]:
        return self.sweeper.advance(self.state_at(point), draws, self.thin)

    def points(self, states: np.ndarray) -> Point:
        return self._points.of(states, self.sweeper.changed)

    def adapt(self, states: np.ndarray, rates: np.ndarray) -> None:
        self.sweeper.adapt(states, rates)
