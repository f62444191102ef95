"""The `players` command."""

import pandas as pd

from sportsbayes.models import load, simulate_rounds
from support.command import run, visible


def test_players_writes_ratings_a_forecast_and_a_report_in_which_names_stay_text(here):
    rounds = simulate_rounds(12, events=4, field=10, seed=1).replace("Player 001", "<b>$x^$")
    rounds.to_csv("rounds.csv", index=False)
    (here / "field.txt").write_text("<b>$x^$\nPlayer 002\nPlayer 003\n=Newcomer\n")
    ended = run("players", "rounds.csv", "--field", "field.txt", "--cut", 2, "--out", "out")
    assert visible(here / "out") == {"fit.nc", "ratings.csv", "forecast.csv", "report.html"}
    assert "best 2 and ties" in ended.out
    assert "=Newcomer" in ended.err
    expected = load("out/fit.nc").predict("field.txt", cut=2)["p_win"]
    pd.testing.assert_series_equal(pd.read_csv("out/forecast.csv")["p_win"], expected)
    assert "<b>$x" not in (here / "out/report.html").read_text()


def test_a_field_of_strangers_is_refused_before_the_fit(here):
    simulate_rounds(6, events=2, field=5, seed=1).to_csv("rounds.csv", index=False)
    (here / "field.csv").write_text("player\nSomebody\nSomebody Else\n")
    ended = run("players", "rounds.csv", "--field", "field.csv", "--out", "out")
    assert (ended.status, (here / "out").exists()) == (2, False)
    assert "field.csv, row 2" in ended.err
    assert "--aliases" in ended.err


def test_backtest_knows_rounds_when_it_sees_them(here):
    simulate_rounds(20, events=5, field=16, seed=1).to_csv("rounds.csv", index=False)
    ended = run("backtest", "rounds.csv", "--start", "2025-02-06", "--out", "out")
    assert ended.status == 0
    assert "equal chances" in ended.out
    table = pd.read_csv("out/backtest.csv")
    assert (len(table), round(table["p_win"].sum(), 9)) == (16, 1)
    assert "Calibration" in (here / "out/report.html").read_text()
