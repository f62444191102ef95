"""The backtest of any model of matches: which matches it forecasts, and from which others."""

from __future__ import annotations

import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from sportsbayes.data_io import DataError, extra_columns, is_totals
from sportsbayes.data_io.errors import InputError, listed
from sportsbayes.data_io.tables.layouts import EVIDENCE_COLUMNS

from ..backtests import Forecasts, Plan, Round
from ..competitions.matches import (
    CHANCES,
    SCORES,
    SIDES,
    connected_groups,
    has_result,
    scored_in_play,
    team_names,
)
from ..spec import Spec
from .prices import HANDICAP, TOTAL, forecast_table

# What is known of any match beforehand, and what must never reach its own forecast.
_FIXTURE = ["date", "competition", *SIDES, "neutral"]
_FACTORS = ["home_factor", "away_factor"]
_HINDSIGHT = [*SCORES, "status", *EVIDENCE_COLUMNS]
_TUESDAY = 1
# Football's usual total line, and a median total that no football reaches.
_FOOTBALL_LINE, _NOT_FOOTBALL = 2.5, 5

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class MatchBacktest:
    """Each of the `fixtures` is to be forecast from the `results` dated before its cutoff.

    `lines` are the totals and handicaps to give chances for, which no model is shown.
    """

    spec: Spec
    results: pd.DataFrame
    fixtures: pd.DataFrame
    cutoffs: pd.Series
    lines: pd.DataFrame

    @classmethod
    def of(cls, spec: Spec, data: Any, start: pd.Timestamp, every: str) -> MatchBacktest:
        """The backtest of the played matches from `start` on."""
        results = _dated_results(spec.read(data))
        targets = results[results["date"] >= start]
        if targets.empty:
            raise DataError(
                f"No match was played on or after {start:%Y-%m-%d}: the last was on "
                f"{results['date'].max():%Y-%m-%d}. Choose an earlier start."
            )
        cutoffs = _cutoffs(targets["date"], every)
        if blind := (cutoffs <= results["date"].min()).sum():
            _log.warning(
                "%d matches have none before their %s, so their forecasts know nothing of the "
                "sport or its teams. A later start leaves them out.",
                *(blind, every),
            )
        fixtures = targets[_known_beforehand(spec, results)]
        return cls(spec, results, fixtures, cutoffs, _lines(results, targets, cutoffs))

    def refitting(self) -> Plan:
        """The plan that suits any model: a fit for each cutoff."""
        rounds = (
            Round(cutoff.toordinal(), partial(refit, self.spec, *self.at(cutoff, fixtures)))
            for cutoff, fixtures in self.fixtures.groupby(self.cutoffs)
        )
        return Plan(*self._tables(), rounds, self.cutoffs.nunique())

    def at(self, cutoff: pd.Timestamp, fixtures: pd.DataFrame) -> tuple[pd.DataFrame, ...]:
        """The history, fixtures and lines that `refit` takes for some fixtures of one cutoff."""
        return self.results[self.results["date"] < cutoff], fixtures, self.lines.loc[fixtures.index]

    def in_one_round(self, forecast: Callable[[MatchBacktest, int], Forecasts]) -> Plan:
        """The plan of a model that gives all its forecasts at once, as `forecast(self, seed)`."""
        return Plan(*self._tables(), [Round(0, partial(forecast, self))], 1)

    def _tables(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        targets = self.results.loc[self.fixtures.index]
        prices = [name for name in EVIDENCE_COLUMNS if "odds" in name]
        rows = targets[["date", *SIDES]].join(targets[SCORES].astype(int))
        return rows, targets.filter(["season", "competition", "status", *prices])


def refit(
    spec: Spec, history: pd.DataFrame, fixtures: pd.DataFrame, lines: pd.DataFrame, seed: int
) -> Forecasts:
    """Forecasts of `fixtures` from a fit to `history`."""
    if scored_in_play(history).empty:
        return Forecasts(pd.DataFrame(1 / 3, fixtures.index, CHANCES))
    fit = spec.fit(history, seed=seed, cores=1, progress=False)
    grids = fit.score_grids(fixtures, new=team_names(fixtures).difference(fit.teams))
    return Forecasts(forecast_table(grids, lines), fit.converged)


def _lines(results: pd.DataFrame, targets: pd.DataFrame, cutoffs: pd.Series) -> pd.DataFrame:
    """Each match's own lines. With no total of its own, it gets the usual one of its sport."""
    early = [market.early.line for market in (TOTAL, HANDICAP) if market.early.line in targets]
    lines = targets.reindex(columns=[TOTAL.line, HANDICAP.line, *early])
    teams, names = pd.factorize(results[SIDES].to_numpy().ravel())
    groups = connected_groups(len(names), teams[::2], teams[1::2])[teams[::2]]
    past = results[["date"]].assign(group=groups, total=results[SCORES].sum(axis=1))
    past = past.sort_values("date")
    past["total"] = past.groupby("group")["total"].expanding().median().droplevel(0)
    asked = past.loc[targets.index, ["group"]].assign(date=cutoffs).sort_values("date")
    median = pd.merge_asof(asked, past, on="date", by="group", allow_exact_matches=False)["total"]
    usual = np.where(median >= _NOT_FOOTBALL, median // 1 + 0.5, _FOOTBALL_LINE)
    return lines.fillna({TOTAL.line: pd.Series(usual, asked.index)})


def _dated_results(table: pd.DataFrame) -> pd.DataFrame:
    if is_totals(table):
        raise DataError("A backtest needs dated matches, and these are season totals.")
    results = table[has_result(table)]
    if results.empty:
        raise DataError("No match has a score, so there is nothing to test. Add played matches.")
    if len(undated := results[results["date"].isna()]):
        home, away = undated[SIDES].iloc[0]
        raise DataError(
            f"A backtest must know which matches came first, and {len(undated):,} played ones have "
            f"no date (the first is {home} v {away}). Add their dates."
        )
    return results


def _cutoffs(dates: pd.Series, every: str) -> pd.Series:
    days = dates.dt.normalize()
    if every == "day":
        return days
    return days - pd.to_timedelta((days.dt.day_of_week - _TUESDAY) % 7, unit="D")


def _known_beforehand(spec: Spec, results: pd.DataFrame) -> list[str]:
    """The columns that a forecast may have of its own match."""
    kept = [prefix + name for name in spec.columns_read for prefix in ("", "home_", "away_")]
    kept = [name for name in kept if name in results]
    if late := [name for name in kept if name in _HINDSIGHT]:
        raise InputError(
            f"{type(spec).__name__} needs {listed(late)}, and a backtest never shows a forecast "
            "its own match's result, statistics or prices. Use a column that is known beforehand."
        )
    return list(
        dict.fromkeys([*_FIXTURE, *results.filter(_FACTORS), *kept, *extra_columns(results)])
    )
