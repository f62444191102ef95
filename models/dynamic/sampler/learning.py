"""Laplace's approximation to the hyperparameters' posterior, with the walks summed out."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import scipy.linalg

from ...priors import Distribution
from ..design import Design
from ..hyperparameters import Hyperparameters, is_positive
from ..terms.scores import common_rate, log_probability, weighted_chances
from .belief import Filter
from .filtering import law_in_matches, new_filter, rough_tempo
from .quantiles import quantile

# Hyperparameters are learned from the latest matches, since sports and their data change: at least
# this many, and enough years and matches for each team to show how teams fade or last.
WINDOW = 1500
_LEAST_DAYS = 3 * 365
_MATCHES_A_TEAM = 40
_LONGEST_WINDOW = 12_000
# The search makes some hundred passes, so past this many teams most are the factored filter's.
_MOST_DENSE_TEAMS = 100
_DEPENDENCE = ("ties", "low_scores", "shared", "close_wins")

_FINITE_DIFFERENCE = 1e-4
_LONGEST_STEP = 3.0
_MOST_STEPS = 30
# A step is measured against its standard error, or this share of the prior's if longer.
_SHORT_STEP = 0.2
# A search that stops this near the mode, in standard errors, has converged for any purpose.
_NEAR_ENOUGH = 0.5


class Search(NamedTuple):
    """How the search for some hyperparameters' mode ended."""

    part: str
    iterations: int
    last_step: float  # The longest that it still wanted to take, in standard errors.
    converged: bool


class Laplace(NamedTuple):
    """A normal posterior over the hyperparameters, each in its prior's standard deviations."""

    priors: Mapping[str, Distribution]
    mode: np.ndarray
    precision: np.ndarray
    searches: tuple[Search, ...] = ()

    @property
    def hyperparameters(self) -> dict[str, Any]:
        """At the mode."""
        return hyperparameters_at(self.priors, self.mode)


class _Fitted(NamedTuple):
    """Fisher's information sums `weights` times products of the derivatives of `moments`."""

    log_likelihood: float
    moments: np.ndarray
    weights: np.ndarray


def hyperparameters_at(priors: Mapping[str, Distribution], point: Any = None) -> dict[str, Any]:
    """The hyperparameters that lie `point` standard deviations from their priors' medians."""
    point = np.zeros(len(priors)) if point is None else point
    return {
        name: quantile(prior, is_positive(name), deviations)
        for (name, prior), deviations in zip(priors.items(), point, strict=True)
    }


def medians(design: Design) -> dict[str, Any]:
    """Every hyperparameter, at its prior's median."""
    return design.fixed | hyperparameters_at(design.priors)


def learning_window(design: Design) -> Design:
    """The matches that the hyperparameters are learned from."""
    day, teams = design.timeline.schedule[:2]
    lately = int((day >= day[-1] - _LEAST_DAYS).sum())
    size = max(WINDOW, lately, _MATCHES_A_TEAM * len(np.unique(teams[-lately:])))
    size = min(size, _LONGEST_WINDOW)
    recent = design if size >= len(design) else design.only(slice(-size, None))
    factored = max(recent.timeline.owners.values()) > _MOST_DENSE_TEAMS
    return replace(recent, sport=recent.sport._replace(factored=factored))


def learn(design: Design, tolerance: float = 0.15) -> Laplace:
    """The hyperparameters' posterior.

    The search for its mode ends with steps shorter than `tolerance` standard errors.
    """
    recent = learning_window(design)
    parts, runs, learned = [], {}, medians(recent)
    other = rough_tempo(recent, learned)
    for name in recent.readings:
        part = _learn_channel(name, recent, other, tolerance)
        if name == "strength" and recent.sport.factored and not design.sport.factored:
            # The factored filter underrates the spread between groups that seldom meet.
            dense = replace(recent, sport=design.sport)
            part = _learn_channel(name, dense, other, max(tolerance, _NEAR_ENOUGH), part.mode)
        parts.append(part)
        learned |= part.hyperparameters
        runs[name] = new_filter(name, recent, learned, other).advance()
        other = runs[name].moments
    parts.append(_learn_dependence(recent, learned, tolerance, runs))
    return _joined(parts)


def with_priors(learned: Laplace, priors: Mapping[str, Distribution]) -> Laplace:
    """Add the hyperparameters that `learned` had no evidence on."""
    rest = {name: prior for name, prior in priors.items() if name not in learned.priors}
    return _joined([learned, Laplace(rest, np.zeros(len(rest)), np.eye(len(rest)))])


