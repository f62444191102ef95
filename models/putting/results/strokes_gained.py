"""What an average player would have taken from where each putt began."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.special import softmax

from ..curve import FixedCurve

if TYPE_CHECKING:
    from ..fit import PuttingFit


def expectations(fit: PuttingFit) -> pd.DataFrame:
    """Each putt's expected putts by `distance` and by its `spatial` spot, the `premium` that the
    spot adds to its distance, the `variance` of an average player's putts from there, and
    the chance of `holing` it by distance."""
    putter, design = fit.putter, fit.design
    plug_in = isinstance(fit.spec.curve, FixedCurve) and not fit.spec.pooled

    def expect(putts: np.ndarray) -> np.ndarray:
        curve = putter.curve(design.feet[putts])
        by_distance = putter.expected_putts(curve)
        holing = putter.chances(curve)[0].mean(axis=0)
        log_rate = fit.log_rate(putts, with_player=False)
        if plug_in:
            at_mean = putter._replace(nu=putter.nu.mean(keepdims=True))
            mean, square = at_mean.moments(log_rate.mean(axis=0, keepdims=True))[:, 0]
            premium = mean - by_distance.mean(axis=0)
        else:
            # Weighting draws by 1 / likelihood leaves the putt's own outcome out.
            own = putter.log_likelihood(design.count[putts], log_rate + fit.player_effect(putts))
            weights = softmax(-own, axis=0)
            mean, square = np.einsum("odp,dp->op", putter.moments(log_rate), weights)
            premium = mean - np.einsum("dp,dp->p", by_distance, weights)
        variance = np.maximum(square - mean**2, 0)
        return np.array([by_distance.mean(axis=0), mean, premium, variance, holing])

    columns = ["distance", "spatial", "premium", "variance", "holing"]
    return pd.DataFrame(fit.by_putt(expect).T, columns=columns)
