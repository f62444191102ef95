"""Playing a bracket in every run, keeping to what has really happened."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sportsbayes.data_io import name_key

from ..formats.format import Format, Tie
from ..formats.slots import Slot
from ..matchups import Matchups
from .entrants import Seat, Tables, UnknownEntrants
from .meetings import Meeting
from .ties import Contest, Leg


class Outcome(NamedTuple):
    """The winner and the loser of a tie in each run."""

    winner: np.ndarray
    loser: np.ndarray


@dataclass(frozen=True)
class Bracket:
    """Ties by number, in order of play, the `slots` of each, and the `meetings` that are real.

    If `seeded`, the better seed is a tie's first team. `settings` has the columns of its matches.
    """

    ties: Mapping[int, Tie]
    slots: Mapping[Seat, Slot]
    meetings: Sequence[Meeting] = ()
    seeded: bool = False
    settings: Mapping[int, list[Mapping[str, Any]]] = field(default_factory=dict)

    @classmethod
    def of(cls, format: Format, meetings: Sequence[Meeting]) -> Bracket:
        """A format's own. A cup's single matches are on neutral ground, unless it says not."""
        ties = format.ties
        if format.cup and format.neutral:
            ties = {n: replace(t, neutral=t.neutral or t.where == "H") for n, t in ties.items()}
        slots = {(n, side): slot for n, tie in ties.items() for side, slot in enumerate(tie.slots)}
        return cls(ties, slots, meetings, seeded=not format.cup)

    @property
    def rounds(self) -> list[str]:
        return list(dict.fromkeys(tie.round for tie in self.ties.values()))

    def play(self, tables: Tables, matchups: Matchups, format: Format) -> Played:
        """Raises `UnknownEntrants` if the tables cannot fill it, or the real ties do not fit."""
        played = Played(self, tables, matchups, format)
        for number in self.ties:
            played.decide(number)
        played.check_meetings()
        return played


class Played:
    """A bracket as it is played: who took each seat, and each tie's outcome."""

    def __init__(self, bracket: Bracket, tables: Tables, matchups: Matchups, format: Format):
        self._bracket, self._tables, self._matchups, self._format = (
            bracket,
            tables,
            matchups,
            format,
        )
        self.seats = tables.fill(bracket.slots, matchups.rng)
        self.outcomes: dict[int, Outcome] = {}
        self.notes: list[str] = []
        self._meetings = list(bracket.meetings)
        for number in bracket.ties:  # Mend the first seats before any of them is played.
            self._real_meeting(number)

    @property
    def champion(self) -> np.ndarray | None:
        """The winner of the last round in each run, if that round is one tie and was played."""
        ties = self._bracket.ties
        last = [number for number, tie in ties.items() if tie.round == self._bracket.rounds[-1]]
        return (
            self.outcomes[last[0]].winner if len(last) == 1 and last[0] in self.outcomes else None
        )

    def chances(self) -> pd.DataFrame:
        """Each team's chance of reaching each round, which a bye does too. NaN if unknown."""
        ties, runs = self._bracket.ties, np.arange(self._tables.runs)
        reached, chances = np.zeros((len(self._tables.teams), len(runs)), bool), {}
        rounds = self._bracket.rounds
        for round, before in reversed(list(zip(rounds, [None, *rounds], strict=False))):
            seats = [(n, side) for n, tie in ties.items() if tie.round == round for side in (0, 1)]
            teams = [self.seats[seat] for seat in seats if seat in self.seats]
            if len(teams) < len(seats):  # The draw is unknown, but those in it may not be.
                earlier = [self.outcomes.get(n) for n, tie in ties.items() if tie.round == before]
                teams = [outcome.winner for outcome in earlier if outcome]
            for team in teams:
                reached[team, runs] = True
            chances[column_of(round)] = reached.mean(axis=1) if len(teams) == len(seats) else np.nan
        return pd.DataFrame(dict(reversed(chances.items())), self._tables.teams)

    def decide(self, number: int) -> None:
        """Play a tie, if both its seats are filled."""
        tie, seats = self._bracket.ties[number], [(number, 0), (number, 1)]
        if not all(seat in self.seats for seat in seats):
            return
        if meeting := self._real_meeting(number):
            self._meetings.remove(meeting)
        first, second = (self.seats[seat] for seat in seats)
        if self._bracket.seeded:
            turned = self._tables.seeds(second) < self._tables.seeds(first)
            first, second = np.where(turned, second, first), np.where(turned, first, second)
        legs = meeting.seen_by(first[0]) if meeting else []
        hosts = at_home(self._format, tie.venue, self._tables.teams)
        settings = self._bracket.settings.get(number, [])
        contest = Contest(tie, first, second, self._matchups, self._format.draws, hosts, settings)
        wins = contest.first_wins(legs)
        if meeting and np.ptp(wins.astype(int)):
            wins = self._as_later_ties_show(number, (first[0], second[0]), wins, legs)
        self.outcomes[number] = Outcome(
            np.where(wins, first, second), np.where(wins, second, first)
        )
        self._seat_those_through()

    def check_meetings(self) -> None:
        """A result that no tie took is wrong to ignore if either team is still in the running."""
        alive = np.zeros(len(self._tables.teams), bool)
        for outcome in self.outcomes.values():
            alive[outcome.winner] = True
        if self.champion is not None:
            alive = np.bincount(self.champion, minlength=len(alive)) > 0
        for meeting in self._meetings:
            if meeting.legs and alive[list(meeting.teams)].any():
                first, second = self._tables.teams[list(meeting.teams)]
                raise UnknownEntrants(
                    f"{first} v {second} was played, but the bracket has no place for it yet. "
                    "Check that every earlier result is in the data."
                )

    def _real_meeting(self, number: int) -> Meeting | None:
        """The real tie that this one is, if its teams are the same in every run.

        Lots, cards or a table that we lack may have seated another team than we did. If that can
        be so, the two change seats.
        """
        seats = [(number, 0), (number, 1)]
        if any(seat not in self.seats or np.ptp(self.seats[seat]) for seat in seats):
            return None
        ours = {int(self.seats[seat][0]): self._bracket.slots[seat] for seat in seats}
        unseen = set(ours)
        for meeting in self._meetings:
            if not unseen & {*meeting.teams}:
                continue
            unseen -= {*meeting.teams}
            if ours.keys() == {*meeting.teams}:
                return meeting
            (wrong,), (right,) = ours.keys() - {*meeting.teams}, {*meeting.teams} - ours.keys()
            if self._tables.could_fill(ours[wrong], wrong, right):
                self._swap(wrong, right)
                return meeting
        return None

    def _swap(self, one: int, other: int) -> None:
        for seat, teams in self.seats.items():
            if seat[0] not in self.outcomes:
                self.seats[seat] = np.select([teams == one, teams == other], [other, one], teams)

    def _as_later_ties_show(
        self, number: int, teams: tuple[int, int], wins: np.ndarray, legs: list[Leg]
    ) -> np.ndarray:
        """Where the results leave a tie open, the team that is listed later went through."""
        named = [
            {self._tables.teams.get_loc(slot.names[0])}
            for (tie, _), slot in self._bracket.slots.items()
            if slot.kind == "team" and tie != number and tie not in self.outcomes
        ]
        for later in [*named, *({*meeting.teams} for meeting in reversed(self._meetings))]:
            if len(through := later & {*teams}) == 1:
                return np.full(len(wins), teams[0] in through)
        if len(legs) >= len(self._bracket.ties[number].where):
            first, second = self._tables.teams[list(teams)]
            self.notes.append(f"The data do not say who won {first} v {second}, so a coin does.")
        return wins

    def _seat_those_through(self) -> None:
        for seat, slot in self._bracket.slots.items():
            if (
                seat in self.seats
                or not slot.matches
                or not self.outcomes.keys() >= {*slot.matches}
            ):
                continue
            if slot.kind == "seed":
                teams = np.array([self.outcomes[match].winner for match in slot.matches])
                order = np.argsort([self._tables.seeds(team) for team in teams], axis=0)
                self.seats[seat] = np.take_along_axis(teams, order, axis=0)[slot.number - 1]
            else:
                self.seats[seat] = self.outcomes[slot.number][slot.kind == "loser"]


def at_home(format: Format, venue: str, teams: pd.Index) -> np.ndarray:
    """Whether each team is a host at `venue`. Every host is, at one that is not named."""
    listed = {host: venues for host, venues in format.hosts.items() if venues}
    here = [host for host, venues in listed.items() if any(_is_in(v, venue) for v in venues)]
    hosts = (here or format.hosts.keys() - listed.keys()) if venue else format.hosts
    names = {*hosts, *(name for names in format.spellings if {*names} & {*hosts} for name in names)}
    return np.asarray(teams.map(name_key).isin({name_key(name) for name in names}))


def column_of(round: str) -> str:
    """`p_semi_final` for "Semi-finals"."""
    words = re.sub(r"(?<=quarter)(?=f)|(?<=semi)(?=f)|\W+", "_", round.lower()).strip("_")
    return f"p_{re.sub('finals$', 'final', words)}"


def _is_in(place: str, venue: str) -> bool:
    return name_key(place) in name_key(venue)
