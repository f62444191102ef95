"""Each sampler draws from the declared posterior, and a planted error is noticed."""

import itertools
from contextlib import closing
from dataclasses import replace
from functools import cache

import numpy as np
import pymc as pm
import pytest
import xarray as xr
from scipy import stats

from sportsbayes.models import (
    CompositePoisson,
    LogNormal,
    SimplifiedPoisson,
    season_totals,
    simulate_matches,
)
from sportsbayes.models.poisson.sampler import classic, density, hamiltonian, spikes, tuned
from sportsbayes.models.poisson.sampler.adaptation import Adaptation
from sportsbayes.models.poisson.sampler.sweep import Moved, sweeps
from sportsbayes.models.poisson.sampler.target import Layout, starting_state, target_of
from sportsbayes.models.sampling.kernels.prior_density import SD
from sportsbayes.models.sampling.options import Run
from sportsbayes.models.sampling.steps.runs import Sampler
from support.leagues import rates_by_hand, results
from support.samplers import P_LIMIT, Z_LIMIT, calibration_p, rank_of, thorough, worst_z

# Two groups, with neutral venues. These tests need priors that do not depend on the scores.
SCHEDULE = results(
    *("A B 1 0", "B C 2 2", "C A 0 1", "B A 3 1", "A C 1 1", "D E 0 2", "E D 1 0"),
    neutral=[False, False, True, False, False, True, False],
)
PRIORS = {"alpha": LogNormal(4, 0.8), "mu": LogNormal(0.6, 0.4)}
HOME_PRIORS = {"home_alpha": LogNormal(2, 0.8), "home_mu": LogNormal(0.3, 0.5)}
SPECS = {
    "composite": CompositePoisson(**PRIORS, **HOME_PRIORS),
    "simplified": SimplifiedPoisson(**PRIORS),
    "bounded": CompositePoisson(**PRIORS, **HOME_PRIORS, max_score=3),
    "spiked": CompositePoisson(alpha=0.3, mu=0.6, home_alpha=0.2, home_mu=0.3),
}
WEIGHTED = "weighted and bounded", "gibbs"
CLASSIC = ("composite", "classic"), ("simplified", "classic")
EXACT = [
    *itertools.product(["composite", "simplified"], ["gibbs", "classic"]),
    ("bounded", "gibbs"),
]


def from_prior(design, rng, size=()):
    drawn = {}
    for population in design.populations:
        for name, prior in population.hyperpriors.items():
            learnt = isinstance(prior, LogNormal)
            drawn[name] = (
                rng.lognormal(prior.mu, prior.sigma, size) if learnt else np.full(size, prior)
            )
        alpha, mu = (np.asarray(drawn[name])[..., None] for name in population.hyperpriors)
        for name in population.terms:
            drawn[name] = rng.gamma(alpha, mu / alpha, (*size, len(design.observed.teams)))
    return {name: drawn[name] for name in design.free}


def scores_given(terms, design, rng):
    matches = design.observed
    rates = np.stack(rates_by_hand(terms, matches.home, matches.away, ~matches.at_home), axis=-1)
    if design.max_score is None:
        return rng.poisson(rates)
    weights = stats.poisson._pmf(np.arange(design.max_score + 1), rates[..., None])
    return rng.multinomial(1, weights / weights.sum(axis=-1, keepdims=True)).argmax(axis=-1)


def tuned_sweep(design, rng, move=None):
    """Sweeps with tuning off, or only the Hamiltonian `move` if that is given."""
    layout, first = Layout(design), target_of(design)[0]
    tuning = Adaptation(first, starting_state(design, rng), np.ones(layout.size)).tuning
    scale = np.append(tuning.scale[: layout.terms], 0.5 * first.prior[:, SD])
    tuning = tuning._replace(scale=scale, step_size=0.3, ridge_chance=0.5)
    # Which terms are partners is fixed, like the tuning, before the data change.
    jumps, work = spikes.spikes_of(first), hamiltonian.Work.of(first)
    moved = Moved(True, np.arange(len(design.populations)), False)

    def sweep(point, target):
        state = layout.state(point)
        if move:
            move(target, tuning, work, state, False, rng)
        else:
            sweeps(target, jumps, None, moved, tuning, work, state, 1, 3, rng)
        return layout.point(state)

    return sweep


def classic_sweep(spec, rng):
    steps = spec.steps(spec.build(SCHEDULE), "classic")
    for step in steps:
        step.setup_chain(rng, 0, 1)

    def sweep(point, target):
        steps[0].target = target
        for step in steps:
            point, _ = step.step(point)
        return point

    return sweep


