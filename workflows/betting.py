"""A fit's prices beside the market's, with stakes no larger than its record has earned."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from sportsbayes.data_io.errors import OptionError
from sportsbayes.diagnostics.betting import BET, RECORD, backed, betting_record, priced_bets
from sportsbayes.models.competitions.matches import SIDES, has_result
from sportsbayes.models.goals.prices import HANDICAP, MARKETS, TOTAL, forecast_table

from .backtesting import backtest
from .notices import held_notices

if TYPE_CHECKING:
    from sportsbayes.models import GoalsFit

# The record is of the latest matches with prices, but leaves the earliest results to learn from.
_MOST_MATCHES = 5000
_LEARNING_SHARE = 0.2
# A model that is refitted for each week of a backtest has a shorter one.
_MOST_REFITS = 30


class Edges(NamedTuple):
    """`bets` has a row for each priced selection, and `record` one for each market."""

    bets: pd.DataFrame
    record: pd.DataFrame


def edges(
    fit: "GoalsFit", fixtures: Any = None, *, new: Iterable[str] = (), kelly: float = 0.25
) -> Edges:
    """Our chances beside those of the `fixtures`' own odds: by default, the data's unplayed ones.

    `record` is the `betting_record` of a backtest of the same model on the fit's data, and each
    bet repeats its market's. `stake` is a share of the bankroll: the fraction `kelly` of Kelly's
    stake, times the record's `trust`, on the best selection of each market.
    """
    if not 0 < kelly <= 1:
        raise OptionError("kelly", f"must be above 0 and at most 1, such as 0.25, not {kelly}.")
    table = fit.fixtures(fixtures, new=new)
    table = table[_is_priced(table)]
    lines = table.reindex(columns=[TOTAL.line, HANDICAP.line])
    forecasts = forecast_table(fit.score_grids(table, new=new) if len(table) else [], lines)
    bets = priced_bets(table.assign(**forecasts))
    record = pd.DataFrame({"market": bets["market"].unique()})
    record = record.merge(_record(fit) if len(bets) else _no_record(), how="left")
    record = record.fillna({"bets": 0, "trust": 0}).astype(
        {"bets": int, **dict.fromkeys(RECORD[1:], float)}
    )
    past = record.set_index("market").loc[bets["market"]].set_axis(bets.index)
    full = bets["edge"].clip(lower=0) / ((bets["odds"] - 1) * (1 - bets["push"]))
    columns = [
        table.loc[bets.index, ["date", *SIDES]],
        bets[BET].assign(stake=backed(bets) * kelly * past["trust"] * full),
        past[["bets", "return", "return_se", "clv"]].add_prefix("record_"),
    ]
    return Edges(pd.concat(columns, axis=1).reset_index(drop=True), record)


def _is_priced(table: pd.DataFrame) -> np.ndarray:
    return np.isfinite([market.implied(table)[:, 0] for market in MARKETS]).any(axis=0)


def _record(fit: "GoalsFit") -> pd.DataFrame:
    results = fit.data[has_result(fit.data)] if "home" in fit.data else fit.data[:0]
    if results.empty or results["date"].isna().any():
        return _no_record()
    dates = results["date"]
    dates = dates[_is_priced(results) & (dates > dates.quantile(_LEARNING_SHARE))]
    if dates.empty:
        return _no_record()
    start = dates.nlargest(_MOST_MATCHES).min().normalize()
    with held_notices():
        if fit.spec.backtest_plan(fit.data, start, "week").count > _MOST_REFITS:
            start = max(start, dates.max().normalize() - pd.Timedelta(weeks=_MOST_REFITS))
        forecasts = backtest(fit.spec, fit.data, start, fit.seed)
    return betting_record(forecasts).drop(columns="forecaster")


def _no_record() -> pd.DataFrame:
    return pd.DataFrame(columns=["market", *RECORD])
