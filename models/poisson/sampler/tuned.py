"""The default sampler: its sweep, its adaptation and the PyMC step that runs them."""

import math

import numpy as np
import pymc as pm

from ...sampling.compiling import kernel
from ...sampling.step import KernelStep, Point, Stats
from ..design import Design
from . import hamiltonian, ridge, spikes
from .density import cell_rates, likelihood_slopes, sum_by_term
from .hamiltonian import Tuning, Work
from .target import Layout, Target, starting_state, target_of

BLOCKS = ["accept_hamiltonian", "accept_ridge", "accept_spikes"]

_ACCEPTANCE = 0.91
# In posterior standard deviations. Past a quarter turn (1.57), successive draws anticorrelate.
_PATH_LENGTH = 2.8
_MOST_LEAPS = 100


@kernel
def sweeps(
    target: Target,
    jumps: spikes.Spikes | None,
    tuning: Tuning,
    work: Work,
    state: np.ndarray,
    draws: int,
    thin: int,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """`draws` states, `thin` sweeps apart, and the acceptance of `BLOCKS`. Writes to `state`."""
    states, accepted = np.empty((draws, len(state))), np.zeros((3, draws))
    for draw in range(draws):
        for _ in range(thin):
            accepted[0, draw] += hamiltonian.move(target, tuning, work, state, rng) / thin
            accepted[1, draw] += ridge.move(target, state, rng) / thin
            if jumps is not None:
                accepted[2, draw] += spikes.move(target, jumps, state, rng) / thin
        for i in range(len(state)):
            states[draw, i] = state[i]
    return states, accepted


class Adaptation:
    """Learns a chain's `Tuning` from its warm-up, forgetting the early part."""

    def __init__(self, target: Target, start: np.ndarray) -> None:
        self._target, self._count = target, len(start) - len(target.prior)
        self._history = start[None]
        self._step_size, self._windows = 0.3, 0
        self._hyper_spread = np.minimum(target.prior[:, 1], 1 / math.sqrt(2 * len(target.group)))
        self.tuning = self._tuning(start[None])

    def learn(self, states: np.ndarray, acceptance: float) -> None:
        """Take in one window's draws."""
        self._windows += 1
        # Rejections grow with the square of the step. The margin damps a lucky window.
        excess = (1 - acceptance + 0.05) / (1 - _ACCEPTANCE + 0.05)
        self._step_size /= excess ** (0.5 * min(1, 3 / self._windows))
        self._history = np.concatenate([self._history, states])
        recent = self._history[len(self._history) // 3 :]
        if self._windows > 2:
            seen = recent[:, self._count :].var(axis=0) * (self._target.prior[:, 1] > 0)
            trust = len(recent) / (len(recent) + 10)
            self._hyper_spread = np.sqrt(trust * seen + (1 - trust) * self._hyper_spread**2)
        self.tuning = self._tuning(recent)

    def _tuning(self, states: np.ndarray) -> Tuning:
        """Match each term's `a` and `b` to the likelihood's curvature and slope at the mean."""
        cells = self._target.cells
        terms = np.exp(states[:, : self._count]).mean(axis=0) + 1e-100
        precision = np.maximum(cells.exposure, 0) / cell_rates(cells, terms)
        a = terms**2 * sum_by_term(cells, precision, cells.coefficient**2, self._count)
        slopes = np.empty_like(terms)
        likelihood_slopes(cells, terms, np.empty((cells.parts, 2)), slopes)
        b = np.maximum(a / terms - slopes, 0)
        # Weak data do not rule out a term near zero, as `term**a` does, so they get less say.
        say = a / (a + 2)
        step = self._step_size * np.append(np.ones(self._count), self._hyper_spread)
        leaps = min(_PATH_LENGTH / self._step_size, float(_MOST_LEAPS))
        return Tuning(say * terms * (b + slopes), say * b, step, leaps)


class TunedStep(KernelStep):
    """Metropolis-within-Gibbs: a Hamiltonian block of every parameter, then the ridge."""

    batch = 500

    def __init__(self, design: Design, model: pm.Model) -> None:
        self._design, self._target, self._layout = design, target_of(design), Layout(design)
        self._jumps = spikes.spikes_of(self._target)
        self._blocks = BLOCKS if self._jumps else BLOCKS[:2]
        super().__init__(model, self._blocks)

    def setup_chain(self, rng: np.random.Generator, tune: int, draws: int) -> None:
        super().setup_chain(rng, tune, draws)
        self._start = starting_state(self._design, self.rng)
        self._adaptation = Adaptation(self._target, self._start)

    def disperse(self, point: Point) -> Point:
        return point | self._layout.point(self._start)

    def batch_size(self) -> int:
        if self.tune:
            return max(5, min(self.draws_made // 3, self.tune_draws // 6))
        # Short enough for Ctrl-C and the progress bar to answer.
        return max(1, min(self.batch, 2_000_000 // (self.thin * len(self._target.cells.count))))

    def advance(self, point: Point, draws: int) -> tuple[Point, Stats]:
        state, tuning = self._layout.state(point), self._adaptation.tuning
        work = Work.of(self._target)
        states, accepted = sweeps(
            self._target, self._jumps, tuning, work, state, draws, self.thin, self.rng
        )
        if self.tune:
            self._adaptation.learn(states, accepted[0].mean())
        return self._layout.point(states), dict(zip(self._blocks, accepted, strict=False))
