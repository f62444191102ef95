"""A channel as a state-space model: one vector that holds every walk of every owner."""

from __future__ import annotations

from collections.abc import Callable, Mapping

import numpy as np

from ..design import Design
from ..hyperparameters import Hyperparameters
from ..inputs.timeline import Schedule, Steps
from ..scale import AWAY_SIGN
from .channels import Channel
from .laws import score_law
from .transitions import Terms

# From slots and their weights, each (row, term), the variance of each row's weighted sum.
type VarianceOf = Callable[[np.ndarray, np.ndarray], np.ndarray]


def layout(of: Channel, owners: Mapping[str, int]) -> dict[str, slice]:
    """Where each walk's owners lie in the state."""
    sizes = [owners[walk.track] for walk in of.walks.values()]
    ends = np.cumsum(sizes).tolist()
    return {name: slice(e - n, e) for name, n, e in zip(of.walks, sizes, ends, strict=True)}


def terms(
    of: Channel, owners: Mapping[str, int], steps: Mapping[str, Steps], schedule: Schedule
) -> Terms:
    """The moves of every walk along `steps`, side by side."""
    columns = [
        (
            place.start + steps[walk.track].owner,
            of.signs(walk, schedule, steps),
            *walk.move(steps[walk.track]),
        )
        for walk, place in zip(of.walks.values(), layout(of, owners).values(), strict=True)
    ]
    return Terms(*(np.ascontiguousarray(np.hstack(parts)) for parts in zip(*columns, strict=True)))


def rating_walks(of: Channel) -> Channel:
    """The channel with only the walks that reach the score, which come first in the state."""
    return of._replace(walks={name: w for name, w in of.walks.items() if "score" in w.loadings})


def against_average(
    of: Channel, design: Design, active: np.ndarray, states: np.ndarray
) -> np.ndarray:
    """(row, team): the channel against the group's average `active` team, at a neutral venue.

    It is linear in `states`, which is (row, state). Competitions count by their latest matches.
    """
    timeline = design.timeline
    own, common = np.zeros((len(states), len(timeline.teams))), np.zeros(len(states))
    for walk, place in zip(of.walks.values(), layout(of, timeline.owners).values(), strict=True):
        if "score" not in walk.loadings or walk.regressor is not None:
            continue
        if walk.track in ("team", "origin"):
            own += states[:, place][:, timeline.origins if walk.track == "origin" else slice(None)]
        elif of.name != "strength":
            common += states[:, place] @ timeline.shares(walk.track)
    return own + AWAY_SIGN[of.name] * _group_means(own, design.groups, active) + common[:, None]


def _group_means(values: np.ndarray, groups: np.ndarray, active: np.ndarray) -> np.ndarray:
    """For each column, the mean of its group's `active` ones, or of them all if none is."""
    counted = active | (np.bincount(groups, active) == 0)[groups]
    members = np.flatnonzero(counted)[np.argsort(groups[counted], kind="stable")]
    _, starts, sizes = np.unique(groups[members], return_index=True, return_counts=True)
    return (np.add.reduceat(values[:, members], starts, axis=1) / sizes)[:, groups - 1]


def outlook(
    moments: Mapping[str, np.ndarray],
    design: Design,
    hyperparameters: Hyperparameters,
    fixtures: Schedule,
    factors: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """What `score_grid` takes for each fixture, from the moments of each channel's walks."""
    both = np.hstack([moments["strength"], moments["tempo"]])
    both[:, 2] += hyperparameters["tempo_mismatch"] * (both[:, 0] ** 2 + both[:, 1])
    draw = moments["draw"][:, 0] if "draw" in moments else 0.0
    return both, score_law(design, hyperparameters, draw, fixtures).rows(len(both), factors)


def project(mean: np.ndarray, variance_of: VarianceOf, ahead: Terms) -> np.ndarray:
    """The channel's (mean, variance) in each fixture, from the state's moments."""
    known = variance_of(_known_slots(ahead), ahead.sign * ahead.decay)
    added = (ahead.sign**2 * ahead.variance).sum(axis=1)
    return np.column_stack([project_mean(mean, ahead), known + added])


def project_mean(mean: np.ndarray, ahead: Terms) -> np.ndarray:
    """The channel's mean in each fixture."""
    return (ahead.sign * (ahead.decay * mean[_known_slots(ahead)] + ahead.shift)).sum(axis=1)


def _known_slots(ahead: Terms) -> np.ndarray:
    """A new team has no place in the state, and no weight on the one given here."""
    return np.where(ahead.decay > 0, ahead.slot, 0)
