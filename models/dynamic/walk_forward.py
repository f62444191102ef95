"""Forecasts of past matches from earlier ones, with one pass of the filter for many weeks."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ..goals.markets import outlook
from ..sampling import one_blas_thread
from .design import HIGH_SCORING, Design
from .filtering import Filter, project, rating_walks, rough_tempo, terms
from .kalman import Terms
from .learning import learn, settings_at
from .scores import ScoreLaw, score_grid
from .timeline import day_numbers

# Settings are learned again whenever the history has grown by this share, or this many matches.
_GROWTH = 0.15
_LEAST_GROWTH = 20


def walk_forward(design: Design, fixtures: pd.DataFrame, cutoffs: pd.Series) -> np.ndarray:
    """Each fixture's chances of (home, draw, away), from the matches before its cutoff."""
    known = np.searchsorted(design.timeline.schedule.day, day_numbers(cutoffs))
    totals = np.append(0, design.scores.mean(axis=1).cumsum())
    high_scoring = totals[known] >= HIGH_SCORING * np.maximum(known, 1)
    stages = pd.DataFrame({"taught": _last_lesson(known), "high_scoring": high_scoring})
    chances = np.empty((len(fixtures), 3))
    with one_blas_thread():
        for (taught, high), rows in stages.groupby(list(stages)).indices.items():
            grids = _grids(design, int(taught), bool(high), fixtures.iloc[rows], known[rows])
            chances[rows] = [outlook(grid)[:3] for grid in grids]
    return chances


def _last_lesson(known: np.ndarray) -> np.ndarray:
    """How many matches the settings were last learned from, on a timetable fixed in advance."""
    lessons = [0]
    while lessons[-1] <= known.max():
        lessons.append(lessons[-1] + max(_LEAST_GROWTH, int(_GROWTH * lessons[-1])))
    return np.array(lessons)[np.searchsorted(lessons, known, side="right") - 1]


def _grids(
    whole: Design, taught: int, high_scoring: bool, fixtures: pd.DataFrame, known: np.ndarray
) -> Iterator[np.ndarray]:
    design = whole.between(0, max(known.max(), 1), high_scoring)
    settings = settings_at(design.priors)
    if taught:
        settings |= learn(design, taught, high_scoring).settings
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
    law = ScoreLaw.of(settings).arrays()
    return (score_grid(row, *law) for row in np.hstack(moments))
