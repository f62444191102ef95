import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from sportsbayes.data_io import DataError, read_matches
from sportsbayes.diagnostics import match_scores
from sportsbayes.models import CompositePoisson, DynamicRatings, SimplifiedPoisson, SpatialPutting
from sportsbayes.models.goals import backtests
from sportsbayes.models.poisson.sampler.chains import StockSampler
from sportsbayes.models.sampling.options import Run
from sportsbayes.workflows import backtest
from support.dynamic import CHANCES, ODDS, drifting_league

SCORES = ["home_score", "away_score"]
SECOND_SEASON = "2002-08-01"
SPEC = DynamicRatings(covariates=("wind", "rest"))
FORECASTS = [*CHANCES, "home_mean", "away_mean"]
SCRIPT = """
from sportsbayes.models import DynamicFit, DynamicRatings
from sportsbayes.workflows import backtest

class CalmFit(DynamicFit):
    def score_grids(self, fixtures, new):
        assert not len(fixtures.filter(regex="score|odds|line|shots|xg").columns)
        factors = (fixtures["wind"] > 0) + 0.01
        return super().score_grids(fixtures.assign(home_factor=factors), new=new)

class Calm(DynamicRatings):
    keep = ("wind",)

    def fit_class(self):
        return CalmFit

backtest(Calm(), "league.csv", "2001-08-14", jobs=2).to_csv("backtest.csv")
"""
CHANGES = {
    "result": (SCORES, [9, 0]),
    # Enough to make the whole table's mean that of a high-scoring sport.
    "regime": (SCORES, [200, 190]),
    "shots": (["home_shots", "home_on_target"], [60, 30]),
    "xg": (["home_xg", "away_xg"], [0.1, 7]),
    "odds": (ODDS, [30, 12, 1.1]),
    "no odds": (ODDS, np.nan),
    "draw": (["odds_draw"], [2.9]),
    "totals": (["odds_over", "odds_under"], [1.4, 3.0]),
    "total line": (["total_line"], [3.0]),
    "handicap": (["handicap_line"], [0.5]),
}


@pytest.fixture(scope="module")
def league():
    """Matches on every day of the week, with no season column, so that seasons are inferred."""
    matches = drifting_league(8, 2, 7, evidence=("shots", "xg", "odds", "lines"))
    matches = matches.drop(columns="season").assign(wind=matches.index % 5 * 1.0)
    matches["date"] += pd.to_timedelta(matches.index % 7, unit="D")
    matches.loc[matches.index % 3 > 0, ["home_xg", "away_xg"]] = np.nan
    return matches


@pytest.fixture(scope="module")
def baseline(league):
    return backtest(SPEC, league, "2001")


def changed(matches, row, change):
    matches = matches.copy()
    columns, values = CHANGES[change]
    matches.loc[row, columns] = values
    return matches


def moved(before, after, date):
    """The largest change in a forecast for `date` or earlier, and in a later one."""
    gaps = (after[FORECASTS] - before[FORECASTS]).abs().max(axis=1)
    return gaps[before["date"] <= date].max(), gaps[before["date"] > date].max()


@pytest.mark.parametrize("change", CHANGES)
def test_changing_a_match_changes_later_forecasts_and_no_others(league, baseline, change):
    row = np.random.default_rng(list(change.encode())).choice(
        league.index[league["home_xg"].isna() == (change != "xg")][:-6]
    )
    earlier, later = moved(
        baseline, backtest(SPEC, changed(league, row, change), "2001"), league["date"][row]
    )
    assert earlier < 1e-9 and later > 1e-5


def test_a_daily_backtest_learns_from_yesterday_and_not_from_today(league):
    date = league["date"][40]
    before, after = (
        backtest(SPEC, table, SECOND_SEASON, every="day")
        for table in (league, changed(league, 40, "result"))
    )
    assert (
        moved(before, after, date)[0] < 1e-9 < moved(before, after, date + pd.Timedelta(days=1))[0]
    )