def _joined(parts: list[Laplace]) -> Laplace:
    priors = {name: prior for part in parts for name, prior in part.priors.items()}
    modes = np.concatenate([part.mode for part in parts])
    searches = tuple(search for part in parts for search in part.searches)
    precision = scipy.linalg.block_diag(*(part.precision for part in parts))
    return Laplace(priors, modes, precision, searches)


def _learn_channel(
    name: str, design: Design, other: np.ndarray, tolerance: float, start: Any = 0.0
) -> Laplace:
    rest = medians(design)

    def fitted(hyperparameters: Hyperparameters) -> _Fitted:
        run = new_filter(name, design, {**rest, **hyperparameters}, other).advance()
        record, variance = run.record, run.record.innovation_variance
        return _Fitted(
            record.log_likelihood.sum(),
            np.append(record.innovation, variance),
            np.append(1 / variance, 0.5 / variance**2),
        )

    prefixes = (name, "price", "count") if name == "strength" else name
    priors = {key: prior for key, prior in design.priors.items() if key.startswith(prefixes)}
    return _fisher_scoring(name, priors, fitted, tolerance, start)


def _learn_dependence(
    design: Design, learned: Hyperparameters, tolerance: float, runs: Mapping[str, Filter]
) -> Laplace:
    """How the two scores go together, given each match's forecast."""
    pooled, counts = ~design.laws().own, design.sport.counts
    scores, tempo = design.scores[pooled], runs["tempo"].forecasts[pooled]
    strength, variance = runs["strength"].moments[pooled].T
    # Sigma points: two values with the forecast's mean and variance.
    gaps = strength + [[-1], [1]] * np.sqrt(variance)

    def fitted(hyperparameters: Hyperparameters) -> _Fitted:
        law = law_in_matches(design, {**learned, **hyperparameters}, runs).only(pooled)
        logps = [log_probability(scores, gap, tempo, law, counts).sum(axis=1) for gap in gaps]
        chances = np.maximum(weighted_chances(strength, tempo, law, counts), 1e-15)
        chances = (chances / chances.sum(axis=0)).ravel()
        # Each match also has a unit of information on the scores' correlation.
        correlation = common_rate(1.0, 1.0, hyperparameters.get("shared", 0.0))
        moments, weights = np.append(chances, correlation), np.append(1 / chances, len(scores))
        return _Fitted(np.logaddexp(*logps).sum(), moments, weights)

    priors = {key: prior for key, prior in design.priors.items() if key in _DEPENDENCE}
    return _fisher_scoring("dependence", priors, fitted, tolerance)


def _fisher_scoring(
    part: str,
    priors: Mapping[str, Distribution],
    fitted: Callable[[Hyperparameters], _Fitted],
    tolerance: float,
    start: Any = 0.0,
) -> Laplace:
    """Fisher scoring from `start`, by default the priors' medians."""

    def at(point: np.ndarray) -> _Fitted:
        return fitted(hyperparameters_at(priors, point))

    axes, point = np.eye(len(priors)), start + np.zeros(len(priors))
    here, moving = at(point), np.ones(len(priors), bool)
    jacobian = np.empty((len(priors), len(here.moments)))
    for iteration in range(1, _MOST_STEPS + 1):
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
        lengths = np.abs(step) / np.maximum(_SHORT_STEP, precision.diagonal() ** -0.5)
        moving, before, longest = lengths > tolerance, point, float(lengths.max(initial=0))
        shortening = max(1.0, np.abs(step).max(initial=0) / _LONGEST_STEP)
        point, here = _backtrack(at, point, here, step / shortening)
        search = Search(part, iteration, longest, longest <= max(tolerance, _NEAR_ENOUGH))
        if point is before or not moving.any():
            break
    return Laplace(priors, point, precision, (search,))


def _backtrack(
    at: Callable[[np.ndarray], _Fitted], point: np.ndarray, here: _Fitted, step: np.ndarray
) -> tuple[np.ndarray, _Fitted]:
    """Backtracking line search: as much of `step` as raises the posterior density."""
    for trial in point + np.outer([1, 1 / 2, 1 / 4, 1 / 16], step):
        there = at(trial)
        if there.log_likelihood - trial @ trial / 2 > here.log_likelihood - point @ point / 2:
            return trial, there
    return point, here
