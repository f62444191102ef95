import numpy as np
import pandas as pd
import pytest

from sportsbayes.data_io import DataError
from sportsbayes.models import CompositePoisson, Rules, simulate_matches
from support.leagues import fixtures, results


def positions(table):
    return table.filter(regex=r"position_\d")


def test_a_finished_season_gives_the_actual_table(ultimate):
    simulated, actual = ultimate.simulate_season(), ultimate.standings()
    assert simulated["team"].tolist() == actual["team"].tolist()
    for column in ("expected_points", "lower", "upper"):
        assert simulated[column].tolist() == actual["points"].tolist()
    assert (positions(simulated).to_numpy() == np.eye(6)[actual["position"] - 1]).all()


def test_the_chances_add_up(football):
    table = football.simulate_season(rules=Rules(top=2, relegated=1))
    np.testing.assert_allclose(positions(table).sum(axis=0), 1)
    np.testing.assert_allclose(positions(table).sum(axis=1), 1)
    np.testing.assert_allclose(table[["p_title", "p_top", "p_relegation"]].sum(), [1, 2, 1])
    assert table["p_relegation"].equals(table["position_8"])
    assert (table.attrs["remaining"], table.attrs["assumed"]) == (28, 0)


def test_expected_points_are_those_of_the_forecasts(football):
    table, forecast = football.simulate_season().set_index("team"), football.predict()
    gained = sum(
        (3 * forecast[f"p_{side}"] + forecast["p_draw"]).groupby(forecast[side]).sum()
        for side in ("home", "away")
    )
    np.testing.assert_allclose(
        table["expected_points"] - table["points"], gained[table.index], atol=0.15
    )


def test_each_season_keeps_one_posterior_draw():
    """So points vary more than independent matches would make them."""
    fit = CompositePoisson().fit(results("A B 1 1"), seed=1, draws=500)
    wins = Rules(win=1, draw=0)
    table = fit.simulate_season(fixtures(*["A B"] * 100, neutral=True), rules=wins)
    assert (table["upper"] - table["lower"] > 2 * 16).all()


def test_a_seed_repeats_the_simulation(football):
    first, again, other = (football.simulate_season(simulations=200, seed=s) for s in (1, 1, 2))
    pd.testing.assert_frame_equal(first, again)
    assert not first.equals(other)


def test_a_deduction_moves_the_expected_points(football):
    team = football.teams[0]
    plain, docked = (
        football.simulate_season(simulations=200, rules="football", deductions=given).set_index(
            "team"
        )
        for given in (None, {team: 50})
    )
    assert plain["expected_points"][team] == pytest.approx(docked["expected_points"][team] + 50)
    assert docked["p_relegation"][team] == 1


def test_ultimate_has_no_draws_and_a_title_in_each_division():
    fit = CompositePoisson().fit(simulate_matches("ultimate", unplayed=0.4), seed=1, draws=100)
    table = fit.simulate_season(simulations=500)
    assert (table[["lower", "upper"]] % 1 == 0).all(axis=None)
    np.testing.assert_allclose(table.groupby("division")["p_title"].sum(), 1)
    assert table["expected_points"].sum() == pytest.approx(len(fit.data))


def test_a_dead_heat_is_drawn_by_lot():
    fit = CompositePoisson().fit(results("A B 0 0", "B A"), seed=1, draws=50)
    table = fit.simulate_season(rules=Rules(win=0, draw=0, tie_breaks=()))
    np.testing.assert_allclose(table["p_title"], 0.5, atol=0.02)


def test_a_new_team_can_join_the_next_season():
    league = simulate_matches(teams=4, seasons=2)
    fit = CompositePoisson().fit(league[:12], seed=1, draws=100)
    coming = league[12:].replace(fit.teams[0], "Promoted")
    table = fit.simulate_season(coming, new=["Promoted"], simulations=200)
    assert set(table["team"]) == {"Promoted", *fit.teams[1:]}
    assert table["played"].sum() == 0


