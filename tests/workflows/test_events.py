"""Which tournaments and seasons a folder holds, however its files divide them."""

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sportsbayes.data_io import DataError
from sportsbayes.models import simulate_matches, simulate_putts
from sportsbayes.workflows.refits.catalogue import Catalogue
from sportsbayes.workflows.refits.events import find_events

PLAIN = ["date", "home", "away", "home_score", "away_score"]
LEAGUE = simulate_matches(teams=8, seasons=3, seed=1)
OPEN = simulate_putts(4, rounds=4, holes=2, tournament="Open", seed=1)


def found(folder, tables):
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv", index=False)
    catalogue = Catalogue(folder, folder / "unused", {"aliases": None, "teams": None}, {})
    parts = [part for name in tables for part in catalogue.contents(f"{name}.csv").parts]
    return {event.name: event for event in find_events(parts, catalogue)}, catalogue


def test_two_years_and_two_tournaments_in_one_file_are_three_events(tmp_path):
    table = pd.concat([OPEN, OPEN.assign(season="2027"), OPEN.assign(tournament="Cup")])
    events, catalogue = found(tmp_path, {"tour": table})
    assert set(events) == {"Open 2026", "Open 2027", "Cup 2026"}
    assert {len(event.table(catalogue)) for event in events.values()} == {len(OPEN)}


def test_overlapping_files_of_a_tournament_count_each_putt_once(tmp_path):
    late = OPEN[OPEN["round"] >= 2].round(1).assign(tournament="OPEN")
    events, catalogue = found(tmp_path, {"a": OPEN[OPEN["round"] <= 2], "b": late})
    (event,) = events.values()
    assert event.sources == ("a.csv", "b.csv")
    assert event.table(catalogue)["putts"].tolist() == OPEN["putts"].tolist()


def test_files_that_contradict_each_other_are_named(tmp_path):
    other = OPEN.assign(putts=OPEN["putts"] + 1, strokes=OPEN["strokes"] + 1)
    events, catalogue = found(tmp_path, {"a": OPEN, "b": other})
    with pytest.raises(DataError, match=r"a\.csv and b\.csv disagree on 'Player 001'"):
        events["Open 2026"].table(catalogue)


def test_sheets_that_name_no_tournament_are_named_after_their_files(tmp_path):
    sheet = OPEN.drop(columns=["season", "tournament"])
    assert set(found(tmp_path, {"may": sheet, "june": sheet})[0]) == {"may", "june"}


@settings(max_examples=10, deadline=None, derandomize=True)
@given(cuts=st.lists(st.integers(1, len(LEAGUE) - 1), min_size=1, max_size=4, unique=True))
def test_seasons_are_the_same_wherever_the_files_are_cut(tmp_path_factory, cuts):
    edges = [0, *sorted(cuts), len(LEAGUE)]
    pieces = {f"part{i}": LEAGUE[PLAIN][edges[i] : edges[i + 1] + 3] for i in range(len(cuts) + 1)}
    events, _ = found(tmp_path_factory.mktemp("cut"), pieces)
    assert [event.parts[0].rows for event in events.values()] == [56, 56, 56]


def test_unnamed_leagues_that_share_most_names_stay_apart(tmp_path):
    men = simulate_matches(teams=8, seed=1)[PLAIN]
    women = simulate_matches(teams=8, seed=2)[PLAIN].replace(men["home"][0], "Another Town")
    events, _ = found(tmp_path, {"men": men, "women": women})
    assert [event.sources for event in events.values()] == [("men.csv",), ("women.csv",)]


def test_the_fullest_export_has_the_last_word(tmp_path):
    final = LEAGUE.head(56)
    early = final.head(30).copy()
    early.loc[0, "home_score"] += 1
    events, catalogue = found(tmp_path, {"a_final": final, "b_early": early})
    (event,) = events.values()
    assert event.table(catalogue)["home_score"].tolist() == final["home_score"].tolist()


def test_a_second_spelling_spoils_its_own_season_only(tmp_path):
    seasons = {f"s{i}": rows for i, (_, rows) in enumerate(LEAGUE.groupby("season"))}
    team = seasons["s2"]["home"].iloc[0]
    events, _ = found(tmp_path, seasons | {"other": seasons["s2"].replace(team, f"{team} FC")})
    assert ["aliases" in event.error for event in events.values()] == [False, False, True]


def test_real_folders_give_a_season_for_each_file(real_data, tmp_path):
    folder = real_data / "matches/football-data"
    catalogue = Catalogue(folder, tmp_path / "unused", {"aliases": None, "teams": None}, {})
    names = sorted(path.name for path in folder.glob("*_1[89]*.csv"))
    parts = [part for name in names for part in catalogue.contents(name).parts]
    assert sorted(event.sources for event in find_events(parts, catalogue)) == [(n,) for n in names]
