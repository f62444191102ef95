"""The default sampler's sweep, and one chain's use of it. Nothing here imports PyMC."""

from collections.abc import Sequence
from copy import deepcopy
from typing import NamedTuple

import numpy as np

from ...covariates import EFFECT
from ...sampling.kernels.compiling import kernel
from ...sampling.steps.moves import Move
from ..design import Design
from . import hamiltonian, regression, ridge, spikes
from .adaptation import Adaptation
from .hamiltonian import Tuning, Work
from .regression import Regression
from .target import Layout, Target, starting_state, target_of

# Each move's column among the rates of acceptance.
HAMILTONIAN, RIDGE, SPIKES, COVARIATES = range(4)
# The block that moves everything.
FUSED = "hamiltonian"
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
    state, effects = flat[: len(tuning.scale)], flat[len(tuning.scale) :]
    states, accepted = np.empty((draws, len(flat))), np.empty((draws, COVARIATES + 1))
    accepted.fill(0.0)
    if factors is not None:
        regression.expose(target.cells, factors, effects)
    # Not a plain False, for which numba would compile the move a second time.
    unmoved, last_ridge = draws < 0, work.ridge_acceptance
    for draw in range(draws):
        rates = accepted[draw]
        for _ in range(thin):
            if moved.by_trajectory:
                chance = hamiltonian.move(target, tuning, work, state, unmoved, rng)
                rates[HAMILTONIAN] += chance / thin
                unmoved = jumps is None and factors is None
            if len(moved.populations):
                if rng.random() < tuning.ridge_chance or np.isnan(last_ridge[0]):
                    last_ridge[0], unmoved = (
                        ridge.move(target, moved.populations, state, rng),
                        False,
                    )
                rates[RIDGE] += last_ridge[0] / thin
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


class Sweeper:
    """Metropolis-within-Gibbs on `names`: a Hamiltonian path, the ridge, and then the covariates.

    A path that moves alpha or mu takes their terms along. Each chain needs a shallow copy, on
    which it calls `begin`.
    """

    def __init__(
        self, design: Design, block: str, names: Sequence[str], has_offset: bool = False
    ) -> None:
        self.design, self.layout = design, Layout(design)
        has_factors = bool(design.covariates) or has_offset
        self.target, cell = target_of(design, has_factors)
        self._jumps = spikes.spikes_of(self.target)
        self.factors = regression.set_up(design, cell) if has_factors else None

        self._coordinates = np.zeros(self.layout.size, bool)
        for name in set(names) - {EFFECT}:
            self._coordinates[self.layout.places[name]] = True
        own = [k for k, each in enumerate(design.populations) if each.terms[0] in names]
        self._moved = Moved(bool(self._coordinates.any()), np.array(own, np.int64), EFFECT in names)

        path = Move(f"TunedStep: {block}", "a Hamiltonian path on normal scores", f"accept_{block}")
        newton = Move("TunedStep: covariates", "normal, about a Newton step", "accept_covariates")
        self.moves = {name: newton if name == EFFECT else path for name in names}
        # Each statistic's column among the rates of acceptance.
        self.columns = {
            each.stat: COVARIATES if each is newton else HAMILTONIAN for each in self.moves.values()
        }
        if block == FUSED:
            self.columns["accept_ridge"] = RIDGE
            self.columns |= {"accept_spikes": SPIKES} if self._jumps else {}

    def begin(self, rng: np.random.Generator) -> np.ndarray:
        """Forget any tuning, and return a random start."""
        state, effects = starting_state(self.design, rng), np.empty(0)
        self._work = Work.of(self.target)
        if self.factors:
            # The kernels write to these, and chains may run at once.
            self.target, self.factors = deepcopy(self.target), deepcopy(self.factors)
            effects = regression.starting_effects(self.factors, rng)
            self.factors.offset[:] = 0
            regression.expose(self.target.cells, self.factors, effects)
        self.adaptation = Adaptation(self.target, state, self._coordinates)
        return np.append(state, effects)

    def advance(
        self, flat: np.ndarray, draws: int, thin: int, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """As `sweeps`, which writes to `flat`."""
        how = self._jumps, self.factors, self._moved, self.adaptation.tuning, self._work
        return sweeps(self.target, *how, flat, draws, thin, rng)

    def adapt(self, states: np.ndarray, rates: np.ndarray) -> None:
        """Learn from one window of tuning."""
        if self._moved.by_trajectory:
            self.adaptation.learn(states[:, : self.layout.size], rates[:, HAMILTONIAN].mean())

    def batch_size(self, thin: int) -> int:
        """Short enough for Ctrl-C and the progress bar to answer."""
        return max(1, min(_LONGEST_BATCH, 2_000_000 // (thin * len(self.target.cells.count))))
