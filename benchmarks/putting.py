"""The putting sampler against nutpie on one green, and its cost as greens are added.

python benchmarks/putting.py
"""

import statistics

import pymc as pm
import pytensor.tensor as pt
from common import DATA, least_bulk_ess, nutpie_sampler, print_table, timed

from sportsbayes.data_io import read_putts
from sportsbayes.models import SpatialPutting, TruncatedPoisson, simulate_putts
from sportsbayes.models.putting.covariance import JITTER
from sportsbayes.models.putting.declaration import curve_at

NAMES = ["beta", "sigma", "delta"]
SEEDS = range(3)
THESIS = SpatialPutting.yousefi()


def lean_model(green, centred=False):
    """The thesis's model written for one green alone, which spares nutpie our batching."""
    design = THESIS.design(green)
    squared_gaps = ((design.xy[:, None] - design.xy) ** 2).sum(axis=-1)
    with pm.Model() as model:
        beta = pm.Normal("beta", 0, THESIS.sigma_beta, shape=design.slices)
        sigma, delta = THESIS.sigma.declare("sigma"), THESIS.delta.declare("delta")
        correlation = pt.exp(-(delta**2) * squared_gaps) + JITTER * pt.eye(len(green))
        factor = sigma * pt.linalg.cholesky(correlation)
        if centred:
            field = pm.MvNormal("field", 0, chol=factor)
        else:
            field = factor @ pm.Normal("field_z", shape=len(green))
        mean = curve_at(THESIS, design.feet, 1 + beta[design.directions.slice[0]])
        TruncatedPoisson("extra_putts", pt.exp(mean + field), upper=2, observed=design.count)
    return model


def measure(sample, seeds=SEEDS):
    """The median least bulk ESS per CPU-second, and the median wait."""
    runs = [timed(lambda seed=seed: sample(seed)) for seed in seeds]
    speeds = [least_bulk_ess(run.result, NAMES) / run.cpu for run in runs]
    return statistics.median(speeds), statistics.median(run.wall for run in runs)


def one_green(green):
    THESIS.fit(green, seed=0)
    results = {
        "ours, default": measure(lambda seed: THESIS.fit(green, seed=seed).idata),
        "ours, 4 x 20,000": measure(lambda seed: THESIS.fit(green, seed=seed, draws=20_000).idata),
    }
    peers = {
        "nutpie, non-centred": measure(nutpie_sampler(lean_model(green))),
        "nutpie, as `build` declares it": measure(nutpie_sampler(THESIS.build(green, "nuts"))),
    }
    centred = nutpie_sampler(lean_model(green, centred=True))
    peers["nutpie, centred, 4 x 100"] = measure(
        lambda seed: centred(seed, draws=100, tune=100), [0]
    )
    best = max(speed for speed, _ in peers.values())
    return [
        {
            "Putts": len(green),
            "Sampler": name,
            "ESS per CPU-s": f"{speed:,.1f}",
            "Times the best nutpie": f"{speed / best:.2f}",
            "Wait (s)": f"{wait:.2f}",
        }
        for name, (speed, wait) in (results | peers).items()
    ]


def by_greens(rounds):
    putts = simulate_putts(players=100, rounds=rounds, seed=rounds)
    run = timed(lambda: SpatialPutting().fit(putts, seed=1, draws=500, cores=1))
    greens = 18 * rounds
    return {
        "Greens": greens,
        "CPU-s": f"{run.cpu:.1f}",
        "CPU-ms a green": f"{1000 * run.cpu / greens:.0f}",
    }


def tournament(name):
    putts = read_putts(DATA / "golf" / name)
    fit, wall, cpu = timed(lambda: SpatialPutting().fit(putts, seed=1))
    return {
        "File": name,
        "Putts": f"{len(putts):,}",
        "Wait (s)": f"{wall:.1f}",
        "CPU-s": f"{cpu:.1f}",
        "R-hat": f"{fit.max_rhat:.3f}",
        "Least ESS": f"{fit.min_ess:.0f}",
    }


if __name__ == "__main__":
    files = ["honda_classic_2016_r4.csv", "shriners_open_2013.csv"]
    greens = [
        read_putts(DATA / "golf" / name).query("hole == 7 and round == round.min()")
        for name in files
    ]
    print_table([row for green in greens for row in one_green(green.reset_index(drop=True))])
    print_table([tournament(name) for name in ["tour_championship_2011_strokes.txt", *files]])
    print_table([by_greens(rounds) for rounds in (1, 4, 16)])
