"""Saying what the readers understood, in a few plain lines."""

from collections.abc import Callable
from contextlib import AbstractContextManager

import pandas as pd

from sportsbayes.data_io.errors import counted, listed, quoted
from sportsbayes.data_io.matches.seasons import season_order
from sportsbayes.data_io.tables.account import Notes, noting
from sportsbayes.data_io.tables.extras import extra_columns, kind_of
from sportsbayes.data_io.tables.layouts import GREEN
from sportsbayes.data_io.tables.layouts.rounds import GAINS, SCORES

_EVIDENCE = {
    "shots": "home_shots",
    "shots on target": "home_on_target",
    "xG": "home_xg",
    "result odds": "odds_home",
    "totals": "total_line",
    "handicaps": "handicap_line",
}
_ENDINGS = {
    "overtime": "in extra time",
    "shootout": "by a shoot-out",
    "forfeit": "by forfeit",
}


class Account(Notes):
    """What was read inside a `recording` block."""

    def summary(self, table: pd.DataFrame) -> list[str]:
        """`describe(table)`, the units of the files, and all that was inferred or set aside."""
        units = [f"Lengths in the source: {listed(self.units)}."] if self.units else []
        return [*describe(table), *units, *self.notices]

    def headings(self) -> list[str]:
        """For each table opened, every heading and what it was read as."""
        lines = []
        for name, columns in self.columns.items():
            lines.append(f"{name}:")
            lines += [f"  {quoted(heading)}: {ours}" for heading, ours in columns if ours]
            if unread := [quoted(heading) for heading, ours in columns if heading and not ours]:
                lines.append(f"  Not read: {', '.join(unread)}")
        return lines


def recording() -> AbstractContextManager[Account]:
    """Gather the readers' notices in an `Account`, instead of logging them."""
    return noting(Account())


def describe(table: pd.DataFrame) -> list[str]:
    """What a reader's table holds."""
    lines = _DESCRIBERS[kind_of(table)](table)
    if extras := extra_columns(table):
        lines.append(f"Other columns kept: {listed(extras)}.")
    return lines


def _matches(table: pd.DataFrame) -> list[str]:
    status, scored = table["status"], table["home_score"].notna()
    cancelled = status == "cancelled"
    played = ~cancelled & (scored | (status != ""))
    rows = [f"{played.sum():,} played", f"{(~played & ~cancelled).sum():,} unplayed"]
    rows += [f"{cancelled.sum():,} cancelled"] * bool(cancelled.any())
    teams = counted(len({*table["home"].unique(), *table["away"].unique()}), "team")
    neutral = f"{table['neutral'].sum():,} at neutral venues"
    lines = [
        f"{counted(len(table), 'match')}: {listed(rows)}. {teams}; {neutral}.",
        f"{_named(table['competition'], 'competition')} {_seasons(table)} {_span(table)}",
    ]
    if played.any() and table["date"].isna().all():
        lines[-1] += " The rows are taken to run from the oldest to the newest."
    special = [f"{(status == word).sum():,} decided {how}" for word, how in _ENDINGS.items()]
    if "stage" in table:
        special.append(f"{(table['stage'] != 'regular').sum():,} outside the regular season")
    if special := [text for text in special if not text.startswith("0 ")]:
        lines.append(f"Of these, {listed(special)}.")
    found = {name: table[column].count() for name, column in _EVIDENCE.items() if column in table}
    evidence = [f"{name} ({count:,})" for name, count in found.items() if count]
    return [*lines, f"Evidence beyond the scores: {listed(evidence) or 'none'}."]


def _putts(table: pd.DataFrame) -> list[str]:
    players = counted(table["player_id"].nunique(), "player")
    greens = counted(len(table.loc[table["hole"] > 0, GREEN].drop_duplicates()), "green")
    rounds = counted(len(table[["season", "tournament", "round"]].drop_duplicates()), "round")
    labels = [_named(table[name], name) for name in ("tournament", "season")]
    return [
        f"{counted(len(table), 'first putt')} by {players}, in {rounds} on {greens}.",
        " ".join([*labels, _span(table)]),
        f"Lengths are now in feet, with a median of {table['distance'].median():.1f}; "
        f"{table['x'].count():,} putts have a direction.",
    ]


def _totals(table: pd.DataFrame) -> list[str]:
    games = _range(table["games"].min(), table["games"].max())
    divisions = [_named(table["division"], "division")] if "division" in table else []
    return [f"Season totals of {counted(len(table), 'team')}, with {games} games each.", *divisions]


def _rounds(table: pd.DataFrame) -> list[str]:
    rounds = round(table["rounds"].sum()) if "rounds" in table else len(table)
    events = counted(len(table[["tournament", "date"]].drop_duplicates()), "event")
    marks = table.drop_duplicates(["tournament", "date", "player"])["status"].value_counts()
    out = [f"{count:,} marked as {status}" for status, count in marks.items() if status]
    return [
        f"{counted(rounds, 'round')} by {counted(table['player'].nunique(), 'player')} in {events}"
        f"{f', with {listed(out)}' if out else ''}. {_span(table)}",
        f"{_named(table['course'], 'course')} Read as a round's "
        f"{listed(table.filter([*SCORES, *GAINS]))}.",
    ]


_DESCRIBERS: dict[str, Callable[[pd.DataFrame], list[str]]] = {
    "matches": _matches,
    "putts": _putts,
    "totals": _totals,
    "rounds": _rounds,
}


def _named(column: pd.Series, thing: str) -> str:
    names = [name or "unnamed" for name in column.unique()]
    if names in ([], ["unnamed"]):
        return f"No {thing} is named."
    return f"{counted(len(names), thing)}: {listed(names, 5)}."


def _seasons(table: pd.DataFrame) -> str:
    order = season_order(table)
    if len(order) <= 3:
        return _named(pd.Series(order), "season")
    return f"{len(order)} seasons: {order[0]} to {order[-1]}."


def _span(table: pd.DataFrame) -> str:
    if "date" not in table or table["date"].isna().all():
        return "No dates."
    span = _range(table["date"].min().date(), table["date"].max().date())
    undated = table["date"].isna().sum()
    return f"Dates: {span}{f', but for {counted(undated, "row")}' if undated else ''}."


def _range(least: object, most: object) -> str:
    return f"{least}" if least == most else f"{least} to {most}"
