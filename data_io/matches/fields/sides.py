"""A log with a row for each team in each game, to a row for each game."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from sportsbayes.data_io.errors import DataError, counted, listed, option, quoted
from sportsbayes.data_io.matches.fields.words import side_of
from sportsbayes.data_io.tables.account import notice
from sportsbayes.data_io.tables.cells import labels, parse_numbers, truth
from sportsbayes.data_io.tables.columns import group_codes, renamed
from sportsbayes.data_io.tables.names import name_key
from sportsbayes.data_io.tables.sheet import Sheet

_HOME, _UNKNOWN, _NEUTRAL, _AWAY = 2, 1, 0, -1  # in order of claim to be listed first
_CLAIMS = {"home": _HOME, "neutral": _NEUTRAL, "away": _AWAY, "": _UNKNOWN}
_OF_A_SIDE = ("", "_score", "_xg", "_shots", "_on_target")


def one_row_a_game(sheet: Sheet, venues_given: bool) -> Sheet:
    """Each game once, from the home side's row, with the other side's cells from its own row."""
    sheet = _without_superseded(sheet)
    names = _latest_names(sheet)
    team, opponent = sheet.map("home", name_key), sheet.map("away", name_key)
    claim = _claims(sheet, team, opponent)
    game = _games(sheet, team, opponent)
    sizes = np.bincount(game)[game]
    sheet.refuse(sizes > 2, "game_id", "which more than two rows have. Keep one for each team.")
    order = np.lexsort((-claim, game))
    starts = np.flatnonzero(np.diff(game[order], prepend=-1))
    first, second = order[starts], order[np.append(starts[1:], len(order))[: len(starts)] - 1]
    if "away" not in sheet or ("home_score" in sheet and "away_score" not in sheet):
        if len(sheet) and (sizes == 1).all():
            raise DataError(f"{sheet.name} has one team's row for each game. Give both teams'.")
        sheet.set_aside(sizes == 1, "game", "with a row for one team only")
        first, second = first[first != second], second[first != second]
    _refuse_disagreement(sheet, sizes == 1, team, opponent)

    sheet = replace(sheet, cells=sheet.cells | {"home": pa.array(names, pa.string())})
    games = _paired(sheet, first, second, flip=(first == second) & (claim[first] == _AWAY))
    shared = (first != second) & (claim[first] == claim[second])
    unknown = (claim[first] == _UNKNOWN) & (shared | ("home" not in sheet.chosen))
    if unknown.any() and not venues_given:
        notice(
            f"{sheet.name} does not say who was at home in {counted(unknown.sum(), 'game')}, read "
            f"as neutral. Add a column of H and A, or pass {option('neutral', False)} if the team "
            "listed first was."
        )
    neutral = shared | unknown | (claim[first] == _NEUTRAL)
    neutral |= games.map("neutral", lambda text: truth(text) == 1, bool)
    cells = games.cells | {"neutral": pa.array(neutral)}
    if "won" in sheet and "finished" not in sheet:  # blank until the game is over
        cells["finished"] = pa.array(games.filled("won"))
    notice(f"{sheet.name}: read {len(sheet):,} rows, one for each team, as {len(games):,} games.")
    return replace(games, cells=cells)


def _without_superseded(sheet: Sheet) -> Sheet:
    """Without a team's second row for a game: a copy, or the score while it was under way."""
    if "game_id" not in sheet:
        return sheet
    visit = group_codes(*(sheet.distinct(field)[1] for field in ("game_id", "date", "home")))
    over = sheet.filled("won") if "won" in sheet else np.ones(len(sheet), bool)
    copy = pd.Series(group_codes(visit, over, sheet.distinct("home_score")[1])).duplicated()
    superseded = copy.to_numpy() | (~over & np.isin(visit, visit[over]))
    return sheet.set_aside(superseded, "row", "of a team that has another for the same game")


def _latest_names(sheet: Sheet) -> np.ndarray:
    """The teams' names. One that the log numbers goes by the last name that it had."""
    names = labels(sheet, "home", required=True)
    if "home_id" not in sheet or "away" in sheet:
        return names
    rows = pd.DataFrame({field: labels(sheet, field) for field in ("home_id", "date", "home")})
    latest = rows.sort_values("date").groupby("home_id")["home"].transform("last").sort_index()
    changes = {old: new for old, new in zip(names, latest, strict=True) if old != new}
    if changes:
        pairs = (f"{quoted(old)} as {quoted(new)}" for old, new in changes.items())
        notice(f"{sheet.name}: read teams by their latest names: {listed(pairs)}.")
    return renamed(names, changes)


