"""The thesis's pictures of a green. A `green` is a label from `fit.design.greens`, as "R4 H1"."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PatchCollection
from matplotlib.colors import CenteredNorm, LinearSegmentedColormap, TwoSlopeNorm
from matplotlib.figure import Figure
from matplotlib.patches import Wedge
from matplotlib.ticker import MaxNLocator

from sportsbayes.models import PuttingFit

from ..posterior import thinned
from .green_maps import GreenMap
from .style import BLUE, GREY, INK, RED, Look, legend_below, literal, panel, styled

_EASY_TO_HARD = LinearSegmentedColormap.from_list("easy to hard", [BLUE, "#ecebe6", RED])
# Betas smaller than this look pale, so that the colours do not dramatise nothing.
_NOTABLE_BETA = 0.1
_MARKS = (("1 putt", "o", BLUE), ("2 putts", "s", GREY), ("3 or more", "^", RED))
_MOST_GREENS, _GREENS_ABREAST = 72, 9
_MAP_DRAWS = 400


@styled
def plot_green(fit: PuttingFit, green: str | None = None) -> Figure:
    """Where each first putt began, and how many putts it took."""
    chart = GreenMap.of(fit, green)
    putts, (figure, axes) = chart.putts, chart.panel("Putts taken on")
    for count, (label, marker, colour) in enumerate(_MARKS, start=1):
        spots = putts[putts["putts"].clip(upper=len(_MARKS)) == count]
        look: Look = {"edgecolors": "white", "linewidths": 0.4, "color": colour, "marker": marker}
        axes.scatter(spots["x"], spots["y"], s=26, label=label, **look)
    chart.draw_terrain(axes)
    legend_below(figure, axes)
    return figure


@styled
def plot_slices(fit: PuttingFit, green: str | None = None) -> Figure:
    """The green's slices, each numbered and coloured by its beta: red is harder."""
    chart = GreenMap.of(fit, green)
    putts, betas = chart.putts, _betas_on(fit, chart.label)
    figure, axes = chart.panel("Slices of")
    # Each slice is painted as far as its longest putt.
    turned = (np.degrees(np.angle(chart.balls)) - betas[["start"]].to_numpy()) % 360
    inside = turned < (betas["end"] - betas["start"]).to_numpy()[:, None]
    radii = 1.03 * (inside * np.abs(chart.balls)).max(axis=1)
    colours = _draw_slices(axes, betas, np.zeros((len(betas), 2)), radii)
    axes.scatter(putts["x"], putts["y"], s=5, color=INK, alpha=0.5, linewidths=0)
    for number, angle, radius in zip(betas["slice"], _middles(betas), radii, strict=True):
        at = np.clip(0.8 * radius, 0.2 * chart.reach, None) * np.exp(1j * angle)
        size = min(11, 300 / len(betas))
        axes.text(at.real, at.imag, number, ha="center", va="center", size=size)
    chart.draw_terrain(axes)
    figure.colorbar(colours, ax=axes, shrink=0.7, label="beta (red is harder)")
    return figure


