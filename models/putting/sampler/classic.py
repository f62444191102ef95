"""The thesis's own sampler: a step each for lambda, beta, sigma and delta.

It holds lambda = g + field fixed while the other blocks move, as the thesis does. Unlike the
thesis's, its acceptance ratios have their Hastings terms and the declared priors.
"""

from abc import abstractmethod
from typing import Any, NamedTuple

import numpy as np
import pymc as pm
from pymc.step_methods import BlockedStep
from scipy.linalg import lapack

from ...graph.record import record_of
from ...sampling.kernels.compiling import kernel
from ...sampling.steps.step import Move, Point, Stats, Step
from ..covariance import JITTER, correlation_at, squared_gaps
from ..design import Design
from ..outcomes import DistanceModel

_LAMBDA_PROPOSAL_VARIANCE = 0.4
_DELTA_PROPOSAL_SHAPE = 0.25


def classic_steps(model: pm.Model) -> list[BlockedStep]:
    """The four steps, in the thesis's order."""
    record = record_of(model)
    assert record
    greens = _Greens(record.options, record.design)
    return [kind(model, greens) for kind in (LambdaStep, BetaStep, SigmaStep, DeltaStep)]


class _Factored(NamedTuple):
    """V = L L' on one green."""

    log_delta: float
    factor: np.ndarray
    inverse: np.ndarray  # of V
    log_determinant: float  # of L


