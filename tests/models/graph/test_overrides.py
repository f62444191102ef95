"""A changed model is the one that is sampled, however it was changed."""

from functools import cache

import numpy as np
import pymc as pm
import pytensor.tensor as pt
import pytest

from sportsbayes.data_io import InputError
from sportsbayes.models import CompositePoisson, Prior, SimplifiedPoisson, SpatialPutting, Spec
from sportsbayes.models.graph.record import known_terms
from support.changed import Grainy, Overdispersed, Windy, grainy_putts, windy_league
from support.putting import few_putts
from support.samplers import Z_LIMIT, worst_z

LEAGUE, PUTTS = windy_league(teams=4, seasons=2), few_putts(players=8)
EVERY_TERM = {"curve", "beta", "field", "hole_effect", "player_effect"}


def pin(name, value):
    pm.Potential("pin", pm.logp(pm.Normal.dist(value, value / 50), pm.modelcontext(None)[name]))


class PinnedInDeclare(SimplifiedPoisson):
    def declare(self, design, sampler):
        with super().declare(design, sampler) as model:
            pin("alpha", 20)
        return model


class PinnedInBuild(SimplifiedPoisson):
    def build(self, data, sampler="gibbs"):
        with super().build(data, sampler) as model:
            pin("alpha", 20)
        return model


class PinnedInRates(SimplifiedPoisson):
    def rates(self, matches):
        rates = super().rates(matches)
        pin("alpha", 20)
        return rates


class PinnedPlayers(SpatialPutting):
    def log_rate(self, putts):
        log_rate = super().log_rate(putts)
        pin("sigma_player", 0.7)
        return log_rate


class Redeclared(SimplifiedPoisson):
    def declare(self, design, sampler):
        matches = design.observed
        with pm.Model(coords={"team": matches.teams}) as model:
            offence, defence = (
                pm.Gamma(name, 4, 6, dims="team") for name in ("offence", "defence")
            )
            rates = pt.stack(matches.rates({"offence": offence, "defence": defence}), axis=-1)
            pm.NegativeBinomial("score", mu=rates.ravel(), alpha=2, observed=matches.scores.ravel())
        return model


def posterior(fit, names):
    return {name: fit.idata.posterior[name] for name in names}


@cache
def pinned_by_nuts():
    with SimplifiedPoisson().build(LEAGUE, "nuts"):
        pin("alpha", 20)
        return pm.sample(
            600, tune=300, chains=2, cores=1, nuts_sampler="pymc", quiet=True, random_seed=1
        )


@pytest.mark.parametrize("kind", [PinnedInDeclare, PinnedInBuild, PinnedInRates])
def test_a_potential_moves_the_posterior_as_nuts_says(kind):
    fit, names = kind().fit(LEAGUE, seed=1, draws=400, tune=300, chains=2), ["alpha", "offence"]
    reference = {name: pinned_by_nuts().posterior[name] for name in names}
    assert worst_z(posterior(fit, names), reference)[0] < Z_LIMIT
    stock = SimplifiedPoisson().fit(LEAGUE, seed=1, draws=400, chains=2)
    assert worst_z(posterior(stock, names), reference)[0] > Z_LIMIT
    assert fit.predict()["p_home"].between(0, 1).all()


def test_a_pinned_prior_is_the_potential_on_the_tuned_sampler():
    fit = SimplifiedPoisson(alpha=Prior("Normal", mu=20, sigma=0.4)).fit(LEAGUE, seed=1)
    assert not fit.assignment["step"].str.contains("NUTS").any()
    assert (fit.draws("alpha").mean(), fit.draws("alpha").std()) == pytest.approx((20, 0.4), 0.05)
    reference = {"offence": pinned_by_nuts().posterior["offence"]}
    assert worst_z(posterior(fit, ["offence"]), reference)[0] < Z_LIMIT


def test_only_the_term_that_a_potential_touches_goes_to_nuts():
    how = {"seed": 1, "draws": 800, "tune": 300, "chains": 2}
    fit = PinnedPlayers().fit(PUTTS, **how)
    by_nuts = fit.assignment.query("step == 'NUTS'")["variable"]
    assert set(by_nuts) == {"sigma_player", "player_effect_z"}
    # The potential times the half-normal prior is again a normal density.
    precision = 1 / 0.014**2 + 1 / 0.2**2
    prior = Prior("Normal", mu=0.7 / 0.014**2 / precision, sigma=precision**-0.5)
    same = SpatialPutting(sigma_player=prior).fit(PUTTS, **how)
    assert worst_z(*(posterior(each, same.reported) for each in (fit, same)))[0] < Z_LIMIT


def test_another_likelihood_moves_the_posterior_as_nuts_says():
    how = {"seed": 1, "draws": 500, "tune": 300, "chains": 2}
    fit = Overdispersed().fit(LEAGUE, **how)
    assert fit.sampler == "nuts"
    with Overdispersed().build(LEAGUE, "nuts"):
        theirs = pm.sample(
            500, tune=300, chains=2, cores=1, nuts_sampler="pymc", quiet=True, random_seed=2
        )
    reference = {name: theirs.posterior[name] for name in fit.reported}
    assert "k" in reference
    assert worst_z(posterior(fit, reference), reference)[0] < Z_LIMIT


