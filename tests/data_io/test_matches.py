import numpy as np
import pandas as pd
import pytest

from sportsbayes.data_io import DataError, read_fixtures, read_matches
from support.files import league


def dated(*dates):
    return pd.DataFrame({"date": dates, "home": "A", "away": "B", "score": "1-0"})


def scored(*scores, **columns):
    return pd.DataFrame({"home": "A", "away": "B", "score": scores, **columns})


@pytest.mark.parametrize(
    "spelling",
    [
        *("2024-03-25", "2024/3/25", "20240325", "25/03/2024", "25.3.24", "3/25/24", "45376"),
        *("25 March 2024", "Mar 25th, 2024", "Mon Mar 25 2024(P)", "25-Mar-24", "2024年3月25日"),
        *("2024-03-25T23:30:00-05:00", "25/03/2024 20:00", "3/25/2024 7:30 PM", "1711324800000"),
        pd.Timestamp("2024-03-25 23:30", tz="America/Toronto"),
        pd.Timestamp("2024-03-25").date(),
    ],
)
def test_date_spellings(spelling):
    assert read_matches(dated(spelling)).date[0] == pd.Timestamp("2024-03-25")


def test_the_order_of_day_and_month_is_settled_once_for_each_file():
    both = read_matches([dated("01/02/2024", "13/02/2024"), dated("03/04/2024", "03/14/2024")])
    assert list(both.date.dt.month) == [2, 2, 3, 3]
    assert read_matches(dated("01/02/2024"), dayfirst=False).date[0].month == 1


def test_a_known_layout_settles_the_order(write):
    path = write("Div,Date,HomeTeam,AwayTeam,FTHG,FTAG\nX1,01/09/95,A,B,1,0\n")
    first = read_matches(path).iloc[0]
    assert (first.date, first.season) == (pd.Timestamp("1995-09-01"), "1995/96")


@pytest.mark.parametrize(
    ("dates", "message"),
    [
        (["01/02/2024", "03/04/2024"], "day or the month first.*dayfirst=True"),
        (["01/02/2024", "31/02/2024"], "row 1: date is '31/02/2024', which is not a possible"),
        (["13/02/2024", "14/02/2024", "02/15/2024"], "row 2.*impossible when the day comes"),
        (["23-08-05", "23-08-19"], "year first"),
        (["2024-01-09", "14/09/2024"], "spreadsheet may have swapped"),
        (["March 25"], "not a possible date"),
    ],
)
def test_doubtful_dates_are_refused(dates, message):
    with pytest.raises(DataError, match=message):
        read_matches(dated(*dates))


@pytest.mark.parametrize(
    ("cell", "home", "status"),
    [
        *((cell, 2, "") for cell in ("2-1", "2 \N{EN DASH} 1", "2:1", "2-1 (0-0)")),
        *((cell, np.nan, "") for cell in ("", "P-P", "Postponed", "v", "-:-", "15:00", "19:45")),
        ("cancelled", np.nan, "cancelled"),
        ("2-1 aet", 2, "overtime"),
        ("2-1 (SO)", 2, "shootout"),
        ("(4) 1-1 (3)", 1, "shootout"),
        ("3-0 awarded", 3, "forfeit"),
    ],
)
def test_scores_in_one_column(cell, home, status):
    match = read_matches(scored(cell, "1-1").assign(away=["B", "C"])).iloc[0]
    np.testing.assert_equal((match.home_score, match.status), (home, status))


@pytest.mark.parametrize(
    ("cells", "home"),
    [
        (["2:1", "0:0", "0:10", "15:30", "20:45"], [2, 0, 0, np.nan, np.nan]),
        (["2:1", "7:30 pm", "20:05", "09:30", "15:30 Uhr"], [2, *[np.nan] * 4]),
        (["2-1", "15:30 CET", "7:30 p.m."], [2, np.nan, np.nan]),
        (["15:00", "17:30"], [np.nan, np.nan]),
        (["15:12", "13:15", "15:10"], [15, 13, 15]),
        (["28:25", "19:30"], [28, 19]),
    ],
)
def test_kick_off_times_among_scores_with_colons(cells, home):
    np.testing.assert_array_equal(read_matches(scored(*cells)).home_score, home)


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["15:30", "18:30"], "a score or a time"),
        (["28:25", "20:00", "19:30"], "a score or a time"),
        (["02:00", "02:01"], "spreadsheet made a time"),
        (["1:00:00 AM", "12:03:00 AM"], "spreadsheet made a time"),
    ],
)
def test_a_cell_that_could_be_a_time_or_a_score_is_refused(cells, cause):
    with pytest.raises(DataError, match=cause):
        read_matches(scored(*cells))


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("C,D,-1,0", "home_score is '-1', which is negative"),
        ("C,D,1,0.5", "away_score is '0.5', which is a fraction"),
        ("C,D,1,", "away_score is empty.*Give both"),
        ("C,D,two,1", "home_score is 'two'"),
        ("C,D,5000,1", "home_score is '5000', which is past the limit"),
        ("C, c ,1,0", "'C' plays itself"),
        ("C,,1,0", "away is empty"),
    ],
)
def test_a_bad_row_is_named(write, row, message):
    with pytest.raises(DataError, match=f"table.csv, row 3: {message}"):
        read_matches(write(f"home,away,home_score,away_score\nA,B,P,P\n{row}\n"))


