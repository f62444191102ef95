"""The checks and report sections of models of match scores."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from sportsbayes.data_io import is_totals
from sportsbayes.data_io.errors import InputError, listed
from sportsbayes.models import GoalsFit
from sportsbayes.models.competitions.formats.choice import competition_title, under_one_name
from sportsbayes.models.competitions.matches import SCORES

from ..checks.check import Check
from ..checks.predictive import RARE_COUNT, RARE_SHARE, REPLICATES, replicates, statistics_check
from .family import Family, answers, title_of

if TYPE_CHECKING:
    from sportsbayes.models.dynamic.fit import DynamicFit

_NOTABLE_Z = 3
_FACTORED = (
    "So many teams get a filter that leaves out the doubt they share. Between groups that have "
    "barely met, its intervals are too narrow."
)
# Replicates times matches: this bounds memory.
_MOST_REPLICATED, _LEAST_REPLICATES = 20_000_000, 20


@dataclass(frozen=True, eq=False)
class Goals(Family[GoalsFit]):
    """The options go to the fit's `standings`."""

    rules: Any = None
    deductions: Mapping[str, float] | None = None
    divisions: Mapping[str, str] | None = None

    template = "goals.html"
    has_history = False

    @property
    def title(self) -> str:
        data = self.fit.data
        if not self.from_totals:
            data = under_one_name(data)
            names = {name: competition_title(name) for name in data["competition"].unique()}
            data = data.assign(competition=data["competition"].map(names))
        return title_of("Team ratings", data, "competition")

    @property
    def from_totals(self) -> bool:
        return is_totals(self.fit.data)

    @cached_property
    def ratings(self) -> pd.DataFrame:
        strongest = self.fit.rank_probabilities()[["team", "rank_1"]]
        return self.fit.ratings().merge(strongest, on="team")

    @cached_property
    def standings(self) -> pd.DataFrame:
        return self.fit.standings(
            rules=self.rules, deductions=self.deductions, divisions=self.divisions
        )

    @property
    def leagues(self) -> list[tuple[Any, pd.DataFrame]]:
        """The standings by competition and division, if the model has any."""
        if not answers(lambda: self.standings):
            return []
        return list(self.standings.groupby(["competition", "division"]))

    @cached_property
    def home(self) -> pd.DataFrame:
        """Empty where the model has no home advantage that it can put a figure on."""
        return self.fit.home_advantage() if answers(self.fit.home_advantage) else pd.DataFrame()

    @property
    def unrated(self) -> pd.DataFrame:
        """The teams that the ratings leave out, and why."""
        return pd.DataFrame()

    def history(self) -> pd.DataFrame:
        raise InputError("This model's ratings do not move through time. Fit DynamicRatings.")

    def try_options(self) -> None:
        if answers(self.fit.ratings):
            _ = self.standings

    def predictive_check(self) -> Check:
        """The statistics of scores that forecasts depend on."""
        if not answers(lambda: self.score_sets):
            return super().predictive_check()
        observed, replicated = self.score_sets
        if self.from_totals:
            rows = [_of_totals(scores) for scores in (observed, *replicated)]
        else:
            high, expected = _high_score(replicated), replicated.mean(axis=0)
            rows = [_of_matches(scores, high, expected) for scores in (observed, *replicated)]
        return statistics_check(rows, "scores", self.misfit_advice)

    @cached_property
    def score_sets(self) -> tuple[np.ndarray, np.ndarray]:
        """The observed scores as (row, side), and their replicates as (draw, row, side).

        A row is a match, home side first, or a team's totals, points for first.
        """
        fit = self.fit
        if self.from_totals:
            (seen, drawn), *_ = replicates(fit).values()
            return seen.reshape(len(fit.teams), -1), drawn.reshape(len(drawn), len(fit.teams), -1)
        count = min(REPLICATES, max(_LEAST_REPLICATES, _MOST_REPLICATED // len(fit.played)))
        return fit.played[SCORES].to_numpy(), np.stack(fit.replicated_scores(count), axis=-1)

    @property
    def misfit_advice(self) -> str:
        if self.fit.changed:
            return "Try another likelihood or more terms, and check the forecasts by backtest."
        home = " For home advantage, use CompositePoisson." if self.home.empty else ""
        return (
            "The order of the teams may still hold, but for probabilities use DynamicRatings "
            f"(sportsbayes forecast), and check it by backtest.{home}"
        )


class DynamicGoals(Goals):
    """Ratings that move through time."""

    fit: "DynamicFit"
    has_history = True
    misfit_advice = "Check its forecasts by backtest before relying on exact scores or totals."

    def history(self) -> pd.DataFrame:
        return self.fit.history()

    @property
    def unrated(self) -> pd.DataFrame:
        return self.fit.unrated()

    @property
    def pools(self) -> pd.DataFrame:
        return self.fit.pools()

    def own_checks(self) -> list[Check]:
        checks = [self._optimiser_check()] if len(self.fit.optimiser) else []
        if any(pool.sport.factored for pool in self.fit.design.members):
            checks.append(Check("filter", "note", pd.DataFrame(), _FACTORED))
        return checks + ([self._one_step_check()] if answers(lambda: self._one_step) else [])

    def remedy(self) -> str:
        if self.fit.optimiser["converged"].all():
            return super().remedy()
        return (
            "The search for the model's settings stopped short. Look for slips in the data, or "
            "fix the settings that are least well known."
        )

    def _optimiser_check(self) -> Check:
        searches = self.fit.optimiser
        if not searches["converged"].all():
            return Check("optimiser", "fail", searches, self.remedy())
        sentence = (
            f"Each search for settings converged, within {searches['iterations'].max()} steps."
        )
        return Check("optimiser", "pass", searches, sentence)

    @cached_property
    def _one_step(self) -> pd.DataFrame:
        return self.fit.one_step_ahead()

    def _one_step_check(self) -> Check:
        table = self._one_step
        off = table["statistic"][table["z"].abs() > _NOTABLE_Z].unique()
        start = "Forecasts of the latest matches, each from those before it,"
        if len(off):
            sentence = f"{start} are off in {listed(off)}. Check them by backtest."
            return Check("one_step_ahead", "note", table, sentence)
        return Check("one_step_ahead", "pass", table, f"{start} agree with what happened.")


def _high_score(replicated: np.ndarray) -> int:
    at_least = np.bincount(replicated.ravel().clip(0).astype(int))[::-1].cumsum()[::-1] / len(
        replicated
    )
    return int((at_least > min(RARE_COUNT, RARE_SHARE * at_least[0])).sum())


def _of_matches(scores: np.ndarray, high: int, expected: np.ndarray) -> dict[str, float]:
    surprise = scores - expected
    products = surprise.T @ surprise
    margin, total = scores[:, 0] - scores[:, 1], scores[:, 0] + scores[:, 1]
    return {
        f"scores of {high} or more": np.count_nonzero(scores >= high),
        "scores of 0": np.count_nonzero(scores == 0),
        "draws": np.count_nonzero(margin == 0),
        "home wins": np.count_nonzero(margin > 0),
        "the mean total": total.mean(),
        "the sd of totals": total.std(),
        "the mean margin": margin.mean(),
        "the sd of margins": margin.std(),
        # Poisson counts leave out that some matches are open for both sides and some are tight.
        "the correlation of the two scores": products[0, 1] / (products.trace() / 2 or 1.0),
    }


def _of_totals(scores: np.ndarray) -> dict[str, float]:
    return {
        "the mean total": scores.mean(),
        "the sd of points for": scores[:, 0].std(),
        "the sd of points against": scores[:, 1].std(),
        "the sd of point differences": (scores[:, 0] - scores[:, 1]).std(),
    }
