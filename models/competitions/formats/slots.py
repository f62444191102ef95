"""The places in a bracket that teams have yet to fill, as fixture lists and formats write them."""

import re
from typing import Literal, NamedTuple

from sportsbayes.data_io import is_slot

type Kind = Literal["team", "place", "winner", "loser", "wild card", "seed", "rival", "unknown"]


class Slot(NamedTuple):
    """`number` is a place, a seed or a match. `names` are groups, matches, a league or a team."""

    kind: Kind
    number: int = 0
    names: tuple[str, ...] = ()

    @property
    def matches(self) -> list[int]:
        """The matches that must be played before the slot is filled."""
        if self.kind == "seed":
            return [int(name[1:]) for name in self.names]
        return [self.number] if self.kind in ("winner", "loser") else []


def listed_slot(text: str) -> Slot:
    """What a name in a list of fixtures stands for: `1A`, `3A/B/C`, `W73`, `L101`, or a team."""
    if found := re.fullmatch(r"([1-9]) ?([A-Z](?:/[A-Z])*|[A-Z]{4,})", text):
        groups = found[2].replace("/", "")
        if list(groups) == sorted(set(groups)):
            return Slot("place", int(found[1]), tuple(groups))
    if found := re.fullmatch(r"(?i)(w|l|(?:winner|loser)(?: of)?(?: match)? )(\d{1,4})", text):
        return Slot("winner" if found[1][0] in "Ww" else "loser", int(found[2]))
    if found := re.fullmatch(r"(?i)(winners?|runners?-up) (?:of )?group ([A-Z])", text):
        return Slot("place", 1 if found[1][0] in "Ww" else 2, (found[2].upper(),))
    if is_slot(text):
        return Slot("unknown")
    return Slot("team", names=(text,))


def format_slot(text: str) -> Slot:
    """As `listed_slot`, with the slots of play-offs: `3`, `1 Atlantic`, `16 in D1`,
    `wild card Central/Pacific` and `seed 1 of W2/W4`."""
    if found := re.fullmatch(r"(-?[1-9]\d*) in (.+)", text):
        return Slot("rival", int(found[1]), (found[2],))
    if found := re.fullmatch(r"wild card (.+)", text):
        return Slot("wild card", names=tuple(found[1].split("/")))
    if found := re.fullmatch(r"seed ([1-9]\d*) of (W\d+(?:/W\d+)*)", text):
        return Slot("seed", int(found[1]), tuple(found[2].split("/")))
    if found := re.fullmatch(r"([1-9]\d*)(?: (.+))?", text):
        return Slot("place", int(found[1]), tuple(found[2].split("/")) if found[2] else ())
    return listed_slot(text)
