"""The checks and report sections of putting models."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import binom

from sportsbayes.data_io.errors import InputError, option
from sportsbayes.models import PuttingFit

from ..checks.check import Check
from ..checks.direction import DirectionEffect, direction_effect
from ..checks.predictive import REPLICATES
from ..posterior import thinned
from .family import Family, answers, title_of

_FALSE_ALARM_RATE = 0.01


@dataclass(frozen=True, eq=False)
class Putting(Family[PuttingFit]):
    """`baseline` and `adjust` go to the fit's `strokes_gained`."""

    baseline: Any = None
    adjust: str | None = None

    template = "putting.html"

    @property
    def title(self) -> str:
        return title_of("Putting", self.fit.data, "tournament")

    def remedy(self) -> str:
        if self.fit.sampler != "classic":
            return super().remedy()
        return (
            "The classic sampler mixes badly on real greens, where balls that lie close together "
            "hold each other in place, and more draws will not mend that: use the default sampler "
            f"({option('sampler', 'gibbs')}), which draws from the same posterior."
        )

    def try_options(self) -> None:
        if answers(self.fit.strokes_gained):
            _ = self.rounds

    @cached_property
    def rounds(self) -> pd.DataFrame:
        return self.fit.strokes_gained("round", self.baseline, self.adjust)

    @cached_property
    def leaders(self) -> pd.DataFrame:
        """Strokes gained in the tournament, or in each season if there are several, best first."""
        by = "tournament" if self.fit.data["tournament"].nunique() == 1 else "season"
        table = self.fit.strokes_gained(by, self.baseline, self.adjust)
        return _ranked(table.sort_values("sg_spatial", ascending=False, kind="stable"))

    @cached_property
    def skill(self) -> pd.DataFrame:
        return _ranked(self.fit.skill())

    @cached_property
    def direction(self) -> DirectionEffect:
        return direction_effect(self.fit)

    @cached_property
    def notable_green(self) -> str:
        """The green whose directions differ most; failing that, the one with the most putts."""
        fit, greens = self.fit, self.fit.design.greens.index
        if greens.empty:
            raise InputError("These putts have no positions on a green, so there is none to draw.")
        if fit.has("beta"):
            return greens[fit.draws("beta").mean(axis=0).std(axis=1).argmax()]
        return greens[np.diff(fit.design.starts).argmax()]

    @cached_property
    def greens(self) -> pd.DataFrame:
        fit, design = self.fit, self.fit.design
        putts = pd.DataFrame(
            {
                "feet": design.feet,
                "putts_taken": fit.data["putts"].to_numpy(),
                "expected_by_distance": fit.expectations["distance"],
            }
        ).iloc[design.balls]
        by_green = putts.groupby(design.greens.index[design.green[design.balls]], sort=False)
        table = by_green.size().to_frame("players").join(by_green.mean())
        if fit.has("beta"):
            betas = fit.betas()
            hardest = betas.loc[betas.groupby("green")["beta"].idxmax()].set_index("green")
            table = table.join(
                hardest[["slice", "beta"]].rename(columns={"slice": "hardest_slice"})
            )
        return table.rename_axis("green").reset_index()

    @cached_property
    def putt_rates(self) -> pd.DataFrame:
        """The fit's calibration table, from as few draws as it needs."""
        return thinned(self.fit, REPLICATES).calibration()

    def predictive_check(self) -> Check:
        """The rates of each number of putts, by band of distance."""
        if not answers(lambda: self.putt_rates):
            return super().predictive_check()
        table = self.putt_rates.assign(p_value=_two_sided_p)
        table["misfit"] = table["p_value"] < _FALSE_ALARM_RATE / len(table)
        if not table["misfit"].any():
            said = "Predicted rates of one, two and three putts match those seen at every distance."
            return Check("predictive", "pass", table, said)
        worst = table.loc[table["p_value"].idxmin()]
        sentence = (
            f"The model misfits {table['misfit'].sum()} of {len(table)} rates by distance: from "
            f"{band_name(worst['from'], worst['to'])} ft it predicts {worst['predicted']:.1%} "
            f"{worst['putts']}-putts against {worst['observed']:.1%} seen. {self.misfit_advice}"
        )
        return Check("predictive", "fail", table, sentence)

    @property
    def misfit_advice(self) -> str:
        if self.fit.spec.redeclared:
            return "Try another likelihood or other terms, and compare with the stock model."
        if self.fit.has("nu") and self.fit.has("curve"):
            return "Look for errors in the distances, or give the curve more knots or wider priors."
        return "Use the default model, which learns the curve and the dispersion nu."


def band_name(start: float, end: float) -> str:
    """A band of distance, such as 5-10 or 60+."""
    return f"{start:g}-{end:g}" if np.isfinite(end) else f"{start:g}+"


def _two_sided_p(rates: pd.DataFrame) -> np.ndarray:
    """Exact tails, because a three-putt from close by is too rare for a normal approximation."""
    count, law = (rates["observed"] * rates["n"]).round(), binom(rates["n"], rates["predicted"])
    return np.minimum(2 * np.minimum(law.cdf(count), law.sf(count - 1)), 1)


def _ranked(players: pd.DataFrame) -> pd.DataFrame:
    """With a rank, and with namesakes told apart."""
    shared = players.groupby("player")["player_id"].transform("nunique") > 1
    names = players["player"].mask(shared, players["player"] + " (" + players["player_id"] + ")")
    return players.assign(player=names, rank=range(1, len(players) + 1)).reset_index(drop=True)