class _Greens:
    """What the steps share: the data ball by ball, and V factored at each green's delta."""

    def __init__(self, spec: Any, design: Design) -> None:
        self.spec, self.design = spec, design
        self.distance_model = DistanceModel.fixed(spec.curve, spec.nu, spec.max_putts)
        # With two draws, so that one call serves both the present value and the one proposed.
        self.twice = DistanceModel.fixed(spec.curve, spec.nu, spec.max_putts, draws=2)
        self.count, self.feet = design.count[design.balls], design.feet[design.balls]
        self.slice = design.term("beta").loading.member[0, design.balls]
        self.balls = [design.on_green(green) for green in range(len(design.greens))]
        self.unstretched = self.distance_model.curve(self.feet)[0]
        spots = (design.xy[design.balls[balls]] for balls in self.balls)
        self._squared_gaps = [squared_gaps(xy, xy) for xy in spots]
        self._factored: dict[int, list[_Factored]] = {green: [] for green in range(len(self.balls))}

    def mean(self, *betas: np.ndarray) -> np.ndarray:
        """The thesis's mu, a row for each of `betas`."""
        stretches = np.array([beta.ravel()[self.slice] for beta in betas])
        return (self.distance_model, self.twice)[len(betas) - 1].curve(self.feet, stretches)

    def factored(self, green: int, log_delta: float) -> _Factored:
        """It remembers the last two, which are the present delta and the one proposed."""
        recent = self._factored[green]
        found = next((each for each in recent if each.log_delta == log_delta), None)
        if found is None:
            gaps = self._squared_gaps[green]
            covariance = correlation_at(gaps, np.exp(log_delta), self.spec.covariance)
            factor = lapack.dpotrf(covariance + JITTER * np.eye(len(gaps)), lower=True)[0]
            root = lapack.dtrtri(factor, lower=True)[0]
            found = _Factored(log_delta, factor, root.T @ root, np.log(factor.diagonal()).sum())
        self._factored[green] = [found, *(each for each in recent if each is not found)][:2]
        return found

    def misfit(self, green: int, log_delta: float, field: np.ndarray) -> float:
        """field' V^-1 field, on one green."""
        values = field[self.balls[green]]
        return values @ self.factored(green, log_delta).inverse @ values

    def update_field(
        self, point: Point, proposal: np.ndarray, groups: np.ndarray, margins: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The new field and which groups of balls moved. `margins` is the rest of each group's
        log acceptance ratio, less the log of a uniform draw."""
        field, kept = point["field"].copy(), margins > 0
        for green, balls in enumerate(self.balls):
            precision = self.factored(green, point["delta_log__"][green]).inverse
            variance = np.exp(2 * point["sigma_log__"][green])
            change = proposal[balls] - field[balls]
            _update_in_turn(precision, variance, field[balls], change, groups[balls], margins, kept)
        return field, kept


@kernel
def _update_in_turn(
    inverse: np.ndarray,
    variance: float,
    field: np.ndarray,
    change: np.ndarray,
    groups: np.ndarray,
    margins: np.ndarray,
    kept: np.ndarray,
) -> None:
    """Metropolis-Hastings for one group of balls after another. Writes to `field` and `kept`."""
    for group in range(groups.min(), groups.max() + 1):
        growth = 0.0
        for i in range(len(field)):
            if groups[i] == group:
                for j in range(len(field)):
                    moved = change[j] if groups[j] == group else 0.0
                    growth += change[i] * inverse[i, j] * (2 * field[j] + moved)
        kept[group] = margins[group] > growth / (2 * variance)
        for i in range(len(field)):
            if kept[group] and groups[i] == group:
                field[i] += change[i]


class _ClassicStep(Step):
    variable: str
    proposal: str

    def __init__(self, model: pm.Model, greens: _Greens) -> None:
        move = Move(type(self).__name__, self.proposal, f"accept_{self.block}")
        super().__init__(model, {self.variable: move}, [move.stat])
        self.greens, self.spec = greens, greens.spec

    @abstractmethod
    def update(self, point: Point) -> tuple[Point, np.ndarray]:
        """The variables that changed, and which proposals were accepted."""

    def step(self, point: Point) -> tuple[Point, list[Stats]]:
        changes, accepted = self.update(point)
        return point | changes, [
            {f"accept_{self.block}": np.count_nonzero(accepted) / accepted.size}
        ]


class LambdaStep(_ClassicStep):
    """Each lambda_i in turn, proposed from a normal around g(r_i)."""

    block, variable, proposal = "lambda", "field", "normal about g, ball by ball"

    def setup_chain(self, rng: np.random.Generator, tune: int, draws: int) -> None:
        super().setup_chain(rng, tune, draws)
        self._fresh = self.tune

    def step(self, point: Point) -> tuple[Point, list[Stats]]:
        if self._fresh:
            self._fresh, point = False, point | self._prior_draw(point)
        return super().step(point)

    def _prior_draw(self, point: Point) -> Point:
        """A field to start from. At exactly 0, sigma's conditional would be improper."""
        scales, log_deltas = np.exp(point["sigma_log__"]), point["delta_log__"]
        factors = [self.greens.factored(*green).factor for green in enumerate(log_deltas)]
        fields = [
            scale * factor @ self.rng.standard_normal(len(factor))
            for scale, factor in zip(scales, factors, strict=True)
        ]
        return {"field": np.concatenate(fields)}

    def update(self, point: Point) -> tuple[Point, np.ndarray]:
        greens = self.greens
        (mean,), centre = greens.mean(point["beta"]), greens.unstretched
        proposal = centre + _LAMBDA_PROPOSAL_VARIANCE**0.5 * self.rng.standard_normal(len(centre))
        log_rates = np.array([proposal, mean + point["field"]])
        hastings = (log_rates - centre) ** 2 / (2 * _LAMBDA_PROPOSAL_VARIANCE)
        new, old = greens.twice.log_likelihood(greens.count, log_rates) + hastings
        margins = new - old
        margins += self.rng.standard_exponential(len(mean))
        field, kept = greens.update_field(point, proposal - mean, np.arange(len(mean)), margins)
        return {"field": field}, kept


class BetaStep(_ClassicStep):
    """Each beta_j in turn, proposed from its prior."""

    block, variable, proposal = "beta", "beta", "from the prior, with lambda held"

    def update(self, point: Point) -> tuple[Point, np.ndarray]:
        greens, beta = self.greens, point["beta"]
        proposal = self.rng.normal(0, self.spec.sigma_beta, beta.shape)
        old, new = greens.mean(beta, proposal)
        moved = point["field"] + old - new
        margins = self.rng.standard_exponential(beta.size)
        field, kept = greens.update_field(point, moved, greens.slice, margins)
        return {"beta": np.where(kept.reshape(beta.shape), proposal, beta), "field": field}, kept


class SigmaStep(_ClassicStep):
    """The inverse-gamma draw that is exact under a 1/sigma prior, corrected to the half-normal."""

    block, variable, proposal = "sigma", "sigma", "inverse gamma, given the field"

    def update(self, point: Point) -> tuple[Point, np.ndarray]:
        greens, field, log_sigma = self.greens, point["field"], point["sigma_log__"]
        misfits = [greens.misfit(*green, field) for green in enumerate(point["delta_log__"])]
        chi_squares = [self.rng.chisquare(balls.stop - balls.start) for balls in greens.balls]
        proposal = np.log(np.divide(misfits, chi_squares)) / 2

        def log_prior(log_scale: np.ndarray) -> np.ndarray:
            return log_scale - (np.exp(log_scale) / self.spec.sigma.sigma) ** 2 / 2

        margins = self.rng.standard_exponential(len(proposal))
        kept = log_prior(proposal) - log_prior(log_sigma) + margins > 0
        return {"sigma_log__": np.where(kept, proposal, log_sigma)}, kept


class DeltaStep(_ClassicStep):
    """Each green's delta, proposed from Gamma(0.25, 1)."""

    block, variable, proposal = "delta", "delta", "Gamma(0.25, 1)"

    def update(self, point: Point) -> tuple[Point, np.ndarray]:
        log_delta = point["delta_log__"]
        proposal = np.log(self.rng.gamma(_DELTA_PROPOSAL_SHAPE, size=len(log_delta)))
        margins = self.rng.standard_exponential(len(proposal))
        for green, (new, old) in enumerate(zip(proposal, log_delta, strict=True)):
            margins[green] -= self._log_weight(point, green, old)
            margins[green] += self._log_weight(point, green, new)
        return {"delta_log__": np.where(margins > 0, proposal, log_delta)}, margins > 0

    def _log_weight(self, point: Point, green: int, log_delta: float) -> float:
        """The conditional density over the proposal's, both for log delta."""
        misfit = self.greens.misfit(green, log_delta, point["field"])
        density = -self.greens.factored(green, log_delta).log_determinant
        density -= misfit / np.exp(2 * point["sigma_log__"][green]) / 2
        prior = -(((log_delta - self.spec.delta.mu) / self.spec.delta.sigma) ** 2) / 2
        return density + prior - (_DELTA_PROPOSAL_SHAPE * log_delta - np.exp(log_delta))
