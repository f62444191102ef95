import numpy as np
import pandas as pd
import pytest

from sportsbayes.data_io import DataError, read_fixtures
from sportsbayes.models import simulate_matches
from sportsbayes.models.competitions.schedule import plan

# Two seasons of 30 matches, and two of 45 in which teams meet three times.
DOUBLE = simulate_matches(teams=6, seasons=2)
TRIPLE = simulate_matches("ultimate", teams=6, seasons=2)


def planned(matches, fixtures=None, season=None, competition=None):
    fixtures = None if fixtures is None else read_fixtures(fixtures)
    return plan(matches, fixtures, season, competition).description


def left(*args, **options):
    description = planned(*args, **options)
    return description["remaining"], description["assumed"]


def unscored(matches, start):
    blank = np.where(matches.index >= start, np.nan, 0)
    return matches.assign(
        home_score=matches["home_score"] + blank, away_score=matches["away_score"] + blank
    )


def test_the_files_own_fixtures_are_played_but_not_cancelled_ones():
    matches = unscored(DOUBLE, 45)
    matches.loc[59, "status"] = "cancelled"
    assert left(matches) == (14, 0)
    assert left(unscored(TRIPLE, 60)) == (30, 0)


def test_a_double_round_robin_is_completed_with_a_notice(caplog):
    assert left(DOUBLE[:45]) == (15, 15)
    assert "Assuming 15 fixtures" in caplog.text
    rows = plan(DOUBLE[:45], None, None, None).rows
    assert not rows.duplicated(["home", "away"]).any()
    assert rows["date"][15:].min() > DOUBLE["date"][44]


@pytest.mark.parametrize("matches", [DOUBLE, TRIPLE, TRIPLE[:45]])
def test_nothing_is_left_of_a_finished_season(matches):
    assert left(matches) == (0, 0)


@pytest.mark.parametrize("played", [20, 33, 54, 81])
def test_another_pattern_is_not_guessed_at(played):
    with pytest.raises(DataError, match="remaining fixtures cannot be assumed"):
        planned(TRIPLE[:played])


def test_divisions_are_not_one_round_robin():
    league = simulate_matches(teams=8, divisions=2)
    assert left(league) == (0, 0)
    with pytest.raises(DataError, match="cannot be assumed"):
        planned(league[:8])


def test_next_weeks_fixtures_are_not_the_whole_season():
    assert left(DOUBLE[:45], DOUBLE[45:48][["date", "home", "away"]]) == (15, 12)
    assert left(unscored(TRIPLE, 60), TRIPLE[60:63]) == (30, 0)


@pytest.mark.parametrize("columns", [["home", "away"], ["date", "home", "away"]])
def test_a_whole_seasons_list_is_played_from_where_the_results_end(columns):
    assert left(DOUBLE[:45], DOUBLE[30:][columns]) == (15, 0)


@pytest.mark.parametrize("start", [0, 45, 58, 61])
def test_repeated_meetings_are_told_apart_by_date(start):
    assert left(TRIPLE[:61], TRIPLE[start:]) == (29, 0)


@pytest.mark.parametrize("columns", [["home", "away"], ["date", "home", "away"]])
def test_a_new_seasons_fixtures_start_from_nothing(columns):
    rows = plan(DOUBLE[:30], read_fixtures(DOUBLE[30:][columns]), None, None).rows
    assert len(rows) == 30
    assert rows["home_score"].isna().all()


def test_one_of_several_competitions_must_be_chosen():
    both = pd.concat([DOUBLE[30:].assign(competition="Cup"), DOUBLE[:45]], ignore_index=True)
    with pytest.raises(DataError, match="Cup, Simulated football"):
        planned(both)
    assert left(both, competition="Simulated football") == (15, 15)
    with pytest.raises(DataError, match="Choose from '2024/25'"):
        planned(both, competition="Cup", season="1999")


def test_a_rematch_does_not_end_a_half_played_season(caplog):
    half = DOUBLE[:45]
    assert left(half, half[["home", "away"]][-1:]) == (15, 15)
    assert "repeat a league match" in caplog.text
