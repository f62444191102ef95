"""One spelling for each team and player, and the user's aliases."""

import os
import re
import unicodedata
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import combinations

import numpy as np
import pandas as pd

from sportsbayes.data_io.errors import DataError, listed, quoted
from sportsbayes.data_io.formats.grid import Grid
from sportsbayes.data_io.formats.sources import open_sources, parsing
from sportsbayes.data_io.tables.account import notice
from sportsbayes.data_io.tables.cells import clean_label
from sportsbayes.data_io.tables.columns import factorize
from sportsbayes.data_io.tables.layout import heading_key

type Aliases = Mapping[str, str] | str | os.PathLike[str] | pd.DataFrame | None

_OLD_HEADINGS = {"alias", "from", "old", "oldname", "theirs", "variant"}
_SAME_MARKS = str.maketrans("\u2019\u2018`\u2010\u2013\u0131øłđð", "'''--ioldd", " ")
_LABEL = re.compile(r"\w|[iv]+|[a-z]*\d+|[js]r")
_ACCENT_OR_HYPHEN = re.compile(r"[\u0300-\u036f]|(?<!\d)-|-(?!\d)")


@lru_cache(maxsize=1 << 14)
def name_key(name: str) -> str:
    """What names share when they differ only in case, accents, hyphens or spaces."""
    folded = unicodedata.normalize("NFKD", clean_label(name)).casefold().translate(_SAME_MARKS)
    return _ACCENT_OR_HYPHEN.sub("", folded).removesuffix(".") or folded


def one_slip_apart(first: str, second: str) -> bool:
    """Whether one letter added, dropped, changed or swapped with the next makes the other name."""
    short, long = sorted((name_key(first), name_key(second)), key=len)
    if len(long) - len(short) > 1 or short == long:
        return False
    same = next((at for at, letter in enumerate(short) if letter != long[at]), len(short))
    short, long = short[same:], long[same:]
    return short == long[1:] or short[1:] == long[1:] or short == long[1::-1] + long[2:]


def pairs_one_slip_apart(names: Sequence[str] | np.ndarray) -> list[tuple[int, int]]:
    """The positions of all such names. Each such pair is the same once a letter or none is cut."""
    sharing: dict[str, list[int]] = {}
    for at, key in enumerate(map(name_key, names)):
        for cut in {key[:place] + key[place + 1 :] for place in range(len(key) + 1)}:
            sharing.setdefault(cut, []).append(at)
    pairs = {
        pair for group in sharing.values() if len(group) > 1 for pair in combinations(group, 2)
    }
    return sorted(pair for pair in pairs if one_slip_apart(names[pair[0]], names[pair[1]]))


def differ_by_a_label(first: str, second: str) -> bool:
    """Whether names differ only in an initial, a number, or a mark such as B, II or U21."""
    words = [set(re.findall(r"\w+", name.casefold())) for name in (first, second)]
    return all(_LABEL.fullmatch(word) for word in words[0] ^ words[1])


def one_spelling(names: np.ndarray, aliases: Mapping[str, str] | None = None) -> np.ndarray:
    """`names` after `read_aliases`' renaming, each in the commonest of its spellings."""
    codes, distinct = factorize(names)
    aliases = aliases or {}
    rarity = (-np.bincount(codes)).tolist()
    spelling = {name_key(name): name for name in aliases.values()}
    for _, name in sorted(zip(rarity, distinct, strict=True), key=_preference):
        spelling.setdefault(name_key(name), name)
    spelling |= aliases
    chosen = [spelling[name_key(name)] for name in distinct]
    joined = [
        f"{quoted(name)} as {quoted(one)}"
        for name, one in zip(distinct, chosen, strict=True)
        if name.casefold() != one.casefold() and name_key(name) not in aliases
    ]
    if joined:
        notice(f"Names that differ only in accents, hyphens or spaces are one: {listed(joined)}.")
    return np.array(chosen, dtype=object)[codes]


def _preference(candidate: tuple[int, str]) -> tuple[int, bool]:
    """The commonest spelling first; among equals, one in ordinary letters and mixed case."""
    rarity, name = candidate
    odd = name.isupper() or name.islower() or name.endswith(".")
    return rarity, odd or not unicodedata.is_normalized("NFKC", name)


def read_aliases(aliases: Aliases) -> dict[str, str]:
    """The name to use for each `name_key`, with chains of renamings followed to their end."""
    if aliases is None:
        return {}
    if isinstance(aliases, Mapping):
        pairs = [("aliases", str(old), str(new)) for old, new in aliases.items()]
    else:
        grids = [grids[0] for grids in open_sources(aliases, lambda row: 0)]
        pairs = [pair for grid in grids for pair in _pairs(grid)]
    renaming: dict[str, str] = {}
    for where, old, new in pairs:
        if not name_key(old) or not name_key(new):
            raise DataError(f"{where}: {quoted(old or new)} stands alone. Give both of its names.")
        if name_key(earlier := renaming.setdefault(name_key(old), clean_label(new))) != name_key(
            new
        ):
            raise DataError(
                f"{where}: {quoted(old)} becomes {quoted(earlier)} and {quoted(new)}. Keep one."
            )
    return {key: _last_name(name, renaming) for key, name in renaming.items()}


def own_names(aliases: Mapping[str, str]) -> set[str]:
    """The keys of the names that `read_aliases` leaves as they are: the user vouches for them."""
    return {key for key, name in aliases.items() if key == name_key(name)}


def _last_name(name: str, renaming: Mapping[str, str]) -> str:
    for _ in range(len(renaming) + 1):
        following = renaming.get(name_key(name), name)
        if name_key(following) == name_key(name):
            return following
        name = following
    raise DataError(f"The aliases rename {quoted(name)} in a circle. Point them all to one name.")


def _pairs(grid: Grid) -> list[tuple[str, str, str]]:
    """Each row's place, old name and new name. The header is optional."""
    top = next((at for at, row in enumerate(grid.head) if sum(map(bool, row)) > 1), None)
    if top is None:
        raise DataError(
            f"{grid.name}: aliases need two columns. Write each name as it is found and then the "
            "name to use, like Spurs,Tottenham."
        )
    positions = [position for position, cell in enumerate(grid.head[top]) if cell][:2]
    first, second = (grid.head[top][position] for position in positions)
    with parsing(grid.name):
        columns, rows = grid.body(top, positions)
        old, new = (column.cast("string").fill_null("").to_pylist() for column in columns)
    if heading_key(second) in _OLD_HEADINGS:
        old, new = new, old
    pairs = [(f"{grid.name}, row {row}", *pair) for row, *pair in zip(rows, old, new, strict=True)]
    if grid.numbered_head and not {heading_key(first), heading_key(second)} & _OLD_HEADINGS:
        pairs.insert(0, (f"{grid.name}, row {top + 1}", first, second))
    return [(where, old, new) for where, old, new in pairs if (old + new).strip()]
