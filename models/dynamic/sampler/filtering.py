"""Running the filter: each channel's passes through time."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from ..design import Design
from ..hyperparameters import Hyperparameters
from ..noise import component_weights
from ..scale import AWAY_SIGN, SCORED
from ..terms.channels import Channel, channel
from ..terms.scores import ScoreLaw, common_rate
from ..terms.state import layout, terms
from . import kalman
from .readings import Evidence, Record


class Filter:
    """One channel's Gaussian belief, given the first `known` matches.

    `other` is (match, 2): the forecast mean and variance of the channel that this one needs.
    """

    def __init__(
        self,
        name: str,
        design: Design,
        hyperparameters: Hyperparameters,
        other: np.ndarray,
        smooth: bool = False,
    ) -> None:
        timeline = design.timeline
        self.other, root_mean_square = other, np.sqrt(other[:, 0] ** 2 + other[:, 1])
        self.channel = channel(name, design, hyperparameters, root_mean_square)
        self.layout = layout(self.channel, timeline.owners)
        self.terms = terms(self.channel, timeline.owners, timeline.steps, timeline.schedule)
        law = ScoreLaw.of({**design.fixed, **hyperparameters})
        self.evidence = _evidence(self.channel, design, other, law)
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
        return self.record.mean[:, 0] + self.channel.base

    @property
    def moments(self) -> np.ndarray:
        """(match, 2): that mean and its variance."""
        return np.column_stack([self.forecasts, self.record.variance[:, 0]])

    @property
    def standardised_innovations(self) -> np.ndarray:
        """Each score's surprise, in the standard deviations that its forecast gave it."""
        return self.record.innovation[:, 0] / np.sqrt(self.record.innovation_variance[:, 0])


def usual_tempo(design: Design) -> np.ndarray:
    """The moments of each match's tempo, knowing only the sport."""
    return np.tile([design.sport.tempo, 0.0], (len(design), 1))


def rough_tempo(design: Design, hyperparameters: Hyperparameters) -> np.ndarray:
    """Each match's tempo from earlier scores alone: all that the strength's filter needs of it."""
    other = usual_tempo(design)
    for name in SCORED:
        other = Filter(name, design.scores_alone(), hyperparameters, other).advance().moments
    return other


def run_filters(design: Design, hyperparameters: Hyperparameters) -> dict[str, Filter]:
    """Every channel, given all the matches. Each is told the forecasts of the one before."""
    other, runs = rough_tempo(design, hyperparameters), {}
    for name in design.readings:
        runs[name] = Filter(name, design, hyperparameters, other).advance()
        other = runs[name].moments
    return runs


def law_in_matches(hyperparameters: Hyperparameters, runs: Mapping[str, Filter]) -> ScoreLaw:
    """The score law, with each match's own weight on ties."""
    return ScoreLaw.of(hyperparameters, runs["draw"].forecasts if "draw" in runs else 0.0)


def _evidence(of: Channel, design: Design, other: np.ndarray, law: ScoreLaw) -> Evidence:
    walks, steps = of.walks.values(), design.timeline.steps
    shapes = [steps[walk.track].owner.shape for walk in walks]
    loadings = [[walk.loadings.get(source, 0.0) for walk in walks] for source in of.sources]
    kicks = [np.broadcast_to(walk.kick, shape) for walk, shape in zip(walks, shapes, strict=True)]
    base = of.base + np.zeros(len(design))
    values = [
        source.values - source.offset - of.walks["core"].loadings[name] * base
        for name, source in of.sources.items()
    ]
    arrays = (
        np.column_stack(values),
        np.repeat(loadings, [sides for _, sides in shapes], axis=1),
        np.array([source.noise or 0.0 for source in of.sources.values()]) ** 2,
        [component_weights(source.outliers) for source in of.sources.values()],
        np.hstack(kicks),
        design.scores,
        base,
        other,
    )
    sign = AWAY_SIGN[of.name]
    dispersion = 1 + sign * common_rate(1.0, 1.0, float(law.shared))
    # Only a shortage of ties is fed back: it can be total, where a surplus is always slight.
    ties = min(float(law.ties), 0.0) if of.name == "strength" else 0.0
    # One memory layout, so that the kernels compile once.
    laid_out = (np.require(array, float, ["C", "W"]) for array in arrays)
    return Evidence._make([*laid_out, sign, dispersion, ties])
