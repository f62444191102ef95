"""Columns of the user's own, carried through the readers."""

import numpy as np
import pandas as pd
import pytest

from sportsbayes.data_io import (
    DataError,
    extra_columns,
    read_any,
    read_fixtures,
    read_locations,
    read_matches,
    read_putts,
    read_totals,
)

MATCHES = pd.DataFrame(
    {
        "Home": ["A", "B", "C"],
        "Away": ["B", "C", "A"],
        "Score": ["1-0", "2-2", "0-1"],
        "Wind Speed": ["1,5", "", "3"],
        "Home Rest": [3, 4, 5],
        "Away Rest": [6, 7, 8],
        "position": ["wet", "dry", "7"],
    }
)
PUTTS = pd.DataFrame({"player": list("abc"), "distance": [3, 9, 20], "putts": [1, 0, 2]})


def test_kept_columns_have_the_name_asked_for_and_are_numbers_or_text():
    table = read_matches(MATCHES, keep=["wind_speed", "rest", "position", "neutral"])
    assert extra_columns(table) == ["wind_speed", "home_rest", "away_rest", "position"]
    np.testing.assert_array_equal(table["wind_speed"], [1.5, np.nan, 3])
    assert list(table["away_rest"]) == [6, 7, 8]
    assert list(table["position"]) == ["wet", "dry", "7"]


def test_a_missing_column_is_refused_unless_it_is_optional():
    with pytest.raises(DataError, match=r"no column 'rain'.*'Wind Speed'"):
        read_any(MATCHES, keep="rain")
    with pytest.raises(DataError, match="nor both 'home_rest' and 'away_rest'"):
        read_matches(MATCHES.drop(columns="Away Rest"), keep=["rest"])
    fixtures = read_fixtures(MATCHES, keep_if_present=["rain", "position"])
    assert extra_columns(fixtures) == ["position"]


def test_values_stay_with_their_rows_when_others_are_set_aside():
    sheets = [PUTTS.assign(slope=[1, 2, 3]), PUTTS.assign(slope=[4, 5, 6])]
    assert list(read_putts(sheets, keep=["slope", "distance"])["slope"]) == [1, 3, 4, 6]


def test_a_readers_own_table_keeps_whatever_else_it_has():
    putts = read_putts(PUTTS).assign(grain=[0.5, -1], uphill=[True, False])
    for read in (read_putts, read_locations):
        assert read(putts)[["grain", "uphill"]].to_numpy().tolist() == [[0.5, 1], [-1, 0]]
    matches = read_matches(MATCHES).assign(x=[1.0, 2, 3])
    pd.testing.assert_frame_equal(read_matches(matches), matches)
    assert list(read_fixtures(matches[1:])["x"]) == [2, 3]
    assert extra_columns(matches) == ["x"]
    standings = pd.DataFrame({"Team": ["A", "B"], "GP": 2, "PF": 3, "PA": 3, "Budget": [1, 2]})
    assert extra_columns(read_totals(read_totals(standings, keep=["budget"]))) == ["budget"]
