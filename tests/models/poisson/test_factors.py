"""The tuned sampler with covariates, other priors and offsets, fused and block by block."""

from dataclasses import replace
from functools import cache

import numpy as np
import pymc as pm
import pytensor.tensor as pt
import pytest

from sportsbayes.models import CompositePoisson, HalfNormal, LogNormal, Prior
from sportsbayes.models.graph.evaluation import INTERPRETED
from sportsbayes.models.poisson.sampler import density, regression, tuned
from sportsbayes.models.sampling.kernels.prior_density import log_prior
from support.changed import windy_league
from support.samplers import P_LIMIT, Z_LIMIT, calibration_p, density_gap, rank_of, worst_z

LEAGUE = windy_league(teams=4, seasons=2, unplayed=0).assign(
    home_rest=lambda table: table.index % 3, away_rest=lambda table: table.index % 2
)
# Priors that do not depend on the scores, of every form that the kernels hold.
SPEC = CompositePoisson(
    covariates=("wind", "rest"),
    covariate_prior=Prior("StudentT", nu=8, mu=0, sigma=0.3),
    alpha=Prior("Uniform", lower=2, upper=12),
    mu=Prior("Gamma", mu=0.6, sigma=0.2),
    home_alpha=LogNormal(4, 0.5),
    home_mu=HalfNormal(0.3),
)
sound_and_broken = pytest.mark.parametrize("broken", [False, True], ids=["sound", "broken"])


class BlockByBlock(CompositePoisson):
    def steps(self, model, sampler="gibbs"):
        return super().steps(model, sampler)


class AsOffset(CompositePoisson):
    """The same model, with the covariates as a user's own term."""

    keep = SPEC.covariates

    def rates(self, matches):
        columns = SPEC.design(LEAGUE).observed.standardised
        effects = SPEC.covariate_prior.declare("covariate_effect", shape=2)
        return super().rates(matches) * pt.exp(columns @ effects)


@pytest.fixture
def plant_error(broken, monkeypatch):
    """The likelihood sees twice the covariates' sums with the scores, and half of any offset."""
    set_up, at_point = regression.set_up, tuned.at_point

    def doubled(*arguments):
        factors = set_up(*arguments)
        return factors._replace(totals=2 * factors.totals)

    if broken:
        monkeypatch.setattr(regression, "set_up", doubled)
        monkeypatch.setattr(
            tuned, "at_point", lambda model, outputs: at_point(model, [outputs[0] * -2])
        )


def prior_draws(model, draws):
    values = pm.draw(model.basic_RVs, draws, random_seed=1, mode=INTERPRETED)
    return dict(zip([rv.name for rv in model.basic_RVs], values, strict=True))


def as_points(step, draws):
    keys = step.layout.keys
    return {key: np.log(draws[name]) if key != name else draws[name] for name, key in keys.items()}


@pytest.mark.usefixtures("plant_error")
@sound_and_broken
@pytest.mark.parametrize(
    "options", [{}, {"max_score": 9, "half_life": 300}], ids=["plain", "bounded"]
)
def test_density(options, broken):
    model = replace(SPEC, **options).build(LEAGUE)
    (step,) = tuned.tuned_steps(model, fused=True)
    target, factors, drawn = (
        step.sweeper.target,
        step.sweeper.factors,
        as_points(step, prior_draws(model, 8)),
    )

    def whole(point):
        state, effects = np.split(step.layout.state(point), [step.layout.size])
        regression.expose(target.cells, factors, effects)
        priors = sum(log_prior(factors.prior, effect) for effect in effects)
        return density.log_posterior(target, state) + effects @ factors.totals + priors

    def conditional(point):
        state, effects = np.split(step.layout.state(point), [step.layout.size])
        regression.expose(target.cells, factors, effects)
        rates = density.cell_rates(target.cells, density.terms_of(target, state))[factors.cell]
        return regression._density(factors, rates, factors.factor, effects, target.cells.bound)[0]

    points = [{key: values[index] for key, values in drawn.items()} for index in range(8)]
    moved = [points[0] | {"covariate_effect": point["covariate_effect"]} for point in points]
    assert (density_gap(model, whole, points) > 1e-5) == broken
    assert (density_gap(model, conditional, moved) > 1e-5) == broken


@sound_and_broken
@pytest.mark.parametrize("fused", [True, False], ids=["fused", "block by block"])
def test_geweke(fused, broken):
    data = LEAGUE.head(6)
    model, design, rng = SPEC.build(data), SPEC.design(data), np.random.default_rng(2)
    steps, matches = tuned.tuned_steps(model, fused), design.observed
    for step in steps:
        step.setup_chain(rng, 0, 1)
    prior = as_points(steps[0], prior_draws(model, 3000))
    chain = [{key: values[0] for key, values in prior.items()}]
    for _ in range(4000):
        point, keys = chain[-1], steps[0].layout.keys
        terms = {
            name: np.exp(point[key]) if key != name else point[key] for name, key in keys.items()
        }
        scores = rng.poisson(matches.rates(terms)).ravel()
        for step in steps:
            factors = step.sweeper.factors
            step.sweeper.target.cells.count[:] = np.bincount(factors.cell, scores)
            factors.totals[:] = factors.columns @ scores * (1 + broken)
            moved = step.points(step.advance(point, 1)[0])
            point = point | {key: values[0] for key, values in moved.items()}
        chain.append(point)
    moved = {key: np.array([[point[key] for point in chain]]) for key in prior}
    z, where = worst_z({key: values[None] for key, values in prior.items()}, moved)
    assert (z > Z_LIMIT) == broken, (z, where)


@cache
def nuts_posterior():
    return SPEC.fit(LEAGUE, sampler="nuts", seed=1, draws=1000, tune=400, chains=2)


@pytest.mark.usefixtures("plant_error")
@sound_and_broken
@pytest.mark.parametrize(
    "spec",
    [SPEC, BlockByBlock(**vars(SPEC)), AsOffset(**vars(SPEC) | {"covariates": ()})],
    ids=["fused", "block by block", "with NUTS"],
)
def test_agreement_with_nuts(spec, broken):
    fit, nuts = spec.fit(LEAGUE, seed=2, draws=1000, tune=200, chains=2), nuts_posterior()
    assert (fit.assignment["step"] == "NUTS").sum() == isinstance(spec, AsOffset)
    z, where = worst_z(
        *({name: each.idata.posterior[name] for name in nuts.reported} for each in (fit, nuts))
    )
    assert (z > Z_LIMIT) == broken, (z, where)


@pytest.mark.usefixtures("plant_error")
@sound_and_broken
def test_simulation_based_calibration(broken):
    model, ranks = SPEC.build(LEAGUE), []
    prior = prior_draws(model, 60)
    for index, scores in enumerate(prior.pop("score")):
        data = LEAGUE.assign(home_score=1.0 * scores[::2], away_score=1.0 * scores[1::2])
        fit = SPEC.fit(data, seed=index, chains=1, draws=120, tune=60)
        ranks.append([np.ravel(rank_of(prior[name][index], fit.draws(name)))[0] for name in prior])
    assert (calibration_p(ranks) < P_LIMIT) == broken
