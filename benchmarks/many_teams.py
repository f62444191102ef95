"""A dynamic fit of many teams and its answers, in this process: `many_teams.py SHAPE TEAMS`.

`forecasts.py scaling` runs it. It prints the CPU-seconds of each step as JSON.
"""

import json
import logging
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from sportsbayes.models import DynamicRatings

ROUNDS, LEAGUE_TEAMS = 30, 20
SHAPES = {
    "open": "any team meets any other",
    "conferences": "conferences of 20, with a fifth of the rounds between them",
    "leagues": "leagues of 20 that never meet",
}


def season(shape, teams, seed=0):
    """A round a week for every team, with Poisson scores."""
    rng = np.random.default_rng(seed)
    league = np.arange(teams) // LEAGUE_TEAMS
    power = rng.normal(0, 0.2, teams) + rng.normal(0, 0.2, teams)[league]
    rounds = []
    for week in range(ROUNDS):
        within = shape == "leagues" or (shape == "conferences" and week % 5)
        rounds.append(np.argsort(rng.random(teams) + league * bool(within)))
    pairs = np.reshape(rounds, (-1, 2))
    table = pd.DataFrame(np.char.add("Team ", pairs.astype(str)), columns=["home", "away"])
    gaps = power[pairs] - power[pairs[:, ::-1]] + [0.12, -0.12]
    table[["home_score", "away_score"]] = rng.poisson(1.3 * np.exp(gaps))
    weeks = table.index // (teams // 2)
    table["date"] = pd.Timestamp("2021-08-07") + pd.to_timedelta(7 * weeks, "D")
    if shape == "leagues":
        table["competition"] = np.char.add("League ", league[pairs[:, 0]].astype(str))
    return table


def write_report(fit, folder):
    from sportsbayes.diagnostics import write_report

    write_report(fit, folder / "report.html")


def main(shape, teams, *extras):
    logging.getLogger("sportsbayes").setLevel(logging.ERROR)
    matches = season(shape, int(teams))
    fit = DynamicRatings().fit(matches, seed=1)
    assert fit.converged
    spent = {"start and fit": time.process_time()}
    with tempfile.TemporaryDirectory() as folder:
        steps = {
            "ratings": fit.ratings,
            "history": fit.history,
            "predict": lambda: fit.predict(matches[-int(teams) // 2 :][["home", "away"]]),
            "save": lambda: fit.save(Path(folder, "fit.nc")),
            "report": lambda: write_report(fit, Path(folder)),
        }
        for name, step in steps.items():
            if name != "report" or name in extras:
                start = time.process_time()
                step()
                spent[name] = time.process_time() - start
    from common import peak_megabytes

    print(json.dumps(spent | {"MB": peak_megabytes()}))


if __name__ == "__main__":
    main(*sys.argv[1:])
