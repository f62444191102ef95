"""The pages that score models against each other: backtests and comparisons."""

from collections.abc import Iterable

import pandas as pd

from sportsbayes.data_io.errors import listed

from ..betting import Prices, betting_record
from ..markets import score_markets
from ..scoring import BOOKMAKER, RULES, Forecasts, score_forecasts
from .betting import BETTING, with_errors
from .page import Target, write_page


def write_backtest_report(
    forecasts: Forecasts,
    path: Target,
    *,
    title: str | None = None,
    notices: Iterable[str] = (),
    prices: Prices = "early",
) -> None:
    """Write the scores, betting record and calibration of a backtest, or of several by name."""
    if isinstance(forecasts, pd.DataFrame):
        forecasts = {forecasts.attrs.get("model", "model"): forecasts}
    scores, first = score_forecasts(forecasts), next(iter(forecasts.values()))
    leagues = listed(filter(None, first.get("competition", pd.Series()).dropna().unique()), 6)
    splits = [by for by in ("competition", "season") if by in first and first[by].nunique() > 1]
    write_page(
        "backtest.html",
        path,
        title or (f"Backtest: {leagues}" if leagues else "Backtest"),
        notices,
        forecasts=forecasts,
        first=first,
        leagues=leagues,
        models=listed(name for name in forecasts if name != "model"),
        converged=all(table.attrs.get("converged", True) for table in forecasts.values()),
        scores=scores,
        means=_rules_written(scores, "", ".4f"),
        gaps=_rules_written(scores[scores["against"] != ""], "_gap", "+.4f"),
        markets=_markets_written(score_markets(forecasts)),
        splits={
            by: _markets_written(score_markets(forecasts, by).sort_values(by, kind="stable"))
            for by in splits
        },
        record=betting_record(forecasts, prices),
        prices=prices,
        bookmaker=BOOKMAKER,
        **BETTING,
    )


def _rules_written(scores: pd.DataFrame, suffix: str, style: str) -> pd.DataFrame:
    texts = {
        rule: with_errors(scores[rule + suffix], scores[f"{rule}{suffix}_se"], style)
        for rule in RULES
    }
    return scores.assign(**texts)


def _markets_written(scores: pd.DataFrame) -> pd.DataFrame:
    gaps = with_errors(scores["gap"], scores["gap_se"], "+.4f")
    unnamed = ["forecaster"] if scores["forecaster"].nunique() == 1 else []
    return scores.assign(gap=gaps).drop(columns=["gap_se", *unnamed])


def write_comparison_report(
    comparison: pd.DataFrame, path: Target, *, title: str | None = None, notices: Iterable[str] = ()
) -> None:
    """Write the table and the verdict that `compare` gave."""
    write_page("comparison.html", path, title or "Model comparison", notices, comparison=comparison)
