"""The composite and the simplified Poisson models in PyMC: their one definition."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
import pymc as pm
import pytensor.tensor as pt
from pymc.logprob.transforms import Transform

from ..covariates import EFFECT
from ..graph.record import Record, current_record
from ..sampling.kernels.tabulating import declare_prior
from ..truncated_poisson import TruncatedPoisson
from .design import OBSERVED, Design, Terms, Totals

# One kernel moves every stock variable, so they count as one term.
_TEAMS = "teams"


def declare(
    spec: Any,
    design: Design,
    sampler: str,
    rates: Callable[[pd.DataFrame], Any],
    likelihood: Callable[..., Any],
) -> pm.Model:
    """The model that the two hooks give."""
    observed = design.observed
    rows = pd.DataFrame(index=observed.teams) if isinstance(observed, Totals) else observed.rows
    record = Record(spec, design, sampler, "rates", rows, logarithmic=False)
    with _model(record) as model:
        by_side = record.call(rates, observed.scores.shape)
        # Flat, two scores to a row of the data, because ArviZ's plots of counts take one dimension.
        scores = observed.scores.ravel()
        variable = record.observe(
            likelihood, OBSERVED, by_side.ravel(), observed=scores, dims="observation"
        )
        if isinstance(observed, Totals):
            record.potentials.append(
                pm.Potential("double_counting", _double_counting(observed, by_side))
            )
        elif (observed.weights != 1).any():
            each = pm.logp(variable, model.rvs_to_values[variable], warn_rvs=False)
            by_match = each.reshape((len(rows), -1)).sum(axis=1)
            record.potentials.append(pm.Potential("ageing", (observed.weights - 1) @ by_match))
    return model


@contextmanager
def rehearsal(
    spec: Any, design: Design, rates: Callable[..., Any], rows: pd.DataFrame
) -> Iterator[Record]:
    """A model in which `rates` has been called on `rows`, with a stand-in for the stock rates."""
    stand_in = pt.tensor(shape=(len(rows), 2))
    record = Record(spec, design, "gibbs", "rates", rows, False, stand_in)
    with _model(record):
        record.call(rates, (len(rows), 2))
        yield record


def _model(record: Record) -> pm.Model:
    coords = {
        "team": record.design.observed.teams,
        "observation": range(2 * len(record.rows)),
        "covariate": record.options.covariates,
    }
    return pm.Model(coords=coords, model=None)


def stock_rates(matches: pd.DataFrame) -> Any:
    """Declare every term, and give each side's rate."""
    record = current_record("rates")
    observed = record.design.observed
    with record.term(_TEAMS):
        rates = pt.stack(observed.rates(_terms(record)), axis=-1)
    return record.stock(matches, rates, observed.scores.shape)


def stock_likelihood(name: str, rate: Any, **kwargs: Any) -> Any:
    """Poisson counts, cut off at `max_score` if there is one."""
    record = current_record("likelihood")
    variable = TruncatedPoisson(name, rate, record.design.max_score, **kwargs)
    record.stock_likelihood = variable, rate
    return variable


def _terms(record: Record) -> Terms:
    """NUTS gets the same variables, with the home terms on another scale."""
    design, terms = record.design, {}
    ours = record.claim(_TEAMS, design.suits_kernels)
    for population in design.populations:
        alpha, mu = (
            declare_prior(prior, name, for_kernel=ours)
            for name, prior in population.hyperpriors.items()
        )
        scale = {"default_transform": NonCentred()} if population.prefix and not ours else {}
        for name in population.terms:
            terms[name] = pm.Gamma(name, alpha, alpha / mu, dims="team", **scale)
    if design.covariates:
        prior = design.covariate_prior
        terms[EFFECT] = declare_prior(prior, EFFECT, "covariate", positive=False, for_kernel=ours)
    return terms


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


def _log_likelihood(counts: np.ndarray, rates: Any) -> Any:
    return pm.logp(TruncatedPoisson.dist(rates), counts.astype(np.int64))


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
