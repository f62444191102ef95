"""The putting sampler against nutpie on one green, and its cost as greens are added.

python benchmarks/putting.py [greens] [tournaments] [scaling]
"""

import statistics
import sys
import tempfile
from pathlib import Path

import pymc as pm
import pytensor.tensor as pt
from common import DATA, least_bulk_ess, nutpie_sampler, print_table, run_command, timed
from threadpoolctl import threadpool_limits

from sportsbayes.data_io import read_putts
from sportsbayes.models import SpatialPutting, TruncatedPoisson, simulate_putts
from sportsbayes.models.putting.covariance import JITTER
from sportsbayes.models.putting.declaration import curve_at

FILES = [
    "tour_championship_2011_strokes.txt",
    "honda_classic_2016_r4.csv",
    "shriners_open_2013.csv",
]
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
        mean = curve_at(THESIS.curve, design.feet, 1 + beta[design.term("beta").loading.member[0]])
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
    with tempfile.TemporaryDirectory() as out:
        command = run_command("putting", DATA / "golf" / name, "--out", out, "--seed", 1)
        saved = (Path(out) / "fit.nc").stat().st_size
    return {
        "File": name,
        "Putts": f"{len(putts):,}",
        "Fit (s)": f"{wall:.1f}",
        "CPU-s": f"{cpu:.1f}",
        "R-hat": f"{fit.max_rhat:.3f}",
        "Least ESS": f"{fit.min_ess:.0f}",
        "File to report (s)": f"{command.wall:.1f}",
        "Peak MB": round(command.megabytes),
        "Saved MB": round(saved / 1e6),
    }


def greens():
    first = [
        read_putts(DATA / "golf" / name).query("hole == 7 and round == round.min()")
        for name in FILES[1:]
    ]
    with threadpool_limits(1):
        print_table([row for green in first for row in one_green(green.reset_index(drop=True))])


def tournaments():
    print_table([tournament(name) for name in FILES])


def scaling():
    print_table([by_greens(rounds) for rounds in (1, 4, 16)])


if __name__ == "__main__":
    SpatialPutting().fit(simulate_putts(10, 1, 2), draws=10).strokes_gained()
    parts = {part.__name__: part for part in (greens, tournaments, scaling)}
    for name in sys.argv[1:] or parts:
        parts[name]()
