import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from sportsbayes.data_io import read_matches
from support.files import league

SEASON = league()
UNPLAYED = SEASON.assign(home_score=np.nan, away_score=np.nan)


@settings(derandomize=True, deadline=None, database=None, max_examples=30)
@given(st.integers(1, 29), st.integers(0, 29))
def test_a_season_split_over_two_files_is_the_whole_season(cut, overlap):
    parts = [SEASON[: cut + overlap], SEASON[cut:]]
    assert_frame_equal(read_matches(parts), read_matches(SEASON))


def test_a_snapshot_after_every_match_gives_the_season():
    snapshots = [pd.concat([SEASON[:cut], UNPLAYED[cut:]]) for cut in range(len(SEASON) + 1)]
    assert_frame_equal(read_matches(snapshots), read_matches(SEASON))


def test_a_double_header_counts_twice_even_with_equal_scores(caplog):
    doubled = pd.concat([SEASON, SEASON[:1], SEASON[1:2].assign(home_score=9)])
    assert len(read_matches(doubled)) == 32
    assert "double-header" in caplog.text
    assert len(read_matches([SEASON, doubled, doubled])) == 32


def test_results_fill_in_a_schedule_even_where_a_match_was_moved():
    results = SEASON[:20].copy()
    results.loc[3, "date"] += pd.Timedelta(days=40)
    for files in ([UNPLAYED, results], [results, UNPLAYED]):
        matches = read_matches(files)
        assert (len(matches), matches.home_score.count()) == (30, 20)
        assert matches.date[3] == results.date[3]


def test_a_later_meeting_of_the_same_teams_is_kept():
    again = UNPLAYED[:2].assign(date=pd.Timestamp("2023-05-06"))
    assert len(read_matches([SEASON, pd.concat([SEASON[-1:], again])])) == 32


def test_the_last_file_corrects_a_score_and_says_so(caplog):
    corrected = SEASON.copy()
    corrected.loc[4, "home_score"] = 9
    assert_frame_equal(read_matches([SEASON, corrected]), read_matches(corrected))
    assert "DataFrame 2, row 4" in caplog.text


def test_two_sources_names_for_a_league_and_season_become_one():
    first = SEASON[:20].assign(competition="X1", season="2022/23")
    second = SEASON[10:].assign(competition="Top League", season="2022", home_xg=1.0, away_xg=1.0)
    matches = read_matches([first, second])
    assert (len(matches), matches.home_xg.count()) == (30, 20)
    assert {*matches.competition, *matches.season} == {"X1", "2022/23"}


def test_undated_files_merge_only_if_they_mostly_agree():
    undated = SEASON.drop(columns="date")
    assert len(read_matches([undated, undated])) == 30
    assert len(read_matches([undated, undated.assign(home_score=1)])) == 60
