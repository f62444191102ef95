"""One season's format: everything about a competition that its results do not say."""

import datetime
import itertools
from collections.abc import Mapping
from dataclasses import field
from difflib import get_close_matches
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, NonNegativeInt, PositiveInt

from sportsbayes.data_io.errors import InputError

from ...options import options
from ..rules import Scoring
from .slots import Slot, format_slot

KNOWN_ZONES = ("promotion", "promotion_playoff", "relegation_playoff", "relegation")
_OUR_COLUMNS = ("title", "top", "promoted", "playoffs")
_SERIES_GROUNDS = {5: "HHAAH", 7: "HHAAHAH"}


class FormatError(ValueError):
    """A format contradicts itself. `word` helps to find the line at fault."""

    def __init__(self, word: str, problem: str) -> None:
        super().__init__(problem)
        self.word = word


def _first_and_last(places: object) -> object:
    return (places, places) if isinstance(places, int) else places


def _with_venues(hosts: object) -> object:
    hosts = [hosts] if isinstance(hosts, str) else hosts
    return dict.fromkeys(hosts, ()) if isinstance(hosts, list | tuple) else hosts


# The first and last of some places. A negative one counts from the bottom, and () is none.
type Places = Annotated[tuple[int, ...], BeforeValidator(_first_and_last)]
type Zones = dict[str, Places]
# Each host's venues. One with none is at home wherever the others are not.
type Hosts = Annotated[dict[str, tuple[str, ...]], BeforeValidator(_with_venues)]


def places_in(zone: Places, teams: int) -> range:
    """The places of a zone, from 1, in a table of that many teams."""
    if not zone:
        return range(0)
    first, last = (place if place > 0 else teams + 1 + place for place in zone)
    return range(max(first, 1), min(last, teams) + 1)


@options
class Gap:
    """Other `zones`, for when the points between two places are at least or at most so many."""

    between: tuple[int, int]
    zones: Zones
    at_least: float = 0
    at_most: float | None = None


@options
class Group:
    """Some of the table's `places`, whose teams meet again after a split and cannot leave them."""

    places: tuple[PositiveInt, ...]
    meetings: NonNegativeInt
    halved: bool = False