def test_a_declaration_of_ones_own_is_sampled_and_scored_but_never_priced_as_the_stock_one():
    fit = Redeclared().fit(LEAGUE, seed=1, draws=50, tune=50, chains=2)
    theirs = pm.compute_log_likelihood(fit.idata, model=fit.model, extend_inferencedata=False)
    np.testing.assert_allclose(fit.log_likelihood()["score"], theirs["score"])
    assert len(fit.ratings()) == 4
    with pytest.raises(InputError, match="Redeclared has no predictions"):
        fit.predict()


def with_log_rate(change):
    class Changed(SpatialPutting):
        def log_rate(self, putts):
            return change(super().log_rate(putts), pm.Normal("own"), pm.modelcontext(None))

    return Changed().build(PUTTS)


@pytest.mark.parametrize(
    ("change", "known"),
    [
        (lambda stock, own, model: own + stock - 2 * own, EVERY_TERM),
        (lambda stock, own, model: pm.Deterministic("whole", stock + own), EVERY_TERM),
        (lambda stock, own, model: pt.log(pt.exp(stock) / (1 + own**2)), EVERY_TERM),
        (lambda stock, own, model: stock + own * model["sigma_hole"], EVERY_TERM - {"hole_effect"}),
        (
            lambda stock, own, model: stock + pm.Normal("tied", model["sigma"]),
            EVERY_TERM - {"field"},
        ),
        (lambda stock, own, model: stock * own, set()),
        (lambda stock, own, model: own - stock, set()),
        (lambda stock, own, model: stock + stock, set()),
        (lambda stock, own, model: stock + own * stock.mean(), set()),
        (lambda stock, own, model: stock[::-1] + own, set()),
        # Equal to the stock model at any likely point, so no probe would tell them apart.
        (lambda stock, own, model: pt.minimum(stock, 50), set()),
        (lambda stock, own, model: pt.log(pt.exp(stock) + pt.exp(own)), set()),
    ],
)
def test_kernels_get_only_what_they_compute(change, known):
    assert known_terms(with_log_rate(change)).terms == known


def test_changes_to_a_built_model_are_noticed():
    def known(change):
        with SpatialPutting().build(PUTTS) as model:
            changed = change(model)
        return known_terms(changed if isinstance(changed, pm.Model) else model).terms

    assert known(lambda model: pm.Normal("unrelated")) == EVERY_TERM
    wall = known(lambda model: pm.Potential("wall", pt.switch(model["nu"] > 90, -np.inf, 0)))
    assert wall == EVERY_TERM - {"curve"}
    seen = known(lambda model: pm.Normal("seen", model["beta"].sum(), observed=1.0))
    assert seen == EVERY_TERM - {"beta"}
    assert not known(lambda model: pm.do(model, {"nu": 2.0}))
    assert not known_terms(SpatialPutting().build(PUTTS, "nuts")).terms


def test_other_data_or_another_rate_in_the_stock_likelihood_are_noticed():
    class Capped(SimplifiedPoisson):
        def likelihood(self, name, rate, observed, **kwargs):
            return super().likelihood(name, rate, observed=np.minimum(observed, 2), **kwargs)

    class Squared(SimplifiedPoisson):
        def likelihood(self, name, rate, **kwargs):
            return super().likelihood(name, rate**2, **kwargs)

    class Doubled(SimplifiedPoisson):
        def likelihood(self, name, rate, **kwargs):
            return super().likelihood(name, 2 * rate, **kwargs)

    assert not known_terms(Capped().build(LEAGUE)).terms
    assert not known_terms(Squared().build(LEAGUE)).terms
    doubled = Doubled(mu=Prior("LogNormal", mu=np.log(0.3), sigma=1)).fit(LEAGUE, seed=1)
    stock = SimplifiedPoisson(mu=Prior("LogNormal", mu=np.log(0.6), sigma=1)).fit(LEAGUE, seed=1)
    assert doubled.sampler == "gibbs"
    np.testing.assert_allclose(doubled.predict()["home_mean"], stock.predict()["home_mean"], 0.03)


def test_steps_follow_the_model_and_not_the_spec_that_is_asked():
    model = SpatialPutting.distance_only().build(PUTTS)
    assert [step.block for step in SpatialPutting().steps(model)] == ["curve"]


def test_a_users_discrete_variable_gets_one_of_pymcs_steps():
    class Switch(CompositePoisson):
        def rates(self, matches):
            return super().rates(matches) * (1 + 0.1 * pm.Bernoulli("on", 0.5))

    fit = Switch().fit(LEAGUE, seed=1, draws=200, tune=50, chains=1)
    assert fit.assignment.set_index("variable")["step"]["on"] == "BinaryGibbsMetropolis"
    assert 0.2 < fit.draws("on").mean() < 0.8


def test_the_classic_sampler_refuses_a_changed_model():
    with pytest.raises(InputError, match="paper's own model"):
        Windy().fit(LEAGUE, sampler="classic")
    with pytest.raises(InputError, match="paper's own model"):
        Grainy.yousefi().fit(grainy_putts(), sampler="classic")


def test_a_hooks_old_name_is_an_error_and_not_ignored():
    with pytest.raises(TypeError, match="_declare is now called declare"):

        class Old(Spec):
            def _declare(self, design, sampler): ...
