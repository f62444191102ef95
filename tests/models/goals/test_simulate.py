import pandas as pd
import pytest

from sportsbayes.data_io import read_matches
from sportsbayes.models import season_totals, simulate_matches


@pytest.mark.parametrize("teams", [2, 5, 20])
def test_football_is_a_double_round_robin_of_one_match_a_week(teams):
    league = simulate_matches(teams=teams)
    assert len(league.drop_duplicates(["home", "away"])) == len(league) == teams * (teams - 1)
    assert not league.melt("date", ["home", "away"]).duplicated(["date", "value"]).any()


def test_ultimate_is_high_scoring_undrawn_and_within_divisions():
    league = simulate_matches("ultimate")
    assert league["home_score"].mean() > 15
    assert (league["home_score"] != league["away_score"]).all()
    assert (league["home_division"] == league["away_division"]).all()
    totals = season_totals(league)
    assert (totals["games"] == 15).all()
    assert totals["points_for"].sum() == totals["points_against"].sum()


def test_only_the_end_of_the_last_season_is_unplayed():
    league = simulate_matches(teams=6, seasons=3, unplayed=0.2)
    assert league["home_score"].isna().tolist() == [False] * 84 + [True] * 6
    assert league["date"].is_monotonic_increasing
    pd.testing.assert_frame_equal(read_matches(league), league)


def test_a_seed_repeats_the_league():
    assert simulate_matches(seed=3).equals(simulate_matches(seed=3))
    assert not simulate_matches(seed=3).equals(simulate_matches(seed=4))


def test_every_team_has_its_own_name():
    assert len(simulate_matches(teams=600, divisions=300).attrs["strength"]) == 600


@pytest.mark.parametrize("options", [{"sport": "golf"}, {"teams": 1}, {"unplayed": 2}])
def test_an_impossible_league_is_refused(options):
    with pytest.raises(ValueError, match=r"sport must|Give a season"):
        simulate_matches(**options)
