"""The fast path draws from the declared model. Each test has a broken control that must fail."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pymc as pm
import pytensor
import pytest
from scipy.stats import multivariate_normal

from sportsbayes.models import LogNormal, Normal, PlayerRatings, Prior, simulate_rounds
from sportsbayes.models.graph.evaluation import INTERPRETED
from sportsbayes.models.players.declaration import declare
from sportsbayes.models.players.design import SCALES
from sportsbayes.models.players.sampler import chains, gibbs
from sportsbayes.models.players.sampler.proposals import Proposal
from sportsbayes.models.sampling.options import Run
from support.samplers import P_LIMIT, Z_LIMIT, calibration_p, rank_of, worst_z

SPEC = PlayerRatings(
    sigma=LogNormal(2.5, 0.25),
    sigma_skill=LogNormal(1.2, 0.4),
    sigma_drift=Prior("Gamma", mu=1.0, sigma=0.4),
    sigma_form=LogNormal(0.8, 0.4),
    newcomer=Normal(-1, 1),
    settling=Prior("Laplace", mu=0.5, b=0.5),
)
SCALARS = [*SCALES, "newcomer", "settling"]


@pytest.fixture(scope="module")
def rounds():
    """Events months apart, with a cut, a late newcomer, and a row that is a mean of rounds."""
    table = simulate_rounds(3, events=4, field=3, seed=1).query("round in (1, 3)")
    first = table["date"].min()
    table = table.assign(
        date=first + 20 * (table["date"] - first), rounds=1.0, course="", status=""
    )
    late = (table["tournament"] > "Event 2") & (table["player"] == "Player 003")
    table.loc[late, "player"] = "Newcomer"
    table.iloc[0, table.columns.get_loc("rounds")] = 3.0
    return SPEC.read(table)


@pytest.fixture(scope="module")
def design(rounds):
    design = replace(SPEC.design(rounds), difficulty_prior=Normal(0, 1.5))
    assert design.expected_steps.any(axis=0).all()
    return design


def marginal_gap(design, sampler):
    """The sampler's density of the scales against the graph's, with its paths integrated out."""
    model, rng = declare(design), np.random.default_rng(1)
    mean, sd = model["score"].owner.op.dist_params(model["score"].owner)
    moments = pytensor.function(model.free_RVs, [mean, sd], mode=INTERPRETED)
    prior = model.compile_logp([model[name] for name in SCALES], mode=INTERPRETED)
    state, nodes, gaps = sampler.start(), len(design.nodes), []
    for log_scales in state.log_scales + rng.normal(0, 0.6, (5, len(SCALES))):
        given = [*np.exp(log_scales), *state.coefficients, state.difficulty]
        centre, noise = moments(*given, *np.zeros((2, nodes)))
        loads = [moments(*given, *unit.reshape(2, -1))[0] - centre for unit in np.eye(2 * nodes)]
        covariance = np.transpose(loads) @ loads + np.diag(noise**2)
        point = model.initial_point() | {
            f"{n}_log__": x for n, x in zip(SCALES, log_scales, strict=True)
        }
        exact = prior(point) + multivariate_normal.logpdf(design.rows["score"], centre, covariance)
        gaps.append(exact - sampler.scale_density(state)(log_scales[None])[0])
    return np.ptp(gaps)


def test_the_filtered_density_is_the_graphs(design):
    sampler = gibbs.Sampler(design)
    assert marginal_gap(design, sampler) < 1e-4
    sampler.repeats -= 1
    assert marginal_gap(design, sampler) > 0.1


def geweke(design, sweeps):
    """Prior draws against a chain that alternates a sweep with new scores."""
    sampler, rng, model = gibbs.Sampler(design), np.random.default_rng(2), declare(design)
    state, chain = sampler.start(), []
    proposal = Proposal(state.log_scales, 0.4 * np.eye(len(SCALES)))
    for _ in range(sweeps):
        skill, form = sampler.draw_paths(state, rng, to_present=bool(chain))
        mean = state.difficulty[sampler.round] - (skill + form)[sampler.node]
        sampler.scores = rng.normal(mean, np.exp(state.log_scales[0]) / np.sqrt(sampler.weights))
        state.readings, state.within = sampler.read(state.difficulty)
        sampler.sweep(state, proposal, rng)
        skill = state.present - state.present @ design.field_weights
        chain.append(
            [*np.exp(state.log_scales), *state.coefficients, *state.difficulty[:2], *skill]
        )
    wanted = [*(model[name] for name in SCALARS), model["difficulty"][:2], model["skill"]]
    prior = np.column_stack(pm.draw(wanted, 1500, random_seed=3, mode=INTERPRETED))
    return worst_z({"all": prior[None]}, {"all": np.array(chain)[None]})


def test_sweeps_keep_the_joint_distribution(design, monkeypatch):
    gap, where = geweke(design, 3000)
    assert gap < Z_LIMIT, where
    monkeypatch.setattr(Proposal, "log_density", lambda self, points: np.zeros(len(points)))
    assert geweke(design, 1000)[0] > Z_LIMIT


def test_it_agrees_with_nuts_on_every_variable(rounds, monkeypatch):
    def draws(**options):
        posterior = SPEC.fit(rounds, seed=4, chains=2, **options).idata["posterior"]
        paths = {name: posterior[name].values[..., :5] for name in ("skill_steps", "form_steps")}
        return {name: posterior[name].values for name in [*SCALARS, "skill", "level"]} | paths

    nuts = draws(sampler="nuts", draws=800, tune=400, cores=1)
    gap, where = worst_z(nuts, draws(draws=800))
    assert gap < Z_LIMIT, where
    monkeypatch.setattr(gibbs.Sampler, "_beyond_normal", lambda self, values: 3 * values[1])
    assert worst_z(nuts, draws(draws=400))[0] > Z_LIMIT


def calibration(design, simulations):
    """The ranks of true values among the draws, over scores simulated from the declaration."""
    model, names, ranks = declare(design), [*SCALARS, "skill"], []
    wanted = [model[name] for name in [*names, "score"]]
    *truths, scores = pm.draw(wanted, simulations, random_seed=5, mode=INTERPRETED)
    for index in range(simulations):
        simulated = replace(design, rows=design.rows.assign(score=scores[index]))
        posterior = chains.sampling(simulated, index)(Run(draws=80, tune=20, chains=1))["posterior"]
        pairs = zip(names, truths, strict=True)
        ranks.append(
            [np.ravel(rank_of(truth[index], posterior[name].values[0]))[0] for name, truth in pairs]
        )
    return calibration_p(ranks)


def test_simulation_based_calibration(design, monkeypatch):
    assert calibration(design, 80) > P_LIMIT
    monkeypatch.setattr(gibbs.Sampler, "_beyond_normal", lambda self, values: 3 * values[1])
    assert calibration(design, 40) < P_LIMIT


def test_fixed_numbers_are_not_sampled(rounds):
    fixed = PlayerRatings(sigma=2.5, sigma_skill=1, sigma_drift=0.5, sigma_form=0.3, settling=0)
    fit = fixed.fit(rounds, seed=1, draws=50, chains=1)
    assert fit.reported == ["newcomer", "skill"]
    assert set(fit.assignment["variable"]) == {rv.name for rv in fit.model.free_RVs}
    pd.testing.assert_frame_equal(
        fit.ratings(), fixed.fit(rounds, seed=1, draws=50, chains=1).ratings()
    )
