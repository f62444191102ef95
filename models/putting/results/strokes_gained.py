"""Strokes gained: what an average player would have taken, less what this one took."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from sportsbayes.data_io import read_baseline
from sportsbayes.data_io.errors import OptionError

from ..curve import FixedCurve, LearnedCurve
from ..outcomes import Putter
from ..spec import TOUR_NU
from .totals import LEVELS, PLAYER, interval

if TYPE_CHECKING:
    from ..fit import PuttingFit

# Fewer players than this are no field: centred on each other, they would all score about 0.
LEAST_FIELD = 20


def expectations(fit: PuttingFit) -> pd.DataFrame:
    """Each putt's expected putts by `distance` and by its `spatial` spot, the `premium` that the
    spot adds to its distance, and the `variance` of an average player's putts from there."""
    putter, design = fit.putter, fit.design
    plug_in = isinstance(fit.spec.curve, FixedCurve) and not fit.spec.pooled

    def expect(putts: np.ndarray) -> np.ndarray:
        by_distance = putter.expected_putts(putter.curve(design.feet[putts]))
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
        return np.array([by_distance.mean(axis=0), mean, premium, np.maximum(square - mean**2, 0)])

    columns = ["distance", "spatial", "premium", "variance"]
    return pd.DataFrame(fit.by_putt(expect).T, columns=columns)


def by_hole(fit: PuttingFit, baseline: Any, adjust: str | None) -> pd.DataFrame:
    """Strokes gained on each row of the fit's data."""
    if adjust not in (None, "field", "none"):
        raise OptionError("adjust", f"must be 'field', 'none' or None, not {adjust!r}.")
    data, expected = fit.data, fit.expectations
    rounds = data.groupby(LEVELS["round"]).ngroup()
    has_field = (data["player_id"].groupby(rounds).transform("nunique") >= LEAST_FIELD).to_numpy()
    adjusted = has_field if adjust is None else np.full(len(data), adjust == "field")
    reference, source = _reference(fit, baseline, has_field)
    # A curve learned from a few players would measure them against themselves, so for them the
    # model says only how much harder the spot is than its distance.
    spatial = np.where(has_field, expected["spatial"], reference + expected["premium"])
    gains = pd.DataFrame({"sg_distance": reference, "sg_spatial": spatial})
    gains = gains.sub(data["strokes"], axis=0)
    gains -= gains.groupby(rounds).transform("mean").mul(adjusted, axis=0)
    return data[[*PLAYER, *LEVELS["hole"]]].assign(
        holes=1,
        putts=data["putts"],
        **gains,
        **interval(gains["sg_spatial"], expected["variance"]),
        adjust=np.where(adjusted, "field", "none"),
        baseline=source,
    )


def _reference(fit: PuttingFit, baseline: Any, has_field: np.ndarray) -> tuple[np.ndarray, Any]:
    """The expected putts behind `sg_distance`, and where they come from."""
    if baseline is not None:
        table = read_baseline(baseline)
        return np.interp(fit.data["distance"], table["feet"], table["expected_putts"]), "table"
    from_model = has_field | isinstance(fit.spec.curve, FixedCurve)
    tour = Putter.known(LearnedCurve(), TOUR_NU, fit.spec.max_putts)
    on_tour = tour.expected_putts(tour.curve(fit.design.feet))[0]
    reference = np.where(from_model, fit.expectations["distance"], on_tour)
    return reference, np.where(from_model, "model", "tour")