@pytest.mark.parametrize("options", [{"simulations": 0}, {"simulations": 10**9}, {"interval": 80}])
def test_options_past_their_limits_are_refused(football, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        football.simulate_season(**options)


def test_a_tournament_agrees_with_the_forecasts_and_is_no_season(football):
    a, b, c, d = football.teams[:4]
    cup = pd.DataFrame({"home": [a, c, "W1"], "away": [b, d, "W2"]})
    table = football.simulate_tournament(cup, rules={"draws": False}).set_index("team")
    first = football.predict(cup).iloc[0]
    assert first["p_home"] == football.predict(cup[:1].assign(neutral=True))["p_home"][0]
    assert table["p_final"][a] == pytest.approx(first["p_home"] + first["p_draw"] / 2, abs=0.02)
    with pytest.raises(DataError, match="simulate_tournament"):
        football.simulate_season(cup)


def test_a_leagues_undrawn_finals_do_not_make_it_a_tournament(football, caplog):
    coming = football.data[football.data["home_score"].isna()][["home", "away"]]
    listed = pd.concat([coming, fixtures("TBA TBA")])
    assert football.simulate_season(listed, simulations=10).attrs["remaining"] == 28
    assert football.predict(listed)["p_home"].tolist() == football.predict()["p_home"].tolist()
    assert "1 fixture whose teams are not yet known" in caplog.text


def test_hockeys_endings_are_as_common_as_in_the_data():
    games = simulate_matches(teams=12, unplayed=0.3).assign(competition="NHL")
    margin = games["home_score"] - games["away_score"]
    games.loc[(margin.abs() == 1) & (games.index % 2 == 0), "status"] = "overtime"
    games.loc[margin == 0, ["status", "home_score"]] = ["shootout", np.nan]
    games["home_score"] = games["home_score"].fillna(games["away_score"] + 1)
    fit = CompositePoisson().fit(games, seed=1, draws=100)
    late = (fit.played["status"] != "").mean()
    table = fit.simulate_season(rules={"games": 22}, simulations=2000)
    gained = (table["expected_points"] - table["points"]).sum() / table.attrs["remaining"]
    assert gained == pytest.approx(2 + late, abs=0.02)
    forecast = fit.predict()
    ways = forecast.filter(regex="regulation|overtime|shootout")
    np.testing.assert_allclose(ways.sum(axis=1), 1)
    assert 1 - ways.filter(like="regulation").sum(axis=1).mean() == pytest.approx(late, abs=0.02)
    line = fit.markets().query("market == 'money_line' and selection == 'home'")
    np.testing.assert_allclose(line["probability"], forecast["p_home"] + forecast["p_draw"] / 2)


def test_a_misspelt_keyword_of_a_fixture_is_refused(football):
    with pytest.raises(ValueError, match="no 'nuetral'"):
        football.score_grid(*football.teams[:2], nuetral=True)


def test_a_factor_reaches_prices_seasons_and_tournaments(football):
    coming = football.data[football.data["home_score"].isna()]
    weak = coming.assign(home_factor=0.5)
    ratio = football.predict(weak)["home_mean"] / football.predict()["home_mean"]
    np.testing.assert_allclose(ratio, 0.5, rtol=1e-6)
    team, one = coming["home"].iloc[0], coming[:1][["date", "home", "away"]]
    plain, out = (
        football.simulate_season(one.assign(home_factor=f)).set_index("team") for f in (1, 0.01)
    )
    assert plain["expected_points"][team] > out["expected_points"][team] + 0.4
    final = football.simulate_tournament(one.assign(home_factor=0.01)).set_index("team")
    assert final["p_champion"][team] < 0.2


def test_after_neutral_results_no_side_is_at_home_unless_the_fixtures_say():
    fit = CompositePoisson().fit(results("A B 1 0", "B C 1 1", neutral=True), seed=1, draws=50)
    both_ways = fit.predict(fixtures("A B", "B A"))
    assert both_ways["p_home"][0] == pytest.approx(both_ways["p_away"][1])
    assert fit.predict(fixtures("A B", neutral=False))["p_home"][0] > both_ways["p_home"][0]
