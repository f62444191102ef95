"""Played matches as the arrays that the declaration, the filter and the fit share."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..competitions.matches import SCORES, SIDES, connected_groups
from .hyperparameters import Prior, default_priors
from .inputs.evidence import readings
from .inputs.timeline import Timeline, last_entries, match_days

# From this mean score a side, scores are no longer taken to be Poisson counts.
HIGH_SCORING = 4.0

# A season is a league's if its teams play this many matches, and under way after this many.
_LEAGUE_MATCHES = 8
_UNDER_WAY = 3


@dataclass(frozen=True)
class Design:
    """`played` is in order of play, and `order` holds its rows' positions in the input."""

    played: pd.DataFrame
    order: np.ndarray
    timeline: Timeline
    scores: np.ndarray
    readings: dict[str, np.ndarray]
    high_scoring: bool
    chosen_priors: Mapping[str, Prior | float]

    @classmethod
    def of(
        cls, played: pd.DataFrame, evidence: Collection[str], priors: Mapping[str, Prior | float]
    ) -> Design:
        days = match_days(played)
        # By name within a day, so that the order of the input's rows changes nothing.
        order = np.lexsort((*(played[side].to_numpy(str) for side in SIDES), days))
        played = played.iloc[order]
        scores = played[SCORES].to_numpy(float)
        timeline = Timeline.of(played, days[order])
        high_scoring = bool(scores.mean() >= HIGH_SCORING)
        return cls(
            played, order, timeline, scores, readings(played, evidence), high_scoring, priors
        )

    def __len__(self) -> int:
        return len(self.played)

    def between(self, start: int, stop: int, high_scoring: bool) -> Design:
        """These matches alone, as if there had been no others."""
        rows = slice(max(start, 0), stop)
        played = self.played.iloc[rows]
        timeline = Timeline.of(played, self.timeline.schedule.day[rows])
        cut = {name: sides[rows] for name, sides in self.readings.items()}
        present = {name: sides for name, sides in cut.items() if np.isfinite(sides.sum(1)).any()}
        scores, priors = self.scores[rows], self.chosen_priors
        return Design(played, self.order[rows], timeline, scores, present, high_scoring, priors)

    @cached_property
    def priors(self) -> dict[str, Prior]:
        """The prior of each hyperparameter that these matches need, and that is to be learned."""
        return {name: p for name, p in self._needed.items() if not isinstance(p, float)}

    @cached_property
    def fixed(self) -> dict[str, float]:
        """The value of each of the others."""
        return {name: p for name, p in self._needed.items() if isinstance(p, float)}

    @cached_property
    def _needed(self) -> dict[str, Prior | float]:
        defaults = default_priors(self.high_scoring, self.readings)
        return {name: self.chosen_priors.get(name, prior) for name, prior in defaults.items()}

    @cached_property
    def as_given(self) -> np.ndarray:
        """The rows that put the matches back in the input's order."""
        return np.argsort(self.order)

    @property
    def coords(self) -> dict[str, Any]:
        """The labels of each dimension. A match's is its position among the input's played ones."""
        tracks = {"team": self.timeline.teams, "origin": self.timeline.competitions}
        named = {track: list(owners) for track, owners in tracks.items()}
        return named | {"league": ["all"], "match": self.order, "side": SIDES}

    @cached_property
    def current(self) -> np.ndarray:
        """Whether each team is still playing, or has dropped out of a league that went on."""
        seasons = self.played.groupby(["competition", "season"], sort=False).ngroup().to_numpy()
        schedule = self.timeline.schedule
        size = pd.Series(schedule.teams.ravel()).groupby(seasons.repeat(2)).nunique().to_numpy()
        rounds = 2 * np.bincount(seasons) / size
        last_row = last_entries(schedule.teams) // 2
        own = seasons[last_row]
        newest = seasons[last_entries(schedule.competition)[schedule.competition[last_row]]]
        replaced = (size[newest] >= size[own]) | (rounds[newest] >= _UNDER_WAY)
        return ~((own != newest) & replaced & (rounds[own] >= _LEAGUE_MATCHES))

    @cached_property
    def groups(self) -> np.ndarray:
        """Each team's group: the teams connected by matches."""
        return connected_groups(len(self.timeline.teams), *self.timeline.schedule.teams.T)

    def average_rival(self, active: np.ndarray, teams: np.ndarray | slice) -> np.ndarray:
        """A row for each of `teams`: weights that average the `active` teams of its group."""
        together = self.groups[teams, None] == self.groups
        weights = together * np.where((together & active).any(axis=1, keepdims=True), active, True)
        return weights / weights.sum(axis=1, keepdims=True)
