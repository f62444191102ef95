"""What it costs to change a model: a hook beside nutpie, and a covariate beside the stock model.

python benchmarks/changed.py [hook] [covariates]
"""

import statistics
import sys

import numpy as np
import pymc as pm
from common import DATA, least_bulk_ess, nutpie_sampler, print_table, timed
from threadpoolctl import threadpool_limits

from sportsbayes.data_io import read_matches, read_putts
from sportsbayes.models import CompositePoisson, SpatialPutting


class Grainy(SpatialPutting):
    def log_rate(self, putts):
        return super().log_rate(putts) + pm.Normal("against", 0, 1) * putts["grain"].to_numpy()


def six_holes():
    """No file records grain, so it is taken to run along the x axis."""
    putts = read_putts(DATA / "golf/honda_classic_2016_r4.csv").query("hole <= 6")
    return putts.assign(grain=np.cos(np.arctan2(putts["y"], putts["x"]))).reset_index(drop=True)


def speed(sample, names, seeds):
    """The median of the least bulk ESS per CPU-second, and of the CPU-seconds."""
    runs = [timed(lambda seed=seed: sample(seed)) for seed in seeds]
    speeds = [least_bulk_ess(run.result, names) / run.cpu for run in runs]
    return statistics.median(speeds), statistics.median(run.cpu for run in runs)


def ours(spec, data, seeds):
    warm = spec.fit(data, seed=0, draws=10, tune=10, cores=1)
    return speed(lambda seed: spec.fit(data, seed=seed, cores=1).idata, warm.reported, seeds)


def hook():
    putts = six_holes()
    names = Grainy().fit(putts, seed=0, draws=10, tune=10, cores=1).reported
    peer = nutpie_sampler(Grainy().build(putts, "nuts"))
    results = {
        "ours, with NUTS for `against`": ours(Grainy(), putts, range(3)),
        "ours, `grain` as a covariate": ours(SpatialPutting(covariates="grain"), putts, range(3)),
        "nutpie": speed(peer, names, [0]),
    }
    print_table(
        [
            {
                "Sampler": name,
                "ESS per CPU-s": f"{rate:,.1f}",
                "Times nutpie": f"{rate / results['nutpie'][0]:.1f}",
                "CPU-s": f"{cpu:.1f}",
            }
            for name, (rate, cpu) in results.items()
        ]
    )


def covariates():
    season = read_matches(DATA / "matches/football-data/E0_2324.csv")
    season["weekend"] = season["date"].dt.day_of_week >= 5
    rows = []
    for name, kind, data, column in [
        ("Six holes", SpatialPutting, six_holes(), "grain"),
        ("A football season", CompositePoisson, season, "weekend"),
    ]:
        stock, added = (ours(spec, data, range(7)) for spec in (kind(), kind(covariates=column)))
        rows.append(
            {
                "Data": name,
                "Stock ESS per CPU-s": f"{stock[0]:,.0f}",
                "With a covariate": f"{added[0]:,.0f}",
                "Extra CPU": f"{added[1] / stock[1] - 1:+.0%}",
            }
        )
    print_table(rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (hook, covariates)}
    with threadpool_limits(1):
        for name in sys.argv[1:] or parts:
            parts[name]()
