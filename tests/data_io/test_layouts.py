"""Publishers' layouts, each on a few invented matches."""

import gzip
import io
import json
import zipfile

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from sportsbayes.data_io import DataError, read_fixtures, read_matches, read_results
from support.files import MATCHES, league

DAY = "2031-05-24"
FINALS = {
    "football-data.org": {
        "utcDate": f"{DAY}T18:00:00Z",
        "competition": {"name": "Cup"},
        "homeTeam": {"name": "Owls"},
        "awayTeam": {"name": "Foxes"},
        "status": "FINISHED",
        "score": {"fullTime": {"home": 5, "away": 6}, "penalties": {"home": 3, "away": 4}},
    },
    "API-Football": {
        "fixture": {"date": f"{DAY}T18:00:00+00:00", "status": {"short": "PEN"}},
        "league": {"name": "Cup", "season": 2030},
        "teams": {"home": {"name": "Owls"}, "away": {"name": "Foxes"}},
        "goals": {"home": 2, "away": 2},
        "score": {"fulltime": {"home": 1, "away": 1}, "penalty": {"home": 3, "away": 4}},
    },
    "OpenLigaDB": {
        "matchDateTime": f"{DAY}T20:00:00",
        "leagueName": "Cup 2030/2031",
        "team1": {"teamName": "Owls"},
        "team2": {"teamName": "Foxes"},
        "matchIsFinished": True,
        "matchResults": [
            {"resultName": name, "pointsTeam1": home, "pointsTeam2": away}
            for name, home, away in [
                *(("nach Elfmeterschießen", 5, 6), ("Endergebnis", 1, 1)),
                *(("Halbzeit", 0, 0), ("nach Verlängerung", 2, 2)),
            ]
        ],
    },
    "openfootball": {
        "date": DAY,
        "team1": "Owls",
        "team2": "Foxes",
        "score": {"ft": [1, 1], "et": [2, 2], "p": [3, 4]},
        "goals1": [{"name": "Roe"}],
        "goals2": [],
    },
}


@pytest.mark.parametrize("publisher", FINALS)
def test_a_final_decided_by_kicks(write, publisher):
    match = read_matches(write(json.dumps({"name": "Cup", "matches": [FINALS[publisher]]}))).iloc[0]
    found = match[["competition", "home", "home_score", "away_score", "status", "winner"]]
    assert list(found) == ["Cup", "Owls", 2, 2, "shootout", "away"]
    assert match.date == pd.Timestamp(DAY)


@pytest.mark.parametrize(
    "text",
    [
        f"league,isResult,h_title,a_title,goals_h,goals_a,datetime\nCup,TRUE,Owls,Foxes,3,1,{DAY}",
        "competition_id,date,home_club_goals,away_club_goals,home_club_name,away_club_name\n"
        f"Cup,{DAY},3,1,Owls,Foxes",
        "match_date,competition.competition_name,home_team.home_team_name,home_score,away_score,"
        f"away_team.away_team_name,match_status\n{DAY},Cup,Owls,3,1,Foxes,available",
        f"Date,Comp,Home,Score,Away\n{DAY},Cup,Owls nl,3-1,eng Foxes",
        f"Date,Comp,Team,Venue,GF,GA,Opponent\n{DAY},Cup,Foxes,Away,1,3,Owls",
        f"game_id,date,league,team,home_away,pts\n1,{DAY},Cup,Foxes,away,1\n1,{DAY},Cup,Owls,home,3",
    ],
    ids=["Understat", "Transfermarkt", "StatsBomb", "FBref", "one team's log", "both teams' rows"],
)
def test_a_home_win(write, text):
    (match,) = read_matches(write(text)).itertuples()
    assert (match.date, match.competition, match.neutral) == (pd.Timestamp(DAY), "Cup", False)
    assert (match.home, match.home_score, match.away_score, match.away) == ("Owls", 3, 1, "Foxes")