def _claims(sheet: Sheet, team: np.ndarray, opponent: np.ndarray) -> np.ndarray:
    """Where each row says that its team played. Neutral games have two equal claims."""
    if "matchup" in sheet:
        return sheet.map("matchup", lambda text: _HOME if "vs" in text else _AWAY, int)
    texts, codes = sheet.distinct("side")
    sides = [side_of(text) for text in texts]
    if "home" in sheet.headings.get("side", "").lower() and all(truth(t) >= 0 for t in texts):
        sides = ["home" if truth(text) else "away" for text in texts]
    elif "@" in texts:  # and a blank at home
        sides = [side if text else "home" for side, text in zip(sides, texts, strict=True)]
    host = sheet.map("side", name_key)
    claims = np.array([_CLAIMS[side] for side in sides], int)[codes]
    named = (claims == _UNKNOWN) & (host != "")
    return np.select([named & (host == team), named & (host == opponent)], [_HOME, _AWAY], claims)


def _games(sheet: Sheet, team: np.ndarray, opponent: np.ndarray) -> np.ndarray:
    """Number the games: by the log's own numbers, or by the rows that mirror each other."""
    when = [sheet.distinct(field)[1] for field in ("date", "season", "game_id")]
    if "game_id" in sheet:
        sheet.refuse(~sheet.filled("game_id"), "game_id", "but every row needs one. Fill it in.")
    if "away" not in sheet:
        return group_codes(*when)
    ours, theirs = parse_numbers(sheet, "home_score"), parse_numbers(sheet, "away_score")
    swap = team > opponent
    halves = [(team, opponent), (opponent, team)]
    halves += [(ours, theirs), (theirs, ours)] * ("away_score" in sheet)
    result = group_codes(*when, *(np.where(swap, other, own) for own, other in halves))
    turn = pd.Series(result).groupby([result, swap]).cumcount().to_numpy()
    return group_codes(result, turn)


def _refuse_disagreement(
    sheet: Sheet, alone: np.ndarray, team: np.ndarray, opponent: np.ndarray
) -> None:
    if "date" in sheet and "away_score" in sheet and alone.any():
        rows = list(zip(sheet.distinct("date")[1], team, opponent, alone, strict=True))
        mirrors = {(day, other, own, True) for day, own, other, single in rows if single}
        problem = "but the opponent's row for that day has another score. Correct one of them."
        sheet.refuse(np.array([row in mirrors for row in rows]), "home_score", problem)


def _paired(sheet: Sheet, first: np.ndarray, second: np.ndarray, flip: np.ndarray) -> Sheet:
    """The `first` rows, with the away side's cells filled in, and the sides changed at `flip`."""
    flip = flip.copy()
    if "matchup" in sheet:  # at a neutral venue both rows have the same text, and name a host
        visitor = sheet.map("matchup", lambda text: text.partition("@")[0].strip() * ("@" in text))
        flip |= ((visitor == labels(sheet, "code")) & (visitor != ""))[first] & (first != second)
    games, count = sheet.take(first), len(sheet)

    def sides(own: pa.Array, other: pa.Array | None) -> tuple[pa.Array, pa.Array]:
        both = pa.concat_arrays(
            [each.cast(pa.string()) for each in (own, own if other is None else other)]
        )
        away = first + count if other is not None else second
        mask = (first == second) & (other is None)
        home = pa.array(np.where(flip, away, first), mask=mask & flip)
        away = pa.array(np.where(flip, first, away), mask=mask & ~flip)
        return both.take(home).fill_null(""), both.take(away).fill_null("")

    cells, headings = dict(games.cells), dict(sheet.headings)
    for home, away in ((f"home{ending}", f"away{ending}") for ending in _OF_A_SIDE):
        if home in sheet:
            cells[home], cells[away] = sides(sheet.cells[home], sheet.cells.get(away))
            headings.setdefault(away, headings[home])
    extras = {}
    for name, column in sheet.extras.items():
        if column.take(first).equals(column.take(second)):
            extras[name] = games.extras[name]
        else:
            extras[f"home_{name}"], extras[f"away_{name}"] = sides(column, None)
    return replace(games, cells=cells, headings=headings, extras=extras)
