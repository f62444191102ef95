"""Dates that lie outside their own season, and the order of rows that have none."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from sportsbayes.data_io.errors import quoted
from sportsbayes.data_io.matches.seasons import LOCKDOWN, first_years
from sportsbayes.data_io.tables.account import notice
from sportsbayes.data_io.tables.columns import Columns, group_codes, rows_by_group, select
from sportsbayes.data_io.tables.faults import collecting
from sportsbayes.data_io.tables.sheet import Sheet

_MOST_STRAYS = 3
_FEWEST_MATCHES = 10
_FEWEST_STEPS = 2
_MORE_THAN_A_TOURNAMENT = 50
_PAUSE_DAYS = 45
_LONGEST_PAUSE_DAYS = 120
_SEASON_DAYS = 350
_YEAR_DAYS = 366
_LONGEST_SEASON_DAYS = 550  # a file may date half of a season a year late


def refuse_stray_dates(table: Columns, sheets: Sequence[Sheet]) -> None:
    """Refuse a few dates that stand apart from the rest of their season, stated or not."""
    seasons = [sheet.layout.seasons != "calendar" for sheet in sheets]
    rows = np.flatnonzero(~np.isnat(table["date"]) & np.array(seasons)[table["sheet"]])
    days = table["date"].astype("datetime64[D]").astype(np.int64)
    groups = group_codes(*(table[key][rows] for key in ("sheet", "competition", "season")))
    with collecting():
        for positions in rows_by_group(groups):
            own = rows[positions]
            sheet = sheets[table["sheet"][own[0]]]
            if len(own) < _FEWEST_MATCHES:
                continue
            stated = table["season"][own[0]] != "" or sheet.layout.seasons.startswith("one")
            sides = np.array([table["home_code"][own], table["away_code"][own]])
            if (strays := _strays(days[own], sides, stated, sheet.is_ours)).any():
                start, end = (np.datetime64(int(f(days[own][~strays])), "D") for f in (min, max))
                bad = np.isin(np.arange(len(sheet)), table["position"][own[strays]])
                sheet.refuse(
                    bad,
                    "date" if "date" in sheet else "year",
                    f"which lies outside its season: the matches around it are of {start} to "
                    f"{end}. Correct the date, or give the row its own season in a season column.",
                )


def _strays(days: np.ndarray, sides: np.ndarray, stated: bool, checked_before: bool) -> np.ndarray:
    """Rows that are far from a league's season, or that show two of three signs of a slip."""
    strays = np.zeros(len(days), dtype=bool)
    order = np.argsort(days, kind="stable")
    paused = np.diff(days[order]).max() > _PAUSE_DAYS
    for ends in (order, order[::-1]) if paused else ():
        for few, gap, rest in _far_ends(days, ends):
            length, misplaced = np.ptp(days[rest]), _inside(few, days)
            one_season = stated and length <= _LONGEST_SEASON_DAYS
            overlong = one_season and gap + length > (_SEASON_DAYS if misplaced else _YEAR_DAYS)
            far = gap > (_YEAR_DAYS if one_season else 5 * _YEAR_DAYS)
            if far or sum([gap > _LONGEST_PAUSE_DAYS, overlong, misplaced]) >= 2 + checked_before:
                nearest = rest[np.abs(days[rest] - days[rest[0]]) < _YEAR_DAYS]
                # In its place in the file, it may open a tournament held every few years.
                enough = misplaced or one_season or len(nearest) >= _MORE_THAN_A_TOURNAMENT
                strays[few] |= enough and _is_league(sides[:, nearest], 2 if misplaced else 5)
    return strays if stated else strays | _spikes(days)


def _is_league(sides: np.ndarray, fewest_games: int) -> bool:
    """Whether teams play about equally often. A cup may wait months for its final."""
    games = np.bincount(pd.factorize(sides.ravel())[0])
    usual = np.median(games)
    enough = usual >= fewest_games and sides.shape[1] >= _FEWEST_MATCHES - 1
    return bool(enough and np.mean(np.abs(games - usual) <= usual / 2) >= 0.6)


