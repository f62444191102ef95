import itertools

import arviz as az
import numpy as np
import pandas as pd
import pytest

from sportsbayes.data_io import DataError, read_matches
from sportsbayes.models import DynamicRatings, LogNormal, Spec, load
from support.dynamic import CHANCES, ODDS, SCORES, all_pairs, drifting_league


def fitted(matches, **options):
    return DynamicRatings(**options).fit(matches, seed=1)


def margins(forecasts):
    return forecasts["home_mean"] - forecasts["away_mean"]


@pytest.fixture(scope="module")
def league():
    return drifting_league(12, 3, 22, evidence=("shots", "odds"))


@pytest.fixture(scope="module")
def fit(league):
    return fitted(league)


def test_a_seed_repeats_a_fit_whatever_the_order_of_the_rows(fit, league):
    assert fit.converged and fit.sampler == "filter"
    shuffled = fitted(league.sample(frac=1, random_state=0))
    pd.testing.assert_frame_equal(shuffled.ratings(), fit.ratings())


def test_a_loaded_fit_says_the_same(fit, tmp_path):
    fit.save(tmp_path / "fit.nc")
    loaded = load(tmp_path / "fit.nc")
    assert loaded.spec == fit.spec
    pd.testing.assert_frame_equal(all_pairs(loaded), all_pairs(fit))
    pd.testing.assert_frame_equal(loaded.history(), fit.history())


def test_arviz_takes_its_draws():
    fit = fitted(drifting_league(6, 1, 10).iloc[::-1])
    fit.add_log_likelihood().add_posterior_predictive().add_prior_predictive(20)
    assert 0 < az.loo(fit.idata).p < 12
    observed = fit.idata.observed_data["score"]
    np.testing.assert_array_equal(observed, fit.data[SCORES].to_numpy().ravel())
    assert fit.idata.prior_predictive["score"].shape == (1, 20, 60)
    replicated = fit.idata.posterior_predictive["score"].mean(["chain", "draw"])
    assert np.corrcoef(replicated, observed)[0, 1] > 0.3


def test_ratings_list_current_teams_and_history_ends_at_them(fit, league):
    ratings, history = fit.ratings().set_index("team"), fit.history()
    assert set(ratings.index) == set(league.query("season == 'S2'")["home"])
    assert set(history["team"]) == set(fit.teams) > set(ratings.index)
    last = history.groupby("team").last().loc[ratings.index]
    columns = ["offence", "defence", "strength"]
    np.testing.assert_allclose(last[columns], ratings[columns], atol=0.02)
    widths = (last["upper"] - last["lower"]) / (ratings["upper"] - ratings["lower"])
    assert widths.between(0.5, 1.1).all() and widths.max() > 0.9


def test_doubt_about_the_odds_scale_widens_the_best_teams_interval(league):
    fit = fitted(league, priors={"strength_odds_loading": LogNormal(1.0, 0.1)})
    ratings = fit.ratings()
    best = fit.idata.posterior.sel(team=ratings["team"].iloc[0])
    strength = (best["offence"] - best["defence"]).values.ravel()
    assert np.corrcoef(strength, fit.draws("strength_odds_loading"))[0, 1] < -0.2


def test_history_follows_a_team_that_is_transformed(league):
    matches = league.copy()
    for side in ("home", "away"):
        matches.loc[(matches[side] == "Club 1") & (matches["season"] == "S2"), f"{side}_score"] += 2
    history = fitted(matches, evidence=("goals",)).history().query("team == 'Club 1'")
    by_season = history.groupby(history["date"].dt.year.where(history["date"].dt.month > 7))
    assert np.diff(by_season["offence"].mean()).argmax() == 1
    assert history["strength"].iloc[-1] > history["strength"].iloc[0] + 0.5


@pytest.mark.parametrize("source", ["shots", "xg", "odds"])
def test_each_source_brings_ratings_nearer_the_truth_even_with_gaps(source):
    matches = drifting_league(20, 1, 16, evidence=(source,), seed=1)
    truth = np.array(matches.attrs["truth"])[130:]
    matches.loc[::4, matches.columns[9:]] = np.nan

    def error(*evidence):
        forecasts = fitted(matches[:130], evidence=evidence).predict(matches[130:])
        return np.mean((margins(forecasts) - truth) ** 2)

    assert error("goals", source) < 0.75 * error("goals")


