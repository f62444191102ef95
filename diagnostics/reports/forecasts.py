"""The report of a forecast."""

from collections.abc import Iterable, Sequence

import pandas as pd

from sportsbayes.data_io.errors import listed
from sportsbayes.models import GoalsFit

from ..checks.diagnosis import Diagnosis
from .betting import BETTING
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
    edges: tuple[pd.DataFrame, pd.DataFrame] | None = None,
    title: str | None = None,
    notices: Iterable[str] = (),
    cores: int | None = 1,
) -> Diagnosis:
    """Write what `fit.predict`, `simulate_season` (for one league or several),
    `simulate_tournament` and `workflows.edges` gave, with the ratings and checks behind it.

    Returns the fit's diagnosis. `cores` is as in `write_report`.
    """
    seasons = [season] if isinstance(season, pd.DataFrame) else list(season or [])
    cups = [] if tournament is None else [tournament]
    titles = [table.attrs["title"] for table in (*cups, *seasons) if table.attrs["title"]]
    content = {
        "forecast": pd.DataFrame() if forecast is None else forecast,
        "seasons": [still_possible(table) for table in seasons],
        "cups": [still_possible(table) for table in cups],
        "edges": edges and (best_of_each_market(edges[0]), edges[1]),
        "percent": percent,
        "cores": cores,
    }
    title = title or listed(titles, 3) or "Forecast"
    return write_fit_page("forecast.html", fit, path, title, notices, **content | BETTING)


def best_of_each_market(bets: pd.DataFrame) -> pd.DataFrame:
    """Of `edges`' bets, the one with the largest edge in each market of each fixture."""
    markets = bets.groupby(["date", "home", "away", "market"], dropna=False)
    return bets.loc[markets["edge"].idxmax()].sort_index()
