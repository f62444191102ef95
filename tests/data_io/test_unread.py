"""Optional columns under headings that the readers do not know."""

import pandas as pd
import pytest

from sportsbayes.data_io import (
    DataError,
    match_teams,
    new_teams,
    read_fixtures,
    read_matches,
    recording,
)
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
        ("season", two("2,022", "2.023"), "season", two("2022", "2023")),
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
        ("level_1", two(1, 2)),
        ("event", range(30)),
        ("roof", "Open"),
        ("importance", ["high"] + ["normal"] * 5 + ["high", "normal", "normal", "normal"] * 6),
        ("weather", ["Dry"] * 28 + ["Rain"] * 2),
        ("alusta", ["Tekonurmi" if home == "Club A" else "Nurmi" for home in SEASON["home"]]),
        ("goalless", SEASON["home_score"] + SEASON["away_score"] == 0),
        ("referee_gender", two("M", "F")),
        ("label", [f"Round {1 + n // 3}, 2022" for n in range(30)]),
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
        ("pvm", [f"{n + 1}. {('elokuuta', 'syyskuuta')[n // 15]} 2022" for n in range(30)]),
        ("pvm", [f"{n + 1}. {('elok.', 'syysk.', 'lokak.')[n // 10]}" for n in range(30)]),
        ("nap", [f"2022. {('augusztus', 'október')[n // 15]} {n + 1}." for n in range(30)]),
        ("วันที่", [f"{n + 1}/8/2565" for n in range(30)]),
        ("日付", [f"8月{n + 1}日" for n in range(30)]),
        ("is_cancelled", two("ei", "kyllä")),
        ("game_date_est", SEASON["date"].dt.strftime("%b %d")),
    ],
)
def test_a_column_of_ours_whose_cells_cannot_be_read_is_asked_about(heading, cells):
    with pytest.raises(DataError, match=f"column '{heading}'"):
        read_matches(SEASON.drop(columns="date").assign(**{heading: cells}))


@pytest.mark.parametrize(
    "text",
    ["12. März 2023", "dimanche 12 mars 2023", "dom, 12 de marzo de 2023", "su 12.03.2023"],
)
def test_dates_in_other_languages(text):
    table = SEASON[:1].drop(columns="date").assign(wann=text)
    assert read_matches(table, dayfirst=True).date[0] == pd.Timestamp("2023-03-12")


def test_a_short_year_that_would_lie_far_ahead_is_refused():
    with pytest.raises(DataError, match="'23/08/49', whose century is in doubt"):
        read_matches(SEASON[:1].assign(date="23/08/49"))


def last_rows(count, usual, other):
    return [usual] * (30 - count) + [other] * count


def ending(count, score):
    """The season, with one score in its last rows."""
    table = SEASON.astype({"home_score": float, "away_score": float})
    table.loc[30 - count :, ["home_score", "away_score"]] = score
    return table


@pytest.mark.parametrize(
    "table",
    [
        SEASON.assign(olek=last_rows(1, "Lõppenud", "Katkestatud")),
        SEASON.assign(olek=last_rows(6, "Lõppenud", "Käib")),
        ending(12, 0).assign(olek=last_rows(12, "Lõppenud", "Tulemas")),
        ending(12, 0).assign(peetud=last_rows(12, 1, 0)),
        ending(9, None).assign(olek=["Lõppenud"] * 15 + ["Käib"] * 6 + ["Tulemas"] * 9),
        SEASON.set_axis(["HomeTeam", "AwayTeam", "Date", "FTHG", "FTAG"], axis=1).assign(
            olek=last_rows(1, "Lõppenud", "Katkestatud")
        ),
    ],
)
def test_a_column_that_behaves_like_a_status_is_asked_about(table):
    with pytest.raises(DataError, match="may say how each match stands"):
        read_matches(table)
    assert len(read_matches(table, columns={"status": ""})) == 30


def test_a_foreign_status_that_only_marks_the_fixtures_needs_no_question():
    table = ending(9, None).assign(olek=last_rows(9, "Lõppenud", "Tulemas"))
    assert read_matches(table).home_score.count() == 21


