"""Pictures of a whole putting fit: distance, calibration and strokes gained."""

import itertools
import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from sportsbayes.models import PuttingFit
from sportsbayes.models.interval import INTERVAL
from sportsbayes.models.putting.results.totals import HOLES_A_ROUND

from ..families.putting import Putting, band_name
from .style import BLUE, GREY, RED, SERIES, canvas, interval_plot, literal, panel, styled

_STATISTICS = {"putts": "total putts", "sg_distance": "SG, distance", "sg_spatial": "SG, spatial"}
_MOST_POINTS = 2000
_MOST_TRENDS = 12


@styled
def plot_leaderboard(
    fit: PuttingFit, top: int | None = 30, *, baseline: Any = None, adjust: str | None = None
) -> Figure:
    """The `top` players' strokes gained, with intervals that include luck."""
    table = Putting(fit, baseline, adjust).leaders[:top]
    gained, label = table["sg_spatial"], f"strokes gained, with {INTERVAL:.0%} interval"
    return interval_plot(table["player"], gained, table["lower"], table["upper"], label)


@styled
def plot_trends(fit: PuttingFit, *, baseline: Any = None, adjust: str | None = None) -> Figure:
    """Strokes gained a round on each date, with the shrunk trend, for the 12 who changed most."""
    trends = fit.trend(baseline, adjust)
    trends = trends.loc[sorted(trends["change"].abs().nlargest(_MOST_TRENDS).index)]
    holes = fit.strokes_gained("hole", baseline, adjust).assign(date=fit.data["date"]).dropna()
    columns = min(2, len(trends))
    rows = math.ceil(len(trends) / columns)
    figure = canvas(0.8 + 1.15 * rows)
    panels = figure.subplots(rows, columns, sharex=True, sharey=True, squeeze=False).ravel()
    for axes, trend in zip(panels, trends.itertuples(), strict=False):
        own = holes[holes["player_id"] == trend.player_id]
        by_date = HOLES_A_ROUND * own.groupby("date")["sg_spatial"].mean()
        ends = pd.Series([trend.first, trend.last])
        along = (ends - own["date"].mean()) / (trend.last - trend.first)
        line = HOLES_A_ROUND * own["sg_spatial"].mean() + trend.change * along
        colour = BLUE if trend.lower > 0 else RED if trend.upper < 0 else GREY
        axes.axhline(0, color=GREY, linewidth=0.5)
        axes.plot(by_date.index, by_date, "o", markersize=2.5, color=GREY, alpha=0.6)
        axes.plot(ends, line, color=colour, linewidth=2)
        axes.set_title(literal(trend.player), size=9)
    panels[0].xaxis.set_major_locator(locator := AutoDateLocator(minticks=1, maxticks=4))
    panels[0].xaxis.set_major_formatter(ConciseDateFormatter(locator, show_offset=False))
    for axes in panels[len(trends) :]:
        axes.set_visible(False)
    figure.supylabel("strokes gained a round", size=9)
    return figure


@styled
def plot_curve(fit: PuttingFit) -> Figure:
    """The function g of distance with its knots, above the expected putts that it implies."""
    knots, longest = np.array(fit.spec.curve.feet), max(20.0, np.quantile(fit.design.feet, 0.99))
    curve = fit.curve(np.union1d(np.geomspace(1, longest, 60), knots[knots < longest]))
    figure = canvas(4.0)
    above, below = figure.subplots(2, sharex=True)
    for axes, name, prefix in ((above, "g", "g_"), (below, "expected_putts", "")):
        band = curve[f"{prefix}lower"], curve[f"{prefix}upper"]
        axes.fill_between(curve["feet"], *band, color=BLUE, alpha=0.2, linewidth=0)
        axes.plot(curve["feet"], curve[name], color=BLUE)
        axes.grid()
        axes.locator_params(nbins=5)
    at_knots = curve[curve["feet"].isin(knots)]
    above.scatter(at_knots["feet"], at_knots["g"], s=14, color=BLUE)
    above.set(title="The distance curve", ylabel="g, the log rate")
    below.set(xlabel="feet from the hole", ylabel="expected putts", xlim=(0, longest))
    return figure


@styled
def plot_putt_rates(fit: PuttingFit) -> Figure:
    """Observed against predicted rates of each number of putts, by band of distance."""
    rates = Putting(fit).putt_rates
    figure, axes = panel(4.0, xlabel="feet from the hole", ylim=(-0.03, 1.03))
    colours = itertools.cycle([BLUE, GREY, RED, *SERIES[4:]])
    for (putts, rows), colour in zip(rates.groupby("putts"), colours, strict=False):
        at, predicted, spread = np.arange(len(rows)), rows["predicted"], 2 * rows["error"]
        beside = at + 0.4 * ((putts - 1) / (fit.spec.max_putts - 1) - 0.5)
        axes.vlines(beside, predicted - spread, predicted + spread, colour, alpha=0.25, lw=4)
        axes.plot(beside, predicted, color=colour, linewidth=1.2)
        name = f"{putts}{'+' if putts == fit.spec.max_putts else ''} putt{'s' * (putts != 1)}"
        axes.scatter(beside, rows["observed"], s=18, color=colour, label=name, zorder=3)
    axes.set_xticks(at, list(map(band_name, rows["from"], rows["to"])), size=7.5)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="y")
    axes.set_title("Observed (dots) against predicted (lines)")
    figure.legend(loc="outside lower center", ncols=4)
    return figure


@styled
def plot_statistics(fit: PuttingFit, *, baseline: Any = None, adjust: str | None = None) -> Figure:
    """Total putts and the two kinds of strokes gained in pairs, a dot for each player's round."""
    rounds = fit.strokes_gained("round", baseline, adjust)[list(_STATISTICS)]
    correlations = rounds.corr()
    shown = rounds.sample(min(len(rounds), _MOST_POINTS), random_state=0)
    figure, names = canvas(4.0), list(_STATISTICS)
    cells = figure.add_gridspec(2, 2)
    for column, row in itertools.combinations(range(len(names)), 2):
        x, y = names[column], names[row]
        axes = figure.add_subplot(cells[row - 1, column])
        axes.plot(shown[x], shown[y], "o", markersize=3, alpha=0.5, markeredgewidth=0)
        axes.set(xlabel=_STATISTICS[x], ylabel=_STATISTICS[y])
        axes.locator_params(nbins=4)
        if np.isfinite(correlation := correlations.loc[x, y]):
            axes.set_title(f"r = {correlation:.3f}", color=GREY, size=9)
    return figure
