"""The names of results, and what a fit leaves in its output folder."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sportsbayes import data_io, diagnostics

if TYPE_CHECKING:
    import pandas as pd

    from sportsbayes.diagnostics import Diagnosis
    from sportsbayes.models import Spec

FIT = "fit.nc"
REPORT = "report.html"
STROKES_GAINED = "strokes_gained.csv"
RATINGS = "ratings.csv"
FORECAST = "forecast.csv"
SEASON = "season.csv"
MARKETS = "markets.csv"
BACKTEST = "backtest.csv"
OUTPUTS = (FIT, STROKES_GAINED, RATINGS, FORECAST, SEASON, MARKETS, BACKTEST, REPORT)

REPORT_BYTES = 2_000_000
_USUAL_DRAWS = 500


def expected_bytes(spec: Spec, table: pd.DataFrame, draws: int | None, chains: int) -> int:
    """Roughly the disk that a fit of `table` and its report need."""
    if "putts" in table:
        numbers = len(table) if getattr(spec, "spatial", False) else 0
    else:
        numbers = 4 * table["team" if data_io.is_totals(table) else "home"].nunique()
    return REPORT_BYTES + 6 * (numbers + 50) * (draws or _USUAL_DRAWS) * chains


def write_results(
    fit: Any, folder: Path, notices: Sequence[str], title: str | None = None, **options: Any
) -> tuple[pd.DataFrame, Diagnosis]:
    """Write the fit, its main table and its report, and return the table and the verdict.

    `options` are `baseline` and `adjust` for putts, and those of the standings for goals.
    """
    if "putts" in fit.data:
        name, table = STROKES_GAINED, fit.strokes_gained(by="round", **options)
    else:
        name, table = RATINGS, fit.ratings()
    fit.save(folder / FIT)
    data_io.write_csv(table, folder / name)
    return table, diagnostics.write_report(
        fit, folder / REPORT, title=title, notices=notices, **options
    )
