"""Summing strokes gained over holes, rounds and tournaments. It needs no fit, and no PyMC."""

from statistics import NormalDist

import numpy as np
import pandas as pd

from sportsbayes.data_io.errors import OptionError

from ...interval import INTERVAL_QUANTILES

LEVELS = {
    "hole": ["season", "tournament", "course", "round", "hole"],
    "round": ["season", "tournament", "course", "round"],
    "tournament": ["season", "tournament"],
    "season": ["season"],
}
HOLES_A_ROUND = 18
PLAYER = ["player", "player_id"]
_SUMMED = ["holes", "putts", "sg_distance", "sg_spatial"]
_BASELINES = {
    "table": "the baseline table given",
    "fit": "the baseline fit's average player",
    "tour": "a Tour player",
    "model": "the model's own curve",
}
_Z = NormalDist().inv_cdf(INTERVAL_QUANTILES[1])


def total(gains: pd.DataFrame, by: str) -> pd.DataFrame:
    """Sum a table of strokes gained by hole or by round, from one fit or several, up to `by`."""
    if by not in LEVELS:
        raise OptionError("by", f"must be one of {', '.join(LEVELS)}, not {by!r}.")
    if by == "hole":
        return gains
    keys = [*LEVELS[by], "player_id"]
    groups = gains.assign(
        variance=luck_variance(gains), first=~gains.duplicated([*LEVELS["round"], "player_id"])
    ).groupby(keys)
    table = groups[[*_SUMMED, "variance", "first"]].sum().rename(columns={"first": "rounds"})
    table = table.assign(player=groups["player"].first())
    table = table.assign(**interval(table["sg_spatial"], table.pop("variance")))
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
    columns = [*PLAYER, *LEVELS[by], *counts, *_SUMMED, "lower", "upper", *means]
    return table[[*columns, "adjust", "baseline"]].reset_index(drop=True)


def against(gains: pd.DataFrame) -> str:
    """What a table of strokes gained is measured against, in words."""
    baseline, adjust = gains[["baseline", "adjust"]].iloc[0]
    if adjust == "none":
        return _BASELINES[baseline]
    return "the field" if baseline == "model" else f"the field, by {_BASELINES[baseline]}"


def ranks_by_rate(gains: pd.DataFrame) -> bool:
    """Where all lose to an outside baseline, a total would reward whoever played least."""
    holes = gains.groupby("player_id")["holes"].sum()
    return gains["adjust"].iloc[0] == "none" and holes.min() < 0.9 * holes.max()


def luck_variance(gains: pd.DataFrame) -> pd.Series:
    """The variance behind each row's interval."""
    return ((gains["upper"] - gains["lower"]) / (2 * _Z)) ** 2


def interval(gained: pd.Series, variance: pd.Series) -> dict[str, pd.Series]:
    spread = _Z * np.sqrt(variance)
    return {"lower": gained - spread, "upper": gained + spread}
