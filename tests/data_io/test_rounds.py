"""Golfers' rounds, from long tables and leaderboards."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sportsbayes.data_io import DataError, read_any, read_field, read_rounds
from sportsbayes.models import simulate_rounds

BOARD = """POS\tPLAYER\tSCORE\tR1\tR2\tR3\tR4\tTOT
1\tAnn Ash\t-6\t70\t68\t72\t72\t282
T2\tBea Birch (a)\tE\t72\t72\t71\t73\t288
T2\tCléo Cedar\tE\t74\t70\t72\t72\t288
The following players failed to make the cut at +2
-\tDi Dale\tCUT\t75\t76\t--\t--\t151
-\tEve Elm\tWD\t79\t41\t--\t--\t120
-\tFay Fir\tWD\t--\t--\t--\t--\t--
"""
LONG = "tournament,date,player,round,{}\n" + "".join(f"Open,2024-05-02,{p},1,{{}}\n" for p in "ABC")


def test_a_copied_leaderboard(write, caplog):
    table = read_rounds(write(BOARD, "May Open.tsv"), date="2024-05-02")
    scores = table.groupby("player")["score"].agg(list)
    assert scores["Bea Birch"] == [72, 72, 71, 73]
    assert (scores["Di Dale"], scores["Eve Elm"], len(scores)) == ([75, 76], [79], 5)
    assert table.groupby("player")["status"].first().tolist() == ["", "", "", "cut", "withdrawn"]
    assert set(table["tournament"]) == {"May Open"}
    assert "unfinished (row 7)" in caplog.text
    assert "no score (row 8)" in caplog.text
    pd.testing.assert_frame_equal(read_rounds(table), table)


@settings(max_examples=10, deadline=None, derandomize=True)
@given(seed=st.integers(0, 1000), to_par=st.booleans())
def test_long_and_wide_tables_give_the_same_rounds(seed, to_par):
    long = simulate_rounds(6, events=2, field=5, seed=seed)
    cells = long["to_par"].map("{:+d}".format).replace("+0", "E") if to_par else long["to_par"] + 71
    wide = long.assign(cell=cells.astype(str)).pivot(
        index=["tournament", "date", "player"], columns="round", values="cell"
    )
    kind, table = read_any(wide.add_prefix("Round ").fillna("CUT").reset_index())
    both = long.merge(table, on=["tournament", "date", "player", "round"], suffixes=("_true", ""))
    assert (kind, len(both), len(table)) == ("rounds", len(long), len(long))
    read = both["to_par"] if to_par else both["score"] - 71
    assert read.tolist() == both.filter(like="to_par").iloc[:, 0].tolist()


def test_rounds_dated_by_their_own_days_are_one_event_and_a_weekly_medal_is_many():
    days = pd.to_datetime(["2024-05-02", "2024-05-03", "2024-05-05", "2024-05-09"])
    table = pd.DataFrame({"event": "Medal", "date": days, "player": "A", "round": [1, 2, 1, 1]})
    assert read_rounds(table.assign(score=80))["date"].tolist() == list(days[[0, 0, 2, 3]])


def test_courses_and_namesakes_are_told_apart():
    rows = {"player": "Lee", "player_id": ["1", "2"], "R1": [70, 71], "R1 course": ["Old", "New"]}
    table = read_rounds(pd.DataFrame(rows))
    assert table[["player", "course"]].to_numpy().tolist() == [
        ["Lee (1)", "Old"],
        ["Lee (2)", "New"],
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (LONG.format("score", 70, 7, 72), r"row 3: score is '7'.*not one round's strokes. Correct"),
        (LONG.format("score", 70, 700, 72), r"row 3: score is '700'.*not one round's strokes"),
        (LONG.format("to_par", 1, 700, 2), r"row 3: to_par is '700'.*Correct"),
        (LONG.format("score", 70, -2, 72), r"row 3: score is '-2'.*to par among.*one way"),
        (LONG.format("score", 70, "E", 72), r"row 3: score is 'E'.*to par among.*one way"),
        (LONG.format("to_par", 1, 71, -2), r"row 3: to_par is '71'.*strokes among.*one way"),
        (LONG.format("score", 70, "7O", 72), r"row 3: score is '7O'"),
        (
            LONG.format("score", 70, 71, 72).replace(",C,", ",A,"),
            r"row 4: 'A' is in round 1.*twice",
        ),
        ("player,round,score\nAnn Jones,1,70\nAnn Jonas,2,71\n", r"row 3: 'Ann Jonas'.*aliases"),
        ("Player,Thru,R1\nA,F,70\nB,12*,48\n", r"row 3: thru is '12\*'.*under way"),
        (BOARD.replace("\t68\t", "\t6\t"), r"row 2: r2 is '6'"),
        (BOARD.replace("Di Dale", "Ann Ash"), r"row 6: 'Ann Ash' is in round 1.*twice.*row 2"),
    ],
)
def test_a_bad_cell_is_named_with_its_row_and_remedy(write, text, message):
    with pytest.raises(DataError, match=message):
        read_rounds(write(text))


def test_strokes_in_one_file_and_to_par_in_another_need_the_par():
    strokes = pd.DataFrame({"tournament": "A", "player": ["X", "Y"], "score": [70, 75]})
    to_par = pd.DataFrame({"tournament": "B", "player": ["X", "Y"], "to_par": [1, -1]})
    with pytest.raises(DataError, match="add a column par"):
        read_rounds([strokes, to_par])
    assert read_rounds([strokes.assign(par=71), to_par])["to_par"].tolist() == [-1, 4, 1, -1]


def test_totals_by_event_are_not_taken_for_means():
    rng, rounds = np.random.default_rng(1), np.tile([2, 4], 100)
    means = rng.normal(0, 1.1 / np.sqrt(rounds))
    table = pd.DataFrame({"player": [f"P{n}" for n in range(200)], "rounds": rounds})
    assert read_rounds(table.assign(sg_arg=means))["sg_arg"].tolist() == means.tolist()
    totals = table.assign(sg_arg=means * rounds)
    with pytest.raises(DataError, match="per_round=False"):
        read_rounds(totals)
    assert read_rounds(totals, per_round=False)["sg_arg"].tolist() == pytest.approx(means)


@pytest.mark.parametrize(
    "text", ["ann ash\nCleo Cedar\nNew Name\n", "Name\nann ash\nCleo Cedar\nNew Name"]
)
def test_a_field_is_a_list_of_names_with_or_without_a_heading(write, text):
    field = read_field(write(text, "field.txt"), known=["Ann Ash", "Cléo Cedar"])
    assert field["player"].tolist() == ["Ann Ash", "Cléo Cedar", "New Name"]
    assert not field["round"].any()


def test_a_field_with_totals_alone_is_asked_for_its_rounds():
    with pytest.raises(DataError, match="which rounds"):
        read_field(pd.DataFrame({"Player": ["A", "B"], "To Par": [-9, -5]}))


def test_real_scores_keep_every_row_and_name(real_data):
    source = pd.read_csv(real_data / "golf/round_scores_2018_2022.csv")
    names = ["tournament", "player", "round", "to_par"]
    table = read_rounds(real_data / "golf/round_scores_2018_2022.csv")
    assert table[names].to_numpy().tolist() == source[names].to_numpy().tolist()


def test_dates_under_an_unknown_heading_are_asked_about_but_birthdays_are_not():
    table = pd.DataFrame({"event": ["Open", "Open", "Cup", "Cup"], "player": ["Ann", "Bo"] * 2})
    table = table.assign(round=1, score=[70, 72, 71, 74], syntynyt=["1990-01-02", "1995-03-04"] * 2)
    assert read_rounds(table).date.isna().all()
    table["pvm"] = ["2030-05-01"] * 2 + ["2030-06-01"] * 2
    with pytest.raises(DataError, match="If 'pvm' is it"):
        read_rounds(table)
    assert read_rounds(table, columns={"date": "pvm"}).date.nunique() == 2
