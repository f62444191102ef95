"""Round scores and strokes gained, across events."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from sportsbayes.data_io.errors import DataError, OptionError, counted, listed, option, quoted
from sportsbayes.data_io.formats.sources import Source
from sportsbayes.data_io.golf.rounds.events import EVENT, copied_rows, event_dates
from sportsbayes.data_io.golf.rounds.sheets import rounds_of_sheet
from sportsbayes.data_io.tables.account import notice
from sportsbayes.data_io.tables.cells import clean_label
from sportsbayes.data_io.tables.columns import (
    Columns,
    first_repeat,
    first_rows,
    group_codes,
    origin,
    select,
    stack,
    to_frame,
)
from sportsbayes.data_io.tables.extras import carry_extras
from sportsbayes.data_io.tables.faults import collecting
from sportsbayes.data_io.tables.header import Renaming, read_sheets
from sportsbayes.data_io.tables.keep import Keep, Names
from sportsbayes.data_io.tables.layouts.rounds import (
    GAINS,
    LEADERBOARD,
    ROUND_COLUMNS,
    ROUNDS,
    SCORES,
)
from sportsbayes.data_io.tables.names import (
    Aliases,
    differ_by_a_label,
    name_key,
    one_spelling,
    own_names,
    pairs_one_slip_apart,
    read_aliases,
)
from sportsbayes.data_io.tables.sheet import Sheet

_AMATEUR = r"\s*(\([aA]\)|\*)$"


def read_rounds(
    source: Source,
    *,
    columns: Renaming = None,
    aliases: Aliases = None,
    dayfirst: bool | None = None,
    tournament: str | None = None,
    date: object = None,
    per_round: bool | None = None,
    keep: Names = (),
    keep_if_present: Names = (),
) -> pd.DataFrame:
    """Read golfers' rounds, from long tables or from leaderboards with R1, R2 and so on.

    Args:
        source: A path, a URL, a DataFrame or a list of them. A long table needs `player`, and
            `score`, `to_par` or a kind of strokes gained, such as `sg_putt`.
        tournament, date: Those of every row, for a leaderboard that does not give them.
        per_round: Whether a table with a row for each event, and a column of `rounds`, holds means
            or totals. By default strokes gained are means, and in any doubt it asks.

    The other options are those of `read_putts`.

    Returns:
        `tournament, date, course, player, round`, the values a round, and `status` ('cut',
        'withdrawn' or ''). `date` is the event's first. A row for a whole event has round 0, and
        the number of its `rounds`.
    """
    sheets = read_sheets(source, (LEADERBOARD, ROUNDS), columns, keep=Keep(keep, keep_if_present))
    return rounds_of(
        sheets,
        aliases=aliases,
        dayfirst=dayfirst,
        tournament=tournament,
        date=date,
        per_round=per_round,
    )


def rounds_of(sheets: Sequence[Sheet], **options: Any) -> pd.DataFrame:
    """The table of `read_rounds`, from sheets that are already open."""
    table = entries_of(sheets, **options)
    played = has_value(table)
    for index, sheet in enumerate(sheets):
        empty = table["position"][~played & (table["sheet"] == index)]
        sheet.set_aside(np.isin(np.arange(len(sheet)), empty), "row", "with no score")
    if not played.any():
        raise DataError(f"{sheets[0].name} has no scores yet. Give rounds that were played.")
    table = select(table, played)
    undated = np.isnat(table["date"])
    if undated.any() and not undated.all():
        raise DataError(
            f"{origin(sheets, table, int(undated.argmax()))} has no date, and other rounds have "
            "one. Skill changes with time, so give every event its date."
        )
    carry_extras(table, sheets)
    rounds = to_frame(table, ROUND_COLUMNS)
    if not all(sheet.is_ours for sheet in sheets):
        _note_copies(rounds)
    return rounds


def entries_of(
    sheets: Sequence[Sheet],
    aliases: Aliases = None,
    dayfirst: bool | None = None,
    tournament: str | None = None,
    date: object = None,
    per_round: bool | None = None,
) -> Columns:
    """Every player's rounds, with a row of NaN for one who has none."""
    with collecting():
        parts = [rounds_of_sheet(sheet, dayfirst, per_round) for sheet in sheets]
    if any("rounds" in part for part in parts):
        parts = [{"rounds": np.ones(len(part["round"]))} | part for part in parts]
    table = stack(parts)
    if tournament is not None:
        table["tournament"].fill(clean_label(str(tournament)))
    if date is not None:
        table["date"].fill(_day(date))
    table["course"] = one_spelling(table["course"])
    # Each year's event keeps its own spelling, so that results can be joined to the source.
    events = group_codes(one_spelling(table["tournament"]), table["date"])
    table["tournament"] = table["tournament"][first_rows(events)][events]
    table["player"] = player_names(table["player"], table["player_id"], aliases)
    keys = pd.DataFrame({name: table[name] for name in (*EVENT, "player", "round")})
    table["date"] = event_dates(keys).to_numpy()
    _refuse_repeats(table, sheets)
    if not all(sheet.is_ours for sheet in sheets):
        _refuse_misspelt(table, sheets, own_names(read_aliases(aliases)))
    _score_one_way(table, sheets)
    return table


