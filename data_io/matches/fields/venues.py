"""Where each match was played, and whether either side was at home there."""

import re

import numpy as np
import pandas as pd

from sportsbayes.data_io.errors import option
from sportsbayes.data_io.matches.fields.stages import in_groups
from sportsbayes.data_io.matches.fields.words import side_of
from sportsbayes.data_io.tables.account import notice
from sportsbayes.data_io.tables.cells import booleans, clean_label
from sportsbayes.data_io.tables.columns import Columns
from sportsbayes.data_io.tables.layout import heading_key
from sportsbayes.data_io.tables.sheet import Sheet

_WORLD_CUP = re.compile(r"(FIFA )?World Cup (\d{4})")
_HOSTS = {
    **{"1930": "Uruguay", "1934": "Italy", "1938": "France", "1950": "Brazil"},
    **{"1954": "Switzerland", "1958": "Sweden", "1962": "Chile", "1966": "England"},
    **{"1970": "Mexico", "1974": "West Germany", "1978": "Argentina", "1982": "Spain"},
    **{"1986": "Mexico", "1990": "Italy", "1994": "USA,United States", "1998": "France"},
    **{"2002": "Japan,South Korea", "2006": "Germany", "2010": "South Africa", "2014": "Brazil"},
    **{"2018": "Russia", "2022": "Qatar", "2026": "Canada,Mexico,USA,United States"},
}


def read_venues(sheet: Sheet, part: Columns, neutral: bool | None) -> Columns:
    """`neutral`, and `venue` where the sheet names grounds. The user's `neutral` comes first."""
    named = "venue" in sheet and not _holds_sides(sheet, "venue")
    venues = {"venue": sheet.map("venue", clean_label)} if named else {}
    if neutral is not None:
        flags = np.full(len(sheet), bool(neutral))
    elif "neutral" in sheet and not _holds_sides(sheet, "neutral"):
        flags = booleans(sheet, "neutral")
    elif "neutral" in sheet or ("venue" in sheet and not named):
        flags = sheet.map("neutral" if "neutral" in sheet else "venue", side_of) == "neutral"
    elif "home_advantage" in sheet:
        flags = ~booleans(sheet, "home_advantage") & sheet.filled("home_advantage")
    elif named and (said := sheet.map("venue", _says_neutral, bool)).any():
        flags = said
    else:
        flags = _in_one_place(sheet, part | venues)
    return venues | {"neutral": flags}


def _says_neutral(venue: str) -> bool:
    return "neutral" in venue.lower()


def _holds_sides(sheet: Sheet, field: str) -> bool:
    """Whether a column says Home or Neutral. An N by itself is a no, unless it is a site's."""
    texts = [text for text in sheet.distinct(field)[0] if text]
    if not all(map(side_of, texts)):
        return False
    of_a_site = heading_key(sheet.headings.get(field, "")) in ("site", "venue", "location")
    return any(text.lower() != "n" or of_a_site for text in texts)


def _in_one_place(sheet: Sheet, part: Columns) -> np.ndarray:
    """Which matches are neutral for being in a tournament, whose groups have no return matches."""
    grouped, cup = in_groups(sheet), _WORLD_CUP.fullmatch(sheet.title)
    if not cup and not (grouped.any() and _has_no_homes(part, grouped)):
        return np.zeros(len(sheet), dtype=bool)
    hosts = _HOSTS.get(cup[2], "").split(",") if cup else []
    # Later rounds may take one of several hosts abroad.
    at_home = np.isin(part["home"], hosts) & (grouped | (len(hosts) == 1))
    if cup and np.isnan(part["home_score"]).all():  # a forecast takes hosts from the cup's format
        return ~at_home
    notice(
        f"{sheet.name} holds a tournament, so its matches are read as neutral"
        f"{', but for hosts listed first' if at_home.any() else ''}. To settle it, pass "
        f"{option('neutral', True)} or {option('neutral', False)}, or add a neutral column."
    )
    return ~at_home


def _has_no_homes(part: Columns, grouped: np.ndarray) -> bool:
    pairs = set(zip(part["home"][grouped], part["away"][grouped], strict=True))
    if 2 * sum((away, home) in pairs for home, away in pairs) > len(pairs):
        return False
    days = pd.Series(np.tile(part["date"][grouped], 2)).sort_values()
    teams = np.concatenate([part["home"][grouped], part["away"][grouped]])
    if days.groupby(teams[days.index]).diff().median() >= pd.Timedelta(weeks=1):
        return False  # a league's pace, before its return matches
    if "venue" not in part:
        return True
    hosts = pd.Series(part["home"][grouped]).groupby(part["venue"][grouped])
    own_grounds = (hosts.nunique() == 1).mean() > 0.8 and (hosts.size() > 1).any()
    return not own_grounds
