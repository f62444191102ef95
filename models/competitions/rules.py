"""How a league turns results into a table."""

from typing import Literal

from pydantic import NonNegativeInt, PositiveInt

from ..options import options

type TieBreak = Literal[
    "difference",
    "scored",
    "away_scored",
    "wins",
    "away_wins",
    "regulation_wins",
    "wins_before_shootout",
    "fewer_games",
    "head_to_head",
    "head_to_head_difference",
    "head_to_head_scored",
    "head_to_head_away_scored",
]

TOP_PLACES = 4


@options
class Scoring:
    """Points and tie-breaks. The defaults are football's.

    If `draws` is false, a simulated draw goes to either side by one goal. `overtime_loss`
    replaces `loss` after overtime or a shoot-out.
    """

    win: float = 3
    draw: float = 1
    loss: float = 0
    overtime_loss: float | None = None
    draws: bool = True
    tie_breaks: tuple[TieBreak, ...] = ("difference", "scored", "head_to_head")


@options
class Rules(Scoring):
    """Points, tie-breaks and two zones, in place of those of the competition's own format.

    A head-to-head tie-break counts the matches among the teams that are still level. `top` and
    `relegated` count places in each division. `meetings` is how often each pair of teams meets.
    """

    top: NonNegativeInt = TOP_PLACES
    relegated: NonNegativeInt = 3
    meetings: PositiveInt | None = None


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
