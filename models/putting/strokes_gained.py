"""Strokes gained: what an average player would have taken, less what this one took."""

from __future__ import annotations

from statistics import NormalDist
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from sportsbayes.data_io import read_baseline

from ..fit import INTERVAL_QUANTILES
from .curve import FixedCurve, LearnedCurve
from .outcomes import Putter
from .spec import TOUR_NU

if TYPE_CHECKING:
    from .fit import PuttingFit

# Fewer players than this are no field: centred on each other, they would all score about 0.
LEAST_FIELD = 20

LEVELS = {
    "hole": ["season", "tournament", "course", "round", "hole"],
    "round": ["season", "tournament", "course", "round"],
    "tournament": ["season", "tournament"],
    "season": ["season"],
}
_PLAYER = ["player", "player_id"]
_SUMMED = ["holes", "putts", "sg_distance", "sg_spatial"]
_Z = NormalDist().inv_cdf(INTERVAL_QUANTILES[1])


def expectations(fit: PuttingFit) -> pd.DataFrame:
    """Each putt's expected putts by `distance` and by its `spatial` spot, and their `variance`."""
    putter, design = fit.putter, fit.design
    plug_in = isinstance(fit.spec.curve, FixedCurve) and not fit.spec.pooled

    def expect(putts: np.ndarray) -> np.ndarray:
        by_distance = putter.expected_putts(putter.curve(design.feet[putts])).mean(axis=0)
        log_rate = fit.log_rate(putts, with_player=False)
        if plug_in:
            at_mean = putter._replace(nu=putter.nu.mean(keepdims=True))
            mean, square = at_mean.moments(log_rate.mean(axis=0, keepdims=True))[:, 0]
        else:
            # Weighting draws by 1 / likelihood leaves the putt's own outcome out.
            own = putter.log_likelihood(design.count[putts], log_rate + fit.player_effect(putts))
            weights = np.exp(own.min(axis=0) - own)
            mean, square = np.einsum(
                "odp,dp->op", putter.moments(log_rate), weights / weights.sum(0)
            )
        return np.array([by_distance, mean, np.maximum(square - mean**2, 0)])

    return pd.DataFrame(fit.by_putt(expect).T, columns=["distance", "spatial", "variance"])


def by_hole(fit: PuttingFit, baseline: Any, adjust: str | None) -> pd.DataFrame:
    """Strokes gained on each row of the fit's data."""
    if adjust not in (None, "field", "none"):
        raise ValueError(f"adjust must be 'field', 'none' or None, not {adjust!r}.")
    data, expected = fit.data, fit.expectations
    rounds = data.groupby(LEVELS["round"]).ngroup()
    has_field = (data["player_id"].groupby(rounds).transform("nunique") >= LEAST_FIELD).to_numpy()
    adjusted = has_field if adjust is None else np.full(len(data), adjust == "field")
    reference, source = _reference(fit, baseline, has_field)
    # A curve learned from a few players would measure them against themselves, so for them the
    # model says only how much harder the spot is than its distance.
    spatial = expected["spatial"] + np.where(has_field, 0, reference - expected["distance"])
    gains = pd.DataFrame({"sg_distance": reference, "sg_spatial": spatial})
    gains = gains.sub(data["strokes"], axis=0)
    gains -= gains.groupby(rounds).transform("mean").mul(adjusted, axis=0)
    return data[[*_PLAYER, *LEVELS["hole"]]].assign(
        holes=1,
        putts=data["putts"],
        **gains,
        **_interval(gains["sg_spatial"], expected["variance"]),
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


def total(gains: pd.DataFrame, by: str) -> pd.DataFrame:
    """Sum a table of strokes gained by hole or by round, from one fit or several, up to `by`."""
    if by not in LEVELS:
        raise ValueError(f"by must be one of {', '.join(LEVELS)}, not {by!r}.")
    if by == "hole":
        return gains
    keys = [*LEVELS[by], "player_id"]
    groups = gains.assign(
        variance=luck_variance(gains), first=~gains.duplicated([*LEVELS["round"], "player_id"])
    ).groupby(keys)
    table = groups[[*_SUMMED, "variance", "first"]].sum().rename(columns={"first": "rounds"})
    table = table.assign(player=groups["player"].first())
    table = table.assign(**_interval(table["sg_spatial"], table.pop("variance")))
    for label in ("adjust", "baseline"):
        table[label] = groups[label].first().where(groups[label].nunique() == 1, "mixed")
    counts = [] if by == "round" else ["rounds"]
    means = {}
    if by == "season":
        means = {f"{sg}_per_round": table[sg] / table["rounds"] for sg in _SUMMED[2:]}
    table = table.assign(**means).reset_index()
    ranked_by = "sg_spatial_per_round" if means else "sg_spatial"
    table = table.sort_values(
        [*LEVELS[by], ranked_by], ascending=[True] * len(LEVELS[by]) + [False]
    )
    columns = [*_PLAYER, *LEVELS[by], *counts, *_SUMMED, "lower", "upper", *means]
    return table[[*columns, "adjust", "baseline"]].reset_index(drop=True)


def luck_variance(gains: pd.DataFrame) -> pd.Series:
    """The variance behind each row's interval."""
    return ((gains["upper"] - gains["lower"]) / (2 * _Z)) ** 2


def _interval(gained: pd.Series, variance: pd.Series) -> dict[str, pd.Series]:
    spread = _Z * np.sqrt(variance)
    return {"lower": gained - spread, "upper": gained + spread}
