"""Each player's putting skill in strokes a round, shrunk for luck."""

import numpy as np
import pandas as pd

from ...fit import summarise
from ..outcomes import DistanceModel
from .shrinkage import Population, shrunk
from .totals import HOLES_A_ROUND, PLAYER

# In strokes a round: a group may be far from its baseline, and its members are closer together.
_SKILL = Population(centre_sds=(3.0,), spread=0.6)


def table(players: pd.DataFrame, player: np.ndarray, draws: np.ndarray) -> pd.DataFrame:
    """`player` is each putt's row of `players`, and `draws` are (draw, player)."""
    skill = players[PLAYER].assign(holes=np.bincount(player), **summarise("skill", draws))
    return skill.sort_values("skill", ascending=False, kind="stable").reset_index(drop=True)


def from_effects(effects: np.ndarray, by_distance: DistanceModel, feet: np.ndarray) -> np.ndarray:
    """The putts that each effect saves, against the field's mean, over a typical round's spots."""
    effects = effects.astype(float)
    field = effects.mean(axis=1, keepdims=True)
    feet = np.quantile(feet, (np.arange(100) + 0.5) / 100)
    typical = by_distance.curve(feet).mean(axis=0) + field.mean()
    grid = np.linspace(-6, 6, 241)
    by_distance = by_distance._replace(nu=np.full(len(grid), by_distance.nu.mean()))
    a_round = HOLES_A_ROUND * by_distance.expected_putts(typical + grid[:, None]).mean(axis=1)
    putts = np.interp(effects - field, grid, a_round)
    return putts.mean(axis=1, keepdims=True) - putts


def from_strokes_gained(putts: pd.DataFrame, player: np.ndarray, seed: int) -> np.ndarray:
    """Draws from the normal hierarchical model of each player's mean."""
    rounds = np.bincount(player) / HOLES_A_ROUND
    observed = np.bincount(player, putts["sg_spatial"]) / rounds
    # The typical hole's luck, not the player's own: a tap-in has none, yet shows no skill.
    luck = HOLES_A_ROUND * (putts["variance"].mean() + 1e-6) / rounds
    return shrunk(observed, luck, _SKILL, np.random.default_rng(seed))
