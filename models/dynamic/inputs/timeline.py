"""Who played when: the steps that each drifting quantity takes from match to match."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

# Breaks are read from the calendar, so a forecast never depends on how seasons were labelled.
BREAK_DAYS = 60
ABSENCE_DAYS = 365
# Teams that first play this soon after their competition's first match are not newcomers.
FOUNDING_DAYS = 100

# A season's run-in is this last share of its days, to judge by the team's season before.
_RUN_IN = 0.2
# A team's usual competition is the commonest in this many of its latest matches.
_USUAL_MATCHES = 12

ROUND_DAYS = 7
OFF_SEASON_DAYS = 90


class Steps(NamedTuple):
    """How each match's teams, or its league, came to it. Every array is (match, side)."""

    owner: np.ndarray
    days: np.ndarray  # Since the owner's previous match.
    first: np.ndarray
    late: np.ndarray  # A first match, in a competition that was already running.
    run_in: np.ndarray | float = 0.0  # From 0, up to 1 as a team's season nears its end.


class Schedule(NamedTuple):
    """Matches in order of play, with teams and competitions as codes.

    A new team starts from `competition`, which has always been seen before. `played_in` gives
    the level, home advantage and score law, and may be a new one.
    """

    day: np.ndarray
    teams: np.ndarray
    competition: np.ndarray
    at_home: np.ndarray
    covariates: np.ndarray  # (match, covariate, side)
    played_in: np.ndarray

    @property
    def tracks(self) -> dict[str, np.ndarray]:
        """The owners in each match, on the tracks that need no history."""
        competition = self.played_in[:, None]
        return {"team": self.teams, "league": 0 * competition, "competition": competition}


