"""Prices give the market's view before a match, which then moves with what surprised it."""

from typing import Any

import numpy as np

from ..design import Design
from ..hyperparameters import Hyperparameters
from ..noise import bounded
from ..scale import AWAY_SIGN, root_slope

# The prices that read each channel.
PRICES = {"strength": "odds", "tempo": "totals"}
# In standard deviations of its noise: the most by which shots or xG can surprise the market.
_MOST_SURPRISE = 2.5
# The market moves further early in a season, by a share that falls to 1/e in this many matches.
_EARLY_MATCHES = 6


def market_reaction(name: str, own: Hyperparameters, design: Design) -> Any:
    """(match, side): what each match adds to its teams' channel, whose settings are `own`."""
    values, prices, laws = design.readings[name], PRICES[name], design.laws()
    usual = design.sport.tempo if name == "tempo" else 0.0
    expected = np.nan_to_num(values[prices] - usual) / own[f"{prices}_loading"]
    in_score = root_slope(laws.counts) * expected
    reaction: Any = 0.0
    for source in [each for each in values if each != prices]:
        seen = np.isfinite(values[source] + values[prices])
        surprise = np.nan_to_num(values[source])
        if name == "tempo":  # Less its own level so far, which each source has to itself.
            surprise = surprise - _running_mean(values[source] - values[prices] + usual, seen)
        if source == "score":
            surprise = surprise - in_score
        else:
            foreseen = own[f"{source}_loading"] * expected + own[f"{source}_on_score"] * in_score
            surprise = bounded(surprise - foreseen, _MOST_SURPRISE * own[f"{source}_noise"])
        reaction = reaction + own[f"{prices}_follow_{source}"] * seen * surprise
    if name == "strength":
        # A win counts for more than its margin. tanh(0.85 z) is all but 2 Phi(z) - 1.
        foreseen = np.tanh(0.85 * values[prices] / laws.strength_noise)
        reaction += own["odds_follow_win"] * np.nan_to_num(np.sign(values["score"]) - foreseen)
    early = 1 + own[f"{prices}_early"] * np.exp(-design.timeline.into_season / _EARLY_MATCHES)
    return reaction[:, None] * early * np.array([1.0, AWAY_SIGN[name]])


def _running_mean(values: np.ndarray, seen: np.ndarray) -> np.ndarray:
    return np.where(seen, values, 0).cumsum() / np.maximum(seen.cumsum(), 1)
