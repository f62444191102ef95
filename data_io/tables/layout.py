"""How a layout is described, and how a row of headings is matched with one."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Literal

KICKS_IN_SCORE = ("kicks", "score")
"""The entry of `columns` which says that scores include the kicks of unmarked shoot-outs."""


@dataclass(frozen=True, eq=False)
class Layout:
    """What the columns of one kind of file are called, and what is known about such files.

    `fields` gives the headings of each of our columns as `heading_key` spells them, best first and
    separated by spaces. Each entry of `needs` lists alternatives such as `"x y | distance"`.
    A layout applies only to files that have every heading in its `signature`. `pairs` are
    headings that stand twice, once for each team, in the order of the teams' own columns.
    `output` lists the columns by which a reader knows its own tables. When the user names a
    column, its `rivals` are not looked for. Unread columns whose heading matches `clues` are
    examined for what else they may hold. `decimals` are the columns that may hold fractions.
    """

    kind: str
    fields: Mapping[str, str]
    needs: tuple[str, ...]
    signature: str = ""
    pairs: Mapping[str, str] = field(default_factory=dict)
    output: tuple[str, ...] = ()
    rivals: Mapping[str, str] = field(default_factory=dict)
    clues: str | None = None
    decimals: tuple[str, ...] = ("x", "y", "distance", "home_xg", "away_xg", "expected_putts")

    # What is known about one publisher's matches
    dayfirst: bool | None = None
    seasons: Literal["inferred", "one", "one winter", "calendar"] = "inferred"
    high_scoring: bool = False
    competition: str = ""
    by_side: bool = False  # a row for each team in each game
    stages: Mapping[str, str] = field(default_factory=dict)  # for the publisher's codes
    exhibitions: Mapping[str, str] = field(default_factory=dict)  # a pattern for a field's cells
    regular_games: int = 0  # of each team, where play-offs follow unmarked
    live: tuple[str, ...] = ()  # statuses of a match under way, which elsewhere mean its end
    kicks: Literal["apart", "added", "hidden"] = "apart"  # how a shoot-out enters the score
    former_names: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def headings(self) -> frozenset[str]:
        """Every heading that the layout knows."""
        return frozenset(" ".join([*self.fields.values(), *self.pairs.values()]).split())

    @cached_property
    def _claims(self) -> dict[str, list[tuple[int, str, str]]]:
        """For each heading, the columns that it may be, with its rank among their headings."""
        claims: dict[str, list[tuple[int, str, str]]] = {}
        for ours, headings in self.fields.items():
            for rank, key in enumerate(headings.split()):
                claims.setdefault(key, []).append((rank, ours, key))
        return claims

    def locate(self, keys: Mapping[str, int], columns: Mapping[str, str]) -> dict[str, int]:
        """The position of each of our columns among `keys`. The user's `columns` come first."""
        found = {
            ours: keys[heading_key(theirs)]
            for ours, theirs in columns.items()
            if ours in self.fields and theirs and heading_key(theirs) in keys
        }
        barred = {ours for ours, theirs in columns.items() if not theirs}
        barred.update(*(self.rivals.get(ours, "").split() for ours in found))
        free = {key: position for key, position in keys.items() if position not in found.values()}
        twice = {
            ours: key
            for ours, headings in self.pairs.items()
            for key in headings.split()
            if key in free and f"{key}.1" in free
        }
        single = free.keys() - set(twice.values())
        for _, ours, key in sorted(claim for own in single for claim in self._claims.get(own, ())):
            if ours not in barred:
                found.setdefault(ours, free[key])
        if "home" in found and "away" in found:
            sides = sorted(["home", "away"], key=found.__getitem__)
            for ours, key in twice.items():
                if f"home_{ours}" in barred:
                    continue
                found.setdefault(f"{sides[0]}_{ours}", free[key])
                found.setdefault(f"{sides[1]}_{ours}", free[f"{key}.1"])
        return found

    def missing(self, found: Mapping[str, int]) -> list[str]:
        """The entries of `needs` that `found` does not meet."""
        return [
            need
            for need in self.needs
            if not any(set(option.split()) <= found.keys() for option in need.split("|"))
        ]


@lru_cache(maxsize=8192)
def heading_key(heading: str) -> str:
    """A heading without case, spaces or punctuation, bar `#`, `%` and pandas' mark of a repeat."""
    text = unicodedata.normalize("NFKC", heading).casefold().strip()
    if text.startswith("unnamed: "):
        return ""
    text = text.replace(">", "over").replace("<", "under")
    return re.sub(r"\.(?!\d$)|[^\w#%.]|_", "", text)


def heading_keys(row: list[str]) -> dict[str, int]:
    """The position of each heading. A second `G` is `g.1`, and a blank after it `g.1>`."""
    keys: dict[str, int] = {}
    seen: Counter[str] = Counter()
    previous = ""
    for position, heading in enumerate(row):
        key = heading_key(heading) or f"{previous.rstrip('>')}>"
        previous = f"{key}.{seen[key]}" if seen[key] else key
        seen[key] += 1
        keys.setdefault(previous, position)
    return keys
