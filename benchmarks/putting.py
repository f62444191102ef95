"""The putting sampler against nutpie on one green, and the command from one tournament to a season.

python benchmarks/putting.py [greens] [tournaments] [season]
"""

import statistics
import sys
import tempfile
from pathlib import Path

import arviz as az
import pandas as pd
import pymc as pm
import pytensor.tensor as pt
from common import DATA, nutpie_sampler, print_table, run_command, timed
from threadpoolctl import threadpool_limits

from sportsbayes.data_io import read_putts
from sportsbayes.models import SpatialPutting, TruncatedPoisson, load, simulate_putts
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


def least_ess(idata):
    """Of bulk and tail, over the parameters."""
    sizes = [az.ess(idata, var_names=NAMES, method=method) for method in ("bulk", "tail")]
    return min(float(each[name].min()) for each in sizes for name in NAMES)


def measure(sample, seeds=SEEDS):
    """The median least ESS per CPU-second, and the median wait."""
    runs = [timed(lambda seed=seed: sample(seed)) for seed in seeds]
    speeds = [least_ess(run.result) / run.cpu for run in runs]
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


def command(name, path, *flags):
    """A row for `sportsbayes putting` on one file, in a new process."""
    with tempfile.TemporaryDirectory() as out:
        run = run_command("putting", path, "--out", out, "--seed", 1, *flags)
        saved = (Path(out) / "fit.nc").stat().st_size
        fit = load(Path(out) / "fit.nc")
    return {
        "Data": " ".join([name, *flags]),
        "Putts": f"{len(fit.data):,}",
        "CPU-s": f"{run.cpu:.1f}",
        "Wait (s)": f"{run.wall:.1f}",
        "R-hat": f"{fit.max_rhat:.3f}",
        "Least ESS": f"{fit.min_ess:,.0f}",
        "Peak MB": f"{run.megabytes:,.0f}",
        "Saved MB": round(saved / 1e6),
    }


def simulated(events):
    """Tournaments of 101 players and 7,272 putts."""
    tables = [simulate_putts(101, tournament=f"Open {k + 1}", seed=k) for k in range(events)]
    with tempfile.TemporaryDirectory() as folder:
        pd.concat(tables).to_csv(path := Path(folder) / "putts.csv", index=False)
        return command(f"{events} simulated", path)


def greens():
    first = [
        read_putts(DATA / "golf" / name).query("hole == 7 and round == round.min()")
        for name in FILES[1:]
    ]
    with threadpool_limits(1):
        print_table([row for green in first for row in one_green(green.reset_index(drop=True))])


def tournaments():
    rows = [command(name, DATA / "golf" / name) for name in FILES]
    print_table([*rows, command(FILES[-1], DATA / "golf" / FILES[-1], "--no-report")])


def season():
    print_table([simulated(events) for events in (1, 10, 40)])


if __name__ == "__main__":
    SpatialPutting().fit(simulate_putts(10, 1, 2), draws=10).strokes_gained()
    parts = {part.__name__: part for part in (greens, tournaments, season)}
    for name in sys.argv[1:] or parts:
        parts[name]()
