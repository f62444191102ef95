"""One sheet of rounds as columns, with a row for each round, or each event if that is all."""

import re
from pathlib import PurePath

import numpy as np

from sportsbayes.data_io.errors import DataError, option, quoted
from sportsbayes.data_io.golf.rounds import scores
from sportsbayes.data_io.golf.rounds.events import WITHDRAWN
from sportsbayes.data_io.matches.unread.calendar import holds_date
from sportsbayes.data_io.matches.unread.column import Column
from sportsbayes.data_io.tables.account import notice
from sportsbayes.data_io.tables.cells import clean_label, counts, labels, numbers
from sportsbayes.data_io.tables.columns import Columns, group_codes, select
from sportsbayes.data_io.tables.dates import dates
from sportsbayes.data_io.tables.layouts.rounds import BY_ROUND, GAINS, ROUNDS, SCORES
from sportsbayes.data_io.tables.sheet import Sheet

HOLES = 18
_UNDER_WAY = re.compile(r"([1-9]|1[0-7])(\.0)?\*?")
_MOST_GAINED = 100
# The sd of a round's strokes gained is under 4, even for the whole game.
_MOST_NOISE = 4.5
_ENOUGH_ROWS = 30


def rounds_of_sheet(sheet: Sheet, dayfirst: bool | None, per_round: bool | None) -> Columns:
    """A player who has no round keeps a row, whose values are NaN."""
    if "hole" in sheet:
        raise DataError(
            f"{sheet.name} has a row for each hole. To rate players, give each round's total. "
            "To measure putting, add the putts and the first putt's distance."
        )
    _ask_about_dates(sheet)
    entries = {name: labels(sheet, name) for name in ("tournament", "course", "player_id")}
    entries |= {
        "player": labels(sheet, "player", required=True),
        "date": dates(sheet, "date", dayfirst),
        "par": counts(sheet, "par", 100),
        "status": scores.statuses(sheet),
        "position": np.arange(len(sheet)),
    }
    sheet.refuse(
        sheet.map("thru", lambda text: bool(_UNDER_WAY.fullmatch(text)), bool)
        & (entries["status"] == ""),
        "thru",
        "so a round is under way, and only finished rounds can be read. Blank this cell, and that "
        "round's score if it shows one.",
    )
    if not sheet.is_ours:
        entries["tournament"] = _event_names(sheet, entries)
    return _long(sheet, entries, per_round) if sheet.layout is ROUNDS else _wide(sheet, entries)


def _ask_about_dates(sheet: Sheet) -> None:
    """Without dates skill cannot drift, so a column that seems to hold them is not passed over."""
    for heading in () if "date" in sheet.chosen else sheet.unread:
        column, players = Column(heading, sheet), sheet.distinct("player")[1]
        # A date of birth has one value for each player.
        if holds_date(column) and group_codes(players, column.cells).max() > players.max():
            raise DataError(
                f"{sheet.name} has no date column. If {quoted(heading)} is it, pass "
                f"{option('columns', {'date': heading})}; if not, "
                f"{option('columns', {'date': ''})}."
            )


def _event_names(sheet: Sheet, entries: Columns) -> np.ndarray:
    """An event with no name takes its file's, and one with no date its season too."""
    file, bracket, worksheet = sheet.name.partition(" [")
    names = entries["tournament"]
    names = np.where(names == "", clean_label(PurePath(file).stem + bracket + worksheet), names)
    seasons = labels(sheet, "season")
    return np.where(np.isnat(entries["date"]) & (seasons != ""), names + " " + seasons, names)


def _wide(sheet: Sheet, entries: Columns) -> Columns:
    fields = [field for field in BY_ROUND if field in sheet] or BY_ROUND[:1]
    values = np.array([scores.numbers_or_level(sheet, field) for field in fields])
    to_par, parts = scores.are_to_par(values), []
    for at, field in enumerate(fields):
        part = entries | {"round": np.full(len(sheet), BY_ROUND.index(field) + 1)}
        if f"{field}_course" in sheet:
            part["course"] = labels(sheet, f"{field}_course")
        is_last = np.isnan(values[at + 1 :]).all(axis=0)
        parts.append(part | _scores(sheet, field, values[at], part, is_last, to_par))
    table = {name: np.stack([part[name] for part in parts], 1).ravel() for name in parts[0]}
    played = ~np.isnan(table["to_par" if to_par else "score"]).reshape(len(sheet), -1)
    played[:, 0] |= ~played.any(axis=1)
    return select(table, played.ravel())


