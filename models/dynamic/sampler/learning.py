"""Learning the settings: Laplace's approximation to their posterior, with the walks summed out."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import block_diag

from ...priors import LogNormal
from ..design import Design
from ..scores import NODES, WEIGHTS, ScoreLaw, kind_chances, score_kind
from ..settings import Prior, Settings
from .filtering import Filter, rough_tempo

# Settings are learned from this many of the latest matches: sports and their data change.
WINDOW = 1500

_NUDGE = 1e-4
_LONGEST_STEP = 3.0
_MOST_STEPS = 12
# A step is measured against its setting's standard error, or this share of the prior's if longer.
_SHORT_STEP = 0.2


class Laplace(NamedTuple):
    """A normal posterior over the settings, each measured in its prior's standard deviations."""

    priors: Mapping[str, Prior]
    mode: np.ndarray
    precision: np.ndarray

    @property
    def settings(self) -> Settings:
        """At the mode."""
        return settings_at(self.priors, self.mode)


class _Fitted(NamedTuple):
    """Fisher's information is the sum of `weights` times products of the slopes of `moments`."""

    log_likelihood: float
    moments: np.ndarray
    weights: np.ndarray


def settings_at(priors: Mapping[str, Prior], point: Any = None) -> dict[str, Any]:
    """The settings that lie `point` standard deviations from their priors' medians."""
    point = np.zeros(len(priors)) if point is None else point
    settings = {}
    for (name, prior), deviations in zip(priors.items(), point, strict=True):
        value = prior.mu + prior.sigma * deviations
        settings[name] = np.exp(value) if isinstance(prior, LogNormal) else value
    return settings


def learn(design: Design, known: int, high_scoring: bool, tolerance: float = 0.05) -> Laplace:
    """The settings' posterior, given the first `known` matches.

    The search for its mode ends with steps shorter than `tolerance` standard errors.
    """
    recent = design.between(known - WINDOW, known, high_scoring)
    parts, filters = [], []
    other = rough_tempo(recent, settings_at(recent.priors))
    for name in ("strength", "tempo"):
        parts.append(_learn_channel(name, recent, other, tolerance))
        filters.append(Filter(name, recent, parts[-1].settings, other).advance())
        other = filters[-1].forecasts
    parts.append(_learn_dependence(recent, tolerance, *filters))
    return _joined(parts)


def with_priors(learned: Laplace, priors: Mapping[str, Prior]) -> Laplace:
    """Add the settings that `learned` had no evidence on."""
    rest = {name: prior for name, prior in priors.items() if name not in learned.priors}
    return _joined([learned, Laplace(rest, np.zeros(len(rest)), np.eye(len(rest)))])


def _joined(parts: list[Laplace]) -> Laplace:
    priors = {name: prior for part in parts for name, prior in part.priors.items()}
    modes = np.concatenate([part.mode for part in parts])
    return Laplace(priors, modes, block_diag(*(part.precision for part in parts)))


def _learn_channel(name: str, design: Design, other: np.ndarray, tolerance: float) -> Laplace:
    def fitted(settings: Settings) -> _Fitted:
        run = Filter(name, design, settings, other).advance()
        record, spread = run.record, run.record.surprise_variance
        return _Fitted(
            record.log_likelihood.sum(),
            np.append(record.surprise, spread),
            np.append(1 / spread, 0.5 / spread**2),
        )

    return _climb(
        {key: p for key, p in design.priors.items() if key.startswith(name)}, fitted, tolerance
    )


def _learn_dependence(design: Design, tolerance: float, strength: Filter, tempo: Filter) -> Laplace:
    gaps = strength.forecasts + NODES[:, None] * np.sqrt(strength.record.variance[:, 0])
    noise = strength.channel.sources["score"].noise
    plain = np.maximum(WEIGHTS @ np.array(kind_chances(gaps, tempo.forecasts, noise)), 1e-12)
    observed = score_kind(*design.scores.T), np.arange(len(design))

    def fitted(settings: Settings) -> _Fitted:
        chances = plain * np.exp(ScoreLaw.of(settings).log_weights())[:, None]
        chances /= chances.sum(axis=0)
        return _Fitted(np.log(chances[observed]).sum(), chances.ravel(), 1 / chances.ravel())

    return _climb(
        {key: p for key, p in design.priors.items() if key in ScoreLaw._fields[:2]},
        fitted,
        tolerance,
    )


def _climb(
    priors: Mapping[str, Prior], fitted: Callable[[Settings], _Fitted], tolerance: float
) -> Laplace:
    """Fisher scoring from the priors' medians."""

    def at(point: np.ndarray) -> _Fitted:
        return fitted(settings_at(priors, point))

    axes, point = np.eye(len(priors)), np.zeros(len(priors))
    here, moving = at(point), np.ones(len(priors), bool)
    slopes = np.empty((len(priors), len(here.moments)))
    for _ in range(_MOST_STEPS):
        # Each slope costs a pass of the filter, so a setting that has arrived is held where it is.
        gradient, step = -point, np.zeros(len(priors))
        for index in np.flatnonzero(moving):
            nudged = at(point + _NUDGE * axes[index])
            gradient[index] += (nudged.log_likelihood - here.log_likelihood) / _NUDGE
            slopes[index] = (nudged.moments - here.moments) / _NUDGE * np.sqrt(here.weights)
        precision = slopes @ slopes.T + axes
        step[moving] = np.linalg.solve(precision[np.ix_(moving, moving)], gradient[moving])
        moving = np.abs(step) > tolerance * np.maximum(_SHORT_STEP, precision.diagonal() ** -0.5)
        before = point
        point, here = _uphill(at, point, here, step / max(1.0, np.abs(step).max() / _LONGEST_STEP))
        if point is before or not moving.any():
            break
    return Laplace(priors, point, precision)


def _uphill(
    at: Callable[[np.ndarray], _Fitted], point: np.ndarray, here: _Fitted, step: np.ndarray
) -> tuple[np.ndarray, _Fitted]:
    """As much of `step` as raises the posterior density."""
    for trial in point + np.outer([1, 1 / 2, 1 / 4, 1 / 16], step):
        there = at(trial)
        if there.log_likelihood - trial @ trial / 2 > here.log_likelihood - point @ point / 2:
            return trial, there
    return point, here
