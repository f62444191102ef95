"""Priors are data, and kernels evaluate each as PyMC does or leave it to NUTS."""

import pickle

import arviz as az
import numpy as np
import pymc as pm
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sportsbayes.data_io import InputError
from sportsbayes.models import (
    CompositePoisson,
    LogNormal,
    Normal,
    Prior,
    SimplifiedPoisson,
    SpatialPutting,
    Spec,
    simulate_matches,
)
from sportsbayes.models.graph.evaluation import INTERPRETED
from sportsbayes.models.sampling.kernels.kernel_priors import kernel_prior, kernels_know
from sportsbayes.models.sampling.kernels.prior_density import log_prior
from sportsbayes.models.sampling.kernels.tabulating import declare_prior
from support.putting import few_putts

NESTED = Prior("Truncated", dist=Prior("Gamma", alpha=2, beta=1), upper=3)


def table_error(prior, positive=True):
    """The worst error in log density at draws from the prior, up to a constant."""
    with pm.Model():
        variable = declare_prior(prior, "x", positive=positive)
    x = pm.draw([variable] * 1, 200, random_seed=1, mode=INTERPRETED)[0]
    u = np.log(x) if positive else x
    exact = pm.logp(variable, x).eval(mode=INTERPRETED) + positive * u
    return np.ptp([log_prior(kernel_prior(prior, positive), each) for each in u] - exact)


@pytest.mark.parametrize(
    ("prior", "positive"),
    [
        (Prior("Uniform", lower=0.1, upper=0.5), True),
        (Prior("Uniform", lower=-1, upper=1), True),
        (Prior("Beta", alpha=0.5, beta=0.5), True),
        (Prior("HalfCauchy", beta=1), True),
        (Prior("StudentT", nu=3, mu=0, sigma=1), True),
        (Prior("Triangular", lower=0, c=0.2, upper=1), True),
        (Normal(0.5, 1e-4), True),
        (NESTED, True),
        (Prior("Cauchy", alpha=0, beta=1), False),
        (Prior("NormalMixture", w=[0.5, 0.5], mu=[-1, 1], sigma=[0.2, 0.2]), False),
        (LogNormal(1, 1), False),
    ],
    ids=str,
)
def test_a_table_is_pymcs_density(prior, positive):
    assert kernels_know(prior, positive=positive)
    assert table_error(prior, positive) < 1e-3


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.floats(-4, 4), st.floats(-3, 0))
def test_any_gamma_prior_is_tabulated_closely(log_mean, log_spread):
    mean = 10.0**log_mean
    assert table_error(Prior("Gamma", mu=mean, sigma=mean * 10.0**log_spread)) < 1e-5


def test_an_improper_prior_is_left_to_nuts():
    spec = SpatialPutting(sigma_hole=Prior("HalfFlat"), sigma=None, sigma_beta=None)
    (nuts,) = (step for step in spec.steps(spec.build(few_putts())) if isinstance(step, pm.NUTS))
    assert {variable.name for variable in nuts.vars} == {"sigma_hole_log__", "hole_effect_z"}


@pytest.mark.parametrize(
    "spec",
    [SpatialPutting(sigma=NESTED, delta=0.1, covariates="a"), CompositePoisson(mu=Normal(1, 2))],
)
def test_priors_print_compare_and_save(spec):
    assert Spec.from_json(spec.to_json()) == pickle.loads(pickle.dumps(spec)) == spec
    assert eval(repr(NESTED)) == NESTED
    assert len({NESTED, eval(repr(NESTED))}) == 1


@pytest.mark.parametrize(
    ("name", "parameters", "message"),
    [
        ("Gama", {}, "no distribution called 'Gama'"),
        ("sample", {}, "no distribution"),
        ("Normal", {"sd": 1}, "no parameter 'sd'"),
        ("Normal", {"sigma": -1}, "sigma > 0"),
        ("Normal", {"mu": "__import__('os')"}, "must be a number"),
        ("Normal", {"mu": [1, 2]}, "of one number"),
        ("Poisson", {"mu": 1}, "continuous"),
    ],
)
def test_a_bad_prior_is_refused_when_it_is_made(name, parameters, message):
    with pytest.raises(InputError, match=message):
        Prior(name, **parameters)


def test_prior_sensitivity_is_of_the_hyperpriors_and_finds_a_conflict():
    def sensitivity(spec):
        fit = spec.fit(simulate_matches(teams=12), seed=1).add_log_likelihood().add_log_prior()
        assert set(fit.idata.log_prior.data_vars) == {"alpha", "mu"}
        theirs = pm.stats.compute_log_prior(
            fit.idata,
            var_names=["mu"],
            model=fit.model,
            extend_inferencedata=False,
            progressbar=False,
        )
        np.testing.assert_allclose(fit.idata.log_prior["mu"], theirs["mu"])
        return az.psense_summary(fit.idata, var_names=["mu"]).loc["mu", "prior"]

    assert (
        sensitivity(SimplifiedPoisson())
        < 0.05
        < 0.2
        < sensitivity(SimplifiedPoisson(mu=LogNormal(1.5, 0.1)))
    )
