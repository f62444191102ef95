"""Pictures of a goals fit. Where teams are many, each shows the strongest."""

from collections.abc import Sequence
from typing import cast

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Bbox

from sportsbayes.data_io.errors import InputError
from sportsbayes.models import GoalsFit
from sportsbayes.models.fit import summarise
from sportsbayes.models.interval import INTERVAL

from ..families import family_of
from ..families.goals import Goals
from .style import (
    BLUE,
    GREY,
    INK,
    PALE,
    SERIES,
    Look,
    canvas,
    interval_plot,
    legend_below,
    literal,
    panel,
    rule_between,
    styled,
)

_LABEL_SIZE = 7.5
# The axes' size in points, roughly, which is all that keeping labels apart needs.
_SCATTER_POINTS = np.array([285, 265])
_MOST_LABELS = 40
_TEAMS_TRACED = 5


@styled
def plot_strength(fit: GoalsFit, top: int | None = 30) -> Figure:
    """Strength with its interval, for the first `top` rows of `fit.ratings()`, group by group."""
    table = fit.ratings()[:top]
    label = f"strength, with {INTERVAL:.0%} interval"
    figure = interval_plot(table["team"], table["strength"], table["lower"], table["upper"], label)
    rule_between(figure.axes[0], table["group"])
    return figure


@styled
def plot_home_advantage(fit: GoalsFit, top: int | None = 30) -> Figure:
    """What playing at home adds to the margin, for the `top` strongest teams."""
    table = fit.home_advantage()
    if table.empty:
        raise InputError("This model has no home advantage. Fit CompositePoisson for one.")
    table = table[table["team"].isin(fit.ratings()["team"][:top])]
    gain, label = table["home_advantage"], f"home advantage, with {INTERVAL:.0%} interval"
    return interval_plot(table["team"], gain, table["lower"], table["upper"], label)


@styled
def plot_offence_defence(fit: GoalsFit) -> Figure:
    """Offence against defence. A small defence is good, so that axis runs downwards."""
    table = fit.ratings()
    figure, axes = panel(4.4, xlabel="offence (scores more →)", ylabel="defence (concedes less →)")
    axes.set_title("Offence against defence")
    axes.axvline(table["offence"].mean(), color=PALE, zorder=0)
    axes.axhline(table["defence"].mean(), color=PALE, zorder=0)
    divisions = table.get("division", pd.Series("", table.index))
    by_division = 1 < divisions.nunique() <= len(SERIES)
    size = 24 if len(table) <= _MOST_LABELS else 9
    for name, teams in table.groupby(divisions) if by_division else [("", table)]:
        axes.scatter(teams["offence"], teams["defence"], s=size, label=f" {literal(name, 16)}")
    if by_division:
        legend_below(figure, axes, columns=4)
    axes.margins(0.14, 0.07)
    axes.invert_yaxis()
    _label_points(axes, table["team"], table[["offence", "defence"]].to_numpy())
    return figure


def _label_points(axes: Axes, names: pd.Series, points: np.ndarray) -> None:
    """Name the points that have room, the outlying ones first."""
    limits = np.array([axes.get_xlim(), axes.get_ylim()])
    places = (points - limits[:, 0]) / np.diff(limits)[:, 0] * _SCATTER_POINTS
    taken = [Bbox.from_bounds(x - 2, y - 2, 4, 4) for x, y in places]
    outlying = np.argsort(-np.hypot(*(places - places.mean(axis=0)).T))
    for point in outlying[:_MOST_LABELS]:
        name, (x, y) = literal(names.iloc[point], 20), places[point]
        width, height = 0.53 * _LABEL_SIZE * len(name), _LABEL_SIZE
        beside = [(4, -height / 2), (-4 - width, -height / 2)]
        over = [(-width * share, dy) for share in (0.5, 0.1, 0.9) for dy in (3, -4 - height)]
        for dx, dy in beside + over:
            box = Bbox.from_bounds(x + dx, y + dy, width, height)
            if box.x0 > 0 and box.x1 < _SCATTER_POINTS[0] and not box.count_overlaps(taken):
                taken.append(box)
                side, anchor = ("left", dx) if dx > 0 else ("center", dx + width / 2)
                side, anchor = ("right", -4) if dx < -width else (side, anchor)
                look: Look = {"ha": side, "va": "center", "size": _LABEL_SIZE, "in_layout": False}
                offset = anchor, dy + height / 2
                axes.annotate(name, points[point], offset, textcoords="offset points", **look)
                break


