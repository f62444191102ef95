"""Results and fixtures."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from sportsbayes.data_io.errors import DataError, counted, listed, quoted
from sportsbayes.data_io.formats.grid import VOUCHED
from sportsbayes.data_io.formats.sources import Source
from sportsbayes.data_io.limits import MAX_MATCHES, MAX_TEAMS, check_limit
from sportsbayes.data_io.matches.fields.part import FACTORS, read_part
from sportsbayes.data_io.matches.fields.sides import one_row_a_game
from sportsbayes.data_io.matches.fields.squads import separate_squads
from sportsbayes.data_io.matches.fields.stages import without_exhibitions
from sportsbayes.data_io.matches.review.calendar import oldest_first, refuse_stray_dates
from sportsbayes.data_io.matches.review.overlap import align_labels, merge_overlaps
from sportsbayes.data_io.matches.review.repeats import without_repeats
from sportsbayes.data_io.matches.review.slips import refuse_slips
from sportsbayes.data_io.matches.roster import Roster, read_teams
from sportsbayes.data_io.matches.seasons import fill_seasons
from sportsbayes.data_io.matches.slots import undecided
from sportsbayes.data_io.matches.teams import check_sources_agree
from sportsbayes.data_io.matches.unread.adoption import with_unread
from sportsbayes.data_io.matches.unread.unexplained import ask_about_unexplained
from sportsbayes.data_io.tables.account import notice
from sportsbayes.data_io.tables.cells import clean_label
from sportsbayes.data_io.tables.columns import EXTRA, Columns, origin, select, stack, to_frame
from sportsbayes.data_io.tables.extras import carry_extras
from sportsbayes.data_io.tables.faults import collecting
from sportsbayes.data_io.tables.header import Renaming, read_sheets
from sportsbayes.data_io.tables.keep import Keep, Names
from sportsbayes.data_io.tables.layouts import FIXTURES, MATCHES, OWN_COLUMNS
from sportsbayes.data_io.tables.names import Aliases, one_spelling, own_names, read_aliases
from sportsbayes.data_io.tables.sheet import Sheet

_ORDER = OWN_COLUMNS["matches"]


def read_matches(
    source: Source,
    *,
    columns: Renaming = None,
    aliases: Aliases = None,
    teams: Source | None = None,
    dayfirst: bool | None = None,
    season: str | int | None = None,
    competition: str | None = None,
    neutral: bool | None = None,
    keep: Names = (),
    keep_if_present: Names = (),
) -> pd.DataFrame:
    """Read results and unplayed fixtures from a path, a URL, a DataFrame or a list of them.

    Args:
        source: CSV, Excel, Parquet or JSON. A match that several files hold counts once.
        columns: `{our name: their heading}`, for a layout that is not recognised.
        aliases: `{name as found: name to use}`, or a file with those two columns.
        teams: A table of full names, with abbreviations or divisions.
        dayfirst: Whether 01/02/2024 is in February, for files that leave it open.
        season: The season of every match, instead of the file's or an inferred one.
        competition: The competition of every match.
        neutral: Whether every match, or none, is at a neutral venue, whatever the file says.
        keep: Other columns to carry along. `x` keeps `x`, or the pair `home_x` and `away_x`.
        keep_if_present: The same, for columns that a file may lack.

    Returns:
        `date, season, competition, home, away, home_score, away_score, neutral, status`, and the
        stage, round, divisions, shots, xG, odds and so on where the source has them. Unplayed
        matches have NaN scores.
        `status` is '', 'forfeit', 'overtime', 'shootout' or 'cancelled'.
    """
    sheets = read_sheets(source, MATCHES, columns, keep=Keep(keep, keep_if_present))
    return matches_of(sheets, aliases, teams, dayfirst, season, competition, neutral)


def read_fixtures(
    source: Source,
    *,
    columns: Renaming = None,
    aliases: Aliases = None,
    teams: Source | None = None,
    dayfirst: bool | None = None,
    season: str | int | None = None,
    competition: str | None = None,
    neutral: bool | None = None,
    keep: Names = (),
    keep_if_present: Names = (),
) -> pd.DataFrame:
    """Read matches to predict: like `read_matches`, with one row for each row of the input.

    Only `home` and `away` are needed.
    """
    sheets = read_sheets(
        source,
        FIXTURES,
        columns,
        tidy=False,
        shared_columns=True,
        keep=Keep(keep, keep_if_present),
    )
    sheets = [_by_game(with_unread(sheet, tidy=False), neutral) for sheet in sheets]
    roster = read_teams(teams, read_aliases(aliases))
    table = _combine(sheets, roster, dayfirst, season, competition, neutral)
    fill_seasons(table, sheets, announce=False)
    if "squad" in table:  # One squad's fixtures share no names, though the results may.
        table[f"{EXTRA}squad"] = table["squad"]
    return to_frame(table, _ORDER)


def matches_of(
    sheets: Sequence[Sheet],
    aliases: Aliases = None,
    teams: Source | None = None,
    dayfirst: bool | None = None,
    season: str | int | None = None,
    competition: str | None = None,
    neutral: bool | None = None,
) -> pd.DataFrame:
    """The table of `read_matches`, from sheets that are already open."""
    renaming = read_aliases(aliases)
    sheets = [_by_game(without_exhibitions(with_unread(sheet)), neutral) for sheet in sheets]
    table = _combine(sheets, read_teams(teams, renaming), dayfirst, season, competition, neutral)
    table = _without_undecided(table, sheets)
    refuse_stray_dates(table, sheets)
    if len(sheets) > 1:
        align_labels(table)
    fill_seasons(table, sheets, announce=True)
    ask_about_unexplained(table, sheets)
    if len(sheets) > 1:
        check_sources_agree(table, sheets, renaming)
        table = merge_overlaps(table, sheets)
    table = without_repeats(table, sheets, neutral)
    vouched = own_names(renaming).union(*(sheet.vouched for sheet in sheets))
    refuse_slips(table, sheets, vouched)
    matches = to_frame(oldest_first(table, sheets), _ORDER)
    if vouched:
        matches.attrs[VOUCHED] = sorted(vouched)
    return matches


def _by_game(sheet: Sheet, neutral: bool | None) -> Sheet:
    return one_row_a_game(sheet, neutral is not None) if sheet.layout.by_side else sheet


def _without_undecided(table: Columns, sheets: Sequence[Sheet]) -> Columns:
    if not (rows := undecided(table)).any() or rows.all():
        return table
    first = origin(sheets, table, int(rows.argmax()))
    notice(
        f"Left out {counted(rows.sum(), 'fixture')} whose teams are not yet known, from {first}."
    )
    return select(table, ~rows)


def _combine(
    sheets: Sequence[Sheet],
    roster: Roster,
    dayfirst: bool | None,
    season: str | int | None,
    competition: str | None,
    neutral: bool | None,
) -> Columns:
    where = listed((sheet.name for sheet in sheets), 3)
    check_limit(where, sum(map(len, sheets)), MAX_MATCHES, "matches")
    with collecting():
        parts = [read_part(sheet, dayfirst, neutral) for sheet in sheets]
    table = stack(parts)
    for name in table.keys() & set(FACTORS):
        table[name] = np.nan_to_num(table[name], nan=1)
    for name, override in (("season", season), ("competition", competition)):
        if override is not None:
            table[name].fill(clean_label(str(override)))
        table[name] = one_spelling(table[name])
    if "stage" in table:
        table["stage"][table["stage"] == ""] = "regular"
    clubs = roster.names(np.concatenate([table["home"], table["away"]]))
    teams = separate_squads(table, clubs)
    codes, distinct = pd.factorize(teams)
    check_limit(where, len(distinct), MAX_TEAMS, "teams")
    table["home_code"], table["away_code"] = np.split(codes, 2)  # quicker to compare than names
    table["home"], table["away"] = np.split(teams, 2)
    for row in np.flatnonzero((table["home_code"] == table["away_code"]) & ~undecided(table))[:1]:
        raise DataError(
            f"{origin(sheets, table, row)}: {quoted(table['home'][row])} plays itself. "
            "Correct one of the two names, or the aliases that join them."
        )
    if roster.divisions:
        table["home_division"], table["away_division"] = np.split(roster.division_of(clubs), 2)
    carry_extras(table, sheets)
    return table
