"""Golfers' ratings, and forecasts of their tournaments."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

import matplotlib.dates
import pandas as pd
from matplotlib.figure import Figure

from sportsbayes.data_io.errors import InputError

from .style import BLUE, GREY, interval_plot, legend_below, literal, panel, styled

if TYPE_CHECKING:
    from sportsbayes.models import PlayerFit

_AXIS = "Strokes gained a round on the average player"


@styled
def plot_skill(fit: PlayerFit, most: int = 20) -> Figure:
    """The best players' present skill, with intervals."""
    best = fit.ratings()[:most]
    return interval_plot(best["player"], best["skill"], best["lower"], best["upper"], _AXIS)


@styled
def plot_skill_history(fit: PlayerFit, players: Iterable[str] | None = None) -> Figure:
    """The skill of `players` through time: by default, the best five."""
    if fit.data["date"].nunique() < 2:
        raise InputError("The events need two dates or more to show any change.")
    history = fit.history(fit.ratings()["player"][:5] if players is None else players)
    figure, axes = panel(ylabel="Strokes gained a round")
    for player, rows in sorted(history.groupby("player"), key=lambda p: -p[1]["skill"].iloc[-1]):
        (line,) = axes.plot(
            rows["date"], rows["skill"], ".-", markersize=3, label=f" {literal(player)}"
        )
        band = rows["date"], rows["lower"], rows["upper"]
        axes.fill_between(*band, color=line.get_color(), alpha=0.07, linewidth=0)
    ticks = matplotlib.dates.AutoDateLocator(maxticks=7)
    axes.xaxis.set(
        major_locator=ticks, major_formatter=matplotlib.dates.ConciseDateFormatter(ticks)
    )
    axes.grid(axis="y")
    legend_below(figure, axes)
    return figure


@styled
def plot_chance_bands(bands: pd.DataFrame) -> Figure:
    """How often each band of top-ten chances came true, from `tournament_calibration`."""
    figure, axes = panel(
        xlabel="Forecast chance of the top ten", ylabel="Share that finished there"
    )
    most = 1.1 * max(bands["forecast"].max(), bands["upper"].max())
    axes.plot([0, most], [0, most], color=GREY, linewidth=0.7)
    axes.vlines(bands["forecast"], bands["lower"], bands["upper"], color=BLUE, alpha=0.45, lw=2.2)
    axes.scatter(bands["forecast"], bands["observed"], color=BLUE, s=18, zorder=3)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(lambda share, _: f"{share:.0%}")
    return figure
