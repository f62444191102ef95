"""Score laws, pools, dynamics, covariates and factors, on sports whose truth is known."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from sportsbayes.data_io import DataError
from sportsbayes.models import DynamicRatings, load
from sportsbayes.workflows import backtest
from support.dynamic import CHANCES, SCORES, all_pairs, drifting_league, invented_sport


def fitted(matches, **options):
    return DynamicRatings(**options).fit(matches, seed=1)


@pytest.mark.parametrize(("mean", "ties"), [(2, True), (3.7, False), (6, True)])
def test_overdispersed_sports_get_calibrated_win_chances(mean, ties):
    matches = invented_sport(mean, shape=3, days=400, ties=ties)
    forecasts = backtest(DynamicRatings(), matches, matches["date"].iloc[2000])
    truth = matches["home_wins"][2000:].to_numpy()
    ours = forecasts["p_home"] / (1 - forecasts["p_draw"])
    assert np.polyfit(ours, truth, 1)[0] == pytest.approx(1, abs=0.12)
    assert np.sqrt(np.mean((ours - truth) ** 2)) < 0.55 * truth.std()
    drawn = matches["home_score"] == matches["away_score"]
    assert forecasts["p_draw"].mean() == pytest.approx(drawn.mean(), abs=0.02)


@pytest.mark.parametrize(("mean", "shape", "law"), [(3, np.inf, "Poisson"), (2, 3, "normal roots")])
def test_the_law_follows_the_dispersion_and_not_the_mean(mean, shape, law):
    assert fitted(invented_sport(mean, shape, 60)).pools()["law"].item() == law


def test_gridiron_margins_are_as_wide_as_the_spreads_and_its_wins_as_steep_as_the_odds():
    rng = np.random.default_rng(0)
    matches, power = invented_sport(22, 5, 100), rng.normal(0, 4, 40)
    home, away = (matches[side].str[5:].astype(int) for side in ("home", "away"))
    margin = 2 + power[home] - power[away]
    # Scores are normal, and the money lines steeper than that, as real ones are.
    matches[SCORES] = rng.normal(22 + np.outer(margin, [0.5, -0.5]), 9.4).round().clip(0)
    wins = stats.norm.cdf(margin / 11.3)
    matches["handicap_line"] = -np.round(2 * margin) / 2
    matches["odds_home"], matches["odds_away"] = 0.99 / wins, 0.99 / (1 - wins)
    forecasts = backtest(DynamicRatings(), matches, matches["date"].iloc[700])
    ours, lines = forecasts["home_mean"] - forecasts["away_mean"], margin[700:]
    assert ours @ lines / (lines @ lines) == pytest.approx(1, abs=0.06)
    home_covers = forecasts["p_handicap_home"] - forecasts["p_handicap_away"]
    assert abs((home_covers * np.sign(lines)).mean() / 2) < 0.015
    z = fitted(matches).one_step_ahead().set_index("statistic")["z"]
    assert abs(z["the error in the margin"]) < 2


def test_common_margins_get_their_share_and_smooth_ones_no_weights():
    matches = invented_sport(22, 8, 100)
    assert not fitted(matches).design.members[0].sport.margins
    margin = matches["home_score"] - matches["away_score"]
    matches["home_score"] += np.sign(margin) * (3 - margin.abs()) * margin.abs().isin([2, 4])
    share = ((matches["home_score"] - matches["away_score"]).abs() == 3).mean()
    grids = fitted(matches).score_grids(matches[:50][["home", "away"]])
    assert np.mean([grid.trace(3) + grid.trace(-3) for grid in grids]) == pytest.approx(
        share, rel=0.1
    )


@pytest.fixture(scope="module")
def football():
    return drifting_league(10, 2, 18, evidence=("odds",)).assign(competition="Football")


@pytest.mark.parametrize("named", [True, False])
def test_sports_that_share_a_file_do_not_disturb_each_other(football, named, tmp_path):
    baseball = invented_sport(4.5, 3, 60, ties=False).assign(season="S0", competition="Baseball")
    files = [each if named else each.assign(competition="") for each in (football, baseball)]
    fitted(pd.concat(files)).save(tmp_path / "both.nc")
    both = load(tmp_path / "both.nc")
    assert both.pools()["law"].tolist() == ["normal roots", "Poisson"]
    for alone in map(fitted, files):
        pairs = all_pairs(alone)
        np.testing.assert_allclose(both.predict(pairs)[CHANCES], pairs[CHANCES], atol=1e-9)
    with pytest.raises(DataError, match="different sports"):
        both.score_grid("Club 1", "Team 1")


def test_a_pool_whose_draws_are_packed_says_what_it_would_alone(tmp_path):
    leagues = [
        drifting_league(6, 1, 16 - number, seed=number)
        .replace("Club", f"Side {number}", regex=True)
        .assign(competition=f"League {number}")
        for number in range(6)
    ]
    fitted(pd.concat(leagues)).save(tmp_path / "six.nc")
    fit, alone = load(tmp_path / "six.nc"), fitted(leagues[-1])
    assert fit.converged and not fit.has("pool6_strength_core")
    np.testing.assert_array_equal(fit.draws("pool6_strength_core"), alone.draws("strength_core"))
    assert fit.settings["pool6_ties"] == alone.settings["ties"]
    pairs = all_pairs(alone)
    np.testing.assert_allclose(fit.predict(pairs)[CHANCES], pairs[CHANCES], atol=1e-9)


def test_nor_in_a_backtest_where_two_pools_later_meet(football):
    other = drifting_league(10, 2, 18, seed=1).replace(
        {"Club": "Side", "Newcomer": "New"}, regex=True
    )
    cup = football.iloc[[120]].assign(away="Side 1", competition="Cup", home="Club 1")
    cup["date"] += pd.Timedelta(days=2)
    start = football["date"].iloc[100]
    both = backtest(
        DynamicRatings(), pd.concat([football, other.assign(competition="B"), cup]), start
    )
    alone = backtest(DynamicRatings(), football, start)
    gaps = (both[CHANCES][: len(alone)] - alone[CHANCES]).abs().max(axis=1)
    before = alone["date"] <= cup["date"].item()
    assert gaps[before].max() < 1e-9 < gaps[~before].max()
    assert both[CHANCES].sum(axis=1).to_numpy() == pytest.approx(1)


def test_unconnected_leagues_carry_the_doubt_unless_their_gap_is_stated(football):
    twin = football.replace({"Club": "Twin", "Newcomer": "New", "Football": "Lower"}, regex=True)
    both = pd.concat([football, twin])
    teams = fitted(football).rated_teams
    twins = teams.str.replace("Club", "Twin").str.replace("Newcomer", "New")
    fixtures = pd.DataFrame({"home": teams, "away": twins, "neutral": True})
    unsure, level, apart = (
        fitted(both, league_gaps=gaps)
        for gaps in ({}, {"Football": 0, "Lower": 0}, {"Football": 0, "Lower": -1})
    )
    draws = [fit.predict(fixtures)["p_draw"].mean() for fit in (unsure, level)]
    assert draws[0] < 0.8 * draws[1]
    forecasts = apart.predict(fixtures)
    assert (forecasts["home_mean"] - forecasts["away_mean"]).mean() == pytest.approx(1, abs=0.1)
    for fit in (unsure, apart):
        home, away = fit.fixture_scores(fit.fixtures(fixtures), 4000, np.random.default_rng(0))
        expected = fit.predict(fixtures)[CHANCES].mean()
        np.testing.assert_allclose(
            [(home > away).mean(), (home == away).mean()], expected[:2], atol=0.015
        )
    with pytest.raises(ValueError, match="'Lower'"):
        fitted(both, league_gaps={"Lowr": -1})


def test_teams_that_last_are_not_faded_and_rankings_say_who_is_left_out(caplog):
    rng = np.random.default_rng(0)
    power = np.linspace(1.2, -1.2, 40)
    pairs = np.array([rng.choice(40, 2, replace=False) for _ in range(1200)])
    rates = 1.2 * np.exp(0.6 * (power[pairs] - power[pairs[:, ::-1]]))
    matches = pd.DataFrame(np.char.add("N", pairs.astype(str)), columns=["home", "away"])
    matches[SCORES] = rng.poisson(rates)
    matches["date"] = pd.Timestamp("1990-01-01") + pd.to_timedelta(matches.index // 20 * 120, "D")
    last = matches["date"].max()
    islands = [
        ("Isle", "Rock", 9, 0, last),
        ("Rock", "N39", 1, 0, last),
        ("Old", "N0", 5, 0, last.replace(year=2000)),
    ]
    fit = fitted(pd.concat([matches, pd.DataFrame(islands, columns=matches.columns)]))
    assert fit.pools()["dynamics"].item() == "lasting"
    order = fit.ratings()["team"].str[1:].astype(int)
    assert len(order) == 40 and np.corrcoef(order, range(40))[0, 1] > 0.95
    assert fit.unrated().set_index("team")["reason"].str[:8].to_dict() == {
        "Isle": "few link",
        "Old": "no match",
        "Rock": "few link",
    }
    assert "Isle, Old and Rock" in caplog.text


@pytest.mark.parametrize(("mean", "shape"), [(1.4, np.inf), (25, 50)])
def test_planted_covariates_are_recovered_and_reach_forecasts(mean, shape):
    matches = invented_sport(mean, shape, 200, wind=-0.02, injuries=-0.1)
    fit = fitted(matches, covariates=("wind", "injuries"))
    effects, rival = (fit.effects(on).set_index("covariate") for on in ("own", "rival"))
    widths = effects["upper"] - effects["lower"]
    assert ((effects["effect"] - [-0.02, -0.1]).abs() < widths).all() and (
        effects["upper"] < 0
    ).all()
    assert abs(rival["effect"]["injuries"]) < widths["injuries"]
    fixtures = pd.DataFrame({"home_injuries": [0, 2], "away_injuries": 1, "wind": 10})
    means = fit.predict(fixtures.assign(home="Team 0", away="Team 1"))["home_mean"]
    assert np.log(means[1] / means[0]) == pytest.approx(2 * effects["effect"]["injuries"], rel=0.3)
    with pytest.raises(DataError, match=r"Row 2.*'wind' is missing"):
        fit.predict(fixtures.assign(home="Team 0", away="Team 1", wind=[1, np.nan]))


def test_rest_is_worked_out_from_the_dates():
    matches = invented_sport(25, 50, 200, tired=-0.1)
    fit = fitted(matches.drop(columns=["home_tired", "away_tired"]), covariates=("rest",))
    assert fit.effects()["effect"].item() == pytest.approx(0.1, abs=0.025)
    days = matches["date"].max() + pd.to_timedelta([5, 6], "D")
    fixtures = pd.DataFrame({"date": days, "home": "Team 0", "away": ["Team 2", "Team 1"]})
    second_day, rested = (
        fit.predict(rows)["home_mean"].iloc[-1] for rows in (fixtures, fixtures[1:])
    )
    assert second_day / rested == pytest.approx(np.exp(-0.1), abs=0.025)
    with pytest.raises(DataError, match="days of rest"):
        fit.predict(fixtures.drop(columns="date"))


@pytest.mark.parametrize("sport", ["football", "ultimate"])
def test_factors_scale_expected_scores_in_forecasts_and_simulations(sport):
    fit = fitted(drifting_league(6, 1, 20, sport=sport, evidence=("odds",) * (sport == "football")))
    plain, scaled = all_pairs(fit), all_pairs(fit, home_factor=0.8, away_factor=1.1)
    means = ["home_mean", "away_mean"]
    np.testing.assert_allclose(
        scaled[means] / plain[means], np.tile([0.8, 1.1], (30, 1)), rtol=0.02
    )
    fixtures = fit.fixtures(plain.assign(home_factor=0.8, away_factor=1.1))
    played = fit.fixture_scores(fixtures, 2000, np.random.default_rng(0))
    np.testing.assert_allclose(np.mean(played, axis=(1, 2)), scaled[means].mean(), rtol=0.02)


def test_totals_prices_teach_the_tempo_and_handicaps_the_strength():
    matches = drifting_league(20, 1, 16, evidence=("lines",), seed=1)
    truths = [np.array(matches.attrs[name])[130:] for name in ("truth", "totals")]

    def errors(*evidence):
        forecasts = fitted(matches[:130], evidence=evidence).predict(matches[130:])
        means = forecasts[["home_mean", "away_mean"]].to_numpy() @ [[1, 1], [-1, 1]]
        return np.mean((means.T - truths) ** 2, axis=1)

    assert (errors("goals", "odds") < 0.5 * errors("goals")).all()


@pytest.mark.parametrize("columns", ["odds_(home|draw|away)", "over|under|total", "handicap", "xg"])
def test_a_source_that_begins_later_changes_no_earlier_forecast(columns):
    matches = drifting_league(8, 2, 10, evidence=("odds", "lines", "xg"))
    bare, begun = matches.iloc[:, :9], matches.filter(regex=columns)[69:]
    start, date = matches["date"][[60, 69]]
    before, after = (backtest(DynamicRatings(), table, start) for table in (bare, bare.join(begun)))
    gaps = (after[["home_mean", *CHANCES]] - before[["home_mean", *CHANCES]]).abs().max(axis=1)
    assert gaps[before["date"] <= date].max() < 1e-9 < gaps.max()


def test_draw_prices_teach_which_teams_draw(football):
    dour = football.copy()
    theirs = (dour[["home", "away"]] == "Club 1").any(axis=1)
    dour.loc[theirs, "odds_draw"] *= 0.8
    gain = (
        all_pairs(fitted(dour)).set_index("home")["p_draw"]
        - all_pairs(fitted(football))["p_draw"].to_numpy()
    )
    assert gain["Club 1"].mean() > 0.02 + gain.drop("Club 1").median()


def test_one_step_ahead_forecasts_pass_where_the_law_is_right_and_fail_where_it_is_not():
    matches = invented_sport(3, 3, 100)
    assert fitted(matches).one_step_ahead()["z"].abs().max() < 3
    narrow = fitted(matches, priors={"strength_noise": 0.5}).one_step_ahead().set_index("statistic")
    assert narrow["z"]["the error in the margin"] > 3
