"""Tuning the Hamiltonian move, apart from the kernels that make it."""

import math

import numpy as np

from ...sampling.prior_density import SD
from .density import cell_rates, likelihood_slopes, sum_by_term
from .hamiltonian import Tuning
from .target import Target

_ACCEPTANCE = 0.91
# In posterior standard deviations. Past a quarter turn (1.57), successive draws anticorrelate.
_PATH_LENGTH = 2.8
_MOST_LEAPFROG_STEPS = 100


class Adaptation:
    """Learns a chain's `Tuning` from its warm-up, forgetting the early part."""

    def __init__(self, target: Target, start: np.ndarray, moved: np.ndarray) -> None:
        """`moved` says which coordinates of the state this chain's trajectories change."""
        self._moved = moved
        self._target, self._count = target, len(start) - len(target.prior)
        self._history = start[None]
        self._step_size, self._windows = 0.3, 0
        self._hyper_spread = np.minimum(target.prior[:, SD], 1 / math.sqrt(2 * len(target.group)))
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
            seen = recent[:, self._count :].var(axis=0) * (self._target.prior[:, SD] > 0)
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
        # Weak data do not rule out a term near zero, as `term**a` does, so they count for less.
        shrinkage_weight = a / (a + 2)
        step = self._step_size * self._moved * np.append(np.ones(self._count), self._hyper_spread)
        leapfrog_steps = min(_PATH_LENGTH / self._step_size, float(_MOST_LEAPFROG_STEPS))
        return Tuning(
            shrinkage_weight * terms * (b + slopes), shrinkage_weight * b, step, leapfrog_steps
        )
