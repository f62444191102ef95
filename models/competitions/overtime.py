"""How the games of a competition with no draws end, as its played ones show."""

from collections.abc import Callable, Iterable

import pandas as pd

from sportsbayes.data_io import is_totals

from .formats.choice import Choice, file_named
from .leagues.fixtures import is_named
from .matches import SIDES, scored_in_play
from .results import Overtime

# Two seasons or so give the shares of endings, and a sample of their games the model's chances.
_LATEST_GAMES, _SAMPLE = 2600, 200

type Grids = Callable[[pd.DataFrame], Iterable]


def overtime_in(matches: pd.DataFrame, competition: str, grids: Grids) -> Overtime:
    """Where no result says that it went to overtime, only level scores do."""
    own = (matches["competition"] == competition) | is_named(matches, competition)
    played = scored_in_play(matches[own]).sort_values("date", kind="stable")[-_LATEST_GAMES:]
    if not played["status"].isin(["overtime", "shootout"]).any():
        return Overtime()
    return Overtime.matched_to(played["status"], grids(played[:: 1 + len(played) // _SAMPLE]))


def overtime_of_fixtures(
    fixtures: pd.DataFrame, matches: pd.DataFrame, choice: Choice, grids: Grids
) -> list[Overtime | None]:
    """For each fixture, that of its teams' latest competition, or `None` if that has draws."""
    if is_totals(matches):
        return [None if choice.format_of(matches).draws else Overtime()] * len(fixtures)
    home, away = (fixtures[side].map(matches.groupby(side)["competition"].last()) for side in SIDES)
    competitions = home.fillna(away).fillna(matches["competition"].iloc[-1])
    found: dict[str, Overtime] = {}
    for name in competitions.unique():
        if choice == Choice() and not file_named(name):
            continue
        if not choice.format_of(matches[matches["competition"] == name][-1:]).draws:
            found[name] = overtime_in(matches, name, grids)
    return [found.get(name) for name in competitions]
