"""Real seasons and tournaments, which are skipped where the files are absent."""

import functools
import itertools

import pandas as pd
import pytest

from sportsbayes.data_io import read_fixtures, read_matches, season_order
from support.competitions import Known

# (league, season): the teams whose fate a deduction, an expulsion or a reprieve changed.
EXCEPTIONS = {
    ("E1", "2019/20"): {"Barnsley", "Wigan"},
    ("E1", "2020/21"): {"Derby", "Sheffield Weds"},
    ("E1", "2021/22"): {"Derby", "Reading"},
    ("E1", "2022/23"): {"Cardiff", "Reading"},
    ("SP1", "2014/15"): {"Eibar", "Elche"},
}
DEDUCTIONS = {
    "2019/20": {"Wigan": 12},
    "2020/21": {"Sheffield Weds": 6},
    "2021/22": {"Derby": 21, "Reading": 6},
    "2022/23": {"Reading": 6, "Wigan": 3},
}
read = functools.cache(read_matches)


def test_real_final_places(real_data):
    folder, wrong = real_data / "matches/more", []
    for row in pd.read_csv(folder / "final_places.csv", dtype=str).itertuples():
        team = Known(read(folder / row.file)).season(20, season=row.season).loc[row.team]
        if row.fact == "position":
            right = team["position"] == int(row.value) and team[f"position_{row.value}"] == 1
        elif row.fact == "not_relegated":
            right = team.filter(like="p_relegation").sum() == 0
        else:
            right = team[f"p_{row.fact.replace('relegated', 'relegation')}"] == 1
        wrong += [] if right else [(row.season, row.team)]
    assert not wrong


@pytest.mark.parametrize("league", ["E0", "E1", "D1", "SP1", "I1", "SC0"])
def test_the_teams_sent_up_or_down_changed_division(real_data, league):
    files = [f for f in real_data.glob(f"matches/**/{league}_*.csv") if "1213" <= f.stem[-4:] < "9"]
    matches = read_matches(files)
    for season, following in itertools.pairwise(season_order(matches)):
        staying = set(matches["home"][matches["season"] == following])

        def surprises(season=season, staying=staying, **options):
            table = Known(matches).season(1, season=season, **options)
            direct = set(table.index[table.filter(["p_promotion", "p_relegation"]).any(axis=1)])
            either_way = set(table.index[table.filter(like="_playoff").any(axis=1)])
            return (direct ^ (set(table.index) - staying)) - either_way

        assert surprises() == EXCEPTIONS.get((league, season), set())
        if league == "E1" and season in DEDUCTIONS:
            assert not surprises(deductions=DEDUCTIONS[season])


@pytest.mark.parametrize(("year", "champion"), [(2015, "San Jose"), (2019, "New York")])
def test_the_audls_play_offs(real_data, year, champion):
    games, teams = (
        real_data / f"matches/audl/{year}_audl_{name}.csv" for name in ("games", "teams")
    )
    matches = read_matches(games, teams=teams)
    table = Known(matches).season(20)
    (winner,) = table.index[table["p_title"] == 1]
    assert winner.startswith(champion)
    regular = matches["stage"] == "regular"
    before = Known(matches[regular]).season(20)
    assert {*before.index[before["p_playoffs"] == 1]} == {
        *matches[~regular][["home", "away"]].stack()
    }


def test_the_world_cup_of_2022_went_to_argentina(real_data):
    listed = read_fixtures(real_data / "matches/more/worldcup_2022.json")
    world = Known(**dict.fromkeys(listed["home"], 1.0))
    assert world.tournament(listed, runs=50)["p_champion"]["Argentina"] == 1
    # From the groups alone, the format's bracket has Argentina meet Australia, and so on.
    world.rates |= {"Argentina": 30.0, "France": 30.0}
    table = world.tournament(listed[:48], runs=200)
    assert table["p_quarter_final"]["Australia"] == table["p_semi_final"]["Netherlands"] == 0
    assert table["p_final"][["Argentina", "France"]].tolist() == [1, 1]


def test_the_world_cup_of_2026_from_before_it_to_its_end(real_data):
    results = read_matches(real_data / "matches/more/international_results.csv")[-1500:]
    listed = real_data / "matches/more/worldcup_2026_before.json"
    for day, certain in (("06-11", [0] * 6), ("06-28", [32] + [0] * 5), ("07-20", None)):
        table = Known(results[results["date"] < f"2026-{day}"]).tournament(listed, runs=300)
        chances = table.drop(columns="group")
        assert chances.sum().tolist() == pytest.approx([32, 16, 8, 4, 2, 1])
        assert (chances == 1).sum().tolist() == (certain or [32, 16, 8, 4, 2, 1])
