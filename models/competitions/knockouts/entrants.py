"""Filling a bracket's slots from the final tables of a league or of a tournament's groups."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from sportsbayes.data_io import name_key
from sportsbayes.data_io.errors import DataError, listed, option

from ..formats.slots import Slot

# A tie's number, and 0 or 1 for its side.
type Seat = tuple[int, int]


class UnknownEntrants(DataError):
    """The data cannot say who would play in a bracket."""


@dataclass(frozen=True)
class Tables:
    """Each team's `place` in its division and `seed` in the league, from 0, as (team, run).

    `rivals` has other leagues' teams as (place, run). Teams are positions in `teams`, which
    begins with those of `divisions`. Teams that are `alike` could have each other's place: by
    default, those of one division.
    """

    teams: pd.Index
    divisions: pd.Series
    place: np.ndarray
    seed: np.ndarray
    rivals: Mapping[str, np.ndarray] = field(default_factory=dict)
    alike: pd.Series | None = None

    @property
    def runs(self) -> int:
        return self.place.shape[1]

    def seeds(self, teams: np.ndarray) -> np.ndarray:
        """The seed of one team in each run. A team of another league goes before all."""
        if not len(self.seed):
            return np.zeros(self.runs, int)
        own = teams < len(self.seed)
        return np.where(own, self.seed[teams * own, np.arange(self.runs)], -1)

    def fill(self, slots: Mapping[Seat, Slot], rng: np.random.Generator) -> dict[Seat, np.ndarray]:
        """The team in each run, for those of the `slots` that depend on no tie."""
        filled, best, wild = {}, {}, defaultdict(list)
        for seat, slot in slots.items():
            if slot.kind == "team":
                filled[seat] = np.full(self.runs, self.teams.get_loc(slot.names[0]))
            elif slot.kind == "rival":
                filled[seat] = self._rival(slot)
            elif slot.kind == "place" and len(slot.names) < 2:
                filled[seat] = self._at(slot.number, *slot.names)
            elif slot.kind == "place":
                best[seat] = slot
            elif slot.kind == "wild card":
                wild[slot].append(seat)
        for place in {slot.number for slot in best.values()}:
            together = {seat: slot for seat, slot in best.items() if slot.number == place}
            filled |= self._best_placed(together, filled, rng)
        for slot, seats in wild.items():
            filled |= self._wild_cards(slot, seats, filled)
        return filled

    def could_fill(self, slot: Slot, ours: int, other: int) -> bool:
        """Whether a tie-break that we lack could have put the `other` team in a slot."""
        if slot.kind == "place" and len(slot.names) < 2:
            kinds = self.divisions if self.alike is None else self.alike
            return kinds.get(self.teams[ours]) == kinds.get(self.teams[other])
        return slot.kind in ("place", "wild card", "seed", "rival")

    def _members(self, name: str) -> np.ndarray:
        """Whether each team is in a division, which "Group A" or "Metro" may name."""
        wanted = name_key(name)
        for division in self.divisions.unique():
            key = name_key(division).removeprefix("group").removesuffix("division")
            if key == wanted or (len(key) > 3 and wanted.startswith(key)):
                return (self.divisions == division).to_numpy()
        if not self.divisions.any():
            raise UnknownEntrants(
                f"The data do not say which teams are in {name}. Give their divisions with "
                f"{option('teams')}, or their groups in a column called group."
            )
        found = listed(self.divisions.unique(), 12)
        raise UnknownEntrants(f"No team is in {name}. The data have {found}: rename one of them.")

    def _at(self, place: int, division: str | None = None) -> np.ndarray:
        if division is None:
            there = (self.seed if self.divisions.nunique() > 1 else self.place) == place - 1
        else:
            there = (self.place == place - 1) & self._members(division)[:, None]
        if not there.any(axis=0).all():
            raise UnknownEntrants(f"{division or 'The league'} has no team in place {place}.")
        return there.argmax(axis=0)

    def _rival(self, slot: Slot) -> np.ndarray:
        if (table := self.rivals.get(slot.names[0])) is None or abs(slot.number) > len(table):
            raise UnknownEntrants(
                f"A team of {slot.names[0]} takes part. Add that league's results."
            )
        return table[slot.number - (slot.number > 0)]

    def _best_placed(
        self, slots: dict[Seat, Slot], filled: dict[Seat, np.ndarray], rng: np.random.Generator
    ) -> dict[Seat, np.ndarray]:
        """The best teams in one place of their groups, seated in any way that the slots allow."""
        from scipy.optimize import linear_sum_assignment

        groups = sorted({name for slot in slots.values() for name in slot.names})
        place = next(iter(slots.values())).number
        teams = np.array([self._at(place, group) for group in groups])
        order = np.argsort(self._free_seeds(teams, filled), axis=0)
        through, which = np.unique(
            np.sort(order[: len(slots)], axis=0), axis=1, return_inverse=True
        )
        barred = np.array(
            [[group not in slot.names for group in groups] for slot in slots.values()]
        )
        seated = np.empty((len(slots), through.shape[1]), int)
        for case, chosen in enumerate(through.T):
            cost = 1000 * barred[:, chosen] + rng.random((len(slots), len(chosen)))
            rows, columns = linear_sum_assignment(cost)
            if len(rows) < len(slots) or barred[rows, chosen[columns]].any():
                raise UnknownEntrants(
                    f"The slots cannot seat the teams in place {place} of groups "
                    f"{listed((groups[g] for g in chosen), 12)}. Let more groups fill each one."
                )
            seated[:, case] = chosen[columns]
        return dict(zip(slots, np.take_along_axis(teams, seated[:, which], axis=0), strict=True))

    def _wild_cards(
        self, slot: Slot, seats: list[Seat], filled: dict[Seat, np.ndarray]
    ) -> dict[Seat, np.ndarray]:
        """The best of the rest. The better a seat's opponent, the worse its wild card."""
        pool = np.flatnonzero(np.any([self._members(name) for name in slot.names], axis=0))
        seeds = self._free_seeds(np.repeat(pool[:, None], self.runs, axis=1), filled)
        if np.isfinite(seeds).sum(axis=0).min() < len(seats):
            raise UnknownEntrants(f"{listed(slot.names)} have too few teams for the wild cards.")
        worst_first = pool[np.argsort(seeds, axis=0)[: len(seats)][::-1]]
        nobody = np.zeros(self.runs, int)
        opponents = [self.seeds(filled.get((tie, 1 - side), nobody)) for tie, side in seats]
        turn = np.argsort(np.argsort(opponents, axis=0), axis=0)
        return dict(zip(seats, np.take_along_axis(worst_first, turn, axis=0), strict=True))

    def _free_seeds(self, teams: np.ndarray, filled: dict[Seat, np.ndarray]) -> np.ndarray:
        """The seeds of some (candidate, run) teams, infinite for those that have a seat."""
        seeds = np.take_along_axis(self.seed, teams, axis=0).astype(np.float32)
        for seated in filled.values():
            seeds[teams == seated] = np.inf
        return seeds
