"""Optional columns under headings that we do not know, found by their words or their values."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from sportsbayes.data_io.errors import DataError, listed, option, quoted
from sportsbayes.data_io.matches.fields.words import is_knock_out, side_of, stage_of, state_of
from sportsbayes.data_io.tables.account import current_notes, notice
from sportsbayes.data_io.tables.cells import MISSING, parse_numbers, truth
from sportsbayes.data_io.tables.dates import year_of
from sportsbayes.data_io.tables.rows import data_rows
from sportsbayes.data_io.tables.sheet import Sheet

_SAMPLE = 60
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+")
_YEAR = re.compile(r"(18|19|20|21)\d\d")
_TWO_YEARS = re.compile(r"(?:18|19|20|21)?(\d\d) ?[-/\u2013_]? ?(?:18|19|20|21)?(\d\d)")
_LIKE_A_SCORE = re.compile(r"\d\d ?[-\u2013] ?\d\d")
_NUMBER = re.compile(r"[-+]?[\d.,]+")
_ANY_NUMBER = re.compile(r"(?!(19|20)\d{6}$)-?\d+([.,]\d+)?")  # but for one like 20240831
_OF_A_TEAM = "home away visitor team club opp opponent h a coach manager referee player"
_OF_THE_RECORD = "update updated modified created scraped fetched retrieved added last birth end"
_COMPETITION = re.compile(r"(?i)\b(league|cup|ligue|serie|eredivisie|copa|coppa|coupe)\b|liga\b")
_STAGE_WORD = re.compile(r"(?i)\b(phase|stage|round|final)\b")
_REGION = re.compile(r"(?i)east|west|north|south|central|atlantic|pacific")


@dataclass
class _Column:
    heading: str
    sheet: Sheet

    @cached_property
    def _distinct(self) -> tuple[list[str], np.ndarray]:
        return self.alone.distinct(self.heading)

    @property
    def alone(self) -> Sheet:
        return replace(self.sheet, cells=self.sheet.unread)

    @cached_property
    def values(self) -> list[str]:
        """The first few distinct cells that hold anything."""
        return [text for text in self._distinct[0][:_SAMPLE] if text.lower() not in MISSING]

    @cached_property
    def words(self) -> set[str]:
        return {word.lower() for word in _WORD.findall(self.heading)}

    def says(self, words: str) -> bool:
        """Whether the heading has one of `words`, or ends with a long one, as in 'matchdate'."""
        endings = tuple(word for word in words.split() if len(word) > 5 or word == "date")
        return any(word in words.split() or word.endswith(endings) for word in self.words)

    def all(self, test: Callable[[str], object]) -> bool:
        return all(map(test, self.values))

    def most(self, test: Callable[[str], object]) -> bool:
        return 2 * sum(bool(test(text)) for text in self.values) > len(self.values)

    @property
    def is_flag(self) -> bool:
        return self.all(lambda text: truth(text) >= 0)

    @property
    def repeats(self) -> bool:
        return len(self._distinct[0]) <= max(2, len(self.sheet) // 2)

    def sorts_rows_like(self, other: "_Column") -> bool:
        return np.array_equal(self._distinct[1], other._distinct[1])


def _date(column: _Column) -> bool:
    if (
        column.says(_OF_THE_RECORD)
        or column.says("season")
        or not column.most(lambda text: year_of(text) > 0)
    ):
        return False
    named = column.says("date datum data fecha day dia jour tag kickoff timestamp start played")
    return named or not column.most(_ANY_NUMBER.fullmatch)


def _two_years(text: str) -> bool:
    found = _TWO_YEARS.fullmatch(text)
    return bool(found and len(text) > 4 and (int(found[1]) + 1) % 100 == int(found[2]))


def _season(column: _Column) -> bool:
    if column.all(_two_years) and not column.most(_LIKE_A_SCORE.fullmatch):
        return True
    if column.says("season saison temporada stagione spielzeit seizoen sezon campaign"):
        other = column.says("type stage phase week day date post pre regular") or column.is_flag
        return not (other or column.says(_OF_A_TEAM) or _stage(column)) and column.repeats
    if not (column.all(_YEAR.fullmatch) and column.repeats):
        return False
    if "date" not in column.sheet:
        return "year" not in column.sheet
    # A year that is not always the date's own, and never far from it, is the season's.
    apart = np.abs(
        parse_numbers(column.alone, column.heading) - column.sheet.map("date", year_of, float)
    )
    return bool(np.nanmax(apart, initial=0) == 1)


def _competition(column: _Column) -> bool:
    named = column.says(
        "competition comp league liga lega ligue tournament torneo torneio campeonato wettbewerb "
        "competicion competición division div tier"
    )
    named = named or column.most(_COMPETITION.search)
    other = column.says(f"{_OF_A_TEAM} type country logo url flag position pos rank round stage")
    other = other or column.says(
        "season year week day date points phase comment remark description"
    )
    flag = column.is_flag and column.values != ["1"]
    other = other or column.most(_STAGE_WORD.search)
    return named and column.repeats and not (other or flag or column.most(_REGION.search))


def _status(column: _Column) -> bool:
    if column.is_flag or column.says(f"{_OF_A_TEAM} ticket tickets odds roof"):
        return False
    known = [text for text in column.values if state_of(text) != "unknown"]
    if column.says("status estado statut stato"):
        return bool(known) or column.words <= {"status", "event", "result", "state", "name"}
    telling = any(len(text) > 3 or text == "FT" for text in known) and not _stage(column)
    return telling and column.most(known.__contains__) and not column.most(is_knock_out)


def _finished(column: _Column) -> bool:
    return column.is_flag and column.says("finished played completed complete ended")


def _stage(column: _Column) -> bool:
    named = [stage_of(text) for text in column.values if len(text) > 2 and not text[-1].isdigit()]
    if column.says("stage phase fase") and not column.says("id"):
        return not column.most(_NUMBER.fullmatch) and not column.is_flag
    return "regular" in named and (len(column.values) == 1 or column.most(_is_stage))


def _is_stage(text: str) -> bool:
    return stage_of(text) in ("regular", "playoff", "exhibition") or is_knock_out(text)


def _playoff(column: _Column) -> bool:
    return column.is_flag and column.says("playoff playoffs postseason knockout")


def _round(column: _Column) -> bool:
    named = column.says("round week matchday rodada runde jornada")
    return named and any(map(is_knock_out, column.values))


def _neutral(column: _Column) -> bool:
    if column.says("neutral neutro neutre neutrale"):
        return not column.says(_OF_A_TEAM)
    return column.all(side_of) and any(text.lower() == "neutral" for text in column.values)


def _extra_time(column: _Column) -> bool:
    named = column.says("aet ot overtime") or {"extra", "time"} <= column.words
    return named and not column.says(f"{_OF_A_TEAM} goals score points pts") and column.is_flag


# Each of our columns: those that would make it needless, and how to know it.
_ROLES: dict[str, tuple[str, Callable[[_Column], bool]]] = {
    "date": ("", _date),
    "season": ("season_code", _season),
    "competition": ("competition_and_season", _competition),
    "playoff": ("stage", _playoff),
    "stage": ("playoff season_code", _stage),
    "round": ("stage playoff", _round),
    "finished": ("status", _finished),
    "status": ("", _status),
    "neutral": ("home_advantage", _neutral),
    "decided": ("", _extra_time),
}


def with_unread(sheet: Sheet, tidy: bool = True) -> Sheet:
    """Read each missing column from the one unread column that evidently holds it, or ask."""
    columns = [_Column(heading, sheet) for heading in sheet.unread]
    columns = [column for column in columns if column.values]
    for field, (instead, holds) in _ROLES.items():
        settled = {*sheet.cells, *sheet.chosen, *["competition"] * bool(sheet.layout.competition)}
        if settled.isdisjoint([field, *instead.split()]):
            for column in _only(list(filter(holds, columns)), field, sheet):
                sheet = _adopt(sheet, field, column.heading, tidy)
                columns = [
                    _Column(other.heading, sheet) for other in columns if other is not column
                ]
    return replace(sheet, unread={})


def _only(candidates: list[_Column], field: str, sheet: Sheet) -> list[_Column]:
    """The one candidate. A name and its number are one, and the name is the better."""
    candidates.sort(key=lambda column: (column.most(_NUMBER.fullmatch), not column.says("name")))
    alike = field in ("season", "competition")
    for other in candidates[1:]:
        if not other.sorts_rows_like(candidates[0]) or not (
            alike or other.values == candidates[0].values
        ):
            raise DataError(
                f"{sheet.name}: {listed(quoted(column.heading) for column in candidates)} could "
                f"each be the {field} column. Say which: "
                f"{option('columns', {field: candidates[0].heading})}, or "
                f"{option('columns', {field: ''})} if none is."
            )
    return candidates[:1]


def _adopt(sheet: Sheet, field: str, heading: str, tidy: bool) -> Sheet:
    name = "extra time" if field == "decided" else field
    notice(
        f"{sheet.name}: read {quoted(heading)} as the {name} column. If it is not, pass "
        f"{option('columns', {field: ''})}."
    )
    if notes := current_notes():
        columns = notes.columns[sheet.name]
        columns[sheet.header.index(heading)] = heading, name
    cells, headings = {field: sheet.unread[heading]}, sheet.headings | {field: heading}
    if sheet.header[0] != heading or not tidy:
        return replace(sheet, cells=sheet.cells | cells, headings=headings)
    # Sums and remarks are known by their first cell.
    return data_rows(replace(sheet, cells=cells | sheet.cells, headings=headings))
