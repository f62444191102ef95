"""Results and fixtures."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from sportsbayes.data_io.errors import DataError, listed, quoted
from sportsbayes.data_io.formats.sources import Source
from sportsbayes.data_io.limits import MAX_MATCHES, MAX_TEAMS, check_limit
from sportsbayes.data_io.matches.evidence import read_evidence
from sportsbayes.data_io.matches.overlap import align_labels, merge_overlaps
from sportsbayes.data_io.matches.repeats import review_repeats
from sportsbayes.data_io.matches.roster import Roster, read_teams
from sportsbayes.data_io.matches.scores import read_scores
from sportsbayes.data_io.matches.seasons import fill_seasons
from sportsbayes.data_io.matches.teams import check_sources_agree
from sportsbayes.data_io.tables.cells import MISSING, booleans, clean_label, labels
from sportsbayes.data_io.tables.columns import Columns, constant, origin, stack, to_frame
from sportsbayes.data_io.tables.dates import dates
from sportsbayes.data_io.tables.extras import carry_extras
from sportsbayes.data_io.tables.header import Renaming, read_sheets
from sportsbayes.data_io.tables.keep import Keep, Names
from sportsbayes.data_io.tables.layouts import FIXTURES, MATCHES, OWN_COLUMNS
from sportsbayes.data_io.tables.names import Aliases, one_spelling, read_aliases
from sportsbayes.data_io.tables.sheet import Sheet

_DIVISIONS = ("home_division", "away_division")
_ORDER = OWN_COLUMNS["matches"]
_REGULAR = re.compile(
    r"(reg(ular)?|rs|r|league|group|match ?(day|week)|week|round(?! of))"
    r"([ _-]*(season|stage|phase))?[ _-]*(\d+| [a-z])?|\d*"
)
_PLAYOFF = re.compile(r"play[ -]?offs?|post([ _-]?season)?")
_TITLE = re.compile(r"(.*?)\s*(\d{4}(?:[/-]\d{2,4})?)?", re.DOTALL)


def read_matches(
    source: Source,
    *,
    columns: Renaming = None,
    aliases: Aliases = None,
    teams: Source | None = None,
    dayfirst: bool | None = None,
    season: str | int | None = None,
    competition: str | None = None,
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
        keep: Other columns to carry along. `x` keeps `x`, or the pair `home_x` and `away_x`.
        keep_if_present: The same, for columns that a file may lack.

    Returns:
        `date, season, competition, home, away, home_score, away_score, neutral, status`, and the
        stage, divisions, shots, xG and odds where the source has them. Unplayed matches have NaN
        scores. `status` is '', 'forfeit', 'overtime', 'shootout' or 'cancelled'.
    """
    sheets = read_sheets(source, MATCHES, columns, keep=Keep.of(keep, keep_if_present))
    return matches_of(sheets, aliases, teams, dayfirst, season, competition)


def read_fixtures(
    source: Source,
    *,
    columns: Renaming = None,
    aliases: Aliases = None,
    teams: Source | None = None,
    dayfirst: bool | None = None,
    season: str | int | None = None,
    competition: str | None = None,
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
        keep=Keep.of(keep, keep_if_present),
    )
    roster = read_teams(teams, read_aliases(aliases))
    table = _combine(sheets, roster, dayfirst, season, competition)
    fill_seasons(table, sheets, announce=False)
    return to_frame(table, _ORDER)


def matches_of(
    sheets: Sequence[Sheet],
    aliases: Aliases = None,
    teams: Source | None = None,
    dayfirst: bool | None = None,
    season: str | int | None = None,
    competition: str | None = None,
) -> pd.DataFrame:
    """The table of `read_matches`, from sheets that are already open."""
    renaming = read_aliases(aliases)
    table = _combine(sheets, read_teams(teams, renaming), dayfirst, season, competition)
    if len(sheets) > 1:
        align_labels(table)
    fill_seasons(table, sheets, announce=True)
    if len(sheets) > 1:
        check_sources_agree(table, sheets, renaming)
        table = merge_overlaps(table, sheets)
    if not all(sheet.is_ours for sheet in sheets):
        review_repeats(table, sheets)
    return to_frame(table, _ORDER)


def _combine(
    sheets: Sequence[Sheet],
    roster: Roster,
    dayfirst: bool | None,
    season: str | int | None,
    competition: str | None,
) -> Columns:
    where = listed((sheet.name for sheet in sheets), 3)
    check_limit(where, sum(map(len, sheets)), MAX_MATCHES, "matches")
    table = stack([_read_sheet(sheet, dayfirst) for sheet in sheets])
    for name, override in (("season", season), ("competition", competition)):
        if override is not None:
            table[name].fill(clean_label(str(override)))
        table[name] = one_spelling(table[name])
    if "stage" in table:
        table["stage"][table["stage"] == ""] = "regular"
    teams = roster.names(np.concatenate([table["home"], table["away"]]))
    check_limit(where, len(pd.unique(teams)), MAX_TEAMS, "teams")
    table["home"], table["away"] = np.split(teams, 2)
    for row in np.flatnonzero(table["home"] == table["away"])[:1]:
        raise DataError(
            f"{origin(sheets, table, row)}: {quoted(table['home'][row])} plays itself. "
            "Correct one of the two names, or the aliases that join them."
        )
    if roster.divisions:
        table["home_division"], table["away_division"] = np.split(roster.division_of(teams), 2)
    carry_extras(table, sheets)
    return table


def _read_sheet(sheet: Sheet, dayfirst: bool | None) -> Columns:
    title = _TITLE.fullmatch(clean_label(sheet.title[:100]))
    titled_competition, titled_season = title.groups("") if title else ("", "")
    part = {
        "home": labels(sheet, "home", required=True),
        "away": labels(sheet, "away", required=True),
        "date": dates(sheet, "date", dayfirst),
        "season": labels(sheet, "season" if "season" in sheet or "date" in sheet else "year"),
        "competition": _competitions(sheet, titled_competition),
        "neutral": booleans(sheet, "neutral"),
    }
    if titled_season and "season" not in sheet:
        part["season"].fill(titled_season)
    if any(field in sheet for field in _DIVISIONS):
        part |= {field: labels(sheet, field) for field in _DIVISIONS}
    scores = read_scores(sheet, part["competition"])
    return part | scores | _stages(sheet) | read_evidence(sheet, part["date"])


def _competitions(sheet: Sheet, default: str) -> np.ndarray:
    if "competition" not in sheet:
        return constant(default, len(sheet))
    names = labels(sheet, "competition")
    if "country" in sheet:  # Brazil and Italy both have a Serie A
        both = zip(labels(sheet, "country"), names, strict=True)
        return np.array([f"{country} {name}".strip() for country, name in both], dtype=object)
    return names


def _stages(sheet: Sheet) -> Columns:
    if "stage" in sheet:
        return {"stage": sheet.map("stage", _stage)}
    if "playoff" in sheet:
        return {"stage": np.where(booleans(sheet, "playoff"), "playoff", "regular").astype(object)}
    if any(text.lower() == "regular season" for text in sheet.distinct("round")[0]):
        return {"stage": sheet.map("round", _stage)}
    return {}


def _stage(text: str) -> str:
    stage = clean_label(text.lower())
    if stage in MISSING or _REGULAR.fullmatch(stage):
        return "regular"
    return "playoff" if _PLAYOFF.fullmatch(stage) else stage
