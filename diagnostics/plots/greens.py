"""The thesis's pictures of a green. A `green` is a label from `fit.design.greens`, as "R4 H1"."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PatchCollection
from matplotlib.colors import CenteredNorm, LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Wedge
from matplotlib.ticker import MaxNLocator

from sportsbayes.data_io import GREEN as GREEN_KEYS
from sportsbayes.data_io.errors import InputError
from sportsbayes.models import PuttingFit

from ..families.putting import Putting
from ..posterior import thinned
from .style import BLUE, GOLD, GREEN, GREY, INK, RED, Look, legend_below, literal, panel, styled

# As in the thesis, blue is a positive beta (harder) and red a negative one.
_BY_SIGN = LinearSegmentedColormap.from_list("by sign", [RED, "#f4f4f2", BLUE])
# Betas smaller than this look pale, so that the colours do not dramatise nothing.
_NOTABLE_BETA = 0.1
_MARKS = (("1 putt", "o", GREEN), ("2 putts", "s", GOLD), ("3 or more", "^", RED))
_MOST_GREENS, _GREENS_ABREAST = 72, 9
_MAP_DRAWS = 400


@styled
def plot_green(fit: PuttingFit, green: str | None = None) -> Figure:
    """Where each first putt began, and how many putts it took."""
    green, putts = _putts_on(fit, green)
    figure, axes = _green_panel(f"Putts taken on {literal(green, 36)}", _reach(putts))
    for count, (label, marker, colour) in enumerate(_MARKS, start=1):
        spots = putts[putts["putts"].clip(upper=len(_MARKS)) == count]
        look: Look = {"edgecolors": "white", "linewidths": 0.4, "color": colour, "marker": marker}
        axes.scatter(spots["x"], spots["y"], s=26, label=label, **look)
    legend_below(figure, axes)
    return figure


@styled
def plot_slices(fit: PuttingFit, green: str | None = None) -> Figure:
    """The green's slices, each numbered and coloured by its beta: blue is harder."""
    green, putts = _putts_on(fit, green)
    betas, reach = _betas_on(fit, green), _reach(putts)
    figure, axes = _green_panel(f"Slices of {literal(green, 36)}", reach)
    colours = _draw_slices(axes, betas, np.zeros((len(betas), 2)), reach)
    axes.scatter(putts["x"], putts["y"], s=5, color=INK, alpha=0.5, linewidths=0)
    for number, angle in zip(betas["slice"], _middles(betas), strict=True):
        x, y = 0.88 * reach * np.cos(angle), 0.88 * reach * np.sin(angle)
        axes.text(x, y, number, ha="center", va="center", size=min(11, 300 / len(betas)))
    figure.colorbar(colours, ax=axes, shrink=0.7, label="beta (blue is harder)")
    return figure


@styled
def plot_betas(fit: PuttingFit, green: str | None = None) -> Figure:
    """The posterior of each slice's beta: blue if its mean is positive, and red if not."""
    green, _ = _putts_on(fit, green)
    betas = _betas_on(fit, green)
    draws = fit.draws("beta")[:, fit.design.greens.index.get_loc(green), : len(betas)]
    figure, axes = panel(4.0, xlabel="slice", ylabel="beta: a putt plays 1 + beta times its length")
    axes.set_title(f"Betas on {literal(green, 36)}")
    axes.axhline(0, color=GREY, linewidth=0.7)
    colours = np.where(betas["beta"] > 0, BLUE, RED).tolist()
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
    """The map of an average player's expected putts from each spot, with the first putts."""
    green, putts = _putts_on(fit, green)
    reach = _reach(putts)
    angle, feet = np.meshgrid(
        np.radians(np.arange(1, 362, 3.0)), 0.5 + (reach - 0.5) * np.linspace(0, 1, 16) ** 2
    )
    x, y = feet * np.cos(angle), feet * np.sin(angle)
    spots = pd.DataFrame({"x": x.ravel(), "y": y.ravel(), **putts.iloc[0][list(GREEN_KEYS)]})
    expected = thinned(fit, _MAP_DRAWS).predict(spots)["expected_putts"].to_numpy().reshape(x.shape)
    figure, axes = _green_panel(f"Expected putts on {literal(green, 36)}", reach)
    levels = MaxNLocator(14, steps=[1, 2, 5, 10]).tick_values(1, expected.max())
    bands = axes.contourf(x, y, expected, levels, cmap="YlGnBu")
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
    colours = _draw_slices(axes, betas, centres[position], 0.42)
    for (x, y), green in zip(centres, greens, strict=True):
        axes.text(x, y - 0.48, literal(green, 20), ha="center", va="top", size=7.5, in_layout=False)
    axes.set(xlim=(0, _GREENS_ABREAST), ylim=(0.45 - 1.25 * depth, 0.45))
    axes.set_axis_off()
    look: Look = {"location": "bottom", "shrink": 0.6, "aspect": 30, "pad": 0.02, "fraction": 0.3}
    figure.colorbar(colours, ax=axes, label="beta (blue is harder)", **look)
    return figure


def _putts_on(fit: PuttingFit, green: str | None) -> tuple[str, pd.DataFrame]:
    default, greens = Putting(fit).notable_green, fit.design.greens.index
    if green is not None and green not in greens:
        raise InputError(f"green must be a label such as {default!r}, not {green!r}.")
    label = default if green is None else green
    return label, fit.data[fit.design.green == greens.get_loc(label)]


def _betas_on(fit: PuttingFit, green: str) -> pd.DataFrame:
    betas = fit.betas()
    return betas[betas["green"] == green]


def _middles(betas: pd.DataFrame) -> np.ndarray:
    return np.radians((betas["start"] + betas["end"]) / 2)


def _reach(putts: pd.DataFrame) -> float:
    return max(10.0, 1.05 * np.hypot(putts["x"], putts["y"]).max())


def _green_panel(title: str, reach: float) -> tuple[Figure, Axes]:
    span = (-1.03 * reach, 1.03 * reach)
    figure, axes = panel(4.0, aspect="equal", xlim=span, ylim=span, xlabel="feet", ylabel="feet")
    axes.set_title(title)
    axes.plot(0, 0, "+", color=INK, markersize=7, zorder=4)
    axes.locator_params(nbins=5)
    return figure, axes


def _draw_slices(
    axes: Axes, betas: pd.DataFrame, centres: np.ndarray, radius: float
) -> ScalarMappable:
    wedges = PatchCollection(
        [
            Wedge(centre, radius, start, end)
            for centre, start, end in zip(centres, betas["start"], betas["end"], strict=True)
        ],
        cmap=_BY_SIGN,
        norm=CenteredNorm(halfrange=max(_NOTABLE_BETA, 1.2 * betas["beta"].abs().max())),
        edgecolor="#c3cad2",
        linewidth=0.4,
    )
    wedges.set_array(betas["beta"])
    axes.add_collection(wedges, autolim=False)
    return wedges
