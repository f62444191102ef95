"""The pages that score models against each other: backtests and comparisons."""

from collections.abc import Iterable

import pandas as pd

from ..plots import forecasts as plots
from ..scoring import BOOKMAKER, RULES, Forecasts, match_scores, score_forecasts
from .page import Target, write_page


def write_backtest_report(
    forecasts: Forecasts, path: Target, *, title: str | None = None, notices: Iterable[str] = ()
) -> None:
    """Write the scores and calibration of a backtest, or of several given by name."""
    scores = score_forecasts(forecasts)
    first = forecasts if isinstance(forecasts, pd.DataFrame) else next(iter(forecasts.values()))
    write_page(
        "backtest.html",
        path,
        title or "Backtest",
        notices,
        forecasts=forecasts,
        first=first,
        scores=scores,
        means=_with_errors(scores, "", ".4f"),
        gaps=_with_errors(scores[scores["against"] != ""], "_gap", "+.4f"),
        periods=_by_period(first),
        bookmaker=BOOKMAKER,
        plots=plots,
    )


def _with_errors(scores: pd.DataFrame, suffix: str, style: str) -> pd.DataFrame:
    def written(value: float, error: float) -> str:
        return f"{value:{style}}" + ("" if pd.isna(error) else f"\N{NBSP}±\N{NBSP}{error:.4f}")

    texts = {
        rule: list(map(written, scores[rule + suffix], scores[f"{rule}{suffix}_se"]))
        for rule in RULES
    }
    return scores.assign(**texts)


def _by_period(forecasts: pd.DataFrame) -> pd.DataFrame:
    years = pd.to_datetime(forecasts["date"]).dt.strftime("%Y").rename("year")
    periods = match_scores(forecasts).groupby(forecasts.get("season", years))
    return periods.size().to_frame("matches").join(periods.mean()).reset_index()


def write_comparison_report(
    comparison: pd.DataFrame, path: Target, *, title: str | None = None, notices: Iterable[str] = ()
) -> None:
    """Write the table and the verdict that `compare` gave."""
    content = {"comparison": comparison, "plots": plots}
    write_page("comparison.html", path, title or "Model comparison", notices, **content)
