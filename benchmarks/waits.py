"""The commands' costs in new processes, beside those of another release in the same run.

python benchmarks/waits.py OTHER_ENV/bin/python [small] [demo]

The other release is always timed with its report.
"""

import statistics
import sys
import tempfile
from pathlib import Path

from common import DATA, print_table, run_command

FOOTBALL = DATA / "matches/football-data"
SMALL = {
    "goals": ["goals", FOOTBALL / "E0_2223.csv"],
    "forecast": ["forecast", FOOTBALL / "D1_2223.csv", FOOTBALL / "D1_2324.csv"],
    "putting": ["putting", DATA / "golf/shriners_open_2013.csv"],
}


def median_run(arguments, python, seeds, cold=False):
    """Over the seeds. Each run gets a new folder, and if `cold` an empty cache of kernels."""
    runs = []
    for seed in seeds:
        with tempfile.TemporaryDirectory() as scratch:
            caches = {"NUMBA_CACHE_DIR": scratch, "PYTENSOR_FLAGS": f"base_compiledir={scratch}"}
            whole = *arguments, "--seed", seed, "--out", Path(scratch) / "out"
            runs.append(run_command(*whole, python=python, **(caches if cold else {})))
        assert runs[-1].status == 0, (python, arguments, runs[-1])
    return type(runs[0])(*map(statistics.median, zip(*runs, strict=True)))


def row(name, ours, theirs):
    return {
        "Command": name,
        "CPU-s": f"{ours.cpu:.1f}",
        "Wait (s)": f"{ours.wall:.1f}",
        "Peak MB": round(ours.megabytes),
        "Theirs: CPU-s": f"{theirs.cpu:.1f}",
        "Theirs: wait (s)": f"{theirs.wall:.1f}",
        "Times as fast, in CPU": f"{theirs.cpu / ours.cpu:.2f}",
    }


def small(other):
    for name, arguments in SMALL.items():
        for python in (sys.executable, other):
            median_run(arguments, python, [0])  # Compiles.
        theirs = median_run(arguments, other, [1, 2, 3])
        for flags in ([], ["--no-report"]):
            ours = median_run([*arguments, *flags], sys.executable, [1, 2, 3])
            yield row(" ".join([name, *flags]), ours, theirs)


def demo(other):
    runs = (median_run(["demo"], python, [1], cold=True) for python in (sys.executable, other))
    yield row("demo, nothing compiled", *runs)


if __name__ == "__main__":
    other, *parts = sys.argv[1:]
    print_table([each for part in parts or ["small", "demo"] for each in globals()[part](other)])