@styled
def plot_score_check(fit: GoalsFit) -> Figure:
    """How often each score and each margin happened, against what the fit replicates.

    For season totals: the teams' points and differences in order, against the same replicated.
    """
    family = Goals(fit)
    observed, replicated = family.score_sets
    figure = canvas(4.4)
    scores, margins = figure.subplots(2)
    seen, drawn = observed[:, 0] - observed[:, 1], replicated[..., 0] - replicated[..., 1]
    if family.from_totals:
        _in_order(scores, observed[:, 0], replicated[..., 0], "points for")
        _in_order(margins, seen, drawn, "point difference")
    else:
        _frequencies(scores, observed.ravel(), replicated.reshape(len(drawn), -1), "score")
        _frequencies(margins, seen, drawn, "margin, home less away")
    scores.set_title("Observed against replicated")
    legend_below(figure, scores)
    return figure


def _frequencies(axes: Axes, observed: np.ndarray, replicated: np.ndarray, label: str) -> None:
    observed, replicated = observed.astype(int), replicated.round().astype(int)
    usual = np.quantile(replicated[:20], [0.001, 0.999]).astype(int)
    low, high = min(observed.min(), usual[0]), max(observed.max(), usual[1])
    seen, *drawn = (
        np.bincount(values.clip(low, high) - low, minlength=high - low + 1)
        for values in (observed, *replicated)
    )
    _against(axes, np.arange(low, high + 1), seen, np.array(drawn))
    # As in a rootogram, the square root keeps rare scores in sight.
    axes.set_yscale("function", functions=(lambda y: np.sqrt(np.maximum(y, 0)), np.square))
    top = axes.get_ylim()[1]
    ticks = [float(f"{top * share**2:.1g}") // 1 for share in (0, 0.2, 0.45, 0.85)]
    axes.set(xlabel=label, ylabel="times (root scale)", ylim=(0, top), yticks=ticks)


def _in_order(axes: Axes, observed: np.ndarray, replicated: np.ndarray, label: str) -> None:
    _against(axes, np.arange(len(observed)) + 1, np.sort(observed), np.sort(replicated, axis=1))
    axes.set(xlabel="teams, from the least", ylabel=label)


def _against(axes: Axes, at: np.ndarray, observed: np.ndarray, replicated: np.ndarray) -> None:
    mean, lower, upper = summarise("mean", replicated).values()
    edges, label = np.append(at, at[-1] + 1) - 0.5, f"replicated, with {INTERVAL:.0%} interval"
    axes.stairs(upper, edges, baseline=lower, fill=True, color=BLUE, alpha=0.25, label=label)
    axes.hlines(mean, at - 0.5, at + 0.5, color=BLUE, linewidth=1)
    axes.scatter(at, observed, s=13, color=INK, label="observed", zorder=3, clip_on=False)
    axes.use_sticky_edges = False
    axes.xaxis.set_major_locator(MaxNLocator(8, integer=True))


@styled
def plot_ratings_history(fit: GoalsFit, teams: Sequence[str] | None = None) -> Figure:
    """Dynamic strength through time with intervals, by default of today's five strongest teams."""
    history = cast(Goals, family_of(fit)).history()
    if teams is None:
        teams = fit.ratings()["team"][:_TEAMS_TRACED].tolist()
    teams = [teams] if isinstance(teams, str) else teams
    if unknown := sorted(set(teams) - set(history["team"])):
        raise InputError(f"No match of {', '.join(unknown)} is in this fit. See fit.teams.")
    time = "date" if history["date"].notna().all() else "matches"
    figure, axes = panel(4.4, ylabel="strength", xlabel="" if time == "date" else "matches played")
    axes.set_title("Strength through time")
    axes.axhline(0, color=GREY, linewidth=0.7)
    for team in teams:
        rows = history[history["team"] == team]
        # A line across a year or more out of the league would show ratings that nobody made.
        returns = rows.loc[rows["date"].diff() > pd.Timedelta(days=365), [time]]
        rows = pd.concat([returns, rows]).sort_values(time, kind="stable")
        look: Look = {"marker": "o", "markersize": 3.5, "markevery": [-1], "linewidth": 1.4}
        (line,) = axes.plot(rows[time], rows["strength"], label=f" {literal(team, 20)}", **look)
        band = rows["lower"], rows["upper"]
        axes.fill_between(rows[time], *band, color=line.get_color(), alpha=0.09, linewidth=0)
    if time == "date":
        axes.xaxis.set_major_locator(locator := AutoDateLocator(minticks=3, maxticks=7))
        axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))
    axes.grid()
    legend_below(figure, axes)
    return figure
