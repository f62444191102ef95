from dataclasses import replace

import arviz as az
import numpy as np
import pytest
from arviz_stats.base import array_stats
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import norm

from sportsbayes.data_io import DataError
from sportsbayes.diagnostics import compare, direction_effect
from sportsbayes.diagnostics.comparison import leave_one_out
from sportsbayes.diagnostics.psis import psis_loo
from sportsbayes.models import (
    CompositePoisson,
    SimplifiedPoisson,
    SpatialPutting,
    load,
    simulate_putts,
)

QUICK = {"seed": 1, "draws": 300, "chains": 2, "cores": 1}
NO_EFFECTS = dict.fromkeys(["sigma", "sigma_beta", "sigma_hole", "sigma_player"], 0.0)


def tournament(**effects):
    return simulate_putts(players=80, rounds=2, holes=6, seed=1, **NO_EFFECTS | effects)


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.integers(0, 1000), st.integers(100, 3000), st.floats(0.01, 2), st.floats(0.02, 1.5))
def test_psis_is_arviz_s(seed, draws, spread, r_eff):
    values = -((spread * np.random.default_rng(seed).standard_t(8, (draws, 5))) ** 2)
    elpd, pareto_k, effective = array_stats.loo(values.T[:, None], r_eff=r_eff)
    ours = psis_loo(values, r_eff=r_eff)
    np.testing.assert_allclose(ours.elpd_i, elpd, rtol=1e-6, atol=1e-9)
    np.testing.assert_allclose(ours.pareto_k, pareto_k, atol=1e-6)
    assert ours.p == pytest.approx(effective.sum())


@pytest.mark.filterwarnings("ignore:Estimated shape parameter")
def test_the_relative_efficiency_is_arviz_s(composite):
    idata = replace(composite, idata=composite.idata.copy()).add_log_likelihood().idata
    theirs, ours = az.loo(idata, pointwise=True), leave_one_out(composite)
    np.testing.assert_allclose(ours.elpd_i, theirs.elpd_i, rtol=1e-6)
    np.testing.assert_allclose(ours.pareto_k, theirs.pareto_k, atol=1e-6)
    as_if_independent = az.loo(idata, pointwise=True, reff=1.0)
    assert abs(ours.pareto_k.values - as_if_independent.pareto_k.values).max() > 0.01


def test_a_likelihood_that_never_varies_scores_as_itself():
    assert psis_loo(np.full((400, 3), -0.7)).elpd == pytest.approx(-2.1)


def test_weighted_observations_are_left_out_by_their_weight():
    rng = np.random.default_rng(0)
    seen, weights = rng.normal(size=12), np.linspace(0.1, 1, 12)
    total, others = weights.sum(), weights.sum() - weights
    means = rng.normal(weights @ seen / total, total**-0.5, (20_000, 1))
    exact = norm.logpdf(seen, (weights @ seen - weights * seen) / others, np.sqrt(1 + 1 / others))
    values = norm.logpdf(seen, means)
    np.testing.assert_allclose(psis_loo(values, weights).elpd_i, exact, atol=0.02)
    assert abs(psis_loo(values).elpd_i - exact).max() > 0.05


def test_the_table_is_arviz_s_and_the_fits_are_untouched(composite, simplified, tmp_path):
    fits = {"composite": composite, "simplified": simplified}
    groups = composite.idata.groups
    table = compare(fits)
    assert composite.idata.groups == groups
    for name, fit in fits.items():
        fit.save(tmp_path / name)
    trees = {name: load(tmp_path / name).add_log_likelihood().idata for name in fits}
    theirs = az.compare(trees, round_to="none")
    assert list(table.columns[: theirs.shape[1]]) == list(theirs.columns)
    numbers = ["rank", "elpd", "se", "p", "elpd_diff", "dse", "weight"]
    np.testing.assert_allclose(table[numbers], theirs[numbers], atol=0.05)
    assert table.attrs["verdict"] in repr(table)
    assert "leave-one-out" in table._repr_html_()


def test_the_order_of_the_rows_does_not_matter(matches, simplified):
    shuffled = SimplifiedPoisson().fit(matches.sample(frac=1, random_state=0), seed=2, draws=1000)
    table = compare({"as given": simplified, "shuffled": shuffled})
    assert table["dse"].max() < 0.5
    assert "within noise" in table.attrs["verdict"]


def test_fits_of_different_data_are_refused(matches, composite, putting, totals):
    altered = matches.copy()
    altered.loc[5, "home_score"] += 1
    for other in (CompositePoisson().fit(altered, **QUICK), putting, totals):
        with pytest.raises(DataError, match="different data"):
            compare({"one": composite, "other": other})


def test_dynamic_ratings_are_sent_to_backtest(composite, dynamic):
    with pytest.raises(DataError, match="backtest"):
        compare({"composite": composite, "dynamic": dynamic})


def test_one_fit_is_no_comparison(composite):
    with pytest.raises(ValueError, match="two or more"):
        compare({"composite": composite})


@pytest.mark.parametrize("effects", [{}, {"sigma_beta": 0.4}, {"sigma": 1.5}])
def test_direction_is_claimed_only_where_it_was_simulated(effects):
    putts = tournament(**effects)
    pooled = SpatialPutting().fit(putts, **QUICK)
    table = compare({"pooled": pooled, "plain": SpatialPutting.distance_only().fit(putts, **QUICK)})
    found = direction_effect(pooled)
    assert ("pooled predicts better" in table.attrs["verdict"]) == bool(effects)
    assert found.matters == ("Direction matters here" in found.sentence) == bool(effects)
    assert found.lower > 0.1 if effects else found.upper < 0.1


@pytest.mark.parametrize(
    ("spec", "effects"),
    [
        (SpatialPutting(), {"sigma_hole": 1.0, "sigma_player": 0.8}),
        (SpatialPutting(), {"sigma": 1.0, "delta": 1e-4}),
        (SpatialPutting(sigma_hole=None), {"sigma_hole": 1.0}),
        (SpatialPutting.yousefi(), {}),
    ],
    ids=["holes and players", "greens harder all over", "holes left out", "a misfit curve"],
)
def test_other_effects_are_not_credited_to_direction(spec, effects):
    found = direction_effect(spec.fit(tournament(**effects), **QUICK))
    assert np.isfinite(found.gain)
    assert not found.matters


def test_on_shriners_the_thesis_s_model_is_far_behind(real_data):
    specs = {
        "pooled": SpatialPutting(),
        "yousefi": SpatialPutting.yousefi(),
        "distance": SpatialPutting.distance_only(),
    }
    path = real_data / "golf/shriners_open_2013.csv"
    table = compare({name: spec.fit(path, **QUICK) for name, spec in specs.items()})
    assert table.index[-1] == "yousefi"
    assert table.loc["yousefi", "elpd_diff"] < -1000
    assert table["elpd_diff"].iloc[1] > -30
