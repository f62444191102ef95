"""Which teams end in each of a format's zones."""

from collections.abc import Iterable

import numpy as np

from ..formats.format import Format, Places, places_in
from .league import League, Placing


def zone_members(league: League, final: Placing) -> dict[str, np.ndarray]:
    """For each zone, whether each (team, run) is in it."""
    format = league.format
    sizes = league.divisions.groupby(league.divisions).transform("size").to_numpy()

    def within(name: str, zone: Places) -> np.ndarray:
        place = (
            eligible_places(league, final.place) if name.startswith("promotion") else final.place
        )
        spans = [places_in(zone, size) for size in sizes]
        first, stop = np.array([(span.start, span.stop) for span in spans]).T[..., None]
        return (place + 1 >= first) & (place + 1 < stop)

    zones = {name: within(name, zone) for name, zone in (format.zones or {}).items()}
    for gap in format.gaps:
        upper, lower = (
            (final.points * within("", (place, place))).sum(axis=0) for place in gap.between
        )
        apart = np.abs(upper - lower)
        holds = (apart >= gap.at_least) & (
            apart <= (np.inf if gap.at_most is None else gap.at_most)
        )
        for name, zone in gap.zones.items():
            zones[name] = np.where(holds, within(name, zone), zones.get(name, False))
    return zones


def eligible_places(league: League, place: np.ndarray) -> np.ndarray:
    """Places among the teams that may go up, with reserve teams after all of those."""
    reserves = np.array([team.endswith(league.format.reserves) for team in league.teams])
    if not reserves.any():
        return place
    passed = sum(place[reserve] < place for reserve in np.flatnonzero(reserves))
    return np.where(reserves[:, None], len(place) + place, place - passed)


def stated_zones(format: Format) -> list[str]:
    """The zones that have places, in the order of the file."""
    every = [format.zones or {}, *(gap.zones for gap in format.gaps)]
    return list(dict.fromkeys(name for zones in every for name in zones if zones[name]))


def settled_teams(league: League, columns: Iterable[str]) -> dict[str, list[str]]:
    """For each column of chances, teams whose points prove them in or out, whatever is to come."""
    format, teams = league.format, league.teams
    if league.remaining.empty and not league.will_split:
        return {}
    best, worst = _bounds(league)
    sizes = league.divisions.groupby(league.divisions).transform("size")

    def settled(name: str, *zones: Places) -> np.ndarray:
        if name.startswith("p_promot") and any(team.endswith(format.reserves) for team in teams):
            return np.zeros(len(teams), bool)
        covered = [
            [np.isin(range(first, last + 1), places_in(zone, size)) for zone in zones]
            for first, last, size in zip(best, worst, sizes, strict=True)
        ]
        return np.array([np.all(places) or not np.any(places) for places in covered])

    variants = format.zone_variants
    zones = {
        f"p_{name}": [each.get(name, ()) for each in variants] for name in stated_zones(format)
    }
    zones["p_promoted"] = zones.get("p_promotion", []) + zones.get("p_promotion_playoff", [])
    zones["p_top"] = [(1, format.top or 1)]
    zones["p_title" if format.champion == "first" else "position_1"] = [(1, 1)]
    return {
        name: list(teams[settled(name, *zones[name])]) if name in zones else [] for name in columns
    }


def _bounds(league: League) -> tuple[np.ndarray, np.ndarray]:
    """The best and the worst place, from 1, that each team's points leave open."""
    format, now = league.format, league.table()
    left = league.remaining_pairings.total(*np.ones((2, len(league.remaining))))
    pool = league.divisions.to_numpy() if league.groups is None else league.groups
    rivals = pool[:, None] == pool
    if league.will_split:
        left += max((len(group.places) - 1) * group.meetings for group in format.split)
    gains = format.win, format.draw, format.loss, format.overtime_loss or format.loss
    least, most = (now["points"].to_numpy() + left * gain for gain in (min(gains), max(gains)))
    if format.per_game or (league.will_split and any(group.halved for group in format.split)):
        most = np.full(len(most), np.inf)
    above = (rivals & (least > most[:, None])).sum(axis=1)
    not_below = (rivals & (most >= least[:, None])).sum(axis=1)
    if league.groups is None:
        return above + 1, not_below
    places = [sorted(format.split[group].places) for group in league.groups]
    ends = [(own[a], own[b - 1]) for own, a, b in zip(places, above, not_below, strict=True)]
    return tuple(np.array(ends).T)