def _far_ends(days: np.ndarray, order: np.ndarray) -> Iterator[tuple[np.ndarray, int, np.ndarray]]:
    """The first few rows in `order` that a pause parts from the rest, the pause, and the rest."""
    lockdown = LOCKDOWN.astype(np.int64)
    for count in range(1, min(_MOST_STRAYS, len(days) // _FEWEST_MATCHES) + 1):
        before, after = sorted(days[order[count - 1 : count + 1]])
        locked_down = lockdown - 60 < before < lockdown < after < lockdown + _YEAR_DAYS
        if after - before > _PAUSE_DAYS and not locked_down:
            yield order[:count], after - before, order[count:]


def _inside(few: np.ndarray, days: np.ndarray) -> bool:
    """Whether rows stand among others in a file that is in order, not at the end of their date."""
    steps = np.sign(np.diff(days))
    forwards, backwards = (steps > 0).sum(), (steps < 0).sum()
    if min(forwards, backwards) > 0.2 * (forwards + backwards) + len(few):
        return False
    last = (days[few[0]] > np.median(days)) == (forwards > backwards)
    return bool(few.min() < len(days) - len(few) if last else few.max() >= len(few))


def _spikes(days: np.ndarray) -> np.ndarray:
    """In a file that is in order, a date about a year or more from both of its neighbours."""
    back, on = days[1:-1] - days[:-2], days[1:-1] - days[2:]
    spikes = (np.minimum(abs(back), abs(on)) > _SEASON_DAYS - 20) & (abs(back - on) < 30)
    steps = np.sign(np.diff(days))
    disorder = min((steps > 0).sum(), (steps < 0).sum())
    in_order = spikes.sum() <= _MOST_STRAYS and disorder <= 0.1 * (steps != 0).sum() + spikes.sum()
    return np.pad(spikes & in_order, 1)


def oldest_first(table: Columns, sheets: Sequence[Sheet]) -> Columns:
    """Undated seasons in the order of their labels, each turned round if it runs backwards."""
    if not np.isnat(table["date"]).all():
        return table
    codes, labels = pd.factorize(table["season"])
    years = first_years(labels)[codes] if len(labels) > 1 else np.zeros(len(codes))
    if np.isnan(years).any():
        notice(
            f"Nothing dates the seasons, so {quoted(labels[-1])}, listed last, is taken for the "
            "latest. If it is not, put a year in each season's name."
        )
        years = codes.astype(float)
    place, moved = np.arange(len(years)), bool((np.diff(years) < 0).any())
    for league in rows_by_group(group_codes(table["sheet"], table["competition"])):
        steps, turned = np.diff(years[league]), False
        newest_first = bool((steps <= 0).all() and steps.any())
        for rows in (league[at] for at in rows_by_group(group_codes(codes[league]))):
            if _runs_backwards(select(table, rows), otherwise=newest_first):
                place[rows], turned, moved = rows[::-1], True, True
        if turned:
            name = sheets[table["sheet"][league[0]]].name
            notice(f"{name} has no dates and runs newest first, so its rows are turned round.")
    return select(table, np.lexsort((place, years))) if moved else table


def _runs_backwards(season: Columns, otherwise: bool) -> bool:
    """By the rounds, else the matches' numbers, else the unplayed ones, else as `otherwise`."""
    rounds = pd.Series(season.get("round", []), dtype=str).str.extract(r"(\d+)")[0].astype(float)
    for numbers in (rounds.to_numpy(), season.get("number", np.array([]))):
        steps = np.diff(numbers[~np.isnan(numbers)])
        if (changes := np.count_nonzero(steps)) >= _FEWEST_STEPS:
            return bool((steps < 0).sum() > 0.8 * changes)
    unplayed = np.isnan(season["home_score"]) & (season["status"] == "") & ~season["put_off"]
    if _FEWEST_STEPS <= (count := unplayed.sum()) < len(unplayed):
        return bool(unplayed[:count].all() or (otherwise and not unplayed[-count:].all()))
    return otherwise
