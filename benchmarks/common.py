"""What the benchmarks share: finding real data, timing, the nutpie peer and printing tables."""

import os
import time
from pathlib import Path
from typing import NamedTuple

import arviz as az

DATA = Path(os.environ.get("SPORTSBAYES_DATA", Path(__file__).parents[2] / "shared/data"))


class Timed(NamedTuple):
    result: object
    wall: float
    cpu: float


def timed(job):
    """Run `job()`. CPU time counts every thread and every finished child process."""

    def cpu():
        times = os.times()
        return time.process_time() + times.children_user + times.children_system

    wall_start, cpu_start = time.perf_counter(), cpu()
    result = job()
    return Timed(result, time.perf_counter() - wall_start, cpu() - cpu_start)


def least_bulk_ess(idata, names):
    ess = az.ess(idata, var_names=names, method="bulk")
    return min(float(ess[name].min()) for name in names)


def nutpie_sampler(model):
    """Compile `model`, and return a function of the seed that only samples."""
    import nutpie

    compiled = nutpie.compile_pymc_model(model)

    def sample(seed, **options):
        return nutpie.sample(compiled, chains=4, cores=1, seed=seed, progress_bar=False, **options)

    return sample


def print_table(rows):
    """Print dicts with the same keys as a Markdown table."""
    lines = [list(rows[0]), ["---"] * len(rows[0]), *(row.values() for row in rows)]
    print("\n".join(f"| {' | '.join(map(str, line))} |" for line in lines), end="\n\n")