def _long(sheet: Sheet, entries: Columns, per_round: bool | None) -> Columns:
    by_event = "round" not in sheet and "rounds" in sheet
    if not sheet.cells.keys() & {"round", "rounds", "holes"}:
        notice(
            f"{sheet.name}: each row is read as one round. If they are whole events, add a "
            "column rounds with the number of their rounds."
        )
    table = entries | {"round": _round_numbers(sheet, default=0 if by_event else 1)}
    values = {name: scores.numbers_or_level(sheet, name) for name in SCORES if name in sheet}
    values |= {name: numbers(sheet, name) for name in GAINS if name in sheet}
    if "holes" in sheet and "sg_spatial" in sheet:  # Our own sums, over so many holes.
        table["rounds"], per_round = numbers(sheet, "holes") / HOLES, False
    elif by_event or (sheet.is_ours and "rounds" in sheet):
        table["rounds"] = numbers(sheet, "rounds")
    if "rounds" in table:
        rounds = table["rounds"]
        problem = "but a mean needs the number of its rounds, above 0. Correct it."
        sheet.refuse(~(rounds > 0) | (rounds > 1000), "rounds", problem)
        if per_round is None and not sheet.is_ours:
            _require_means(sheet, values, rounds)
        values = {
            name: each / rounds if per_round is False else each for name, each in values.items()
        }

    entry = group_codes(table["tournament"], table["date"], table["player"])
    last = np.zeros(len(sheet), int)
    np.maximum.at(last, entry, table["round"])
    for name, each in values.items():
        if name in GAINS:
            problem = "which is not one round's strokes gained. Correct it."
            sheet.refuse(
                abs(each) * np.minimum(table.get("rounds", 1), 1) > _MOST_GAINED, name, problem
            )
            table[name] = each
        else:
            to_par = name == "to_par" or scores.are_to_par(each)
            table |= _scores(sheet, name, each, table, table["round"] == last[entry], to_par)
    return table


def _round_numbers(sheet: Sheet, default: int) -> np.ndarray:
    if "round" not in sheet:
        return np.full(len(sheet), default)

    def number(text: str) -> int:
        digits = text.lower().removesuffix(".0").lstrip("round ")
        return int(digits) if digits.isdecimal() and len(digits) < 9 else -1

    found = sheet.map("round", number, int)
    least = 0 if sheet.is_ours else 1
    problem = "which is not a round's number. Write 1, 2 and so on."
    sheet.refuse((found < least) | (found > 10**6), "round", problem)
    return found


def _scores(
    sheet: Sheet, field: str, values: np.ndarray, table: Columns, is_last: np.ndarray, to_par: bool
) -> Columns:
    if to_par:
        scores.check_to_par(sheet, field, values)
        return {"to_par": values}
    rounds = group_codes(table["tournament"], table["date"], table["round"])
    withdrew = is_last & (table["status"] == WITHDRAWN) & (not sheet.is_ours)
    return {"score": scores.checked_strokes(sheet, field, values, rounds, withdrew)}


def _require_means(sheet: Sheet, values: Columns, rounds: np.ndarray) -> None:
    """Strokes gained by event are taken as means, unless they vary as totals would."""
    longer = rounds > rounds.mean()
    for name, each in values.items():
        in_doubt = name in SCORES or np.nanmean(rounds * each**2) > _MOST_NOISE**2
        if min(longer.sum(), (~longer).sum()) >= _ENOUGH_ROWS:
            in_doubt |= np.nanmean(each[longer] ** 2) > 1.3 * np.nanmean(each[~longer] ** 2)
        if in_doubt and (rounds > 1).any():
            raise DataError(
                f"{sheet.name}: {name} may be each event's total, or its mean a round. Give "
                f"{option('per_round', False)} for totals, or {option('per_round', True)}."
            )
