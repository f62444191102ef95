"""Matching the teams of one table with those of another, so that no team is split in two."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from sportsbayes.data_io.errors import DataError, listed, option, quoted
from sportsbayes.data_io.matches.fields.squads import with_squads
from sportsbayes.data_io.matches.seasons import SHORTEST_BREAK_DAYS
from sportsbayes.data_io.matches.spellings import nearest, same_team
from sportsbayes.data_io.tables.cells import clean_label
from sportsbayes.data_io.tables.columns import Columns, select
from sportsbayes.data_io.tables.names import name_key, own_names
from sportsbayes.data_io.tables.sheet import Sheet

_USUAL_TURNOVER = 0.25  # a division with promotion and relegation changes 6 of its 24 teams
_LONGEST_WINTER_DAYS = 100
_USUAL_SEASON_DAYS = 330
_KEYS = ("date", "season", "competition", "home", "away", "home_score")


def match_teams(
    fixtures: pd.DataFrame, known_teams: Iterable[str], new: Iterable[str] = ()
) -> pd.DataFrame:
    """`fixtures` with `home` and `away` spelt as in `known_teams`, or as in `new`.

    A team that is in neither raises `DataError` with the nearest known names.
    """
    known = [str(team) for team in known_teams]
    fixtures = with_squads(fixtures, known)
    spelling = {name_key(team): team for team in [*_names(new), *known]}
    exact = set(known)  # an old fit may hold two teams whose names are now one
    sides = {}
    for side in ("home", "away"):
        codes, names = pd.factorize(fixtures[side])
        for code, name in enumerate(names):
            if name_key(name) not in spelling:
                raise DataError(
                    f"Fixture {np.argmax(codes == code) + 1}: unknown team {quoted(name)}. The "
                    f"nearest known names are {listed(map(quoted, nearest(name, known)))}. Correct "
                    f"it, rename it {_with_aliases()}, or declare it new with "
                    f"{option('new', [name])}."
                )
        spelt = [name if name in exact else spelling[name_key(name)] for name in names]
        sides[side] = pd.array(spelt, "str").take(codes)
    return fixtures.assign(**sides)


def new_teams(fixtures: pd.DataFrame, history: pd.DataFrame, new: Iterable[str] = ()) -> list[str]:
    """The teams of `fixtures` that `history` lacks, if a new season explains them.

    Otherwise raises `DataError` with the unmatched names on both sides. Teams in `new` are taken
    on trust. Both tables are a reader's output.
    """
    fixtures = with_squads(fixtures, {*history["home"].unique(), *history["away"].unique()})
    later, earlier = (
        {key: table[key].to_numpy() for key in _KEYS} for table in (fixtures, history)
    )
    known, teams = _teams(earlier), _teams(later)
    unknown = [name for key, name in teams.items() if key not in known]
    trusted = {name_key(team) for team in _names(new)}
    if doubt := _doubt(later, earlier, trusted, must_meet=True):
        raise DataError(
            f"The fixtures have teams that the results lack, and a new season does not explain "
            f"them. {doubt} Rename them {_with_aliases()}, or declare a team new with "
            f"{option('new')}."
        )
    return unknown


def check_sources_agree(
    table: Columns, sheets: Sequence[Sheet], aliases: Mapping[str, str]
) -> None:
    """Refuse files that spell one team in two ways. One publisher's files are taken to agree."""
    trusted = own_names(aliases)
    needed = {key: table[key] for key in _KEYS}
    starts = pd.Series(table["date"]).groupby(table["sheet"]).min()
    order = list(starts.sort_values(kind="stable").index)
    for count, index in enumerate(order):
        layout, before = sheets[index].layout, order[:count]
        if all(layout.signature and sheets[other].layout is layout for other in before):
            continue
        later = select(needed, table["sheet"] == index)
        earlier = select(needed, np.isin(table["sheet"], before))
        if doubt := _doubt(later, earlier, trusted, must_meet=False):
            others = listed((sheets[other].name for other in reversed(before)), 3)
            raise DataError(
                f"{sheets[index].name} seems to spell teams differently from {others}. {doubt} "
                f"Rename them "
                f"{_with_aliases()}. Give a team that really is another one its own name "
                "twice, like Dundee,Dundee."
            )


