"""Each player's putting skill in strokes a round, shrunk for luck."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.special import softmax

from ...fit import summarise
from .strokes_gained import LEAST_FIELD
from .totals import luck_variance

if TYPE_CHECKING:
    from ..fit import PuttingFit

_HOLES_A_ROUND = 18
_DRAWS = 4000
# In strokes a round: prior sds for a group's mean against the Tour, and for the spread within it.
_GROUP_SD = 3.0
_SPREAD_SD = 0.6


def skill(fit: PuttingFit) -> pd.DataFrame:
    """From the player effects where a full field gives them meaning, else from strokes gained."""
    players = fit.design.players[["player", "player_id"]]
    holes = np.bincount(fit.design.player)
    from_effects = fit.has("player_effect") and len(players) >= LEAST_FIELD
    draws = _from_effects(fit) if from_effects else _from_strokes_gained(fit, holes)
    table = players.assign(holes=holes, **summarise("skill", draws))
    return table.sort_values("skill", ascending=False, kind="stable").reset_index(drop=True)


def _from_effects(fit: PuttingFit) -> np.ndarray:
    """The putts that each effect saves, against the field's mean, over a typical round's spots."""
    effects = fit.draws("player_effect").astype(float)
    field = effects.mean(axis=1, keepdims=True)
    feet = np.quantile(fit.design.feet, (np.arange(100) + 0.5) / 100)
    typical = fit.putter.curve(feet).mean(axis=0) + field.mean()
    grid = np.linspace(-6, 6, 241)
    putter = fit.putter._replace(nu=np.full(len(grid), fit.putter.nu.mean()))
    a_round = _HOLES_A_ROUND * putter.expected_putts(typical + grid[:, None]).mean(axis=1)
    putts = np.interp(effects - field, grid, a_round)
    return putts.mean(axis=1, keepdims=True) - putts


def _from_strokes_gained(fit: PuttingFit, holes: np.ndarray) -> np.ndarray:
    """Draws from the normal hierarchical model of each player's mean, with its spread on a grid."""
    gains, rounds = fit.strokes_gained("hole"), holes / _HOLES_A_ROUND
    observed = np.bincount(fit.design.player, gains["sg_spatial"]) / rounds
    # The typical hole's luck, not the player's own: a tap-in has none, yet shows no skill.
    luck = _HOLES_A_ROUND * (luck_variance(gains).mean() + 1e-6) / rounds
    spreads = np.linspace(0.01, 5 * _SPREAD_SD, 300)[:, None]
    weight = 1 / (spreads**2 + luck)
    precision = 1 / _GROUP_SD**2 + weight.sum(axis=1, keepdims=True)
    centre = (weight * observed).sum(axis=1, keepdims=True) / precision
    misfit = (weight * observed**2 - np.log(weight)).sum(axis=1, keepdims=True)
    misfit += np.log(precision) - precision * centre**2 + (spreads / _SPREAD_SD) ** 2

    rng = np.random.default_rng(fit.seed)
    at = rng.choice(len(spreads), _DRAWS, p=softmax(-misfit[:, 0] / 2))
    group = rng.normal(centre[at], precision[at] ** -0.5)
    trust = spreads[at] ** 2 * weight[at]
    return rng.normal(group + trust * (observed - group), np.sqrt(trust * luck))
