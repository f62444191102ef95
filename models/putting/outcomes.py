"""The likelihood's kernels applied to many draws at once: arrays here are (draw, putt)."""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from ..sampling.kernels.compiling import kernel
from .curve import FixedCurve, LearnedCurve
from .sampler.likelihood import (
    Knots,
    count_weights,
    curve_at,
    curve_places,
    expectations,
    log_factorials,
    log_likelihood,
)
from .sampler.proposals import overwrite

# Putts are taken in runs, so that no (draw, putt) array outgrows the processor's cache by much.
_NUMBERS_PER_RUN = 250_000


class DistanceModel(NamedTuple):
    """Draws of the curve and of nu: how an average player's putts depend on their distance."""

    knots: Knots
    level: np.ndarray
    rises: np.ndarray
    nu: np.ndarray
    max_putts: int

    @classmethod
    def fixed(
        cls, curve: LearnedCurve | FixedCurve, nu: float, max_putts: int, draws: int = 1
    ) -> Self:
        """The model with exactly this curve and nu in every draw."""
        level, rises = np.full(draws, curve.level), np.tile(curve.rises, (draws, 1))
        return cls(Knots.of(curve), level, rises, np.full(draws, nu), max_putts)

    def runs(self, putts: np.ndarray) -> Iterator[np.ndarray]:
        """`putts`, a few at a time."""
        size = max(16, _NUMBERS_PER_RUN // len(self.nu))
        return (putts[start : start + size] for start in range(0, len(putts), size))

    def curve(self, feet: np.ndarray, beta: np.ndarray | float = 0.0) -> np.ndarray:
        """g(feet (1 + beta)), where `beta` is one number, one for each putt, or (draw, putt)."""
        feet = np.array(feet, dtype=float)
        if not isinstance(beta, np.ndarray):
            return self.level[:, None] + self.rises @ ramps(self.knots, feet, float(beta))
        betas = beta if beta.ndim == 2 else np.zeros((len(self.nu), len(feet))) + beta
        return _curves(self.knots, self.level, self.rises, feet, _dense(betas))

    def chances(self, log_rate: np.ndarray) -> np.ndarray:
        """(count, draw, putt): the chance of one putt, of two, and so on."""
        return _expectations(_dense(log_rate), self.nu, np.eye(self.max_putts))

    def moments(self, log_rate: np.ndarray, orders: int = 2) -> np.ndarray:
        """(order, draw, putt): the mean number of putts, its mean square, and so on."""
        putts = np.arange(1.0, self.max_putts + 1)
        return _expectations(_dense(log_rate), self.nu, putts ** np.arange(1, orders + 1)[:, None])

    def expected_putts(self, log_rate: np.ndarray) -> np.ndarray:
        return self.moments(log_rate, orders=1)[0]

    def putts_and_holing(self, log_rate: np.ndarray) -> np.ndarray:
        """(2, draw, putt): the expected putts, and the chance of one."""
        putts = np.arange(1.0, self.max_putts + 1)
        return _expectations(_dense(log_rate), self.nu, np.array([putts, putts == 1]))

    def log_likelihood(self, count: np.ndarray, log_rate: np.ndarray) -> np.ndarray:
        partial = _log_likelihoods(count.astype(float), _dense(log_rate), self.nu, self.max_putts)
        partial -= np.outer(self.nu, log_factorials(self.max_putts)[count])
        return partial

    def replicate(self, rng: np.random.Generator, log_rate: np.ndarray) -> np.ndarray:
        """A random count of putts after the first."""
        at_most = np.tri(self.max_putts - 1, self.max_putts)
        below = _expectations(_dense(log_rate), self.nu, at_most)
        return (rng.random(log_rate.shape) > below).sum(axis=0)


def ramps(knots: Knots, feet: np.ndarray, beta: float = 0.0) -> np.ndarray:
    """(segment, putt): what each segment's rise is multiplied by in g."""
    segments = len(knots.places) - 1
    betas = np.full((segments, len(feet)), beta)
    return _curves(knots, np.zeros(segments), np.eye(segments), feet, betas)


def _dense(values: np.ndarray) -> np.ndarray:
    """The one array type that the kernels are compiled for."""
    return np.ascontiguousarray(values, dtype=float)


@kernel
def _curves(
    knots: Knots, level: np.ndarray, rises: np.ndarray, feet: np.ndarray, beta: np.ndarray
) -> np.ndarray:
    values = np.empty(beta.shape)
    for draw in range(len(beta)):
        row = curve_at(knots, level[draw], rises[draw], curve_places(knots, feet, beta[draw]))
        overwrite(values[draw], row, 0, len(row))
    return values


@kernel
def _expectations(log_rate: np.ndarray, nu: np.ndarray, scores: np.ndarray) -> np.ndarray:
    means = np.empty((len(scores), *log_rate.shape))
    for draw in range(len(nu)):
        rows = expectations(log_rate[draw], count_weights(nu[draw], scores.shape[1]), scores)
        for score in range(len(scores)):
            overwrite(means[score, draw], rows[score], 0, rows.shape[1])
    return means


@kernel
def _log_likelihoods(
    count: np.ndarray, log_rate: np.ndarray, nu: np.ndarray, max_putts: int
) -> np.ndarray:
    values = np.empty(log_rate.shape)
    for draw in range(len(nu)):
        row = log_likelihood(count, log_rate[draw], count_weights(nu[draw], max_putts))
        overwrite(values[draw], row, 0, len(row))
    return values
