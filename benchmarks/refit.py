"""A season of simulated tournaments through `sportsbayes refit`: time, memory and a rerun.

python benchmarks/refit.py [--tournaments 40] [--players 20] [--rounds 1]
"""

import argparse
import tempfile
from pathlib import Path

from common import print_table, run_command

from sportsbayes.models import simulate_putts


def refit(name, folder, out, jobs):
    status, wall, cpu, megabytes = run_command("refit", folder, "--out", out, "--jobs", jobs)
    return {
        "Run": name,
        "Tournaments": len(list(folder.iterdir())),
        "Jobs": jobs,
        "Exit status": status,
        "Seconds": round(wall, 2),
        "CPU seconds": round(cpu, 1),
        "Largest process, MB": round(megabytes),
    }


def season(folder, tournaments, players, rounds):
    folder.mkdir()
    for number in range(1, tournaments + 1):
        putts = simulate_putts(players, rounds, tournament=f"Open {number:02d}", seed=number)
        putts.to_csv(folder / f"{number:02d}.csv", index=False)
    return folder


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {"tournaments": 40, "players": 20, "rounds": 1}.items():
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