def test_a_covariate_reaches_its_own_forecast_and_no_earlier_one(league, baseline):
    after = backtest(SPEC, league.assign(wind=league["wind"].mask(league.index == 45, 40)), "2001")
    assert moved(baseline, after, league["date"][45] - pd.Timedelta(days=1))[0] < 1e-9
    assert abs(after["home_mean"][45] - baseline["home_mean"][45]) > 0.01
    with pytest.raises(ValueError, match="never shows"):
        backtest(DynamicRatings(covariates=("shots",)), league, "2001")


def test_totals_are_at_a_matchs_own_line_or_else_its_sports_usual_one(league):
    own = league.assign(total_line=league["total_line"].mask(league.index % 2 == 0, 3.25))
    bare = league.filter(regex="^(?!.*(line|odds))")
    tables = own, bare, drifting_league(4, 2, 3, sport="ultimate")
    own, bare, ultimate = (backtest(DynamicRatings(), table, SECOND_SEASON) for table in tables)
    assert set(own["total_line"]) == {2.5, 3.25} and set(bare["total_line"]) == {2.5}
    assert (own["p_over"] + own["p_under"] < 0.95).tolist() == (own["total_line"] == 3.25).tolist()
    assert (
        ultimate["total_line"].between(35, 60).all() and (ultimate["total_line"] % 1 == 0.5).all()
    )


def test_a_planted_leak_is_noticed(league, monkeypatch):
    monkeypatch.setattr(backtests, "_cutoffs", lambda dates, _: dates + pd.Timedelta(days=1))
    before, after = (
        backtest(DynamicRatings(), table, "2001") for table in (league, changed(league, 40, "odds"))
    )
    assert moved(before, after, league["date"][40])[0] > 1e-3


@pytest.mark.parametrize("end", ["2001-08-20", "2002-08-10", "2002-09-01"])
def test_neither_later_rows_nor_the_start_change_a_forecast(league, baseline, end):
    # Without the later rows, other seasons are inferred and other teams are known.
    shorter = backtest(SPEC, league[league["date"] < end], "2001-08-15")
    expected = baseline[(baseline["date"] >= "2001-08-15") & (baseline["date"] < end)]
    np.testing.assert_allclose(shorter[CHANCES], expected[CHANCES], atol=1e-9)


def test_it_forecasts_as_a_fit_to_the_matches_before_tuesday_would(league, baseline):
    tuesday = pd.Timestamp("2002-08-06")
    week = league["date"].between(tuesday, tuesday + pd.Timedelta(days=6))
    fit = SPEC.fit(league[league["date"] < tuesday], seed=1, draws=4000)
    forecasts = fit.predict(league[week], new=["Newcomer 0"])
    assert tuesday.day_name() == "Tuesday"
    np.testing.assert_allclose(baseline[week][CHANCES], forecasts[CHANCES], atol=0.01)


def test_rows_are_the_played_matches_from_the_start_in_the_inputs_order(league):
    matches = league.sample(frac=1, random_state=0).reset_index(drop=True)
    matches.loc[::9, SCORES] = np.nan
    table = backtest(DynamicRatings(), matches, start=pd.Timestamp(SECOND_SEASON).date())
    expected = matches[matches["date"] >= SECOND_SEASON].dropna(subset=SCORES)
    assert list(table.columns[:8]) == ["date", "home", "away", *SCORES, *CHANCES]
    np.testing.assert_array_equal(
        table[["home", *SCORES, *ODDS]], expected[["home", *SCORES, *ODDS]]
    )
    np.testing.assert_allclose(table[CHANCES].sum(axis=1), 1)


@pytest.fixture(scope="module")
def static(league):
    return backtest(CompositePoisson(), league, SECOND_SEASON, seed=1)


def test_a_static_model_forecasts_new_teams_and_leaks_nothing(league, static):
    matches = changed(league[league["date"] < "2002-08-20"], 29, "result")
    after = backtest(CompositePoisson(), matches, SECOND_SEASON, seed=1)
    assert "Newcomer 0" in {*after["home"], *after["away"]}
    assert static[CHANCES].gt(0).all(axis=None)
    earlier, later = moved(static[: len(after)], after, matches["date"][29])
    assert earlier == 0 and later > 0.01


