"""The results of many matches in many simulated runs, and what happens to those that end level."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from .matches import SCORES, went_to

REGULATION, OVERTIME, SHOOTOUT = range(3)
ENDINGS = [
    f"p_{s}_{how}" for s in ("home", "away") for how in ("regulation", "overtime", "shootout")
]


class Results(NamedTuple):
    """Scores, and how each match `ended`, as (match, run) arrays. One column serves every run.

    `counted`, if given, says which matches take place in which runs.
    """

    home: np.ndarray
    away: np.ndarray
    ended: np.ndarray
    counted: np.ndarray | None = None

    @classmethod
    def of(cls, matches: pd.DataFrame, draws: bool) -> Results:
        """Actual results. Where there are no `draws`, a shoot-out is worth a goal."""
        home, away = (matches[score].to_numpy(np.float32) for score in SCORES)
        if not draws:
            level = home == away
            home, away = (
                score + (level & went_to(matches, side))
                for score, side in ((home, "home"), (away, "away"))
            )
        status = matches["status"].to_numpy()
        ended = OVERTIME * (status == "overtime") + SHOOTOUT * (status == "shootout")
        return cls(home[:, None], away[:, None], ended[:, None].astype(np.int8))

    def in_runs(self, runs: np.ndarray) -> Results:
        if self.home.shape[1] == 1:
            return self
        # Unlike indexing, `take` keeps each match's runs together, which later sums rely on.
        return Results(*(None if part is None else part.take(runs, 1) for part in self))  # type: ignore[arg-type]


class Overtime(NamedTuple):
    """How games that cannot be drawn go past regulation time.

    The models learn from scores that include an overtime goal, so a game was level after
    regulation if its score is level, and with chance `one_goal` if it is won by one. A level
    score means a shoot-out with chance `shootout`, else overtime, and either is a fair coin.
    """

    one_goal: float = 0.0
    shootout: float = 0.0

    @classmethod
    def matched_to(cls, status: pd.Series, grids: Iterable[np.ndarray]) -> Overtime:
        """So that some played games' `grids` give the shares of endings that `status` has."""
        level, ahead, behind = np.mean([_close_scores(grid) for grid in grids], axis=0)
        late = status.isin(["overtime", "shootout"]).mean()
        shares = (late - level) / (ahead + behind), (status == "shootout").mean() / level
        return cls(*np.clip(shares, 0, 1).tolist())

    def chances(self, grid: np.ndarray) -> np.ndarray:
        """The numbers that `ENDINGS` names."""
        level, *narrow = _close_scores(grid)
        wins = np.tril(grid, -1).sum(), np.triu(grid, 1).sum()
        shootout = level / 2 * self.shootout
        by_side = [
            (win - self.one_goal * by_one, self.one_goal * by_one + level / 2 - shootout, shootout)
            for win, by_one in zip(wins, narrow, strict=True)
        ]
        return np.ravel(by_side) / grid.sum()

    def settle(self, results: Results, rng: np.random.Generator) -> None:
        """Give every game in `results` a winner and an ending, in place."""
        home, away, ended = (part.reshape(-1) for part in results[:3])
        if self.one_goal:
            narrow = np.flatnonzero(np.abs(home - away) == 1)
            ended[narrow] = OVERTIME * (rng.random(len(narrow), np.float32) < self.one_goal)
        level = np.flatnonzero(home == away)
        ended[level] = OVERTIME + (rng.random(len(level)) < self.shootout)
        home_wins = toss(len(level), rng)
        home[level] += home_wins
        away[level] += ~home_wins


def toss(coins: int, rng: np.random.Generator) -> np.ndarray:
    """Whether the first side wins each overtime or shoot-out."""
    return rng.random(coins) < 0.5


def settled(
    home: np.ndarray, away: np.ndarray, overtime: Overtime | None, rng: np.random.Generator
) -> Results:
    """Simulated (match, run) scores as results. Without `overtime`, draws stand."""
    home, away = (np.array(scores, np.float32, order="C") for scores in (home, away))
    results = Results(home, away, np.zeros(home.shape, np.int8))
    if overtime is not None:
        overtime.settle(results, rng)
    return results


def _close_scores(grid: np.ndarray) -> tuple[float, float, float]:
    """The chances of a level score, and of a win by one goal for the home and the away side."""
    return grid.trace(), grid.trace(-1), grid.trace(1)
