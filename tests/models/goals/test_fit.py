import arviz as az
import numpy as np
import pandas as pd
import pymc as pm
import pytest
from scipy import stats

from sportsbayes.data_io import DataError
from sportsbayes.models import (
    CompositePoisson,
    SimplifiedPoisson,
    load,
    season_totals,
    simulate_matches,
)
from sportsbayes.models.graph.evaluation import INTERPRETED
from sportsbayes.models.poisson import fit as poisson_fit
from sportsbayes.models.poisson import scores
from support.leagues import fixtures, rates_by_hand, results

CHANCES = ["p_home", "p_draw", "p_away"]


def pairs(fit, *positions, **columns):
    home, away = np.transpose(positions)
    return pd.DataFrame({"home": fit.teams[home], "away": fit.teams[away], **columns})


def test_ratings_recover_the_true_strengths():
    league = simulate_matches("ultimate", divisions=1)
    ratings = CompositePoisson().fit(league, seed=1, draws=300).ratings()
    truth = ratings["team"].map(league.attrs["strength"])
    assert ratings["strength"].corr(truth) > 0.85
    assert truth.between(ratings["lower"], ratings["upper"]).mean() > 0.7


def test_strength_is_centred_and_ranked_within_groups(ultimate):
    ratings = ultimate.ratings()
    groups = ratings.groupby("group")
    assert groups["division"].nunique().tolist() == [1, 1, 1, 1]
    np.testing.assert_allclose(groups["strength"].sum(), 0, atol=1e-9)
    assert (ratings["rank"] == groups["strength"].rank(ascending=False)).all()
    assert (ratings["rank"] == ratings["division_rank"]).all()
    uncentred = np.ptp(np.quantile(np.subtract(*ultimate.rating_draws()), [0.055, 0.945], 0), 0)
    assert (ratings["upper"] - ratings["lower"]).mean() < 0.9 * uncentred.mean()


def test_rank_chances_sum_to_one_by_team_and_by_rank(ultimate):
    chances = ultimate.rank_probabilities().set_index(["group", "team"])
    np.testing.assert_allclose(chances.sum(axis=1), 1)
    np.testing.assert_allclose(chances.groupby("group").sum(), 1)
    first = chances.loc[1]
    assert first["rank_1"].iloc[0] > first["rank_1"].iloc[-1]


def test_a_team_yet_to_play_keeps_the_populations_uncertainty():
    fit = CompositePoisson().fit(results("A B 2 1", "B A 1 1", "C A"), seed=1, draws=300)
    waiting = fit.ratings().set_index("team").loc["C"]
    assert waiting["group"] == 2
    assert waiting["lower"] < -0.2 < 0.2 < waiting["upper"]


def test_forfeits_and_shoot_out_goals_count_only_in_standings():
    table = results(
        *("A B 1 0", "B A 3 2", "A B 2 2", "B A 4 3"),
        status=["forfeit", "shootout", "shootout", "overtime"],
    )
    fit = CompositePoisson().fit(table, seed=1, draws=50)
    assert fit.idata.observed_data["score"].values.tolist() == [2, 2, 2, 2, 4, 3]
    assert fit.set_aside()["reason"].tolist() == ["forfeit", "shoot-out goal"]
    assert fit.standings().set_index("team")["scored"].to_dict() == {"A": 8, "B": 9}


def test_predictions_average_over_the_posterior(football):
    forecast = football.predict(pairs(football, (0, 1), (0, 1), neutral=[False, True]))
    terms = {name: football.draws(name) for name in football.design.terms}
    for row, neutral in zip(forecast.itertuples(), [False, True], strict=True):
        home, away = rates_by_hand(terms, 0, 1, neutral)
        assert row.p_home == pytest.approx(stats.skellam.sf(0, home, away).mean())
        assert row.p_draw == pytest.approx(stats.skellam.pmf(0, home, away).mean())
        assert (row.home_mean, row.away_mean) == pytest.approx((home.mean(), away.mean()))


def test_a_prediction_depends_on_its_row_alone(football):
    table = pairs(football, (2, 3), (0, 1), (2, 3), (4, 0))
    table.loc[[1, 3], "away"] = ["Zed", "Abe"]
    together = football.predict(table, new=["Zed", "Abe"])
    apart = [football.predict(table.iloc[[k]], new=["Abe", "Zed"]) for k in range(len(table))]
    pd.testing.assert_frame_equal(together, pd.concat(apart, ignore_index=True), check_exact=True)
    assert together["across_groups"].tolist() == [False, True, False, True]


def test_an_unknown_team_is_refused_with_the_nearest_names(football):
    table = pd.DataFrame({"home": [football.teams[0][:-1]], "away": [football.teams[1]]})
    with pytest.raises(DataError, match=football.teams[0]):
        football.predict(table)


def test_two_new_teams_are_average_ones(football):
    forecast = football.predict(fixtures("X Y", neutral=True), new=["X", "Y"]).iloc[0]
    assert forecast["p_home"] == pytest.approx(forecast["p_away"], abs=0.02)
    assert forecast["home_mean"] == pytest.approx(2 * football.draws("mu").mean(), rel=0.03)


