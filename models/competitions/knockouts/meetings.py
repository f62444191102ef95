"""The knock-out ties that have really been drawn or played."""

from __future__ import annotations

from typing import NamedTuple

import pandas as pd

from ..matches import SIDES, has_result, went_to
from .ties import Leg


class Meeting(NamedTuple):
    """Two teams, by position, and their played `legs` as the first of them saw them."""

    teams: tuple[int, int]
    legs: list[Leg]

    @classmethod
    def of(cls, rows: pd.DataFrame, teams: pd.Index) -> Meeting:
        """From the rows of one tie, in order."""
        first, second = rows[SIDES].iloc[0]
        rows = rows[has_result(rows)]
        shootouts = went_to(rows, "home").astype(int) - went_to(rows, "away")
        legs = []
        for row, shootout in zip(rows.itertuples(), shootouts, strict=True):
            leg = Leg(int(row.home_score), int(row.away_score), "HN"[int(row.neutral)], shootout)
            legs.append(leg if row.home == first else _turned(leg))
        return cls((teams.get_loc(first), teams.get_loc(second)), legs)

    def seen_by(self, team: int) -> list[Leg]:
        return self.legs if team == self.teams[0] else [_turned(leg) for leg in self.legs]


def meetings_in(rows: pd.DataFrame, teams: pd.Index) -> list[Meeting]:
    """A meeting for each pair of `teams` in `rows`, and each `_tie` if they say, earliest first."""
    rows = rows[rows[SIDES].isin(list(teams)).all(axis=1) & (rows["status"] != "cancelled")]
    rows = rows.sort_values("date", kind="stable")
    keys = [pair_keys(rows), rows.reindex(columns=["_tie"])["_tie"].fillna(0)]
    return [Meeting.of(part, teams) for _, part in rows.groupby(keys, sort=False)]


def pair_keys(rows: pd.DataFrame) -> pd.Series:
    """What rows share if they are between the same two teams, at either ground."""
    keys = ["\n".join(sorted(pair)) for pair in rows[SIDES].to_numpy().tolist()]
    return pd.Series(keys, rows.index, dtype=str)


def _turned(leg: Leg) -> Leg:
    ground = {"H": "A", "A": "H"}.get(leg.ground, leg.ground)
    return Leg(leg.conceded, leg.scored, ground, -leg.shootout)