def test_forfeits_and_placeholders_are_recognised_only_in_high_scoring_sports(caplog):
    ultimate = read_matches(scored("21-18", "1-0", "0-0", "25-24"))
    assert list(ultimate.status) == ["", "forfeit", "", ""]
    np.testing.assert_array_equal(ultimate.home_score, [21, 1, np.nan, 25])
    assert "forfeited (row 1)" in caplog.text
    football = read_matches(scored("2-1", "1-0", "0-0", "21-0", "3-3"))
    assert set(football.status) == {""}
    assert football.home_score.notna().all()


def test_a_repeated_heading_goes_with_the_teams_order(write):
    path = write("Date,Visitor,G,Home,G,,Notes\n2030-10-12,A,3,B,4,SO,\n2030-10-13,B,1,A,0,,\n")
    for source in (path, pd.read_csv(path)):
        first = read_matches(source).iloc[0]
        assert (first.home, first.home_score, first.status) == ("B", 4, "shootout")


def test_odds_are_chosen_row_by_row(write):
    odds = read_matches(
        write(
            "Date,HomeTeam,AwayTeam,FTHG,FTAG,B365H,B365D,B365A,PSCH,PSCD,PSCA,AvgCH,AvgCD,AvgCA\n"
            "22/07/2025,A,B,1,0,2,4,4,3,3,3,4,4,2\n"
            "22/07/2025,C,D,1,0,2,4,4,3,,3,4,4,2\n"
            "22/07/2025,E,F,1,0,2,4,4,0,0,0,,,\n"
            "23/07/2025,B,A,1,0,2,4,4,3,3,3,4,4,2\n"
            "23/07/2025,D,C,1,0,2,4,4,3,3,3,,,\n"
        )
    )
    assert list(odds.odds_home) == [3, 4, 2, 4, 3]
    np.testing.assert_array_equal(odds.early_odds_home, [2, 2, np.nan, 2, 2])


def test_stages_and_neutral_venues():
    stages = ["Regular Season", "", "Play-offs", "Round of 16"]
    matches = read_matches(scored(*["1-0"] * 4, stage=stages, neutral=["no", "", "TRUE", "1"]))
    assert list(matches.stage) == ["regular", "regular", "playoff", "round of 16"]
    assert list(matches.neutral) == [False, False, True, True]


def test_a_table_of_teams_gives_full_names_and_divisions(write):
    teams = write("division,abbr,team_name\nEAST,A,Aces\nWEST,B,Bees\n")
    first = read_matches(scored("1-0"), teams=teams, aliases={"Bees": "Wasps"}).iloc[0]
    assert (first.home, first.away, first.away_division) == ("Aces", "Wasps", "WEST")


def test_a_postponed_match_that_is_listed_again_is_not_played_twice():
    matches = league().astype({"home_score": object, "away_score": object})
    replay = matches.iloc[[0]].assign(date=pd.Timestamp("2023-05-01"))
    matches.loc[[0, 1], ["home_score", "away_score"]] = "P"
    assert list(read_matches(pd.concat([matches, replay])).status[:2]) == ["cancelled", ""]


def test_fixtures_keep_every_row_in_silence(caplog):
    fixtures = league()[["date", "home", "away"]]
    assert list(read_fixtures([fixtures, fixtures]).home) == [*fixtures.home] * 2
    assert list(read_fixtures(fixtures[:0]).dtypes) == list(read_fixtures(fixtures).dtypes)
    assert not caplog.records
    with pytest.raises(DataError, match="row 1: home is empty"):
        read_fixtures(pd.DataFrame({"home": ["A", None], "away": ["B", None]}))


def test_notes_are_believed_only_where_they_fit_the_score():
    notes = ["two penalties", "penalty awarded late", "cancelled in May", "won on penalties"]
    matches = read_matches(scored("2-1", "1-0", "3-0", "1-1", notes=notes))
    assert list(matches.status) == ["", "", "", "shootout"]
