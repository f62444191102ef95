"""What `forecast` shows and writes for leagues, cups and fixtures with odds."""

import pandas as pd
import pytest

from sportsbayes.models import load, simulate_matches
from support.command import run

LEAGUE = simulate_matches(teams=20, unplayed=0.2, seed=1).assign(competition="E0")
PLAYED = LEAGUE.dropna(subset="home_score")
QUICK = ["--out", "out", "--seed", 1, "--simulations", 200]


def test_a_league_is_named_in_words_and_its_assumed_pairings_are_no_fixture_list(here):
    PLAYED.to_csv("results.csv", index=False)
    ended = run("forecast", "results.csv", *QUICK)
    assert "Premier League 2024/25: forecast" in ended.out
    assert "Zones: relegation, the last 3" in ended.out
    assert "<1%" in ended.out
    assert "home win" not in ended.out
    assert pd.read_csv("out/forecast.csv")["assumed"].all()
    page = (here / "out/report.html").read_text()
    assert "<h1>Premier League 2024/25</h1>" in page
    assert page.index("likeliest to finish first") < page.index("Converged")
    assert (
        load("out/fit.nc").ratings()["team"].tolist()
        == pd.read_csv("out/ratings.csv")["team"].tolist()
    )


def test_a_cup_with_odds(here):
    PLAYED.to_csv("results.csv", index=False)
    a, b, c, d = PLAYED["home"].unique()[:4]
    cup = pd.DataFrame({"home": [a, c, "W1"], "away": [b, d, "W2"]})
    odds = {
        "odds_home": [2.5, 9.0, None],
        "odds_draw": [3.3, 5.0, None],
        "odds_away": [3, 1.35, None],
    }
    cup.assign(**odds).to_csv("cup.csv", index=False)
    ended = run("forecast", "results.csv", "--fixtures", "cup.csv", "--title", "<Our cup>", *QUICK)
    assert pd.read_csv("out/tournament.csv")["p_champion"].sum() == pytest.approx(1)
    assert not (here / "out/season.csv").exists()
    assert "one neutral match" in ended.out
    edges, forecast = pd.read_csv("out/edges.csv"), pd.read_csv("out/forecast.csv")
    home = edges[edges["selection"] == "home"]
    assert home["probability"].tolist() == pytest.approx(forecast["p_home"].tolist())
    assert edges["edge"].max() > 0 == edges["stake"].max()
    page = (here / "out/report.html").read_text()
    assert "no stake is advised" in page
    assert "no stake is advised" in ended.out
    assert "<h1>&lt;Our cup&gt;</h1>" in page
