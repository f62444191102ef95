"""Edges over a bookmaker's prices, and the record of following them."""

from typing import Literal

import numpy as np
import pandas as pd

from sportsbayes.data_io.errors import OptionError
from sportsbayes.models.competitions.matches import SCORES
from sportsbayes.models.goals.prices import MARKETS, Market, columns, share_won

from .scoring import Forecasts, named_backtests

type Prices = Literal["early", "closing"]

# A smaller edge is not backed.
MIN_EDGE = 0.02
BET = ["market", "line", "selection", "odds", "probability", "push", "market_probability", "edge"]
RECORD = ["bets", "claimed", "return", "return_se", "clv", "clv_se", "trust"]
# A record of fewer bets than this proves nothing, whatever its standard error seems to be.
_FEWEST_BETS = 30


def priced_bets(forecasts: pd.DataFrame, prices: Prices = "closing") -> pd.DataFrame:
    """The columns `BET` for every selection that has odds, under its forecast's index.

    `edge` is the expected profit on a stake of 1. A match with only one price has it in both
    `prices`. `closing` is the closing market's chance of the bet, where an earlier price is taken.
    """
    if prices not in ("early", "closing"):
        raise OptionError("prices", f"must be early or closing, not {prices!r}.")
    parts = []
    for market in MARKETS:
        early = np.isfinite(market.early.implied(forecasts)[:, 0]) & (prices == "early")
        parts += [_bets(market, forecasts[~early]), _bets(market.early, forecasts[early], market)]
    return pd.concat(parts).dropna(subset="edge").sort_index(kind="stable")


def backed(bets: pd.DataFrame, min_edge: float = MIN_EDGE) -> np.ndarray:
    """Whether each bet is the best of its match's market, with an edge over `min_edge`."""
    place = bets.groupby([bets.index, "market"])["edge"].rank(method="first", ascending=False)
    return (place.to_numpy() == 1) & (bets["edge"].to_numpy() > min_edge)


def betting_record(
    forecasts: Forecasts, prices: Prices = "early", min_edge: float = MIN_EDGE
) -> pd.DataFrame:
    """For each `forecaster` and `market`, what came of a stake of 1 on each edge over `min_edge`.

    `claimed` is the mean edge, and `return` the mean profit, with its standard error. `clv`, the
    closing-line value, is the profit expected if the closing prices, less their margin, are right.
    `trust` is the share of the claimed edge that is left of the return after two standard errors.
    """
    if not 0 <= min_edge < 1:
        raise OptionError("min_edge", f"must be a share from 0 to 1, such as 0.05, not {min_edge}.")
    rows = []
    for name, table in named_backtests(forecasts).items():
        bets = priced_bets(table, prices)
        bets = bets.assign(profit=_profits(bets, table.loc[bets.index]), on=backed(bets, min_edge))
        for market in MARKETS:
            if len(offered := bets[bets["market"] == market.name]):
                rows.append([name, market.name, *_record(offered[offered["on"]])])
    return pd.DataFrame(rows, columns=["forecaster", "market", *RECORD])


def _bets(market: Market, table: pd.DataFrame, closing: Market | None = None) -> pd.DataFrame:
    odds, chances = columns(table, market.odds), columns(table, market.chances)
    implied = market.implied(table)
    # Whatever has no price returns the stake, as a draw does where only the winner is priced.
    decided = np.where(np.isnan(odds), 0, chances).sum(axis=1, keepdims=True)
    later = np.full(odds.shape, np.nan) if closing is None else closing.implied(table)
    if closing is not None and closing.line:
        # If the line has moved, our own forecast says what the move is worth.
        moved = _odds_on(market.decided(table)) / _odds_on(closing.decided(table))
        later = 1 - 1 / (1 + _odds_on(later) * np.column_stack([moved, 1 / moved]))
    numbers = {
        "line": market.lines(table)[:, None],
        "selection": np.array(market.selections),
        "odds": odds,
        "probability": chances,
        "push": (1 - decided).round(12),
        "market_probability": implied * decided,
        "edge": np.where(np.isnan(implied), np.nan, chances * odds - decided),
        "closing": later * decided,
        "three_way": np.isfinite(odds).sum(axis=1, keepdims=True) == 3,
    }
    cells = {name: np.broadcast_to(each, odds.shape).ravel() for name, each in numbers.items()}
    return pd.DataFrame({"market": market.name, **cells}, table.index.repeat(odds.shape[1]))


def _odds_on(chance: np.ndarray) -> np.ndarray:
    return chance / (1 - chance)


def _profits(bets: pd.DataFrame, matches: pd.DataFrame) -> np.ndarray:
    """On a stake of 1. `matches` has a row for each bet."""
    home, away = matches[SCORES].to_numpy(float).T
    selection, line = bets["selection"].to_numpy(), bets["line"].fillna(0).to_numpy()
    excess = np.where(bets["market"] == "total", home + away - line, home - away + line)
    excess *= np.where(np.isin(selection, ["away", "under"]), -1, 1)
    # Where a draw has a price, the result is the one before any extra time.
    three_way = bets["three_way"].to_numpy(bool)
    level = (excess == 0) | matches.reindex(columns=["status"]).eq("overtime").to_numpy()[:, 0]
    won = np.where(selection == "draw", level, ~level & (excess > 0))
    excess = np.where(three_way, 2 * won - 1, excess)
    return share_won(excess) * (bets["odds"].to_numpy() - 1) - share_won(-excess)


def _record(bets: pd.DataFrame) -> list[float]:
    profit, claimed = bets["profit"], bets["edge"].mean()
    value = bets["closing"] * bets["odds"] - (1 - bets["push"])
    proven = (profit.mean() - 2 * profit.sem()) / claimed if len(bets) >= _FEWEST_BETS else 0.0
    trust = float(np.clip(proven, 0, 1))
    return [len(bets), claimed, profit.mean(), profit.sem(), value.mean(), value.sem(), trust]
