import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sportsbayes.data_io import DataError, read_matches
from sportsbayes.diagnostics import match_scores
from sportsbayes.models import CompositePoisson, DynamicRatings, SimplifiedPoisson, SpatialPutting
from sportsbayes.models.goals import backtests
from sportsbayes.workflows import backtest
from support.dynamic import CHANCES, ODDS, drifting_league

SCORES = ["home_score", "away_score"]
SECOND_SEASON = "2002-08-01"


@pytest.fixture(scope="module")
def league():
    """Matches on every day of the week, with no season column, so that seasons are inferred."""
    matches = drifting_league(8, 2, 7, evidence=("shots", "xg", "odds")).drop(columns="season")
    matches["date"] += pd.to_timedelta(matches.index % 7, unit="D")
    matches.loc[matches.index % 3 > 0, ["home_xg", "away_xg"]] = np.nan
    return matches


@pytest.fixture(scope="module")
def baseline(league):
    return backtest(DynamicRatings(), league, "2001")


def changed(matches, row, change):
    matches = matches.copy()
    columns, values = {
        "result": (SCORES, [9, 0]),
        # Enough to make the whole table's mean that of a high-scoring sport.
        "regime": (SCORES, [200, 190]),
        "shots": (["home_shots", "home_on_target"], [60, 30]),
        "xg": (["home_xg", "away_xg"], [0.1, 7]),
        "odds": (ODDS, [30, 12, 1.1]),
        "no odds": (ODDS, np.nan),
    }[change]
    matches.loc[row, columns] = values
    return matches


def moved(before, after, date):
    """The largest change in a forecast for `date` or earlier, and in a later one."""
    gaps = (after[CHANCES] - before[CHANCES]).abs().max(axis=1)
    return gaps[before["date"] <= date].max(), gaps[before["date"] > date].max()


@settings(derandomize=True, deadline=None, max_examples=12)
@given(st.integers(0, 55), st.sampled_from(["result", "regime", "shots", "xg", "odds", "no odds"]))
def test_changing_a_match_changes_no_forecast_on_or_before_its_date(league, baseline, row, change):
    after = backtest(DynamicRatings(), changed(league, row, change), "2001")
    assert moved(baseline, after, league["date"][row])[0] < 1e-9


@pytest.mark.parametrize("change", ["result", "regime", "shots", "xg", "odds", "no odds"])
def test_but_it_changes_later_ones(league, baseline, change):
    after = backtest(DynamicRatings(), changed(league, 10, change), "2001")
    assert moved(baseline, after, league["date"][10])[1] > 1e-4


def test_a_planted_leak_is_noticed(league, monkeypatch):
    monkeypatch.setattr(backtests, "_cutoffs", lambda dates, _: dates + pd.Timedelta(days=1))
    before, after = (
        backtest(DynamicRatings(), table, "2001") for table in (league, changed(league, 40, "odds"))
    )
    assert moved(before, after, league["date"][40])[0] > 1e-3


@pytest.mark.parametrize("end", ["2001-08-20", "2002-08-10", "2002-09-01"])
def test_neither_later_rows_nor_the_start_change_a_forecast(league, baseline, end):
    # Without the later rows, other seasons are inferred and other teams are known.
    shorter = backtest(DynamicRatings(), league[league["date"] < end], "2001-08-15")
    expected = baseline[(baseline["date"] >= "2001-08-15") & (baseline["date"] < end)]
    np.testing.assert_allclose(shorter[CHANCES], expected[CHANCES], atol=1e-9)


def test_it_forecasts_as_a_fit_to_the_matches_before_tuesday_would(league, baseline):
    tuesday = pd.Timestamp("2002-08-06")
    week = league["date"].between(tuesday, tuesday + pd.Timedelta(days=6))
    fit = DynamicRatings().fit(league[league["date"] < tuesday], seed=1, draws=4000)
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


def test_a_static_model_forecasts_new_teams_and_leaks_nothing(league):
    matches = league[league["date"] < "2002-08-20"]
    before, after = (
        backtest(CompositePoisson(), table, SECOND_SEASON, seed=1)
        for table in (matches, changed(matches, 29, "result"))
    )
    assert "Newcomer 0" in {*before["home"], *before["away"]}
    assert before[CHANCES].gt(0).all(axis=None)
    earlier, later = moved(before, after, matches["date"][29])
    assert earlier == 0 and later > 0.01


def test_weekly_refits_are_the_same_in_other_processes(league, caplog):
    here, elsewhere = (
        backtest(SimplifiedPoisson(), league[:8], "2001", seed=3, jobs=jobs) for jobs in (1, 2)
    )
    pd.testing.assert_frame_equal(here, elsewhere, check_exact=True)
    assert "none before their week" in caplog.text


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