def has_value(table: Columns) -> np.ndarray:
    return ~np.isnan([table[name] for name in (*SCORES, *GAINS) if name in table]).all(axis=0)


def player_names(names: np.ndarray, ids: np.ndarray, aliases: Aliases = None) -> np.ndarray:
    """One name for each player. Numbers join one player's spellings, and tell namesakes apart."""
    codes, written = pd.factorize(names)
    plain = pd.Series(written, dtype=object).replace(_AMATEUR, "", regex=True).to_numpy()[codes]
    players = pd.Series(one_spelling(plain, read_aliases(aliases)), dtype=object)
    numbers = pd.Series(ids, dtype=object).mask((ids == "") | (ids == names))
    if numbers.isna().all():
        return players.to_numpy()
    players = players.groupby(numbers).transform("first").fillna(players)
    shared = numbers.groupby(players).transform("nunique") > 1
    if len(unsure := players[shared & numbers.isna()]):
        raise DataError(
            f"Two players with different numbers are called {quoted(unsure.iloc[0])}, and some "
            "rounds have the name alone. Give those rounds a player_id."
        )
    return players.mask(shared, players + " (" + numbers + ")").to_numpy()


def _day(date: object) -> np.datetime64:
    day = pd.to_datetime(str(date), format="ISO8601", errors="coerce")
    if pd.isna(day):
        raise OptionError("date", f"must be a date, written as 2024-08-31, not {date!r}.")
    return day.tz_localize(None).normalize().to_datetime64()


def _refuse_repeats(table: Columns, sheets: Sequence[Sheet]) -> None:
    if repeat := first_repeat(*(table[key] for key in (*EVENT, "player", "round"))):
        first, second = repeat
        played = has_value(table)[second] and table["round"][second]
        event = f"in round {table['round'][second]} of {table['tournament'][second]}"
        raise DataError(
            f"{origin(sheets, table, second)}: {quoted(table['player'][second])} is "
            f"{event if played else 'listed'} twice, first at {origin(sheets, table, first)}. Keep "
            "one row, or add the column that tells them apart: round, date, tournament or "
            "player_id."
        )


def _refuse_misspelt(table: Columns, sheets: Sequence[Sheet], trusted: set[str]) -> None:
    """Refuse a name that plays just the rounds of an event that another, one slip away, lacks."""
    players, names = pd.factorize(table["player"])
    events = group_codes(*(table[key] for key in EVENT))
    for pair in pairs_one_slip_apart(names):
        first, second = (names[at] for at in pair)
        if differ_by_a_label(first, second) or {name_key(first), name_key(second)} & trusted:
            continue
        rows = np.flatnonzero(np.isin(players, pair))
        for own in pd.Series(rows).groupby(events[rows]).groups.values():
            both = rows[own]
            if len(set(players[both])) == 2 and len(set(table["round"][both])) == len(both):
                row = both[players[both] == pair[1]][0]
                raise DataError(
                    f"{origin(sheets, table, row)}: {quoted(second)} plays just the rounds that "
                    f"{quoted(first)} lacks. If they are one player, correct the name or join "
                    f"them with {option('aliases')}. If not, give one as its own alias."
                )


def _score_one_way(table: Columns, sheets: Sequence[Sheet]) -> None:
    """Keep only a column of scores that every scored row has, converting by `par` if need be."""
    if not set(SCORES) <= table.keys():
        return
    table["to_par"] = np.where(
        np.isnan(table["to_par"]), table["score"] - table["par"], table["to_par"]
    )
    lacks = {name: np.isnan(table[name]) for name in SCORES}
    scored = ~(lacks["score"] & lacks["to_par"])
    gaps = {name: scored & lacks[name] for name in SCORES}
    if all(gap.any() for gap in gaps.values()):
        to_par, strokes = (origin(sheets, table, int(gaps[name].argmax())) for name in SCORES)
        raise DataError(
            f"{strokes} is a count of strokes, and {to_par} a score to par. Write all in one way, "
            "or add a column par beside the strokes."
        )
    for name in SCORES:
        if gaps[name].any():
            del table[name]


def _note_copies(rounds: pd.DataFrame) -> None:
    copies = rounds.loc[copied_rows(rounds), EVENT].drop_duplicates()
    if len(copies):
        names = (f"{name} {'' if pd.isna(day) else day.date()}" for name, day in copies.to_numpy())
        notice(
            f"{counted(len(copies), 'event')} with the same date, players and scores as another "
            f"will count once in ratings: {listed(map(str.strip, names))}."
        )
