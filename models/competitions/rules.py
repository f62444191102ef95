"""How a league turns results into a table."""

from typing import Literal

import pandas as pd
from pydantic import NonNegativeInt

from sportsbayes.data_io import is_totals
from sportsbayes.data_io.errors import InputError

from ..options import options
from .matches import SCORES

type TieBreak = Literal[
    "difference", "scored", "away_scored", "wins", "head_to_head", "head_to_head_difference"
]

# A side's mean score above which a sport is taken to count wins, not three points for one.
_HIGH_SCORING = 8


@options
class Rules:
    """Points and tie-breaks. The defaults are football's.

    A head-to-head tie-break counts the matches among the teams that are still level. If `draws`
    is false, a simulated draw goes to either side by one goal. `overtime_loss` replaces `loss`
    after overtime or a shoot-out. `top` and `relegated` count places in each division.
    """

    win: float = 3
    draw: float = 1
    loss: float = 0
    overtime_loss: float | None = None
    draws: bool = True
    tie_breaks: tuple[TieBreak, ...] = ("difference", "scored", "head_to_head")
    top: NonNegativeInt = 4
    relegated: NonNegativeInt = 3


PRESETS = {
    "football": Rules(),
    "audl": Rules(
        win=1,
        draw=0.5,
        draws=False,
        tie_breaks=("head_to_head", "head_to_head_difference", "difference", "scored"),
        top=3,
        relegated=0,
    ),
    "hockey": Rules(
        win=2,
        overtime_loss=1,
        draws=False,
        tie_breaks=("wins", "head_to_head", "difference", "scored"),
        top=3,
        relegated=0,
    ),
}


def choose_rules(rules: Rules | str | None, table: pd.DataFrame) -> Rules:
    """`rules`, the preset of that name, or with `None` the preset that the scores suggest."""
    if isinstance(rules, Rules):
        return rules
    name = likely_sport(table) if rules is None else rules
    if name not in PRESETS:
        raise InputError(f"rules must be a Rules or one of {', '.join(PRESETS)}, not {rules!r}.")
    return PRESETS[name]


def likely_sport(table: pd.DataFrame) -> str:
    """The name of the preset that the scores suggest."""
    if is_totals(table):
        high_scoring = table["points_for"].sum() > _HIGH_SCORING * table["games"].sum()
        return "audl" if high_scoring else "football"
    if table[SCORES].mean(axis=None) > _HIGH_SCORING:
        return "audl"
    never_drawn = not (table["home_score"] == table["away_score"]).any()
    played_on = table["status"].isin(["overtime", "shootout"]).any()
    return "hockey" if never_drawn and played_on else "football"
