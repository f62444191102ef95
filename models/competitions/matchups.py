"""Playing matches whose teams differ from run to run, as in a bracket or after a split.

Each match is drawn from its own exact grid of scores. A team's true strength is the same in all
its matches of one run, so those are joined by a Gaussian copula: the normal score of a margin is

    z = (spread[home] * form[home] - spread[away] * form[away]) / sd(margin) + noise,

with `form` standard normal, `spread` the posterior sd of strength, and noise to make z standard.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .matches import SIDES
from .results import Overtime

HOME, NEUTRAL, AWAY = 1, 0, -1
_RAREST_SCORE = 1e-9
# Among so few, asking a model for many grids at once is quicker than asking for each as needed.
_FEW_TEAMS = 64
# However little is known of two teams, a match keeps some luck of its own.
_MOST_EXPLAINED = 0.95


class Model(NamedTuple):
    """What a simulation asks of a fit. Its fixtures are a reader's tables.

    `scores(fixtures, runs, rng)` gives home and away scores, each (run, fixture). `spread(teams)`
    is the posterior sd of each one's strength. `overtime(matches)` describes those games' endings.
    """

    grids: Callable[[pd.DataFrame], Iterable[np.ndarray]]
    scores: Callable[[pd.DataFrame, int, np.random.Generator], tuple[np.ndarray, np.ndarray]]
    spread: Callable[[pd.Index], np.ndarray]
    overtime: Callable[[pd.DataFrame], Overtime]


@dataclass
class _Laws:
    """The distributions of some pairings' scores, end to end, each in order of margin."""

    number: np.ndarray
    sd: np.ndarray = field(default_factory=lambda: np.empty(0))
    # A pairing's number plus its cumulative chances, so that one search serves all the pairings.
    edges: np.ndarray = field(default_factory=lambda: np.empty(0))
    scores: np.ndarray = field(default_factory=lambda: np.empty((2, 0), np.int16))

    def add(self, pairings: np.ndarray, grids: Iterable[np.ndarray]) -> None:
        self.number[pairings] = len(self.sd) + np.arange(len(pairings))
        sd, edges, scores = [*self.sd], [self.edges], [self.scores]
        for grid in grids:
            cells = np.array(np.nonzero(grid > _RAREST_SCORE), np.int16)
            home, away = cells = cells[:, np.argsort(cells[0] - cells[1], kind="stable")]
            chances = grid[home, away] / grid[home, away].sum()
            edges.append(len(sd) + np.minimum(chances.cumsum(), 1))
            sd.append(np.sqrt(chances @ (home - away - chances @ (home - away)) ** 2))
            scores.append(cells)
        self.sd, self.edges, self.scores = np.array(sd), np.hstack(edges), np.hstack(scores)