def geweke_z(design, sweep, rng, draws=6000):
    """Compare the prior with a chain that alternates `sweep` and new scores."""
    values, chain = from_prior(design, rng), []
    for _ in range(draws):
        observed = replace(design.observed, scores=scores_given(values, design, rng))
        point = {f"{name}_log__": np.log(value) for name, value in values.items()}
        point = sweep(point, target_of(replace(design, observed=observed))[0])
        values = {name: np.exp(point[f"{name}_log__"]) for name in values}
        chain.append(values)
    moved = {name: np.log([[each[name] for each in chain]]) for name in values}
    prior = {name: np.log(x) for name, x in from_prior(design, rng, (1, 4 * draws)).items()}
    return worst_z(prior, moved)


@pytest.mark.parametrize(("model", "sampler"), [*EXACT, ("spiked", "gibbs")])
def test_geweke(model, sampler):
    spec, rng = SPECS[model], np.random.default_rng(1)
    design = spec.design(SCHEDULE)
    sweep = tuned_sweep(design, rng) if sampler == "gibbs" else classic_sweep(spec, rng)
    z, where = geweke_z(design, sweep, rng)
    assert z < Z_LIMIT, where


def test_geweke_fails_without_the_jacobian(monkeypatch):
    monkeypatch.setattr(
        hamiltonian, "potential", lambda target, _, state: -density.log_posterior(target, state)
    )
    design, rng = SPECS["simplified"].design(SCHEDULE), np.random.default_rng(1)
    sweep = tuned_sweep(design, rng, hamiltonian.move.py_func)
    assert geweke_z(design, sweep, rng, 2000)[0] > Z_LIMIT


def test_geweke_fails_with_the_rate_as_the_paper_prints_it(monkeypatch):
    def step(self, point):
        shared = self._partition
        (alpha, mu), place = np.exp(shared.hypers(0)), shared.layout.places[self._name]
        drawn = self.rng.gamma(alpha + shared.goals[place]) / (shared.games[place] + mu / alpha)
        return point | {f"{self._name}_log__": np.log(drawn)}, [{}]

    monkeypatch.setattr(classic.TermStep, "step", step)
    spec, rng = SimplifiedPoisson(alpha=1.0, mu=0.5), np.random.default_rng(1)
    assert geweke_z(spec.design(SCHEDULE), classic_sweep(spec, rng), rng, 200)[0] > Z_LIMIT


@pytest.fixture
def goals_counted_twice(monkeypatch):
    """Plant an error that leaves the means about right and makes the intervals too narrow."""

    def doubled(*arguments):
        target, cell = target_of(*arguments)
        cells = target.cells
        return target._replace(
            cells=cells._replace(count=2 * cells.count, exposure=2 * cells.exposure)
        ), cell

    for module in ("sweep", "classic"):
        monkeypatch.setattr(f"sportsbayes.models.poisson.sampler.{module}.target_of", doubled)


LEAGUE = simulate_matches(teams=4, seasons=2, seed=2).assign(neutral=lambda t: t.index % 3 == 0)
AGAINST_NUTS = {
    "composite": (CompositePoisson(), LEAGUE),
    "simplified": (SimplifiedPoisson(), LEAGUE),
    "weighted and bounded": (CompositePoisson(half_life=200, max_score=5), LEAGUE),
    "totals": (SimplifiedPoisson(), season_totals(simulate_matches("ultimate", teams=8))),
}


@cache
def logged_draws(case, sampler):
    spec, data = AGAINST_NUTS[case]
    length = {"nuts": {"draws": 1200, "tune": 400}}.get(sampler, {"draws": 4000})
    fit = spec.fit(data, sampler=sampler, seed=1, chains=2, **length)
    return {name: np.log(fit.idata.posterior[name].values) for name in fit.reported}


@pytest.mark.parametrize(
    ("case", "sampler"),
    thorough([*EXACT[:4], WEIGHTED, ("totals", "gibbs")], WEIGHTED),
)
def test_agreement_with_nuts(case, sampler):
    z, where = worst_z(logged_draws(case, "nuts"), logged_draws(case, sampler))
    assert z < Z_LIMIT, where


@pytest.mark.parametrize("sampler", ["gibbs", "classic"])
def test_a_planted_error_disagrees_with_nuts(sampler, goals_counted_twice):
    broken = logged_draws.__wrapped__("simplified", sampler)
    assert worst_z(logged_draws("simplified", "nuts"), broken)[0] > Z_LIMIT