@options
class Tie:
    """One pairing of a bracket. `grounds` has H, A or N for each match, for the first team."""

    round: str
    teams: tuple[str, str]
    number: PositiveInt | None = None
    legs: Literal[1, 2] = 1
    best_of: PositiveInt = 1
    neutral: bool = False
    grounds: Annotated[str, Field(pattern="^[HAN]*$")] = ""
    extra_time: bool = True
    level: Literal["shootout", "seed"] = "shootout"
    venue: str = ""

    def __post_init__(self) -> None:
        if self.best_of % 2 == 0 or (self.best_of > 1 and self.legs > 1):
            raise FormatError("best_of", "best_of must be odd, and cannot go with two legs.")
        if self.grounds and len(self.grounds) != self.legs * self.best_of:
            raise FormatError(self.grounds, "grounds needs a letter for each match of the tie.")

    @property
    def slots(self) -> list[Slot]:
        return [format_slot(text) for text in self.teams]

    @property
    def where(self) -> str:
        """`grounds`, or else the usual ones: the first team hosts the deciding match."""
        if self.grounds or self.neutral:
            return self.grounds or "N" * self.legs * self.best_of
        if self.legs == 2:
            return "AH"
        return _SERIES_GROUNDS.get(self.best_of, "HA" * (self.best_of // 2) + "H")


@options
class Format(Scoring):
    """How one season of a competition is played. docs/competitions.md explains each key."""

    name: str = ""
    head_to_head: Literal["still_level", "mini_league", "reapplied"] = "mini_league"
    per_game: bool = False

    teams: PositiveInt | None = None
    meetings: PositiveInt | None = None
    games: PositiveInt | None = None
    split: tuple[Group, ...] = ()
    stopped: datetime.date | None = None
    breaks: tuple[tuple[datetime.date, datetime.date], ...] = ()

    top: NonNegativeInt | None = None
    zones: Zones | None = None
    gaps: tuple[Gap, ...] = ()
    reserves: tuple[str, ...] = ()

    champion: Literal["first", "playoff"] = "first"
    playoff_for: Literal["title", "promotion"] = "title"
    bracket: tuple[Tie, ...] = ()

    cup: bool = False
    neutral: bool = True
    legs: Literal[1, 2] = 1
    best_of: PositiveInt = 1
    hosts: Hosts = field(default_factory=dict)

    spellings: tuple[tuple[str, ...], ...] = ()
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for zones in self.zone_variants:
            _check_zones(zones, self.teams)
        _check_split(self)
        _check_bracket(self.ties)
        if self.best_of % 2 == 0:
            raise FormatError("best_of", "best_of must be odd.")

    @property
    def zone_variants(self) -> list[Zones]:
        """The usual zones, then those that each of `gaps` gives."""
        zones = self.zones or {}
        return [zones, *(zones | gap.zones for gap in self.gaps)]

    def check_fits(self, teams: int) -> None:
        """Refuse zones that a table of this size has no room for, unless `teams` was stated."""
        for zones in self.zone_variants * (self.teams is None):
            try:
                # The last three of two teams are just both, as the presets need.
                _check_zones({name: _cut_to(zone, teams) for name, zone in zones.items()}, teams)
            except FormatError as error:
                raise InputError(f"{self.name}, in a table of {teams} teams: {error}") from None

    @property
    def ties(self) -> dict[int, Tie]:
        """The bracket by match number. A tie with none follows on from the one before."""
        ties: dict[int, Tie] = {}
        for tie in self.bracket:
            number = tie.number or max(ties, default=0) + 1
            if ties.setdefault(number, tie) is not tie:
                raise FormatError(f"= {number}", f"Two ties are number {number}. Renumber one.")
        return ties


def _cut_to(zone: Places, teams: int) -> Places:
    return tuple(max(place, -teams) for place in zone)


def _check_zones(zones: Zones, teams: int | None) -> None:
    size = teams or 10_000
    for name, zone in zones.items():
        meant = get_close_matches(name.lower(), KNOWN_ZONES, 1, 0.8)
        if meant and name not in KNOWN_ZONES:
            raise FormatError(name, f"The zone {name!r} seems misspelt. Write {meant[0]}.")
        if name.lower() in _OUR_COLUMNS:
            raise FormatError(name, f"p_{name} has a meaning already. Rename the zone {name!r}.")
        if zone and (len(zone) != 2 or not all(0 < abs(place) <= size for place in zone)):
            raise FormatError(
                name,
                f"The zone {name} must be a place in the table, or the first and last of several, "
                "like [3, 6]. The bottom place is -1.",
            )
        if zone and not places_in(zone, size):
            raise FormatError(name, f"The zone {name} ends before it starts. Swap its two places.")
    for (name, zone), (other, second) in itertools.combinations(zones.items(), 2):
        if set(places_in(zone, size)) & set(places_in(second, size)):
            raise FormatError(
                other,
                f"The zones {name} {list(zone)} and {other} {list(second)} overlap. "
                "Give each place to one zone only.",
            )


def _check_split(format: Format) -> None:
    places = sorted(place for group in format.split for place in group.places)
    if places and not (format.meetings and places == list(range(1, (format.teams or 0) + 1))):
        raise FormatError(
            "split",
            "A split needs meetings and teams, and its groups must hold each place once. "
            "List every place, like places = [1, 2, 3, 4, 5, 6].",
        )


def _check_bracket(ties: Mapping[int, Tie]) -> None:
    earlier: list[int] = []
    taken: set[Slot] = set()
    for number, tie in ties.items():
        for text, slot in zip(tie.teams, tie.slots, strict=True):
            where = f"Tie {number} ({tie.round}) has {text!r}"
            if missing := [match for match in slot.matches if match not in earlier]:
                raise FormatError(
                    f'"{text}"',
                    f"{where}, but no tie before it is number {missing[0]}. "
                    "Add that tie above it, or correct the number.",
                )
            if slot.kind in ("team", "unknown") or (
                slot.kind == "seed" and slot.number > len(slot.names)
            ):
                raise FormatError(
                    f'"{text}"', f"{where}, which is not a slot. Write one like 3, 1A or W2."
                )
            shared = slot.kind == "wild card" or (slot.kind == "place" and len(slot.names) > 1)
            if slot in taken and not shared:
                raise FormatError(f'"{text}"', f"{where}, which is used twice. Correct one.")
            taken.add(slot)
        earlier.append(number)
