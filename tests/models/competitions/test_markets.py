import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from sportsbayes.data_io import DataError
from sportsbayes.models.competitions import markets

GRIDS = arrays(float, array_shapes(min_dims=2, max_dims=2, max_side=8), elements=st.integers(0, 9))
LINES = st.integers(-24, 24).map(lambda quarters: quarters / 4)


def payout(lead, odds):
    """What a stake of 1 returns when the bet is `lead` ahead of its line."""
    return {0.25: (1 + odds) / 2, 0: 1, -0.25: 0.5}.get(lead, odds if lead > 0 else 0)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(GRIDS.filter(np.any), LINES)
def test_bets_sum_to_one_and_break_even_at_their_fair_odds(weights, line):
    grid = weights / weights.sum()
    bets = markets.price([grid], [line], [line])
    by_market = bets.groupby("market")
    assert bets[["probability", "push"]].stack().between(0, 1).all()
    np.testing.assert_allclose(by_market["probability"].sum() + by_market["push"].first(), 1)

    home, away = np.indices(grid.shape)
    over, covered = home + away - line, home - away + line
    leads = {"over": over, "under": -over, "home": covered, "away": -covered}
    for bet in bets[bets["line"].notna() & (bets["probability"] > 0)].itertuples():
        returns = np.vectorize(payout, otypes=[float])(leads[bet.selection], bet.fair_odds)
        assert (returns * grid).sum() == pytest.approx(1)


def test_markets_agree_with_each_other_and_with_predict(football):
    forecast = football.predict()
    bets = football.markets(totals=[0.5], handicaps=[-0.5, 0])
    chance = bets.fillna({"line": 99}).pivot_table(
        "probability", "fixture", ["market", "line", "selection"]
    )
    np.testing.assert_allclose(chance["result", 99, "home"], forecast["p_home"])
    np.testing.assert_allclose(chance["handicap", -0.5, "home"], forecast["p_home"])
    np.testing.assert_allclose(chance["handicap", 0, "away"], forecast["p_away"])
    np.testing.assert_allclose(chance["total", 0.5, "under"], chance["score", 99, "0-0"])
    grid = football.score_grid(forecast["home"][0], forecast["away"][0])
    assert chance["both_score", 99, "yes"][0] == pytest.approx(grid.loc[1:, 1:].sum(axis=None))


def test_the_default_lines_suit_the_sport(football, ultimate):
    low, high = football.markets(), ultimate.markets(ultimate.data[:1])
    assert {2.25, 2.5} <= set(low.query("fixture == 0 and market == 'total'")["line"])
    overs = high.query("selection == 'over'")["probability"]
    assert overs.is_monotonic_decreasing
    assert overs.min() < 0.1 < 0.9 < overs.max()


def test_too_many_fixtures_are_refused(football):
    many = football.data.sample(markets.MAX_FIXTURES + 1, replace=True, random_state=0)
    with pytest.raises(DataError, match="past the limit"):
        football.markets(many)
    with pytest.raises(ValueError, match="fewer lines"):
        football.markets(many[:1000], totals=range(2001))


def test_lines_must_be_quarters(football):
    with pytest.raises(ValueError, match="steps of a quarter"):
        football.markets(totals=[2.3])
