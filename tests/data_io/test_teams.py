import pandas as pd
import pytest

from sportsbayes.data_io import DataError, match_teams, new_teams, read_fixtures, read_matches
from sportsbayes.data_io.matches.spellings import same_team
from support.files import league

TEAMS = ["Harbour Town", "Mill Lane", "Northgate", "Río Alto", "Eastwick", "Lakeside"]
HISTORY = league(teams=TEAMS)


def next_season(*newcomers):
    return league("2023-08-05", [*newcomers, *TEAMS[len(newcomers) :]])


def test_case_spacing_and_unicode_form_make_no_new_team():
    spellings = ["RÍO ALTO", "Río Alto", "Ri\u0301o\xa0 Alto", "ríoalto"]
    matches = read_matches(pd.DataFrame({"home": spellings, "away": "B", "score": "1-0"}))
    assert set(matches.home) == {"Río Alto"}


@pytest.mark.parametrize(
    "text",
    [
        "Mill Lane,Millers\nMillers,The Mill\n",
        "from;to\nmill lane;The Mill\n",
        "team,alias\nThe Mill,Mill Lane\n",
        '{"Mill Lane": "The Mill"}',
    ],
)
def test_aliases_from_a_file(write, text):
    assert read_matches(HISTORY, aliases=write(text)).away[0] == "The Mill"


@pytest.mark.parametrize(
    ("text", "message"),
    [("A,B\nB,A\n", "circle"), ("A,B\nA,C\n", "row 2.*Keep one"), ("A\nB\n", "two columns")],
)
def test_bad_aliases(write, text, message):
    with pytest.raises(DataError, match=message):
        read_matches(HISTORY, aliases=write(text))


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("Man Utd", "Manchester United FC", True),
        ("Spurs", "Tottenham Hotspur", True),
        ("QPR", "Queens Park Rangers", True),
        ("Atletico Madrid", "Atlético de Madrid", True),
        ("Middlesborough", "Middlesbrough", True),
        ("Manchester City", "Manchester United", False),
        ("Northampton", "Southampton", False),
        ("Burnley", "Barnsley", False),
        ("Team 10", "Team 100", False),
    ],
)
def test_second_spellings(first, second, same):
    assert same_team(first, second) == same_team(second, first) == same


def test_fixtures_take_the_known_spelling_and_unknown_teams_need_declaring():
    fixtures = read_fixtures(pd.DataFrame({"home": ["mill lane"], "away": ["Northgat"]}))
    with pytest.raises(DataError, match=r"unknown team 'Northgat'.*are 'Northgate'"):
        match_teams(fixtures, TEAMS)
    assert match_teams(fixtures, TEAMS, new=["northgat"]).home[0] == "Mill Lane"


def test_a_new_season_explains_a_few_new_teams():
    fixtures = read_fixtures(next_season("Quarry", "Zenith"))
    assert new_teams(fixtures, read_matches(HISTORY)) == ["Quarry", "Zenith"]
    assert len(read_matches([HISTORY, next_season("Quarry", "Zenith")])) == 60


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        (HISTORY, next_season("Harbour Town FC")),
        (HISTORY, next_season("Quarry", "Zenith", "Dockers")),
        (HISTORY[:18], HISTORY[18:].replace("Harbour Town", "Dockers")),
    ],
    ids=["a second spelling", "too many", "in mid-season"],
)
def test_unexplained_teams_are_refused_with_both_sides_names(earlier, later):
    message = "Unknown: .*Known but unmatched: .*'Harbour Town'.*aliases="
    with pytest.raises(DataError, match=message):
        new_teams(read_fixtures(later), read_matches(earlier))
    with pytest.raises(DataError, match=message):
        read_matches([earlier, later])


def test_a_team_can_be_declared_to_be_another_one():
    later, name = next_season("Harbour Town FC"), "Harbour Town FC"
    assert new_teams(read_fixtures(later), read_matches(HISTORY), new=[name]) == [name]
    assert name in set(read_matches([HISTORY, later], aliases={name: name}).home)


def test_separate_leagues_are_read_together():
    assert read_matches([HISTORY, league(teams="UVWXYZ")]).home.nunique() == 12
