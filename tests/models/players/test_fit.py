"""Ratings, forecasts and backtests of golfers."""

import numpy as np
import pandas as pd
import pytest

from sportsbayes import diagnostics
from sportsbayes.data_io import DataError, InputError
from sportsbayes.models import PlayerRatings, load, simulate_rounds
from sportsbayes.models.players.forecasts.tournament import PLACES, Format, Standing, chances
from sportsbayes.workflows import backtest

SEASON = simulate_rounds(60, events=16, field=40, seed=1)
LAST = SEASON[SEASON["tournament"] == "Event 16"]
QUICK = {"seed": 1, "draws": 200, "chains": 2}


@pytest.fixture(scope="module")
def fit():
    return PlayerRatings().fit(SEASON.drop(LAST.index), **QUICK)


def test_skills_are_recovered_and_their_intervals_cover(fit):
    table = fit.ratings().set_index("player")
    truth = pd.Series(SEASON.attrs["skill"])[table.index]
    truth -= np.average(truth, weights=table["rounds"])
    assert truth.corr(table["skill"]) > 0.85
    assert 0.78 <= truth.between(table["lower"], table["upper"]).mean() <= 0.98
    assert fit.history(["player 001"])["date"].is_monotonic_increasing


def test_a_weak_field_does_not_flatter_those_who_play_in_it():
    rng, tours = np.random.default_rng(1), {"strong": range(12), "weak": range(8, 20)}
    rows = [
        (
            f"{tour} {event}",
            f"P{player:02}",
            number,
            0.1 * (np.mean(field) - player) + rng.normal(0, 0.3),
        )
        for tour, field in tours.items()
        for event in range(3)
        for player in field
        for number in (1, 2)
    ]
    table = pd.DataFrame(rows, columns=["tournament", "player", "round", "sg_putt"])
    skill = PlayerRatings().fit(table, **QUICK).ratings().set_index("player")["skill"].sort_index()
    raw = table.groupby("player")["sg_putt"].mean()
    assert raw["P12":"P14"].mean() > raw["P05":"P07"].mean()
    assert skill["P05":"P07"].mean() - skill["P12":"P14"].mean() == pytest.approx(0.7, abs=0.25)


def test_players_who_never_meet_are_not_compared_in_silence(fit, caplog):
    assert "group" not in fit.ratings()
    tour = simulate_rounds(6, events=2, field=6, seed=1)
    other = tour.assign(player="Ms " + tour["player"], tournament="LPGA " + tour["tournament"])
    both = PlayerRatings().fit(pd.concat([tour, other]), seed=1, draws=20, chains=1)
    ratings = both.ratings()
    assert ratings.groupby(ratings["player"].str.startswith("Ms "))["group"].nunique().eq(1).all()
    assert set(ratings["group"]) == {1, 2} and "2 groups that never meet" in caplog.text
    both.predict(tour["player"].unique(), simulations=100)
    assert "this field" not in caplog.text
    both.predict(ratings["player"], simulations=100)
    assert "this field" in caplog.text


def test_an_event_listed_under_two_names_counts_once(fit):
    copy = fit.data.query("tournament == 'Event 3'").assign(tournament="Other name")
    twice = PlayerRatings().fit(pd.concat([fit.data, copy]), **QUICK)
    pd.testing.assert_frame_equal(twice.ratings(), fit.ratings())


def test_chances_match_a_plain_simulation_of_whole_scores():
    rng, count, runs = np.random.default_rng(1), 30, 30_000
    mean, variance, nothing = rng.normal(0, 1, count), np.full(count, 0.4), np.zeros(count)
    standing = Standing(mean, variance, nothing, nothing, nothing == 0, 2.75)
    found = chances(standing, Format(cut=12), True, rng)
    week = rng.normal(mean, np.sqrt(variance), (runs, count))
    gains = (rng.normal(week, 2.75, (4, runs, count)) + rng.random((4, runs, 1))).round()
    halfway = gains[:2].sum(axis=0)
    through = halfway >= np.sort(halfway)[:, [-12]]
    totals = np.where(through, gains.sum(axis=0) + rng.random((runs, count)) / 2, -np.inf)
    places = (-totals).argsort().argsort() + 1
    assert found["p_cut"] == pytest.approx(through.mean(axis=0), abs=0.02)
    for name, place in PLACES.items():
        assert found[name] == pytest.approx((through & (places <= place)).mean(axis=0), abs=0.02)