def test_sources_that_are_not_allowed_change_nothing(league):
    ignored, absent = fitted(league, evidence=("goals",)), fitted(league.iloc[:, :9])
    pd.testing.assert_frame_equal(ignored.ratings(), absent.ratings())


def test_the_odds_and_shots_of_a_fixture_never_reach_its_forecast(league):
    matches = league.copy()
    matches.loc[matches.index[-12:], SCORES] = np.nan
    bare = matches.copy()
    bare.loc[bare.index[-12:], bare.columns[9:]] = np.nan
    expected = fitted(bare).predict()
    pd.testing.assert_frame_equal(fitted(matches).predict(), expected)
    assert matches[ODDS].notna().all(axis=None) and len(expected) == 12


def test_a_neutral_venue_takes_away_the_home_advantage(fit):
    at_home, neutral = all_pairs(fit), all_pairs(fit, neutral=True)
    assert margins(neutral).mean() == pytest.approx(0, abs=1e-9)
    advantage = fit.home_advantage()["home_advantage"].iloc[0]
    assert margins(at_home).mean() == pytest.approx(advantage, rel=0.1)
    assert 0.2 < advantage < 0.45


def test_a_distant_fixture_is_less_certain(fit):
    soon, later = all_pairs(fit), all_pairs(fit, date="2004-10-01")
    assert later["p_home"].std() < 0.98 * soon["p_home"].std()


def test_a_new_team_starts_below_average(fit):
    fixtures = pd.DataFrame({"home": "Promoted", "away": fit.rated_teams, "neutral": True})
    assert margins(fit.predict(fixtures, new=["Promoted"])).mean() < -0.2
    assert fit.predict(fixtures[:0]).empty


def test_simulated_seasons_agree_with_forecasts(league):
    matches = league.copy()
    matches.loc[matches.index[-60:], SCORES] = np.nan
    # A team that has yet to play takes another's place for the whole of the last season.
    sides, last = ["home", "away"], matches["season"] == matches["season"].iloc[-1]
    matches.loc[last, sides] = matches.loc[last, sides].replace(
        matches["away"].iloc[-1], "Promoted"
    )
    matches.loc[(matches[sides] == "Promoted").any(axis=1), SCORES] = np.nan
    fit = fitted(matches)
    table, forecasts = fit.simulate_season().set_index("team"), fit.predict()
    gained = pd.concat(
        (3 * forecasts[f"p_{side}"] + forecasts["p_draw"]).set_axis(forecasts[side])
        for side in ("home", "away")
    )
    expected = table["points"] + gained.groupby(level=0).sum()[table.index]
    np.testing.assert_allclose(table["expected_points"], expected, atol=0.3)


def test_a_high_scoring_sport_gets_its_own_margins_correlation_and_ties():
    matches = drifting_league(12, 2, 30, sport="ultimate")
    fit = fitted(matches)
    replicated, observed = np.array(fit.replicated_scores()), matches[SCORES].to_numpy().T
    assert np.diff(replicated, axis=0).std() == pytest.approx(np.diff(observed.T).std(), rel=0.08)
    correlations = [np.corrcoef(scores.reshape(2, -1))[0, 1] for scores in (replicated, observed)]
    assert correlations[0] == pytest.approx(correlations[1], abs=0.08)
    assert all_pairs(fit)["p_draw"].max() < 0.01


@pytest.mark.parametrize("sport", ["football", "ultimate"])
@pytest.mark.parametrize("played", [1, 6])
def test_one_round_or_one_match_is_enough(sport, played):
    fit = fitted(drifting_league(12, 1, 1, sport=sport, evidence=("shots", "odds"))[:played])
    forecasts = all_pairs(fit)
    assert fit.converged and len(fit.history()) == 2 * played
    assert forecasts["p_home"].between(0.005, 0.995).all()
    np.testing.assert_allclose(forecasts[CHANCES].sum(axis=1), 1)


