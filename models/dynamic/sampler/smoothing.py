"""The past as it looks given every match: ratings through time, and each match's two channels."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from ...interval import INTERVAL_QUANTILES
from ...sampling.runs import one_blas_thread
from ..design import Design
from ..hyperparameters import Hyperparameters
from ..inputs.timeline import ABSENCE_DAYS, ROUND_DAYS, previous
from ..scale import SCORED, rates_apart
from ..terms.state import against_average
from . import kalman
from .filtering import Filter, rough_tempo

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


def smooth(design: Design, hyperparameters: Hyperparameters) -> Smoothed:
    """Filter forwards and smooth back."""
    periods = _periods(design)
    teams, matches = [], []
    with one_blas_thread():
        other = rough_tempo(design, hyperparameters)
        for name in SCORED:
            run = Filter(name, design, hyperparameters, other, smooth=True)
            snapshots = [_snapshot(run, design, period) for period in periods]
            other = run.moments
            teams.append(_revised(run, periods, snapshots))
            matches.append(run.moments.T)
    return Smoothed(
        _history(design, periods, teams[0], teams[1], hyperparameters["tempo_mismatch"]),
        np.swapaxes(matches, 0, 1),
    )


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


def _snapshot(run: Filter, design: Design, period: _Period) -> tuple[np.ndarray, ...]:
    """The mean and variance of each playing team's rating, and its covariance with the state."""
    run.advance(period.stop)
    weights = against_average(run.channel, design, period.active, period.playing)
    with_state = weights @ run.cov
    return weights @ run.mean, (with_state * weights).sum(axis=1), with_state.astype(np.float32)


def _revised(
    run: Filter, periods: list[_Period], snapshots: list[tuple[np.ndarray, ...]]
) -> np.ndarray:
    gradient, information = np.zeros_like(run.mean), np.zeros_like(run.cov)
    revised = []
    for period, (mean, variance, with_state) in zip(periods[::-1], snapshots[::-1], strict=True):
        explained = (with_state @ information * with_state).sum(axis=1)
        revised.append([mean + with_state @ gradient, np.maximum(variance - explained, 0)])
        kalman.smooth_backward(
            gradient, information, run.terms, run.evidence, run.record, period.start, period.stop
        )
    return np.hstack(revised[::-1])


def _history(
    design: Design, periods: list[_Period], strength: np.ndarray, tempo: np.ndarray, mismatch: float
) -> pd.DataFrame:
    rows = np.repeat([period.stop - 1 for period in periods], [len(p.playing) for p in periods])
    offence, defence = rates_apart(strength[0], tempo[0], mismatch)
    bounds = strength[0] + ndtri(INTERVAL_QUANTILES)[:, None] * np.sqrt(strength[1])
    lower, upper = np.subtract(*rates_apart(bounds, tempo[0], mismatch))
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
