"""Every model, built in or changed, goes through the whole toolchain and follows its own graph."""

from functools import cache

import arviz as az
import numpy as np
import pandas as pd
import pymc as pm
import pytest

from sportsbayes.data_io import InputError
from sportsbayes.diagnostics import compare, diagnose, write_report
from sportsbayes.models import (
    CompositePoisson,
    DynamicRatings,
    Prior,
    SimplifiedPoisson,
    SpatialPutting,
    load,
)
from sportsbayes.workflows import backtest, refit
from support.changed import (
    Grainy,
    HomeRate,
    Overdispersed,
    PoissonPutts,
    Windy,
    grainy_putts,
    windy_league,
)
from support.samplers import thorough

PUTTS, LEAGUE = grainy_putts(), windy_league()
PUTTING = {
    "pooled": SpatialPutting(),
    "yousefi": SpatialPutting.yousefi(),
    "distance": SpatialPutting.distance_only(),
    "putting options": SpatialPutting(
        covariates=("grain",),
        covariance="matern52",
        sigma_player=Prior("Gamma", mu=0.2, sigma=0.05),
    ),
    "log_rate": Grainy(),
    "putting likelihood": PoissonPutts.distance_only(sigma_player=0.2),
}
GOALS = {
    "composite": CompositePoisson(),
    "simplified": SimplifiedPoisson(),
    "goals options": CompositePoisson(covariates=("wind",), alpha=Prior("Gamma", mu=5, sigma=2)),
    "rates": Windy(),
    "goals likelihood": Overdispersed(),
}
SPECS = PUTTING | GOALS | {"dynamic": DynamicRatings(), "new spec": HomeRate()}
RUN = {"draws": 400, "tune": 200, "chains": 2}


def data_of(name):
    return PUTTS if name in PUTTING else LEAGUE


@cache
def fitted(name):
    return SPECS[name].fit(data_of(name), seed=1, **RUN)


@cache
def graphs_replicates(name):
    """(replicate, observation), drawn by PyMC from the model that was sampled."""
    fit = fitted(name)
    posterior = fit.idata.posterior.to_dataset().astype(float)
    several = posterior.expand_dims(repeat=5)
    how = {"sample_dims": ["repeat", "chain", "draw"], "progressbar": False, "random_seed": 1}
    tree = pm.sample_posterior_predictive(several, fit.model, **how)
    (values,) = tree.posterior_predictive.data_vars.values()
    return values.values.reshape(-1, values.shape[-1])


def assert_within_monte_carlo_error(ours, replicates):
    error = np.maximum(replicates.std(axis=0), 0.05) / np.sqrt(len(replicates))
    assert (abs(np.asarray(ours) - replicates.mean(axis=0)) < 4.5 * error).all()


