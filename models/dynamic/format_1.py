"""The model as the first release had it, so that the fits it saved predict as they did."""

from dataclasses import replace

import numpy as np

from .pools import Pools
from .sport import Sport
from .terms.scores import KIND

_ABSENT = (
    "strength_odds_run_in",
    "strength_odds_fresh_start",
    "strength_regression",
    "tempo_mismatch",
    "shared",
    "price_outliers",
    "count_outliers",
)


def format_1_pools(pools: Pools, normal_roots: bool) -> Pools:
    """One pool, of one of two sports, with none of the later terms."""
    whole, observed = pools.whole, dict(pools.whole.observed)
    if "result" in observed:  # It read no draw prices.
        observed["result"] = observed["result"] * [1, 0, 1]
    sport = Sport(counts=False, dynamics="wide", tempo=10.0) if normal_roots else Sport()
    priors = {**dict.fromkeys(_ABSENT, 0.0), **whole.chosen_priors}
    pool = replace(whole, observed=observed, sport=sport, chosen_priors=priors)
    return replace(pools, restored=(pool,))


def as_format_1(grid: np.ndarray, law: np.ndarray) -> np.ndarray:
    """It gave margins of two or more the largest of the weights, and not that of other wins."""
    home, away = np.indices(grid.shape)
    grid = np.where(np.abs(home - away) > 1, grid / law[KIND], grid)
    return grid / grid.sum()
