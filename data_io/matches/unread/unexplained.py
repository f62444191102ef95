"""Columns that we cannot read, but that behave like a status or part one club's squads.

Their words may be in any language, so they are judged by how they divide the matches.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from sportsbayes.data_io.errors import DataError, option, quoted
from sportsbayes.data_io.matches.fields.words import state_of
from sportsbayes.data_io.matches.unread.column import NUMBER, Column
from sportsbayes.data_io.matches.unread.contests import is_level
from sportsbayes.data_io.tables.columns import Columns, group_codes, select
from sportsbayes.data_io.tables.layout import heading_key
from sportsbayes.data_io.tables.sheet import Sheet

_MOST_VALUES = 6
_FEWEST_MATCHES = 10
_FEWEST_PLACEHOLDERS = 4  # as many real matches are all 0-0 about once in 20,000 times
_MOST_GOALLESS = 0.25
_FEW_ABANDONED, _SHARE_ABANDONED = 3, 0.02
_MOST_UNFINISHED = 0.4
_SAME_SCHEDULE = 0.8
_SIDE_BY_SIDE = 0.2  # a season's two halves share one month at most
_HARMLESS = (
    "weather conditions sky roof surface pitch field stadium arena ground city country region tv "
    "channel network broadcast broadcaster source provider bookmaker bookie referee umpire coach "
    "manager day weekday time timezone month ticket tickets kit colour color formation favourite "
    "favorite prediction pick tip bet total home away half ht currency sport"
)


def ask_about_unexplained(table: Columns, sheets: Sequence[Sheet]) -> None:
    """Refuse a sheet whose results may depend on a column that was not understood."""
    for index, sheet in enumerate(sheets):
        has_levels = is_level(sheet.headings.get("competition", ""))
        if not (sheet.unread or has_levels):
            continue
        rows = select(table, table["sheet"] == index)
        may_hide_squads = {"squad", "competition"}.isdisjoint(sheet.chosen)
        if has_levels and may_hide_squads and _overlap(rows, rows["competition"]) > 0:
            raise _which_squads(sheet, sheet.headings["competition"])
        kept = set(map(heading_key, sheet.extras))
        for column in (Column(name, sheet) for name in sheet.unread):
            if heading_key(column.heading) in kept or not 1 < column.count <= _MOST_VALUES:
                continue
            cells = column.cells[rows["position"]]
            if "status" not in {*sheet.cells, *sheet.chosen}:
                _ask_if_status(column, cells, rows)
            if may_hide_squads and _is_in_words(column) and _repeats_schedule(rows, cells):
                raise _which_squads(sheet, column.heading)


def _is_in_words(column: Column) -> bool:
    return not (column.is_flag or column.most(NUMBER.fullmatch) or column.says(_HARMLESS))


def _ask_if_status(column: Column, cells: np.ndarray, rows: Columns) -> None:
    doubtful = _placeholders(cells, rows)
    if not doubtful.any() and _is_in_words(column):
        doubtful = _unusual_results(cells, rows)
    if doubtful.any():
        sheet, first = column.sheet, doubtful.argmax()
        raise DataError(
            f"{sheet.where(rows['position'][first])}: {quoted(column.heading)} may say how each "
            f"match stands, and {quoted(cells[first])} that this score is no result. If so, call "
            "the column status and write Finished, Scheduled, Abandoned or Cancelled in it. If "
            f"every score is a final result, pass {option('columns', {'status': ''})}."
        )


def _placeholders(cells: np.ndarray, rows: Columns) -> np.ndarray:
    """The rows of a value that has no score but 0-0, unless it merely restates the score."""
    total = rows["home_score"] + rows["away_score"]
    goalless = total == 0
    for value in set(cells[goalless]) - set(cells[total > 0]):
        own = goalless & (cells == value)
        too_many = own.sum() > _MOST_GOALLESS * (total >= 0).sum()
        if own.sum() >= _FEWEST_PLACEHOLDERS and (too_many or (goalless & ~own).any()):
            return own
    return np.zeros(len(cells), dtype=bool)


def _unusual_results(cells: np.ndarray, rows: Columns) -> np.ndarray:
    """The scored rows without the word that most have, if nothing else explains that word."""
    margin = rows["home_score"] - rows["away_score"]
    scored, unplayed = ~np.isnan(margin), np.isnan(margin) & (rows["status"] == "")
    none = np.zeros(len(cells), dtype=bool)
    if scored.sum() < _FEWEST_MATCHES:
        return none
    usual = pd.Series(cells[scored]).mode()[0]
    others = scored & (cells != usual) & (cells != "")
    if not state_of(usual) or usual in cells[unplayed] or others[scored].mean() > _MOST_UNFINISHED:
        return none
    # Few matches are abandoned, and those under way are the latest. Fixtures show a status too.
    few = others.sum() <= max(_FEW_ABANDONED, _SHARE_ABANDONED * scored.sum())
    if not (few or _come_last(others[scored], rows["date"][scored]) or any(cells[unplayed])):
        return none
    weekday = rows["date"].astype("datetime64[D]").astype(np.int64) % 7
    goalless = rows["home_score"] + rows["away_score"] == 0
    known = [rows[name] for name in ("home", "competition", "season", "stage") if name in rows]
    causes = [*known, rows["neutral"], rows["status"], weekday, np.sign(margin), goalless]
    explained = any(_decides(cause[scored], cells[scored] == usual) for cause in causes)
    return none if explained else others


def _come_last(chosen: np.ndarray, dates: np.ndarray) -> bool:
    when = np.arange(len(dates)) if np.isnat(dates).any() else dates
    return bool((when[chosen] >= when[~chosen].max()).mean() > 0.5)


def _decides(cause: np.ndarray, effect: np.ndarray) -> bool:
    """Whether `effect` follows from a `cause` whose values recur, so that this is no accident."""
    values = group_codes(cause).max() + 1
    return bool(group_codes(cause, effect).max() + 1 == values and 2 * values <= len(cause))


def _repeats_schedule(rows: Columns, cells: np.ndarray) -> bool:
    """Whether the same pairings are played as often under two values, side by side."""
    pairing = group_codes(rows["competition"], rows["season"], rows["home"], rows["away"])
    values = group_codes(cells)
    meetings = np.zeros((values.max() + 1, pairing.max() + 1), dtype=np.int32)
    np.add.at(meetings, (values, pairing), 1)
    for value, own in enumerate(meetings):
        alike = (meetings[:value] == own)[:, own > 0].sum(axis=1)
        if (alike >= max(_FEWEST_MATCHES, _SAME_SCHEDULE * (own > 0).sum())).any():
            return _overlap(rows, cells) > _SIDE_BY_SIDE
    return False


def _overlap(rows: Columns, cells: np.ndarray) -> float:
    """How many values beyond one a team plays under in a usual month, or season if undated."""
    month = rows["date"].astype("datetime64[M]").astype(np.int64)
    spell = group_codes(rows["home"], rows["season"], month)
    return float((group_codes(spell, cells).max() + 1) / (spell.max() + 1) - 1)


def _which_squads(sheet: Sheet, heading: str) -> DataError:
    answers = [
        f"{option('columns', {'squad': heading})} if they are a club's different teams",
        f"{option('columns', {'competition': heading})} if the same teams play in each",
    ]
    return DataError(
        f"{sheet.name}: teams of the same names play under several values of {quoted(heading)}. "
        f"Pass {', or '.join(answers)}, or {option('columns', {'competition': ''})} to ignore it."
    )
