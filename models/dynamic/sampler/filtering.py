"""Running the filter: each channel's passes through time."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..design import Design
from ..hyperparameters import Hyperparameters
from ..terms.channels import AWAY_SIGN, Channel, channel
from ..terms.noise import component_weights
from ..terms.state import layout, terms
from . import kalman
from .kalman import Evidence, Record


class Filter:
    """One channel's Gaussian belief, given the first `known` matches."""

    def __init__(
        self,
        name: str,
        design: Design,
        hyperparameters: Hyperparameters,
        other: np.ndarray,
        smooth: bool = False,
    ) -> None:
        timeline = design.timeline
        self.channel = channel(name, design, hyperparameters)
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
        kalman.filter_forward(
            self.mean, self.cov, self.terms, self.evidence, self.record, self.known, known
        )
        self.known = known
        return self

    @property
    def forecasts(self) -> np.ndarray:
        """The channel's mean in each match, from the matches before it."""
        return self.record.mean[:, 0].copy()


def rough_tempo(design: Design, hyperparameters: Hyperparameters) -> np.ndarray:
    """Each match's tempo from earlier scores alone: all that the strength's filter needs of it."""
    scores_alone = replace(design, readings={"score": design.readings["score"]})
    return Filter("tempo", scores_alone, hyperparameters, np.zeros(len(design))).advance().forecasts


def run_filters(design: Design, hyperparameters: Hyperparameters) -> dict[str, Filter]:
    """Both channels, given all the matches."""
    strength = Filter(
        "strength", design, hyperparameters, rough_tempo(design, hyperparameters)
    ).advance()
    tempo = Filter("tempo", design, hyperparameters, strength.forecasts).advance()
    return {"strength": strength, "tempo": tempo}


def _evidence(of: Channel, design: Design, other: np.ndarray) -> Evidence:
    walks, steps = of.walks.values(), design.timeline.steps
    shapes = [steps[walk.track].owner.shape for walk in walks]
    loadings = [[walk.loadings.get(source, 0.0) for walk in walks] for source in of.sources]
    kicks = [np.broadcast_to(walk.kick, shape) for walk, shape in zip(walks, shapes, strict=True)]
    arrays = (
        np.column_stack([source.values - source.offset for source in of.sources.values()]),
        np.repeat(loadings, [sides for _, sides in shapes], axis=1),
        np.array([source.noise or 0.0 for source in of.sources.values()]) ** 2,
        [component_weights(source.outliers) for source in of.sources.values()],
        np.hstack(kicks),
        design.scores,
        other,
    )
    # One memory layout, so that the kernels compile once.
    return Evidence._make([*(np.require(a, float, ["C", "W"]) for a in arrays), AWAY_SIGN[of.name]])
