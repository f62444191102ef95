"""The fast path against the model that PyMC declares."""

import itertools
from dataclasses import replace

import numpy as np
import pandas as pd
import pytensor
import pytest
from scipy import stats

from sportsbayes.data_io import read_matches
from sportsbayes.models import DynamicRatings
from sportsbayes.models.dynamic.sampler import belief, factored, filtering, learning, selection
from sportsbayes.models.dynamic.sampler.law_choice import with_laws
from sportsbayes.models.dynamic.sampler.smoothing import smooth
from sportsbayes.models.dynamic.sport import OwnLaw
from sportsbayes.models.dynamic.terms.score_kernels import score_grids
from sportsbayes.models.dynamic.terms.scores import ScoreLaw
from sportsbayes.models.graph.evaluation import INTERPRETED
from support.dynamic import CHANCES, drifting_league

# The tolerances that the manual states: in posterior standard deviations, then as they are.
RATING_GAP, WIDTH_GAP, MEAN_CHANCE_GAP, CHANCE_GAP = 0.4, 0.2, 0.01, 0.04


@pytest.fixture(scope="module")
def by_nuts():
    matches = drifting_league(teams=6, seasons=2, weeks=10)
    return DynamicRatings().fit(matches, seed=1, sampler="nuts", chains=2, draws=1000, tune=300)


def agreement(fit, reference):
    """Each gap as a share of its tolerance."""
    pairs = pd.DataFrame(itertools.permutations(fit.rated_teams, 2), columns=["home", "away"])
    chances = np.abs(fit.predict(pairs)[CHANCES] - reference.predict(pairs)[CHANCES]).to_numpy()
    ours, theirs = (
        np.hstack([offence, defence, offence - defence])
        for offence, defence in (fit.rating_draws(), reference.rating_draws())
    )
    return {
        "ratings": np.max(np.abs(ours.mean(0) - theirs.mean(0)) / theirs.std(0)) / RATING_GAP,
        "widths": np.max(np.abs(ours.std(0) / theirs.std(0) - 1)) / WIDTH_GAP,
        "mean chance": chances.mean() / MEAN_CHANCE_GAP,
        "worst chance": chances.max() / CHANCE_GAP,
    }


def test_the_filter_agrees_with_nuts(by_nuts, monkeypatch):
    fit = DynamicRatings().fit(by_nuts.data, seed=1, draws=2000)
    gaps = agreement(fit, by_nuts)
    assert max(gaps.values()) < 1, gaps
    for name in fit.design.priors:
        assert abs(fit.settings[name] - by_nuts.settings[name]) < 0.5 * by_nuts.draws(name).std()
    # Interpreting a fifth of the draws is quicker than compiling for them all.
    thinned = replace(by_nuts, idata=by_nuts.idata.isel(draw=slice(None, None, 5)))
    with pytensor.config.change_flags(mode=INTERPRETED):
        ours, theirs = (
            each.log_likelihood()["score"].mean(["chain", "draw"]) for each in (fit, thinned)
        )
    assert np.abs(ours - theirs).mean() < 0.05
    assert {variable.name for variable in by_nuts.model.free_RVs} <= set(by_nuts.idata.posterior)

    assert set(by_nuts.assignment["step"]) == {"NUTS"}

    # The broken control, here so that a parallel run of the tests samples once.
    evidence = belief._evidence

    def one_goal_lost(*args):
        read = evidence(*args)
        return read._replace(counts=np.maximum(read.counts - [1, 0], 0))

    monkeypatch.setattr(belief, "_evidence", one_goal_lost)
    broken = agreement(DynamicRatings().fit(by_nuts.data, seed=1, draws=2000), by_nuts)
    assert broken["ratings"] > 1 and broken["worst chance"] > 1


class Declared:
    """With fixed settings and no outliers, a high-scoring model is linear and normal."""

    def __init__(self, matches):
        spec = DynamicRatings(priors={"price_outliers": 0, "count_outliers": 0, "ties": 0})
        self.design, model = spec.design(matches).members[0], spec.build(matches)
        rng, priors = np.random.default_rng(0), self.design.priors
        drawn = learning.hyperparameters_at(priors, rng.normal(size=len(priors)))
        self.settings = drawn | self.design.fixed
        steps = [rv for rv in model.free_RVs if rv.name not in priors]
        read = [rv for rv in model.observed_RVs if rv.name.startswith("strength")]
        # The difference of the scores' roots is one more normal reading.
        parameters = [rv.owner.op.dist_params(rv.owner) for rv in read]
        parameters.append((model["match_strength"], model["strength_noise"]))
        outputs = [model["match_strength"], model["strength_core"], *itertools.chain(*parameters)]
        function = pytensor.function(
            [model[name] for name in priors] + steps,
            outputs,
            mode=INTERPRETED,
            on_unused_input="ignore",
        )
        shapes = [[len(model.coords[d]) for d in model.named_vars_to_dims[s.name]] for s in steps]
        ends = np.cumsum([np.prod(shape) for shape in shapes])

        def evaluate(noise):
            parts = map(np.reshape, np.split(noise, ends[:-1]), shapes)
            return function(*drawn.values(), *parts)

        unknowns = max(e for e, rv in zip(ends, steps, strict=True) if "strength" in rv.name)
        zero = evaluate(np.zeros(ends[-1]))
        units = [evaluate(unit) for unit in np.eye(unknowns, ends[-1])]
        slopes = [np.array([unit[i] - zero[i] for unit in units]).T for i in range(len(zero))]
        noise = np.hstack([sd + 0 * mean for mean, sd in zip(zero[2::2], zero[3::2], strict=True)])
        observed = np.hstack(
            [model.rvs_to_values[rv].data for rv in read]
            + [self.design.readings["strength"]["score"]]
        )
        residual, loading = observed - np.hstack(zero[2::2]), np.vstack(slopes[2::2])
        marginal = loading @ loading.T + np.diag(noise**2)
        gain = np.linalg.solve(marginal, loading).T
        mean, cov = gain @ residual, np.eye(unknowns) - gain @ loading
        self.log_likelihood = stats.multivariate_normal.logpdf(residual, cov=marginal)
        self.in_matches, self.core = (
            (zero[i] + slopes[i] @ mean, slopes[i] @ cov @ slopes[i].T) for i in (0, 1)
        )


