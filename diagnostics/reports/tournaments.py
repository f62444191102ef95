"""The report of a backtest of golf tournaments."""

from collections.abc import Iterable

import pandas as pd

from ..tournaments import score_tournaments, tournament_calibration
from .page import Target, write_page


def write_tournaments_report(
    forecasts: pd.DataFrame, path: Target, *, title: str | None = None, notices: Iterable[str] = ()
) -> None:
    """Write how well `backtest(PlayerRatings(), ...)` did, as one HTML file."""
    has_places = "position" in forecasts
    content = {
        "forecasts": forecasts,
        "scores": score_tournaments(forecasts),
        "bands": tournament_calibration(forecasts) if has_places else None,
    }
    write_page("tournaments.html", path, title or "Backtest of tournaments", notices, **content)
