"""The composite and the simplified Poisson models in PyMC: their one definition."""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.logprob.transforms import Transform

from ..priors import LogNormal
from ..truncated_poisson import TruncatedPoisson
from .design import Design, Totals


def declare(design: Design, non_centred: bool) -> pm.Model:
    """The model. `non_centred` changes only the scale on which the home terms are sampled."""
    observed = design.observed
    coords = {"team": observed.teams, "observation": range(observed.scores.size)}
    with pm.Model(coords=coords) as model:
        terms = {}
        for population in design.populations:
            alpha, mu = (
                prior.declare(name) if isinstance(prior, LogNormal) else prior
                for name, prior in population.hyperpriors.items()
            )
            scale = {"default_transform": NonCentred()} if non_centred and population.prefix else {}
            for name in population.terms:
                terms[name] = pm.Gamma(name, alpha, alpha / mu, dims="team", **scale)

        rates = pt.stack(observed.rates(terms), axis=-1)
        # Flat, two scores to a row of the data, because ArviZ's plots of counts take one dimension.
        scores = observed.scores.ravel()
        TruncatedPoisson(
            "score", rates.ravel(), design.max_score, observed=scores, dims="observation"
        )

        if isinstance(observed, Totals):
            pm.Potential("double_counting", _double_counting(observed, rates))
        elif (observed.weights != 1).any():
            each = _log_likelihood(observed.scores, rates, design.max_score).sum(axis=1)
            pm.Potential("ageing", ((observed.weights - 1) * each).sum())
    return model


def _double_counting(totals: Totals, rates: Any) -> Any:
    """What turns the likelihood of independent totals into the weighted one."""
    each, by_team, by_division = totals.weights
    team_points, team_rates = totals.scores.sum(axis=1), rates.sum(axis=1)
    division_points, division_rates = (x @ totals.membership for x in (team_points, team_rates))
    return (
        ((each - 1) * _log_likelihood(totals.scores, rates).sum(axis=1)).sum()
        + (by_team * _log_likelihood(team_points, team_rates)).sum()
        + (by_division * _log_likelihood(division_points, division_rates)).sum()
    )


def _log_likelihood(counts: np.ndarray, rates: Any, upper: int | None = None) -> Any:
    return pm.logp(TruncatedPoisson.dist(rates, upper), counts.astype(np.int64))


class NonCentred(Transform):
    """A gamma variable's logarithm, less that of its mean, in units of about its prior spread.

    The data say little about each home term. On the plain log scale they form a funnel with
    `home_alpha`, whose neck NUTS fails to enter.
    """

    name = "noncentred"

    def forward(self, value: Any, *inputs: Any) -> Any:
        centre, spread = self._centre_and_spread(*inputs)
        return (pt.log(value) - centre) / spread

    def backward(self, value: Any, *inputs: Any) -> Any:
        centre, spread = self._centre_and_spread(*inputs)
        return pt.exp(centre + spread * value)

    def log_jac_det(self, value: Any, *inputs: Any) -> Any:
        centre, spread = self._centre_and_spread(*inputs)
        return centre + spread * value + pt.log(spread)

    @staticmethod
    def _centre_and_spread(rng: Any, size: Any, alpha: Any, scale: Any) -> tuple[Any, Any]:
        return pt.log(alpha * scale), pt.sqrt(1 / alpha + 0.5 / alpha**2)
