"""Strokes gained on each putt, with one baseline and one footing for the whole table."""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from sportsbayes.data_io.errors import OptionError

from ..outcomes import DistanceModel
from .totals import LEVELS, PLAYER, interval

# Fewer players than this are no field: centred on each other, they would all score about 0.
LEAST_FIELD = 20
# In a table that has a field, a round this small, such as a play-off, takes the others' mean.
_LEAST_FOR_A_MEAN = 10


class Baseline(NamedTuple):
    """For each putt, the baseline's expected putts from that distance and its chance of holing."""

    source: str
    expected: np.ndarray
    holing: np.ndarray

    @classmethod
    def of_tour(cls, tour: DistanceModel, feet: np.ndarray) -> Self:
        log_rate = tour.curve(feet)
        return cls("tour", tour.expected_putts(log_rate)[0], tour.chances(log_rate)[0, 0])

    @classmethod
    def of_fit(cls, curve: pd.DataFrame, feet: np.ndarray) -> Self:
        columns = (np.interp(feet, curve["feet"], curve[name]) for name in ("expected_putts", "p1"))
        return cls("fit", *columns)

    @classmethod
    def of_table(cls, table: pd.DataFrame, tour: DistanceModel, feet: np.ndarray) -> Self:
        """A table gives no chance of holing, so that is the Tour's at the same expected putts."""
        expected = np.interp(feet, table["feet"], table["expected_putts"])
        along = cls.of_tour(tour, np.geomspace(0.5, 1000, 200))
        return cls("table", expected, np.interp(expected, along.expected, along.holing))


def has_field(putts: pd.DataFrame) -> bool:
    """Whether most of the putts were taken in rounds of `LEAST_FIELD` players or more."""
    return bool(_round_sizes(putts).median() >= LEAST_FIELD)


def _round_sizes(putts: pd.DataFrame) -> pd.Series:
    return putts.groupby(LEVELS["round"])["player_id"].transform("nunique")


def by_putt(
    putts: pd.DataFrame, expected: pd.DataFrame, baseline: Baseline, adjust: str | None
) -> pd.DataFrame:
    """`putts`, with their strokes gained, its `variance`, whether each was `made`, and the
    baseline's chance of `holing` it. `expected` is the fit's `expectations`."""
    if adjust not in (None, "field", "none"):
        raise OptionError("adjust", f"must be 'field', 'none' or None, not {adjust!r}.")
    field = has_field(putts)
    # A saved fit stands for a field of its own, which centring would take away again.
    adjust = adjust or ("field" if field and baseline.source != "fit" else "none")
    # Against any curve but the one that a field taught it, the model says only how much harder
    # a spot is than its distance.
    own_curve = field and baseline.source == "model"
    premium = expected["spatial"] - expected["distance"] if own_curve else expected["premium"]
    # A missed drill putt is not holed out, so it counts as two, and so does the baseline's.
    drill = putts["drill"].to_numpy() == 1 if "drill" in putts else False
    gained = np.where(drill, 2 - baseline.holing, baseline.expected) - putts["strokes"]
    gains = pd.DataFrame({"sg_distance": gained, "sg_spatial": gained + premium.to_numpy()})
    if adjust == "field":
        gains -= _field_means(gains, putts)
    variance = expected["variance"].to_numpy()
    return putts.assign(
        holes=1,
        **gains,
        **interval(gains["sg_spatial"], variance),
        adjust=adjust,
        baseline=baseline.source,
        variance=variance,
        made=(putts["putts"] == 1).astype(float),
        holing=baseline.holing,
    )


def _field_means(gains: pd.DataFrame, putts: pd.DataFrame) -> pd.DataFrame:
    means = gains.groupby(putts.groupby(LEVELS["round"]).ngroup()).transform("mean")
    full = _round_sizes(putts) >= _LEAST_FOR_A_MEAN
    if full.any():
        means.loc[~full] = gains[full].mean().to_numpy()
    return means


def by_hole(gains: pd.DataFrame) -> pd.DataFrame:
    """The published columns of `by_putt`'s table."""
    figures = ["holes", "putts", "sg_distance", "sg_spatial", "lower", "upper"]
    return gains[[*PLAYER, *LEVELS["hole"], *figures, "adjust", "baseline"]]
