"""Pictures of tables: a simulated season, a backtest and a comparison."""

import textwrap

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, PowerNorm
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from sportsbayes.data_io.errors import InputError

from ..scoring import BOOKMAKER, Forecasts, calibration
from .style import (
    BLUE,
    GREY,
    INK,
    Look,
    interval_plot,
    legend_below,
    literal,
    name_rows,
    panel,
    rule_between,
    styled,
)

_CHANCE = LinearSegmentedColormap.from_list("chance", ["white", BLUE, "#12335a"])
_MOST_NUMBERED_PLACES = 24
_LEAST_NUMBERED_CHANCE = 0.045
_MOST_TEAMS = 64
_LEAST_FORECASTS = 5


@styled
def plot_season(season: pd.DataFrame) -> Figure:
    """The heat map of each team's chance of each final position, from `simulate_season`."""
    chances = season.filter(regex=r"^position_\d+$").to_numpy()
    teams, places = chances.shape
    figure, axes = panel(0.75 + 0.19 * teams)
    numbered = _LEAST_NUMBERED_CHANCE if places <= _MOST_NUMBERED_PLACES else np.inf
    _heat_map(axes, chances, numbered, min(8.5, 135 / places))
    rule_between(axes, season["division"])
    name_rows(axes, season["team"])
    within = " in the division" if season["division"].nunique() > 1 else ""
    axes.set_xlabel(f"chance (%) of each final position{within}")
    axes.set_xticks(np.arange(1, places + 1, 1 + places // 25))
    axes.tick_params(labelsize=8.5 if places < 16 else 7)
    return figure


@styled
def plot_tournament(tournament: pd.DataFrame) -> Figure:
    """Each team's chance of reaching each round, from `simulate_tournament`."""
    columns = tournament.filter(regex="^p_").dropna(axis=1)
    rounds = [tournament.attrs.get("rounds", {}).get(name, name[2:]) for name in columns]
    chances, teams = columns.to_numpy()[:_MOST_TEAMS], tournament["team"][:_MOST_TEAMS]
    figure, axes = panel(0.75 + 0.19 * len(teams))
    _heat_map(axes, chances, 0.0051, 8.5)
    name_rows(axes, teams)
    names = [textwrap.fill(literal(name), 9, break_long_words=False) for name in rounds]
    axes.set_xticks(np.arange(1, len(rounds) + 1), names, size=7.5)
    axes.set_xlabel("chance (%) of reaching each round")
    return figure


def _heat_map(axes: Axes, chances: np.ndarray, least_numbered: float, size: float) -> None:
    """Rows from 0 and columns from 1, with the larger chances in percent."""
    rows, columns = chances.shape
    edges = np.arange(columns + 1) + 0.5, np.arange(rows + 1) - 0.5
    cells = np.ma.masked_less(chances, 0.0005)
    look: Look = {"cmap": _CHANCE, "norm": PowerNorm(0.75, 0, 1), "rasterized": chances.size > 2000}
    axes.pcolor(*edges, cells, **look)
    for row, column in np.argwhere(chances >= least_numbered):
        chance = chances[row, column]
        colour = "white" if chance > 0.2 else INK
        text: Look = {"ha": "center", "va": "center", "size": size, "in_layout": False}
        number = ">99" if 0.995 <= chance < 1 else f"{100 * chance:.0f}"
        axes.text(column + 1, row, number, color=colour, **text)
    axes.set_xlim(0.5, columns + 0.5)
    axes.tick_params(length=0)
    axes.xaxis.tick_top()
    axes.xaxis.set_label_position("top")
    axes.spines[:].set_visible(False)


@styled
def plot_calibration(forecasts: Forecasts, outcome: str | None = None) -> Figure:
    """How often outcomes happened against the chance they were given, in one backtest or several.

    `outcome` is "home", "draw" or "away"; by default all three are pooled. Bars are two standard
    errors, and bands with very few forecasts are left out.
    """
    table = calibration(forecasts)
    if outcome not in (None, *table["outcome"]):
        raise InputError(f"outcome must be 'home', 'draw', 'away' or None, not {outcome!r}.")
    table = table if outcome is None else table[table["outcome"] == outcome]
    title = "All outcomes" if outcome is None else {"draw": "Draws"}.get(outcome, f"{outcome} wins")
    figure, axes = panel(4.4, xlabel="forecast chance", ylabel="how often it happened")
    axes.set(title=title.capitalize(), xlim=(0, 1), ylim=(-0.02, 1.02))
    axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.7, linestyle="--")
    for name, rows in table.groupby("forecaster"):
        bands = _pooled(rows)
        look: Look = (
            {"color": GREY, "marker": "s", "zorder": 1} if name == BOOKMAKER else {"marker": "o"}
        )
        points = bands["forecast"], bands["observed"], 2 * bands["se"]
        axes.errorbar(*points, label=f" {literal(name)}", ls="", ms=4.5, lw=1, **look)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    axes.grid()
    legend_below(figure, axes)
    return figure


def _pooled(rows: pd.DataFrame) -> pd.DataFrame:
    """One forecaster's bands of chance, whatever their outcomes."""
    totals = rows[["forecast", "observed"]].mul(rows["count"], axis=0)
    totals = totals.assign(count=rows["count"], variance=(rows["se"] * rows["count"]) ** 2)
    sums = totals.groupby((10 * rows["forecast"]).astype(int).clip(upper=9)).sum()
    sums = sums[sums["count"] >= min(_LEAST_FORECASTS, sums["count"].max())]
    return sums.assign(se=np.sqrt(sums["variance"])).div(sums["count"], axis=0)


@styled
def plot_comparison(comparison: pd.DataFrame) -> Figure:
    """Each model's gap to the best in a table from `compare`, with two standard errors."""
    gap, spread = comparison["elpd_diff"], 2 * comparison["dse"]
    label = "log score, less the best model's"
    return interval_plot(comparison.index, gap, gap - spread, gap + spread, label)
