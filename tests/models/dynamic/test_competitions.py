"""Competitions that share their teams, and differ in level, home advantage or score law."""

import numpy as np
import pandas as pd
import pytest

from sportsbayes.models import DynamicRatings, load
from sportsbayes.workflows import backtest
from support.dynamic import CHANCES, SCORES


def league_and_cup(mean=1.3, home=0.15, shape=np.inf, ties=True, weeks=120):
    """Twenty steady teams, whose every third round is in a cup that scores as the options say."""
    rng = np.random.default_rng(0)
    teams = np.array([rng.permutation(20) for _ in range(weeks)]).reshape(-1, 2)
    power, week = rng.normal(0, 0.15, 20), np.arange(len(teams)) // 10
    cup = (week % 3 == 2)[:, None]
    gaps = power[teams] - power[teams[:, ::-1]] + np.where(cup, home, 0.15) * [1, -1]
    rates = np.where(cup, mean, 1.3) * np.exp(gaps)
    if shape < np.inf:
        rates *= np.where(cup, rng.gamma(shape, 1 / shape, rates.shape), 1)
    scores = rng.poisson(rates)
    level = np.flatnonzero(cup[:, 0] & (scores[:, 0] == scores[:, 1]) & (not ties))
    scores[level, rng.integers(2, size=len(level))] += 1
    table = pd.DataFrame(np.char.add("Team ", teams.astype(str)), columns=["home", "away"])
    table[SCORES], table["competition"] = scores, np.where(cup[:, 0], "Cup", "League")
    return table.assign(date=pd.Timestamp("2001-01-06") + pd.to_timedelta(7 * week, "D"))


def summary(home, away, draw):
    return [np.mean(home + away), np.mean(home - away), np.mean(draw)]


def forecast_summary(forecasts):
    return summary(forecasts["home_mean"], forecasts["away_mean"], forecasts["p_draw"])


def assert_calibrated(forecasts, matches):
    """The total, the margin and the share of draws, each within three standard errors."""
    home, away = matches[SCORES].to_numpy().T
    errors = np.std([home + away, home - away, home == away], axis=1) / len(home) ** 0.5
    gaps = np.subtract(forecast_summary(forecasts), summary(home, away, home == away))
    assert (np.abs(gaps) < 3 * errors + 0.015).all(), gaps


@pytest.mark.parametrize(
    ("options", "laws"),
    [
        ({}, []),
        ({"mean": 2.6, "home": -0.1}, []),
        ({"ties": False}, ["Poisson"]),
        ({"mean": 4.0, "shape": 2.5}, ["normal roots"]),
    ],
)
def test_each_competition_gets_its_own_level_home_advantage_and_law(options, laws, tmp_path):
    matches = league_and_cup(**options)
    DynamicRatings().fit(matches, seed=1).save(tmp_path / "fit.nc")
    fit = load(tmp_path / "fit.nc")
    table = fit.competitions().set_index("competition")
    assert table["law"]["League"] == "Poisson"
    assert table.query("own_law")["law"].tolist() == laws
    for name, played in matches.groupby("competition"):
        fixtures = played[["home", "away", "competition"]]
        forecasts = fit.predict(fixtures)
        assert_calibrated(forecasts, played)
        assert table["total"][name] == pytest.approx(forecast_summary(forecasts)[0], rel=0.06)
        home, away = fit.fixture_scores(fit.fixtures(fixtures[:40]), 500, np.random.default_rng(0))
        expected = forecast_summary(forecasts[:40])
        np.testing.assert_allclose(
            summary(home, away, home == away), expected, rtol=0.03, atol=0.03
        )


def test_so_it_does_in_a_backtest():
    matches = league_and_cup(mean=4.0, home=0.0, shape=2.5, ties=False)
    forecasts = backtest(DynamicRatings(), matches, matches["date"].iloc[600])
    for _, theirs in forecasts.groupby("competition"):
        assert_calibrated(theirs, theirs)


def test_a_fixture_that_names_no_competition_is_in_its_sides_usual_one():
    matches = league_and_cup(mean=2.6, weeks=60)
    assert matches["competition"].iloc[-1] == "Cup"
    fit, fixtures = DynamicRatings().fit(matches, seed=1), matches[:10][["home", "away"]]
    unnamed, league, cup, new = (
        fit.predict(fixtures.assign(competition=name)) for name in ("", "League", "Cup", "Shield")
    )
    pd.testing.assert_frame_equal(unnamed[CHANCES], league[CHANCES])
    assert (league["home_mean"] < new["home_mean"]).all()
    assert (new["home_mean"] < cup["home_mean"]).all()
    margin = (league["home_mean"] - league["away_mean"]).mean()
    reverse = fit.predict(fixtures.set_axis(["away", "home"], axis=1))
    margin += (reverse["home_mean"] - reverse["away_mean"]).mean()
    assert fit.home_advantage()["home_advantage"].mean() == pytest.approx(margin / 2, rel=0.1)
