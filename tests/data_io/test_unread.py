"""Optional columns under headings that the readers do not know."""

import pandas as pd
import pytest

from sportsbayes.data_io import DataError, read_matches, recording
from support.files import league

SEASON = league()
HALVES = [0] * 15 + [1] * 15


def two(first, second):
    return [(first, second)[half] for half in HALVES]


@pytest.mark.parametrize(
    ("heading", "cells", "ours", "expected"),
    [
        ("schedule_season", two(2022, 2023), "season", two("2022", "2023")),
        ("kausi", two("2021/22", "2022/23"), "season", two("2021/22", "2022/23")),
        ("kausi", 2022, "season", two("2022", "2022")),
        ("sarja", two("Top League", "FA Cup"), "competition", two("Top League", "FA Cup")),
        ("leagueName", two("Top", "Cup"), "competition", two("Top", "Cup")),
        ("state", two("Final", "Cancelled"), "status", two("", "cancelled")),
        ("type", two("Regular", "Playoffs"), "stage", two("regular", "playoff")),
        ("is_playoff_game", two(0, 1), "stage", two("regular", "playoff")),
        ("week", two("3", "Wildcard"), "stage", two("regular", "playoff")),
        ("stadium_neutral", two("no", "yes"), "neutral", two(False, True)),
        ("site", two("Home", "Neutral"), "neutral", two(False, True)),
        ("location", two("Home", "Neutral"), "neutral", two(False, True)),
        ("hfa", two(True, False), "neutral", two(False, True)),
        ("aet", two(None, "yes"), "status", two("", "overtime")),
        ("went_to_overtime", two(0, 1), "status", two("", "overtime")),
        ("sn", two("21-22", "22-23"), "season", two("21-22", "22-23")),
        ("gameType", [2] * 20 + [3] * 10, "stage", ["regular"] * 20 + ["playoff"] * 10),
        ("type", two("League", "Friendly"), "stage", two("regular", "friendly")),
        ("stage", two("Apertura", "Clausura"), "stage", two("regular", "regular")),
        ("Wk", two("12", "Liguilla"), "stage", two("regular", "playoff")),
        ("Site", two("", "N"), "neutral", two(False, True)),
        ("venue", two("Anfield", "Neutral"), "neutral", two(False, True)),
        ("terrain_neutre", two("non", "oui"), "neutral", two(False, True)),
        ("decided_in", two("REG", "OT"), "status", two("", "overtime")),
        ("is_forfeit", two(0, 1), "status", two("", "forfeit")),
        ("cancelled", two("", "yes"), "status", two("", "cancelled")),
    ],
)
def test_a_column_is_known_by_its_words_or_its_values(heading, cells, ours, expected):
    assert list(read_matches(SEASON.assign(**{heading: cells}))[ours]) == expected


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("attendance", range(1990, 2020)),
        ("state", two("OR", "OK")),
        ("home_league_position", two(1, 2)),
        ("div_game", two(0, 1)),
        ("division", two("East", "West")),
        ("season_ticket_holders", range(30)),
        ("roof_status", two("open", "closed")),
        ("half_time", two("10-11", "12-13")),
        ("night", two("Y", "N")),
        ("weekday", two("Sat", "Sun")),
        ("total_result", ["Over"] * 20 + ["Under"] * 10),
        ("estado", two("SP", "RJ")),
        ("live", two("yes", "no")),
        ("comment", two("Smith was suspended", "Replay of the match abandoned in May")),
    ],
)
def test_a_column_that_only_looks_like_ours_is_left(heading, cells):
    table = read_matches(SEASON.assign(**{heading: cells}))
    pd.testing.assert_frame_equal(table, read_matches(SEASON))


def test_dates_are_found_by_their_values_and_in_parts():
    undated, days = SEASON.drop(columns="date"), SEASON["date"].dt
    for extra in (
        {"pvm": days.strftime("%d.%m.%Y"), "updated": "2024-01-01", "crowd": 45000},
        {"start_time": days.strftime("%Y-%m-%dT15:00Z")},
        {"played": days.strftime("%Y-%m-%d")},
        {"ts": SEASON["date"].astype("datetime64[s]").astype(int)},
        {"year": days.year, "month": days.month, "day": days.day},
    ):
        assert list(read_matches(undated.assign(**extra)).date) == list(SEASON.date)


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("Stato", two("Giocata", "Sospesa")),
        ("state", ["FT"] * 29 + ["Abgebr."]),
        ("status_code", two(100, 60)),
        ("game_date_est", SEASON["date"].dt.strftime("%b %d")),
    ],
)
def test_a_column_of_ours_whose_cells_cannot_be_read_is_asked_about(heading, cells):
    with pytest.raises(DataError, match=f"column '{heading}'"):
        read_matches(SEASON.drop(columns="date").assign(**{heading: cells}))


def test_two_candidates_are_asked_about_and_the_answer_wins():
    table = SEASON.rename(columns={"date": "booked"}).assign(shown=SEASON["date"][0])
    with pytest.raises(DataError, match="'booked' and 'shown' could each be the date"):
        read_matches(table)
    assert read_matches(table, columns={"date": "booked"}).date.nunique() == 30
    assert read_matches(table, columns={"date": ""}).date.isna().all()


def test_a_named_score_beats_guessed_columns():
    table = SEASON.assign(ninety="7-3")
    assert set(read_matches(table, columns={"score": "ninety"}).home_score) == {7}


def test_the_account_has_every_heading_and_notice(caplog):
    table = SEASON.rename(columns={"date": "pvm"}).assign(crowd=9, home_xg=1.0, away_xg=1.0)
    table.loc[3, "home_xg"] = 130
    with recording() as account:
        matches = read_matches(table)
    assert not caplog.records
    assert {"  'pvm': date", "  Not read: 'crowd'"} <= set(account.headings())
    summary = " ".join(account.summary(matches))
    for fact in ("30 played", "6 teams", "2022/23", "2022-08-06 to", "xG (29)", "row 3 ('130')"):
        assert fact in summary
