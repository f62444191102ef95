"""How a layout is described, and how a row of headings is matched with one."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Literal


@dataclass(frozen=True, eq=False)
class Layout:
    """What the columns of one kind of file are called, and what is known about such files.

    `fields` gives the headings of each of our columns as `heading_key` spells them, best first and
    separated by spaces. Each entry of `needs` lists alternatives such as `"x y | distance"`.
    A layout applies only to files that have every heading in its `signature`. `pairs` are
    headings that stand twice, once for each team, in the order of the teams' own columns.
    `output` lists the columns by which a reader knows its own tables.
    """

    kind: str
    fields: Mapping[str, str]
    needs: tuple[str, ...]
    signature: str = ""
    pairs: Mapping[str, str] = field(default_factory=dict)
    output: tuple[str, ...] = ()
    dayfirst: bool | None = None
    seasons: Literal["inferred", "one", "one winter", "calendar"] = "inferred"
    high_scoring: bool = False

    @cached_property
    def headings(self) -> frozenset[str]:
        """Every heading that the layout knows."""
        return frozenset(" ".join([*self.fields.values(), *self.pairs.values()]).split())

    def locate(self, keys: Mapping[str, int], columns: Mapping[str, str]) -> dict[str, int]:
        """The position of each of our columns among `keys`. The user's `columns` come first."""
        found = {
            ours: keys[heading_key(theirs)]
            for ours, theirs in columns.items()
            if ours in self.fields and heading_key(theirs) in keys
        }
        free = {key: position for key, position in keys.items() if position not in found.values()}
        twice = {
            ours: key
            for ours, headings in self.pairs.items()
            for key in headings.split()
            if key in free and f"{key}.1" in free
        }
        for ours, headings in self.fields.items():
            present = [key for key in headings.split() if key in free and key not in twice.values()]
            if present:
                found.setdefault(ours, free[present[0]])
        if "home" in found and "away" in found:
            sides = sorted(["home", "away"], key=found.__getitem__)
            for ours, key in twice.items():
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
