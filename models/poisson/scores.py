"""Poisson scores with an optional bound, in NumPy: many times faster than compiling PyMC's."""

import numpy as np
from scipy import special

# Above any rate that the readers' largest score can give. Only a vague prior reaches it.
_LARGEST_RATE = 1300.0


def chances(rates: np.ndarray, bound: int | None) -> np.ndarray:
    """(score, rate): the chance of each score from 0, leaving out a tail of under 1e-10."""
    rates = np.minimum(rates, _LARGEST_RATE, dtype=float)
    top = int(rates.max() + 6.5 * np.sqrt(rates.max()) + 7)
    table = np.empty((min(top, bound or top) + 1, len(rates)))
    table[0] = np.exp(-rates / 2)  # Any start will do that keeps both ends within range.
    for score in range(1, len(table)):
        np.multiply(table[score - 1], rates / score, out=table[score])
    table *= 1 / table.sum(axis=0)
    return table


def draw(rates: np.ndarray, bound: int | None, rng: np.random.Generator) -> np.ndarray:
    """A score for each rate."""
    scores = rng.poisson(rates)
    if bound is not None and (over := scores > bound).any():
        below = chances(rates[over], bound).cumsum(axis=0)[:-1]
        scores[over] = (below < rng.random(over.sum())).sum(axis=0)
    return scores


def log_chance(scores: np.ndarray, rates: np.ndarray, bound: int | None) -> np.ndarray:
    """The log likelihood of each score."""
    result = scores * np.log(np.maximum(rates, 1e-300)) - rates - special.gammaln(scores + 1)
    return result if bound is None else result - np.log(special.pdtr(bound, rates))
