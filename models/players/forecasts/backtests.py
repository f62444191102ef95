"""Forecasting past events, each from the events that had finished before it began.

The model is fitted again whenever the data have grown by a set share, and between fits each
event is taken in by one step of the filter. So the time is linear in the rounds.
"""

from __future__ import annotations

import logging
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from sportsbayes.data_io.errors import DataError
from sportsbayes.data_io.golf.rounds.events import EVENT, copied_rows
from sportsbayes.data_io.tables.layouts.rounds import SCORES

from ...backtests import Forecasts, Plan, Round
from .field import forecast, scored
from .tournament import PLACES, Format

_GROWTH = 1.15
_SIMULATIONS = 5000
_RUN = {"chains": 2, "draws": 200, "cores": 1, "progress": False}
# A short run serves for means and variances, if its chains agree this well.
_MOST_RHAT = 1.1

_log = logging.getLogger(__name__)


def usual_rounds(table: pd.DataFrame) -> int:
    """How many rounds most events have."""
    lengths = table.groupby(EVENT, dropna=False)["rounds" if "rounds" in table else "round"].max()
    return max(1, round(lengths.mode().max()))


def plan(spec: Any, table: pd.DataFrame, start: pd.Timestamp) -> Plan:
    """A row for each player in each event from `start` on."""
    table = table[table[spec.category].notna()]
    if table["date"].isna().any():
        raise DataError("A backtest must know which events came first. Add a date column.")
    if table["date"].max() < start:
        raise DataError(
            f"No event was played on or after {start:%Y-%m-%d}: the last was on "
            f"{table['date'].max():%Y-%m-%d}. Choose an earlier start."
        )
    days = table.groupby(EVENT)["round"].transform("max").clip(lower=1)
    table = table.assign(known_from=table["date"] + pd.to_timedelta(days, unit="D"))
    history = table[~copied_rows(table)].sort_values("known_from", kind="stable")
    entries = table[table["date"] >= start].drop_duplicates([*EVENT, "player"])

    dates = pd.DatetimeIndex(table["date"].unique()).sort_values()
    known = pd.Series(history["known_from"].searchsorted(dates, side="right"), dates)
    stage = np.floor(np.log(known.clip(lower=1)) / np.log(_GROWTH))
    fitted_to = known.groupby(stage).transform("min")
    if (known[entries["date"]] == 0).any():
        _log.warning("The first events have none before them, so all players get equal chances.")
    rounds = (
        Round(size, partial(_walk, spec, history[: known[rows["date"].max()]], size, rows))
        for size, rows in entries.groupby(entries["date"].map(fitted_to))
    )
    outcomes = _outcomes(table, spec.category).reindex(entries.index)
    return Plan(entries[[*EVENT, "player"]], outcomes, rounds, fitted_to[entries["date"]].nunique())


def _walk(
    spec: Any, history: pd.DataFrame, fitted: int, entries: pd.DataFrame, seed: int
) -> Forecasts:
    """Fit the first rows of `history`, then forecast `entries` while filtering the rest."""
    if not fitted:
        return Forecasts(pd.concat(_equal_chances(rows) for _, rows in entries.groupby(EVENT)))
    past = history[:fitted].drop(columns="known_from")
    fit = spec.fit(past, seed=seed, **_RUN)
    beliefs, tables = fit.beliefs, []
    format = Format(usual_rounds(past), simulations=_SIMULATIONS)
    waiting = [rows for _, rows in history[fitted:].groupby(["known_from", *EVENT])]
    for (date, _), rows in entries.groupby(["date", "tournament"]):
        while waiting and waiting[0]["known_from"].iloc[0] <= date:
            event = waiting.pop(0)
            beliefs = beliefs.at(event["date"].iloc[0]).after(scored(event, spec.category))
        field = rows[["player"]].assign(course="", round=0, status="")
        table = forecast(beliefs.at(date), field, format, seed + date.toordinal())
        tables.append(table.drop(columns=["player", "rounds_played"]).set_axis(rows.index))
    return Forecasts(pd.concat(tables), bool(fit.convergence["r_hat"].median() < _MOST_RHAT))


def _equal_chances(entries: pd.DataFrame) -> pd.DataFrame:
    count, format = len(entries), Format()
    places = PLACES | {"p_cut": format.cut}
    shares = {name: min(1.0, place / count) for name, place in places.items()}
    return pd.DataFrame(shares | {"skill": 0.0, "new": True}, entries.index)


def _outcomes(table: pd.DataFrame, category: str) -> pd.DataFrame:
    """For each row, its player's strokes `gained` a round on the field and, if the event was
    scored, the `position` and how many players are `tied` in it."""
    rows = table[EVENT].join(scored(table, category))
    by_round = rows.groupby([*EVENT, "course", "round"])["score"]
    rows["lost"] = (rows["score"] - by_round.transform("mean")) * rows["rounds"]
    rows["strokes"] = rows["score"] * rows["rounds"]
    sums = rows.groupby([*EVENT, "player"])[["lost", "strokes", "rounds"]].sum()
    outcomes = pd.DataFrame({"gained": -sums["lost"] / sums["rounds"]})
    if category in SCORES:
        # More rounds come first, as those who missed the cut finish behind those who made it.
        order = sums["strokes"] - sums["rounds"] * (1 + 2 * sums["strokes"].abs().max())
        best, worst = (order.groupby(EVENT).rank(method=how).astype(int) for how in ("min", "max"))
        outcomes = outcomes.assign(position=best, tied=worst - best + 1)
    return rows.join(outcomes, on=[*EVENT, "player"])[list(outcomes)]