def test_nobody_scoring_is_no_obstacle(league):
    forecasts = all_pairs(fitted(league.iloc[:, :9].assign(home_score=0.0, away_score=0.0)))
    assert forecasts["p_draw"].min() > 0.8


def test_without_dates_the_order_of_the_rows_is_the_order_of_play(fit, league):
    undated = fitted(league.assign(date=pd.NaT))
    np.testing.assert_allclose(all_pairs(undated)[CHANCES], all_pairs(fit)[CHANCES], atol=0.03)
    assert undated.history()["matches"].is_monotonic_increasing


def test_forfeits_and_shoot_out_goals_teach_nothing(league):
    matches, tied = league.copy(), league["home_score"] == league["away_score"]
    matches.loc[tied, "status"] = "shootout"
    matches.loc[tied, "home_score"] += 1
    matches.loc[0, ["status", *SCORES]] = "forfeit", 3, 0
    pd.testing.assert_frame_equal(fitted(matches).ratings(), fitted(league[1:]).ratings())


def test_a_team_keeps_its_rating_between_divisions_whose_gap_is_learned():
    rng, rows = np.random.default_rng(0), []
    power = np.linspace(0.6, -0.6, 12)
    upper, lower = list(range(6)), list(range(6, 12))
    for season in range(4):
        for name, teams in (("Upper", upper), ("Lower", lower)):
            for turn, (home, away) in enumerate(2 * list(itertools.permutations(teams, 2))):
                date = pd.Timestamp(f"{2001 + season}-03-01") + pd.Timedelta(days=3 * turn)
                scores = rng.poisson(1.3 * np.exp((power[home] - power[away]) * np.array([1, -1])))
                rows.append((date, name, f"T{home}", f"T{away}", *scores))
        upper[-2:], lower[:2] = lower[:2], upper[-2:]
    ratings = fitted(
        pd.DataFrame(rows, columns=["date", "competition", "home", "away", *SCORES])
    ).ratings()
    assert len(ratings) == 12 and set(ratings["group"]) == {1}
    assert np.corrcoef(ratings["strength"], power[ratings["team"].str[1:].astype(int)])[0, 1] > 0.95


def test_settings_are_learned_and_their_priors_can_be_replaced(league):
    # The invented bookmaker errs by 4% on each rate, which is 0.032 on the model's scale.
    normal = fitted(league, priors={"price_outliers": 0})
    assert normal.settings["strength_odds_noise"] == pytest.approx(0.032, rel=0.2)
    spec = DynamicRatings(priors={"strength_odds_noise": LogNormal(0.5, 0.001)})
    assert spec.fit(league).settings["strength_odds_noise"] == pytest.approx(0.5, rel=0.01)
    assert Spec.from_json(spec.to_json()) == spec


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"evidence": ("goals", "corners")}, "shots"),
        ({"evidence": ("odds",)}, 'include "goals"'),
        ({"priors": {"drift": LogNormal(1, 1)}}, "strength_drift"),
        ({"priors": {"strength_drift": -1}}, "at least 0"),
        ({"priors": {"strength_memory": 0}}, "above 0"),
        ({"covariates": ("x", "x")}, "twice"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        DynamicRatings(**options)


def test_a_file_of_fixtures_alone_is_refused(league):
    with pytest.raises(DataError, match="played"):
        fitted(league.assign(home_score=np.nan, away_score=np.nan))


@pytest.mark.parametrize(
    ("name", "high_scoring", "draws"),
    [
        ("layouts/hockey_reference_nhl_2122.csv", False, (0.05, 0.12)),
        ("layouts/international_results.csv", False, (0.1, 0.25)),
        ("layouts/fivethirtyeight_spi_matches.csv", False, (0.2, 0.3)),
        ("layouts/fbref_wsl_1920.csv", False, (0.1, 0.25)),
        ("audl/audl_2017_games.csv", True, (0, 0.015)),
    ],
)
def test_real_files_get_their_sports_share_of_draws(real_data, name, high_scoring, draws):
    fit = fitted(read_matches(real_data / "matches" / name))
    assert fit.converged and (fit.pools()["law"] != "Poisson").any() == high_scoring
    assert draws[0] < fit.predict(fit.played[-200:])["p_draw"].mean() < draws[1]