def test_a_forecast_across_groups_is_flagged(ultimate, caplog):
    first, second = (ultimate.groups.index[ultimate.groups == group] for group in (1, 2))
    forecast = ultimate.predict(pd.DataFrame({"home": first[:2], "away": [first[2], second[0]]}))
    assert forecast["across_groups"].tolist() == [False, True]
    assert "1 of 2 fixtures" in caplog.text


def test_no_fixtures_give_empty_tables(ultimate):
    assert ultimate.predict().empty
    assert ultimate.markets().empty
    assert ultimate.home_advantage().empty


def test_the_grid_is_wide_enough_for_basketball():
    fit = SimplifiedPoisson().fit(results("A B 131 118", "B A 104 126"), seed=1, draws=100)
    expected = (fit.draws("offence")[:, 0] + fit.draws("defence")[:, 1]).mean()
    assert fit.predict(fixtures("A B"))["home_mean"][0] == pytest.approx(expected)


def test_a_bound_holds_in_every_forecast():
    table = results("A B 3 2", "B C 3 3", "C A 1 3", "B A")
    fit = CompositePoisson(max_score=3).fit(table, seed=1, draws=200)
    assert fit.score_grid("A", "B").shape == (4, 4)
    assert fit.posterior_predictive()["score"].max() == 3


def test_bounded_draws_follow_the_truncated_distribution():
    drawn = scores.PoissonScores(4).draw(np.full(40_000, 3.5), None, np.random.default_rng(0))
    chances = stats.poisson.pmf(range(5), 3.5) / stats.poisson.cdf(4, 3.5)
    assert stats.chisquare(np.bincount(drawn), len(drawn) * chances).pvalue > 0.01


def test_a_loaded_fit_gives_the_same_answers(football, tmp_path):
    football.save(tmp_path / "fit.nc")
    loaded = load(tmp_path / "fit.nc")
    for method in ("ratings", "predict", "standings", "simulate_season", "home_advantage"):
        before, after = (getattr(fit, method)() for fit in (football, loaded))
        pd.testing.assert_frame_equal(before, after, check_exact=True)
    assert np.isfinite(az.loo(loaded.add_log_likelihood().idata).elpd)


@pytest.mark.parametrize(
    ("spec", "data"),
    [
        (CompositePoisson(max_score=6), results("A B 2 1", "B C 0 6", neutral=[True, False])),
        (SimplifiedPoisson(), season_totals(simulate_matches("ultimate", teams=8))),
    ],
)
def test_the_log_likelihood_is_pymcs(spec, data):
    fit = spec.fit(data, seed=1, draws=5, chains=2)
    reference = pm.compute_log_likelihood(
        fit.idata,
        model=fit.model,
        extend_inferencedata=False,
        progressbar=False,
        compile_kwargs={"mode": INTERPRETED},
    )
    assert fit.log_likelihood()["score"].dims == reference["score"].dims
    np.testing.assert_allclose(fit.log_likelihood()["score"], reference["score"])


def test_replicated_scores_match_the_observed_level(football):
    home, away = football.replicated_scores(400)
    assert home.shape == (400, len(football.played))
    total = football.played[["home_score", "away_score"]].sum(axis=None)
    assert (home + away).sum(axis=1).mean() == pytest.approx(total, rel=0.05)


def test_too_many_pointwise_values_are_refused(football, monkeypatch):
    monkeypatch.setattr(poisson_fit, "MAX_POINTWISE_VALUES", 1000)
    with pytest.raises(ValueError, match="fewer draws"):
        football.log_likelihood()


def test_home_advantage_is_the_gain_over_neutral_ground(football):
    table = pairs(football, *((0, away) for away in range(1, 8)))
    gain = (
        football.predict(table)["home_mean"]
        - football.predict(table.assign(neutral=True))["home_mean"]
    )
    stated = football.home_advantage().set_index("team")["home_advantage"][football.teams[0]]
    assert stated == pytest.approx(gain.mean(), abs=0.01)


def test_totals_give_the_intervals_that_their_games_give(ultimate):
    totals = SimplifiedPoisson().fit(season_totals(ultimate.data), seed=1, draws=2000)
    games = SimplifiedPoisson().fit(ultimate.data, seed=1, draws=2000)
    ours, theirs = (fit.ratings().set_index("team").sort_index() for fit in (totals, games))
    assert ours["strength"].corr(theirs["strength"]) > 0.99
    widths = [(table["upper"] - table["lower"]).mean() for table in (ours, theirs)]
    levels = [np.add(*fit.rating_draws()).mean(axis=1).std() for fit in (totals, games)]
    assert widths[0] == pytest.approx(widths[1], rel=0.03)
    assert levels[0] == pytest.approx(levels[1], rel=0.05)
    with pytest.raises(DataError, match="needs a fit to matches"):
        totals.simulate_season()
