"""Covariates as (match, covariate, side), with days of rest worked out where they are not given."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sportsbayes.data_io.errors import DataError

from ...competitions.matches import SIDES, still_to_play
from ...covariates import Covariates, row_name
from .timeline import day_numbers

REST = "rest"
# A team's first match counts as following this many days off.
_LONG_REST = 365.0


@dataclass(frozen=True)
class MatchCovariates:
    """`given` are the data's own columns. Rest comes from the `calendar`, if there is one."""

    names: tuple[str, ...]
    prior: tuple[float, float]  # The mean and standard deviation of an effect.
    given: Covariates
    calendar: pd.DataFrame | None

    @classmethod
    def of(
        cls,
        names: Sequence[str],
        prior: tuple[float, float],
        matches: pd.DataFrame,
        played: pd.DataFrame,
    ) -> MatchCovariates:
        """The covariates of a fit to `played`, which are among `matches`."""
        derived = REST in names and not {REST, f"home_{REST}", f"away_{REST}"} & set(matches)
        given = Covariates.of(
            [name for name in names if name != REST or not derived], played, SIDES
        )
        # A fixture whose day passed without a result was postponed, and tired nobody.
        to_come = still_to_play(matches)
        to_come = to_come[to_come["date"] >= played["date"].max()]
        calendar = pd.concat([played, to_come])[["date", *SIDES]]
        return cls(tuple(names), prior, given, calendar if derived else None)

    @property
    def derived(self) -> np.ndarray:
        """Whether each one is rest that was worked out from the dates."""
        return np.array([name not in self.given.columns for name in self.names], bool)

    @property
    def paired(self) -> list[bool]:
        """Whether each one has a value for each side."""
        return [len(self.given.columns.get(name, SIDES)) > 1 for name in self.names]

    def values(self, table: pd.DataFrame) -> np.ndarray:
        """In their own units. Fixtures may give the days of rest that the results left to us."""
        values = np.empty((len(table), len(self.names), 2))
        given = self.given.standardised(table) * self.given.sd + self.given.mean
        values[:, ~self.derived] = given.transpose(0, 2, 1)
        if self.calendar is not None:
            stated = table.reindex(columns=[f"{side}_{REST}" for side in SIDES]).to_numpy(float)
            rest = np.where(np.isnan(stated), rest_days(table, self.calendar), stated)
            for row in np.flatnonzero(np.isnan(rest).any(axis=1))[:1]:
                raise DataError(
                    f"{row_name(table, row)} has no date, so its days of rest are not known. "
                    f"Give it a date, or home_{REST} and away_{REST}."
                )
            values[:, self.names.index(REST)] = rest
        return values


def rest_days(table: pd.DataFrame, calendar: pd.DataFrame) -> np.ndarray:
    """(match, side): the days since that side's last earlier day of play in either table."""
    both = pd.concat([table[["date", *SIDES]], calendar])
    days = pd.DataFrame(
        {"team": both[SIDES].to_numpy().ravel(), "day": day_numbers(both["date"]).repeat(2)}
    )
    played = days.dropna().drop_duplicates().sort_values("day")
    played["rest"] = played.groupby("team")["day"].diff().fillna(_LONG_REST)
    return days[: 2 * len(table)].merge(played, how="left")["rest"].to_numpy().reshape(-1, 2)