def calibration(spec, sampler, schedule, simulations):
    """Ranks of each hyperparameter, one team's terms, and the likelihood, which sees them all."""
    design, rng, ranks = (
        spec.design(schedule.assign(home_score=0.0, away_score=0.0)),
        np.random.default_rng(3),
        [],
    )
    matches = design.observed

    def quantities(values, scores):
        rates = np.stack(rates_by_hand(values, matches.home, matches.away, ~matches.at_home), -1)
        first = [x[..., 0] if name in design.terms else x for name, x in values.items()]
        return np.stack([*first, (scores * np.log(rates) - rates).sum(axis=(-2, -1))], axis=-1)

    for seed in range(simulations):
        truth = from_prior(design, rng)
        scores = scores_given(truth, design, rng)
        data = schedule.assign(home_score=1.0 * scores[:, 0], away_score=1.0 * scores[:, 1])
        draws = 120 if sampler == "gibbs" else 300
        fit = spec.fit(data, sampler=sampler, seed=seed, chains=1, draws=draws, tune=60)
        drawn = {name: fit.draws(name) for name in truth}
        ranks.append(rank_of(quantities(truth, scores), quantities(drawn, scores)))
    return calibration_p(ranks)


@pytest.mark.parametrize(("model", "sampler"), thorough(EXACT, *CLASSIC))
def test_simulation_based_calibration(model, sampler):
    assert calibration(SPECS[model], sampler, LEAGUE, 60) > P_LIMIT


def test_a_planted_error_fails_calibration(goals_counted_twice):
    assert calibration(SPECS["simplified"], "gibbs", LEAGUE, 60) < P_LIMIT


def test_lais_alpha_visits_both_modes_as_often_as_the_posterior_does():
    """Importance sampling from the prior is exact, and practical for two teams."""
    spec, data = SimplifiedPoisson(alpha=0.05, mu=1.0), results("A B 7 2", "B A 4 5")
    design = spec.design(data)
    prior = from_prior(design, np.random.default_rng(0), (1_000_000,))
    rates = np.stack(rates_by_hand(prior, [0, 1], [1, 0], True), axis=-1)
    weights = np.prod(rates**design.observed.scores * np.exp(-rates), axis=(1, 2))
    fit = spec.fit(data, seed=1, draws=4000)
    for name in design.terms:
        exact = np.average(prior[name] < 0.1, axis=0, weights=weights)
        np.testing.assert_allclose((fit.draws(name) < 0.1).mean(axis=0), exact, atol=0.04)


@pytest.mark.parametrize("case", ["composite", "totals", "covariates"])
def test_a_stock_fit_is_that_of_the_declared_model_and_its_step(case):
    spec, data = AGAINST_NUTS.get(case) or (
        CompositePoisson(covariates="wind", home_mu=0.2),
        LEAGUE.assign(wind=LEAGUE.index % 3),
    )
    fit = spec.fit(data, seed=5, draws=30, tune=30, chains=2, cores=2)
    assert "model" not in vars(fit)
    with closing(Sampler(fit.model, tuned.tuned_steps(fit.model, fused=True), 5)) as sampler:
        declared = sampler.run(Run(draws=30, tune=30, chains=2))
    assert fit.idata.attrs["assignment"] == declared.attrs["assignment"]
    assert list(fit.idata.children) == list(declared.children)
    for name, group in declared.children.items():
        assert list(fit.idata[name].data_vars) == list(group.data_vars)
        xr.testing.assert_allclose(fit.idata[name].to_dataset(), group.to_dataset())


@pytest.mark.parametrize(("sampler", "count"), [("gibbs", 4), ("classic", 7)])
def test_the_steps_run_in_pm_sample_from_dispersed_starts(sampler, count):
    spec = CompositePoisson()
    model = spec.build(LEAGUE, sampler)
    steps = spec.steps(model, sampler)
    idata = pm.sample(
        300, tune=100, chains=2, cores=1, step=steps, model=model, quiet=True, random_seed=1
    )
    assert len(steps) == count
    assert all(name.startswith("accept_") for name in idata.sample_stats.data_vars)
    assert idata.posterior["mu"].mean() == pytest.approx(
        np.exp(logged_draws("composite", "gibbs")["mu"]).mean(), rel=0.15
    )


def test_a_changed_model_gets_nuts_and_never_the_classic_steps():
    spec = CompositePoisson()
    with spec.build(LEAGUE) as model:
        pm.Potential("extra", -model["mu"])
    assert [type(step) for step in spec.steps(model)] == [pm.NUTS]
    with pytest.raises(ValueError, match="paper's own model"):
        spec.steps(model, "classic")


def test_the_starts_are_the_papers_dispersed():
    design = CompositePoisson().design(results("A B 4 1", "B A 3 2"))
    rng = np.random.default_rng(0)
    starts = np.exp([starting_state(design, rng)[:8] for _ in range(2000)])
    # The home advantage is 2, which leaves A with 4 goals for and 2 against in its 2 games.
    np.testing.assert_allclose(np.median(starts, axis=0), [1, 0.5, 0.5, 1, 1, 1, 1, 1], rtol=0.05)
    assert np.log(starts).std(axis=0).min() > 0.2
