"""What `forecast` prints."""

from __future__ import annotations

import shutil
import sys
import textwrap
from typing import TYPE_CHECKING

from sportsbayes.data_io.errors import counted

from ..terminal import printable, say, show, show_table
from .backtesting import show_record

if TYPE_CHECKING:
    import pandas as pd

_MOST_ROWS = 200
_MOST_FIXTURES = 20
_MOST_BETS = 30
_SHORT = {
    "position": "#",
    "played": "P",
    "difference": "GD",
    "points": "pts",
    "expected_points": "mean",
}
_RESULTS = {"p_home": "home win", "p_draw": "draw", "p_away": "away win"}
_ENDINGS = {
    "p_home_win": "home win",
    "p_away_win": "away win",
    "p_home_regulation": "home in regulation",
    "p_away_regulation": "away in regulation",
}


def show_forecast(forecast: pd.DataFrame) -> None:
    if "assumed" in forecast:
        return say("No fixtures are listed, so forecast.csv has the pairings left, with no dates.")
    if forecast.empty:
        return say("No match is listed to forecast. Give some with --fixtures FILE.")
    decided = "p_home_win" in forecast and forecast["p_home_win"].notna().all()
    table, chances = _in_percent(forecast, _ENDINGS if decided else _RESULTS)
    means = forecast["home_mean"].map("{:.1f}".format) + forecast["away_mean"].map("-{:.1f}".format)
    formats = {"date": "%Y-%m-%d", "home": "", "away": "", **chances, "mean": "s"}
    return show_table("Forecasts", table.assign(mean=means), formats, _MOST_FIXTURES)


def show_edges(bets: pd.DataFrame, record: pd.DataFrame) -> None:
    from sportsbayes.diagnostics.reports.forecasts import best_of_each_market

    names = {"probability": "ours", "market_probability": "theirs"}
    formats = {"home": "", "away": "", "market": "", "line": "g", "selection": "", "odds": ".2f"}
    formats |= {"ours": ".1%", "theirs": ".1%", "edge": "+.1%", "stake": ".1%"}
    title = "Beside the market: the best selection of each, with their margin taken out"
    show_table(title, best_of_each_market(bets).rename(columns=names), formats, _MOST_BETS)
    show_record(record)
    if not record["trust"].any():
        show("The record does not show that these edges are real, so no stake is advised.")
        show()


def show_season(season: pd.DataFrame) -> None:
    about = season.attrs
    left = about["remaining"]
    table, chances = _in_percent(season, about["zones"])
    table = table.rename(columns=_SHORT)
    formats = {"#": "d", "team": "", "P": "d", "GD": "+d", "pts": "g"}
    formats |= {"mean": ".1f", "lower": "g", "upper": "g"} if left else {}
    formats = _fitted(table, formats | chances, ["lower", "upper"], ["mean"], ["P"])
    kind = "as it stands" if left is None else "forecast" if left else "final table"
    for division, rows in table.groupby("division", sort=False):
        title = ", ".join(filter(None, [about["title"], division]))
        show_table(f"{title}: {kind}".strip(": "), rows, formats, _MOST_ROWS)
    if left:
        show(
            f"Played out {about['simulations']:,} times: {counted(left, 'fixture')}, "
            f"{about['assumed']:,} of them assumed."
        )
    show(about["rules"])
    show()


def show_tournament(tournament: pd.DataFrame) -> None:
    about = tournament.attrs
    table, chances = _in_percent(tournament, about["rounds"])
    title = f"{about['title'] or 'Tournament'}: the chance of reaching each round"
    formats = _fitted(table, {"team": "", "group": "", **chances}, ["group"])
    show_table(title, table, formats, _MOST_ROWS)
    show(f"It was played out {about['simulations']:,} times. {about['rules']}")
    show()


def _in_percent(
    table: pd.DataFrame, headings: dict[str, str]
) -> tuple[pd.DataFrame, dict[str, str]]:
    """`table` with some chances as text under their `headings`, and the formats of those."""
    from sportsbayes.diagnostics.reports.tables import percent, still_possible

    table = still_possible(table)
    texts = {_narrow(heading): table[name].map(percent) for name, heading in headings.items()}
    return table.assign(**texts), dict.fromkeys(texts, "s")


def _fitted(table: pd.DataFrame, formats: dict[str, str], *spare: list[str]) -> dict[str, str]:
    """`formats`, less as many sets of `spare` columns as a narrow terminal has no room for."""

    def width(name: str) -> int:
        cells = (format(cell, formats[name]) for cell in table[name].dropna())
        return 2 + max(map(len, [*name.splitlines(), *cells]))

    room = shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize
    for names in spare:
        if sum(width(name) for name in formats if name in table) > room:
            formats = {name: style for name, style in formats.items() if name not in names}
    return formats


def _narrow(heading: str) -> str:
    """A heading, which may be the user's text, in short lines on a terminal."""
    from rich.markup import escape

    heading = escape(printable(heading.lower()))
    return textwrap.fill(heading, 8, break_long_words=False) if sys.stdout.isatty() else heading
