"""One spelling for each team and player, and the user's aliases."""

import os
import unicodedata
from collections.abc import Mapping
from functools import lru_cache

import numpy as np
import pandas as pd

from sportsbayes.data_io.errors import DataError, quoted
from sportsbayes.data_io.formats.grid import Grid
from sportsbayes.data_io.formats.sources import open_sources, parsing
from sportsbayes.data_io.tables.cells import clean_label
from sportsbayes.data_io.tables.layout import heading_key

type Aliases = Mapping[str, str] | str | os.PathLike[str] | pd.DataFrame | None

_OLD_HEADINGS = {"alias", "from", "old", "oldname", "theirs", "variant"}
_SAME_MARKS = str.maketrans("\u2019\u2018`\u2010\u2013\u0131", "'''--i", " \u0307")


@lru_cache(maxsize=1 << 14)
def name_key(name: str) -> str:
    """What names share when they differ only in case, spacing or Unicode form."""
    folded = unicodedata.normalize("NFKC", clean_label(name)).casefold()
    return folded.translate(_SAME_MARKS).removesuffix(".")


def one_spelling(names: np.ndarray, aliases: Mapping[str, str] | None = None) -> np.ndarray:
    """`names` after `read_aliases`' renaming, each in the commonest of its spellings."""
    codes, distinct = pd.factorize(names)
    aliases = aliases or {}
    rarity = (-np.bincount(codes)).tolist()
    spelling = {name_key(name): name for name in aliases.values()}
    for _, name in sorted(zip(rarity, distinct, strict=True), key=_preference):
        spelling.setdefault(name_key(name), name)
    spelling |= aliases
    return np.array([spelling[name_key(name)] for name in distinct], dtype=object)[codes]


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
