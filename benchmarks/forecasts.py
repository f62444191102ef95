"""Forecasts of 13 football seasons beside penaltyblog's and Pinnacle's, the AUDL, and seasons
simulated from half-way."""

import logging
from importlib.metadata import version

import numpy as np
import pandas as pd
import scipy.linalg  # noqa: F401 (its BLAS must be loaded before threads are limited)
from common import DATA, print_table, timed
from threadpoolctl import threadpool_limits

from sportsbayes.data_io import read_matches, season_order
from sportsbayes.diagnostics import match_scores, score_forecasts
from sportsbayes.models import DynamicRatings
from sportsbayes.workflows import backtest

LEAGUES = ["E0", "D1"]
START = pd.Timestamp("2012-07-01")
CHANCES = ["p_home", "p_draw", "p_away"]
SPECS = {
    "goals": DynamicRatings(evidence=("goals",)),
    "goals and shots": DynamicRatings(evidence=("goals", "shots")),
    "goals, shots and earlier odds": DynamicRatings(),
}
PEER = "penaltyblog Dixon-Coles"


def files(league):
    return sorted((DATA / "matches/football-data").glob(f"{league}_*.csv"))


def penaltyblog_backtest(matches):
    """Refit each Tuesday on three years, weighted by age. It cannot forecast an unseen team."""
    from penaltyblog.models import DixonColesGoalModel

    targets = matches[matches["date"] >= START]
    tuesdays = targets["date"] - pd.to_timedelta((targets["date"].dt.day_of_week - 1) % 7, unit="D")
    chances = {}
    for tuesday, week in targets.groupby(tuesdays.dt.normalize()):
        age = (tuesday - matches["date"].dt.normalize()).dt.days
        past = matches[age.between(1, 3 * 365)]
        model = DixonColesGoalModel(
            *(past[column].to_numpy(int, copy=True) for column in ("home_score", "away_score")),
            *(past[column].to_list() for column in ("home", "away")),
            np.exp(-0.0018 * age[past.index].to_numpy()),
        )
        model.fit()
        for row in week.itertuples():
            if {row.home, row.away} <= set(model.teams):
                chances[row.Index] = model.predict(row.home, row.away).home_draw_away
    forecasts = pd.DataFrame.from_dict(chances, "index", columns=CHANCES)
    return targets.join(forecasts).reset_index(drop=True)


def priced_by_pinnacle(league):
    """The date and home team of each match that has Pinnacle's closing odds."""
    recent = (file for file in files(league) if "12" <= file.stem[-4:-2] < "90")
    wanted = ["Date", "HomeTeam", "PSCH"]
    rows = pd.concat(
        pd.read_csv(file, usecols=wanted, encoding="latin1") for file in recent
    ).dropna()
    dates = pd.to_datetime(rows["Date"], dayfirst=True, format="mixed")
    return set(zip(dates, rows["HomeTeam"], strict=True))


def league_backtests(league, matches):
    """Each forecaster's table on the matches that all can forecast, and its CPU time."""
    runs = {PEER: timed(lambda: penaltyblog_backtest(matches))}
    for name, spec in SPECS.items():
        runs[name] = timed(lambda spec=spec: backtest(spec, matches, START))
    ours, priced = runs["goals"].result, priced_by_pinnacle(league)
    keys = zip(ours["date"].dt.normalize(), ours["home"], strict=True)
    scored = runs[PEER].result["p_home"].notna() & np.array([key in priced for key in keys])
    tables = {name: ours.assign(**run.result[CHANCES])[scored] for name, run in runs.items()}
    return tables, {name: run.cpu for name, run in runs.items()}


def football(leagues):
    runs = {league: league_backtests(league, matches) for league, matches in leagues.items()}
    tables = {league: run[0] for league, run in runs.items()}
    tables["Both"] = {name: pd.concat(t[name] for t in tables.values()) for name in tables["E0"]}
    scores = {league: score_forecasts(each) for league, each in tables.items()}
    last = {name: s.groupby("forecaster", sort=False).last() for name, s in scores.items()}
    gaps = scores["Both"].query("against == @PEER").set_index("forecaster")
    print("RPS from 2012/13 on. The bookmaker is Pinnacle's closing odds for the match itself.\n")
    print_table(
        [
            {"Forecaster": name}
            | {f"{key} ({s.matches[name]:,})": f"{s.rps[name]:.4f}" for key, s in last.items()}
            | {"Log loss": f"{row.log_loss:.4f}", "Brier": f"{row.brier:.4f}"}
            | {
                "RPS less penaltyblog's": f"{gaps.rps_gap[name]:+.4f} ± {gaps.rps_gap_se[name]:.4f}"
                if name in gaps.index
                else ""
            }
            for name, row in last["Both"].iterrows()
        ]
    )
    print("CPU time of the 13-season backtest, with kernels already compiled.\n")
    print_table(
        [
            {"Forecaster": name}
            | {
                league: f"{cpu[name]:.2f} s ({cpu[PEER] / cpu[name]:.0f}x)"
                for league, (_, cpu) in runs.items()
            }
            for name in (PEER, *SPECS)
        ]
    )


def ultimate():
    games = read_matches(DATA / "matches/audl/audl_2012_2019_games.csv")
    forecasts = backtest(DynamicRatings(), games, "2014-01-01")
    decided = forecasts.query("status != 'forfeit' and home_score != away_score")
    loss = match_scores(decided)["log_loss"]
    losses = {
        "Log loss on the winner, given that there is one": loss + np.log1p(-decided["p_draw"]),
        "With the chance of a tie counted against it": loss,
    }
    print_table(
        [
            {"AUDL 2014-2019": f"{len(decided)} decided games"}
            | {name: f"{each.mean():.4f} ± {each.sem():.4f}" for name, each in losses.items()}
        ]
    )


def simulate_from_half_way(spec, matches, season):
    """Whether each team's final points fell in its 80% interval, and the simulation's CPU time."""
    rows = matches[matches["season"] == season]
    half_way = rows["date"].median()
    fit = spec.fit(matches[matches["date"] < half_way], seed=1)
    fixtures = rows.loc[rows["date"] >= half_way, ["date", "season", "competition", "home", "away"]]
    run = timed(lambda: fit.simulate_season(fixtures, interval=0.8))
    table, margin = run.result.set_index("team"), rows["home_score"] - rows["away_score"]
    earned = [
        (3 * (sign * margin > 0) + (margin == 0)).groupby(rows[side]).sum()
        for side, sign in (("home", 1), ("away", -1))
    ]
    return sum(earned)[table.index].between(table["lower"], table["upper"]), run.cpu


def seasons(leagues):
    rows = []
    for name, spec in SPECS.items():
        runs = [
            simulate_from_half_way(spec, matches, season)
            for matches in leagues.values()
            for season in season_order(matches)
        ]
        held, cpu = zip(*runs, strict=True)
        rows.append(
            {
                "Evidence": name,
                "Teams in all seasons": sum(map(len, held)),
                "Final points in the 80% interval": f"{pd.concat(held).mean():.1%}",
                "10,000 seasons, median CPU": f"{np.median(cpu):.2f} s",
            }
        )
    print_table(rows)


if __name__ == "__main__":
    logging.getLogger("sportsbayes").setLevel(logging.ERROR)
    print(f"penaltyblog {version('penaltyblog')}\n")
    leagues = {league: read_matches(files(league)) for league in LEAGUES}
    with threadpool_limits(1):
        ultimate()  # First, so that it compiles the kernels before anything is timed.
        football(leagues)
        seasons(leagues)
