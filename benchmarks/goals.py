"""The static goals models: speed beside nutpie and penaltyblog, scaling, and their accuracy.

python benchmarks/goals.py [speed] [scaling] [seasons] [accuracy]
"""

import logging
import sys
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stdout
from multiprocessing import get_context

import arviz as az
import numpy as np
import pandas as pd
from common import DATA, least_bulk_ess, nutpie_sampler, peak_megabytes, print_table, timed
from threadpoolctl import threadpool_limits

from sportsbayes.data_io import read_matches
from sportsbayes.models import CompositePoisson, SimplifiedPoisson, season_totals, simulate_matches

MATCHES = DATA / "matches"
SEEDS = range(1, 6)


def efficiency(sample, names, seeds=SEEDS):
    """Medians over seeds, after one call to warm up."""
    sample(0)
    runs = [timed(lambda seed=seed: sample(seed)) for seed in seeds]
    bulk = np.array([least_bulk_ess(run.result, names) for run in runs])
    tail = [az.ess(run.result, var_names=names, method="tail") for run in runs]
    tail = np.array([min(float(ess[name].min()) for name in names) for ess in tail])
    cpu = np.array([run.cpu for run in runs])
    return {"cpu": np.median(cpu), "bulk": np.median(bulk / cpu), "tail": np.median(tail / cpu)}


def penaltyblog_efficiency(matches):
    """By its own estimate of ESS, from one run at its defaults."""
    from penaltyblog.models import BayesianGoalModel

    goals = (matches[side].to_numpy(int).copy() for side in ("home_score", "away_score"))
    model = BayesianGoalModel(*goals, *(matches[side].tolist() for side in ("home", "away")))
    cpu = timed(model.fit).cpu
    with redirect_stdout(sys.stderr):
        ess = model.get_diagnostics()["ess"].min()
    return {"cpu": cpu, "bulk": ess / cpu, "tail": np.nan}


def compare_samplers(spec, matches):
    names = spec.design(matches).free
    # The simplified model has one parametrisation. For the composite, "nuts" is the better.
    peer = nutpie_sampler(spec.build(matches, "nuts"))

    def ours(**options):
        return lambda seed: spec.fit(matches, seed=seed, progress=False, **options).idata

    return {
        "default fit": efficiency(ours(), names),
        "draws=10000": efficiency(ours(draws=10_000), names),
        "classic": efficiency(ours(sampler="classic", draws=5000), names, SEEDS[:1]),
        "nutpie": efficiency(peer, names),
        "nutpie, 4000 draws": efficiency(lambda seed: peer(seed, draws=4000), names, SEEDS[:3]),
    }


def speed():
    """Least ESS per CPU-second around a warm fit. Peers' compile time is left out."""
    leagues = {
        "Premier League 2023/24": (CompositePoisson(), "football-data/E0_2324.csv"),
        "AUDL 2017": (SimplifiedPoisson(), "audl/audl_2017_games.csv"),
    }
    for league, (spec, file) in leagues.items():
        matches = read_matches(MATCHES / file)
        found = compare_samplers(spec, matches)
        best = max(each["bulk"] for name, each in found.items() if name.startswith("nutpie"))
        if isinstance(spec, CompositePoisson):
            found["penaltyblog"] = penaltyblog_efficiency(matches)
        print_table(
            [
                {
                    league: name,
                    "CPU s": f"{each['cpu']:.2f}",
                    "bulk ESS/s": f"{each['bulk']:,.0f}",
                    "tail ESS/s": f"{each['tail']:,.0f}".replace("nan", ""),
                    "bulk, times nutpie's best": f"{each['bulk'] / best:.1f}",
                }
                for name, each in found.items()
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
    parts = {part.__name__: part for part in (speed, scaling, seasons, accuracy)}
    with threadpool_limits(1):
        for name in sys.argv[1:] or parts:
            parts[name]()
