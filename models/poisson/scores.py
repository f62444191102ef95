"""The scores' distribution, applied to many draws at once. Rates are (draw, match, side)."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from ..graph.hooks import HookedLikelihood

# Above any rate that the readers' largest score can give. Only a vague prior reaches it.
_LARGEST_RATE = 1300.0
_RATES_AT_ONCE = 50_000
_LOW_RATE = 6


@dataclass(frozen=True)
class PoissonScores:
    """The stock likelihood in NumPy: many times faster than evaluating PyMC's."""

    bound: int | None

    def chances(self, rates: np.ndarray) -> np.ndarray:
        """(score, rate): the chance of each score from 0, leaving out a tail of under 1e-10."""
        rates = np.minimum(rates, _LARGEST_RATE, dtype=float)
        top = int(rates.max() + 6.5 * np.sqrt(rates.max()) + 7)
        table = np.empty((min(top, self.bound or top) + 1, len(rates)))
        table[0] = np.exp(-rates / 2)  # Any start will do that keeps both ends within range.
        for score in range(1, len(table)):
            np.multiply(table[score - 1], rates, out=table[score])
            table[score] *= 1 / score
        table *= 1 / table.sum(axis=0)
        return table

    def grids(self, rates: np.ndarray, chosen: np.ndarray) -> Iterator[np.ndarray]:
        """Each match's P(home score, away score), averaged over the `chosen` draws."""
        for home, away in rates.transpose(1, 2, 0):
            yield self.chances(home) @ self.chances(away).T / len(chosen)

    def draw(self, rates: np.ndarray, chosen: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """A score for each rate."""
        scores = rng.poisson(rates)
        if self.bound is not None and (over := scores > self.bound).any():
            from ..graph.hooks import draw_counts

            scores[over] = draw_counts(self.chances(rates[over]), rng.random(over.sum()))
        return scores

    def play(self, rates: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """As `draw`, but several times as fast over the millions of low rates in a simulation."""
        if self.bound is not None or rates.mean() > _LOW_RATE or rates.max() > 10 * _LOW_RATE:
            return self.draw(rates, np.empty(0), rng)
        blocks = np.array_split(rates.ravel(), 1 + rates.size // _RATES_AT_ONCE)
        return np.concatenate([_by_inversion(block, rng) for block in blocks]).reshape(rates.shape)

    def log_chance(self, scores: np.ndarray, rates: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        """The log likelihood of each of `scores`, (match, side)."""
        from scipy import special

        result = scores * np.log(np.maximum(rates, 1e-300)) - rates - special.gammaln(scores + 1)
        return result if self.bound is None else result - np.log(special.pdtr(self.bound, rates))


def _by_inversion(rates: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Poisson draws, in single precision: each is how many cumulative chances a uniform passes."""
    rates, left = rates.astype(np.float32, copy=False), rng.random(len(rates), np.float32)
    scores, chances = np.zeros(len(rates), np.int16), np.exp(-rates)
    usual = int(rates.mean() + 2.5 * np.sqrt(rates.mean())) + 1
    for score in range(1, usual + 1):
        left -= chances
        scores += left > 0
        chances *= rates
        chances *= np.float32(1 / score)
    # The few that are left go on alone, until rounding could keep one going for ever.
    going, score = np.flatnonzero(left > 0), usual
    left, chances = left[going], chances[going]
    while len(going):
        score, left = score + 1, left - chances
        more = (left > 0) & ((chances > 1e-8) | (score < rates[going]))
        going, left, chances = going[more], left[more], chances[more]
        scores[going] += 1
        chances *= rates[going] / score
    return scores


@dataclass(frozen=True)
class HookedScores:
    """The same for a subclass's likelihood, from its `logp`."""

    likelihood: HookedLikelihood

    def grids(self, rates: np.ndarray, chosen: np.ndarray) -> Iterator[np.ndarray]:
        for _, chances in self._chances(rates, chosen):
            for home, away in chances.transpose(2, 3, 0, 1):
                yield home @ away.T / len(chosen)

    def draw(self, rates: np.ndarray, chosen: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        distinct, first, position = np.unique(chosen, return_index=True, return_inverse=True)
        scores, uniform = np.zeros(rates.shape, np.int64), rng.random(rates.shape)
        for matches, chances in self._chances(rates[first], distinct):
            for at_most in chances.cumsum(axis=0)[:-1]:
                scores[:, matches] += at_most[position] < uniform[:, matches]
        return scores

    def log_chance(self, scores: np.ndarray, rates: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        return self.likelihood.log_likelihood(scores, rates, chosen)

    def _chances(self, rates: np.ndarray, chosen: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
        size = max(1, _RATES_AT_ONCE // len(chosen))
        for start in range(0, rates.shape[1], size):
            matches = slice(start, start + size)
            yield matches, self.likelihood.chances(rates[:, matches], chosen)