# The filter keeps no path of the ratings, so its own tests hold it to NUTS.
@pytest.mark.parametrize("name", [name for name in SPECS if name != "dynamic"])
def test_the_log_likelihood_is_pymcs(name):
    fit = fitted(name)
    theirs = pm.compute_log_likelihood(
        fit.idata, model=fit.model, extend_inferencedata=False, progressbar=False
    )
    for variable, ours in fit.log_likelihood().data_vars.items():
        np.testing.assert_allclose(ours, theirs[variable], rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("name", PUTTING)
def test_putting_predictions_are_the_graphs(name):
    fit, putts = fitted(name), graphs_replicates(name) + 1
    predicted = fit.predict(PUTTS)
    assert_within_monte_carlo_error(predicted["expected_putts"], putts)
    assert_within_monte_carlo_error(predicted["p1"], putts == 1)
    assert_within_monte_carlo_error(predicted["p3"], putts >= 3)
    # Strokes gained leave out the player and the putt's own outcome, which shifts each a little.
    gained = fit.strokes_gained("hole", adjust="none")
    expected = gained["sg_spatial"] + PUTTS["strokes"]
    assert abs(expected - putts.mean(axis=0)).mean() < 0.04


@pytest.mark.parametrize("name", GOALS)
def test_prices_and_seasons_are_the_graphs(name):
    fit = fitted(name)
    home, away = graphs_replicates(name).reshape(-1, len(fit.played), 2).T.swapaxes(1, 2)
    predicted = fit.predict(fit.played)
    assert_within_monte_carlo_error(predicted["home_mean"], home)
    assert_within_monte_carlo_error(predicted["p_draw"], home == away)
    bets = fit.markets(fit.played, totals=[2.5], handicaps=[0])
    assert_within_monte_carlo_error(
        bets.query("selection == 'over'")["probability"], home + away > 2.5
    )
    first = fit.played.iloc[0]
    extra = {"wind": first["wind"]} if fit.spec.keep else {}
    grid = fit.score_grid(first["home"], first["away"], **extra)
    assert_within_monte_carlo_error(grid.loc[0, 0], home[:, 0] + away[:, 0] == 0)

    rest, season = fit.predict(), fit.simulate_season(rules="football", seed=1).set_index("team")
    to_come = sum(
        (3 * rest[f"p_{side}"] + rest["p_draw"])
        .groupby(rest[side])
        .sum()
        .reindex(season.index)
        .fillna(0)
        for side in ("home", "away")
    )
    np.testing.assert_allclose(season["expected_points"] - season["points"], to_come, atol=0.15)


def test_a_new_spec_says_plainly_what_it_has_not():
    fit = fitted("new spec")
    for answer in ("predict", "strokes_gained", "score_grid", "markets", "simulate_season"):
        with pytest.raises(InputError, match=f"HomeRate has no {answer}"):
            getattr(fit, answer)()
    with pytest.raises(InputError, match="HomeRate makes no forecasts"):
        backtest(fit.spec, LEAGUE, "2024-09-01")


@pytest.mark.parametrize("name", SPECS)
def test_it_is_diagnosed_reported_saved_and_loaded(name, tmp_path):
    fitted(name).save(tmp_path / "fit.nc")
    fit = load(tmp_path / "fit.nc")
    assert fit.spec == SPECS[name]
    assert fit.idata.equals(fitted(name).idata)
    pd.testing.assert_frame_equal(fit.main_table(), fitted(name).main_table())
    assert len(fit.assignment)
    if not (fit.changed or fit.covariates):  # Reports of the stock models have their own tests.
        assert "predictive" in diagnose(fit).checks
        return
    assert "predictive" in write_report(fit, tmp_path / "report.html").checks
    page = (tmp_path / "report.html").read_text()
    assert type(fit.spec).__name__ in page
    assert all(step in page for step in fit.assignment["step"])


@pytest.mark.parametrize("names", [PUTTING, GOALS], ids=["putting", "goals"])
@pytest.mark.filterwarnings("ignore:Estimated shape parameter")
def test_the_comparison_is_arvizs_of_the_graphs(names):
    table = compare({name: fitted(name) for name in names})
    for name in names:
        fit = fitted(name)
        idata = pm.compute_log_likelihood(fit.idata.copy(), model=fit.model, progressbar=False)
        assert table.loc[name, "elpd"] == pytest.approx(az.loo(idata).elpd, abs=0.3)


@pytest.mark.parametrize(
    "name", thorough(["goals options", "rates", "goals likelihood"], "goals likelihood")
)
def test_a_backtest_is_a_refit_of_the_changed_model(name):
    played = LEAGUE.dropna(subset="home_score")
    last = played["date"] == played["date"].max()
    forecasts = backtest(SPECS[name], played, played["date"].max(), seed=1)
    direct = SPECS[name].fit(played[~last], seed=2, **RUN).predict(played[last])
    np.testing.assert_allclose(forecasts["p_draw"], direct["p_draw"], atol=0.015)


@pytest.mark.parametrize("name", thorough(["log_rate", "goals options", "new spec"], "log_rate"))
def test_a_refit_is_of_the_changed_model(name, tmp_path):
    (tmp_path / "data").mkdir()
    data_of(name).to_csv(tmp_path / "data/event.csv", index=False)
    spec = {"putting" if name in PUTTING else "goals": SPECS[name]}
    manifest = refit(tmp_path / "data", tmp_path / "out", seed=1, **spec, **RUN)
    assert list(manifest["action"]) == ["fitted"], manifest["message"]
    (path,) = (tmp_path / "out").rglob("fit.nc")
    fit = load(path)
    assert fit.spec == SPECS[name]
    variable = fit.reported[-1]
    np.testing.assert_allclose(fit.draws(variable), fitted(name).draws(variable), rtol=1e-5)