def test_fits_that_start_from_the_week_before_forecast_as_fresh_ones_do(league, static):
    test = backtests.MatchBacktest.of(
        CompositePoisson(), league, pd.Timestamp(SECOND_SEASON), "week"
    )
    fresh = pd.concat(each.forecast(2).table for each in test.refitting().rounds).sort_index()
    # A forecast's posterior sd is under 0.2, and the two have over 1,000 and 3,000 effective draws.
    np.testing.assert_allclose(static[CHANCES], fresh[CHANCES], atol=3 * 0.2 / 750**0.5)
    assert (static[CHANCES] - fresh[CHANCES].to_numpy()).std().max() < 0.005


def test_a_warm_fit_takes_over_each_chains_position_and_tuning_by_team(league):
    first = league[:28]
    renewed = pd.concat([first, first[-1:].assign(home="A newcomer")], ignore_index=True)
    earlier = StockSampler(CompositePoisson().design(first), 1)
    last = earlier.run(Run(draws=10, tune=100)).posterior.isel(draw=-1)
    later = StockSampler(CompositePoisson().design(renewed), 2, earlier)
    for index, (chain, old) in enumerate(zip(later._begin(Run()), earlier._running, strict=True)):
        defences = chain.flat[chain.sweeper.layout.places["defence"]]
        np.testing.assert_allclose(np.exp(defences[1:]), last["defence"][index])
        assert chain.sweeper.adaptation.tuning.step_size == old.sweeper.adaptation.tuning.step_size
    strangers = first.assign(home=first["home"] + "!")
    assert not StockSampler(CompositePoisson().design(strangers), 2, earlier).is_warm


def test_a_static_models_forecasts_depend_on_neither_the_start_nor_the_processes(league, caplog):
    spec, matches = SimplifiedPoisson(), league[league["date"] < "2002-08-27"]
    here = backtest(spec, matches, "2001", seed=3)
    elsewhere = backtest(spec, matches, "2001-08-22", seed=3, jobs=2)
    expected = here[here["date"] >= "2001-08-22"].reset_index(drop=True)
    pd.testing.assert_frame_equal(expected, elsewhere, check_exact=False, atol=1e-12, rtol=0)
    assert "none before their week" in caplog.text


def test_a_scripts_own_subclass_gets_its_columns_and_no_hindsight_in_other_processes(
    league, tmp_path
):
    league[:12].to_csv(tmp_path / "league.csv", index=False)
    (tmp_path / "script.py").write_text(SCRIPT)
    subprocess.run([sys.executable, "script.py"], cwd=tmp_path, check=True)
    forecasts = pd.read_csv(tmp_path / "backtest.csv")
    windy = league[:12].query("date >= '2001-08-14'")["wind"] == 0
    assert windy.any() and (forecasts["home_mean"] < 0.1).tolist() == windy.tolist()


def test_bad_input_is_refused_with_its_remedy(league):
    spec = DynamicRatings()
    with pytest.raises(DataError, match="earlier start"):
        backtest(spec, league, "2030-01-01")
    with pytest.raises(DataError, match="Add their dates"):
        backtest(spec, league.assign(date=league["date"].mask(league.index == 3)), SECOND_SEASON)
    with pytest.raises(ValueError, match="2024-08-31"):
        backtest(spec, league, "01/02/2002")
    with pytest.raises(ValueError, match="no backtest"):
        backtest(SpatialPutting(), league, SECOND_SEASON)
    with pytest.raises(ValueError, match="seed"):
        backtest(spec, league, SECOND_SEASON, seed=-1)


def test_real_forecasts_keep_their_accuracy(real_data):
    folder = real_data / "matches"
    leagues = [
        read_matches(sorted(folder.glob(f"football-data/{name}_*"))) for name in ("E0", "D1")
    ]
    limits = {("goals",): 0.2015, ("goals", "shots"): 0.2000, ("goals", "shots", "odds"): 0.1990}
    for evidence, limit in limits.items():
        tables = [backtest(DynamicRatings(evidence), each, "2012-07-01") for each in leagues]
        assert match_scores(pd.concat(tables))["rps"].mean() <= limit
    games = backtest(DynamicRatings(), folder / "audl/audl_2012_2019_games.csv", "2014-01-01")
    decided = games.query("status != 'forfeit' and home_score != away_score")
    assert match_scores(decided)["log_loss"].mean() <= 0.47