def test_a_forecast_adds_up_and_names_a_newcomer(fit, caplog):
    table = fit.predict([*LAST["player"].unique(), "A. N. Other"], cut=25)
    assert table[list(PLACES)].sum().tolist() == pytest.approx(list(PLACES.values()))
    assert table["p_win"].min() > 0
    assert table["player"][table["new"]].tolist() == ["A. N. Other"]
    assert "A. N. Other" in caplog.text
    with pytest.raises(DataError, match=r"row 0: nobody in this field.*aliases"):
        fit.predict(["Somebody", "Somebody Else"])


@pytest.mark.parametrize("played", [2, 3, 4])
def test_scores_so_far_settle_the_cut_and_then_the_winner(fit, played):
    table = fit.predict(LAST[LAST["round"] <= played], cut=20).set_index("player")
    weekend = LAST[LAST["round"] == 4]["player"]
    assert table["p_cut"].to_dict() == {name: float(name in set(weekend)) for name in table.index}
    assert table["p_top20"].drop(weekend).max() == 0
    totals = LAST.groupby("player")["to_par"].sum()[weekend]
    winners = table["p_win"][totals.index[totals == totals.min()]].sum()
    assert winners == pytest.approx(1) if played == 4 else winners < 0.95


def test_scores_that_were_fitted_too_are_not_counted_twice(fit):
    halfway = LAST[LAST["round"] <= 2]
    later = PlayerRatings().fit(pd.concat([SEASON.drop(LAST.index), halfway]), **QUICK)
    board = halfway.pivot(index="player", columns="round", values="to_par").add(72).add_prefix("R")
    assert later._has_counted(later.spec.read(board.reset_index()))
    ours, theirs = (each.predict(board.reset_index()).set_index("player") for each in (fit, later))
    assert (ours["p_top10"] - theirs["p_top10"]).abs().max() < 0.03


def test_a_saved_fit_forecasts_as_it_did(fit, tmp_path):
    fit.save(tmp_path / "fit.nc")
    field, again = list(LAST["player"].unique()), load(tmp_path / "fit.nc")
    pd.testing.assert_frame_equal(again.predict(field), fit.predict(field))
    pd.testing.assert_frame_equal(again.ratings(), fit.ratings())


def test_a_changed_model_makes_no_stock_forecast(fit):
    class Changed(PlayerRatings):
        def declare(self, design, sampler):
            return super().declare(design, sampler)

    assert not Changed()._is_filtered(fit.design, "gibbs")
    with pytest.raises(InputError, match="Changed declares its own model"):
        type(fit)(Changed(), fit.data, fit.idata).predict(["Player 001", "Player 002"])


def test_a_backtest_sees_only_earlier_events_and_agrees_with_a_fit(fit):
    start = LAST["date"].iloc[0]
    table = backtest(PlayerRatings(), SEASON, start, seed=1).set_index("player")
    swapped = SEASON.assign(
        to_par=SEASON["to_par"].mask(SEASON["date"] == start, -SEASON["to_par"])
    )
    other = backtest(PlayerRatings(), swapped, start - pd.Timedelta(weeks=1), seed=1)
    assert other["p_win"][-len(table) :].tolist() == table["p_win"].tolist()
    fitted = fit.predict(list(table.index)).set_index("player")
    assert (fitted["p_top10"] - table["p_top10"]).abs().max() < 0.05


def test_real_putting_is_foretold_better_than_by_zero(real_data):
    gains = pd.read_csv(real_data / "golf/strokes_gained_by_event.csv")
    start = gains.drop_duplicates(["tournament", "date"])["date"].sort_values().iloc[25]
    table = backtest(PlayerRatings("sg_putt"), gains, start, seed=1)
    assert diagnostics.score_tournaments(table)["r2"][0] >= 0.02


def test_the_draws_do_not_depend_on_the_cores(fit):
    threaded = PlayerRatings().fit(fit.data, cores=2, **QUICK)
    assert np.array_equal(threaded.draws("skill"), fit.draws("skill"))