@styled
def plot_betas(fit: PuttingFit, green: str | None = None) -> Figure:
    """The posterior of each slice's beta: red if its mean is positive (harder), and else blue."""
    green = GreenMap.of(fit, green).label
    betas = _betas_on(fit, green)
    draws = fit.draws("beta")[:, fit.design.greens.index.get_loc(green), : len(betas)]
    figure, axes = panel(4.0, xlabel="slice", ylabel="beta: a putt plays 1 + beta times its length")
    axes.set_title(f"Betas on {literal(green, 36)}")
    axes.axhline(0, color=GREY, linewidth=0.7)
    colours = np.where(betas["beta"] > 0, RED, BLUE).tolist()
    span = tuple(np.quantile(draws, [0.002, 0.998]))
    for number, values, colour in zip(betas["slice"], draws.T, colours, strict=True):
        counts, edges = np.histogram(values, 30, span)
        ends = number + 0.75 * counts / counts.max(initial=1)
        look: Look = {"fill": True, "color": colour, "alpha": 0.35}
        axes.stairs(ends, edges, baseline=number, orientation="horizontal", **look)
    axes.vlines(betas["slice"], betas["lower"], betas["upper"], colors=colours, linewidth=2)
    axes.scatter(betas["slice"], betas["beta"], c=colours, s=24, zorder=3)
    axes.set_xlim(0.6, len(betas) + 1)
    axes.set_xticks(betas["slice"][:: 1 + len(betas) // 17])
    return figure


@styled
def plot_expected_putts(fit: PuttingFit, green: str | None = None) -> Figure:
    """The map of an average player's expected putts, painted only near where balls lay."""
    chart = GreenMap.of(fit, green)
    putts, (figure, axes) = chart.putts, chart.panel("Expected putts on")
    angle, share = np.meshgrid(np.radians(np.arange(1, 362, 4.0)), np.linspace(0, 1, 24) ** 1.5)
    places = (0.5 + (chart.reach - 0.5) * share) * np.exp(1j * angle)
    painted, expected = chart.is_near_a_ball(places), np.full(places.shape, np.nan)
    predicted = thinned(fit, _MAP_DRAWS).predict(chart.spots(places[painted]))
    expected[painted] = predicted["expected_putts"]
    levels = MaxNLocator(14, steps=[1, 2, 5, 10]).tick_values(1, np.nanmax(expected))
    two_putts = TwoSlopeNorm(2, vmin=1, vmax=max(2.4, levels[-1]))
    bands = axes.contourf(
        places.real, places.imag, expected, levels, cmap=_EASY_TO_HARD, norm=two_putts
    )
    chart.draw_terrain(axes)
    axes.scatter(putts["x"], putts["y"], s=7, color="white", edgecolors=INK, linewidths=0.4)
    figure.colorbar(bands, ax=axes, shrink=0.7, label="expected putts")
    return figure


@styled
def plot_directions(fit: PuttingFit) -> Figure:
    """Every green's slices at a glance, up to 72: past that, the greens whose betas differ most."""
    betas = fit.betas()
    kept = betas.groupby("green", sort=False)["beta"].std(ddof=0).nlargest(_MOST_GREENS).index
    betas = betas[betas["green"].isin(kept)]
    position, greens = pd.factorize(betas["green"])
    # Labels that name a tournament need more room than a round and a hole do.
    abreast = min(len(greens), _GREENS_ABREAST if greens.str.len().max() <= 7 else 4)
    rows, columns = np.divmod(np.arange(len(greens)), abreast)
    spacing, depth = _GREENS_ABREAST / abreast, rows.max() + 1
    centres = np.column_stack([spacing * (columns + 0.5), -1.25 * rows])
    figure, axes = panel(0.75 + 0.62 * depth, aspect="equal")
    colours = _draw_slices(axes, betas, centres[position], np.full(len(betas), 0.42))
    for (x, y), green in zip(centres, greens, strict=True):
        axes.text(x, y - 0.48, literal(green, 20), ha="center", va="top", size=7.5, in_layout=False)
    axes.set(xlim=(0, _GREENS_ABREAST), ylim=(0.45 - 1.25 * depth, 0.45))
    axes.set_axis_off()
    look: Look = {"location": "bottom", "shrink": 0.6, "aspect": 30, "pad": 0.02, "fraction": 0.3}
    figure.colorbar(colours, ax=axes, label="beta (red is harder)", **look)
    return figure


def _betas_on(fit: PuttingFit, green: str) -> pd.DataFrame:
    betas = fit.betas()
    return betas[betas["green"] == green]


def _middles(betas: pd.DataFrame) -> np.ndarray:
    return np.radians((betas["start"] + betas["end"]) / 2)


def _draw_slices(
    axes: Axes, betas: pd.DataFrame, centres: np.ndarray, radii: np.ndarray
) -> ScalarMappable:
    edges = betas[["start", "end"]].to_numpy()
    wedges = PatchCollection(
        [
            Wedge(centre, radius, start, end)
            for centre, radius, (start, end) in zip(centres, radii, edges, strict=True)
        ],
        cmap=_EASY_TO_HARD,
        norm=CenteredNorm(halfrange=max(_NOTABLE_BETA, 1.2 * betas["beta"].abs().max())),
        edgecolor="#c3cad2",
        linewidth=0.4,
    )
    wedges.set_array(betas["beta"])
    axes.add_collection(wedges, autolim=False)
    return wedges
