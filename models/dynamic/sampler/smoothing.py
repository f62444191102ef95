"""The past as it looks given every match: ratings through time, and each match's two channels."""

from collections.abc import Iterator
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...interval import INTERVAL_QUANTILES
from ...sampling.threads import one_blas_thread
from ..design import Design
from ..hyperparameters import Hyperparameters
from ..inputs.timeline import ABSENCE_DAYS, ROUND_DAYS, last_entries, previous
from ..scale import SCORED, rates_apart
from ..terms.state import against_average
from . import kalman
from .belief import JITTER
from .dense import DenseFilter
from .factored import FactoredFilter
from .filtering import rough_tempo

# A longer history is shown at longer intervals than a week.
_MOST_DATES = 400


class Smoothed(NamedTuple):
    """`matches` is (mean or variance, channel, match), in order of play."""

    history: pd.DataFrame
    matches: np.ndarray


class _Period(NamedTuple):
    start: int
    stop: int
    playing: np.ndarray
    active: np.ndarray


class _Channel(NamedTuple):
    """Means, then variances: of each period's `teams`, and of the `matches` after and before."""

    teams: np.ndarray
    matches: np.ndarray
    forecasts: np.ndarray


def smooth(design: Design, hyperparameters: Hyperparameters) -> Smoothed:
    """Filter forwards and smooth back."""
    periods, channels = _periods(design), []
    smoother = _smooth_factored if design.sport.factored else _smooth_dense
    with one_blas_thread():
        other = rough_tempo(design, hyperparameters)
        for name in SCORED:
            channels.append(smoother(name, design, hyperparameters, other, periods))
            other = channels[-1].forecasts
    strength, tempo = channels
    history = _history(design, periods, strength.teams, tempo.teams, hyperparameters)
    return Smoothed(history, np.stack([strength.matches, tempo.matches], axis=1))


def _periods(design: Design) -> list[_Period]:
    timeline = design.timeline
    day, teams = timeline.schedule.day, timeline.schedule.teams
    weeks = np.unique((day - day[0]) // ROUND_DAYS, return_inverse=True)[1]
    stops = np.bincount(weeks // (1 + weeks[-1] // _MOST_DATES)).cumsum()
    # Whether the team of each entry goes on playing: soon after, or to this day.
    goes_on = design.current[teams.ravel()]
    steps = timeline.steps["team"]
    goes_on[previous(teams)[~steps.first]] = steps.days[~steps.first] <= ABSENCE_DAYS
    periods, still_in = [], np.zeros(len(timeline.teams), bool)
    for start, stop in zip(np.append(0, stops[:-1]), stops, strict=True):
        playing = np.unique(teams[start:stop])
        active = still_in.copy()
        active[playing] = True
        still_in[teams[start:stop].ravel()] = goes_on[2 * start : 2 * stop]
        periods.append(_Period(int(start), int(stop), playing, active))
    return periods


def _smooth_dense(
    name: str,
    design: Design,
    hyperparameters: Hyperparameters,
    other: np.ndarray,
    periods: list[_Period],
) -> _Channel:
    run = DenseFilter(name, design, hyperparameters, other, smooth=True)
    snapshots = list(_snapshots(run, design, periods))
    forecasts, revised = run.moments, []
    gradient, information = np.zeros_like(run.mean), np.zeros_like(run.cov)
    for period, (mean, variance, with_state) in zip(periods[::-1], snapshots[::-1], strict=True):
        explained = (with_state @ information * with_state).sum(axis=1)
        revised.append([mean + with_state @ gradient, np.maximum(variance - explained, 0)])
        kalman.smooth_backward(
            gradient, information, run.terms, run.evidence, run.record, period.start, period.stop
        )
    return _Channel(np.hstack(revised[::-1]), run.moments.T, forecasts)


def _snapshots(
    run: DenseFilter, design: Design, periods: list[_Period]
) -> Iterator[tuple[np.ndarray, ...]]:
    """The mean and variance of each playing team's rating, and its covariance with the state."""
    active = np.zeros(0, bool)
    for period in periods:
        if not np.array_equal(active, period.active):
            active = period.active
            of_teams = against_average(run.channel, design, active, np.eye(len(run.mean))).T
        weights = of_teams[period.playing]
        with_state = weights @ run.advance(period.stop).cov
        yield weights @ run.mean, (with_state * weights).sum(axis=1), with_state.astype(np.float32)


def _smooth_factored(
    name: str,
    design: Design,
    hyperparameters: Hyperparameters,
    other: np.ndarray,
    periods: list[_Period],
) -> _Channel:
    run = FactoredFilter(name, design, hyperparameters, other, smooth=True).advance()
    teams = design.timeline.schedule.teams
    paths, variances = run.paths(), _team_variances(run, teams)
    state, variance, revised = np.zeros_like(run.mean), np.zeros(teams.max() + 1), []
    for period in periods:
        rows = slice(period.start, period.stop)
        state[run.terms.slot[rows].ravel()] = (paths[rows] + run.evidence.kick[rows]).ravel()
        variance[teams[rows].ravel()] = variances[rows].ravel()
        mean = against_average(run.channel, design, period.active, state[None])[0]
        revised.append([mean[period.playing], variance[period.playing]])
    in_matches = (paths * run.terms.sign) @ run.evidence.loadings[0] + run.channel.base
    return _Channel(np.hstack(revised), np.array([in_matches, variances.sum(axis=1)]), run.moments)


def _team_variances(run: FactoredFilter, teams: np.ndarray) -> np.ndarray:
    """(match, side): of the team's own walks, by the Rauch-Tung-Striebel smoother on its block."""
    is_team = np.isin(run.blocks.members[run.terms.slot[0], 0], run.terms.slot[0, :2])
    columns = np.flatnonzero(is_team).reshape(-1, 2).T  # (side, walk)
    size = columns.shape[1]
    decay = run.terms.decay[:, columns].reshape(-1, size)
    added = run.terms.variance[:, columns].reshape(-1, size)
    cov = run.filtered[:, columns, :size].reshape(-1, size, size)
    before, later = previous(teams).ravel(), last_entries(teams)
    while len(later := later[before[later] >= 0]):
        earlier = before[later]
        cross = cov[earlier] * decay[later, :, None]
        predicted = cross * decay[later, None] + (added[later, None] + JITTER) * np.eye(size)
        gain = np.linalg.solve(predicted, cross)
        cov[earlier] += gain.mT @ (cov[later] - predicted) @ gain
        later = earlier
    loadings = run.evidence.loadings[0, columns[0]]
    return np.maximum(cov @ loadings @ loadings, 0).reshape(-1, 2)


def _history(
    design: Design,
    periods: list[_Period],
    strength: np.ndarray,
    tempo: np.ndarray,
    hyperparameters: Hyperparameters,
) -> pd.DataFrame:
    rows = np.repeat([period.stop - 1 for period in periods], [len(p.playing) for p in periods])
    given = tempo[0], hyperparameters["tempo_mismatch"], design.sport.curve
    offence, defence = rates_apart(strength[0], *given)
    deviations = [[NormalDist().inv_cdf(share)] for share in INTERVAL_QUANTILES]
    lower, upper = np.subtract(
        *rates_apart(strength[0] + deviations * np.sqrt(strength[1]), *given)
    )
    return pd.DataFrame(
        {
            "date": design.played["date"].to_numpy()[rows],
            "matches": rows + 1,
            "team": design.timeline.teams[np.concatenate([period.playing for period in periods])],
            "offence": offence,
            "defence": defence,
            "strength": offence - defence,
            "lower": lower,
            "upper": upper,
        }
    )