class Matchups:
    """Plays any two of `teams`, by their positions. `usual` has a fixture's other columns."""

    def __init__(
        self,
        model: Model,
        teams: pd.Index,
        usual: Mapping[str, Any],
        runs: int,
        rng: np.random.Generator,
    ) -> None:
        self.teams, self.runs, self.rng = teams, runs, rng
        self._model, self._usual, self._spread = model, usual, model.spread(teams)
        self._form = rng.standard_normal((len(teams), runs), np.float32)
        self._laws: dict[str, _Laws] = {}

    def follow(self, margins: np.ndarray, games: np.ndarray, runs: slice) -> None:
        """Make form agree with each team's total margin in `games` that the model has simulated,
        as (team, run), by drawing it from its normal distribution given that total."""
        sd = np.maximum(margins.std(axis=1), 1e-9)
        surprise = (margins - margins.mean(axis=1, keepdims=True)) / sd[:, None]
        own = slice(len(games))
        correlation = np.clip(games * self._spread[own] / sd, 0, 1) * (sd > 1e-9)
        self._form[own, runs] *= np.sqrt(1 - correlation**2)[:, None]
        self._form[own, runs] += correlation[:, None] * surprise

    def play(
        self,
        first: np.ndarray,
        second: np.ndarray,
        ground: np.ndarray | int,
        runs: np.ndarray,
        setting: Mapping[str, Any] | None = None,
    ) -> np.ndarray:
        """The (first, second) teams' scores in a match in each of `runs`.

        `ground` is `HOME`, `NEUTRAL` or `AWAY`, for the first. `setting` has columns of its own.
        """
        # On neutral ground, one grid serves a pair both ways round.
        turned = (ground == AWAY) | ((ground == NEUTRAL) & (first > second) & (not setting))
        home, away = np.where(turned, second, first), np.where(turned, first, second)
        pairing = 2 * (home.astype(int) * len(self.teams) + away) + (ground == NEUTRAL)
        laws = self._laws_of(pairing, setting or {})
        scores = self._draw(laws, laws.number[pairing], home, away, runs)
        return np.where(turned, scores[::-1], scores)

    def player_of(self, fixtures: pd.DataFrame) -> Callable[[np.ndarray], np.ndarray]:
        """A function from some runs to the scores of all `fixtures`, as (side, fixture, run)."""
        laws = _Laws(np.empty(len(fixtures), int))
        laws.add(np.arange(len(fixtures)), self._model.grids(fixtures))
        home, away = (self.teams.get_indexer(fixtures[side])[:, None] for side in SIDES)
        return partial(self._draw, laws, laws.number[:, None], home, away)

    def _draw(
        self, laws: _Laws, number: np.ndarray, home: np.ndarray, away: np.ndarray, runs: np.ndarray
    ) -> np.ndarray:
        from scipy import special

        spread = np.hypot(self._spread[home], self._spread[away]) + 1e-12
        form = self._spread[home] * self._form[home, runs]
        form -= self._spread[away] * self._form[away, runs]
        weight = np.minimum(spread / (laws.sd[number] + 1e-12), _MOST_EXPLAINED)
        z = weight * form / spread + np.sqrt(1 - weight**2) * self.rng.standard_normal(form.shape)
        quantile = special.ndtr(z).clip(1e-9, 1 - 1e-9)
        return laws.scores[:, np.searchsorted(laws.edges, number + quantile)]

    def _laws_of(self, pairings: np.ndarray, setting: Mapping[str, Any]) -> _Laws:
        teams, key = len(self.teams), repr(setting)
        if key not in self._laws:
            self._laws[key] = _Laws(np.full(2 * teams**2, -1, np.int32))
        laws = self._laws[key]
        if len(new := np.unique(pairings[laws.number[pairings] < 0])):
            if teams <= _FEW_TEAMS and not setting:
                new = np.setdiff1d(_with_the_like(new, teams), np.flatnonzero(laws.number >= 0))
            home, away, neutral = np.unravel_index(new, (teams, teams, 2))
            sides = {"home": self.teams[home], "away": self.teams[away], "neutral": neutral == 1}
            laws.add(new, self._model.grids(pd.DataFrame({**self._usual, **setting, **sides})))
        return laws


def _with_the_like(pairings: np.ndarray, teams: int) -> np.ndarray:
    """`pairings`, all the home matches of their home teams and, if one is neutral, every such."""
    home, _, neutral = np.unravel_index(pairings, (teams, teams, 2))
    wanted = np.zeros((teams, teams, 2), bool)
    wanted[home[neutral == 0], :, 0] = True
    wanted[np.arange(teams), np.arange(teams)] = False
    wanted[(*np.triu_indices(teams, 1), 1)] = neutral.any()
    return np.flatnonzero(wanted)


def usual_columns(rows: pd.DataFrame, date: pd.Timestamp) -> dict[str, Any]:
    """The columns of a match that is not listed, on `date`, in the competition of `rows`."""
    named = {name: rows[name].iloc[0] for name in ("season", "competition")}
    return named | {"date": date, "status": "", "home_score": np.nan, "away_score": np.nan}
