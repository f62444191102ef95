"""Laplace's approximation to the hyperparameters' posterior, with the walks summed out."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import block_diag

from ...priors import LogNormal
from ..design import Design
from ..hyperparameters import Hyperparameters, Prior
from ..terms.scores import NODES, WEIGHTS, ScoreLaw, kind_chances, score_kind
from .filtering import Filter, rough_tempo

# Hyperparameters are learned from this many of the latest matches: sports and their data change.
WINDOW = 1500

_FINITE_DIFFERENCE = 1e-4
_LONGEST_STEP = 3.0
_MOST_STEPS = 12
# A step is measured against its standard error, or this share of the prior's if longer.
_SHORT_STEP = 0.2


class Laplace(NamedTuple):
    """A normal posterior over the hyperparameters, each in its prior's standard deviations."""

    priors: Mapping[str, Prior]
    mode: np.ndarray
    precision: np.ndarray

    @property
    def hyperparameters(self) -> Hyperparameters:
        """At the mode."""
        return hyperparameters_at(self.priors, self.mode)


class _Fitted(NamedTuple):
    """Fisher's information is the sum of `weights` times products of the jacobian of `moments`."""

    log_likelihood: float
    moments: np.ndarray
    weights: np.ndarray


def hyperparameters_at(priors: Mapping[str, Prior], point: Any = None) -> dict[str, Any]:
    """The hyperparameters that lie `point` standard deviations from their priors' medians."""
    point = np.zeros(len(priors)) if point is None else point
    hyperparameters = {}
    for (name, prior), deviations in zip(priors.items(), point, strict=True):
        value = prior.mu + prior.sigma * deviations
        hyperparameters[name] = np.exp(value) if isinstance(prior, LogNormal) else value
    return hyperparameters


def learn(design: Design, known: int, high_scoring: bool, tolerance: float = 0.05) -> Laplace:
    """The hyperparameters' posterior, given the first `known` matches.

    The search for its mode ends with steps shorter than `tolerance` standard errors.
    """
    recent = design.between(known - WINDOW, known, high_scoring)
    parts, filters = [], []
    other = rough_tempo(recent, hyperparameters_at(recent.priors))
    for name in ("strength", "tempo"):
        parts.append(_learn_channel(name, recent, other, tolerance))
        filters.append(Filter(name, recent, parts[-1].hyperparameters, other).advance())
        other = filters[-1].forecasts
    parts.append(_learn_dependence(recent, tolerance, *filters))
    return _joined(parts)


def with_priors(learned: Laplace, priors: Mapping[str, Prior]) -> Laplace:
    """Add the hyperparameters that `learned` had no evidence on."""
    rest = {name: prior for name, prior in priors.items() if name not in learned.priors}
    return _joined([learned, Laplace(rest, np.zeros(len(rest)), np.eye(len(rest)))])


def _joined(parts: list[Laplace]) -> Laplace:
    priors = {name: prior for part in parts for name, prior in part.priors.items()}
    modes = np.concatenate([part.mode for part in parts])
    return Laplace(priors, modes, block_diag(*(part.precision for part in parts)))


def _learn_channel(name: str, design: Design, other: np.ndarray, tolerance: float) -> Laplace:
    def fitted(hyperparameters: Hyperparameters) -> _Fitted:
        run = Filter(name, design, hyperparameters, other).advance()
        record, variance = run.record, run.record.innovation_variance
        return _Fitted(
            record.log_likelihood.sum(),
            np.append(record.innovation, variance),
            np.append(1 / variance, 0.5 / variance**2),
        )

    return _fisher_scoring(
        {key: p for key, p in design.priors.items() if key.startswith(name)}, fitted, tolerance
    )


def _learn_dependence(design: Design, tolerance: float, strength: Filter, tempo: Filter) -> Laplace:
    gaps = strength.forecasts + NODES[:, None] * np.sqrt(strength.record.variance[:, 0])
    noise = strength.channel.sources["score"].noise
    plain = np.maximum(WEIGHTS @ np.array(kind_chances(gaps, tempo.forecasts, noise)), 1e-12)
    observed = score_kind(*design.scores.T), np.arange(len(design))

    def fitted(hyperparameters: Hyperparameters) -> _Fitted:
        chances = (
            plain * np.exp(ScoreLaw.of({**design.fixed, **hyperparameters}).log_weights())[:, None]
        )
        chances /= chances.sum(axis=0)
        return _Fitted(np.log(chances[observed]).sum(), chances.ravel(), 1 / chances.ravel())

    return _fisher_scoring(
        {key: p for key, p in design.priors.items() if key in ScoreLaw._fields[:2]},
        fitted,
        tolerance,
    )


def _fisher_scoring(
    priors: Mapping[str, Prior], fitted: Callable[[Hyperparameters], _Fitted], tolerance: float
) -> Laplace:
    """Fisher scoring from the priors' medians."""

    def at(point: np.ndarray) -> _Fitted:
        return fitted(hyperparameters_at(priors, point))

    axes, point = np.eye(len(priors)), np.zeros(len(priors))
    here, moving = at(point), np.ones(len(priors), bool)
    jacobian = np.empty((len(priors), len(here.moments)))
    for _ in range(_MOST_STEPS):
        # Each slope costs a pass of the filter, so a coordinate that has arrived is held there.
        gradient, step = -point, np.zeros(len(priors))
        for index in np.flatnonzero(moving):
            nudged = at(point + _FINITE_DIFFERENCE * axes[index])
            gradient[index] += (nudged.log_likelihood - here.log_likelihood) / _FINITE_DIFFERENCE
            jacobian[index] = (
                (nudged.moments - here.moments) / _FINITE_DIFFERENCE * np.sqrt(here.weights)
            )
        precision = jacobian @ jacobian.T + axes
        step[moving] = np.linalg.solve(precision[np.ix_(moving, moving)], gradient[moving])
        moving = np.abs(step) > tolerance * np.maximum(_SHORT_STEP, precision.diagonal() ** -0.5)
        before = point
        point, here = _backtrack(
            at, point, here, step / max(1.0, np.abs(step).max(initial=0) / _LONGEST_STEP)
        )
        if point is before or not moving.any():
            break
    return Laplace(priors, point, precision)


def _backtrack(
    at: Callable[[np.ndarray], _Fitted], point: np.ndarray, here: _Fitted, step: np.ndarray
) -> tuple[np.ndarray, _Fitted]:
    """Backtracking line search: as much of `step` as raises the posterior density."""
    for trial in point + np.outer([1, 1 / 2, 1 / 4, 1 / 16], step):
        there = at(trial)
        if there.log_likelihood - trial @ trial / 2 > here.log_likelihood - point @ point / 2:
            return trial, there
    return point, here
