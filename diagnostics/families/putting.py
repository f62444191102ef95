"""The checks and report sections of putting models."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import bdtr, bdtrc, ndtr

from sportsbayes.data_io.errors import InputError, option
from sportsbayes.models import PuttingFit
from sportsbayes.models.putting.design import greens_called
from sportsbayes.models.putting.results import totals
from sportsbayes.models.putting.results.totals import HOLES_A_ROUND, luck_variance

from ..checks.check import Check
from ..checks.direction import DirectionEffect, direction_effect
from ..checks.predictive import REPLICATES
from ..posterior import thinned
from .family import Family, answers, title_of

_FALSE_ALARM_RATE = 0.01


@dataclass(frozen=True, eq=False)
class Putting(Family[PuttingFit]):
    """`baseline` and `adjust` govern every figure of strokes gained. `green` chooses the greens
    that are drawn: a label such as "R4 H7", or "H7" for its every round, or several of those."""

    baseline: Any = None
    adjust: str | None = None
    green: str | Sequence[str] | None = None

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
        if self.green:
            _ = self.greens_shown

    @cached_property
    def rounds(self) -> pd.DataFrame:
        return self.fit.strokes_gained("round", self.baseline, self.adjust)

    @property
    def against(self) -> str:
        """What every figure is measured against."""
        return totals.against(self.rounds)

    @cached_property
    def field_gain(self) -> float:
        """What the whole field gained on the baseline, in strokes a round."""
        holes = self.fit.strokes_gained("hole", self.baseline, "none")
        return HOLES_A_ROUND * holes["sg_distance"].mean()

    @cached_property
    def leaders(self) -> pd.DataFrame:
        """Strokes gained in the tournament, or in each season if there are several, best first."""
        by = "tournament" if self.fit.data["tournament"].nunique() == 1 else "season"
        table = totals.total(self.rounds, by)
        table["sg_per_round"] = HOLES_A_ROUND * table["sg_spatial"] / table["holes"]
        merit = "sg_per_round" if self.ranks_by_rate else "sg_spatial"
        return _ranked(table.sort_values(merit, ascending=False, kind="stable"))

    @property
    def ranks_by_rate(self) -> bool:
        return totals.ranks_by_rate(self.rounds)

    @property
    def chance_of_such_a_leader(self) -> float:
        """How often equally good putters, on these holes, would give a leader this far ahead."""
        table = self.leaders
        per = table["holes"] if self.ranks_by_rate else 1
        equal = table["holes"] * table["sg_spatial"].sum() / table["holes"].sum()
        # Each player's own luck is part of the mean that they are set against.
        variance = luck_variance(table) * (1 - table["holes"] / table["holes"].sum())
        lead = (table["sg_spatial"] / per).iloc[0]
        return 1 - ndtr((lead * per - equal) / np.sqrt(variance + 1e-12)).prod()

    @cached_property
    def skill(self) -> pd.DataFrame:
        return _ranked(self.fit.skill(self.baseline, self.adjust))

    @cached_property
    def _by_distance(self) -> pd.DataFrame:
        table = self.fit.by_distance(self.baseline, self.adjust)
        names = [f"{band_name(*ends)} ft" for ends in table[["from", "to"]].to_numpy()]
        return table.assign(band=names)

    @cached_property
    def bands(self) -> dict[str, pd.DataFrame]:
        """Each player's rows of `by_distance`, by their id."""
        return {str(player): rows for player, rows in self._by_distance.groupby("player_id")}

    @cached_property
    def trends(self) -> dict[str, Any]:
        """The row of `trend` of each player who has one, by their id."""
        try:
            table = self.fit.trend(self.baseline, self.adjust)
        except InputError:
            return {}
        return {row.player_id: row for row in table.itertuples()}

    @property
    def singled_out(self) -> set[str]:
        """The ids of the players who have a band or a trend that is clear of zero."""
        rows = [*self._by_distance.itertuples(), *self.trends.values()]
        return {row.player_id for row in rows if row.lower * row.upper > 0}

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
    def greens_shown(self) -> list[str]:
        return greens_called(self.fit.data, self.green) or [self.notable_green]

    @cached_property
    def sides(self) -> pd.DataFrame:
        return self.fit.where_to_leave()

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
        if self.fit.changed:
            return "Try another likelihood or other terms, and compare with the stock model."
        if self.fit.has("nu") and self.fit.has("curve"):
            return "Look for errors in the distances, or give the curve more knots or wider priors."
        return "Use the default model, which learns the curve and the dispersion nu."


def band_name(start: float, end: float) -> str:
    """A band of distance, such as 5-10 or 60+."""
    return f"{start:g}-{end:g}" if np.isfinite(end) else f"{start:g}+"


def _two_sided_p(rates: pd.DataFrame) -> np.ndarray:
    """Exact tails, because a three-putt from close by is too rare for a normal approximation."""
    count, law = (rates["observed"] * rates["n"]).round(), (rates["n"], rates["predicted"])
    return np.minimum(2 * np.minimum(bdtr(count, *law), bdtrc(count - 1, *law)), 1)


def _ranked(players: pd.DataFrame) -> pd.DataFrame:
    """With a rank, and with namesakes told apart."""
    shared = players.groupby("player")["player_id"].transform("nunique") > 1
    names = players["player"].mask(shared, players["player"] + " (" + players["player_id"] + ")")
    return players.assign(player=names, rank=range(1, len(players) + 1)).reset_index(drop=True)
