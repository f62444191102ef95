"""A tournament's list of fixtures: its slots, its venues and its results so far."""

import logging
from collections.abc import Collection, Iterable

import numpy as np
import pandas as pd

from sportsbayes.data_io import match_teams
from sportsbayes.data_io.errors import counted

from ..formats.format import Format
from ..formats.slots import listed_slot
from ..knockouts.bracket import at_home
from ..knockouts.meetings import pair_keys
from ..matches import SCORES, SIDES, has_result, respelt, team_names, text_of

# Sources date a match by different time zones.
A_DAY = pd.Timedelta(days=1)

_log = logging.getLogger(__name__)


def slots_in(fixtures: pd.DataFrame, teams: Collection[str]) -> list[str]:
    """The names in `fixtures` that stand for teams not yet known. A real team may be called 1A."""
    names = team_names(fixtures).difference(list(teams))
    return [name for name in names if listed_slot(name).kind != "team"]


def has_known_teams(fixtures: pd.DataFrame, slots: Collection[str]) -> pd.Series:
    """Whether both teams of each fixture are known."""
    return ~fixtures[SIDES].isin(list(slots)).any(axis=1)


def without_slots(fixtures: pd.DataFrame, teams: Collection[str]) -> pd.DataFrame:
    """The fixtures whose teams are both known, with a notice of any others."""
    named = has_known_teams(fixtures, slots_in(fixtures, teams))
    if not named.all():
        _log.warning(
            "Left out %s whose teams are not yet known.", counted((~named).sum(), "fixture")
        )
    return fixtures[named]


def as_known(
    fixtures: pd.DataFrame, format: Format, known: pd.Index, new: Iterable[str]
) -> tuple[pd.DataFrame, list[str]]:
    """`fixtures` with teams spelt as `known` and each match at its venue, and their slots."""
    new = [new] if isinstance(new, str) else list(new)
    slots = slots_in(fixtures, [*known, *new])
    fixtures = match_teams(respelt(fixtures, format.spellings, known), known, [*new, *slots])
    return _at_venues(fixtures.reset_index(drop=True), format, slots), slots


def with_results(fixtures: pd.DataFrame, results: pd.DataFrame) -> tuple[pd.DataFrame, pd.Index]:
    """`fixtures`, with the scores that `results` have for the same teams on the same day.

    Also gives the index of the results that were found.
    """
    results = results[results[SIDES].isin(list(team_names(fixtures))).all(axis=1)]
    keyed = (
        pd.DataFrame({"pair": pair_keys(rows), "date": rows["date"], "row": rows.index})
        for rows in (fixtures, results)
    )
    pairs = pd.merge(*keyed, on="pair")
    pairs["gap"] = (pairs["date_x"].dt.normalize() - pairs["date_y"].dt.normalize()).abs()
    pairs = pairs[pairs["gap"] <= A_DAY].sort_values("gap", kind="stable")
    pairs = pairs.drop_duplicates("row_x").drop_duplicates("row_y")
    found = results.loc[pairs["row_y"]].set_axis(pairs["row_x"])
    found = turned(found, found["home"] != fixtures["home"][found.index])
    found = found[~has_result(fixtures)[found.index]].assign(winner=text_of(found, "winner"))
    fixtures = fixtures.assign(winner=text_of(fixtures, "winner"))
    fixtures.update(found[[*SCORES, "status", "winner"]])
    return fixtures, pd.Index(pairs["row_y"])


def turned(rows: pd.DataFrame, which: pd.Series | np.ndarray) -> pd.DataFrame:
    """`rows`, with the home and away sides of some changed over."""
    others = {}
    for name in rows.columns:
        for one, other in (SIDES, SIDES[::-1]):
            if one in name.split("_") and (twin := name.replace(one, other)) in rows:
                others[name] = rows[name].mask(which, rows[twin])
    if "winner" in rows:
        swapped = rows["winner"].replace({"home": "away", "away": "home"})
        others["winner"] = rows["winner"].mask(which, swapped)
    return rows.assign(**others)


def _at_venues(fixtures: pd.DataFrame, format: Format, slots: list[str]) -> pd.DataFrame:
    """A host plays at home, and is listed first. Otherwise a pair's only match is on neutral
    ground, unless the list tells its neutral matches from the rest."""
    if not format.hosts:
        stage = text_of(fixtures, "group") != ""
        unknown = [name for name in slots if listed_slot(name).kind == "unknown"]
        twice = pd.concat([pair_keys(fixtures), stage], axis=1).duplicated(keep=False)
        twice &= has_known_teams(fixtures, unknown)
        stated = fixtures["neutral"].any() or not format.neutral or format.legs * format.best_of > 1
        return fixtures if stated else fixtures.assign(neutral=~twice)
    pairs, venues = fixtures[SIDES].to_numpy(), text_of(fixtures, "venue")
    hosts = [at_home(format, at, pd.Index(pair)) for pair, at in zip(pairs, venues, strict=True)]
    home, away = np.array(hosts).T & has_known_teams(fixtures, slots).to_numpy()
    return turned(fixtures, away & ~home).assign(neutral=home == away)
