"""The report of a forecast."""

from collections.abc import Iterable

import pandas as pd

from sportsbayes.models import GoalsFit

from ..checks.diagnosis import Diagnosis
from .fits import team_sections, title_of, write_fit_page
from .page import Target


def write_forecast_report(
    fit: GoalsFit,
    path: Target,
    *,
    forecast: pd.DataFrame | None = None,
    season: pd.DataFrame | None = None,
    title: str | None = None,
    notices: Iterable[str] = (),
) -> Diagnosis:
    """Write `forecast`, from `fit.predict`, and `season`, from `fit.simulate_season`, with the
    ratings and the checks behind them. Returns the fit's diagnosis."""
    given = {"forecast": forecast, "season": season}
    tables = {name: pd.DataFrame() if table is None else table for name, table in given.items()}
    title = title or title_of("Forecast", fit.data, "competition")
    return write_fit_page(
        "forecast.html", fit, path, title, notices, **tables, **team_sections(fit)
    )
