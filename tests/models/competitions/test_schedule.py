import numpy as np
import pandas as pd
import pytest

from sportsbayes.data_io import DataError, read_fixtures
from sportsbayes.models import Rules, simulate_matches
from sportsbayes.models.competitions.formats.choice import read_rules
from sportsbayes.models.competitions.formats.wording import describe
from sportsbayes.models.competitions.leagues.schedule import Planner
from support.competitions import followed_by, ladder

# Leagues that no format describes: two seasons of 30 matches, and two of 45.
DOUBLE = simulate_matches(teams=6, seasons=2).assign(competition="Double")
TRIPLE = simulate_matches("ultimate", teams=6, seasons=2).assign(competition="Triple")
SIDES = ["home", "away"]


def plan(matches, fixtures=None, season=None, competition=None, rules=None):
    fixtures = None if fixtures is None else read_fixtures(fixtures)
    return Planner(matches, read_rules(rules), fixtures).plan(season, competition)


def left(*args, **options):
    planned = plan(*args, **options)
    return len(planned.league.remaining), planned.assumed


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


def test_the_season_before_shows_the_pattern(caplog):
    assert left(DOUBLE[:45]) == (15, 15)
    assert "Assuming 15 fixtures" in caplog.text
    rows = plan(DOUBLE[:45]).league.rows
    assert not rows.duplicated(SIDES).any()
    assert rows["date"][15:].min() > DOUBLE["date"][44]
    assert left(TRIPLE[:54]) == (36, 36)


@pytest.mark.parametrize("matches", [DOUBLE, DOUBLE[:30], TRIPLE])
def test_nothing_is_left_of_a_finished_season(matches):
    assert left(matches) == (0, 0)


def test_a_season_that_is_a_match_short_can_be_finished():
    assert left(DOUBLE[:30].drop(7)) == (1, 1)
    assert left(DOUBLE.drop(7), season="2023/24") == (0, 0)
    assert left(DOUBLE[:30].drop(7), rules={"games": 10}) == (1, 1)


@pytest.mark.parametrize("matches", [DOUBLE[:15], DOUBLE[:24], TRIPLE[:33], TRIPLE[:45]])
def test_with_no_format_or_precedent_the_rest_is_not_guessed_at(matches):
    with pytest.raises(DataError, match="cannot be assumed"):
        plan(matches)


def test_next_weeks_fixtures_are_not_taken_for_all_that_is_left():
    with pytest.raises(DataError, match="cannot be assumed"):
        plan(DOUBLE[:15], DOUBLE[15:18])
    assert left(DOUBLE[:45], DOUBLE[45:48][["date", *SIDES]]) == (15, 12)
    assert left(unscored(TRIPLE, 60), TRIPLE[60:63]) == (30, 0)


@pytest.mark.parametrize("postponed", [[], [3], [3, 20]])
@pytest.mark.parametrize("end", [40, 70, 85])
def test_next_months_fixtures_are_not_taken_for_all_that_is_left(end, postponed):
    league = unscored(simulate_matches(teams=10).assign(competition="Double"), end - 20)
    with pytest.raises(DataError, match="cannot be assumed"):
        plan(league[:end].drop(postponed))


def test_an_unbalanced_schedule_with_the_same_games_for_all_is_whole():
    league = simulate_matches(teams=10).assign(competition="Rivals")
    derbies = pd.concat([league[:5]] * 2).assign(date=league["date"].max())
    planned = plan(unscored(pd.concat([league, derbies], ignore_index=True), 60))
    assert (len(planned.league.remaining), planned.assumed) == (40, 0)
    assert "taken to end with the last listed fixture" in describe(planned.league.format)


def test_half_of_a_longer_season_is_not_ended_unseen(caplog):
    half = ladder(6, "Four times", meetings=4)[:30]
    assert left(half) == (0, 0)
    assert "taken to end once each pair has met 2 times" in caplog.text
    assert "taken to end once each pair has met 2 times" in describe(plan(half).league.format)
    before = ladder(6, "Four times", "2023/24", meetings=4)
    assert left(pd.concat([before, half], ignore_index=True)) == (30, 30)


def test_a_league_that_split_last_season_is_not_over_at_the_split():
    before, now = (ladder(6, "Splits", season) for season in ("2023/24", "2024/25"))
    groups = [f"T0{a} T0{b} 1 0" for a, b in ("12", "13", "23", "45", "46", "56", "34")]
    with pytest.raises(DataError, match="went on for longer"):
        plan(pd.concat([followed_by(before, *groups), now], ignore_index=True))
    assert left(pd.concat([followed_by(before, groups[-1]), now], ignore_index=True)) == (0, 0)


