"""The kernels compute the density that the PyMC model declares."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

from sportsbayes.models import (
    CompositePoisson,
    HalfNormal,
    Normal,
    Prior,
    SimplifiedPoisson,
    season_totals,
    simulate_matches,
)
from sportsbayes.models.graph.evaluation import INTERPRETED
from sportsbayes.models.poisson.sampler import classic, density, hamiltonian
from sportsbayes.models.poisson.sampler.adaptation import Adaptation
from sportsbayes.models.poisson.sampler.target import Layout, starting_state, target_of
from sportsbayes.models.poisson.scores import PoissonScores
from sportsbayes.models.sampling.kernels.prior_density import SD, log_prior, normal, stacked
from support.samplers import density_gap

MATCHES = simulate_matches(teams=5, seasons=2, unplayed=0.2).assign(
    neutral=lambda table: table.index % 4 == 0
)
ULTIMATE = simulate_matches("ultimate", teams=8, divisions=3, unplayed=0.2)
CASES = {
    "composite": (CompositePoisson(), MATCHES),
    "simplified": (SimplifiedPoisson(), MATCHES),
    "bounded": (CompositePoisson(max_score=7), MATCHES),
    "bounded far above the scores": (SimplifiedPoisson(max_score=300), ULTIMATE),
    "weighted and bounded": (CompositePoisson(half_life=100, max_score=7), MATCHES),
    "fixed": (CompositePoisson(alpha=0.01, home_mu=0.2), MATCHES),
    "priors": (
        CompositePoisson(
            alpha=Prior("Gamma", mu=5, sigma=3), mu=HalfNormal(1), home_mu=Normal(0, 1)
        ),
        MATCHES,
    ),
    "totals": (SimplifiedPoisson(), season_totals(ULTIMATE)),
}


@pytest.fixture(params=CASES)
def case(request):
    spec, data = CASES[request.param]
    return spec.design(data), spec.build(data)


def states(design):
    """Random states, and ones with a term near zero or very large."""
    rng = np.random.default_rng(0)
    layout = Layout(design)
    drawn = np.array([starting_state(design, rng) for _ in range(6)])
    drawn[3:, : layout.terms] += rng.normal(0, 1, (3, layout.terms))
    drawn[4, 0], drawn[5, 1] = -40, 6.7
    return drawn


def gap(design, model, log_density):
    layout = Layout(design)
    points = [layout.point(state) for state in states(design)]
    return density_gap(model, lambda point: log_density(layout.state(point)), points)


def test_the_kernel_has_the_models_density(case):
    design, model = case
    target = target_of(design)[0]
    assert gap(design, model, lambda state: density.log_posterior(target, state)) < 1e-7


def test_a_dropped_jacobian_fails_the_density_test():
    design, model = CompositePoisson().design(MATCHES), CompositePoisson().build(MATCHES)
    target = target_of(design)[0]
    assert gap(design, model, lambda x: density.log_posterior(target, x) - x[:-4].sum()) > 1


def test_the_force_is_the_slope_of_the_potential(case):
    design, _ = case
    target, (state, reference, *_) = target_of(design)[0], states(design)
    tuning, work = Adaptation(target, reference, 1).tuning, hamiltonian.Work.of(target)

    def pull(position):
        moved, force = np.empty_like(state), np.empty_like(state)
        hamiltonian.gradient(target, tuning, work, position, moved, force)
        return moved, force, hamiltonian.potential(target, work, moved)

    position = hamiltonian.position_of(tuning, work, state)
    free = np.append(np.ones(len(tuning.a), bool), target.prior[:, SD] > 0)
    nudges = 1e-5 * np.eye(len(state))[free]
    slopes = [(pull(position - nudge)[2] - pull(position + nudge)[2]) / 2e-5 for nudge in nudges]
    np.testing.assert_allclose(pull(position)[1][free], slopes, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("log_term", [-600, -50, -8, -3, -1, 0, 2, 5, 12])
def test_the_normal_scores_can_be_undone(log_term):
    design = CompositePoisson().design(MATCHES)
    target, state = target_of(design)[0], states(design)[0]
    tuning, work = Adaptation(target, state, 1).tuning, hamiltonian.Work.of(target)
    state[:-4] = log_term
    back, force = np.empty((2, len(state)))
    position = hamiltonian.position_of(tuning, work, state)
    hamiltonian.gradient(target, tuning, work, position, back, force)
    np.testing.assert_allclose(back, state, rtol=1e-9, atol=1e-9)


def test_rounding_never_makes_a_huge_alpha_look_likely():
    """There the terms' normal scores are standard normal, so only alpha's prior changes."""
    design = CompositePoisson().design(MATCHES)
    target, state = target_of(design)[0], states(design)[0]
    tuning, work = Adaptation(target, state, 1).tuning, hamiltonian.Work.of(target)
    position, heights = hamiltonian.position_of(tuning, work, state), []
    for position[-2] in (20, 30, 38, 42):
        hamiltonian.gradient(target, tuning, work, position, state, np.empty_like(state))
        prior = log_prior(target.prior[-2], position[-2])
        heights.append(hamiltonian.potential(target, work, state) + prior)
    assert np.ptp(heights) < 0.01


def test_digamma():
    for x in np.geomspace(1e-3, 1e6, 30):
        assert density.digamma(x) == pytest.approx(special.digamma(x), rel=1e-6, abs=1e-6)


def test_the_classic_marginal_is_negative_binomial():
    goals, games = np.array([0.0, 3, 11, 7]), np.array([2.0, 4, 4, 5])
    prior = np.array([[1.6, 1.2], [-0.5, 1.0]])

    def reference(hypers):
        alpha, mu = np.exp(hypers)
        counts = stats.nbinom.logpmf(goals, alpha, alpha / (alpha + mu * games))
        return counts.sum() + stats.norm.logpdf(hypers, *prior.T).sum()

    points = np.random.default_rng(0).normal(0, 2, (8, 2))
    gaps = [
        classic.log_marginal(at, stacked([normal(*row) for row in prior]), goals, games)
        - reference(at)
        for at in points
    ]
    assert np.ptp(gaps) < 1e-8


def test_the_partition_shares_out_every_goal():
    design = CompositePoisson().design(MATCHES)
    terms = np.exp(states(design)[0][:-4])
    goals = classic.partition_goals(target_of(design)[0].cells, terms, np.random.default_rng(0))
    assert goals.sum() == design.observed.scores.sum()


def test_nuts_gets_the_same_model_on_another_scale():
    design = CompositePoisson().design(MATCHES)
    centred, other = (CompositePoisson().build(MATCHES, sampler) for sampler in ("gibbs", "nuts"))
    point = Layout(design).point(states(design)[0])
    alpha = np.exp(point["home_alpha_log__"])
    spread = np.sqrt(1 / alpha + 0.5 / alpha**2)
    moved = dict(point)
    for name in ("home_offence", "home_defence"):
        moved[f"{name}_noncentred__"] = (
            moved.pop(f"{name}_log__") - point["home_mu_log__"]
        ) / spread
    expected = centred.compile_logp(mode=INTERPRETED)(point) + 10 * np.log(spread)
    assert other.compile_logp(mode=INTERPRETED)(moved) == pytest.approx(expected)


def test_a_match_counts_half_after_a_half_life():
    design = CompositePoisson(half_life=7).design(MATCHES)
    dates = MATCHES["date"].dropna()[MATCHES["home_score"].notna()]
    week_old = (dates == dates.max() - pd.Timedelta(days=7)).to_numpy()
    assert design.observed.weights.max() == 1
    assert set(design.observed.weights[week_old]) == {0.5}


@pytest.mark.parametrize("rates", [[0.0, 0.05], [1.4, 3.1], [0.2, 0.2, 0.2, 0.2, 25.0], [22.0]])
def test_simulated_scores_are_poisson(rates):
    drawn = PoissonScores(None).play(np.tile(rates, (40_000, 1)), np.random.default_rng(1))
    for rate, scores in zip(rates, drawn.T, strict=True):
        shares = np.bincount(scores, minlength=80).cumsum() / len(scores)
        assert np.abs(shares - stats.poisson.cdf(range(80), rate)).max() < 2 / len(scores) ** 0.5
        assert scores.mean() == pytest.approx(rate, abs=4 * (rate / len(scores)) ** 0.5)
