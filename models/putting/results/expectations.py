"""What the model expected of each putt: the half of strokes gained that needs the draws."""

import numpy as np
import pandas as pd

from ..curve import FixedCurve
from ..predictor import Predictor


def expectations(predictor: Predictor) -> pd.DataFrame:
    """Each putt's expected putts by `distance` and by its `spatial` spot, the `premium` that the
    spot adds to its distance, the `variance` of an average player's putts from there, and the
    chance of `holing` by distance."""
    spec, design, counts = predictor.spec, predictor.design, predictor.counts
    plug_in = isinstance(spec.curve, FixedCurve) and not (spec.pooled or spec.changed)

    def expect(putts: np.ndarray) -> np.ndarray:
        by_distance, holing = counts.putts_and_holing(predictor.by_distance(design.feet[putts]))
        log_rate = predictor.log_rate(putts, with_player=False)
        if plug_in:
            stock = predictor.distance_model
            at_mean = stock._replace(nu=stock.nu.mean(keepdims=True))
            mean, square = at_mean.moments(log_rate.mean(axis=0, keepdims=True))[:, 0]
            premium = mean - by_distance.mean(axis=0)
        else:
            # Weighting draws by 1 / likelihood leaves the putt's own outcome out.
            own = counts.log_likelihood(
                design.count[putts], log_rate + predictor.player_effect(putts)
            )
            weights = np.exp(np.subtract(own.min(axis=0), own, out=own), out=own)
            weights /= weights.sum(axis=0)
            mean, square = np.einsum("odp,dp->op", counts.moments(log_rate), weights)
            premium = mean - np.einsum("dp,dp->p", by_distance, weights)
        variance = np.maximum(square - mean**2, 0)
        return np.array([by_distance.mean(axis=0), mean, premium, variance, holing.mean(axis=0)])

    columns = ["distance", "spatial", "premium", "variance", "holing"]
    return pd.DataFrame(predictor.by_putt(expect).T, columns=columns)
