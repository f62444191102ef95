"""The default sampler as PyMC steps: one for each of its blocks, or one for them all."""

from copy import copy

import numpy as np
import pymc as pm
from pymc.step_methods import BlockedStep

from ...covariates import EFFECT
from ...graph.evaluation import at_point
from ...graph.record import known_terms, record_of
from ...sampling.steps.step import KernelStep, Point
from ..design import Design
from .adaptation import window
from .sweep import FUSED, Sweeper


def tuned_steps(model: pm.Model, fused: bool) -> list[BlockedStep]:
    """Each population's terms, its alpha and mu, and the covariates' effects."""
    record = record_of(model)
    assert record
    design, offset = record.design, known_terms(model).offset
    blocks = {"covariates": [EFFECT]}
    for population in design.populations:
        blocks[f"{population.prefix}terms"] = list(population.terms)
        blocks[f"{population.prefix}alpha_mu"] = list(population.hyperpriors)
    blocks = {block: [n for n in names if n in design.free] for block, names in blocks.items()}
    blocks = {FUSED: design.free} if fused else blocks
    return [TunedStep(model, design, offset, *block) for block in blocks.items() if block[1]]


class TunedStep(KernelStep):
    """A `Sweeper` of `names`, given a user's `offset` to each log rate."""

    def __init__(
        self, model: pm.Model, design: Design, offset: object, block: str, names: list[str]
    ) -> None:
        self.block, self.sweeper = block, Sweeper(design, block, names, offset is not None)
        self.layout = self.sweeper.layout
        self._offset = None if offset is None else at_point(model, [offset])
        carried = (each.terms for each in design.populations if each.hyperpriors.keys() & names)
        self._changed = list(dict.fromkeys([*names, *(name for pair in carried for name in pair)]))
        super().__init__(model, self.sweeper.moves, self.sweeper.columns)

    def setup_chain(self, rng: np.random.Generator, tune: int, draws: int) -> None:
        super().setup_chain(rng, tune, draws)
        self.sweeper = copy(self.sweeper)
        self._start = self.sweeper.begin(self.rng)

    def disperse(self) -> Point:
        return self.layout.point(self._start, self.moves)

    def batch_size(self) -> int:
        if self.tune:
            return window(self.draws_made, self.tune_draws)
        return self.sweeper.batch_size(self.thin)

    def advance(self, point: Point, draws: int) -> tuple[np.ndarray, np.ndarray]:
        if self.sweeper.factors and self._offset:
            self.sweeper.factors.offset[:] = self._offset(point)[0].reshape(-1, 2).T.ravel()
        return self.sweeper.advance(self.layout.state(point), draws, self.thin, self.rng)

    def points(self, states: np.ndarray) -> Point:
        return self.layout.point(states, self._changed)

    def adapt(self, states: np.ndarray, rates: np.ndarray) -> None:
        self.sweeper.adapt(states, rates)
