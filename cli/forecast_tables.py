"""What `forecast` prints."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .terminal import show, show_table

if TYPE_CHECKING:
    import pandas as pd

_MOST_ROWS = 200
_MOST_FIXTURES = 20


def show_forecast(forecast: pd.DataFrame) -> None:
    chances = dict.fromkeys(["p_home", "p_draw", "p_away"], ".0%")
    means = forecast["home_mean"].map("{:.1f}".format) + forecast["away_mean"].map("-{:.1f}".format)
    formats = {"date": "%Y-%m-%d", "home": "", "away": "", **chances, "mean": "s"}
    show_table("Forecasts", forecast.assign(mean=means), formats, _MOST_FIXTURES)


def show_season(season: pd.DataFrame) -> None:
    about = season.attrs
    names = {"expected_points": "expected", "p_title": "title", "p_relegation": "down"}
    names["p_top"] = top = f"top {about['top']}"
    formats = {"team": "", "played": "d", "points": "g", "expected": ".1f"}
    formats |= {"lower": "g", "upper": "g", "title": ".0%", top: ".0%"}
    formats |= {"down": ".0%"} if about["relegated"] else {}
    for division, rows in season.rename(columns=names).groupby("division", sort=False):
        title = f"Final table: {division or about['competition']} {rows['season'].iloc[0]}"
        show_table(" ".join(title.split()).strip(":"), rows, formats, _MOST_ROWS)
    if about["remaining"]:
        show(
            f"{about['remaining']:,} fixtures ({about['assumed']:,} of them assumed) were played "
            f"out {about['simulations']:,} times."
        )
