"""The look that all plots share, and how a figure becomes a picture."""

import functools
import io
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Literal

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

# Wherever a colour judges, blue is good and red is bad.
BLUE, RED, GOLD, GREEN = "#2563a8", "#c8442f", "#d99a1b", "#2f8f6b"
INK, GREY, PALE = "#1f2933", "#6b7785", "#dde2e8"
SERIES = (BLUE, RED, GREEN, GOLD, "#7c54a8", "#2aa5bd", "#8a5a3b", "#d06a9f")
# In inches. Narrow enough for its text to be read on a phone; a wide page shows two abreast.
WIDTH = 4.6
_LONGEST_NAME = 26

# Keyword arguments for a Matplotlib call.
type Look = dict[str, Any]

_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "font.sans-serif": ["Helvetica Neue", "Arial", "Liberation Sans", "DejaVu Sans"],
    "font.family": ["sans-serif", "DejaVu Sans"],
    "text.usetex": False,
    "text.parse_math": True,
    **dict.fromkeys(["text.color", "axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"], INK),
    **dict.fromkeys(["axes.edgecolor", "xtick.color", "ytick.color"], "#aab3bd"),
    **dict.fromkeys(["axes.spines.top", "axes.spines.right", "legend.frameon"], False),
    **dict.fromkeys(["figure.facecolor", "axes.facecolor"], "white"),
    "axes.prop_cycle": cycler(color=SERIES),
    "axes.axisbelow": True,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    # A fixed height spares Matplotlib from measuring every tick to place a title.
    "axes.titley": 1.0,
    "axes.formatter.useoffset": False,
    "grid.color": "#edf0f3",
    "legend.columnspacing": 1.2,
    "legend.handletextpad": 0.4,
    # Left as text, names in any script are drawn by the browser's own fonts.
    "svg.fonttype": "none",
    "svg.hashsalt": "sportsbayes",
}
# Matplotlib's settings belong to the whole process, so threads take turns.
_STYLE_LOCK = threading.RLock()


@contextmanager
def _our_style() -> Iterator[None]:
    with _STYLE_LOCK, mpl.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def styled[**P](plot: Callable[P, Figure]) -> Callable[P, Figure]:
    """Make a plot in our style."""

    @functools.wraps(plot)
    def in_style(*args: P.args, **kwargs: P.kwargs) -> Figure:
        with _our_style():
            return plot(*args, **kwargs)

    return in_style


class _Figure(Figure):
    """Shows in Jupyter even where pyplot was never imported."""

    def _repr_png_(self) -> bytes:
        return render(self, "png")


def render(figure: Figure, kind: str) -> bytes:
    """The figure as the bytes of an "svg" or a "png" file."""
    picture = io.BytesIO()
    with _our_style():
        figure.savefig(picture, format=kind, dpi=130, metadata={"Date": None})
    return picture.getvalue()


def render_last(figure: Figure) -> bytes:
    """As `render` to SVG, for a figure that is then dropped: it is drawn once, and not twice."""
    if engine := figure.get_layout_engine():
        FigureCanvasSVG(figure)
        with _our_style():
            engine.execute(figure)
        figure.set_layout_engine(None)
    return render(figure, "svg")


def canvas(height: float, layout: Literal["constrained"] | None = "constrained") -> Figure:
    """An empty figure of the usual width."""
    return _Figure(figsize=(WIDTH, height), layout=layout)


def panel(height: float = 3.6, **settings: Any) -> tuple[Figure, Axes]:
    """A figure with one set of axes, which takes `settings`."""
    figure = canvas(height)
    return figure, figure.add_subplot(**settings)


def legend_below(figure: Figure, axes: Axes, columns: int = 3) -> None:
    """The legend of `axes`, under the figure, where it hides nothing."""
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=columns)


def literal(name: object, longest: int = _LONGEST_NAME) -> str:
    """A user's name for something, shortened, as text that Matplotlib will not interpret."""
    text = "".join(letter if letter.isprintable() else " " for letter in str(name))
    if len(text) > longest:
        text = f"{text[: longest - 9]}…{text[-8:]}"
    return text.replace("$", r"\$")


def interval_plot(names: Any, values: Any, lower: Any, upper: Any, label: str) -> Figure:
    """A dot and an interval for each name, from the top down."""
    figure, axes = panel(0.8 + 0.19 * len(names), xlabel=label)
    rows = np.arange(len(names))
    colours = np.select([np.asarray(lower) > 0, np.asarray(upper) < 0], [BLUE, RED], GREY)
    axes.axvline(0, color=GREY, linewidth=0.7)
    axes.hlines(rows, lower, upper, colors=colours.tolist(), linewidth=2.2, alpha=0.45)
    axes.scatter(values, rows, c=colours, s=18, zorder=3)
    name_rows(axes, names)
    axes.grid(axis="x")
    axes.spines["left"].set_visible(False)
    return figure


def name_rows(axes: Axes, names: Any) -> None:
    """Name the rows at y = 0, 1, ... from the top down. Plain text is far quicker than ticks."""
    axes.set(yticks=[], ylim=(len(names) - 0.5, -0.5))
    for row, name in enumerate(names):
        where = axes.get_yaxis_transform()
        axes.text(-0.015, row, literal(name), transform=where, ha="right", va="center")


def rule_between(axes: Axes, groups: pd.Series) -> None:
    """A line wherever the rows pass from one of `groups` to the next."""
    for row in np.flatnonzero(groups != groups.shift())[1:]:
        axes.axhline(row - 0.5, color=GREY, linewidth=0.7)
