"""Forecasts of past matches from earlier ones, with one pass of the filter for many weeks."""

import numpy as np
import pandas as pd

from ...sampling.runs import one_blas_thread
from ..design import HIGH_SCORING, Design
from ..scores import ScoreLaw, result_chances
from ..timeline import day_numbers
from .filtering import Filter, project, rating_walks, rough_tempo, terms
from .kalman import Terms
from .learning import learn, settings_at

# The counts of matches at which settings are learned again: often while a history is short, when
# it is cheap and teaches most, and from then on after each long wait.
_EARLY_LESSONS = np.append(0, np.geomspace(25, 1000, 17).round().astype(int))
_LONG_WAIT = 2000
# A rougher search than a fit's: half the passes, for chances that all but agree.
_TOLERANCE = 1.0
# Matches this much older than the latest lesson no longer move a forecast, and are not filtered.
_RECALL_DAYS = 8 * 365


def walk_forward(design: Design, fixtures: pd.DataFrame, cutoffs: pd.Series) -> np.ndarray:
    """Each fixture's chances of (home, draw, away), from the matches before its cutoff."""
    known = np.searchsorted(design.timeline.schedule.day, day_numbers(cutoffs))
    totals = np.append(0, design.scores.mean(axis=1).cumsum())
    high_scoring = totals[known] >= HIGH_SCORING * np.maximum(known, 1)
    stages = pd.DataFrame({"taught": _last_lesson(known), "high_scoring": high_scoring})
    chances = np.empty((len(fixtures), 3))
    with one_blas_thread():
        for (taught, high), rows in stages.groupby(list(stages)).indices.items():
            chances[rows] = _stage(
                design, int(taught), bool(high), fixtures.iloc[rows], known[rows]
            )
    return chances


def _last_lesson(known: np.ndarray) -> np.ndarray:
    """How many matches the settings were last learned from, on a timetable fixed in advance."""
    lessons = np.append(_EARLY_LESSONS, np.arange(_LONG_WAIT, known.max() + 1, _LONG_WAIT))
    return lessons[np.searchsorted(lessons, known, side="right") - 1]


def _stage(
    whole: Design, taught: int, high_scoring: bool, fixtures: pd.DataFrame, known: np.ndarray
) -> np.ndarray:
    """Forecasts that share their settings. The filter has seen `known` matches at each one."""
    day = whole.timeline.schedule.day
    first = int(np.searchsorted(day, day[max(taught - 1, 0)] - _RECALL_DAYS))
    design, known = whole.between(first, max(known.max(), 1), high_scoring), known - first
    settings = settings_at(design.priors)
    if taught:
        settings |= learn(whole, taught, high_scoring, _TOLERANCE).settings
    timeline = design.timeline
    schedule = timeline.code(fixtures, day_numbers(fixtures["date"]), known)
    steps = timeline.ahead(schedule, known)
    weeks = pd.Series(known).groupby(known).indices
    other, moments = rough_tempo(design, settings), []
    for name in ("strength", "tempo"):
        run = Filter(name, design, settings, other)
        ahead = terms(rating_walks(run.channel), timeline.owners, steps, schedule.at_home)
        moments.append(np.empty((len(fixtures), 2)))
        for count, rows in weeks.items():
            run.advance(count)
            moments[-1][rows] = project(run.mean, run.cov, Terms(*(part[rows] for part in ahead)))
        other = run.advance().forecasts
    return result_chances(np.hstack(moments), *ScoreLaw.of(settings).arrays())