@pytest.mark.parametrize(
    "flags",
    [
        {"postponed": last_rows(2, False, True)},
        {"PPD": last_rows(2, "", "P")},
        {"verschoben": last_rows(2, "nein", "ja")},
        {"gespielt": last_rows(2, "ja", "nein")},
        {"not_played": last_rows(2, 0, 1)},
        {"is_played": last_rows(2, 1, 0), "status": ""},
        {"abandoned": last_rows(1, 0, 1), "suspended": [0] * 28 + [1, 0]},
        {"cancelled": last_rows(2, "", "Cancelled")},
        {"huom": last_rows(2, "", "Keskeytetty")},
    ],
    ids=" ".join,
)
def test_a_flag_takes_away_the_score_beside_it(flags):
    matches = read_matches(ending(2, 0).assign(**flags))
    assert list(matches.home_score.isna()) == last_rows(2, False, True)


def test_a_postponed_match_with_goals_may_have_been_played_since():
    table = ending(1, 2).assign(postponed=last_rows(1, "no", "yes"))
    with pytest.raises(DataError, match="row 29: postponed is 'yes', but the match has a score"):
        read_matches(table)
    for answer, played in (("", 30), ("postponed", 29)):
        assert read_matches(table, columns={"postponed": answer}).home_score.count() == played


def side_by_side(heading, first, second):
    other = SEASON.assign(home_score=SEASON["home_score"] + 1)
    return pd.concat([SEASON.assign(**{heading: first}), other.assign(**{heading: second})])


@pytest.mark.parametrize(
    ("heading", "cells", "squads"),
    [
        ("Gender", ("M", "F"), ["men", "women"]),
        ("sarja2", ("Miehet", "Naiset"), ["men", "women"]),
        ("level", ("Varsity", "JV"), ["Varsity", "JV"]),
        ("age_group", ("U15", "U17"), ["U15", "U17"]),
    ],
)
def test_a_clubs_squads_are_different_teams_in_different_competitions(heading, cells, squads):
    matches = read_matches(side_by_side(heading, *cells))
    assert matches.groupby("competition", sort=False).size().to_list() == [30, 30]
    assert list(matches.home[[0, 30]]) == [f"Club A ({squad})" for squad in squads]
    pd.testing.assert_frame_equal(read_matches(matches), matches)
    fixture = read_fixtures(read_fixtures(SEASON[:1].assign(**{heading: cells[1]})))
    assert not new_teams(fixture, matches)
    assert match_teams(fixture, matches.home).home[0] == f"Club A ({squads[1]})"


@pytest.mark.parametrize("heading", ["level", "event", "sex"])
def test_a_column_that_parts_other_teams_names_their_competitions(heading):
    both = pd.concat([SEASON, league(teams="GHIJKL")])
    matches = read_matches(both.assign(**{heading: ["Gold"] * 30 + ["Silver"] * 30}))
    assert list(matches.competition) == ["Gold"] * 30 + ["Silver"] * 30
    assert list(matches.home) == list(both.home)


@pytest.mark.parametrize("heading", ["level", "sugu"])
def test_one_schedule_under_two_unknown_words_is_asked_about(heading):
    table = side_by_side(heading, "Mehed", "Naised")
    with pytest.raises(DataError, match=f"several values of '{heading}'"):
        read_matches(table)
    for answer, teams in (("squad", 12), ("competition", 6)):
        matches = read_matches(table, columns={answer: heading})
        assert (matches.home.nunique(), matches.competition.nunique()) == (teams, 2)


@pytest.mark.parametrize(
    "again",
    [lambda rows: rows[::-1], lambda rows: rows[:9:-1], lambda rows: rows.sort_values("away")],
    ids=["reversed", "partly", "sorted"],
)
def test_an_undated_season_pasted_again_in_another_order_counts_once(again):
    undated = SEASON.drop(columns="date")
    twice = pd.concat([undated, again(undated)], ignore_index=True)
    pd.testing.assert_frame_equal(read_matches(twice), read_matches(undated))


@pytest.mark.parametrize(
    "table",
    [
        SEASON.assign(round=[f"Round {1 + n // 3}" for n in range(30)]),
        SEASON.assign(Wk=[1 + n // 3 for n in range(30)]),
        SEASON.assign(match_no=range(30)),
        ending(6, None),
    ],
)
def test_an_undated_season_that_runs_backwards_is_turned_round(table):
    forwards = read_matches(table.drop(columns="date"))
    assert list(forwards.home) == list(SEASON.home)
    pd.testing.assert_frame_equal(read_matches(table.drop(columns="date")[::-1]), forwards)
    pd.testing.assert_frame_equal(read_matches(forwards), forwards)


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
