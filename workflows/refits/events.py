"""Finding the tournaments and league seasons in a folder, however its files divide them."""

import logging
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import PurePath

import numpy as np
import pandas as pd

from sportsbayes.data_io import GREEN, DataError, name_key, read_putts, safe_filename

from .catalogue import Catalogue, Part
from .digests import digest

# Exports measure one putt to the edge of the cup or to its centre, and round it.
_SAME_SPOT_FEET = 0.5
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Event:
    """One tournament or league season. With an `error`, it was found but cannot be read."""

    name: str
    sources: tuple[str, ...]
    parts: tuple[Part, ...]
    error: str = ""

    @property
    def kind(self) -> str:
        return self.parts[0].kind

    @property
    def folder(self) -> str:
        return safe_filename(self.name)

    @property
    def digest(self) -> str:
        return digest(list(dict.fromkeys(part.digest for part in self.parts)))

    def table(self, catalogue: Catalogue) -> pd.DataFrame:
        """The event's rows. Raises `DataError` if its files contradict each other."""
        distinct = {part.digest: part for part in self.parts}.values()
        tables = {part.files[0]: catalogue.table(part) for part in distinct}
        return _merge_putts(tables) if len(tables) > 1 else tables.popitem()[1]

    def notices(self, catalogue: Catalogue) -> list[str]:
        """What the readers said of the event's files."""
        return [text for part in self.parts for text in catalogue.contents(*part.files).notices]


def find_events(parts: list[Part], catalogue: Catalogue) -> list[Event]:
    """Group the parts that single files hold into events, each with a name of its own."""
    tournaments = defaultdict(list)
    for part in parts:
        if part.kind != "matches":
            tournaments[part.kind, part.season, name_key(part.name)].append(part)
    events = [
        _all_rounds(same, catalogue) if kind == "rounds" else _event(same, same)
        for (kind, *_), same in tournaments.items()
    ]
    matches = [part for part in parts if part.kind == "matches"]
    for league in _linked(matches, _same_league) if matches else []:
        events += _league_seasons(league, catalogue)
    named: dict[str, Event] = {}
    for event in events:
        name = event.name
        while name in named:
            name = f"{name} ({event.sources[0]})"
        named[name] = replace(event, name=name)
    return list(named.values())


def _event(parts: list[Part], found_in: list[Part], error: str = "") -> Event:
    sources = tuple(dict.fromkeys(part.files[0] for part in found_in))
    name = parts[0].name or PurePath(sources[0]).with_suffix("").as_posix()
    return Event(f"{name} {parts[0].season}".strip(), sources, tuple(parts), error)


def _all_rounds(parts: list[Part], catalogue: Catalogue) -> Event:
    """Players are rated across events, so their files are one whole."""
    together = catalogue.contents(*(part.files[0] for part in parts))
    return _event(together.parts or parts[:1], parts, together.error)


def _league_seasons(league: list[Part], catalogue: Catalogue) -> list[Event]:
    """Read a league's files together: only then can seasons and repeated matches be told."""
    # The reader lets a later file correct an earlier one, so the fullest export goes last.
    reach = {part.files[0]: (part.last, part.results) for part in league}
    together = catalogue.contents(*sorted(reach, key=reach.__getitem__))
    if not together.error:
        return [
            _event([season], [part for part in league if _has_share(part, season)] or league)
            for season in together.parts
        ]
    # So that files which cannot be read together spoil their own season and no other.
    seasons = _linked(league, lambda a, b: a.season == b.season and _same_league(a, b))
    if len(seasons) > 1:
        return [event for season in seasons for event in _league_seasons(season, catalogue)]
    alike = {(part.season, part.name): part for part in reversed(league)}
    return [_event([part], league, together.error) for part in alike.values()]


def _has_share(part: Part, season: Part) -> bool:
    """Whether some of a single file's `part` lies in `season`."""
    dated = part.first and season.first
    during = part.first <= season.last and season.first <= part.last
    return (during if dated else part.season == season.season) and _same_league(part, season)


def _same_league(first: Part, second: Part) -> bool:
    if first.name and second.name:
        return name_key(first.name) == name_key(second.name)
    shared = len(set(first.teams) & set(second.teams))
    fewer = min(len(first.teams), len(second.teams))
    # After four games each, every team has been seen. Men's and women's leagues share many names.
    all_seen = all(part.rows >= 2 * len(part.teams) for part in (first, second))
    return shared == fewer if all_seen else 2 * shared > fewer


def _linked(parts: list[Part], related: Callable[[Part, Part], bool]) -> list[list[Part]]:
    """`parts` in groups, such that related ones, and those of one file, share a group."""
    from scipy.sparse.csgraph import connected_components  # Slow to load, and putts need none.

    files = {name: node for node, name in enumerate(dict.fromkeys(part.files for part in parts))}
    links = np.eye(len(files), dtype=bool)
    for first, second in combinations(parts, 2):
        edge = files[first.files], files[second.files]
        links[edge] = links[edge] or related(first, second)
    count, labels = connected_components(links, directed=False)
    return [[part for part in parts if labels[files[part.files]] == n] for n in range(count)]


def _merge_putts(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """One tournament from several files. A putt that two of them hold counts once."""
    whole = pd.concat(tables.values(), ignore_index=True)
    whole["tournament"] = whole["tournament"].iloc[0]
    putts = whole[[*GREEN, "player", "distance", "putts"]].copy()
    putts["file"] = np.repeat(list(tables), [len(table) for table in tables.values()])
    # Exports differ in whether they give a player's number and the course.
    putts["who"] = putts["player"].map(name_key)
    where = GREEN if putts["course"].ne("").all() else [key for key in GREEN if key != "course"]
    putts["namesake"] = putts.groupby(["file", *where, "who"]).cumcount()
    first = putts.groupby([*where, "who", "namesake"]).transform("first")
    again = (putts["file"] != first["file"]) & (putts["hole"] > 0)
    moved = np.abs(putts["distance"] - first["distance"]) > _SAME_SPOT_FEET
    for row in putts[again & (moved | (putts["putts"] != first["putts"]))].head(1).itertuples():
        raise DataError(
            f"{first['file'][row.Index]} and {row.file} disagree on {row.player!r} in round "
            f"{row.round}, hole {row.hole}. Correct or remove one, or add a season column if they "
            "are different years."
        )
    if again.any():
        _log.warning("Counted once: %d putts that an earlier file holds too.", again.sum())
    return read_putts(whole[~again])
