"""Forecasts of past matches from earlier ones, with one pass of the filter for many weeks."""

import numpy as np
import pandas as pd

from ...sampling.runs import one_blas_thread
from ..design import HIGH_SCORING, Design
from ..inputs.timeline import day_numbers
from ..sampler.filtering import Filter, rough_tempo
from ..sampler.learning import hyperparameters_at, learn
from ..terms.scores import ScoreLaw, result_chances
from ..terms.state import project, rating_walks, terms
from ..terms.transitions import Terms

# The counts of matches at which hyperparameters are learned again: often while a history is short,
# when it is cheap and teaches most, and from then on after each long wait.
_EARLY_REFITS = np.append(0, np.geomspace(25, 1000, 17).round().astype(int))
_LONG_WAIT = 2000
# A rougher search than a fit's: half the passes, for chances that all but agree.
_TOLERANCE = 1.0
# Matches this much older than the latest refit no longer move a forecast, and are not filtered.
_RECALL_DAYS = 8 * 365


def walk_forward(design: Design, fixtures: pd.DataFrame, cutoffs: pd.Series) -> np.ndarray:
    """Each fixture's chances of (home, draw, away), from the matches before its cutoff."""
    known = np.searchsorted(design.timeline.schedule.day, day_numbers(cutoffs))
    totals = np.append(0, design.scores.mean(axis=1).cumsum())
    high_scoring = totals[known] >= HIGH_SCORING * np.maximum(known, 1)
    stages = pd.DataFrame({"refitted_at": _last_refit(known), "high_scoring": high_scoring})
    chances = np.empty((len(fixtures), 3))
    with one_blas_thread():
        for (refitted_at, high), rows in stages.groupby(list(stages)).indices.items():
            chances[rows] = _stage(
                design, int(refitted_at), bool(high), fixtures.iloc[rows], known[rows]
            )
    return chances


def _last_refit(known: np.ndarray) -> np.ndarray:
    """The count of matches at the latest refit, on a timetable fixed in advance."""
    refits = np.append(_EARLY_REFITS, np.arange(_LONG_WAIT, known.max() + 1, _LONG_WAIT))
    return refits[np.searchsorted(refits, known, side="right") - 1]


def _stage(
    whole: Design, refitted_at: int, high_scoring: bool, fixtures: pd.DataFrame, known: np.ndarray
) -> np.ndarray:
    """Forecasts that share their hyperparameters. Each follows `known` matches."""
    day = whole.timeline.schedule.day
    first = int(np.searchsorted(day, day[max(refitted_at - 1, 0)] - _RECALL_DAYS))
    design, known = whole.between(first, max(known.max(), 1), high_scoring), known - first
    hyperparameters = design.fixed | hyperparameters_at(design.priors)
    if refitted_at:
        hyperparameters |= learn(whole, refitted_at, high_scoring, _TOLERANCE).hyperparameters
    timeline = design.timeline
    schedule = timeline.code(fixtures, day_numbers(fixtures["date"]), known)
    steps = timeline.ahead(schedule, known)
    weeks = pd.Series(known).groupby(known).indices
    other, moments = rough_tempo(design, hyperparameters), []
    for name in ("strength", "tempo"):
        run = Filter(name, design, hyperparameters, other)
        ahead = terms(rating_walks(run.channel), timeline.owners, steps, schedule.at_home)
        moments.append(np.empty((len(fixtures), 2)))
        for count, rows in weeks.items():
            run.advance(count)
            moments[-1][rows] = project(run.mean, run.cov, Terms(*(part[rows] for part in ahead)))
        other = run.advance().forecasts
    return result_chances(np.hstack(moments), *ScoreLaw.of(hyperparameters).arrays())
