"""Each command does its job."""

from importlib.metadata import version

import pandas as pd
import pytest

from sportsbayes.models import (
    CompositePoisson,
    SimplifiedPoisson,
    SpatialPutting,
    load,
    season_totals,
    simulate_matches,
)
from support.command import run, visible

QUICK = ["--draws", 50, "--tune", 20, "--chains", 2]
HOSTILE = ["<script>alert(1)</script>", "=1+1", "$x^$", "../a", "[bold]b[/x]", "NA"]


def test_version():
    assert run("--version").out == f"sportsbayes {version('sportsbayes')}\n"


def test_demo_converges_and_reports_on_three_models(here):
    ended = run("demo")
    assert ended.status == 0
    fits = [load(report.with_name("fit.nc")) for report in here.glob("*/*/report.html")]
    assert {type(fit.spec).__name__ for fit in fits} == {
        "SpatialPutting",
        "CompositePoisson",
        "SimplifiedPoisson",
    }


def test_putting_gives_what_python_does_and_flags_a_short_run(here, no_reports):
    (here / "tour.csv").write_text("feet,expected_putts\n1,1\n100,2.5\n")
    flags = ["--model", "distance", "--baseline", "tour.csv", "--seed", 3]
    ended = run("putting", "putts.csv", "--out", "out", *flags, *QUICK)
    assert ended.status == 3
    assert visible(here / "out") == {"fit.nc", "strokes_gained.csv", "report.html"}
    fit = SpatialPutting.distance_only().fit("putts.csv", seed=3, draws=50, tune=20, chains=2)
    expected = fit.strokes_gained(baseline="tour.csv")
    written = pd.read_csv("out/strokes_gained.csv")
    assert written["sg_distance"].tolist() == pytest.approx(expected["sg_distance"].tolist())
    assert ended.out.splitlines()[3].startswith(expected["player"][0])
    assert "\x1b" not in ended.out + ended.err


@pytest.mark.parametrize(
    ("flags", "seasons"), [([], [-1]), (["--pool"], [0, -1]), (["--season", "2023/24"], [0])]
)
def test_goals_rates_the_latest_season_unless_told(here, no_reports, flags, seasons):
    ended = run("goals", "league.csv", "--out", "out", *flags, *QUICK)
    found = pd.read_csv("league.csv")["season"].unique()
    assert load("out/fit.nc").data["season"].unique().tolist() == found[seasons].tolist()
    assert ("--pool" in ended.err) == (not flags)


def test_totals_get_the_simplified_model(here, no_reports):
    season_totals(simulate_matches(teams=6, seed=1)).to_csv("table.csv", index=False)
    run("goals", "table.csv", "--out", "out", *QUICK)
    assert type(load("out/fit.nc").spec).__name__ == "SimplifiedPoisson"


def test_readers_options_reach_the_reader(here, no_reports):
    (here / "odd.csv").write_text("date,Us,away,home_score,away_score\n01/02/2024,ASH,Elms,1,0\n")
    (here / "aliases.csv").write_text("Elms,Elm Town\n")
    (here / "teams.csv").write_text("abbr,team_name\nASH,Ashwick\n")
    flags = "--column home=Us --aliases aliases.csv --teams teams.csv --no-dayfirst".split()  # noqa: SIM905
    run("goals", "odd.csv", "--out", "out", "--competition", "Cup", *flags, *QUICK)
    match = load("out/fit.nc").data.loc[0, ["date", "competition", "home", "away"]]
    assert match.tolist() == [pd.Timestamp("2024-01-02"), "Cup", "Ashwick", "Elm Town"]


def test_forecast_with_hostile_names_from_file_to_report(here):
    matches = simulate_matches(teams=6, unplayed=0.5, seed=1)
    matches = matches.replace(dict(zip(matches["home"].unique(), HOSTILE, strict=True)))
    matches.to_csv("odd.csv", index=False)
    flags = ["--model", "composite", "--deduct", "=1+1=50", "--markets"]
    ended = run("forecast", "odd.csv", "--out", "out", *flags)
    assert ended.status == 0
    assert visible(here / "out") == {
        "forecast.csv",
        "season.csv",
        "markets.csv",
        "fit.nc",
        "ratings.csv",
        "report.html",
    }
    assert len(pd.read_csv("out/forecast.csv")) == matches["home_score"].isna().sum()
    assert pd.read_csv("out/season.csv")["team"].iloc[-1] == "'=1+1"
    assert all(name in ended.out for name in HOSTILE)
    assert HOSTILE[0] not in (here / "out/report.html").read_text()


def test_forecast_and_backtest_use_dynamic_ratings(here):
    forecast = run("forecast", "league.csv", "--out", "out", "--set", "rules.top=2")
    assert forecast.status == 0
    assert pd.read_csv("out/season.csv")["p_top"].sum() == pytest.approx(2)
    backtest = run("backtest", "league.csv", "--start", "2024-07-01", "--out", "out")
    assert backtest.status == 0
    assert len(pd.read_csv("out/backtest.csv")) == 15
    assert "rps" in backtest.out
    assert "still holds fit.nc, forecast.csv, ratings.csv, season.csv" in backtest.err


def test_report_and_compare_work_from_saved_fits(here):
    CompositePoisson().fit("league.csv", seed=1).save("home.nc")
    SimplifiedPoisson().fit("league.csv", seed=1).save("plain.nc")
    report = run("report", "home.nc", "--seed", 1)
    assert report.status == 0
    assert load("home.nc").ratings()["team"][0] in (here / "home.html").read_text()
    compared = run("compare", "home.nc", "plain.nc", "--out", "out")
    assert compared.status == 0
    assert set(pd.read_csv("out/comparison.csv")["fit"]) == {"home", "plain"}
    assert "noise" in compared.out


def test_refit_shows_a_bad_file_in_its_status(here, no_reports):
    (here / "corrupt.csv").write_bytes(b"\0\1\2")
    command = ["refit", ".", "--out", "out", "--model", "distance", "--set", "max_score=20", *QUICK]
    first = run(*command)
    assert first.status == 2
    assert "3 fitted, 0 skipped as unchanged, 1 failed" in first.out
    assert "corrupt.csv" in first.err
    second = run(*command, "--exclude", "corrupt*")
    assert second.status == 3
    assert "0 fitted, 3 skipped" in second.out
