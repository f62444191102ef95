"""How hard each green and each pin position plays, and where to leave the ball."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from sportsbayes.data_io.errors import InputError

from ...fit import summarise
from .shrinkage import shrunk_in_groups
from .totals import LEVELS

# In strokes a putt: the scale of the sd among greens, and among the pins on one.
_SPREAD = 0.08
_PIN = LEVELS["hole"]
_HOLE = [key for key in _PIN if key != "round"]
_DIRECTIONS = np.arange(0, 360, 45)
_FEWEST_ON_A_SIDE = 3
# In percent: how far the putts from a side must climb, on average, to call it below the hole.
_CLEAR_SLOPE = 0.75


def difficulty(putts: pd.DataFrame, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The greens and their pin positions, hardest first.

    `putts` has each putt's `excess` strokes, given its distance and its player, their `variance`,
    and the labels of its `green` and its `pin`.
    """
    putts = putts[putts["hole"] > 0]
    if putts.empty:
        raise InputError("These putts have no holes, so there are no greens to rank.")
    on_pin, on_green = putts.groupby(_PIN), putts.groupby(_HOLE)
    placed = [column for column in ("pin_x", "pin_y") if column in putts]
    pins = on_pin[placed].first().assign(green=on_pin["pin"].max(), first_putts=on_pin.size())
    greens = on_green[["green"]].first().assign(first_putts=on_green.size())
    observed = on_pin["excess"].mean().to_numpy() - putts["excess"].mean()
    luck = max(putts["variance"].mean(), putts["excess"].var(ddof=0), 1e-3) / pins["first_putts"]
    group = pins.groupby(_HOLE).ngroup().to_numpy()
    draws = shrunk_in_groups(observed, luck.to_numpy(), group, _SPREAD, np.random.default_rng(seed))
    return _ranked(greens, draws[0]), _ranked(pins, draws[1])


def _ranked(table: pd.DataFrame, draws: np.ndarray) -> pd.DataFrame:
    table = table.assign(**summarise("difficulty", draws)).reset_index()
    first = ["green", "difficulty", "lower", "upper", "first_putts"]
    table = table[[*first, *table.columns.drop(first)]]
    return table.sort_values("difficulty", ascending=False, kind="stable", ignore_index=True)


def better_side(
    putts: pd.DataFrame, excess: np.ndarray, putts_at: Callable[[np.ndarray], np.ndarray]
) -> dict[str, object] | None:
    """The half of one green that saves most over the other half, if both have balls enough.

    `excess` is (draw, putt): what each ball's spot adds to the log rate of its distance.
    `putts_at` turns such draws into the expected putts from one standard distance.
    """
    angles = np.arctan2(putts["y"], putts["x"]).to_numpy()
    near = np.cos(angles - np.radians(_DIRECTIONS)[:, None]) > 0
    usable = np.minimum(near.sum(axis=1), (~near).sum(axis=1)) >= _FEWEST_ON_A_SIDE
    if not usable.any():
        return None
    near, directions = near[usable], _DIRECTIONS[usable]
    here, there = (putts_at(excess @ (side.T / side.sum(axis=1))) for side in (near, ~near))
    saved = there - here
    best = saved.mean(axis=0).argmax()
    return {
        "side": _in_words(directions[best], putts, near[best]),
        "angle": directions[best],
        **summarise("saves", saved[:, best]),
        "p_better": np.mean(saved[:, best] > 0) + np.mean(saved[:, best] == 0) / 2,
    }


def _in_words(angle: float, putts: pd.DataFrame, near: np.ndarray) -> str:
    """As the player who hits the approach sees it, if that is known, and else as on the map."""
    if np.isfinite(approach := putts["approach"].iloc[0] if "approach" in putts else np.nan):
        sides = ["short", "short right", "right", "long right", "long", "long left", "left"]
        words = [*sides, "short left"][round((angle - approach) / 45) % 8]
    else:
        sides = ["right", "top right", "top", "top left", "left", "bottom left", "bottom"]
        words = f"{[*sides, 'bottom right'][round(angle / 45)]} of the map"
    climb = putts["uphill"][near].mean() if "uphill" in putts else np.nan
    if abs(climb) > _CLEAR_SLOPE:
        words += ", below the hole" if climb > 0 else ", above the hole"
    return words
