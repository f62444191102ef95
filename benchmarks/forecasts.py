"""Walk-forward forecasts of football, internationals, the NFL, the NBA and the AUDL, beside the
market's and penaltyblog's, and the cost of many teams. Name some parts to run only those."""

import json
import logging
import subprocess
import sys
from functools import cache
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.linalg  # noqa: F401 (its BLAS must be loaded before threads are limited)
from common import DATA, print_table, timed
from many_teams import ROUNDS, SHAPES
from threadpoolctl import threadpool_limits

from sportsbayes.data_io import read_matches, season_order
from sportsbayes.diagnostics import betting_record, match_scores, score_forecasts
from sportsbayes.models import DynamicRatings
from sportsbayes.models.goals.prices import HANDICAP, RESULT, TOTAL
from sportsbayes.workflows import backtest

MORE = DATA / "matches/more"
LEAGUES = ["E0", "E1", "D1", "SP1", "I1", "SC0"]
PEER_LEAGUES = ["E0", "D1"]
START, END = pd.Timestamp("2012-07-01"), pd.Timestamp("2025-07-01")
CHANCES = ["p_home", "p_draw", "p_away"]
SPECS = {
    "goals": DynamicRatings(evidence=("goals",)),
    "goals and shots": DynamicRatings(evidence=("goals", "shots")),
    "goals, shots and earlier prices": DynamicRatings(),
}
PEER = "penaltyblog Dixon-Coles"


def files(league):
    return sorted((DATA / "matches").glob(f"**/football-data/{league}_*.csv"))


@cache
def results(league):
    matches = read_matches(files(league))
    return matches[matches["date"] < END]


def has_prices(forecasts, league, headings):
    """Whether each forecast's row of the original files has all of these."""
    wanted = ["Date", "HomeTeam", *headings]
    read = {"usecols": wanted.__contains__, "encoding": "latin1"}
    recent = (file for file in files(league) if "12" <= file.stem[-4:-2] < "90")
    rows = pd.concat(pd.read_csv(file, **read) for file in recent).dropna(subset=wanted)
    dates = pd.to_datetime(rows["Date"], dayfirst=True, format="mixed")
    priced = set(zip(dates, rows["HomeTeam"], strict=True))
    keys = zip(forecasts["date"].dt.normalize(), forecasts["home"], strict=True)
    return np.array([key in priced for key in keys])


def row(work, scores, rival=""):
    mean = f"{np.mean(scores):.5f} ± {pd.Series(scores).sem():.4f}"
    return {"Work": work, "Matches": f"{len(scores):,}", "Score": mean, "Beside": rival}


def rps(forecasts, chances=None):
    theirs = {} if chances is None else dict(zip(CHANCES, chances.T, strict=True))
    return match_scores(forecasts.assign(**theirs))["rps"]


def winner_loss(forecasts, chances=None):
    """The log loss on the winner of each game that has one, given that it has."""
    home, _, away = (forecasts[CHANCES].to_numpy() if chances is None else chances).T
    margin = (forecasts["home_score"] - forecasts["away_score"]).to_numpy()
    decided = (margin != 0) & (forecasts["status"] != "forfeit").to_numpy()
    return -np.log(np.where(margin > 0, home, away) / (home + away))[decided]


def football():
    tables = {league: backtest(DynamicRatings(), results(league), START) for league in LEAGUES}
    priced, totals = (
        pd.concat(table[has_prices(table, league, headings)] for league, table in tables.items())
        for headings in (["PSH", "PSCH"], ["PSH", "PSCH", "P>2.5", "PC>2.5"])
    )
    over = (totals["home_score"] + totals["away_score"] > 2.5).to_numpy()

    def over_loss(chance):
        return -np.log(np.where(over, chance, 1 - chance))

    early, late = (np.nanmean(over_loss(m.implied(totals)[:, 0])) for m in (TOTAL.early, TOTAL))
    first = row(
        "Over 2.5, log loss",
        over_loss(totals["p_over"]),
        f"Pinnacle {early:.4f} early, {late:.4f} closing",
    )
    early, late = (rps(priced, market.implied(priced)).mean() for market in (RESULT.early, RESULT))
    rival = f"Pinnacle {early:.5f} early, {late:.5f} closing"
    print_table([first, row("Results, RPS", rps(priced), rival)])
    print("Backing each edge over 2% at the early prices.\n")
    print_table(
        [
            {
                "Market": bets["market"],
                "Bets": f"{bets['bets']:,}",
                "Claimed": f"{bets['claimed']:+.1%}",
                "Return": f"{bets['return']:+.1%} ± {bets['return_se']:.1%}",
                "Closing-line value": f"{bets['clv']:+.1%} ± {bets['clv_se']:.1%}",
            }
            for bets in betting_record(totals).to_dict("records")
        ]
    )


def internationals():
    forecasts = backtest(DynamicRatings(), MORE / "international_results.csv", "2010-01-01")
    print_table([row("Internationals from 2010, RPS", rps(forecasts))])


