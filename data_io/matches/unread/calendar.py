"""Whether an unread column holds dates or seasons."""

import re
from itertools import pairwise

import numpy as np

from sportsbayes.data_io.matches.unread.column import OF_A_TEAM, Column
from sportsbayes.data_io.matches.unread.contests import holds_stage
from sportsbayes.data_io.tables.cells import parse_numbers
from sportsbayes.data_io.tables.dates import year_of

_YEAR = re.compile(r"(18|19|20|21)\d\d")
_TWO_YEARS = re.compile(r"(?:18|19|20|21)?(\d\d) ?[-/\u2013_]? ?(?:18|19|20|21)?(\d\d)")
_LIKE_A_SCORE = re.compile(r"\d\d ?[-\u2013] ?\d\d")
_ANY_NUMBER = re.compile(r"(?!(19|20)\d{6}$)-?\d+([.,]\d+)?")  # but for one like 20240831
_NAMED_YEAR = re.compile(r"[^\W\d_]+ (19|20)\d\d")  # Apertura 2023
_PART_OF_A_DATE = re.compile(r"(?i).*(\d[./]\d|\d\.? [^\W\d]{3}|[^\W\d]{3}\.? \d).*")
_DAY = r"([012]?\d|3[01])"
_FOREIGN_DATE = re.compile(
    rf"(\D+)?({_DAY}\D+(\d\d?\D+)?[12]\d{{3}}|[12]\d{{3}}\D+[^\W\d]\D+{_DAY}|\d\d?月\d\d?日|{_DAY}\.\d\d?\.)"
    r"(\D.*)?"
)
_DAY_AND_WORD = re.compile(rf"{_DAY}\.? ([^\W\d]+)\.?")
_OF_THE_RECORD = "update updated modified created scraped fetched retrieved added last birth end"
_NOT_A_DATE = "id url link slug key code file name title round week"


def reads_as_dates(column: Column) -> bool:
    """Whether most cells can be read as dates, be they only numbers."""
    return column.most(lambda text: year_of(text) > 0)


def holds_date(column: Column) -> bool:
    if column.says(f"{_OF_THE_RECORD} season"):
        return False
    if not reads_as_dates(column):  # dates that cannot be read are asked about
        named = column.says("date datum fecha dt") and column.most(_PART_OF_A_DATE.fullmatch)
        return named or ("month" not in column.sheet and _shaped_like_dates(column))
    named = column.says(
        "date datum data fecha day dia jour tag kickoff timestamp start played dt ts epoch unix utc"
    )
    return named or not column.most(_ANY_NUMBER.fullmatch)


def _shaped_like_dates(column: Column) -> bool:
    """Days with a year, or days that run through three months, in whatever language."""
    found = [day for day in map(_DAY_AND_WORD.fullmatch, column.values) if day]
    months = {day[2] for day in found}
    yearless = len(found) == len(column.values) > len(months) >= 3
    changes = sum(before[2] != after[2] for before, after in pairwise(found))
    if yearless and 2 * changes < len(found) and max(int(day[1]) for day in found) > 20:
        return True
    # "Round 12, 2024" has the same shape, but names no second month.
    words = {re.sub(r"[\W\d]", "", text) for text in column.values}
    dated = column.most(_FOREIGN_DATE.fullmatch) and not column.most(_ANY_NUMBER.fullmatch)
    return dated and (len(words) > 1 or words <= {"", "月日"}) and not column.says(_NOT_A_DATE)


def _two_years(text: str) -> bool:
    found = _TWO_YEARS.fullmatch(text)
    return bool(found and len(text) > 4 and (int(found[1]) + 1) % 100 == int(found[2]))


def holds_season(column: Column) -> bool:
    if column.all(_two_years):
        if not column.most(_LIKE_A_SCORE.fullmatch):
            return True
        years = sorted(int(text[:2]) for text in column.values)
        if column.in_blocks and (np.diff(years) == 1).all():
            return True
    if "date" not in column.sheet and column.all(_NAMED_YEAR.fullmatch) and column.in_blocks:
        return True
    if column.says("season saison temporada stagione spielzeit seizoen sezon campaign"):
        other = column.says("type stage phase week day date post pre regular") or column.is_flag
        return not (other or column.says(OF_A_TEAM) or holds_stage(column)) and column.repeats
    if not (column.all(_YEAR.fullmatch) and column.repeats):
        return False
    if "date" not in column.sheet:
        return "year" not in column.sheet
    # A year that is not always the date's own, and never far from it, is the season's.
    apart = np.abs(
        parse_numbers(column.alone, column.heading) - column.sheet.map("date", year_of, float)
    )
    return bool(np.nanmax(apart, initial=0) == 1)
