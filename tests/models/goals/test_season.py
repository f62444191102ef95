import numpy as np
import pandas as pd
import pytest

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
