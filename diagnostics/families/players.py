"""The checks and report sections of golfers' ratings."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from sportsbayes.models import PlayerFit
from sportsbayes.models.fit import summarise

from ..checks.check import Check
from ..checks.predictive import statistics_check
from ..posterior import thinned
from .family import Family

_REPLICATES = 60
_MEANINGS = {
    "sigma": "Luck in one round (sd)",
    "sigma_skill": "Differences in skill between players (sd)",
    "sigma_drift": "A year's change in skill (sd)",
    "sigma_form": "Form that lasts one event (sd)",
    "newcomer": "A newcomer, against the first players",
    "settling": "What a newcomer gains by coming back",
}


@dataclass(frozen=True, eq=False)
class Players(Family[PlayerFit]):
    """`forecast` is a table from the fit's `predict`, which then leads the page."""

    forecast: pd.DataFrame | None = None

    template = "players.html"

    @property
    def title(self) -> str:
        category = self.fit.spec.category
        return "Player ratings" + (f": {category}" if category.startswith("sg") else "")

    @cached_property
    def ratings(self) -> pd.DataFrame:
        return self.fit.ratings()

    @property
    def chance_of_being_best(self) -> float:
        """That of the player who is rated highest."""
        best = self.fit.design.players.get_loc(self.ratings["player"][0])
        return float(np.mean(self.fit.draws("skill").argmax(axis=1) == best))

    @property
    def sources(self) -> pd.DataFrame:
        """Where the differences between scores come from."""
        names = [name for name in _MEANINGS if self.fit.has(name)]
        rows = [{"source": _MEANINGS[n]} | summarise("strokes", self.fit.draws(n)) for n in names]
        return pd.DataFrame(rows)

    def predictive_check(self) -> Check:
        """How widely scores vary: within a round, between entries and between players.

        Real scores have a longer tail of bad rounds than a normal has. That is left unchecked: it
        is always so, and a sum of rounds has little of it.
        """
        rows = self.fit.design.rows
        drawn = thinned(self.fit, _REPLICATES).posterior_predictive()["score"].to_numpy()
        scores = pd.DataFrame(np.vstack([rows["score"], drawn.reshape(-1, len(rows))]).T)
        against = scores - scores.groupby(rows["round_of_play"]).transform("mean")
        statistics = {
            "the sd of a round's scores": against.std(),
            "the sd of players' means in an event": against.groupby(rows["node"]).mean().std(),
            "the sd of players' means, by round": against.groupby(rows["player"])
            .transform("mean")
            .std(),
        }
        advice = "Check the forecasts by backtest before relying on small chances."
        return statistics_check(pd.DataFrame(statistics).to_dict("records"), "scores", advice)