@pytest.fixture(scope="module")
def declared():
    """Every source with gaps, a neutral venue, two competitions, a newcomer and a year away."""
    matches = drifting_league(4, 3, 3, sport="ultimate", evidence=("shots", "xg", "odds"))
    matches = matches.replace({"Newcomer 1": "Club 0"}).query("home != away").copy()
    matches.loc[matches.index[4:], ["home_xg", "away_xg"]] = np.nan
    matches.loc[matches.index[::5], ["odds_home", "home_on_target"]] = np.nan
    matches.loc[matches.index[3], "neutral"] = True
    matches.loc[matches.index[1], "competition"] = "Cup"
    matches.loc[matches["season"] == "S2", "date"] += pd.Timedelta(days=100)
    return Declared(read_matches(matches))


def test_the_filter_solves_the_declared_model_exactly_where_it_is_linear(declared):
    run = filtering.run_filters(declared.design, declared.settings)["strength"]
    core = run.layout["core"]
    assert "competition" in run.layout
    assert set(run.channel.sources) == {"score", "shots", "xg", "odds"}
    np.testing.assert_allclose(run.mean[core], declared.core[0], atol=1e-6)
    np.testing.assert_allclose(run.cov[core, core], declared.core[1], atol=1e-6)
    assert run.record.log_likelihood.sum() == pytest.approx(declared.log_likelihood, rel=1e-5)


def test_so_does_the_smoother(declared):
    mean, variance = smooth(declared.design, declared.settings).matches[:, 0]
    np.testing.assert_allclose(mean, declared.in_matches[0], atol=1e-4)
    np.testing.assert_allclose(variance, declared.in_matches[1].diagonal(), atol=1e-5)


def test_the_factored_filters_means_are_exact_too(declared, monkeypatch):
    monkeypatch.setattr(factored, "_TOLERANCE", 1e-7)
    design = replace(declared.design, sport=declared.design.sport._replace(factored=True))
    run = filtering.run_filters(design, declared.settings)["strength"]
    core = run.layout["core"]
    np.testing.assert_allclose(run.state_mean()[core], declared.core[0], atol=1e-5)
    assert np.abs(run.mean[core] - declared.core[0]).max() > 1e-3
    in_matches = smooth(design, declared.settings).matches[0, 0]
    np.testing.assert_allclose(in_matches, declared.in_matches[0], atol=1e-4)


def test_a_filter_that_forgets_the_markets_reaction_does_not(declared):
    deaf = {name: 0 if "follow" in name else value for name, value in declared.settings.items()}
    run = filtering.run_filters(declared.design, deaf)["strength"]
    assert np.abs(run.mean[run.layout["core"]] - declared.core[0]).max() > 1e-3


def test_the_declared_likelihood_is_the_law_that_forecasts_use_in_every_pool(monkeypatch):
    def with_a_cup(design, sport):
        chosen, cup = with_laws(design, sport), OwnLaw("Cup", False, 0.5, 0.6, -1.0)
        return chosen._replace(own_laws=(cup,) * chosen.counts)

    margins = (0.5, -0.5, 0.3, 0.0, 0.2)
    monkeypatch.setattr(selection, "with_laws", with_a_cup)
    monkeypatch.setattr(selection, "with_common_margins", lambda _, s: s._replace(margins=margins))
    football = drifting_league(4, 1, 4, evidence=("odds",))
    football.loc[6:, ["competition", "home_score", "away_score"]] = "Cup", 3, 2
    ultimate = drifting_league(4, 1, 3, sport="ultimate").replace("Club", "Side", regex=True)
    matches = pd.concat([football, ultimate.assign(competition="UFA")]).sample(
        frac=1, random_state=0
    )
    spec, rng = DynamicRatings(), np.random.default_rng(0)
    model = spec.build(matches)
    assert [pool.sport.counts for pool in spec.design(spec.read(matches)).members] == [True, False]
    point = {name: rng.normal(value, 0.2) for name, value in model.initial_point(0).items()}
    score = model["score"]
    outputs = model.replace_rvs_by_values(score.owner.op.dist_params(score.owner))
    *parameters, logp = model.compile_fn(
        outputs + model.logp([score], sum=False),
        inputs=model.value_vars,
        on_unused_input="ignore",
        mode=INTERPRETED,
    )(point)
    strength, tempo, *law = (each[::2] for each in parameters)
    moments = np.column_stack([strength, 0 * strength, tempo, 0 * tempo])
    weights = np.outer(matches["competition"] == "UFA", margins)
    grids = score_grids(moments, ScoreLaw(*law, weights).rows(len(matches)))
    scores = matches[["home_score", "away_score"]].to_numpy(int)
    expected = [grid[home, away] for grid, (home, away) in zip(grids, scores, strict=True)]
    cup, gaps = matches["competition"] == "Cup", logp.reshape(-1, 2).sum(axis=1) - np.log(expected)
    assert (ScoreLaw(*law).strength_noise[cup] == 0.5).all()
    # At so few goals, the density of normal roots is a rougher stand-in for their grid.
    assert np.abs(gaps[~cup]).max() < 0.005 and np.abs(gaps[cup]).max() < 0.1