@dataclass(frozen=True)
class Timeline:
    """A schedule, followed along four tracks.

    `team` has an owner for each team, and `league` has one owner. `competition` has one for each,
    and so has `origin`, which a team keeps from its first match.
    """

    schedule: Schedule
    teams: pd.Index
    competitions: pd.Index

    @classmethod
    def of(cls, played: pd.DataFrame, day: np.ndarray, covariates: np.ndarray) -> Timeline:
        """The timeline of matches that are already in order of `day`."""
        team, teams = pd.factorize(played[["home", "away"]].to_numpy().ravel(), sort=True)
        competition, competitions = pd.factorize(played["competition"])
        at_home = ~played["neutral"].to_numpy(bool)
        schedule = Schedule(day, team.reshape(-1, 2), competition, at_home, covariates, competition)
        return cls(schedule, pd.Index(teams), competitions)

    @cached_property
    def owners(self) -> dict[str, int]:
        """How many owners each track has."""
        competitions = dict.fromkeys(["origin", "competition"], len(self.competitions))
        return {"team": len(self.teams), "league": 1, **competitions}

    @cached_property
    def origins(self) -> np.ndarray:
        """The competition of each team's first match."""
        return self.schedule.competition[_first_rows(self.schedule.teams)]

    @cached_property
    def steps(self) -> dict[str, Steps]:
        """Each track's steps through the schedule."""
        day, teams = self.schedule.day, self.schedule.teams
        tracks = self.schedule.tracks | {"origin": self.origins[teams]}
        late = self._late(self.schedule, np.arange(len(day)))
        steps = {
            name: _steps(owner, day, _day_of(previous(owner), day, owner.shape[1]), late)
            for name, owner in tracks.items()
        }
        return steps | {"team": steps["team"]._replace(run_in=_run_in(steps["team"]))}

    @cached_property
    def into_season(self) -> np.ndarray:
        """(match, side): how many matches that team has played since its last break."""
        return _matches_into_season(self.steps["team"])

    def shares(self, track: str) -> np.ndarray:
        """Each owner's share of the latest year's matches."""
        day = self.schedule.day
        owners = self.schedule.tracks[track][day > day[-1] - ABSENCE_DAYS].ravel()
        return np.bincount(owners, minlength=self.owners[track]) / len(owners)

    def code(
        self, fixtures: pd.DataFrame, day: np.ndarray, known: np.ndarray, covariates: np.ndarray
    ) -> Schedule:
        """Fixtures as a schedule. One that names no competition is in its sides' usual one."""
        names = fixtures[["home", "away"]].to_numpy().ravel()
        known_first = self.teams.append(pd.Index(names).difference(self.teams))
        teams = known_first.get_indexer(names).reshape(-1, 2)
        named = self.competitions.get_indexer(fixtures["competition"])
        seen = (named >= 0) & (self._openers[named] < known)
        competition = np.where(seen, named, self.schedule.competition[known - 1])
        played_in = np.where(seen, named, len(self.competitions))
        if (unnamed := ~seen & (fixtures["competition"] == "").to_numpy()).any():
            home, away = self.usual_competitions(teams[unnamed], known[unnamed]).T
            usual = np.where(home < 0, away, home)
            played_in[unnamed] = np.where(usual < 0, competition[unnamed], usual)
        at_home = ~fixtures["neutral"].to_numpy(bool)
        return Schedule(day, teams, competition, at_home, covariates, played_in)

    def usual_competitions(self, teams: np.ndarray, known: np.ndarray) -> np.ndarray:
        """The commonest of each (row, side)'s last few in the first `known` matches, or -1."""
        before, entries = np.append(previous(self.schedule.teams), -1), []
        entry = _latest(self.schedule.teams, teams, known)
        for _ in range(_USUAL_MATCHES):
            entries.append(entry)
            entry = before[entry]
        recent = np.append(self.schedule.competition, -1)[np.array(entries) // 2]
        votes = (recent[:, None] == recent).sum(axis=1) * (recent >= 0)
        return np.take_along_axis(recent, votes.argmax(axis=0)[None], axis=0)[0]

    def ahead(
        self, fixtures: Schedule, known: np.ndarray, in_turn: bool = False
    ) -> dict[str, Steps]:
        """Steps to each fixture from the end of the first `known` matches.

        With `in_turn`, a fixture steps on from those before it. Codes past `teams` are new teams.
        """
        day, late = fixtures.day, self._late(fixtures, known)
        steps = {}
        for name, owner in fixtures.tracks.items():
            width = owner.shape[1]
            latest = _latest(self.steps[name].owner, owner, known)
            since = _day_of(latest, self.schedule.day, width)
            if in_turn:
                since = np.fmax(since, _day_of(previous(owner), day, width))
            run_in = np.take(self.steps[name].run_in, latest, mode="clip")
            steps[name] = _steps(owner, day, since, late)._replace(run_in=run_in)
        origin = np.where(
            _latest(self.schedule.teams, fixtures.teams, known) < 0,
            fixtures.competition[:, None],
            self.origins.take(fixtures.teams, mode="clip"),
        )
        return steps | {"origin": _steps(origin, day, day[:, None] + 0.0 * origin, late)}

    @cached_property
    def _openers(self) -> np.ndarray:
        return _first_rows(self.schedule.competition[:, None])

    def _late(self, fixtures: Schedule, known: np.ndarray) -> np.ndarray:
        opener = self._openers[fixtures.competition]
        return (opener < known) & (fixtures.day - self.schedule.day[opener] > FOUNDING_DAYS)


def previous(owner: np.ndarray) -> np.ndarray:
    """For each entry, the flat position of its owner's previous one, or -1."""
    flat = owner.ravel()
    order = np.argsort(flat, kind="stable")
    before = np.full(flat.size, -1)
    same = flat[order[1:]] == flat[order[:-1]]
    before[order[1:][same]] = order[:-1][same]
    return before.reshape(owner.shape)


def last_entries(owner: np.ndarray, owners: int | None = None) -> np.ndarray:
    """The flat position of each owner's last entry, or -1."""
    last = np.full(owners or owner.max() + 1, -1)
    np.maximum.at(last, owner.ravel(), np.arange(owner.size))
    return last


def day_numbers(dates: pd.Series) -> np.ndarray:
    """Whole days since 1970, with NaN for no date."""
    return ((dates - pd.Timestamp(0)) // pd.Timedelta(days=1)).to_numpy(float)


def match_days(played: pd.DataFrame) -> np.ndarray:
    """Each match's day: its own, else its neighbour's, else a round a week in the rows' order."""
    if played["date"].notna().any():
        return day_numbers(played["date"].ffill().bfill())
    days, start = np.empty(len(played)), 0.0
    positioned = played.reset_index(drop=True)
    for _, season in positioned.groupby("season", sort=False):
        for _, rows in season.groupby("competition"):
            days[rows.index] = start + weekly_rounds(rows[["home", "away"]].to_numpy())
        start = days[season.index].max() + OFF_SEASON_DAYS
    return days


def weekly_rounds(teams: np.ndarray) -> np.ndarray:
    """Days from the first of these matches, if each team plays about once a week."""
    per_round = max(1, len(np.unique(teams)) // 2)
    return np.arange(len(teams)) // per_round * float(ROUND_DAYS)


def _steps(owner: np.ndarray, day: np.ndarray, since: np.ndarray, late: np.ndarray) -> Steps:
    first = np.isnan(since)
    return Steps(owner, np.fmax(day[:, None] - since, 0), first, first & late[:, None])


def _matches_into_season(steps: Steps) -> np.ndarray:
    order, opens = _seasons(steps)
    turn, counts = np.arange(len(order)), np.empty(len(order))
    counts[order] = turn - np.maximum.accumulate(turn * opens)
    return counts.reshape(steps.owner.shape)


def _seasons(steps: Steps) -> tuple[np.ndarray, np.ndarray]:
    """The flat entries by owner, and which of those open a season: a spell between two breaks."""
    order = np.argsort(steps.owner.ravel(), kind="stable")
    return order, (steps.first | (steps.days >= BREAK_DAYS)).ravel()[order]


def _run_in(steps: Steps) -> np.ndarray:
    """How far each entry is into the run-in of its season."""
    order, opens = _seasons(steps)
    days, first = steps.days.ravel()[order], steps.first.ravel()[order]
    season, day = opens.cumsum() - 1, days.cumsum()
    elapsed = day - day[opens][season]
    # Each season opens just after the last entry of the one before.
    length = np.where(first, np.inf, np.maximum(np.roll(elapsed, 1), BREAK_DAYS))[opens][season]
    progress = np.empty(len(order))
    progress[order] = (elapsed / length - 1) / _RUN_IN + 1
    # A season that runs far past the last one's length is of another kind.
    return np.where(progress < 2, progress.clip(0, 1), 0).reshape(steps.owner.shape)


def _day_of(entries: np.ndarray, day: np.ndarray, width: int) -> np.ndarray:
    return np.where(entries < 0, np.nan, day[entries // width])


def _first_rows(owner: np.ndarray) -> np.ndarray:
    return np.unique(owner, return_index=True)[1] // owner.shape[1]


def _latest(history: np.ndarray, owner: np.ndarray, known: np.ndarray) -> np.ndarray:
    """The flat position of each `owner`'s last entry in the first `known` rows, or -1."""
    size = history.size + 1
    keys = np.sort(np.append(-1, history.ravel() * size + np.arange(history.size)))
    found = keys[np.searchsorted(keys, owner * size + known[:, None] * history.shape[1]) - 1]
    return np.where(found // size == owner, found % size, -1)
