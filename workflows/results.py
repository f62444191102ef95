"""The names of results, and what a fit leaves in its output folder."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sportsbayes import data_io, diagnostics, models

if TYPE_CHECKING:
    import pandas as pd

    from sportsbayes.diagnostics import Diagnosis
    from sportsbayes.models import Fit, Spec

FIT = "fit.nc"
REPORT = "report.html"
STROKES_GAINED = "strokes_gained.csv"
RATINGS = "ratings.csv"
FORECAST = "forecast.csv"
SEASON = "season.csv"
TOURNAMENT = "tournament.csv"
MARKETS = "markets.csv"
EDGES = "edges.csv"
BACKTEST = "backtest.csv"
COMPARISON = "comparison.csv"
COMPARISON_PAGE = "comparison.html"
# A refit's own.
INDEX = "index.html"
MANIFEST = "manifest.json"
SEASON_GAINS = "season_strokes_gained.csv"
RECORD = "record.json"
ROUNDS = "rounds.parquet"
OUTPUTS = (
    *(FIT, REPORT, STROKES_GAINED, RATINGS, FORECAST, SEASON, TOURNAMENT, MARKETS, BACKTEST),
    *(EDGES, COMPARISON, COMPARISON_PAGE, INDEX, MANIFEST, SEASON_GAINS, RECORD, ROUNDS),
)

REPORT_BYTES = 2_000_000
_USUAL_DRAWS = 500


def expected_bytes(spec: Spec, table: pd.DataFrame, draws: int | None, chains: int) -> int:
    """Roughly the disk that a fit of `table` and its report need."""
    return REPORT_BYTES + 6 * (spec.numbers_kept(table) + 50) * (draws or _USUAL_DRAWS) * chains


def read_baseline(source: Any) -> Any:
    """A table of expected putts or a saved fit, read now so that it is known to be good."""
    if isinstance(source, str | PathLike) and Path(source).suffix == ".nc":
        return models.load(Path(source).expanduser())
    import pandas as pd

    # Asking whether it is a fit would import PyMC.
    is_table = isinstance(source, str | PathLike | list | pd.DataFrame)
    return data_io.read_baseline(source) if is_table else source


def main_table(fit: Fit, options: Mapping[str, Any]) -> pd.DataFrame:
    """The fit's main table, under those of a report's `options` that bear on it."""
    taken = inspect.signature(fit.main_table).parameters
    given = {name: options[name] for name in options.keys() & taken if options[name] is not None}
    return fit.main_table(**given)


def write_results(
    fit: Fit,
    folder: Path,
    notices: Sequence[str],
    options: Mapping[str, Any],
    report: bool = True,
    show: Callable[[pd.DataFrame], None] | None = None,
) -> tuple[pd.DataFrame, Diagnosis | None]:
    """Write the fit, its main table and its report, and return the table and the verdict.

    `options` are those of `write_report`. Without a `report` there is no verdict. `show` gets the
    table as soon as it is known.
    """
    table = main_table(fit, options)
    if show:
        show(table)
    fit.save(folder / FIT)
    data_io.write_csv(table, folder / f"{fit.table_name}.csv")
    if not report:
        return table, None
    return table, diagnostics.write_report(fit, folder / REPORT, notices=notices, **options)
