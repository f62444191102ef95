"""A backtest's results, totals, handicaps and expected scores, each beside the market's."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from sportsbayes.data_io.errors import OptionError
from sportsbayes.models.competitions.matches import CHANCES, SCORES
from sportsbayes.models.goals.prices import HANDICAP, RESULT, TOTAL, Market, columns

from .scoring import LEAST_CHANCE, Forecasts, match_scores, named_backtests

_COLUMNS = ["market", "rule", "matches", "score", "bookmaker", "gap", "gap_se"]


def score_markets(forecasts: Forecasts, by: str | None = None) -> pd.DataFrame:
    """`forecaster, market, rule, matches, score, bookmaker, gap, gap_se`. Lower is better.

    The markets are the result, the total and the handicap at each match's line, and the expected
    total and margin. One that has prices is scored on the matches that have them, and `gap` is
    the score less the bookmaker's. `by` names a column to split by, such as "season".
    """
    tables = []
    for name, table in named_backtests(forecasts).items():
        if by is not None and by not in table:
            raise OptionError(
                "by", f"must be a column of the backtest, such as season, not {by!r}."
            )
        scores = pd.concat(_match_rows(table)).join(table[[by] if by else []])
        tables.append(scores.assign(forecaster=name))
    scores = pd.concat(tables, ignore_index=True).dropna(subset="score")
    keys = ["forecaster", *([by] if by else []), "market", "rule"]
    priced = scores.groupby(keys, dropna=False)["bookmaker"].transform("count") > 0
    scores = scores[scores["bookmaker"].notna() | ~priced]
    grouped = scores.assign(gap=scores["score"] - scores["bookmaker"]).groupby(
        keys, sort=False, dropna=False
    )
    means = grouped[["score", "bookmaker", "gap"]].mean()
    summary = means.assign(matches=grouped.size(), gap_se=grouped["gap"].sem()).reset_index()
    return summary[[*keys[:-2], *_COLUMNS]]


def _match_rows(table: pd.DataFrame) -> Iterator[pd.DataFrame]:
    def rows(market: str, rule: str, ours: np.ndarray, theirs: np.ndarray) -> pd.DataFrame:
        scores = {"market": market, "rule": rule, "score": ours, "bookmaker": theirs}
        return pd.DataFrame(scores, table.index)

    market = table.assign(**dict(zip(CHANCES, RESULT.implied(table).T, strict=True)))
    yield rows("result", "RPS", *(match_scores(each)["rps"].to_numpy() for each in (table, market)))
    home, away = table[SCORES].to_numpy(float).T
    means = columns(table, ("home_mean", "away_mean")).T
    for each, quantity in ((TOTAL, "total"), (HANDICAP, "margin")):
        chances = each.decided(table), each.implied(table)[:, 0]
        excess = each.excess(home, away, each.lines(table))
        yield rows(each.name, "log loss", *(_log_loss(chance, excess) for chance in chances))
        error = each.excess(home - means[0], away - means[1], 0.0)
        theirs = error - _market_lead(each, table, error)
        yield rows(f"expected {quantity}", "squared error", error**2, theirs**2)


def _log_loss(chance: np.ndarray, excess: np.ndarray) -> np.ndarray:
    """Of the side that won, given that one did. A bet whose stake was returned has none."""
    given = np.where(excess > 0, chance, np.where(excess < 0, 1 - chance, np.nan))
    return -np.log(np.maximum(given, LEAST_CHANCE))


def _market_lead(market: Market, table: pd.DataFrame, error: np.ndarray) -> np.ndarray:
    """How far the market's mean lies above ours, to judge by the two chances at its line."""
    from scipy.special import ndtri

    leagues = table.reindex(columns=["competition"], fill_value="").assign(square=error**2)
    sd = leagues.groupby("competition", dropna=False)["square"].transform("mean") ** 0.5
    return sd.to_numpy() * (ndtri(market.implied(table)[:, 0]) - ndtri(market.decided(table)))
