"""The backtest of any model of matches: which matches it forecasts, and from which others."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from sportsbayes.data_io import DataError, extra_columns, is_totals
from sportsbayes.data_io.errors import InputError, listed
from sportsbayes.data_io.tables.layouts import EVIDENCE_COLUMNS

from ..backtests import Forecasts, Plan, Round, seed_for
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
# The days in which each fit starts from the one before, and which are one worker's job.
_STRETCH = {"week": 56, "day": 14}
# Football's usual total line, and a median total that no football reaches.
_FOOTBALL_LINE, _NOT_FOOTBALL = 2.5, 5

# Gives a function from a history and a seed to its fit, which may start from the fit before.
type Refitter = Callable[[], Callable[[pd.DataFrame, int], Any]]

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
    every: str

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
        return cls(spec, results, fixtures, cutoffs, _lines(results, targets, cutoffs), every)

    def refitting(self) -> Plan:
        """The plan that suits any model: a fit for each cutoff."""
        rounds = (
            Round(cutoff.toordinal(), partial(refit, self.spec, *self.at(cutoff, fixtures)))
            for cutoff, fixtures in self.fixtures.groupby(self.cutoffs)
        )
        return Plan(*self._tables(), rounds, self.cutoffs.nunique())

    def in_stretches(self, refitter: Refitter) -> Plan:
        """The plan of a model whose fits can start from the one before.

        The calendar alone says where a stretch begins, so no forecast depends on the number of
        workers, on later matches, or on where the backtest starts.
        """

        def rounds() -> Iterator[Round]:
            for key, cutoffs in self.cutoffs.groupby(self._stretches(self.cutoffs)):
                part = replace(
                    self,
                    results=self.results[self.results["date"] < cutoffs.max()],
                    fixtures=self.fixtures.loc[cutoffs.index],
                    cutoffs=cutoffs,
                    lines=self.lines.loc[cutoffs.index],
                )
                yield Round(key, partial(part._stretch, refitter), cutoffs.nunique())

        return Plan(*self._tables(), rounds(), self.cutoffs.nunique())

    def _stretches(self, cutoffs: pd.Series) -> pd.Series:
        return cutoffs.map(pd.Timestamp.toordinal) // _STRETCH[self.every]

    def _stretch(self, refitter: Refitter, seed: int) -> Forecasts:
        """The forecasts of one stretch, after any of its fits that come before the start."""
        fit, first, parts = refitter(), self.cutoffs.min(), []
        earlier = _cutoffs(self.results["date"], self.every).drop_duplicates().sort_values()
        in_stretch = self._stretches(earlier).isin(self._stretches(self.cutoffs))
        for cutoff in earlier[in_stretch & (earlier < first)]:
            with suppress(InputError):  # Nobody asked for this fit, and there may be none.
                fit(self.results[self.results["date"] < cutoff], seed_for(cutoff.toordinal(), seed))
        for cutoff, fixtures in self.fixtures.groupby(self.cutoffs):
            own_seed = seed_for(cutoff.toordinal(), seed)
            history, fixtures, lines = self.at(cutoff, fixtures)
            parts.append(_forecasts(fit, history, fixtures, lines, own_seed))
        tables, converged = zip(*parts, strict=True)
        return Forecasts(pd.concat(tables), all(converged))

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

    def fit(history: pd.DataFrame, seed: int) -> Any:
        return spec.fit(history, seed=seed, cores=1, progress=False)

    return _forecasts(fit, history, fixtures, lines, seed)


def _forecasts(
    fit_to: Callable[[pd.DataFrame, int], Any],
    history: pd.DataFrame,
    fixtures: pd.DataFrame,
    lines: pd.DataFrame,
    seed: int,
) -> Forecasts:
    if scored_in_play(history).empty:
        return Forecasts(pd.DataFrame(1 / 3, fixtures.index, CHANCES))
    fit = fit_to(history, seed)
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
