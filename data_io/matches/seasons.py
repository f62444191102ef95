"""Which season each match belongs to, where the file does not say.

No fixed date divides seasons, and the longest pause need not either: winter breaks can outlast
summer ones, and in 2020 leagues stopped for longer in mid-season than between seasons.
"""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from sportsbayes.data_io.errors import listed, option
from sportsbayes.data_io.tables.account import notice
from sportsbayes.data_io.tables.columns import Columns, group_codes, rows_by_group, select
from sportsbayes.data_io.tables.sheet import Sheet

SHORTEST_BREAK_DAYS = 28
_CERTAIN_BREAK_DAYS = 180
_LONGEST_SEASON_DAYS = 360
_LONGEST_DELAYED_SEASON_DAYS = 400
LOCKDOWN = np.datetime64("2020-04-15")


def season_order(matches: pd.DataFrame) -> list[str]:
    """The seasons of a table of matches by their first date, or without one by their labels."""
    starts = matches.groupby("season", sort=False)["date"].min()
    if starts.isna().any() and not np.isnan(years := first_years(starts.index)).any():
        return list(starts.index[np.lexsort((starts.to_numpy(), years))])
    return list(starts.sort_values(kind="stable", na_position="first").index)


def first_years(labels: Collection[str]) -> np.ndarray:
    """The year, or failing that the number, in each season's name: 1999 for 99/00 and for 9900."""
    pairs = [re.fullmatch(r"(\d\d)\D?(\d\d)", label) for label in labels]
    short = [int(pair[1]) for pair in pairs if pair and (int(pair[1]) + 1) % 100 == int(pair[2])]
    if len(short) == len(pairs):
        return np.array([year + (1900 if year >= 50 else 2000) for year in short], dtype=float)
    found = [re.search(r"\d{4}", label) or re.search(r"\d{1,3}", label) for label in labels]
    return np.array([year[0] if year else np.nan for year in found], dtype=float)


def fill_seasons(table: Columns, sheets: Sequence[Sheet], *, announce: bool) -> None:
    """Fill the blanks in `table["season"]` from the dates, one competition at a time."""
    season, dated = table["season"], ~np.isnat(table["date"])
    blank = season == ""
    if not (blank & dated).any():
        return
    rule = np.array([sheet.layout.seasons for sheet in sheets])[table["sheet"]]
    by_year = blank & dated & (rule == "calendar")
    years, codes = np.unique(_years(table["date"][by_year]), return_inverse=True)
    season[by_year] = years.astype(str).astype(object)[codes]
    rows = np.flatnonzero(dated & (rule != "calendar"))
    rows = rows[np.argsort(table["date"][rows], kind="stable")]
    guessed = blank & dated
    needed = {name: table[name] for name in ("date", "home", "away", "season", "sheet")}
    for positions in rows_by_group(group_codes(table["competition"][rows])):
        league = rows[positions]
        if blank[league].any():
            labels, certain = _label_league(select(needed, league), rule[league])
            season[league] = np.where(blank[league], labels, season[league])
            guessed[league] &= ~certain
    if not dated.all():
        by_sheet = pd.Series(season).replace("", None).groupby(table["sheet"])
        season[:] = by_sheet.ffill().fillna(by_sheet.bfill()).fillna("").to_numpy(object)
    if announce and guessed.any():
        _announce(season[guessed], table["date"][guessed])


def _announce(seasons: np.ndarray, dates: np.ndarray) -> None:
    spans = pd.Series(dates).groupby(seasons).agg(["min", "max"]).sort_values("min")
    described = [f"{name} ({a:%Y-%m-%d} to {b:%Y-%m-%d})" for name, a, b in spans.itertuples()]
    notice(
        f"Seasons inferred from the dates, latest first: {listed(reversed(described), 5)}. To set "
        f"them yourself, add a season column or pass {option('season')}."
    )


