"""The report of a forecast."""

from collections.abc import Iterable, Sequence

import pandas as pd

from sportsbayes.data_io.errors import listed
from sportsbayes.models import GoalsFit

from ..checks.diagnosis import Diagnosis
from .fits import write_fit_page
from .page import Target
from .tables import percent, still_possible


def write_forecast_report(
    fit: GoalsFit,
    path: Target,
    *,
    forecast: pd.DataFrame | None = None,
    season: pd.DataFrame | Sequence[pd.DataFrame] | None = None,
    tournament: pd.DataFrame | None = None,
    title: str | None = None,
    notices: Iterable[str] = (),
) -> Diagnosis:
    """Write what `fit.predict`, `simulate_season` (for one league or several) and
    `simulate_tournament` gave, with the ratings and checks behind it. Returns the diagnosis."""
    seasons = [season] if isinstance(season, pd.DataFrame) else list(season or [])
    cups = [] if tournament is None else [tournament]
    titles = [table.attrs["title"] for table in (*cups, *seasons) if table.attrs["title"]]
    content = {
        "forecast": pd.DataFrame() if forecast is None else forecast,
        "seasons": [still_possible(table) for table in seasons],
        "cups": [still_possible(table) for table in cups],
        "percent": percent,
    }
    title = title or listed(titles, 3) or "Forecast"
    return write_fit_page("forecast.html", fit, path, title, notices, **content)
