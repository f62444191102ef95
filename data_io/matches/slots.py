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
    names = np.concatenate([table["home"], table["away"]])
    unplayed = np.tile(np.isnan(table["home_score"]), 2)
    slots = set(filter(is_slot, pd.unique(names[unplayed])))
    if slots:
        slots -= set(names[~unplayed])
    found = pd.Index(names).isin(slots) if slots else np.zeros(len(names), dtype=bool)
    return found.reshape(2, -1).any(axis=0)
