"""The thesis's own sampler: a step each for lambda, beta, sigma and delta.

It holds lambda = g + field fixed while the other blocks move, as the thesis does. Unlike the
thesis's, its acceptance ratios have their Hastings terms and the declared priors.
"""

from abc import abstractmethod
from typing import Any

import numpy as np
import pymc as pm
from pymc.step_methods import BlockedStep
from scipy.linalg import cho_solve, cholesky

from ...graph.record import record_of
from ...sampling.compiling import kernel
from ...sampling.step import Move, Point, Stats, Step
from ..covariance import correlation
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


class _Greens:
    """What the steps share: the data ball by ball, and V's inverse at each green's delta."""

    def __init__(self, spec: Any, design: Design) -> None:
        self.spec, self.design = spec, design
        self.distance_model = DistanceModel.fixed(spec.curve, spec.nu, spec.max_putts)
        self.count, self.feet = design.count[design.balls], design.feet[design.balls]
        self.slice = design.term("beta").loading.member[0, design.balls]
        self.balls = [design.on_green(green) for green in range(len(design.greens))]
        self._inverses: dict[int, tuple[float, np.ndarray]] = {}

    def mean(self, beta: np.ndarray) -> np.ndarray:
        """The thesis's mu."""
        return self.distance_model.curve(self.feet, beta.ravel()[self.slice])[0]

    def factor(self, green: int, log_delta: float) -> np.ndarray:
        xy = self.design.xy[self.design.balls[self.balls[green]]]
        return cholesky(
            correlation(xy, np.exp(log_delta), self.spec.covariance), lower=True, check_finite=False
        )

    def inverse(self, green: int, log_delta: float) -> np.ndarray:
        if self._inverses.get(green, (None,))[0] != log_delta:
            factor = self.factor(green, log_delta)
            inverse = np.ascontiguousarray(cho_solve((factor, True), np.eye(len(factor))))
            self._inverses[green] = log_delta, inverse
        return self._inverses[green][1]

    def update_field(
        self, point: Point, proposal: np.ndarray, groups: np.ndarray, margins: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The new field and which groups of balls moved. `margins` is the rest of each group's
        log acceptance ratio, less the log of a uniform draw."""
        field, kept = point["field"].copy(), margins > 0
        for green, balls in enumerate(self.balls):
            precision = self.inverse(green, point["delta_log__"][green])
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
        return point | changes, [{f"accept_{self.block}": accepted.mean()}]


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
        factors = [self.greens.factor(*green) for green in enumerate(log_deltas)]
        fields = [
            scale * factor @ self.rng.standard_normal(len(factor))
            for scale, factor in zip(scales, factors, strict=True)
        ]
        return {"field": np.concatenate(fields)}

    def update(self, point: Point) -> tuple[Point, np.ndarray]:
        greens = self.greens
        mean, centre = greens.mean(point["beta"]), greens.mean(0 * point["beta"])

        def log_weight(log_rate: np.ndarray) -> np.ndarray:
            hastings = (log_rate - centre) ** 2 / (2 * _LAMBDA_PROPOSAL_VARIANCE)
            return greens.distance_model.log_likelihood(greens.count, log_rate[None])[0] + hastings

        proposal = self.rng.normal(centre, np.sqrt(_LAMBDA_PROPOSAL_VARIANCE))
        margins = log_weight(proposal) - log_weight(mean + point["field"])
        margins += self.rng.standard_exponential(len(mean))
        field, kept = greens.update_field(point, proposal - mean, np.arange(len(mean)), margins)
        return {"field": field}, kept


class BetaStep(_ClassicStep):
    """Each beta_j in turn, proposed from its prior."""

    block, variable, proposal = "beta", "beta", "from the prior, with lambda held"

    def update(self, point: Point) -> tuple[Point, np.ndarray]:
        greens, beta = self.greens, point["beta"]
        proposal = self.rng.normal(0, self.spec.sigma_beta, beta.shape)
        moved = point["field"] + greens.mean(beta) - greens.mean(proposal)
        margins = self.rng.standard_exponential(beta.size)
        field, kept = greens.update_field(point, moved, greens.slice, margins)
        return {"beta": np.where(kept.reshape(beta.shape), proposal, beta), "field": field}, kept


class SigmaStep(_ClassicStep):
    """The inverse-gamma draw that is exact under a 1/sigma prior, corrected to the half-normal."""

    block, variable, proposal = "sigma", "sigma", "inverse gamma, given the field"

    def update(self, point: Point) -> tuple[Point, np.ndarray]:
        greens, field, log_sigma = self.greens, point["field"], point["sigma_log__"]
        misfits = [
            field[balls] @ greens.inverse(green, point["delta_log__"][green]) @ field[balls]
            for green, balls in enumerate(greens.balls)
        ]
        proposal = np.log(misfits / self.rng.chisquare(np.diff(greens.design.starts))) / 2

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
            margins[green] += self._log_weight(point, green, new)
            margins[green] -= self._log_weight(point, green, old)
        return {"delta_log__": np.where(margins > 0, proposal, log_delta)}, margins > 0

    def _log_weight(self, point: Point, green: int, log_delta: float) -> float:
        """The conditional density over the proposal's, both for log delta."""
        factor, field = (
            self.greens.factor(green, log_delta),
            point["field"][self.greens.balls[green]],
        )
        misfit = field @ cho_solve((factor, True), field, check_finite=False)
        density = (
            -np.log(factor.diagonal()).sum() - misfit / np.exp(2 * point["sigma_log__"][green]) / 2
        )
        prior = -(((log_delta - self.spec.delta.mu) / self.spec.delta.sigma) ** 2) / 2
        return density + prior - (_DELTA_PROPOSAL_SHAPE * log_delta - np.exp(log_delta))
