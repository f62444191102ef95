"""What a column under an unknown heading holds, by the heading's words or by its values."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sportsbayes.data_io.matches.fields.scores import score_field
from sportsbayes.data_io.matches.fields.squads import is_squad
from sportsbayes.data_io.matches.fields.words import (
    ending_in,
    is_broken_off,
    is_knock_out,
    plain,
    side_of,
    stage_of,
    state_of,
)
from sportsbayes.data_io.tables.cells import MISSING, parse_numbers, truth
from sportsbayes.data_io.tables.dates import year_of
from sportsbayes.data_io.tables.sheet import Sheet

_SAMPLE = 60
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+")
_YEAR = re.compile(r"(18|19|20|21)\d\d")
_TWO_YEARS = re.compile(r"(?:18|19|20|21)?(\d\d) ?[-/\u2013_]? ?(?:18|19|20|21)?(\d\d)")
_LIKE_A_SCORE = re.compile(r"\d\d ?[-\u2013] ?\d\d")
NUMBER = re.compile(r"[-+]?[\d.,]+")
_ANY_NUMBER = re.compile(r"(?!(19|20)\d{6}$)-?\d+([.,]\d+)?")  # but for one like 20240831
_PAIR = re.compile(r"\d\d? ?[-:\u2013] ?\d\d?")
_NAMED_YEAR = re.compile(r"[^\W\d_]+ (19|20)\d\d")  # Apertura 2023
_PART_OF_A_DATE = re.compile(r"(?i).*(\d[./]\d|\d\.? [^\W\d]{3}|[^\W\d]{3}\.? \d).*")
_DAY = r"([012]?\d|3[01])"
_FOREIGN_DATE = re.compile(
    rf"(\D+)?({_DAY}\D+(\d\d?\D+)?\d{{4}}|\d{{4}}\D+[^\W\d]\D+{_DAY}|\d\d?月\d\d?日|{_DAY}\.\d\d?\.)"
    r"(\D.*)?"
)
_DAY_AND_WORD = re.compile(rf"{_DAY}\.? ([^\W\d]+)\.?")
_LEVELS = {"level", "category", "class", "grade"}
_FILLERS = {"is", "was", "has", "went", "to", "match", "game", "fixture", "event", "flag"}
_STATUS = "status estado statut stato situacao situação etat état"
_MOST_STATES = 5
_REGION_CODE = re.compile("[A-Z]{2}")
_MANY_SENSES = {"over", "off", "closed", "ok", "f", "no", "yes", "regular", "post", "confirmed"}
_IN_NORMAL_TIME = {"reg", "regulation", "regular", "rt", "ft", "normal", "90"}
_OF_A_TEAM = "home away visitor team club opp opponent h a coach manager referee player"
_OF_THE_RECORD = "update updated modified created scraped fetched retrieved added last birth end"
_NOT_A_DATE = "id url link slug key code file name title round week"
_NOT_FINISHED = "official confirmed regular"
_COMPETITION = re.compile(r"(?i)\b(league|cup|ligue|serie|eredivisie|copa|coppa|coupe)\b|liga\b")
_STAGE_WORD = re.compile(r"(?i)\b(phase|stage|round|final)\b")
_REGION = re.compile(r"(?i)east|west|north|south|central|atlantic|pacific")


@dataclass
class Column:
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

    @property
    def count(self) -> int:
        return len(self._distinct[0])

    @property
    def cells(self) -> np.ndarray:
        return np.array(self._distinct[0], dtype=object)[self._distinct[1]]

    @cached_property
    def words(self) -> set[str]:
        return _words(self.heading)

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
        return self.count <= max(2, len(self.sheet) // 2)

    @property
    def in_blocks(self) -> bool:
        """Whether the rows of each value stand together, and are several."""
        codes = self._distinct[1]
        return bool((np.diff(codes) >= 0).all() and np.bincount(codes).min() > 2)

    @property
    def commonest(self) -> str:
        return self._distinct[0][np.bincount(self._distinct[1]).argmax()]

    @property
    def varies_among_results(self) -> bool:
        field = score_field(self.sheet)
        return field in self.sheet and len(set(self._distinct[1][self.sheet.filled(field)])) > 1

    def sorts_rows_like(self, other: "Column") -> bool:
        return np.array_equal(self._distinct[1], other._distinct[1])


def _words(heading: str) -> set[str]:
    return {word.lower() for word in _WORD.findall(heading)}


def is_level(heading: str) -> bool:
    """Whether a heading could mean a league's division as well as one of a club's squads."""
    words = _words(heading) - _FILLERS - {"name"}
    numbered = any(map(str.isdigit, heading))  # as pandas names the levels of an index
    return bool(words) and words <= _LEVELS and not numbered


def holds_dates(column: Column) -> bool:
    """Whether most cells can be read as dates, be they only numbers."""
    return column.most(lambda text: year_of(text) > 0)


def _date(column: Column) -> bool:
    if column.says(f"{_OF_THE_RECORD} season"):
        return False
    if not holds_dates(column):  # dates that cannot be read are asked about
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
    if yearless and max(int(day[1]) for day in found) > 20:
        return True
    # "Round 12, 2024" has the same shape, but names no second month.
    words = {re.sub(r"[\W\d]", "", text) for text in column.values}
    dated = column.most(_FOREIGN_DATE.fullmatch) and not column.most(_ANY_NUMBER.fullmatch)
    return dated and (len(words) > 1 or words <= {"", "月日"}) and not column.says(_NOT_A_DATE)


def _two_years(text: str) -> bool:
    found = _TWO_YEARS.fullmatch(text)
    return bool(found and len(text) > 4 and (int(found[1]) + 1) % 100 == int(found[2]))


def _season(column: Column) -> bool:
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


def _competition(column: Column) -> bool:
    named = column.says(
        "competition comp league liga lega ligue tournament torneo torneio campeonato wettbewerb "
        "competicion competición division div tier lg competitie competizione sarja kilpailu"
    )
    named = named or column.most(_COMPETITION.search)
    other = column.says(f"{_OF_A_TEAM} type country logo url flag position pos rank round stage")
    other = other or column.says(
        "season year week day date points phase comment remark description"
    )
    flag = column.is_flag and column.values != ["1"]
    other = other or column.most(_STAGE_WORD.search)
    return named and column.repeats and not (other or flag or column.most(_REGION.search))


def _level_or_event(column: Column) -> bool:
    """These headings have other senses too, so they count only where no other names the league."""
    words = column.words - {"name"}
    event = words == {"event"} and not column.most(NUMBER.fullmatch) and _has_many_teams(column)
    whole = column.count == len(column.values) > 1 or column.count > _SAMPLE
    other = column.is_flag or column.most(_STAGE_WORD.search) or column.most(_is_stage_name)
    return (event or is_level(column.heading)) and whole and column.repeats and not other


def _has_many_teams(column: Column) -> bool:
    """An event may be one match, as "Owls v Foxes" is."""
    homes = column.sheet.distinct("home")[1]
    return len(set(zip(column.cells, homes, strict=True))) > 2 * column.count


def _is_stage_name(text: str) -> bool:
    return not NUMBER.fullmatch(text) and stage_of(text) in ("regular", "playoff")


def _squad(column: Column) -> bool:
    if column.says("away visitor opp opponent coach manager referee player"):
        return False
    aged = {"age", "group"} <= column.words or column.words == {"age"} or column.says("agegroup")
    named = column.says("gender sex geschlecht sexo sexe sesso") or (aged and column.count < 12)
    # Alone, "Open" is a roof, and single letters are anything.
    telling = [text for text in column.values if len(text) > 1 and plain(text) != "open"]
    evident = column.all(is_squad) and (telling or {*map(plain, column.values)} == {"m", "f"})
    return named or bool(evident)


def _status(column: Column) -> bool:
    if column.is_flag or column.says(f"{_OF_A_TEAM} ticket tickets odds roof"):
        return False
    known = [text for text in column.values if state_of(text) != "unknown"]
    if column.says(_STATUS) or (column.says("state") and column.says("match game fixture")):
        others = column.words - _FILLERS - {*_STATUS.split(), "result", "state", "name"}
        coded = others <= {"id", "code", "type"} and column.varies_among_results
        # In several languages the word is also that for a region.
        places = len(column.values) > _MOST_STATES or column.all(_REGION_CODE.fullmatch)
        return bool(known) or ((not others or coded) and (column.says("status") or not places))
    telling = any(len(text) > 3 or text == "FT" for text in known) and not _stage(column)
    usual = column.most(known.__contains__) or (
        state_of(column.commonest) == "finished" and plain(column.commonest) not in _MANY_SENSES
    )
    return telling and usual and not column.most(is_knock_out)


def _notes(column: Column) -> bool:
    named = column.says("remark remarks comment comments info note notes")
    return named and any(
        is_broken_off(text) or ending_in(text) == "forfeit" for text in column.values
    )


def _flag(*headings: str) -> Callable[[Column], bool]:
    """The test for any yes under one of `headings`, with nothing else but words like 'is'."""
    wanted = [set(heading.split()) for heading in headings]

    def holds(column: Column) -> bool:
        named = any(words <= column.words <= words | _FILLERS for words in wanted)
        return named and not holds_dates(column) and any(map(truth, column.values))

    return holds


def _yes_or_no(*headings: str) -> Callable[[Column], bool]:
    """As `_flag`, for headings that have other senses unless every cell is a yes or a no."""
    return lambda column: column.is_flag and _flag(*headings)(column)


def _unfinished(column: Column) -> bool:
    broken_off = _flag("abandoned", "suspended", "interrupted", "abd")
    under_way = _yes_or_no(
        "is live", "in play", "in progress", "ongoing", "unfinished", "incomplete"
    )
    to_come = _yes_or_no("unplayed", "upcoming", "not played", "not finished", "not started")
    return broken_off(column) or under_way(column) or to_come(column)


def _postponed(column: Column) -> bool:
    """Any word for being put off, but those that leave no doubt about a score."""
    words = column.words - _FILLERS - {"rescheduled", "p", "int"}
    named = len(words) == 1 and state_of(*words) == "put off"
    return named and _flag(*words)(column) and not _unfinished(column)


def _finished(column: Column) -> bool:
    named = column.says("finished played completed complete ended") and not column.says("not")
    foreign = len(column.heading) > 6 and state_of(column.heading) == "finished"
    # Beside a status, or in a phrase such as "played at night", the word means something else.
    bare = "status" not in column.sheet or len(column.words - _FILLERS) == 1
    return column.is_flag and bare and (named or (foreign and not column.says(_NOT_FINISHED)))


def _stage(column: Column) -> bool:
    named = [stage_of(text) for text in column.values if len(text) > 2 and not text[-1].isdigit()]
    if column.says("stage phase fase") and not column.says("id"):
        return not column.most(NUMBER.fullmatch) and not column.is_flag
    return "regular" in named and (len(column.values) == 1 or column.most(_is_stage))


def _is_stage(text: str) -> bool:
    return stage_of(text) in ("regular", "playoff", "exhibition", "friendly") or is_knock_out(text)


def _playoff(column: Column) -> bool:
    return column.is_flag and column.says("playoff playoffs postseason knockout")


def _round(column: Column) -> bool:
    named = column.says("round week wk matchday rodada runde jornada spieltag journée giornata")
    if named and "date" not in column.sheet and column.all(str.isdecimal):
        return not column.says(f"{_OF_A_TEAM} day")  # Without dates, rounds tell the order.
    return named and any(_is_stage(text) and stage_of(text) != "regular" for text in column.values)


def _neutral(column: Column) -> bool:
    if column.says("neutral neutro neutre neutrale"):
        return not column.says(_OF_A_TEAM)
    words = ("neutral", "n") if column.words == {"site"} else ("neutral",)
    return column.all(side_of) and any(text.lower() in words for text in column.values)


def _extra_time(column: Column) -> bool:
    endings = [text for text in column.values if ending_in(text) in ("overtime", "shootout")]
    if endings and column.all(lambda text: text in endings or plain(text) in _IN_NORMAL_TIME):
        return not column.says(f"{_OF_A_TEAM} state position")
    named = (
        column.says("aet ot overtime verlängerung prolongation prórroga")
        or {"extra", "time"} <= column.words
    )
    return named and not column.says(f"{_OF_A_TEAM} goals score points pts") and column.is_flag


def _kicks(column: Column) -> bool:
    named = column.says("penalties pens shootout") and not column.says(_OF_A_TEAM)
    pairs = column.all(_PAIR.fullmatch) and not column.commonest  # few matches have a shoot-out
    return named and (pairs or _yes_or_no("pens", "shootout", "shoot out")(column))


class Role(NamedTuple):
    """How to know one of our columns, and which others would make it `needless`.

    Several candidates are asked about, unless they `add_up`, as two kinds of flag or of squad do.
    """

    field: str
    holds: Callable[[Column], bool]
    needless: str = ""
    add_up: bool = False


ROLES = (
    Role("date", _date),
    Role("season", _season, "season_code"),
    Role("squad", _squad, add_up=True),
    Role("competition", _competition, "competition_and_season"),
    Role("playoff", _playoff, "stage"),
    Role("stage", _stage, "playoff season_code"),
    Role("round", _round, "stage playoff"),
    Role("competition", _level_or_event, "competition_and_season"),
    Role("unfinished", _unfinished, add_up=True),
    Role("postponed", _postponed, add_up=True),
    Role("cancelled", _flag("cancelled", "canceled", "void", "annulled"), add_up=True),
    Role("forfeit", _flag("forfeit", "forfeited", "walkover", "awarded"), add_up=True),
    Role(
        "exhibition", _yes_or_no("exhibition", "preseason", "pre season", "all star"), add_up=True
    ),
    Role("friendly", _yes_or_no("friendly")),
    Role("finished", _finished),
    Role("status", _status),
    Role("notes", _notes),
    Role("kicks", _kicks, "home_kicks"),
    Role("neutral", _neutral, "home_advantage"),
    Role("decided", _extra_time),
)
