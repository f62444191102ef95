"""A model whose chances are known exactly, to play competitions with, and invented leagues."""

import itertools

import numpy as np
import pandas as pd
from scipy import stats

from sportsbayes.data_io import read_fixtures, read_matches
from sportsbayes.models.competitions.formats.choice import read_rules
from sportsbayes.models.competitions.leagues.schedule import Planner
from sportsbayes.models.competitions.leagues.season import Simulation
from sportsbayes.models.competitions.matchups import Model
from sportsbayes.models.competitions.overtime import overtime_in
from sportsbayes.models.competitions.tournaments import simulation
from sportsbayes.models.competitions.tournaments.draw import Draw

GOALS = np.arange(20)
RUNS = 20_000


class Known:
    """Each team scores at its own rate, by default 1.3, and half as fast again at home."""

    def __init__(self, matches=None, **rates):
        self.matches, self.rates = matches, rates

    def means(self, home, away, neutral):
        return self.rates.get(home, 1.3) * (1 if neutral else 1.5), self.rates.get(away, 1.3)

    def grid(self, home, away, neutral, share=1.0):
        means = share * np.array(self.means(home, away, neutral))
        return np.outer(*stats.poisson.pmf(GOALS, means[:, None]))

    def grids(self, rows):
        return itertools.starmap(self.grid, rows[["home", "away", "neutral"]].values)

    def scores(self, rows, runs, rng):
        means = [self.means(*row) for row in rows[["home", "away", "neutral"]].values]
        return rng.poisson(np.transpose(means)[:, None], (2, runs, len(rows)))

    @property
    def model(self):
        def overtime(rows):
            return overtime_in(self.matches, rows["competition"].iloc[0], self.grids)

        return Model(self.grids, self.scores, lambda teams: np.zeros(len(teams)), overtime)

    def season(self, runs=RUNS, rules=None, season=None, competition=None, fixtures=None, **more):
        planner = Planner(self.matches, read_rules(rules), fixtures, **more)
        plan, rng = planner.plan(season, competition), np.random.default_rng(1)
        table = Simulation(runs, 0.89).run(plan, planner.rivals(plan), self.model, rng)
        return table.set_index("team")

    def tournament(self, fixtures, rules=None, runs=RUNS):
        results = NO_RESULTS if self.matches is None else self.matches
        known = (
            pd.Index(list(self.rates))
            .union(results["home"].unique())
            .union(results["away"].unique())
        )
        draw = Draw.of(read_fixtures(fixtures), results, known, read_rules(rules), [])
        table = simulation.simulate(draw, self.model, runs, np.random.default_rng(1))
        return table.set_index("team")


def ladder(teams, competition, season="2024/25", meetings=2, prefix="T"):
    """A finished league in which T01 beats everyone 1-0, T02 everyone else, and so on."""
    pairs = list(itertools.combinations(range(1, teams + 1), 2))
    order = np.random.default_rng(0).permutation(len(pairs))
    rows = [pairs[k][:: (-1) ** turn] for turn in range(meetings) for k in order]
    home, away = np.transpose(rows)
    days = pd.to_timedelta(np.arange(len(rows)) * 240 // len(rows), unit="D")
    table = {
        "date": pd.Timestamp(f"{season[:4]}-08-01") + days,
        "home": [f"{prefix}{team:02}" for team in home],
        "away": [f"{prefix}{team:02}" for team in away],
        "home_score": 1 * (home < away),
        "away_score": 1 * (home > away),
    }
    return read_matches(pd.DataFrame(table).assign(season=season, competition=competition))


def followed_by(matches, *lines, **columns):
    """`matches`, then results like "A B 2 1" on the next days."""
    rows = pd.DataFrame(map(str.split, lines), columns=["home", "away", "home_score", "away_score"])
    last = matches.iloc[-1]
    rows = rows.astype({"home_score": float, "away_score": float}).assign(
        date=last["date"] + pd.to_timedelta(1 + rows.index, unit="D"),
        **last[["season", "competition", "neutral"]],
        status="",
    )
    both = pd.concat([matches, rows.assign(**columns)], ignore_index=True)
    return both.fillna({"stage": "regular"})


NO_RESULTS = ladder(2, "")[:0]
