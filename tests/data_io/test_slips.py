"""One wrong cell: a name, a date, a label or a figure."""

import numpy as np
import pandas as pd
import pytest

from sportsbayes.data_io import DataError, read_matches, read_putts
from support.files import league

TEAMS = ["Harbour Town", "Mill Lane", "Northgate", "Río Alto", "Eastwick", "Lakeside"]
SEASON = league(teams=TEAMS).assign(season="2022/23", competition="E0")


def changed(row, column, cell, table=SEASON):
    table = table.astype({column: object})
    table.loc[row, column] = cell
    return table


def test_accents_hyphens_and_spaces_make_no_second_team(caplog):
    assert read_matches(changed(3, "home", "Rio-Alto")).home.nunique() == 6
    assert "'Rio-Alto' as 'Río Alto'" in caplog.text


@pytest.mark.parametrize("rows", [30, 14])
@pytest.mark.parametrize("slip", ["Nortgate", "Northgaet", "Northgete", "Northgatee"])
def test_a_name_that_fills_a_gap_is_refused(slip, rows):
    table = changed(8, "home", slip)[:rows]
    with pytest.raises(DataError, match=f"row 8: '{slip}' has 1 match that 'Northgate'.*aliases="):
        read_matches(table)
    assert slip not in set(read_matches(table, aliases={slip: "Northgate"}).home)
    vouched = read_matches(table, aliases={slip: slip})
    assert slip in set(read_matches(vouched).home)
    with pytest.raises(DataError, match=slip):
        read_matches(changed(8, "home", slip, read_matches(SEASON)))


def test_a_spelling_that_changes_in_mid_season_is_refused():
    with pytest.raises(DataError, match="Lakesid"):
        read_matches(pd.concat([SEASON[:18], SEASON[18:].replace("Lakeside", "Lakesid")]))


@pytest.mark.parametrize("pair", [("Gambia", "Zambia"), ("Lakeside", "Lakeside B")])
def test_like_names_that_fill_no_gap_both_stand(pair):
    assert set(pair) < set(read_matches(league(teams=[*pair, *"CDEF"])).home)
    full = league(teams=[pair[0], *"BCDEF"])
    guest = full[:1].assign(home=pair[1], date=pd.Timestamp("2023-05-20"))
    assert len(read_matches(pd.concat([full, guest]))) == 31


@pytest.mark.parametrize("labelled", [True, False])
@pytest.mark.parametrize("day", ["2052-11-04", "2023-11-04", "2021-11-04"])
def test_a_date_outside_its_season_is_refused(day, labelled):
    table = changed(10, "date", day)
    with pytest.raises(DataError, match=f"row 10: date is '{day}', which lies outside its season"):
        read_matches(table if labelled else table.drop(columns="season"))


def test_a_match_put_off_or_a_new_seasons_first_is_no_stray():
    assert len(read_matches(changed(10, "date", "2023-06-20"))) == 30
    opening = pd.concat([league(), league("2023-08-20")[:1]])
    assert len(read_matches(opening)) == 31


@pytest.mark.parametrize(("column", "cell"), [("season", "2022/28"), ("competition", "E9")])
def test_a_label_of_one_match_is_refused(column, cell):
    with pytest.raises(DataError, match=f"row 10: {column} is '{cell}' in this row alone"):
        read_matches(changed(10, column, cell))


@pytest.mark.parametrize(
    ("column", "cell"),
    [
        *(("odds_home", cell) for cell in (136, 0.136, "1.3b", -1.36)),
        *(("home_shots", cell) for cell in (999, 1.2, -12, "#REF!")),
        *(("home_on_target", 15), ("home_xg", 130), ("total_line", 25), ("odds_over", 19)),
    ],
)
def test_an_impossible_figure_is_set_aside_and_named(column, cell, caplog):
    table = SEASON.assign(odds_home=1.36, odds_draw=5.0, odds_away=8.0, total_line=2.5)
    table = table.assign(odds_over=1.9, odds_under=1.9, home_xg=1.3, away_xg=0.9)
    table = table.assign(home_shots=12, away_shots=9, home_on_target=5, away_on_target=3)
    matches = read_matches(changed(4, column, cell, table))
    assert list(np.flatnonzero(matches[column].isna())) == [4]
    assert f"row 4 ('{cell}'" in caplog.text


def test_ten_bad_cells_are_listed_at_once():
    table = changed(1, "date", "soon", changed(2, "away", ""))
    with pytest.raises(DataError) as refusal:
        read_matches(changed(list(range(5, 25)), "home_score", "x1", table))
    message = str(refusal.value)
    assert all(text in message for text in ("row 1: date", "row 2: away", "20 rows have"))
    assert message.count("'x1'") == 8


def field(*names, rounds=2):
    rows = [(name, r + 1, hole + 1) for name in names for r in range(rounds) for hole in range(9)]
    return pd.DataFrame(rows, columns=["player", "round", "hole"]).assign(distance=20, putts=2)


def test_a_golfers_name_that_fills_a_gap_is_refused():
    putts = changed(3, "player", "Ann Ashwik", field("Ann Ashwick", "Bo Brindle"))
    with pytest.raises(DataError, match="row 3: 'Ann Ashwik' plays 1 hole that 'Ann Ashwick'"):
        read_putts(putts)
    lees = field("Richard T. Lee", "Richard H. Lee")
    assert read_putts(lees).player.nunique() == read_putts(lees[9:27]).player.nunique() == 2


def test_a_name_takes_the_number_that_another_file_gives_it():
    named, numbered = field("Ann"), field("Ann").assign(player_id=7)
    assert set(read_putts([named, numbered]).player_id) == {"7"}
    with pytest.raises(DataError, match="players 7 and 8 both have that name"):
        read_putts([named, numbered, numbered.assign(player_id=8)])
