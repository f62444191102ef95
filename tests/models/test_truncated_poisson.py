import numpy as np
import pymc as pm
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pymc.distributions.moments.means import mean
from scipy import special, stats

from sportsbayes.models import TruncatedPoisson
from sportsbayes.models.graph.evaluation import INTERPRETED


def value(expression):
    with np.errstate(all="ignore"):
        return expression.eval(mode=INTERPRETED)


def test_it_is_pymc_truncated_poisson_when_nu_is_one():
    ours, theirs = (
        TruncatedPoisson.dist(2.5, upper=4),
        pm.Truncated.dist(pm.Poisson.dist(2.5), upper=4),
    )
    counts = np.arange(-1, 7)
    for function in (pm.logp, pm.logcdf):
        np.testing.assert_allclose(
            function(ours, counts).eval(), value(function(theirs, counts)), atol=1e-6
        )


def test_it_is_poisson_without_a_bound():
    counts, ours = np.arange(-1, 40), TruncatedPoisson.dist(11.0)
    np.testing.assert_allclose(value(pm.logp(ours, counts)), stats.poisson.logpmf(counts, 11))
    np.testing.assert_allclose(
        value(pm.logcdf(ours, counts)), stats.poisson.logcdf(counts, 11), atol=1e-12
    )


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.floats(-600, 600), st.integers(0, 60), st.floats(0.1, 30))
def test_logp_logcdf_and_mean_agree_at_any_rate(log_rate, upper, nu):
    dist, counts = TruncatedPoisson.dist(np.exp(log_rate), upper, nu), np.arange(upper + 1)
    logp = value(pm.logp(dist, counts))
    assert np.isfinite(logp).all()
    assert np.exp(logp).sum() == pytest.approx(1)
    np.testing.assert_allclose(
        value(pm.logcdf(dist, counts)), np.logaddexp.accumulate(logp), atol=1e-8
    )
    assert value(mean(dist)) == pytest.approx(np.exp(logp) @ counts)


def test_the_unbounded_cdf_does_not_underflow():
    exact = special.logsumexp(stats.poisson.logpmf(np.arange(4), 5000))
    assert value(pm.logcdf(TruncatedPoisson.dist(5000.0), 3)) == pytest.approx(exact)


def test_a_rate_of_zero_gives_zero():
    assert list(value(pm.logp(TruncatedPoisson.dist(0.0, upper=2), [0, 1]))) == [0, -np.inf]


@pytest.mark.parametrize(("upper", "nu"), [(None, 1), (3, 1), (2, 7.5)])
def test_draws_follow_logp(upper, nu):
    dist = TruncatedPoisson.dist(4.0, upper, nu, size=20_000)
    draws = pm.draw(dist, random_seed=1)
    expected = np.exp(value(pm.logp(TruncatedPoisson.dist(4.0, upper, nu), np.arange(6))))
    np.testing.assert_allclose(np.bincount(draws, minlength=6)[:6] / 20_000, expected, atol=0.012)
    assert draws.mean() == pytest.approx(value(TruncatedPoisson.mean(4.0, upper, nu)), abs=0.05)


@pytest.mark.parametrize("options", [{"nu": 2}, {"upper": -1}, {"upper": 2.5}])
def test_bad_options_are_refused(options):
    with pytest.raises(ValueError, match="upper"):
        TruncatedPoisson.dist(1.0, **options)
