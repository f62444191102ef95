"""One sweep, in three blocks. The first two have every player's skill integrated out."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...sampling import interrupts
from ...sampling.kernels import prior_density as density
from ...sampling.kernels.compiling import kernel
from ...sampling.kernels.kernel_priors import kernel_prior
from ..design import COEFFICIENTS, SCALES, Design
from . import kalman
from .proposals import LogDensity, Proposal

# The polynomials in time by which all difficulties may move together.
_TREND_TERMS = 4
_FREE_ENDS = np.empty(0)


@dataclass
class State:
    """`readings` and `within` follow from `difficulty`: each node's mean of difficulty less score,
    and the sum of squares about those means. `present` is each player's skill, uncentred."""

    log_scales: np.ndarray
    coefficients: np.ndarray
    difficulty: np.ndarray
    readings: np.ndarray
    within: float
    present: np.ndarray


class Sampler:
    """The design as the kernels take it, and the moves, each of which writes only to a `State`."""

    def __init__(self, design: Design) -> None:
        self.design = design
        self.scores, self.weights = (_array(design.rows[name]) for name in ("score", "rounds"))
        self.node, self.round = (_array(design.rows[name]) for name in ("node", "round_of_play"))
        self.paths = kalman.Paths(
            design.is_first.copy(), _array(design.nodes["years"]), _array(design.nodes["rounds"])
        )
        self.round_weights = np.bincount(self.round, self.weights)
        self.repeats = len(self.scores) - np.count_nonzero(self.paths.rounds)
        self.scale_priors = [kernel_prior(design.priors[name]) for name in SCALES]
        self._scale_table = density.stacked(self.scale_priors)
        self.free_scales = _free(self.scale_priors)
        self.coefficient_priors = [kernel_prior(design.priors[n], False) for n in COEFFICIENTS]
        self.free_coefficients = _free(self.coefficient_priors)
        self.expected = design.along_paths(design.expected_steps).T.copy()

        self.node_trends = _trends(design.nodes["date"].rank(method="dense").fillna(1).to_numpy())
        self.trends = np.zeros((len(self.round_weights), len(self.node_trends)))
        self.trends[self.round] = self.node_trends.T[self.node]
        # How the residuals change with each coefficient and trend. The last is for themselves.
        changes = np.vstack([-self.expected[self.free_coefficients], self.node_trends])
        self._columns = np.zeros((len(design.nodes), kalman.LANES))
        self._columns[:, : len(changes)] = changes.T

    def start(self) -> State:
        """The priors' centres, and each round's mean score."""
        difficulty = np.bincount(self.round, self.weights * self.scores) / self.round_weights
        return State(
            _means(self.scale_priors),
            _means(self.coefficient_priors),
            difficulty,
            *self.read(difficulty),
            np.zeros(len(self.design.players)),
        )

    def sweep(self, state: State, proposal: Proposal | None, rng: np.random.Generator) -> float:
        """Move everything once, and return the share of proposed scales that were accepted."""
        with interrupts.held():  # Once, which is quicker than in each kernel.
            self.move_trends(state, rng)
            accepted = self.move_scales(state, proposal, rng) if proposal else np.nan
            self.move_skill_and_difficulty(state, rng)
        return accepted

    def read(self, difficulty: np.ndarray) -> tuple[np.ndarray, float]:
        """A state's `readings` and `within`."""
        return kalman.residual_means(
            self.scores, self.weights, difficulty, self.round, self.node, self.paths.rounds
        )

    def move_trends(self, state: State, rng: np.random.Generator) -> None:
        """Draw the coefficients together with a smooth shift of all the difficulties.

        Scores tell only difficulty less skill, so Gibbs steps alone would move their common level
        and trend slowly. This is Liu and Sabatti's generalised Gibbs move, by translation. It is
        exact for normal priors, and for others a Metropolis proposal.
        """
        free, prior = self.free_coefficients, self.design.difficulty_prior
        self._columns[:, -1] = state.readings - state.coefficients @ self.expected
        gram = kalman.whitened_gram(self.paths, self._columns, np.exp(state.log_scales))
        size = len(free) + len(self.node_trends)
        precision, gradient = gram[:size, :size], -gram[:size, -1]
        for at, index in enumerate(free):
            mean, sd = self.coefficient_priors[index][[density.MEAN, density.SD]]
            precision[at, at] += sd**-2
            gradient[at] += (mean - state.coefficients[index]) / sd**2
        trend = slice(len(free), None)
        precision[trend, trend] += self.trends.T @ self.trends / prior.sigma**2
        gradient[trend] += (prior.mu - state.difficulty) @ self.trends / prior.sigma**2
        shift = _draw_normal(precision, gradient, rng)

        proposed = state.coefficients.copy()
        proposed[free] += shift[: len(free)]
        gain = self._beyond_normal(proposed) - self._beyond_normal(state.coefficients)
        if -rng.exponential() < gain:
            state.coefficients = proposed
            state.difficulty = state.difficulty + self.trends @ shift[trend]
            state.readings = state.readings + shift[trend] @ self.node_trends

    def _beyond_normal(self, coefficients: np.ndarray) -> float:
        """The log of the coefficients' prior over the normal that stands in for it."""
        total = 0.0
        for index in self.free_coefficients:
            prior, value = self.coefficient_priors[index], coefficients[index]
            if prior[density.FORM] != density.NORMAL:
                z = (value - prior[density.MEAN]) / prior[density.SD]
                total += density.log_prior(prior, value) + z**2 / 2
        return total

    def scale_density(self, state: State) -> LogDensity:
        """The log posterior of the free log scales, given the difficulties and coefficients."""
        residuals = state.readings - state.coefficients @ self.expected

        def log_density(points: np.ndarray) -> np.ndarray:
            log_scales = np.tile(state.log_scales, (kalman.LANES, 1))
            log_scales[: len(points), self.free_scales] = points
            prior = _log_priors(self._scale_table, log_scales)
            log_scales[~np.isfinite(prior)] = 0.0
            scales, log_sigma = np.exp(log_scales.T.copy()), log_scales[:, kalman.SIGMA]
            within = self.repeats * log_sigma + state.within / scales[kalman.SIGMA] ** 2 / 2
            total = prior - within + kalman.log_likelihoods(self.paths, residuals, scales)
            return total[: len(points)]

        return log_density

    def move_scales(self, state: State, proposal: Proposal, rng: np.random.Generator) -> float:
        point = state.log_scales[self.free_scales]
        point, accepted = proposal.move(point, self.scale_density(state), kalman.LANES - 1, rng)
        state.log_scales = state.log_scales.copy()
        state.log_scales[self.free_scales] = point
        return accepted

    def draw_paths(
        self, state: State, rng: np.random.Generator, to_present: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """Skill and form at each node; with `to_present`, given the state's present skills too."""
        expected = state.coefficients @ self.expected
        ends = state.present - expected[self.design.present] if to_present else _FREE_ENDS
        walks, forms = kalman.draw_walks(
            self.paths, state.readings - expected, np.exp(state.log_scales), ends, rng
        )
        return expected + walks, forms

    def move_skill_and_difficulty(self, state: State, rng: np.random.Generator) -> None:
        skill, form = self.draw_paths(state, rng)
        state.present = skill[self.design.present]
        eases, _ = kalman.residual_means(
            self.scores, self.weights, -(skill + form), self.node, self.round, self.round_weights
        )
        prior = self.design.difficulty_prior
        evidence = self.round_weights * np.exp(-2 * state.log_scales[kalman.SIGMA])
        precision = evidence + prior.sigma**-2
        mean = (prior.mu / prior.sigma**2 - evidence * eases) / precision
        state.difficulty = mean + rng.standard_normal(len(mean)) / np.sqrt(precision)
        state.readings, state.within = self.read(state.difficulty)


@kernel
def _log_priors(priors: np.ndarray, log_scales: np.ndarray) -> np.ndarray:
    """The log prior of each row of `log_scales`."""
    totals = np.zeros(len(log_scales))
    for row in range(len(log_scales)):
        for at in range(len(priors)):
            is_free = priors[at, density.FORM] != density.FIXED
            if is_free and abs(log_scales[row, at]) > kalman.LARGEST_LOG_SCALE:
                totals[row] = -np.inf
            totals[row] += density.log_prior(priors[at], log_scales[row, at])
    return totals


def _draw_normal(
    precision: np.ndarray, gradient: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """A draw from the normal whose log density has this curvature, and this gradient at 0."""
    noise = np.linalg.cholesky(precision) @ rng.standard_normal(len(gradient))
    return np.linalg.solve(precision, gradient + noise)


def _trends(order: np.ndarray) -> np.ndarray:
    """(term, node): Legendre polynomials of the dates' `order`, which counts from 1."""
    degree = min(int(order.max()), _TREND_TERMS) - 1
    return np.polynomial.legendre.legvander((2 * order - 1) / order.max() - 1, degree).T.copy()


def _free(priors: list[np.ndarray]) -> np.ndarray:
    return np.flatnonzero([prior[density.FORM] != density.FIXED for prior in priors])


def _means(priors: list[np.ndarray]) -> np.ndarray:
    return np.array([prior[density.MEAN] for prior in priors])


def _array(column: object) -> np.ndarray:
    """A writable copy, since numba compiles again for arrays that are not."""
    return np.array(column)
