"""What the two Kalman filters share: a channel as their kernels take it, and its forecasts."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Self

import numpy as np

from ..design import Design
from ..hyperparameters import Hyperparameters
from ..noise import component_weights
from ..scale import AWAY_SIGN
from ..terms.channels import Channel, channel
from ..terms.laws import score_law
from ..terms.scores import ScoreLaw, common_rate
from ..terms.state import layout, terms
from .readings import Evidence, Record

# Added to a covariance's diagonal: a competition in which no team began has a certain origin.
JITTER = 1e-10


class Filter(ABC):
    """One channel's Gaussian belief, given the first `known` matches.

    `other` is (match, 2): the forecast mean and variance of the channel that this one needs.
    With `smooth`, it keeps what a smoother will need.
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
        self.evidence = _evidence(self.channel, design, other, score_law(design, hyperparameters))
        self.mean, self.known = np.zeros(max(place.stop for place in self.layout.values())), 0
        shape = self.evidence.values.shape
        gain = np.zeros((*shape, self._start(smooth)), np.float32)
        zeros, ones = np.zeros(shape), np.ones(shape)
        self.record = Record(zeros, zeros.copy(), zeros.copy(), ones, zeros.copy(), gain)

    @abstractmethod
    def _start(self, smooth: bool) -> int:
        """Make room for the covariance, and return how many gains to record for each reading."""

    @abstractmethod
    def _filter(self, start: int, stop: int) -> None:
        """Take in these matches."""

    @abstractmethod
    def state_mean(self) -> np.ndarray:
        """Where each walk stands, as of its owner's latest match."""

    @abstractmethod
    def variance_of(self, slots: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Of each row's weighted sum of the state."""

    @abstractmethod
    def deviations(self, normals: np.ndarray) -> np.ndarray:
        """Rows of standard normals, as draws of the state's first entries about their mean."""

    def advance(self, known: int | None = None) -> Self:
        """Take in the matches up to `known`, by default all of them."""
        known = len(self.terms.slot) if known is None else int(known)
        self._filter(self.known, known)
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


def _evidence(of: Channel, design: Design, other: np.ndarray, law: ScoreLaw) -> Evidence:
    walks, steps, zeros = of.walks.values(), design.timeline.steps, np.zeros(len(design))
    shapes = [steps[walk.track].owner.shape for walk in walks]
    loadings = [[walk.loadings.get(source, 0.0) for walk in walks] for source in of.sources]
    kicks = [walk.kick + np.zeros(shape) for walk, shape in zip(walks, shapes, strict=True)]
    base, sign = of.base + zeros, AWAY_SIGN[of.name]
    values = [
        source.values - source.offset - of.walks["core"].loadings[name] * base
        for name, source in of.sources.items()
    ]
    arrays = (
        np.column_stack(values),
        np.repeat(loadings, [sides for _, sides in shapes], axis=1),
        np.column_stack([source.noise**2 + zeros for source in of.sources.values()]),
        [component_weights(source.outliers) for source in of.sources.values()],
        np.hstack(kicks),
        design.scores,
        base,
        other,
        1 + sign * common_rate(1.0, 1.0, law.shared) + zeros,
        # Only a shortage of ties is fed back: it can be total, where a surplus is always slight.
        np.minimum(law.ties, zeros) * (of.name == "strength"),
    )
    # One memory layout, so that the kernels compile once.
    return Evidence._make([*(np.require(array, float, ["C", "W"]) for array in arrays), sign])
