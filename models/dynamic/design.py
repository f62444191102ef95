"""Played matches as the arrays that the declaration, the filter and the fit share."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..competitions.matches import SCORES, SIDES, connected_groups
from ..priors import Distribution
from .hyperparameters import Priors, default_priors
from .inputs.activity import reasons_unranked
from .inputs.covariates import MatchCovariates
from .inputs.evidence import Observations, observations, readings
from .inputs.timeline import Schedule, Timeline, match_days
from .sport import Laws, Sport


@dataclass(frozen=True)
class Design:
    """`played` is in order of play, and `order` holds its rows' positions in the input.

    The competitions in `apart` have a stated standard. `number` counts the pools from 1, and is 0
    where there is only one.
    """

    played: pd.DataFrame
    order: np.ndarray
    timeline: Timeline
    scores: np.ndarray
    observed: Observations
    chosen_priors: Priors
    covariates: MatchCovariates
    apart: frozenset[str]
    sport: Sport = field(default_factory=Sport)
    number: int = 0

    @classmethod
    def of(
        cls,
        played: pd.DataFrame,
        evidence: Collection[str],
        priors: Priors,
        covariates: MatchCovariates,
        apart: frozenset[str],
    ) -> Design:
        days = match_days(played)
        # By name within a day, so that the order of the input's rows changes nothing.
        order = np.lexsort((*(played[side].to_numpy(str) for side in SIDES), days))
        values, played = covariates.values(played), played.iloc[order]
        timeline = Timeline.of(played, days[order], values[order])
        scores, observed = played[SCORES].to_numpy(float), observations(played, evidence)
        return cls(played, order, timeline, scores, observed, priors, covariates, apart)

    def __len__(self) -> int:
        return len(self.played)

    def only(self, rows: slice | np.ndarray) -> Design:
        """These matches alone, as if there had been no others."""
        played, schedule = self.played.iloc[rows], self.timeline.schedule
        return replace(
            self,
            played=played,
            order=self.order[rows],
            timeline=Timeline.of(played, schedule.day[rows], schedule.covariates[rows]),
            scores=self.scores[rows],
            observed={name: values[rows] for name, values in self.observed.items()},
        )

    def named(self, variable: str) -> str:
        """A variable's name in the whole model. The largest pool's have no prefix."""
        return f"pool{self.number}_{variable}" if self.number > 1 else variable

    def dim(self, dimension: str) -> str:
        """A dimension's name in the whole model, where "team" is that of all the teams."""
        return f"pool{self.number}_{dimension}" if self.number else dimension

    def scores_alone(self) -> Design:
        """The same matches, with no other evidence."""
        return replace(self, observed={"score": self.observed["score"]})

    @cached_property
    def readings(self) -> dict[str, dict[str, np.ndarray]]:
        """For each channel, the values of each of its sources."""
        return readings(self.observed, self.sport, self.laws())

    def laws(self, fixtures: Schedule | None = None) -> Laws:
        """The score law, roughly, in each of `fixtures`, or else in each match."""
        if fixtures is None:
            return self._laws
        return self.sport.laws(self.timeline.competitions, fixtures.played_in)

    @cached_property
    def _laws(self) -> Laws:
        return self.laws(self.timeline.schedule)

    @cached_property
    def priors(self) -> dict[str, Distribution]:
        """The prior of each hyperparameter that these matches need, and that is to be learned."""
        return {name: p for name, p in self._needed.items() if not isinstance(p, float)}

    @cached_property
    def fixed(self) -> dict[str, float]:
        """The value of each of the others."""
        return {name: p for name, p in self._needed.items() if isinstance(p, float)}

    @cached_property
    def _needed(self) -> Priors:
        defaults = default_priors(self.sport, set(self.readings).union(*self.readings.values()))
        return {name: self.chosen_priors.get(name, prior) for name, prior in defaults.items()}

    @cached_property
    def as_given(self) -> np.ndarray:
        """The rows that put the matches back in the input's order."""
        return np.argsort(self.order)

    @property
    def coords(self) -> dict[str, Any]:
        """The labels of each dimension. A match's is its position among the input's played ones."""
        teams, competitions = list(self.timeline.teams), list(self.timeline.competitions)
        tracks = {"team": teams, "origin": competitions, "competition": competitions}
        return tracks | {"league": ["all"], "match": self.order, "side": SIDES}

    @cached_property
    def unranked(self) -> np.ndarray:
        """Why each team is left out of rankings, or "" if it is not."""
        return reasons_unranked(self.played, self.timeline.schedule, self.groups)

    @property
    def current(self) -> np.ndarray:
        """Whether each team is still playing, and well enough connected to rank."""
        return self.unranked == ""

    @cached_property
    def groups(self) -> np.ndarray:
        """Each team's group: the teams connected by matches."""
        return connected_groups(len(self.timeline.teams), *self.timeline.schedule.teams.T)
