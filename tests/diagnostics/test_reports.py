import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from sportsbayes.diagnostics import (
    Understood,
    family_of,
    write_forecast_report,
    write_index,
    write_report,
)
from sportsbayes.diagnostics.plots import chains
from sportsbayes.diagnostics.reports.tables import lay_out
from sportsbayes.models import (
    CompositePoisson,
    DynamicRatings,
    SimplifiedPoisson,
    SpatialPutting,
    simulate_matches,
    simulate_putts,
)

QUICK = {"seed": 1, "draws": 200, "chains": 2, "cores": 1}


def test_the_putting_report_leads_with_the_answer(putting, read):
    baseline = pd.DataFrame({"feet": [1, 100], "expected_putts": [1.6, 3.0]})
    best = putting.strokes_gained("tournament", baseline, "none").iloc[0]
    text = read(putting, baseline=baseline, adjust="none")
    answer = text.partition("Strokes gained leaderboard")[0]
    assert f"{best['player']} gained most, {best['sg_spatial']:+.1f}" in answer
    assert "do not show that direction matters" in answer
    assert text.index("Converged.") > text.index("Greens and direction")
    assert f"{best['sg_distance']:+.2f}" in text
    assert "not adjusted to a field" in text


def test_the_chance_of_such_a_leader_is_that_among_equal_putters(putting):
    family, rng = family_of(putting), np.random.default_rng(0)
    chances = putting.predict(putting.data.drop(columns=["player", "player_id"]))[
        ["p1", "p2", "p3"]
    ]
    luck = (rng.random((4000, len(chances), 1)) > chances.to_numpy().cumsum(axis=1)).sum(axis=2)
    gained = luck.mean(axis=0) - luck
    totals = gained @ pd.get_dummies(putting.data["player_id"]).to_numpy(float)
    leads = totals.max(axis=1) - totals.mean(axis=1)
    simulated = np.mean(leads >= family.leaders["sg_spatial"][0])
    assert family.chance_of_such_a_leader == pytest.approx(simulated, abs=0.1)


def test_a_coach_reads_who_loses_where_against_one_baseline(read):
    putts = simulate_putts(3, 8, seed=1, sigma_player=0)
    putts["date"] = pd.Timestamp("2026-03-01") + pd.to_timedelta(7 * putts["round"], "D")
    short = (putts["player"] == "Player 001") & (putts["distance"] < 8)
    early = (putts["player"] == "Player 002") & (putts["round"] <= 3) & (putts["distance"] > 20)
    putts.loc[short, ["putts", "strokes"]], putts.loc[early, ["putts", "strokes"]] = 2, 3
    fit = SpatialPutting.distance_only().fit(putts, **QUICK)
    lost = fit.by_distance().iloc[0]["sg_per_round"]
    text = read(fit)
    assert "against a Tour player" in text
    assert f"Player 001 loses {-lost:.2f} a round from 0-8 ft." in text
    assert text.count("Improving.") == 1
    assert fit.trend().query("lower > 0")["player"].tolist() == ["Player 002"]


def test_playing_less_does_not_win_against_an_outside_baseline():
    sheet = pd.DataFrame({"player": ["Ann"] * 40 + ["Bo"] * 4, "distance": 10})
    fit = SpatialPutting().fit(sheet.assign(putts=[2] * 40 + [3] * 4), **QUICK)
    leaders = family_of(fit).leaders
    assert leaders["player"].tolist() == ["Ann", "Bo"]
    assert leaders["sg_spatial"].is_monotonic_increasing


def test_the_greens_shown_can_be_chosen(putting, tmp_path):
    chosen = family_of(putting).with_options(green=["r2 h3", "1"])
    assert chosen.greens_shown == ["R2 H3", "R1 H1", "R2 H1"]
    with pytest.raises(ValueError, match="green must be a label such as 'R"):
        write_report(putting, tmp_path / "report.html", green="H19")


def test_an_unconverged_fit_warns_before_it_answers(matches, read):
    text = read(CompositePoisson().fit(matches, seed=1, draws=4, tune=0, chains=1))
    assert text.index("Do not rely on these results") < text.index("strongest team")


def test_divisions_have_their_own_tables_and_a_forfeit_is_listed(read):
    games = simulate_matches("ultimate", teams=12, divisions=2)
    games.loc[0, ["home_score", "away_score", "status"]] = [1, 0, "forfeit"]
    fit = SimplifiedPoisson().fit(games, **QUICK)
    text = read(fit)
    for division, table in fit.standings().groupby("division"):
        leader = table.iloc[0]
        assert re.search(rf"{division} # Team [^\d]+ 1 {leader['team']} [+-]\d", text)
    assert f"{games['home'][0]} {games['away'][0]} 1 0 forfeit" in text