def test_the_nbas_log(write):
    rows = [
        "SEASON_ID,TEAM_ABBREVIATION,TEAM_NAME,GAME_ID,GAME_DATE,MATCHUP,WL,PTS,REST",
        "12030,OWL,Owls,1,2030-10-01,OWL vs. FOX,W,99,1",
        "12030,FOX,Foxes,1,2030-10-01,FOX @ OWL,L,98,1",
        "22030,FOX,Foxes,2,2030-11-01,FOX @ OWL,L,97,2",
        "22030,OWL,Owls,2,2030-11-01,OWL vs. FOX,W,110,3",
        "42030,OWL,Owls,3,2031-05-01,OWL @ FOX,L,90,4",
        "42030,FOX,Foxes,3,2031-05-01,OWL @ FOX,W,91,5",
    ]
    games = read_matches(write("\n".join(rows)), keep=["rest"])
    found = games[["home", "home_score", "neutral", "stage", "season", "home_rest", "away_rest"]]
    assert found.to_numpy().tolist() == [
        ["Owls", 110, False, "regular", "2030", 3, 2],
        ["Foxes", 91, True, "playoff", "2030", 5, 4],
    ]


def test_two_sides_that_disagree_are_refused(write):
    with pytest.raises(DataError, match=r"row 2: .*the opponent's row for that day"):
        read_matches(write(f"Date,Team,Opponent,PF,PA\n{DAY},A,B,3,1\n{DAY},B,A,1,2\n"))


def test_nflverse_has_american_odds_and_a_spread_for_the_home_side(write):
    header = "game_id,game_type,gameday,away_team,away_score,home_team,home_score,location,"
    header += "away_moneyline,home_moneyline,spread_line,total_line,under_odds,over_odds"
    game = read_matches(write(f"{header}\n1,SB,{DAY},SD,20,KC,24,Neutral,150,-200,3.5,44,100,-125"))
    names = ["away", "stage", "neutral", "odds_home", "odds_away", "handicap_line", "odds_over"]
    assert list(game.loc[0, names]) == ["LAC", "playoff", True, 1.5, 2.5, -3.5, 1.8]
    assert_frame_equal(read_matches(game), game)


def test_fractional_odds():
    table = league()[:1].assign(odds_home="evens", odds_draw="5/2", odds_away="11/4")
    assert list(read_matches(table).filter(like="odds").iloc[0]) == [2, 3.5, 3.75]


def test_a_line_goes_with_the_prices_of_its_own_moment(write):
    header = "Div,Date,HomeTeam,AwayTeam,FTHG,FTAG,P>2.5,P<2.5,AHh,PAHH,PAHA,AHCh,PCAHH,PCAHA"
    rows = ["X,13/09/30,A,B,2,1,1.7,2.2,-1,1.9,2,-1.25,2.1,1.8", "X,13/09/30,C,D,2,1,,,0,1.9,2,,,"]
    matches = read_matches(write("\n".join([header, *rows])))
    names = [
        "total_line",
        "odds_under",
        "handicap_line",
        "odds_handicap_home",
        "early_handicap_line",
    ]
    expected = [[2.5, 2.2, -1.25, 2.1, -1], [np.nan, np.nan, 0, 1.9, np.nan]]
    np.testing.assert_array_equal(matches[names], expected)


def test_the_ufas_api(write):
    teams = ["owls", "foxes"]
    games = [
        {"gameID": str(week), "homeTeamID": teams[week % 2], "awayTeamID": teams[1 - week % 2]}
        | {
            "homeScore": 20,
            "awayScore": week,
            "status": "Final",
            "week": f"week-{week}" * (week > 0),
        }
        | {"startTimestamp": f"2031-05-{week + 1:02d}T23:00:00-07:00"}
        for week in range(14)
    ]
    matches = read_matches(write(json.dumps({"data": games})))
    assert list(matches.stage) == ["regular"] * 12 + ["playoff"]
    assert {*matches.competition, *matches.season} == {"UFA", "2031"}


