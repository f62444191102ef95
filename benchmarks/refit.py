"""A season of simulated tournaments through `sportsbayes refit`: time, memory and a rerun.

python benchmarks/refit.py [--tournaments 40] [--players 30] [--rounds 4]
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from common import print_table

from sportsbayes.models import simulate_putts

# Linux counts a parent's memory in its child's peak, so each run starts from this small process.
MEASURED = """
import os, subprocess, sys
process = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
_, status, usage = os.wait4(process.pid, 0)
print(os.waitstatus_to_exitcode(status), usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
"""
KILOBYTES = 1024 if sys.platform == "darwin" else 1


def refit(name, folder, out, jobs):
    command = [sys.executable, "-m", "sportsbayes.cli", "refit", folder, "--out", out, "-j", jobs]
    start = time.perf_counter()
    said = subprocess.check_output([sys.executable, "-c", MEASURED, *map(str, command)], text=True)
    wall = time.perf_counter() - start
    status, cpu, peak = map(float, said.split())
    return {
        "Run": name,
        "Tournaments": len(list(folder.iterdir())),
        "Jobs": jobs,
        "Exit status": int(status),
        "Seconds": round(wall, 2),
        "CPU seconds": round(cpu, 1),
        "Largest process, MB": round(peak / KILOBYTES / 1024),
    }


def season(folder, tournaments, players, rounds):
    folder.mkdir()
    for number in range(1, tournaments + 1):
        putts = simulate_putts(players, rounds, tournament=f"Open {number:02d}", seed=number)
        putts.to_csv(folder / f"{number:02d}.csv", index=False)
    return folder


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {"tournaments": 40, "players": 30, "rounds": 4}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    size = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        one, few, whole = (
            season(root / label, count, size.players, size.rounds)
            for label, count in {"one": 1, "few": 4, "whole": size.tournaments}.items()
        )
        refit("Compiling", one, root / "compiled", 1)
        rows = [
            refit("A few", few, root / "few-fits", 1),
            serial := refit("The season", whole, root / "serial", 1),
            parallel := refit("The season", whole, root / "parallel", 2),
            refit("Nothing new", whole, root / "parallel", 2),
        ]
    print(f"Each tournament has {size.players} players and {size.rounds} rounds.\n")
    print_table(rows)
    print(f"Two jobs are {serial['Seconds'] / parallel['Seconds']:.2f} times as fast as one.")


if __name__ == "__main__":
    main()