@pytest.mark.parametrize("rules", [Rules(meetings=3), {"meetings": 3}])
def test_the_meetings_can_be_stated(rules):
    assert left(TRIPLE[:20], rules=rules) == (25, 25)


def test_a_known_league_keeps_its_calendar_under_other_rules():
    assert left(ladder(20, "E0")[:100], rules=Rules(top=6)) == (280, 280)


def test_divisions_are_not_one_round_robin():
    league = simulate_matches(teams=8, divisions=2)
    assert left(league) == (0, 0)
    assert left(league[:16]) == (8, 8)


def test_a_league_is_not_completed_before_all_its_teams_have_played():
    with pytest.raises(DataError, match="yet to play"):
        plan(ladder(20, "E0")[:8])


@pytest.mark.parametrize("columns", [SIDES, ["date", *SIDES]])
def test_a_whole_seasons_list_is_played_from_where_the_results_end(columns):
    assert left(DOUBLE[:45], DOUBLE[30:][columns]) == (15, 0)


@pytest.mark.parametrize("start", [0, 45, 58, 61])
def test_repeated_meetings_are_told_apart_by_date(start):
    assert left(TRIPLE[:61], TRIPLE[start:]) == (29, 0)


@pytest.mark.parametrize("columns", [SIDES, ["date", *SIDES]])
def test_a_new_seasons_fixtures_start_from_nothing(columns):
    planned = plan(DOUBLE[:30], DOUBLE[30:][columns])
    assert (len(planned.league.remaining), len(planned.league.finished)) == (30, 0)
    assert planned.season == "2024/25"


def test_a_long_winter_break_does_not_start_a_season():
    league = ladder(20, "E0")
    coming = league[200:210].assign(date=league["date"][200] + pd.Timedelta(days=100))
    assert left(league[:200], coming[["date", *SIDES]]) == (180, 170)


def test_one_of_several_competitions_must_be_chosen():
    both = pd.concat([DOUBLE[30:].assign(competition="Cup"), DOUBLE[:45]], ignore_index=True)
    with pytest.raises(DataError, match="Cup and Double"):
        plan(both)
    assert left(both, competition="Double") == (15, 15)
    with pytest.raises(DataError, match="Choose from '2024/25'"):
        plan(both, competition="Cup", season="1999")


def test_a_rematch_does_not_join_the_table(caplog):
    done = DOUBLE[:48]
    assert left(done, done[SIDES][-1:]) == (12, 12)
    assert "leaves out 1 match" in caplog.text


def test_a_tie_with_a_team_of_another_league_does_not_join_the_table():
    both = pd.concat([ladder(20, "E0")[:200], ladder(18, "D1", prefix="D")], ignore_index=True)
    ties = pd.DataFrame({"home": ["T01", "T02", "D03"], "away": ["D01", "D02", "T03"]})
    planned = plan(both, ties, competition="E0")
    assert (len(planned.league.teams), planned.assumed) == (20, 180)


@pytest.mark.parametrize("name", ["", "Double"])
def test_a_newcomer_does_not_join_a_season_that_is_under_way(name):
    friendly = pd.DataFrame({"home": DOUBLE["home"][:1], "away": "Promoted", "competition": name})
    assert left(DOUBLE, friendly) == (0, 0)
    assert left(DOUBLE[:48], friendly) == (12, 12)


def test_a_change_of_name_does_not_part_a_season():
    league = ladder(20, "Brazil Serie A", "2026")[:137]
    league.loc[127:, "competition"] = "Brazil Serie A Betano"
    for name in (None, "Brazil Serie A", "Brazil Serie A Betano"):
        assert left(league, competition=name) == (243, 243)


def test_play_offs_against_an_outsider_stay_out_of_the_table():
    league = followed_by(ladder(16, "Norway Eliteserien", "2024"), "T14 Up 9 0", "Up T14 0 9")
    table = plan(league).league.table().set_index("team")
    assert (len(table), table["position"]["T14"]) == (16, 14)


def test_games_past_a_stated_number_are_play_offs():
    league = followed_by(ladder(18, "USA MLS", "2024"), "T18 T01 1 0")
    assert set(plan(league).league.table()["played"]) == {34}
    with pytest.raises(DataError, match="each team has 34 games"):
        plan(league[:200])


def test_a_format_that_the_results_contradict_is_refused():
    with pytest.raises(DataError, match="meet at most 2 times"):
        plan(ladder(20, "E0", meetings=3))


def test_a_league_that_only_shares_a_name_gets_no_zones(caplog):
    assert plan(ladder(8, "Premier League")).league.format.zones is None
    assert "20 teams and these data 8" in caplog.text
