"""Running the filter: a channel laid out as one state vector, and its passes through time."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ..channels import AWAY_SIGN, Channel, channel
from ..design import Design
from ..settings import Settings
from ..timeline import Steps
from . import kalman
from .kalman import Evidence, Record, Terms


def layout(of: Channel, owners: Mapping[str, int]) -> dict[str, slice]:
    """Where each walk's owners lie in the state."""
    sizes = [owners[walk.track] for walk in of.walks.values()]
    ends = np.cumsum(sizes).tolist()
    return {name: slice(e - n, e) for name, n, e in zip(of.walks, sizes, ends, strict=True)}


def terms(
    of: Channel, owners: Mapping[str, int], steps: Mapping[str, Steps], at_home: np.ndarray
) -> Terms:
    """The moves of every walk along `steps`, side by side."""
    columns = [
        (
            place.start + steps[walk.track].owner,
            of.signs(walk.track, at_home),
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
        "league": of.signs("league", np.zeros(len(own), bool)),
    }
    return np.hstack([blocks[w.track] * ("score" in w.loadings) for w in of.walks.values()])


class Filter:
    """One channel's Gaussian belief, given the first `known` matches."""

    def __init__(
        self, name: str, design: Design, settings: Settings, other: np.ndarray, smooth: bool = False
    ) -> None:
        timeline = design.timeline
        self.channel = channel(name, design, settings)
        self.layout = layout(self.channel, timeline.owners)
        self.terms = terms(self.channel, timeline.owners, timeline.steps, timeline.schedule.at_home)
        self.evidence = _evidence(self.channel, design, other)
        size, shape = max(place.stop for place in self.layout.values()), self.evidence.values.shape
        gain = np.zeros((*shape, size if smooth else 0), np.float32)
        zeros, ones = np.zeros(shape), np.ones(shape)
        self.record = Record(zeros, zeros.copy(), zeros.copy(), ones, zeros.copy(), gain)
        self.mean, self.cov, self.known = np.zeros(size), np.zeros((size, size)), 0

    def advance(self, known: int | None = None) -> Filter:
        """Take in the matches up to `known`, by default all of them."""
        known = len(self.terms.slot) if known is None else int(known)
        kalman.advance(
            self.mean, self.cov, self.terms, self.evidence, self.record, self.known, known
        )
        self.known = known
        return self

    @property
    def forecasts(self) -> np.ndarray:
        """The channel's mean in each match, from the matches before it."""
        return self.record.mean[:, 0].copy()


def rough_tempo(design: Design, settings: Settings) -> np.ndarray:
    """Each match's tempo from earlier scores alone: all that the strength's filter needs of it."""
    scores_alone = replace(design, readings={"score": design.readings["score"]})
    return Filter("tempo", scores_alone, settings, np.zeros(len(design))).advance().forecasts


def run_filters(design: Design, settings: Settings) -> dict[str, Filter]:
    """Both channels, given all the matches."""
    strength = Filter("strength", design, settings, rough_tempo(design, settings)).advance()
    tempo = Filter("tempo", design, settings, strength.forecasts).advance()
    return {"strength": strength, "tempo": tempo}


def project(mean: np.ndarray, cov: np.ndarray, ahead: Terms) -> np.ndarray:
    """The channel's (mean, variance) in each fixture, from the state's moments."""
    weights = ahead.sign * ahead.decay
    slot = np.where(ahead.decay > 0, ahead.slot, 0)  # A new team has no place in the state.
    means = (weights * mean[slot] + ahead.sign * ahead.shift).sum(axis=1)
    block = cov[slot[:, :, None], slot[:, None, :]]
    known = np.einsum("fi,fij,fj->f", weights, block, weights)
    return np.column_stack([means, known + (ahead.sign**2 * ahead.variance).sum(axis=1)])


def _evidence(of: Channel, design: Design, other: np.ndarray) -> Evidence:
    walks, steps = of.walks.values(), design.timeline.steps
    shapes = [steps[walk.track].owner.shape for walk in walks]
    loadings = [[walk.loadings.get(source, 0.0) for walk in walks] for source in of.sources]
    kicks = [np.broadcast_to(walk.kick, shape) for walk, shape in zip(walks, shapes, strict=True)]
    arrays = (
        np.column_stack([source.values - source.offset for source in of.sources.values()]),
        np.repeat(loadings, [sides for _, sides in shapes], axis=1),
        np.array([source.noise or 0.0 for source in of.sources.values()]) ** 2,
        np.hstack(kicks),
        design.scores,
        other,
    )
    # One memory layout, so that the kernels compile once.
    return Evidence._make([*(np.require(a, float, ["C", "W"]) for a in arrays), AWAY_SIGN[of.name]])
