"""A league's play-offs, for its title or for promotion."""

import logging
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ..knockouts.bracket import Bracket, Played, column_of
from ..knockouts.entrants import Tables, UnknownEntrants
from ..knockouts.meetings import meetings_in
from ..matchups import Matchups
from .league import League, Placing
from .zones import eligible_places

_log = logging.getLogger(__name__)


class Playoffs(NamedTuple):
    """The `final` tables, columns of `chances` by team, their `labels`, and what must be said."""

    final: Placing
    chances: dict[str, np.ndarray]
    labels: dict[str, str]
    notes: list[str]


def playoff_chances(
    league: League,
    final: Placing,
    zones: Mapping[str, np.ndarray],
    rivals: Mapping[str, np.ndarray],
    matchups: Matchups,
) -> Playoffs:
    """Play whatever follows the table. A chance that cannot be known is NaN."""
    format, nobody = league.format, np.zeros(final.place.shape, bool)
    for_title = format.champion == "playoff"
    decider, for_promotion = (zones.get(f"{n}_playoff", nobody) for n in ("title", "promotion"))
    notes: list[str] = []
    played, won = None, np.full(final.place.shape, np.nan, np.float32)
    if for_title or decider.any() or for_promotion.any():
        try:
            played = _played(league, final, rivals, matchups)
            notes += played.notes
        except UnknownEntrants as error:
            notes.append(f"The play-offs are not played out. {error}")
            _log.warning(notes[-1])
    elif format.bracket and not zones.keys() & {"title_playoff", "promotion_playoff"}:
        notes.append(
            'The format\'s bracket decides nothing, so it is not played. Set champion = "playoff", '
            "or add a promotion_playoff zone."
        )
        _log.warning(notes[-1])
    if played and played.champion is not None:
        won = played.champion == league.by_name
    chances: dict[str, np.ndarray] = {}
    labels: dict[str, str] = {}
    if for_title:
        chances["p_title"] = won.mean(axis=1)
        rounds = played.chances()[: len(league.teams)] if played else None
        if rounds is not None:
            chances["p_playoffs"] = rounds.iloc[:, 0].to_numpy()
            chances |= {name: rounds[name].to_numpy() for name in rounds.columns[1:]}
            last = format.bracket[-1].round
            labels = {column_of(last): last, "p_playoffs": "Play-offs"}
    elif decider.any() and played:
        first = np.where(decider & (won == 1), final.place, 0).max(axis=0)
        place = np.where(decider & (final.place == 0), first, final.place)
        final = final._replace(place=np.where(decider & (won == 1), 0, place))
    if "promotion" in zones or "promotion_playoff" in zones:
        by_playoff = (won * for_promotion).mean(axis=1) if for_promotion.any() else 0.0
        chances["p_promoted"] = zones.get("promotion", nobody).mean(axis=1) + by_playoff
        labels |= {"p_promoted": "Promoted, either way"} if for_promotion.any() else {}
    return Playoffs(final, chances, labels, notes)


def _played(
    league: League, final: Placing, rivals: Mapping[str, np.ndarray], matchups: Matchups
) -> Played:
    format = league.format
    if not format.bracket:
        raise UnknownEntrants("The format of this season has no bracket.")
    place = final.place
    if format.playoff_for == "promotion":
        place = eligible_places(league, place)
    tables = Tables(matchups.teams, league.divisions, place, final.seed, rivals)
    extra = league.extra
    if "stage" in extra:
        extra = extra[extra["stage"].isin(["regular", "playoff"])]
    over = league.remaining.empty and not league.will_split
    meetings = meetings_in(extra, matchups.teams) if over else []
    return Bracket.of(format, meetings).play(tables, matchups, format)
