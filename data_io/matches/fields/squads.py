"""A club's squads, such as its men's and its women's: different teams under one name."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from sportsbayes.data_io.errors import listed, option, quoted
from sportsbayes.data_io.matches.fields.words import plain
from sportsbayes.data_io.tables.account import notice
from sportsbayes.data_io.tables.cells import MISSING, clean_label
from sportsbayes.data_io.tables.columns import Columns, group_codes
from sportsbayes.data_io.tables.names import name_key

_TEAM = "{} ({})"
_SEXES = {
    "men": re.compile(
        r"m|men'?s?|males?|herren|männer|hommes|masculino?|maschile|heren|herr(ar|er)?|miehet"
    ),
    "women": re.compile(
        r"[wf]|women'?s?|females?|ladies|damen|frauen|femmes|féminin|fem[ei]nino|femminile|dames"
        r"|dam(er)?|naiset"
    ),
}
_OTHERS = re.compile(
    r"boys|girls|mixed|co-?ed|open|(senior|junior|master|reserve|adult)s?|youth|academy|jv"
    r"|(junior )?varsity|(u|under|over)[ -]?\d\d?s?|\d\d?u|(first|second|1st|2nd|3rd) (team|xi|xv)"
)


def squad_of(text: str) -> str:
    """'men' or 'women' for any word that means so, and otherwise the file's own."""
    if (words := plain(text)) in MISSING:
        return ""
    return next((sex for sex, said in _SEXES.items() if said.fullmatch(words)), clean_label(text))


def is_squad(text: str) -> bool:
    """Whether `text` names a sex, an age group or a level within a club."""
    return squad_of(text) in _SEXES or bool(_OTHERS.fullmatch(plain(text)))


def separate_squads(table: Columns, teams: np.ndarray) -> np.ndarray:
    """Give each squad competitions of its own, and names of its own if it shares any.

    `teams` are the home sides and then the away ones, as is what is returned.
    """
    squads = table.get("squad", np.array([]))
    if len(found := [squad for squad in pd.unique(squads) if squad]) < 2:
        return teams
    if _is_shared(table["competition"], squads):
        table["competition"] = _joined("{} {}", table["competition"], squads)
    if not _is_shared(teams, both := np.tile(squads, 2)):
        return teams
    apart = _joined(_TEAM, teams, both)
    notice(
        f"The squads {listed(map(quoted, found))} are different teams, named like "
        f"{quoted(apart[np.argmax(both != '')])}. If they are not, pass "
        f"{option('columns', {'squad': ''})}."
    )
    return apart


def with_squads(fixtures: pd.DataFrame, known: Iterable[str]) -> pd.DataFrame:
    """`fixtures` with each team's `squad` in its name, where that is how it is `known`."""
    if "squad" not in fixtures:
        return fixtures
    keys, sides = set(map(name_key, known)), {}
    for side in ("home", "away"):
        apart = _joined(_TEAM, fixtures[side].to_numpy(), fixtures["squad"].to_numpy())
        sides[side] = fixtures[side].mask([name_key(name) in keys for name in apart], apart)
    return fixtures.assign(**sides)


def _is_shared(names: np.ndarray, squads: np.ndarray) -> bool:
    names, squads = names[squads != ""], squads[squads != ""]
    return bool(group_codes(names, squads).max() > group_codes(names).max())


def _joined(form: str, names: np.ndarray, squads: np.ndarray) -> np.ndarray:
    pairs = zip(names, squads, strict=True)
    joined = [form.format(name, squad).strip() if squad else name for name, squad in pairs]
    return np.array(joined, dtype=object)
