"""Speed of simulated tournaments and seasons, and hockey's points a game.

python benchmarks/competitions.py [speed] [hockey]
"""

import logging
import sys

import pandas as pd
from common import DATA, print_table, timed
from threadpoolctl import threadpool_limits

from sportsbayes.data_io import read_matches
from sportsbayes.models import CompositePoisson, DynamicRatings

MATCHES = DATA / "matches"
SPECS = {"dynamic": DynamicRatings(), "composite": CompositePoisson()}
# A word of each team's name, in the divisions of 2021/22.
DIVISIONS = {
    "Atlantic": "Bruins Sabres Red Panthers Canadiens Senators Lightning Maple",
    "Metropolitan": "Hurricanes Jackets Devils Islanders Rangers Flyers Penguins Capitals",
    "Central": "Coyotes Blackhawks Avalanche Stars Wild Predators Blues Jets",
    "Pacific": "Ducks Flames Oilers Kings Sharks Kraken Canucks Knights",
}


def nhl():
    matches = read_matches(MATCHES / "layouts/hockey_reference_nhl_2122.csv")
    divisions = {
        team: name
        for team in matches["home"].unique()
        for name, words in DIVISIONS.items()
        if set(team.split()) & set(words.split())
    }
    return matches, divisions


def blanked(matches, start):
    later = matches.index >= start
    scores = {side: matches[side].mask(later) for side in ("home_score", "away_score")}
    return matches.assign(**scores, status=matches["status"].mask(later, ""))


def jobs(spec):
    """(name, a function that plays 10,000 runs)."""
    results = read_matches(MATCHES / "more/international_results.csv")
    cup = spec.fit(results[results["date"].between("2022", "2026-06-10")], seed=1, progress=False)
    yield (
        "World Cup 2026",
        lambda: cup.simulate_tournament(MATCHES / "more/worldcup_2026_before.json"),
    )
    matches, divisions = nhl()
    for start in (len(matches), 100):
        fit = spec.fit(rows := blanked(matches, start), seed=1, progress=False)
        name = f"NHL, {rows['home_score'].isna().sum():,} games left, and the play-offs"
        yield name, lambda fit=fit: fit.simulate_season(divisions=divisions)
    for file, name in (
        ("B1_2324", "Belgium, with its split"),
        ("E1_2425", "Championship, with play-offs"),
    ):
        matches = read_matches(MATCHES / f"more/football-data/{file}.csv")
        fit = spec.fit(matches[: len(matches) // 2], seed=1, progress=False)
        yield f"{name}, from half-way", fit.simulate_season


def speed():
    """The better of two runs, after the fit."""
    seconds = {}
    for model, spec in SPECS.items():
        for name, job in jobs(spec):
            seconds.setdefault(name, {})[f"{model}, CPU s"] = (
                f"{min(timed(job).cpu for _ in 'ab'):.2f}"
            )
    print_table([{"10,000 runs of": name} | row for name, row in seconds.items()])


def hockey():
    """Points a game in the games that each fit has not seen, simulated and real."""
    matches, rows = nhl()[0], []
    late = matches.dropna(subset="home_score")["status"].isin(["overtime", "shootout"])
    for model, spec in SPECS.items():
        for start in (300, 515, 800):
            fit = spec.fit(blanked(matches, start), seed=1, progress=False)
            table = fit.simulate_season(simulations=2000)
            gained = (table["expected_points"] - table["points"]).sum() / table.attrs["remaining"]
            real = pd.Series(
                {"real, so far": late[:start].mean(), "real, after": late[start:].mean()}
            )
            row = {"model": model, "games seen": start, "simulated": f"{gained:.3f}"}
            rows.append(row | (2 + real).map("{:.3f}".format).to_dict())
    print_table(rows)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    parts = {part.__name__: part for part in (speed, hockey)}
    with threadpool_limits(1):
        for name in sys.argv[1:] or parts:
            parts[name]()
