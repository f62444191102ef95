"""Places in a cup's bracket whose team is not yet known."""

import re

import numpy as np
import pandas as pd

from sportsbayes.data_io.tables.columns import Columns

_SLOT = re.compile(r"[1-4][A-L](/?[A-L])*|[WL]\d{1,3}")
_IN_WORDS = re.compile(
    r"(?i)tb[acd]|to be (announced|confirmed|decided|determined)"
    r"|(winners?|losers?|runners?[ -]up)( of)? (group|match|game|play|semi|quarter|\d).*"
    r"|(group|match|game|uefa|ic|play-?off).* (winners?|losers?|runners?[ -]up)"
)


def is_slot(name: str) -> bool:
    """Whether a name, such as 1A, W73 or TBD, stands for a team that is not yet known."""
    return bool(_SLOT.fullmatch(name) or _IN_WORDS.fullmatch(name))


def undecided(table: Columns) -> np.ndarray:
    """Which rows have a slot for a team. A name that has played, like a school's 3A, is a team."""
    unplayed = np.isnan(table["home_score"])
    home, away = table["home"], table["away"]
    if not (slots := set(filter(is_slot, {*home[unplayed], *away[unplayed]}))):
        return np.zeros(len(unplayed), dtype=bool)
    slots -= {*home[~unplayed], *away[~unplayed]}
    return pd.Index(home).isin(slots) | pd.Index(away).isin(slots)