def _label_league(league: Columns, rule: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A season for each match (in date order), and whether its file holds just that season."""
    days = league["date"].astype("datetime64[D]")
    gaps = np.diff(days, prepend=days[0]).astype(int)
    certain = np.zeros(len(days), dtype=bool)
    for sheet in np.unique(league["sheet"][np.strings.startswith(rule, "one")]):
        own = np.flatnonzero(league["sheet"] == sheet)
        if _span(days[own]) <= _LONGEST_SEASON_DAYS:
            gaps[own[0] + 1 : own[-1] + 1] = 0
            certain[own] = True
    edges = [*_evident_starts(league, days, gaps), len(days)]
    starts = [cut for a, b in pairwise(edges) for cut in _split_long(days, gaps, a, b)]
    seasons = [slice(a, b) for a, b in pairwise([*starts, len(days)])]
    names = _names([days[season] for season in seasons], winter=(rule == "one winter").any())
    labels = np.empty(len(days), dtype=object) if names else _years(days).astype(str).astype(object)
    for season, name in zip(seasons, names, strict=False):
        stated = Counter(filter(None, league["season"][season]))
        labels[season].fill(stated.most_common(1)[0][0] if stated else name)
    return labels, certain


def _evident_starts(league: Columns, days: np.ndarray, gaps: np.ndarray) -> list[int]:
    """Where play resumes after half a year, or after a pause and with new teams."""

    def teams(start: int, stop: int) -> set[str]:
        return {*league["home"][start:stop], *league["away"][start:stop]}

    starts = [0]
    for resumes, stops in pairwise([*np.flatnonzero(gaps >= SHORTEST_BREAK_DAYS), len(days)]):
        so_far = teams(starts[-1], resumes)
        all_seen = resumes - starts[-1] >= 2 * len(so_far)  # after four games each
        if gaps[resumes] >= _CERTAIN_BREAK_DAYS or (all_seen and teams(resumes, stops) - so_far):
            starts.append(resumes)
    return starts


def _split_long(days: np.ndarray, gaps: np.ndarray, start: int, stop: int) -> list[int]:
    """Cut a stretch of more than a year at its longest pause, and so on."""
    starts, pending = [], [(start, stop)]
    while pending:
        start, stop = pending.pop()
        pauses, span = gaps[start + 1 : stop].copy(), _span(days[start:stop])
        lockdown = (days[start : stop - 1] < LOCKDOWN) & (days[start + 1 : stop] > LOCKDOWN)
        pauses[lockdown] = np.minimum(pauses[lockdown], SHORTEST_BREAK_DAYS)
        limit = _LONGEST_SEASON_DAYS
        if pauses.max(initial=0) <= SHORTEST_BREAK_DAYS:
            limit = _LONGEST_DELAYED_SEASON_DAYS
        if span <= limit or pauses.max() < SHORTEST_BREAK_DAYS:
            starts.append(start)
        else:
            cut = start + 1 + int(pauses.argmax())
            pending += [(cut, stop), (start, cut)]
    return starts


def _names(seasons: list[np.ndarray], winter: bool) -> list[str]:
    """Names like 2023/24 or 2024; none if play is so continuous that only calendar years fit."""
    if any(_span(days) > _LONGEST_DELAYED_SEASON_DAYS for days in seasons):
        return []
    first, last = (_years(np.array([days[end] for days in seasons])) for end in (0, -1))
    middles = np.array([days[0] + (days[-1] - days[0]) // 2 for days in seasons])
    autumns = np.where(first != last, first, _years(middles - np.timedelta64(182, "D")))
    summers = [str(year) for year in first]
    winters = [f"{year}/{(year + 1) % 100:02d}" for year in autumns]
    # The first and last seasons may be cut short, so their lying within one year proves nothing.
    crossing, within = (first != last).sum(), (first == last)[1:-1].sum()
    choices = (winters, summers) if winter or crossing > within else (summers, winters)
    return next((names for names in choices if len(set(names)) == len(names)), [])


def _span(days: np.ndarray) -> int:
    return int((days[-1] - days[0]).astype(int))


def _years(dates: np.ndarray) -> np.ndarray:
    return dates.astype("datetime64[Y]").astype(int) + 1970
