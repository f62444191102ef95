"""What a played match says about its teams, as readings on the square-root scale."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from ..scale import roots

# The usual share of shots that are on target, for rows that give only one of the two.
_ON_TARGET = 0.4


def readings(played: pd.DataFrame, allowed: Collection[str]) -> dict[str, np.ndarray]:
    """A (match, side) array for each source that is allowed and present, NaN where missing."""
    scores = _sides(played, "score")
    found = {"score": roots(scores)}
    if "xg" in allowed:
        found["xg"] = np.sqrt(_sides(played, "xg"))
    if "shots" in allowed:
        found["shots"] = roots(_missed_chances(played, scores))
        if "xg" in found:  # xG is made from the same shots, which must not count twice.
            found["shots"][np.isfinite(found["xg"]).all(axis=1)] = np.nan
    if "odds" in allowed:
        found["odds"] = _market_roots(played)
    return {name: sides for name, sides in found.items() if np.isfinite(sides).all(axis=1).any()}


def market_probabilities(matches: pd.DataFrame) -> np.ndarray:
    """The chances of (home, draw, away) that the odds imply, NaN where there are none.

    The margin is taken out by the power method, which takes most from the long shots.
    """
    columns = ["odds_home", "odds_draw", "odds_away"]
    implied = 1 / matches.reindex(columns=columns).to_numpy(float)
    implied[~(implied < 1)] = np.nan
    no_draw = np.isnan(implied[:, 1])
    # Two prices that add up to a whole book are a market without draws, not a missing price.
    implied[no_draw & (implied[:, 0] + implied[:, 2] > 0.98), 1] = 1e-300
    power = np.ones((len(implied), 1))
    for _ in range(8):
        chances = implied**power
        slope = (chances * np.log(implied)).sum(axis=1, keepdims=True)
        power -= (chances.sum(axis=1, keepdims=True) - 1) / slope
    return chances / chances.sum(axis=1, keepdims=True)


def _sides(played: pd.DataFrame, name: str) -> np.ndarray:
    return played.reindex(columns=[f"home_{name}", f"away_{name}"]).to_numpy(float)


def _missed_chances(played: pd.DataFrame, scores: np.ndarray) -> np.ndarray:
    """Shots that did not score, with those off target counting half."""
    shots, on_target = _sides(played, "shots"), _sides(played, "on_target")
    shots = np.where(np.isnan(shots), on_target / _ON_TARGET, shots)
    on_target = np.where(np.isnan(on_target), shots * _ON_TARGET, on_target)
    return np.maximum((shots + on_target) / 2 - scores, 0)


def _market_roots(played: pd.DataFrame) -> np.ndarray:
    """Two numbers whose difference is the gap in root rates that gives the market's chances."""
    from scipy.special import ndtri

    return ndtri(market_probabilities(played)[:, [0, 2]]) / np.sqrt(8)
