"""What the benchmarks share: finding real data, timing, the nutpie peer and printing tables."""

import os
import re
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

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


def peak_megabytes():
    """This process's peak memory, on Linux. `getrusage` would count its parent's too."""
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) // 1024


def least_bulk_ess(idata, names):
    import arviz as az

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


class Command(NamedTuple):
    status: int
    wall: float
    cpu: float
    megabytes: float


# Linux counts a parent's memory in its child's peak, so each run starts from this small process.
_MEASURED = """
import os, subprocess, sys
process = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
_, status, usage = os.wait4(process.pid, 0)
print(os.waitstatus_to_exitcode(status), usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
"""
_MEGABYTE = 2**20 if sys.platform == "darwin" else 2**10


def run_command(*arguments, python=sys.executable, **environment):
    """Run `sportsbayes` in a new process. The memory is that of its largest process."""
    command = [python, "-m", "sportsbayes.cli", *map(str, arguments)]
    start = time.perf_counter()
    said = subprocess.check_output(
        [sys.executable, "-c", _MEASURED, *command], env=os.environ | environment, text=True
    )
    status, cpu, peak = map(float, said.split())
    return Command(int(status), time.perf_counter() - start, cpu, peak / _MEGABYTE)
