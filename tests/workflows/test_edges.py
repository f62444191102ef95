import numpy as np
import pytest

from sportsbayes.models import DynamicRatings
from sportsbayes.workflows import edges
from support.dynamic import ODDS, drifting_league

SCORES = ["home_score", "away_score"]


def fitted(matches, **options):
    matches.loc[matches.index[-6:], SCORES] = np.nan
    return DynamicRatings(**options).fit(matches, seed=1)


def test_a_sharp_bookmaker_leaves_edges_but_no_stakes():
    fit = fitted(drifting_league(12, 2, 22, evidence=("odds",)), evidence=("goals",))
    bets, record = edges(fit)
    assert len(bets) == 18 and bets["edge"].max() > 0.05 and not bets["stake"].any()
    np.testing.assert_allclose(bets["probability"], fit.predict().filter(like="p_").stack())
    np.testing.assert_allclose(bets["edge"], bets["probability"] * bets["odds"] - 1)
    assert (bets["record_bets"] == record["bets"].item()).all() and record["bets"].item() > 100


def test_one_who_knows_nothing_is_worth_a_share_of_kellys_stake():
    matches = drifting_league(12, 3, 40)
    matches[ODDS] = 6.0, 1.5, 6.0
    bets, record = edges(fitted(matches, evidence=("goals",)), kelly=0.5)
    staked = bets[bets["stake"] > 0]
    assert len(staked) == 6 and 0.5 < record["trust"].item() <= 1
    kelly = (staked["probability"] * 6 - 1) / 5
    np.testing.assert_allclose(staked["stake"], 0.5 * record["trust"].item() * kelly)


def test_without_past_prices_there_is_no_record_and_without_any_no_bet():
    fit = fitted(drifting_league(6, 1, 10))
    assert edges(fit).bets.empty
    fixtures = fit.fixtures().assign(total_line=2.5, odds_over=5.0, odds_under=1.2)
    bets, record = edges(fit, fixtures)
    assert len(bets) == 12 and not bets["stake"].any() and record["bets"].tolist() == [0]
    with pytest.raises(ValueError, match="kelly"):
        edges(fit, kelly=25)
