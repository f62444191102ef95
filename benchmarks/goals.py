"""The static goals models: speed beside nutpie and penaltyblog, scaling, and their accuracy.

python benchmarks/goals.py [speed] [scaling] [seasons] [backtests] [accuracy]
"""

import logging
import sys
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stdout
from functools import partial
from itertools import product
from multiprocessing import get_context

import arviz as az
import numpy as np
import pandas as pd
from common import DATA, nutpie_sampler, peak_megabytes, print_table, timed
from threadpoolctl import threadpool_limits

from sportsbayes.data_io import read_matches
from sportsbayes.models import CompositePoisson, SimplifiedPoisson, season_totals, simulate_matches
from sportsbayes.workflows import backtest

MATCHES = DATA / "matches"
SEEDS = range(1, 6)


def least_ess(idata, names, method):
    ess = az.ess(idata, var_names=names, method=method)
    return min(float(ess[name].min()) for name in names)


def efficiencies(samplers, names):
    """Medians over seeds, after a call to warm up. Samplers take turns, so share any slow spell."""
    for sample in samplers.values():
        sample(0)
    rows = []
    for seed, (name, sample) in product(SEEDS, samplers.items()):
        run = timed(partial(sample, seed))
        bulk, tail = (least_ess(run.result, names, kind) / run.cpu for kind in ("bulk", "tail"))
        rows.append((name, run.cpu, bulk, tail, min(bulk, tail)))
    runs = pd.DataFrame(rows, columns=["sampler", "cpu", "bulk", "tail", "lesser"])
    return runs.groupby("sampler", sort=False).median()


def penaltyblog_efficiency(matches):
    """By its own estimate of ESS, from one run at its defaults."""
    from penaltyblog.models import BayesianGoalModel

    goals = (matches[side].to_numpy(int).copy() for side in ("home_score", "away_score"))
    model = BayesianGoalModel(*goals, *(matches[side].tolist() for side in ("home", "away")))
    cpu = timed(model.fit).cpu
    with redirect_stdout(sys.stderr):
        ess = model.get_diagnostics()["ess"].min()
    return {"cpu": cpu, "bulk": ess / cpu, "lesser": ess / cpu}


def compare_samplers(spec, matches):
    names = spec.design(matches).free
    # The simplified model has one parametrisation. For the composite, "nuts" is the better.
    peer = nutpie_sampler(spec.build(matches, "nuts"))

    def ours(seed, **options):
        return spec.fit(matches, seed=seed, progress=False, **options).idata

    samplers = {
        "default fit": ours,
        "draws=10000": partial(ours, draws=10_000),
        "classic": partial(ours, sampler="classic", draws=2000),
        "nutpie": peer,
        "nutpie, 4000 draws": partial(peer, draws=4000),
    }
    return efficiencies(samplers, names)


def speed():
    """The lesser of bulk and tail ESS per CPU-second. Peers' compile time is left out."""
    leagues = {
        "La Liga 2021/22": (CompositePoisson(), "more/football-data/SP1_2122.csv"),
        "AUDL 2016": (SimplifiedPoisson(), "audl/2016_audl_games.csv"),
    }
    for league, (spec, file) in leagues.items():
        matches = read_matches(MATCHES / file)
        found = compare_samplers(spec, matches)
        peers = found["lesser"].filter(like="nutpie")
        if isinstance(spec, CompositePoisson):
            found.loc["penaltyblog"] = penaltyblog_efficiency(matches)
        print_table(
            [
                {
                    league: name,
                    "CPU s": f"{each['cpu']:.2f}",
                    "bulk ESS/s": f"{each['bulk']:,.0f}",
                    "tail ESS/s": f"{each['tail']:,.0f}".replace("nan", ""),
                    "lesser, times nutpie's default": f"{each['lesser'] / peers['nutpie']:.1f}",
                    "times its best": f"{each['lesser'] / peers.max():.1f}",
                }
                for name, each in found.iterrows()
            ]
        )


def fit_large_league(size):
    league = simulate_matches(teams=300)[:size]
    CompositePoisson().fit(league[:10], draws=10)
    run = timed(lambda: CompositePoisson().fit(league, seed=1, progress=False))
    return {
        "matches among 300 teams": f"{size:,}",
        "CPU s": f"{run.cpu:.1f}",
        "wall s": f"{run.wall:.1f}",
        "peak MB": peak_megabytes(),
        "converged": run.result.converged,
    }


def scaling():
    """Default fits, each in a process of its own so that its peak memory is its own."""
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        print_table(list(pool.map(fit_large_league, (12_500, 25_000, 50_000))))


def seasons():
    """10,000 simulated seasons, and forecasts of the same fixtures."""
    rows = []
    for unplayed in (0.5, 0.97):
        fit = CompositePoisson().fit(simulate_matches(unplayed=unplayed), seed=1, progress=False)
        methods = ("simulate_season", "predict", "markets")
        times = {f"{name} s": f"{timed(getattr(fit, name)).cpu:.2f}" for name in methods}
        rows.append({"fixtures left": len(fit.predict()), **times})
    print_table(rows)


def backtests():
    """A season of weekly refits."""
    football = [MATCHES / f"football-data/E0_{season}.csv" for season in ("2122", "2223", "2324")]
    cases = {
        "Premier League 2023/24, after two seasons": (CompositePoisson(), football, "2023-08-01"),
        "AUDL 2017": (SimplifiedPoisson(), MATCHES / "audl/audl_2017_games.csv", "2017-04-12"),
    }
    rows = []
    for name, (spec, files, start) in cases.items():
        matches = read_matches(files)
        spec.fit(matches[:50], draws=10).predict(matches[:1])
        run = timed(partial(backtest, spec, matches, start, seed=1, progress=False))
        rows.append({"weekly backtest of": name, "CPU s": f"{run.cpu:.1f}"})
    print_table(rows)


def totals_coverage(divisions, leagues=150):
    """How often the 89% interval from a season's totals holds the true strength."""
    covered = []
    for seed in range(leagues):
        league = simulate_matches("ultimate", divisions=divisions, seed=seed)
        fit = SimplifiedPoisson().fit(season_totals(league), seed=seed, draws=250, progress=False)
        ratings = fit.ratings()
        truth = ratings["team"].map(league.attrs["strength"])
        covered.append(truth.between(ratings["lower"], ratings["upper"]).mean())
    return f"{np.mean(covered):.1%} of {24 * leagues:,} teams"


def accuracy():
    """Convergence of default fits on every season, and the coverage of intervals from totals."""
    verdicts = []
    for file in sorted((MATCHES / "football-data").glob("*.csv")):
        fit = CompositePoisson().fit(file, seed=1, progress=False)
        verdicts.append((fit.converged, fit.max_rhat, fit.min_ess))
    converged, rhat, ess = pd.DataFrame(verdicts).T.to_numpy()
    found = {
        "football seasons that converge": f"{converged.sum()} of {len(converged)}",
        "their worst R-hat and ESS": f"{rhat.max():.4f}, {ess.min():,.0f}",
        "coverage from totals, four divisions": totals_coverage(4),
        "coverage from totals, one division": totals_coverage(1),
    }
    print_table([{"check": name, "result": result} for name, result in found.items()])


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    parts = {part.__name__: part for part in (speed, scaling, seasons, backtests, accuracy)}
    with threadpool_limits(1):
        for name in sys.argv[1:] or parts:
            parts[name]()
