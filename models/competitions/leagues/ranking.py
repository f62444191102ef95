"""Adding up results and applying tie-breaks, for many simulated runs at once.

Arrays are (team, run). A team's *level* is the number of teams surely above it, so teams that
nothing has parted share a level.
"""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..formats.format import Format
from ..matches import SIDES
from ..results import REGULATION, SHOOTOUT, Results

_MUTUAL = "head_to_head"


class Pairings:
    """Who plays whom, by position in `teams`."""

    def __init__(self, matches: pd.DataFrame, teams: pd.Index) -> None:
        self.home, self.away = (teams.get_indexer(matches[side]) for side in SIDES)
        self._teams = len(teams)

    def total(self, home: np.ndarray, away: np.ndarray) -> np.ndarray:
        """Each team's sum of what the two sides of each match earned."""
        if home.shape[1:] == (1,):  # An actual table, which is not worth importing SciPy for.
            sides = np.append(self.home, self.away)
            return np.bincount(sides, np.append(home, away), self._teams)[:, None]
        return self._sums[0] @ home + self._sums[1] @ away

    @cached_property
    def _sums(self) -> list[Any]:
        from scipy.sparse import csr_array

        ones, rows = np.ones(len(self.home), np.float32), np.arange(len(self.home))
        shape = self._teams, len(rows)
        return [csr_array((ones, (side, rows)), shape) for side in (self.home, self.away)]


type Games = tuple[Pairings, Results]


@dataclass(frozen=True)
class Ledger:
    """Some sets of games, and the format by which they count."""

    format: Format
    games: Sequence[Games]

    def count(self, measure: str, among: np.ndarray | None = None) -> np.ndarray:
        """Each team's total, over only the matches between teams of one level if `among` them."""
        total = np.zeros(())
        for pairings, results in self.games:
            earned = (
                self._earned(measure, results.home, results.away, results.ended, at_home=True),
                self._earned(measure, results.away, results.home, results.ended, at_home=False),
            )
            counted = results.counted
            if among is not None:
                mutual = among[pairings.home] == among[pairings.away]
                counted = mutual if counted is None else mutual & counted
            total = total + pairings.total(*(e if counted is None else e * counted for e in earned))
        return total

    def break_ties(
        self, level: np.ndarray, lots: np.ndarray, tie_breaks: Sequence[str] | None = None
    ) -> np.ndarray:
        """Each team's rank from 0. The lowest of `lots` wins a dead heat."""
        level = level.copy()
        tie_breaks = self.format.tie_breaks if tie_breaks is None else tie_breaks
        for mutual, names in itertools.groupby(tie_breaks, lambda name: name.startswith(_MUTUAL)):
            together = mutual and self.format.head_to_head != "still_level"
            for step in [list(names)] if together else ([name] for name in names):
                while self._part(level, step) and together:
                    if self.format.head_to_head != "reapplied":
                        break
        return refine(level, -lots)

    def _part(self, level: np.ndarray, tie_breaks: Sequence[str]) -> bool:
        """Apply `tie_breaks` to the teams now level, in place, and say if that parted any."""
        # Few runs are still undecided after a tie-break or two.
        tied = np.flatnonzero(level.sum(axis=0) < len(level) * (len(level) - 1) // 2)
        if not len(tied):
            return False
        some = self
        if 2 * len(tied) > level.shape[1]:  # Picking out so many costs more than it saves.
            tied = np.arange(level.shape[1])
        else:
            some = Ledger(self.format, [(who, games.in_runs(tied)) for who, games in self.games])
        before = after = level[:, tied]
        for name in tie_breaks:
            measure = name.removeprefix(_MUTUAL).lstrip("_") or "points"
            among = before.astype(np.int16) if name.startswith(_MUTUAL) else None
            after = refine(after, some.count(measure, among))
        level[:, tied] = after
        return bool((after != before).any())

    def _earned(
        self, measure: str, own: np.ndarray, other: np.ndarray, ended: np.ndarray, at_home: bool
    ) -> np.ndarray:
        """What each match adds to one side's `measure`."""
        match measure:
            case "points":
                rules = self.format
                points = np.float32(rules.win - rules.loss) * (own > other)
                points += np.float32(rules.draw - rules.loss) * (own == other)
                if rules.overtime_loss is not None:
                    late = (own < other) & (ended != REGULATION)
                    points += np.float32(rules.overtime_loss - rules.loss) * late
                return points + np.float32(rules.loss)
            case "played":
                return np.ones_like(own)
            case "fewer_games":
                return -np.ones_like(own)
            case "wins":
                return own > other
            case "away_wins":
                return (own > other) & (not at_home)
            case "regulation_wins":
                return (own > other) & (ended == REGULATION)
            case "wins_before_shootout":
                return (own > other) & (ended != SHOOTOUT)
            case "draws":
                return own == other
            case "losses":
                return own < other
            case "conceded":
                return other
            case "difference":
                return own - other
            case "away_scored":
                return own * (not at_home)
        return own


def without_head_to_head(tie_breaks: Sequence[str]) -> list[str]:
    """The tie-breaks that can compare teams of different groups."""
    return [name for name in tie_breaks if not name.startswith(_MUTUAL)]


def refine(level: np.ndarray, merit: np.ndarray) -> np.ndarray:
    """Split each level by `merit`, the greatest first."""
    level, merit = np.broadcast_arrays(level, merit)
    key = level * (np.ptp(merit) + 1.0) - merit
    order = np.argsort(key, axis=0)
    ordered = np.take_along_axis(key, order, axis=0)
    starts = np.diff(ordered, axis=0, prepend=-np.inf) > 0
    above = np.maximum.accumulate(starts * np.arange(len(key))[:, None], axis=0)
    refined = np.empty_like(above)
    np.put_along_axis(refined, order, above, axis=0)
    return refined


def count_places(ranks: np.ndarray, places: int) -> np.ndarray:
    """From (draw, team) ranks that start at 0, how often each team took each place."""
    teams = ranks.shape[1]
    cells = (ranks + places * np.arange(teams)).ravel()
    return np.bincount(cells, minlength=teams * places).reshape(teams, places)
