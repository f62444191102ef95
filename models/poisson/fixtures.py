"""Some fixtures under the stock terms: their rates, their grids of scores and simulated scores."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np
import pandas as pd

from ..competitions.matches import FACTORS, SIDES
from ..covariates import Covariates
from .design import Terms, match_rates
from .scores import PoissonScores

_CACHED_GRID_CELLS = 4_000_000


@dataclass(frozen=True)
class Fixtures:
    """Draws of the `terms`, the other arguments of `match_rates`, and the user's `factors` on each
    (fixture, side)'s rate."""

    terms: Terms
    arguments: tuple[np.ndarray, ...]
    factors: np.ndarray

    @classmethod
    def of(cls, table: pd.DataFrame, terms: Terms, covariates: Covariates | None) -> Self:
        codes = [table[f"{side}_code"].to_numpy() for side in SIDES]
        columns = np.empty((len(table), len(SIDES), 0))
        if covariates:
            columns = covariates.standardised(table)
        factors = table.reindex(columns=FACTORS).fillna(1).to_numpy(float)
        return cls(terms, (*codes, ~table["neutral"].to_numpy(bool), columns), factors)

    def rates(self, chosen: np.ndarray) -> np.ndarray:
        """(draw, fixture, side) under the `chosen` draws, without the factors."""
        terms = {name: each[chosen] for name, each in self.terms.items()}
        return np.stack(match_rates(terms, *self.arguments), axis=-1)

    def grids(self, scores: PoissonScores, every: int, usual_score: float) -> Iterator[np.ndarray]:
        """From `every` so many draws, and once for all the fixtures that are alike."""
        terms = {name: np.asfortranarray(each[::every]) for name, each in self.terms.items()}

        @lru_cache(maxsize=int(_CACHED_GRID_CELLS / (2 * usual_score + 30) ** 2))
        def grid(home: int, away: int, at_home: bool, factors: tuple, columns: tuple) -> np.ndarray:
            rates = match_rates(terms, home, away, at_home, np.reshape(columns, (len(SIDES), -1)))
            home_chances, away_chances = map(scores.chances, map(np.multiply, rates, factors))
            return home_chances @ away_chances.T / len(rates[0])

        *teams, columns = self.arguments
        numbers = self.factors, columns.reshape(len(columns), math.prod(columns.shape[1:]))
        return map(
            grid,
            *(each.tolist() for each in teams),
            *(map(tuple, each.tolist()) for each in numbers),
        )

    def play(
        self, scores: PoissonScores, chosen: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Home and away scores under the `chosen` draws, each (draw, fixture)."""
        terms = {n: np.asfortranarray(each[chosen], np.float32) for n, each in self.terms.items()}
        rates, factors = match_rates(terms, *self.arguments), self.factors.T.astype(np.float32)
        # Fixture by fixture, which is how the rates lie in memory and how tables add them up.
        home, away = (scores.play((rates[k] * factors[k]).T, rng).T for k in range(len(SIDES)))
        return home, away
