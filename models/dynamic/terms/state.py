"""A channel as a state-space model: one vector that holds every walk of every owner."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from ..design import Design
from ..hyperparameters import Hyperparameters
from ..inputs.timeline import Schedule, Steps
from ..scale import AWAY_SIGN
from .channels import Channel
from .scores import ScoreLaw
from .transitions import Terms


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
            of.signs(walk, schedule),
            *walk.move(steps[walk.track]),
        )
        for walk, place in zip(of.walks.values(), layout(of, owners).values(), strict=True)
    ]
    return Terms(*(np.ascontiguousarray(np.hstack(parts)) for parts in zip(*columns, strict=True)))


def rating_walks(of: Channel) -> Channel:
    """The channel with only the walks that reach the score, which come first in the state."""
    return of._replace(walks={name: w for name, w in of.walks.items() if "score" in w.loadings})


def against_average(
    of: Channel, design: Design, active: np.ndarray, teams: np.ndarray | slice = slice(None)
) -> np.ndarray:
    """(team, state): the channel against the group's average `active` team, at a neutral venue."""
    timeline = design.timeline
    own = np.eye(len(timeline.teams))[teams]
    both = own + AWAY_SIGN[of.name] * design.average_rival(active, teams)
    blocks = {
        "team": both,
        "origin": both @ np.eye(len(timeline.competitions))[timeline.origins],
        "league": np.full((len(own), 1), of.name != "strength"),
    }
    return np.hstack(
        [
            blocks[walk.track] * ("score" in walk.loadings and walk.regressor is None)
            for walk in of.walks.values()
        ]
    )


def outlook(
    moments: Mapping[str, np.ndarray], hyperparameters: Hyperparameters, factors: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """What `score_grid` takes for each fixture, from the moments of each channel's walks."""
    both = np.hstack([moments["strength"], moments["tempo"]])
    both[:, 2] += hyperparameters["tempo_mismatch"] * (both[:, 0] ** 2 + both[:, 1])
    law = ScoreLaw.of(hyperparameters, moments["draw"][:, 0] if "draw" in moments else 0.0)
    return both, law.rows(len(both), factors)


def project(mean: np.ndarray, cov: np.ndarray, ahead: Terms) -> np.ndarray:
    """The channel's (mean, variance) in each fixture, from the state's moments."""
    weights = ahead.sign * ahead.decay
    slot = np.where(ahead.decay > 0, ahead.slot, 0)  # A new team has no place in the state.
    means = (weights * mean[slot] + ahead.sign * ahead.shift).sum(axis=1)
    block = cov[slot[:, :, None], slot[:, None, :]]
    known = np.einsum("fi,fij,fj->f", weights, block, weights)
    return np.column_stack([means, known + (ahead.sign**2 * ahead.variance).sum(axis=1)])
