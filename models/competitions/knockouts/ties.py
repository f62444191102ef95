"""Deciding one tie in every run: a match, two legs or a series."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ..formats.format import Tie
from ..matchups import AWAY, HOME, NEUTRAL, Matchups
from ..results import toss

# Thirty minutes of ninety. Each goal of a whole match falls in them with this chance.
EXTRA_TIME = 1 / 3
_GROUNDS = {"H": HOME, "A": AWAY, "N": NEUTRAL}


class Leg(NamedTuple):
    """A played match, as the tie's first team saw it. `shootout` is 1 if won, -1 if lost, or 0."""

    scored: int
    conceded: int
    ground: str
    shootout: int = 0


@dataclass(frozen=True)
class Contest:
    """A `tie` between a `first` and a `second` team in each run.

    `hosts` says which teams are at home on its neutral ground. `settings` are each match's columns.
    """

    tie: Tie
    first: np.ndarray
    second: np.ndarray
    matchups: Matchups
    draws: bool
    hosts: np.ndarray
    settings: list[Mapping[str, Any]] = field(default_factory=list)

    def first_wins(self, played: list[Leg]) -> np.ndarray:
        """Play what is left of the tie."""
        grounds = self.tie.where
        if len(grounds) == 2 and played and played[0].ground == grounds[1]:
            grounds = grounds[::-1]
        if self.tie.best_of == 1:
            return self._on_aggregate(grounds, played, 0)
        games = max(len(grounds), len(played))
        wins = sum(
            self._on_aggregate(grounds[game : game + 1], played[game : game + 1], game).astype(int)
            for game in range(games)
        )
        return 2 * np.asarray(wins) > games

    def _on_aggregate(self, grounds: str, played: list[Leg], start: int) -> np.ndarray:
        rng, runs = self.matchups.rng, np.arange(len(self.first))
        lead = np.full(len(runs), sum(leg.scored - leg.conceded for leg in played))
        for leg in range(len(played), len(grounds)):
            lead += np.subtract(*self._play(grounds[leg], runs, start + leg))
        if len(played) >= len(grounds):
            lead = np.where(lead == 0, played[-1].shootout, lead)
        elif self.tie.extra_time and self.draws and len(level := np.flatnonzero(lead == 0)):
            goals = self._play(grounds[-1], level, start + len(grounds) - 1)
            lead[level] = np.subtract(*rng.binomial(goals, EXTRA_TIME))
        if self.tie.level == "seed":
            return lead >= 0
        return np.where(lead == 0, toss(len(runs), rng), lead > 0)

    def _play(self, ground: str, runs: np.ndarray, match: int) -> np.ndarray:
        first, second = self.first[runs], self.second[runs]
        where = _GROUNDS[ground] or self.hosts[first].astype(int) - self.hosts[second]
        setting = self.settings[match] if match < len(self.settings) else None
        return self.matchups.play(first, second, where, runs, setting)