def with_quarterbacks(games):
    """Add what is known before a game of each side's starting quarterback.

    `stand_in` is the share of the team's last four games that someone else started. `starts` is
    the log of his earlier starts anywhere, which fade over 500 days, beside the rival's.
    """
    teams = games[["home", "away"]].to_numpy().ravel()
    passers = pd.Series(games[["home_qb_id", "away_qb_id"]].to_numpy().ravel())
    others = [passers.groupby(teams).shift(lag).fillna(passers) != passers for lag in (1, 2, 3, 4)]
    latest, starts = {}, []
    for passer, date in zip(passers, games["date"].repeat(2), strict=True):
        count, then = latest.get(passer, (0, date))
        starts.append(count * np.exp(-(date - then).days / 500))
        latest[passer] = starts[-1] + 1, date
    starts = np.log1p(starts).reshape(-1, 2)
    games = games.copy()
    games[["home_stand_in", "away_stand_in"]] = np.mean(others, axis=0).reshape(-1, 2)
    games[["home_starts", "away_starts"]] = starts - starts.mean(axis=1, keepdims=True)
    return games


def nfl():
    path, start = MORE / "nflverse_games.csv", "2010-07-01"
    plain = backtest(DynamicRatings(), path, start)
    market = np.nanmean(winner_loss(plain, RESULT.implied(plain)))
    games = with_quarterbacks(read_matches(path, keep=["qb_id"]).sort_values("date", kind="stable"))
    informed = backtest(DynamicRatings(covariates=("stand_in", "starts", "rest")), games, start)
    print_table(
        [
            row(
                "NFL from 2010, winner's log loss", winner_loss(plain), f"closing line {market:.4f}"
            ),
            row("with the quarterbacks and rest", winner_loss(informed)),
        ]
    )
    expected = plain["home_mean"] - plain["away_mean"]
    margin = plain["home_score"] - plain["away_score"]
    at_three = plain[plain["handicap_line"].abs() == 3]
    pushes = (margin + plain["handicap_line"] == 0)[at_three.index].mean()
    foreseen = 1 - at_three[list(HANDICAP.chances)].sum(axis=1).mean()
    print(
        f"Margins were {margin @ expected / (expected @ expected):.3f} of those expected. "
        f"At a line of 3, {pushes:.1%} of stakes came back, against {foreseen:.1%} forecast.\n"
    )


def nba():
    games = read_matches(MORE / "nba_api_games.csv")
    games = games[games["date"] < "2022-07-01"]
    specs = {
        "NBA 2016/17-2021/22, daily, winner's log loss": DynamicRatings(),
        "with rest": DynamicRatings(covariates=("rest",)),
    }
    runs = {name: backtest(spec, games, "2016-07-01", every="day") for name, spec in specs.items()}
    print_table([row(name, winner_loss(forecasts)) for name, forecasts in runs.items()])


def ultimate():
    games = backtest(DynamicRatings(), DATA / "matches/audl/audl_2012_2019_games.csv", "2014-01-01")
    print_table([row("AUDL 2014-2019, winner's log loss", winner_loss(games))])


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


def league_backtests(league, matches):
    """Each forecaster's table on the matches that all can forecast, and its CPU time."""
    runs = {PEER: timed(lambda: penaltyblog_backtest(matches))}
    for name, spec in SPECS.items():
        runs[name] = timed(lambda spec=spec: backtest(spec, matches, START))
    ours = runs["goals"].result
    scored = runs[PEER].result["p_home"].notna() & has_prices(ours, league, ["PSCH"])
    tables = {name: ours.assign(**run.result[CHANCES])[scored] for name, run in runs.items()}
    return tables, {name: run.cpu for name, run in runs.items()}


def peer():
    print(f"penaltyblog {version('penaltyblog')}\n")
    backtest(DynamicRatings(), files("E0")[0], "2000-09-01")  # So that no compiling is timed.
    runs = {league: league_backtests(league, results(league)) for league in PEER_LEAGUES}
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


def seasons():
    rows = []
    for name, spec in SPECS.items():
        runs = [
            simulate_from_half_way(spec, matches, season)
            for matches in map(results, PEER_LEAGUES)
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


def many_teams(*arguments):
    """The CPU-seconds of each step of `many_teams.py`, in a new process."""
    command = [sys.executable, Path(__file__).with_name("many_teams.py"), *map(str, arguments)]
    return json.loads(subprocess.check_output(command))


def scaling():
    many_teams("open", 402)  # So that no compiling is timed.
    many_teams("open", 20)
    rows = []
    for shape in SHAPES:
        for teams in (350, 1400, 5000):
            spent = many_teams(shape, teams)
            megabytes, spent["all"] = spent.pop("MB"), sum(spent.values())
            seconds = {name: f"{cpu:.1f}" for name, cpu in spent.items()}
            rows.append({"Shape": shape, "Teams": f"{teams:,}", **seconds, "MB": megabytes})
    print(f"CPU-seconds in a new process, for one season of {ROUNDS} rounds.\n")
    print_table(rows)


if __name__ == "__main__":
    logging.getLogger("sportsbayes").setLevel(logging.ERROR)
    parts = (ultimate, football, internationals, nfl, nba, peer, seasons, scaling)
    with threadpool_limits(1):
        for part in parts:
            if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
                part()
