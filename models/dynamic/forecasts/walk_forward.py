"""Forecasts of past matches from earlier ones, with one pass of the filter for many weeks."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...sampling.threads import one_blas_thread
from ..design import Design
from ..inputs.partition import pools_through_time
from ..inputs.timeline import day_numbers
from ..sampler.filtering import new_filter, rough_tempo
from ..sampler.learning import WINDOW, Laplace, learn, medians
from ..sampler.selection import with_sport
from ..terms.scores import LAW_COLUMNS
from ..terms.state import outlook, project, rating_walks, terms
from ..terms.transitions import Terms
from .fixtures import Fixtures

# The counts of matches at which hyperparameters are learned again: often while a history is short,
# when it is cheap and teaches most, and from then on after each long wait.
_EARLY_REFITS = np.append(np.arange(25), np.geomspace(25, 1000, 17).round().astype(int))
_LONG_WAIT = 2000
# A rougher search than a fit's: half the passes, for chances that all but agree.
_TOLERANCE = 1.0
# Unless ratings last, matches this much older than the latest refit no longer move a forecast.
_RECALL_DAYS = 8 * 365


class Outlooks(NamedTuple):
    """What `score_grid` takes, for each fixture. Both are NaN where no one pool can say."""

    moments: np.ndarray
    laws: np.ndarray
    converged: bool


def walk_forward(design: Design, fixtures: Fixtures, cutoffs: pd.Series) -> Outlooks:
    """Each fixture's outlook, from the matches before its cutoff."""
    known = np.searchsorted(design.timeline.schedule.day, day_numbers(cutoffs))
    moments, laws = np.full((len(known), 4), np.nan), np.full((len(known), LAW_COLUMNS), np.nan)
    pools = pools_through_time(design.timeline, design.scores, design.apart, fixtures.table, known)
    converged = True
    with one_blas_thread():
        for matches, theirs in pools:
            pool, counts = design.only(matches), np.searchsorted(matches, known[theirs])
            refits = _last_refit(counts)
            for refitted_at in np.unique(refits):
                stage = refits == refitted_at
                rows = theirs[stage]
                moments[rows], laws[rows], found = _stage(
                    pool, refitted_at, fixtures.only(rows), counts[stage]
                )
                converged &= found
    return Outlooks(moments, laws, converged)


def _last_refit(known: np.ndarray) -> np.ndarray:
    """The count of matches at the latest refit, on a timetable fixed in advance."""
    refits = np.append(_EARLY_REFITS, np.arange(_LONG_WAIT, known.max() + 1, _LONG_WAIT))
    return refits[np.searchsorted(refits, known, side="right") - 1]


def _essentials(past: Design) -> Design:
    """Where prices read both channels, shots add too little for their priors to need refining."""
    prices = [past.readings["strength"].get("odds"), past.readings["tempo"].get("totals")]
    if all(each is not None and np.isfinite(each[-WINDOW:]).mean() > 0.9 for each in prices):
        return replace(past, observed={k: v for k, v in past.observed.items() if k != "shots"})
    return past


def _stage(pool: Design, refitted_at: int, fixtures: Fixtures, known: np.ndarray) -> Outlooks:
    """Forecasts that share their hyperparameters. Each follows `known` matches."""
    past = with_sport(pool.only(slice(refitted_at)))
    learned = learn(_essentials(past), _TOLERANCE)
    day = pool.timeline.schedule.day
    first = int(np.searchsorted(day, day[refitted_at - 1] - _RECALL_DAYS))
    first *= past.sport.dynamics != "lasting"
    design, known = replace(pool.only(slice(first, known.max())), sport=past.sport), known - first
    # A source brings its own terms, so a forecast must not know that one is about to begin.
    sources = [values for each in design.readings.values() for values in each.values()]
    begun = np.searchsorted(np.sort([np.isfinite(values).argmax() for values in sources]), known)
    moments, laws = np.empty((len(known), 4)), np.empty((len(known), LAW_COLUMNS))
    for rows in pd.Series(begun).groupby(begun).indices.values():
        so_far = (
            design if known[rows].max() == len(design) else design.only(slice(known[rows].max()))
        )
        moments[rows], laws[rows] = _outlooks(so_far, learned, fixtures.only(rows), known[rows])
    return Outlooks(moments, laws, all(search.converged for search in learned.searches))


def _outlooks(
    design: Design, learned: Laplace, fixtures: Fixtures, known: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """One pass of each channel's filter, which stops to forecast at each count of `known`."""
    hyperparameters, timeline = medians(design) | learned.hyperparameters, design.timeline
    schedule = timeline.code(fixtures.table, fixtures.day, known, fixtures.covariates)
    steps = timeline.ahead(schedule, known)
    rounds = pd.Series(known).groupby(known).indices
    other, moments = rough_tempo(design, hyperparameters), {}
    for name in design.readings:
        run = new_filter(name, design, hyperparameters, other)
        ahead = terms(rating_walks(run.channel), timeline.owners, steps, schedule)
        moments[name] = np.empty((len(known), 2))
        for count, rows in rounds.items():
            mean, theirs = run.advance(count).state_mean(), Terms(*(part[rows] for part in ahead))
            moments[name][rows] = project(mean, run.variance_of, theirs)
        other = run.advance().moments
    return outlook(moments, design, hyperparameters, schedule, fixtures.factors)