def test_the_forecast_report_gives_the_favourite_and_each_fixture(dynamic, read):
    season, forecast = dynamic.simulate_season(simulations=500), dynamic.predict()
    text = read(dynamic, write_forecast_report, forecast=forecast, season=season)
    assert f"finish first: {season['team'][season['p_title'].idxmax()]}" in text
    assert all(f"{f.home} {f.away} {f.p_home:.0%}" in text for f in forecast.itertuples())


def test_a_finished_season_has_nothing_to_forecast(read):
    fit = SimplifiedPoisson().fit(simulate_matches(teams=6), **QUICK)
    text = read(fit, write_forecast_report, forecast=fit.predict(), season=fit.simulate_season())
    assert "The season is over" in text
    assert "no fixtures to forecast" in text


ONE_PUTT = pd.DataFrame({"player": ["Ann"], "hole": 1, "x": 3.0, "y": 4.0, "putts": 2})
ONE_MATCH = pd.DataFrame({"home": ["A"], "away": "B", "home_score": 0, "away_score": 0})
SHEET = pd.DataFrame({"player": "Ann", "distance": [3, 12, 30, 8], "putts": [1, 2, 3, 2]})


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(
    ("spec", "data", "said"),
    [
        (SpatialPutting(), ONE_PUTT, "1 first putt by 1 player on 1 green"),
        (SpatialPutting.yousefi(), ONE_PUTT, "Betas by sign"),
        (SpatialPutting(), SHEET, "cannot say whether direction matters"),
        (CompositePoisson(), ONE_MATCH, "1 match among 2 teams"),
        (DynamicRatings(), ONE_MATCH, "Ratings through time"),
    ],
)
def test_the_least_data_gets_a_report(spec, data, said, read):
    text = read(spec.fit(data, **QUICK))
    assert said in text
    assert not re.search(r"\b(nan|inf|NaT)\b", text)


def test_several_seasons_and_uneven_slices_get_a_report(read):
    putts = pd.concat(simulate_putts(8, 1, 2, season=year, seed=1) for year in ("2025", "2026"))
    spec = SpatialPutting(slices={1: 3, 2: (10, 100, 200, 300)}, continuous_angle=True, max_putts=4)
    assert "2025 and 2026" in read(spec.fit(putts, **QUICK))


def test_a_failure_leaves_the_earlier_report(simplified, tmp_path, monkeypatch):
    path = tmp_path / "report.html"
    path.write_text("earlier")
    monkeypatch.setattr(chains, "plot_ranks", lambda fit: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        write_report(simplified, path)
    assert [(each, each.read_text()) for each in tmp_path.iterdir()] == [(path, "earlier")]


def test_another_sport_s_option_is_refused(simplified, tmp_path):
    with pytest.raises(ValueError, match="takes no adjust"):
        write_report(simplified, tmp_path / "report.html", adjust="field")


def test_a_bad_option_is_refused_and_not_taken_for_a_missing_section(simplified, putting, tmp_path):
    with pytest.raises(ValueError, match="Atlantis"):
        write_report(simplified, tmp_path / "report.html", deductions={"Atlantis": 3})
    with pytest.raises(ValueError, match="sideways"):
        write_report(putting, tmp_path / "report.html", adjust="sideways")


def test_what_was_read_comes_last_and_apart_from_the_warnings(simplified, read):
    text = read(simplified, notices=[Understood("132 matches."), "A row was set aside."])
    assert "See 1 note on the data" in text
    assert "What was read 132 matches. A row was set aside." in text.partition("ArviZ")[2]


def test_a_long_table_says_what_it_left_out():
    table = lay_out(pd.DataFrame({"p_home": [0, 0.001, 0.5, 0.999, 1] * 400, "empty": ""}))
    assert table.rows[:5] == [("0%",), ("<1%",), ("50%",), (">99%",), ("100%",)]
    assert len(table.rows) + table.left_out == 2000


def test_an_index_link_is_always_a_path(tmp_path):
    fits = pd.DataFrame({"name": ["a"], "status": "converged", "report": "javascript:x #1/r.html"})
    write_index(fits, tmp_path / "index.html")
    assert 'href="javascript%3Ax%20%231/r.html"' in (tmp_path / "index.html").read_text()


def test_the_index_needs_no_heavy_import(tmp_path):
    script = (
        "import sys, pandas; from sportsbayes.diagnostics import write_index;"
        "write_index(pandas.DataFrame(), sys.argv[1]);"
        "print(*{'pymc', 'matplotlib', 'numba', 'xarray', 'arviz_stats'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", script, tmp_path / "index.html"]
    assert subprocess.check_output(command, text=True).split() == []
    assert "no fits yet" in (tmp_path / "index.html").read_text()
