"""A fitted putting model, which answers in golf's words."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from sportsbayes.data_io.errors import InputError

from ..fit import Fit, summarise
from .design import GREEN_KEYS, Design
from .outcomes import Putter
from .results import prediction, skill, strokes_gained
from .results.totals import total
from .slices import slice_edges
from .spec import SpatialPutting

_REPORTED = (
    *("nu", "curve", "sigma", "delta", "sigma_beta", "sigma_hole", "sigma_player"),
    *("beta", "hole_effect", "player_effect"),
)
DISTANCE_BANDS = (0, 3, 5, 7.5, 10, 15, 20, 30, 40, 60, np.inf)


class PuttingFit(Fit[SpatialPutting]):
    """What `SpatialPutting.fit` returns. Every `lower, upper` pair is an 89% interval."""

    design: Design
    table_name = "strokes_gained"

    def main_table(self, baseline: Any = None, adjust: str | None = None) -> pd.DataFrame:
        return self.strokes_gained("round", baseline, adjust)

    def scored_rows(self) -> pd.DataFrame:
        putts = self.data[[*GREEN_KEYS, "player_id", "x", "y", "distance"]]
        return putts.assign(count=self.design.count)

    @property
    def reported(self) -> list[str]:
        return [name for name in _REPORTED if self.has(name)]

    def has(self, name: str) -> bool:
        """Whether this setting of the model has the variable."""
        return name in self.idata["posterior"].data_vars

    def predict(self, locations: Any) -> pd.DataFrame:
        """The chance of each number of putts, and their expectation, from each location.

        A location is `x, y` or a `distance`, with whatever of `season, tournament, course, round,
        hole, player` is known. An unseen green or player gets the population's prediction.
        """
        return prediction.predict(self, locations)

    def strokes_gained(
        self, by: str = "round", baseline: Any = None, adjust: str | None = None
    ) -> pd.DataFrame:
        """Expected putts less strokes taken, by "hole", "round", "tournament" or "season".

        `baseline` is a table of `feet, expected_putts` to use for `sg_distance`. `adjust` is
        "field" or "none"; by default each round of 20 or more players is adjusted to its field.
        `lower, upper` are for `sg_spatial`, and include luck.
        """
        return total(strokes_gained.by_hole(self, baseline, adjust), by)

    def skill(self) -> pd.DataFrame:
        """Each player's putting in strokes a round, shrunk for luck, the best first."""
        return skill.skill(self)

    def curve(self, feet: Sequence[float] | np.ndarray) -> pd.DataFrame:
        """`g` and `expected_putts` at each distance, for an average spot and player."""
        g = self.putter.curve(np.asarray(feet))
        return pd.DataFrame(
            {"feet": feet}
            | summarise("g", g, "g_")
            | summarise("expected_putts", self.putter.expected_putts(g))
        )

    def betas(self) -> pd.DataFrame:
        """Each slice's beta, with its edges in degrees. A positive beta is a harder direction."""
        if not self.has("beta"):
            raise InputError("This model has no slices: fit one that is not distance-only.")
        tables = []
        for green, (label, hole) in enumerate(self.design.greens["hole"].items()):
            edges = np.degrees(slice_edges(self.spec, hole))
            slices = {"slice": np.arange(len(edges)) + 1, "start": edges}
            ends = {"end": np.append(edges[1:], edges[0] + 360)}
            beta = summarise("beta", self.draws("beta")[:, green, : len(edges)])
            tables.append(pd.DataFrame({"green": label} | slices | ends | beta))
        return pd.concat(tables, ignore_index=True)

    def calibration(self, bands: Sequence[float] = DISTANCE_BANDS) -> pd.DataFrame:
        """Observed against predicted rates of each number of putts, by band of distance.

        `error` is the standard error that the observed rate would have if the model were right.
        """
        outcomes = np.arange(self.spec.max_putts)
        chances = self.by_putt(lambda putts: self.putter.chances(self.log_rate(putts)).mean(1))
        band = pd.cut(self.design.feet, bands, right=False)
        rows = pd.DataFrame(
            {
                "band": band.take(np.tile(np.arange(len(band)), len(outcomes))),
                "putts": np.repeat(outcomes + 1, len(band)),
                "observed": (self.design.count == outcomes[:, None]).ravel(),
                "predicted": chances.ravel(),
                "error": (chances * (1 - chances)).ravel(),
            }
        ).groupby(["band", "putts"], observed=True)
        table = rows.mean().assign(n=rows.size()).reset_index()
        table["error"] = np.sqrt(table["error"] / table["n"])
        ends = pd.IntervalIndex(table.pop("band").tolist())
        return pd.concat([pd.DataFrame({"from": ends.left, "to": ends.right}), table], axis=1)

    def log_likelihood(self) -> xr.Dataset:
        if self.spec.redeclared:
            return super().log_likelihood()

        def pointwise(putts: np.ndarray) -> np.ndarray:
            values = self.putter.log_likelihood(self.design.count[putts], self.log_rate(putts))
            return values.astype(np.float32)

        return self._like_observed(self.by_putt(pointwise))

    def posterior_predictive(self) -> xr.Dataset:
        if self.spec.redeclared:
            return super().posterior_predictive()
        rng = np.random.default_rng(self.seed)
        counts = self.by_putt(
            lambda putts: self.putter.replicate(rng, self.log_rate(putts)).astype(np.int8)
        )
        return self._like_observed(counts)

    @cached_property
    def putter(self) -> Putter:
        """The posterior's average player."""
        self._require_stock_terms()
        spec, size = self.spec, self._draw_count
        putter = Putter.known(spec.curve, spec.typical_nu, spec.max_putts, size)
        learned = {"level": "curve_level", "rises": "curve_rise", "nu": "nu"}
        draws: dict[str, Any] = {
            part: np.array(self.draws(name), float, order="C")
            for part, name in learned.items()
            if self.has(name)
        }
        return putter._replace(**draws)

    @cached_property
    def expectations(self) -> pd.DataFrame:
        """What the model expected of each putt, as strokes gained needs it."""
        return strokes_gained.expectations(self)

    def by_putt(self, compute: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """`compute(putts)` for all the putts, a run at a time, joined along the last axis."""
        runs = self.putter.runs(np.arange(len(self.data)))
        return np.concatenate([compute(putts) for putts in runs], axis=-1)

    def log_rate(self, putts: np.ndarray, with_player: bool = True) -> np.ndarray:
        """(draw, putt): the thesis's lambda for these rows of the data."""
        design, beta = self.design, 0.0
        if self.has("beta"):
            betas = self.draws("beta").reshape(len(self.putter.nu), -1)
            for index, weight in zip(*design.directions, strict=True):
                beta = beta + betas.take(index[putts], axis=1) * weight[putts]
        log_rate = self.putter.curve(design.feet[putts], beta)
        if self.has("field"):
            ball = design.ball[putts]
            log_rate += self.draws("field").take(ball, axis=1) * (ball >= 0)
        if self.has("hole_effect"):
            log_rate += self.draws("hole_effect").take(design.hole[putts], axis=1)
        return log_rate + self.player_effect(putts) if with_player else log_rate

    def player_effect(self, putts: np.ndarray) -> np.ndarray | float:
        """(draw, putt): the effect of the player who took each of these putts."""
        if not self.has("player_effect"):
            return 0.0
        return self.draws("player_effect").take(self.design.player[putts], axis=1)
