import pandas as pd

from sportsbayes.models.competitions.leagues.stakes import STAKES, with_stakes
from support.competitions import ladder

LEAGUE = ladder(20, "E0")


def last_stake(table, team):
    row = table[(table["home"] == team) | (table["away"] == team)].iloc[-1]
    return row["home_stake" if row["home"] == team else "away_stake"]


def test_only_teams_near_a_line_have_much_at_stake_at_the_end():
    table = with_stakes(LEAGUE)
    assert table[STAKES].iloc[0].tolist() == [1, 1]
    assert last_stake(table, "T10") < 1e-6 < 1e-3 < last_stake(table, "T17")


def test_a_stake_knows_nothing_of_its_own_day_or_later():
    later = LEAGUE["date"] >= LEAGUE["date"][300]
    changed = LEAGUE.assign(home_score=LEAGUE["home_score"].mask(later, 9))
    ours, theirs = (with_stakes(table)[STAKES] for table in (LEAGUE, changed))
    known = LEAGUE["date"] <= LEAGUE["date"][300]
    pd.testing.assert_frame_equal(ours[known], theirs[known])
    assert not ours.equals(theirs)


def test_an_unknown_league_has_everything_at_stake():
    assert (with_stakes(ladder(6, "Ours"))[STAKES] == 1).all(axis=None)