def _names(new: Iterable[str]) -> list[str]:
    return [clean_label(str(team)) for team in ([new] if isinstance(new, str) else new)]


def _teams(table: Columns) -> dict[str, str]:
    names = pd.unique(np.concatenate([table["home"], table["away"]]))
    return {name_key(name): name for name in names}


def _doubt(later: Columns, earlier: Columns, trusted: Collection[str], must_meet: bool) -> str:
    """The unmatched names on both sides if they may hide a second spelling, else ''."""
    known, teams = _teams(earlier), _teams(later)
    unknown = [name for key, name in teams.items() if key not in known and key not in trusted]
    absent = [name for key, name in known.items() if key not in teams and key not in trusted]
    if not unknown or not absent:
        return ""
    twins = {name: old for name in unknown for old in absent if same_team(name, old)}
    seasons = _league_seasons(earlier, teams)
    latest = _teams(seasons[-1])
    departed = [name for key, name in latest.items() if key not in teams]
    if 2 * len(unknown) > len(teams) and not must_meet and len(teams) > 2:
        unexplained = False  # another league
    else:
        arrived = [key for key in teams if key not in latest and key not in trusted]
        unexplained = min(len(arrived), len(departed)) > _turnover(later, seasons, must_meet)
    if not twins and not unexplained:
        return ""
    guesses = [f"{quoted(name)} may be {quoted(old)}" for name, old in twins.items()]
    unmatched = dict.fromkeys([*twins.values(), *departed])
    return (
        f"Unknown: {listed(map(quoted, unknown), 30)}. "
        f"Known but unmatched: {listed(map(quoted, unmatched), 30)}."
        + (f" ({listed(guesses, 30)}.)" if guesses else "")
    )


def _league_seasons(earlier: Columns, teams: Collection[str]) -> list[Columns]:
    """The seasons, oldest first, of the competition that has most of `teams`."""
    frame = pd.DataFrame({key: earlier[key] for key in ("competition", "season", "date")})
    leagues = frame.groupby("competition", sort=False).indices.values()
    rows = max(leagues, key=lambda rows: len(_teams(select(earlier, rows)).keys() & set(teams)))
    starts = frame.iloc[rows].groupby("season", sort=False)["date"].min().sort_values(kind="stable")
    return [select(earlier, rows[earlier["season"][rows] == season]) for season in starts.index]


def _turnover(later: Columns, seasons: list[Columns], must_meet: bool) -> float:
    """How many teams may have been replaced between the last of `seasons` and `later`."""
    last = seasons[-1]
    games = Counter([*last["home"], *last["away"]]).values()
    is_league = min(games) >= max(2, np.median(list(games)) / 3)
    named = {*later["competition"], *last["competition"]} - {""}
    if not is_league or (len(named) > 1 and not must_meet):
        return max(2, len(games) / 2) if must_meet else math.inf
    if _same_season(later, seasons):
        return 0
    members = [_teams(season).keys() for season in seasons]
    seen = [len(now - before) for before, now in pairwise(members)]
    usual = max(2, math.ceil(_USUAL_TURNOVER * len(games)))
    return max([min(usual, 3) if len(seen) >= 2 else usual, *seen])  # a play-off may add a third


def _same_season(later: Columns, seasons: list[Columns]) -> bool:
    """Whether `later` carries on the last of `seasons`, rather than starting a new one."""
    last, teams = seasons[-1], len(_teams(seasons[-1]))
    full = len(seasons[-2]["home"]) if len(seasons) > 1 else teams * (teams - 1)
    unfinished = (last["home_score"] >= 0).sum() < 0.8 * max(full, len(last["home"]))
    coming, past = (table["date"][~np.isnat(table["date"])] for table in (later, last))
    if not (len(coming) and len(past)):
        return bool(unfinished)
    spans = np.array(
        [coming.max() - past.max(), coming.min() - past.max(), coming.max() - past.min()]
    )
    reach, pause, length = spans / np.timedelta64(1, "D")
    after_winter = unfinished and pause < _LONGEST_WINTER_DAYS and length < _USUAL_SEASON_DAYS
    same_name = set(later["season"]) == {last["season"][0]} != {""}
    return bool(reach < SHORTEST_BREAK_DAYS or after_winter or same_name)


def _with_aliases() -> str:
    return f"with {option('aliases')}, a table with a row for each like Spurs,Tottenham"
