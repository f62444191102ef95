"""The model as earlier releases had it, so that the fits they saved predict as they did."""

import json
from dataclasses import replace

import numpy as np

from .design import Design
from .hyperparameters import Priors
from .pools import Pools
from .sport import Sport
from .terms.scores import KIND

# Each format lacks these terms, and those that the later ones lack.
_NOT_IN_FORMAT_2 = (
    "strength_venue",
    "strength_odds_venue",
    "strength_odds_follow_win",
    "strength_odds_early",
    "strength_odds_passing",
    "tempo_totals_early",
    "tempo_totals_passing",
    "tempo_totals_form",
    "tempo_totals_late",
)
_NOT_IN_FORMAT_1 = (
    *_NOT_IN_FORMAT_2,
    "strength_odds_run_in",
    "strength_odds_fresh_start",
    "strength_regression",
    "tempo_mismatch",
    "shared",
    "price_outliers",
    "count_outliers",
)


def saved_pools(pools: Pools, sports: str) -> Pools:
    """With the choices that `Pools.to_json` wrote, in any format that has them."""
    pools = pools.as_saved(sports)
    if "factored" in json.loads(sports)[0]:
        return pools
    absent = dict.fromkeys(_NOT_IN_FORMAT_2, 0.0)
    return replace(pools, restored=tuple(_with_priors(pool, absent) for pool in pools.members))


def format_1_pools(pools: Pools, normal_roots: bool) -> Pools:
    """One pool, of one of two sports, with none of the later terms."""
    whole, observed = pools.whole, dict(pools.whole.observed)
    if "result" in observed:  # It read no draw prices.
        observed["result"] = observed["result"] * [1, 0, 1]
    sport = Sport(counts=False, dynamics="wide", tempo=10.0) if normal_roots else Sport()
    pool = replace(whole, observed=observed, sport=sport)
    return replace(pools, restored=(_with_priors(pool, dict.fromkeys(_NOT_IN_FORMAT_1, 0.0)),))


def as_format_1(grid: np.ndarray, law: np.ndarray) -> np.ndarray:
    """It gave margins of two or more the largest of the weights, and not that of other wins."""
    home, away = np.indices(grid.shape)
    grid = np.where(np.abs(home - away) > 1, grid / law[KIND], grid)
    return grid / grid.sum()


def _with_priors(pool: Design, defaults: Priors) -> Design:
    return replace(pool, chosen_priors={**defaults, **pool.chosen_priors})
