"""Rows that look like results and are not."""

import numpy as np
import pandas as pd
import pytest

from sportsbayes.data_io import DataError, read_matches, season_order
from support.files import league

SEASON = league()


def with_last(**cells):
    table = SEASON.astype({"home_score": object, "away_score": object})
    for column, cell in cells.items():
        table.loc[29, column] = cell
    return read_matches(table).iloc[-1]


@pytest.mark.parametrize(
    "status", ["Abandoned", "IN_PLAY", "2nd Half", "67'", "NS", "STATUS_SCHEDULED", "Not Finished"]
)
def test_a_score_that_is_not_final_is_no_result(status):
    assert np.isnan(with_last(status=status).home_score)


def test_an_unknown_status_is_asked_about():
    with pytest.raises(DataError, match="row 29: status is 'Katkestatud', which is not a status"):
        with_last(status="Katkestatud")
    assert with_last(status="Match Finished", home_score=3).home_score == 3
    assert np.isnan(with_last(notes="Match abandoned after 60 minutes").home_score)


@pytest.mark.parametrize(
    "cells",
    [
        {"status": "Abandoned in extra time"},
        {"abandoned": "yes"},
        {"is_live": "true"},
        {"remarks": "Floodlights failed, match abandoned"},
    ],
)
def test_other_ways_to_say_that_a_match_did_not_finish(cells):
    assert np.isnan(with_last(**cells).home_score)


@pytest.mark.parametrize("status", ["OT 2:31", "Extra time, half-time", "Not awarded"])
def test_a_status_that_only_mentions_an_ending_is_asked_about(status):
    with pytest.raises(DataError, match="not a status that we know"):
        with_last(status=status)


def test_a_remark_after_a_score_is_read():
    def last(score):
        return read_matches(SEASON[["home", "away"]].assign(score=[*["1-0"] * 29, score])).iloc[-1]

    for score in ("2-1 (live)", "2-1 (67')", "2-1 HT", "2-1 susp.", "5:4 i.E.", "4-3 pen"):
        assert np.isnan(last(score).home_score), score
    for score in ("2-1 (HT 1-0)", "2-1 [note]", "2:1 n.V.", "2-1 SO", "2-2 (4-3p)"):
        assert last(score).home_score == 2, score
    with pytest.raises(DataError, match="whose remark we do not know"):
        last("2-1 abgebr.")


def test_every_score_that_may_hide_kicks_is_named_and_can_be_settled(caplog):
    rounds = ["First Round"] * 3 + ["Semi-Finals 1st leg", "Group A"]
    cup = SEASON[:5].set_axis(
        ["home_club_name", "away_club_name", "date", "home_club_goals", "away_club_goals"], axis=1
    )
    cup = cup.assign(home_club_goals=[5, 3, 2, 4, 4], away_club_goals=[4, 1, 1, 3, 3])
    cup = cup.assign(round=rounds, competition_type="domestic_cup")
    with pytest.raises(DataError, match=r"5-4 \(row 0\) and .* 3-1 \(row 1\)\. To settle"):
        read_matches(cup)
    guessed = read_matches(cup, columns={"kicks": "score"})
    np.testing.assert_array_equal(guessed.home_score, [np.nan, 3, 2, 4, 4])
    assert all(named in caplog.text for named in ("5-4 (row 0)", "3-1 (row 1)"))
    assert list(read_matches(cup, columns={"kicks": ""}).home_score) == [5, 3, 2, 4, 4]
    settled = read_matches(cup.assign(pens=["4-3", "", "", "", ""]))
    assert list(settled.home_score) == [1, 3, 2, 4, 4]


def test_a_goalless_draw_called_final_stands_among_high_scores():
    scores = ["21-18", "0-0", "25-24", "0-0"]
    table = SEASON[:4][["home", "away"]].assign(score=scores, status=["Final"] * 3 + [""])
    np.testing.assert_array_equal(read_matches(table).home_score, [21, 0, 25, np.nan])


def test_kicks_are_kept_out_of_scores():
    match = with_last(home_score=11, away_score=10)
    assert np.isnan(match.home_score)
    assert (match.status, match.winner) == ("shootout", "home")
    level, second_leg = (with_last(home_score=goals, away_score=1, pens="3-4") for goals in (1, 2))
    assert (level.status, level.winner) == ("shootout", "away")
    assert (second_leg.status, second_leg.home_score) == ("overtime", 2)


def test_exhibitions_are_left_out_and_play_offs_marked(caplog):
    stages = ["Preseason"] * 2 + ["Regular"] * 28
    assert len(read_matches(SEASON.assign(game_type=stages))) == 28
    assert "set aside 2 rows of exhibitions" in caplog.text
    rounds = ["Matchday 1", "2. Spieltag", "Apertura - 3"] * 9 + [
        "conf_semi",
        "Semi-finals",
        "Final",
    ]
    assert list(read_matches(SEASON.assign(round=rounds)).stage == "regular").count(True) == 27


@pytest.mark.parametrize(
    "pasted",
    [
        pd.concat([SEASON, SEASON]),
        pd.concat([SEASON, SEASON]).sort_values("date"),
        pd.concat([SEASON, SEASON]).drop(columns="date"),
        pd.concat([SEASON, SEASON[7:8]]),
        pd.concat([read_matches(SEASON)] * 2),
        pd.concat([SEASON, SEASON]).assign(match_id=range(60)),
        pd.concat([SEASON.assign(season="2022/23"), SEASON.assign(season="2022")]),
        pd.concat([SEASON[["date", "home", "away"]], SEASON]),
    ],
    ids=["below", "sorted", "undated", "one row", "ours", "renumbered", "renamed", "fixtures"],
)
def test_rows_pasted_twice_count_once(pasted):
    assert list(read_matches(pasted).home_score) == list(SEASON.home_score)


def test_double_headers_count_twice_even_with_one_score():
    second = SEASON[:6].assign(home_score=SEASON.home_score[:6] + np.sign(np.arange(6)))
    assert len(read_matches(pd.concat([SEASON, second]))) == 36
    timed = pd.concat([SEASON.assign(time="13:00"), SEASON[:3].assign(time="19:00")])
    assert len(read_matches(timed)) == 33


@pytest.mark.parametrize("dated", [True, False])
def test_mirrored_rows_count_once_and_name_no_home_side(dated):
    mirror = SEASON.set_axis(["away", "home", "date", "away_score", "home_score"], axis=1)
    both = pd.concat([SEASON, mirror]).sort_index(kind="stable")
    matches = read_matches(both if dated else both.drop(columns="date"))
    assert len(matches) == 30
    assert matches.neutral.all()


def test_two_legs_with_mirrored_scores_are_two_matches():
    assert len(read_matches(SEASON.drop(columns="date").assign(home_score=1, away_score=1))) == 30


def test_undated_seasons_go_by_their_labels():
    labels = ["98/99", "99/00", "00/01"]
    seasons = [league(teams=f"ABCDE{last}") for last in "XYZ"]
    table = pd.concat(
        season.assign(season=label) for season, label in zip(seasons, labels, strict=True)
    )
    table = table.drop(columns="date")
    newest_first = read_matches(table[::-1])
    pd.testing.assert_frame_equal(newest_first, read_matches(table))
    assert season_order(newest_first[::-1]) == labels