def test_fixtures_of_the_extra_leagues_name_their_country_and_take_factors(write):
    path = write("Country,League,Date,Time,Home,Away,Home Factor\nChile,Liga,01/02/2031,,A,B,0.9")
    match = read_fixtures(path).iloc[0]
    assert (match.competition, match.date.month) == ("Chile Liga", 2)
    assert (match.home_factor, match.away_factor) == (0.9, 1)
    with pytest.raises(DataError, match=r"home_factor .* is '-10', which is not above 0"):
        read_fixtures(write(path.read_text().replace("0.9", "-10")))


def test_a_cups_slots_are_fixtures_and_never_teams(write):
    path = write(
        "Match Number,Round Number,Location,Home Team,Away Team,Group,Result\n"
        "1,1,Arena,A,B,Group A,1 - 0\n2,2,Arena,C,A,Group A,\n3,Semi Finals,Arena,1A,3A/B,,\n"
        "4,Finals,Arena,To be announced,To be announced,,\n"
    )
    fixtures = read_fixtures(path)
    assert list(fixtures.stage) == ["regular", "regular", "playoff", "playoff"]
    assert list(fixtures.number) == [1, 2, 3, 4]
    assert fixtures.neutral.all()
    assert list(read_matches(path, neutral=False).neutral) == [False, False]


def test_groups_with_return_matches_have_home_sides():
    assert not read_matches(league().assign(group="Group A")).neutral.any()
    assert not read_matches(league()[:12].assign(group="A")).neutral.any()
    assert read_matches(league(step=1)[:12].assign(group="A")).neutral.all()
    assert read_results(league(), neutral=True).neutral.all()


def test_day_numbers_count_from_the_epoch_that_fits_the_season():
    table = league()[:1].assign(date=19959)
    for season, day in ((2024, "2024-08-24"), (1954, "1954-08-23")):
        assert read_matches(table.assign(season=season)).date[0] == pd.Timestamp(day)
    with pytest.raises(DataError, match="1954 as a spreadsheet counts days, and 2024 as R"):
        read_matches(table)


def test_compressed_files(write):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as members:
        for name in ("season/a.csv", "__MACOSX/._a.csv", "logo.png"):
            members.writestr(name, MATCHES if name.startswith("season") else "\0")
        members.writestr("README.txt", "Our results.")
    for content in (gzip.compress(MATCHES.encode()), archive.getvalue()):
        assert_frame_equal(read_matches(write(content, "packed")), read_matches(write(MATCHES)))
    with pytest.raises(DataError, match="is damaged"):
        read_matches(write(gzip.compress(MATCHES.encode())[:-20]))


def test_stray_cells_and_broken_formulas_lose_no_match(write, caplog):
    text = MATCHES.replace("1.125\n", "1.125,,3,0\n#REF!,,,#REF!,,,\n")
    assert_frame_equal(read_matches(write(text, "stray.csv")), read_matches(write(MATCHES)))
    assert "past the last heading, such as '3', in 1 row (row 3)" in caplog.text
    with pytest.raises(DataError, match="row 3: '125' lies beyond the last heading"):
        read_matches(write(MATCHES.replace("1.125", "1,125")))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("H \\ A,A,B,C\nAy,-,1-0,2-2\nBee,0-1,-,1-1\nSea,3-0,0-0,-", "is a cross table"),
        ("20310524,Sat,OWL,3,FOX,1\n20310525,Sun,FOX,2,OWL,2", "there is no header row"),
        ("dia,casa,fora,gc,gv\n1,PA,RS,3,1", "row 1: missing the column for home; away; home_sc"),
    ],
)
def test_a_table_that_fits_no_layout_is_told_what_it_is(write, text, message):
    with pytest.raises(DataError, match=message):
        read_results(write(text))
