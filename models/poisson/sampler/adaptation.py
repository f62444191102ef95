"""Tuning the Hamiltonian move, apart from the kernels that make it."""

import math

import numpy as np

from ...sampling.kernels.compiling import kernel
from ...sampling.kernels.prior_density import SD
from .density import TINY, likelihood_slopes
from .hamiltonian import Tuning
from .target import Cells, Target

_ACCEPTANCE = 0.91
# In posterior standard deviations. Past a quarter turn (1.57), successive draws anticorrelate,
# which helps means. Near half a turn they would repeat their distance, which hurts tails.
_PATH_LENGTH = 2.3
# How many draws the hyperparameters' spread is worth: as first guessed, and from an earlier fit.
_FIRST_GUESS, _EARLIER_FIT = 10, 60
_SETTLED_WINDOWS = 8
_LEAST_RIDGE_CHANCE, _LONG_RIDGE = 0.05, 4
_MOST_LEAPFROG_STEPS, _LONGEST_STEP = 100, 1.1


def window(made: int, tune: int) -> int:
    """How many draws to make before learning again, after `made` of the `tune` in all."""
    return max(6, min(made // 2, tune // 4))


class Adaptation:
    """Learns a chain's `Tuning` from its warm-up, forgetting the early part."""

    def __init__(self, target: Target, start: np.ndarray, moved: np.ndarray) -> None:
        """`moved` says which coordinates of the state this chain's trajectories change."""
        self._moved = moved
        self._target, self._count = target, len(start) - len(target.prior)
        self._history = start[None].copy()
        self._guess_weight = _FIRST_GUESS
        self._step_size, self._windows = 0.4, 0
        self._hyper_spread = np.minimum(target.prior[:, SD], 1 / math.sqrt(2 * len(target.group)))
        self.tuning = self._tuning(start[None])

    def resume(self, earlier: "Adaptation", start: np.ndarray) -> None:
        """Go on from what was learnt of a similar posterior, with the chain now at `start`."""
        self._step_size, self._hyper_spread = earlier._step_size, earlier._hyper_spread
        self._windows, self._guess_weight = _SETTLED_WINDOWS, _EARLIER_FIT
        self._history = start[None].copy()
        self.tuning = self._tuning(self._history)

    def learn(self, states: np.ndarray, acceptance: float) -> None:
        """Take in one window's draws."""
        self._windows += 1
        # Rejections grow with the square of the step. The margin damps a lucky window.
        excess = (1 - acceptance + 0.05) / (1 - _ACCEPTANCE + 0.05)
        self._step_size /= excess ** (0.5 * min(1, 3 / self._windows))
        self._step_size = min(self._step_size, _LONGEST_STEP)
        self._history = np.concatenate([self._history, states])
        recent = self._history[len(self._history) // 3 :]
        if self._windows > 2:
            seen = recent[:, self._count :].var(axis=0) * (self._target.prior[:, SD] > 0)
            trust = len(recent) / (len(recent) + self._guess_weight)
            self._hyper_spread = np.sqrt(trust * seen + (1 - trust) * self._hyper_spread**2)
        self.tuning = self._tuning(recent)

    def _tuning(self, states: np.ndarray) -> Tuning:
        terms = np.exp(states[:, : self._count]).mean(axis=0) + 1e-100
        a, b = _matched_gammas(self._target.cells, terms)
        scale = self._moved * np.append(np.ones(self._count), self._hyper_spread)
        leapfrog_steps = min(_PATH_LENGTH / self._step_size, float(_MOST_LEAPFROG_STEPS))
        # The ridge is about sqrt(1 + a / alpha) sds long, and a path crosses a short one itself.
        alphas = np.exp(states[:, self._count :: 2].mean(axis=0))
        squared_length = (a.reshape(len(alphas), -1).max(axis=1) / alphas).max()
        ridge_chance = min(_LEAST_RIDGE_CHANCE + (squared_length / _LONG_RIDGE**2) ** 2, 1.0)
        return Tuning(a, b, scale, self._step_size, leapfrog_steps, float(ridge_chance))


@kernel
def _matched_gammas(cells: Cells, terms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each term's `a` and `b`, which match the likelihood's curvature and slope at `terms`."""
    a, b, parts = np.empty(len(terms)), np.empty(len(terms)), np.empty((cells.parts, 2))
    likelihood_slopes(cells, terms, parts, b)
    by_part = np.empty(cells.parts)
    by_part.fill(0.0)
    a.fill(0.0)
    for c in range(len(cells.first)):
        first, second = cells.first[c], cells.second[c]
        precision = max(cells.exposure[c], 0) / max(parts[first, 0] + parts[second, 0], TINY)
        by_part[first] += precision
        by_part[second] += precision
    for e in range(len(cells.part)):
        a[cells.term[e]] += (cells.coefficient[e] * terms[cells.term[e]]) ** 2 * by_part[
            cells.part[e]
        ]
    for i in range(len(terms)):
        slope, rate = b[i], max(a[i] / terms[i] - b[i], 0)
        # Weak data do not rule out a term near zero, as `term**a` does, so they count for less.
        shrinkage_weight = a[i] / (a[i] + 2)
        a[i], b[i] = shrinkage_weight * terms[i] * (rate + slope), shrinkage_weight * rate
    return a, b
