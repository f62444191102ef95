"""A fitted putting model, which answers in golf's words."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from sportsbayes.data_io import read_baseline
from sportsbayes.data_io.errors import InputError, OptionError

from ..covariates import Covariates
from ..fit import Fit, summarise
from ..storage import load
from .curve import FixedCurve, LearnedCurve
from .design import GREEN_KEYS, Design
from .limits import MAX_PUTTS_WITH_EVERY_DRAW, THINNED
from .options import TOUR_NU
from .outcomes import DistanceModel
from .predictor import Predictor
from .results import coaching, gains, greens, skill
from .results.coaching import BANDS
from .results.expectations import expectations
from .results.totals import HOLES_A_ROUND, total
from .slices import slice_edges
from .terms import FIELD

DISTANCE_BANDS = (0, 3, 5, 7.5, 10, 15, 20, 30, 40, 60, np.inf)
_STANDARD_FEET = 15.0
_GREENS_AT_ONCE = 100


class PuttingFit(Fit):
    """What `SpatialPutting.fit` returns. Every `lower, upper` pair is an 89% interval."""

    design: Design
    table_name = "strokes_gained"

    def main_table(self, baseline: Any = None, adjust: str | None = None) -> pd.DataFrame:
        table = self.strokes_gained("round", baseline, adjust)
        table.attrs["layout"] = "leaderboard"
        return table

    def scored_rows(self) -> pd.DataFrame:
        putts = self.data[[*GREEN_KEYS, "player_id", "x", "y", "distance"]]
        return putts.assign(count=self.design.count)

    @property
    def reported(self) -> list[str]:
        """All but the field, which has an entry for every putt."""
        terms = self.design.terms
        scales = sorted(term.scale for term in terms if term.is_effect and term.scale)
        values = [term.name for term in terms if term.name != FIELD]
        inner = ["curve_level", "curve_rise", FIELD, *(f"{term.name}_z" for term in terms)]
        return self._with_users_variables(
            ["nu", "curve", "sigma", "delta", *scales, *values], inner
        )

    @property
    def covariates(self) -> Covariates:
        return self.design.covariates

    @property
    def has_direction(self) -> bool:
        """Whether the model has slices or a field."""
        return self.has("beta") or self.has(FIELD) or THINNED in self.idata

    def draws(self, name: str) -> np.ndarray:
        if name == FIELD and THINNED in self.idata:
            raise InputError(
                f"A fit of more than {MAX_PUTTS_WITH_EVERY_DRAW:,} putts keeps the field in only "
                f"some of its draws. Those are idata[{THINNED!r}], with every other variable."
            )
        return super().draws(name)

    def predict(self, locations: Any) -> pd.DataFrame:
        """The chance of each number of putts, and their expectation, from each location.

        A location is `x, y` or a `distance`, with whatever of `season, tournament, course, round,
        hole, player` is known, and any columns that the model adds.
        An unseen green or player gets the population's prediction.
        """
        from .results.prediction import predict

        at_nodes = self.sampler == "gibbs" and not self.has(f"{FIELD}_z")
        return predict(self.predictor, locations, at_nodes)

    def strokes_gained(
        self, by: str = "round", baseline: Any = None, adjust: str | None = None
    ) -> pd.DataFrame:
        """Expected putts less strokes taken, by "hole", "round", "tournament" or "season".

        `baseline` is a table of `feet, expected_putts`, another putting fit, or the file of
        either. `adjust` is "field" or "none"; by default the rounds are adjusted to their fields
        if most have 20 players or more. `lower, upper` are for `sg_spatial`, and include luck.
        """
        return total(gains.by_hole(self._gains(baseline, adjust)), by)

    def skill(self, baseline: Any = None, adjust: str | None = None) -> pd.DataFrame:
        """Each player's putting in strokes a round, shrunk for luck, the best first."""
        putts = self._gains(baseline, adjust)
        # Player effects are measured from the field's mean, and know no other baseline.
        by_effects = self.has("player_effect") and not self.changed and baseline is None
        if by_effects and gains.has_field(self.data):
            curve = self.predictor.distance_model
            draws = skill.from_effects(self.draws("player_effect"), curve, self.design.feet)
        else:
            draws = skill.from_strokes_gained(putts, self.design.player, self.seed)
        return skill.table(self.design.players, self.design.player, draws)

    def by_distance(
        self, baseline: Any = None, adjust: str | None = None, bands: Sequence[float] = BANDS
    ) -> pd.DataFrame:
        """Each player's strokes gained a round and make rate in each band of first putts, shrunk.

        `bands` are edges in feet. `made` is the raw rate, and `baseline_rate` the baseline's.
        """
        return coaching.by_distance(self._gains(baseline, adjust), bands, self.seed)

    def trend(self, baseline: Any = None, adjust: str | None = None) -> pd.DataFrame:
        """Each player's `change` in strokes gained a round from first date to last, shrunk."""
        return coaching.trend(self._gains(baseline, adjust), self.seed)

    def greens(self) -> pd.DataFrame:
        """The greens, hardest first. `difficulty` is the strokes that one adds to a first putt,
        against the average green, given the distance and the player. It is shrunk."""
        return self._difficulty[0].copy()

    def pins(self) -> pd.DataFrame:
        """The same for each round's pin position, with `pin_x, pin_y` where they are known."""
        return self._difficulty[1].copy()

    def where_to_leave(self) -> pd.DataFrame:
        """For each pin, the better `side` to putt from, the putts that it `saves` from 15 ft
        against the opposite side, and the chance `p_better` that it truly is better."""
        if not (self.has_direction or self.covariates or self.changed):
            raise InputError("This model knows no direction, so every side is the same to it.")
        predictor, design, counts = self.predictor, self.design, self.predictor.counts
        standard, sides = predictor.by_distance(np.array([_STANDARD_FEET])), {}
        for position, label in enumerate(design.greens.index):
            putts = design.balls[design.on_green(position)]
            excess = predictor.log_rate(putts, False) - predictor.by_distance(design.feet[putts])
            sides[label] = greens.better_side(
                self.data.iloc[putts], excess, lambda each: counts.expected_putts(standard + each)
            )
        rows = [{"green": label} | side for label, side in sides.items() if side]
        if not rows:
            raise InputError("No green has three balls on each side of its pin.")
        return pd.DataFrame(rows)

    def curve(self, feet: Sequence[float] | np.ndarray) -> pd.DataFrame:
        """`g`, `expected_putts` and `p1` at each distance, for an average spot and player."""
        predictor = self._predictor_of("posterior") if THINNED in self.idata else self.predictor
        g, counts = predictor.by_distance(np.asarray(feet)), predictor.counts
        return pd.DataFrame(
            {"feet": feet}
            | summarise("g", g, "g_")
            | summarise("expected_putts", counts.expected_putts(g))
            | {"p1": counts.chances(g)[0].mean(axis=0)}
        )

    def betas(self) -> pd.DataFrame:
        """Each slice's beta, with its edges in degrees. A positive beta is a harder direction."""
        return self._betas.copy()

    @cached_property
    def _betas(self) -> pd.DataFrame:
        if not self.has("beta"):
            raise InputError("This model has no slices: fit one that is not distance-only.")
        holes = self.design.greens["hole"]
        edges = {hole: np.degrees(slice_edges(self.spec, hole)) for hole in holes.unique()}
        starts = [edges[hole] for hole in holes]
        used = np.arange(self.design.slices) < np.array([[len(each)] for each in starts])
        green, slices = np.nonzero(used)
        table = {
            "green": holes.index[green],
            "slice": slices + 1,
            "start": np.concatenate(starts),
            "end": np.concatenate([np.append(each[1:], each[0] + 360) for each in starts]),
        }
        draws = self.draws("beta")
        runs = np.array_split(draws, 1 + len(holes) // _GREENS_AT_ONCE, axis=1)
        summaries = [summarise("beta", run.reshape(len(draws), -1)) for run in runs]
        beta = pd.concat(map(pd.DataFrame, summaries))[used.ravel()]
        return pd.DataFrame(table).join(beta.reset_index(drop=True))

    def calibration(self, bands: Sequence[float] = DISTANCE_BANDS) -> pd.DataFrame:
        """Observed against predicted rates of each number of putts, by band of distance.

        `error` is the standard error that the observed rate would have if the model were right.
        """
        outcomes = np.arange(self.spec.max_putts)
        chances = self._by_putt(lambda _, log_rate: self.predictor.counts.chances(log_rate).mean(1))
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
        def pointwise(putts: np.ndarray, log_rate: np.ndarray) -> np.ndarray:
            values = self.predictor.counts.log_likelihood(self.design.count[putts], log_rate)
            return values.astype(np.float32)

        if not self._can_predict:
            return super().log_likelihood()
        return self._by_draw(pointwise)

    def posterior_predictive(self) -> xr.Dataset:
        if self.spec.overrides("likelihood") or not self._can_predict:
            return super().posterior_predictive()
        rng, counts = np.random.default_rng(self.seed), self.predictor.distance_model
        return self._by_draw(lambda _, log_rate: counts.replicate(rng, log_rate).astype(np.int8))

    @cached_property
    def predictor(self) -> Predictor:
        """Each putt's log rate, and the chance of each count, under every draw that is whole."""
        return self._predictor_of(THINNED if THINNED in self.idata else "posterior")

    def _predictor_of(self, group: str) -> Predictor:
        return Predictor(self.spec, self.design, self.idata.children[group], lambda: self.model)

    @cached_property
    def _can_predict(self) -> bool:
        try:
            return self.predictor.counts is not None
        except InputError:
            return False

    @cached_property
    def expectations(self) -> pd.DataFrame:
        """What the model expected of each putt, as strokes gained needs it."""
        return expectations(self.predictor)

    @cached_property
    def _difficulty(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        design, expected = self.design, self.expectations
        a_putt = self.skill().set_index("player_id")["skill"] / HOLES_A_ROUND
        putts = self.data.assign(
            excess=self.data["strokes"]
            - expected["distance"].to_numpy()
            + self.data["player_id"].map(a_putt),
            variance=expected["variance"].to_numpy(),
            green=design.holes.index[design.hole],
            pin=np.append(design.greens.index, "")[design.green],
        )
        return greens.difficulty(putts, self.seed)

    def _gains(self, baseline: Any, adjust: str | None) -> pd.DataFrame:
        return gains.by_putt(self.data, self.expectations, self._baseline(baseline), adjust)

    def _baseline(self, given: Any) -> gains.Baseline:
        """The one given; else the model's curve, if that is fixed or a field taught it; else the
        Tour's, since a curve learned from a few players would measure them against themselves."""
        if isinstance(given, str | PathLike) and Path(given).suffix.lower() == ".nc":
            given = load(given)
        if isinstance(given, PuttingFit):
            curve = given.curve(np.union1d(np.geomspace(0.5, 300, 200), given.spec.curve.feet))
            return gains.Baseline.of_fit(curve, self.design.feet)
        if isinstance(given, Fit):
            raise OptionError(
                "baseline", f"must be a fit to putts, not {type(given.spec).__name__}."
            )
        tour = DistanceModel.fixed(LearnedCurve(), TOUR_NU, self.spec.max_putts)
        if given is not None:
            return gains.Baseline.of_table(read_baseline(given), tour, self.data["distance"])
        if gains.has_field(self.data) or isinstance(self.spec.curve, FixedCurve):
            return gains.Baseline("model", *self.expectations[["distance", "holing"]].to_numpy().T)
        return gains.Baseline.of_tour(tour, self.design.feet)

    def _by_putt(self, compute: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> np.ndarray:
        """`compute(putts, their log rates)` for all the putts, joined along the last axis."""
        return self.predictor.by_putt(lambda putts: compute(putts, self.predictor.log_rate(putts)))

    def _by_draw(self, compute: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> xr.Dataset:
        """The same as a group of `idata`. Its draws are those that have the field."""
        chains = self.idata[THINNED].sizes["chain"] if THINNED in self.idata else None
        return self._like_observed(self._by_putt(compute), chains)
