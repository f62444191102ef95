"""The default sampler: its sweep, and PyMC steps for each of its blocks or for them all."""

from copy import deepcopy
from typing import NamedTuple

import numpy as np
import pymc as pm
from pymc.step_methods import BlockedStep

from ...covariates import EFFECT
from ...graph.evaluation import at_point
from ...graph.record import known_terms, record_of
from ...sampling.compiling import kernel
from ...sampling.step import KernelStep, Move, Point
from ..design import Design
from . import hamiltonian, regression, ridge, spikes
from .adaptation import Adaptation
from .hamiltonian import Tuning, Work
from .regression import Regression
from .target import Layout, Target, starting_state, target_of

# Each move's column among the rates of acceptance.
HAMILTONIAN, RIDGE, SPIKES, COVARIATES = range(4)
_LONGEST_BATCH = 500


class Moved(NamedTuple):
    """What a sweep moves: anything by a trajectory, whose terms, and the covariates' effects."""

    by_trajectory: bool
    populations: np.ndarray
    effects: bool


@kernel
def sweeps(
    target: Target,
    jumps: spikes.Spikes | None,
    factors: Regression | None,
    moved: Moved,
    tuning: Tuning,
    work: Work,
    flat: np.ndarray,
    draws: int,
    thin: int,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """`draws` rows like `flat`, `thin` sweeps apart, and each move's acceptance.

    Writes to `flat`, which is the state and then the covariates' effects.
    """
    state, effects = flat[: len(tuning.step)], flat[len(tuning.step) :]
    states, accepted = np.empty((draws, len(flat))), np.zeros((draws, COVARIATES + 1))
    if factors is not None:
        regression.expose(target.cells, factors, effects)
    for draw in range(draws):
        rates = accepted[draw]
        for _ in range(thin):
            if moved.by_trajectory:
                rates[HAMILTONIAN] += hamiltonian.move(target, tuning, work, state, rng) / thin
            if len(moved.populations):
                rates[RIDGE] += ridge.move(target, moved.populations, state, rng) / thin
                if jumps is not None:
                    rates[SPIKES] += (
                        spikes.move(target, jumps, moved.populations, state, rng) / thin
                    )
            if factors is not None:  # noqa: SIM102 (numba settles this test while compiling)
                if moved.effects:
                    rates[COVARIATES] += (
                        regression.move(target, factors, state, effects, rng) / thin
                    )
        for i in range(len(flat)):
            states[draw, i] = flat[i]
    return states, accepted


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
    blocks = {"hamiltonian": design.free} if fused else blocks
    return [TunedStep(model, design, offset, *block) for block in blocks.items() if block[1]]


class TunedStep(KernelStep):
    """Metropolis-within-Gibbs on `names`: a Hamiltonian path, the ridge, and then the covariates.

    A path that moves alpha or mu takes their terms along.
    """

    def __init__(
        self, model: pm.Model, design: Design, offset: object, block: str, names: list[str]
    ) -> None:
        self.block, self._design, self.layout = block, design, Layout(design)
        has_factors = bool(design.covariates) or offset is not None
        self.target, cell = target_of(design, has_factors)
        self._jumps = spikes.spikes_of(self.target)
        self._factors = regression.set_up(design, cell) if has_factors else None
        self._offset = None if offset is None else at_point(model, [offset])

        self._coordinates = np.zeros(self.layout.size, bool)
        for name in set(names) - {EFFECT}:
            self._coordinates[self.layout.places[name]] = True
        own = [k for k, each in enumerate(design.populations) if each.terms[0] in names]
        self._moved = Moved(bool(self._coordinates.any()), np.array(own, np.int64), EFFECT in names)
        carried = (each.terms for each in design.populations if each.hyperpriors.keys() & names)
        self._changed = list(dict.fromkeys([*names, *(name for pair in carried for name in pair)]))

        path = Move(f"TunedStep: {block}", "a Hamiltonian path on normal scores", f"accept_{block}")
        newton = Move("TunedStep: covariates", "normal, about a Newton step", "accept_covariates")
        moves = {name: newton if name == EFFECT else path for name in names}
        stats = {
            each.stat: COVARIATES if each is newton else HAMILTONIAN for each in moves.values()
        }
        if block == "hamiltonian":
            stats |= {"accept_ridge": RIDGE} | ({"accept_spikes": SPIKES} if self._jumps else {})
        super().__init__(model, moves, stats)

    def setup_chain(self, rng: np.random.Generator, tune: int, draws: int) -> None:
        super().setup_chain(rng, tune, draws)
        state, effects = starting_state(self._design, self.rng), np.empty(0)
        self._work = Work.of(self.target)
        if self._factors:
            # The kernels write to these, and chains may run at once.
            self.target, self._factors = deepcopy(self.target), deepcopy(self._factors)
            effects = regression.starting_effects(self._factors, self.rng)
            self._factors.offset[:] = 0
            regression.expose(self.target.cells, self._factors, effects)
        self._start = np.append(state, effects)
        self.adaptation = Adaptation(self.target, state, self._coordinates)

    def disperse(self) -> Point:
        return self.layout.point(self._start, self.moves)

    def batch_size(self) -> int:
        if self.tune:
            return max(5, min(self.draws_made // 3, self.tune_draws // 6))
        # Short enough for Ctrl-C and the progress bar to answer.
        return max(1, min(_LONGEST_BATCH, 2_000_000 // (self.thin * len(self.target.cells.count))))

    def advance(self, point: Point, draws: int) -> tuple[np.ndarray, np.ndarray]:
        if self._factors and self._offset:
            self._factors.offset[:] = self._offset(point)[0].reshape(-1, 2).T.ravel()
        how = self._jumps, self._factors, self._moved, self.adaptation.tuning, self._work
        return sweeps(self.target, *how, self.layout.state(point), draws, self.thin, self.rng)

    def points(self, states: np.ndarray) -> Point:
        return self.layout.point(states, self._changed)

    def adapt(self, states: np.ndarray, rates: np.ndarray) -> None:
        if self._moved.by_trajectory:
            self.adaptation.learn(states[:, : self.layout.size], rates[:, HAMILTONIAN].mean())
