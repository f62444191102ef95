"""Metropolis moves of a few scalars, from a Student t that is fitted to their density."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

# It takes several points at once, as rows.
type LogDensity = Callable[[np.ndarray], np.ndarray]

_FREEDOM = 6
_WIDENING = 1.3
_BATCHES, _PRIOR_DRAWS = 4, 5
# The difference that measures curvature, and the least curvature believed, on the log scale.
_NUDGE, _LEAST_CURVATURE = 0.02, 0.5


@dataclass(frozen=True)
class Proposal:
    """`centre + root @ z`, for a standard multivariate t `z`."""

    centre: np.ndarray
    root: np.ndarray

    @classmethod
    def at_mode(cls, log_density: LogDensity, start: np.ndarray) -> Proposal:
        """Laplace's approximation, a little widened."""
        options = {"xatol": 2e-3, "fatol": 0.02, "initial_simplex": _simplex(start)}
        mode = minimize(
            lambda x: -log_density(x[None])[0], start, method="Nelder-Mead", options=options
        ).x
        steps, curvature = _NUDGE * np.eye(len(mode)), np.zeros((len(mode),) * 2)
        for i, j in combinations_with_replacement(range(len(mode)), 2):
            along, across = steps[i] + steps[j], steps[i] - steps[j]
            corners = log_density(mode + np.array([across, -across, along, -along]))
            with np.errstate(invalid="ignore"):
                rise = corners[:2].sum() - corners[2:].sum()
            curvature[i, j] = curvature[j, i] = rise / (2 * _NUDGE) ** 2
        # A mode at the edge of a prior's support has no curvature to measure.
        if not np.isfinite(curvature).all():
            curvature = np.diag(np.nan_to_num(curvature.diagonal(), nan=25, posinf=25, neginf=25))
        values, vectors = np.linalg.eigh(curvature)
        return cls(mode, _WIDENING * vectors / np.sqrt(np.maximum(values, _LEAST_CURVATURE)))

    def matched(
        self, conditionals: Iterable[LogDensity], batch: int, rng: np.random.Generator
    ) -> Proposal:
        """With the mean and covariance of the `conditionals`' mixture, by importance sampling.

        A mode's curvature misses how the mode moves with the other variables, and the long lower
        tail of a scale that the data can hardly tell from 0.
        """
        samples, shares = [], []
        for log_density in conditionals:
            batches = [self.draws(batch, rng) for _ in range(_BATCHES)]
            samples.append(np.vstack(batches))
            heights = np.concatenate([*map(log_density, batches)]) - self.log_density(samples[-1])
            shares.append(softmax(np.nan_to_num(heights)))
        points, weights = np.vstack(samples), np.concatenate(shares) / len(shares)
        # The present proposal counts as a few draws, so that the covariance is never singular.
        trust = 1 / (1 + _PRIOR_DRAWS * (weights @ weights))
        centre = weights @ points
        covariance = trust * (points - centre).T * weights @ (points - centre)
        return Proposal(
            centre, np.linalg.cholesky(covariance + (1 - trust) * self.root @ self.root.T)
        )

    def draws(self, count: int, rng: np.random.Generator) -> np.ndarray:
        z = rng.standard_normal((count, len(self.centre)))
        return (
            self.centre + z / np.sqrt(rng.chisquare(_FREEDOM, (count, 1)) / _FREEDOM) @ self.root.T
        )

    def log_density(self, points: np.ndarray) -> np.ndarray:
        z = np.linalg.solve(self.root, (points - self.centre).T)
        return -(_FREEDOM + len(z)) / 2 * np.log1p((z**2).sum(axis=0) / _FREEDOM)

    def move(
        self, point: np.ndarray, log_density: LogDensity, steps: int, rng: np.random.Generator
    ) -> tuple[np.ndarray, float]:
        """A random-walk step, which can leave a long tail, and then independence steps.

        All their proposals are known beforehand, and so are evaluated together. Returns the new
        point, and the share of the steps that were accepted.
        """
        near = point + self.root @ rng.standard_normal(len(point))
        points = np.vstack([point, near, self.draws(steps - 1, rng)])
        target = log_density(points)
        weights = target - self.log_density(points)
        here, accepted = 0, 0
        for there, slack in enumerate(rng.exponential(size=steps), start=1):
            heights = target if there == 1 else weights
            if heights[there] + slack > heights[here]:
                here, accepted = there, accepted + 1
        return points[here], accepted / steps


def _simplex(start: np.ndarray) -> np.ndarray:
    return start + np.vstack([np.zeros(len(start)), 0.2 * np.eye(len(start))])
