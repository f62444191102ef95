"""`PlayerRatings` on PGA Tour rounds: its time, its forecasts, and its speed against nutpie.

python benchmarks/players.py [--peer]
"""

import argparse
import logging

import numpy as np
import pandas as pd
from common import DATA, least_bulk_ess, nutpie_sampler, peak_megabytes, print_table, timed

from sportsbayes import diagnostics
from sportsbayes.data_io import read_rounds
from sportsbayes.models import PlayerRatings, simulate_rounds
from sportsbayes.workflows import backtest

SCORES = DATA / "golf/round_scores_2018_2022.csv"
EVENT = ["tournament", "date"]
# The model's form was chosen on the events before these.
START = "2021-01-01"


def sizes(rounds):
    for share in (0.25, 0.5, 1):
        table = rounds[rounds["date"] <= rounds["date"].quantile(share)]
        fit, wall, cpu = timed(lambda table=table: PlayerRatings().fit(table, seed=1))
        yield {
            "Rounds": f"{len(table):,}",
            "Fit, s": round(wall, 1),
            "Fit, CPU s": round(cpu, 1),
            "Least ESS": round(fit.min_ess),
            "Converged": fit.converged,
        }


def tournaments(rounds):
    """Scored by the source's own finishing order, which settles ties and play-offs."""
    forecasts, _, cpu = timed(lambda: backtest(PlayerRatings(), rounds, START, seed=1))
    places = pd.read_csv(SCORES, parse_dates=["date"]).groupby([*EVENT, "player"])["finish"].first()
    forecasts = forecasts.assign(position=forecasts.join(places, on=places.index.names)["finish"])
    forecasts["tied"] = 1
    print(f"The backtest from {START} took {cpu:.1f} CPU s. Peak memory: {peak_megabytes()} MB.\n")
    print_table(diagnostics.score_tournaments(forecasts).round(4).to_dict("records"))
    print_table(diagnostics.tournament_calibration(forecasts).round(3).to_dict("records"))


def next_events():
    gains = read_rounds(DATA / "golf/strokes_gained_by_event.csv")
    start = gains.drop_duplicates(EVENT)["date"].sort_values().iloc[25]
    for category in ("sg_putt", "sg_arg", "sg_app", "sg_ott"):
        scores = diagnostics.score_tournaments(
            backtest(PlayerRatings(category), gains, start, seed=1)
        )
        yield {"Category": category, "Events": scores["events"][0], "R^2": scores["r2"][0].round(3)}


def against_nutpie(season):
    """Least bulk ESS a CPU second, over the reported variables. Compiling is left out."""
    ours, _, cpu = timed(lambda: PlayerRatings().fit(season, seed=1))
    sample = nutpie_sampler(ours.model)
    theirs, _, their_cpu = timed(lambda: sample(1, draws=500, tune=400, save_warmup=False))
    rates = []
    for name, idata, seconds in (("Ours", ours.idata, cpu), ("nutpie", theirs, their_cpu)):
        ess = least_bulk_ess(idata, ours.reported)
        rates.append(ess / seconds)
        gap = idata["posterior"]["skill"].mean(("chain", "draw")) - ours.draws("skill").mean(axis=0)
        yield {
            "Sampler": name,
            "Rounds": f"{len(season):,}",
            "CPU s": round(seconds, 1),
            "Least ESS": round(ess),
            "Ours is faster by": round(rates[0] / rates[-1], 1),
            "RMS gap in skill": round(float(np.sqrt((gap**2).mean())), 3),
        }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", action="store_true", help="Time nutpie alone, for some minutes.")
    peer = parser.parse_args().peer
    logging.disable(logging.WARNING)
    PlayerRatings().fit(simulate_rounds(seed=1), seed=1)
    rounds = read_rounds(SCORES)
    if peer:
        print_table(list(against_nutpie(rounds[rounds["date"].dt.year == 2019])))
        return
    print_table(list(sizes(rounds)))
    tournaments(rounds)
    print_table(list(next_events()))


if __name__ == "__main__":
    main()
