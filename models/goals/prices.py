"""Bookmakers' prices: their columns, the chances that they imply, and how their bets settle."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd

EARLY = "early_"


class Market(NamedTuple):
    """Where a table holds a market's line, and each selection's price and forecast chance."""

    name: str
    line: str | None
    selections: tuple[str, ...]
    odds: tuple[str, ...]
    chances: tuple[str, ...]

    @property
    def early(self) -> "Market":
        """The same market at its early prices, whose line may be another."""
        odds = tuple(EARLY + name for name in self.odds)
        if self.line is None:
            return self._replace(odds=odds)
        chances = tuple(EARLY + name for name in self.chances)
        return self._replace(line=EARLY + self.line, odds=odds, chances=chances)

    def lines(self, table: pd.DataFrame) -> np.ndarray:
        """Each row's line, NaN where there is none."""
        return columns(table, (self.line or "",))[:, 0]

    def implied(self, table: pd.DataFrame) -> np.ndarray:
        """Each selection's chance, given that stakes are not returned, as (row, selection)."""
        odds = columns(table, self.odds)
        return without_margin(odds) if self.line else _result_chances(odds)

    def decided(self, table: pd.DataFrame) -> np.ndarray:
        """The forecast's chance of the first of two selections, on the same terms."""
        first, second = columns(table, self.chances).T
        return first / (first + second)

    def excess(
        self, home: np.ndarray, away: np.ndarray | int, line: np.ndarray | float
    ) -> np.ndarray:
        """By how much these scores beat the line, for the first selection."""
        return home + away - line if self.name == "total" else home - away + line


RESULT = Market(
    "result",
    None,
    ("home", "draw", "away"),
    ("odds_home", "odds_draw", "odds_away"),
    ("p_home", "p_draw", "p_away"),
)
TOTAL = Market(
    "total", "total_line", ("over", "under"), ("odds_over", "odds_under"), ("p_over", "p_under")
)
HANDICAP = Market(
    "handicap",
    "handicap_line",
    ("home", "away"),
    ("odds_handicap_home", "odds_handicap_away"),
    ("p_handicap_home", "p_handicap_away"),
)
MARKETS = (RESULT, TOTAL, HANDICAP)


def columns(table: pd.DataFrame, names: tuple[str, ...]) -> np.ndarray:
    """These columns as numbers, NaN for those that the table lacks."""
    return table.reindex(columns=list(names)).to_numpy(float)


def share_won(excess: np.ndarray) -> np.ndarray:
    """The share of a stake that wins. A quarter line is half a stake on each of its neighbours."""
    return np.clip(2 * excess, 0, 1)


def forecast_table(grids: Iterable[np.ndarray], lines: pd.DataFrame) -> pd.DataFrame:
    """From each score grid: the result's chances, the mean scores, and chances at its `lines`.

    A chance is the expected share of a stake that wins, and what two leave over is returned. A
    row with no handicap gets the half-way line nearest to its expected margin.
    """
    totals, margins = _distributions(grids)
    total = np.arange(totals.shape[1])
    margin = total - total[-1] // 2
    mean_total, mean_margin = totals @ total, margins @ margin
    results = [margins @ happened for happened in (margin > 0, margin == 0, margin < 0)]
    table = dict(zip(RESULT.chances, results, strict=True))
    table["home_mean"], table["away_mean"] = (mean_total + [[1], [-1]] * mean_margin) / 2
    for market in (TOTAL, HANDICAP, TOTAL.early, HANDICAP.early):
        if market.line and market.line in lines:
            line = market.lines(lines)
            if market is HANDICAP:
                line = np.where(np.isnan(line), -np.floor(mean_margin) - 0.5, line)
            values, chances = (total, totals) if market.name == "total" else (margin, margins)
            excess = market.excess(values, 0, line[:, None])
            table[market.line] = line
            for name, sign in zip(market.chances, (1, -1), strict=True):
                table[name] = (chances * share_won(sign * excess)).sum(axis=1)
    return pd.DataFrame(table, lines.index)


def _distributions(grids: Iterable[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Each grid's chances of every total from 0, and of every margin with 0 in the middle."""
    found = []
    for grid in grids:
        sums, differences = (np.bincount(each, grid.ravel()) for each in _diagonals(*grid.shape))
        found.append((int(grid.shape[1]), sums, differences))
    most = max([1, *(max(size, len(sums) - size + 1) for size, sums, _ in found)])
    totals, margins = np.zeros((2, len(found), 2 * most - 1))
    for row, (size, sums, differences) in enumerate(found):
        totals[row, : len(sums)] = sums
        margins[row, most - size :][: len(sums)] = differences
    return totals, margins


@lru_cache(maxsize=64)
def _diagonals(rows: int, columns: int) -> tuple[np.ndarray, np.ndarray]:
    home, away = np.indices((rows, columns)).reshape(2, -1)
    return home + away, home - away + columns - 1


def without_margin(odds: np.ndarray) -> np.ndarray:
    """Chances from decimal odds by the power method, which takes most from the long shots.

    Newton's method finds the k at which the sum of odds ** -k is 1.
    """
    implied = 1 / np.where(odds > 1, odds, np.nan)
    logs, power = np.log(implied), np.ones((len(odds), 1))
    for _ in range(8):
        chances = np.exp(power * logs)
        derivative = (chances * logs).sum(axis=1, keepdims=True)
        power -= (chances.sum(axis=1, keepdims=True) - 1) / derivative
    return chances / chances.sum(axis=1, keepdims=True)


def _result_chances(odds: np.ndarray) -> np.ndarray:
    # Two prices that add up to a whole book are a market without draws, not a missing price.
    two_way = np.isnan(odds[:, 1]) & (1 / odds[:, 0] + 1 / odds[:, 2] > 0.98)
    chances = without_margin(odds)
    chances[two_way] = np.insert(without_margin(odds[two_way][:, ::2]), 1, 0.0, axis=1)
    return chances
