"""Dates in any common spelling, with the order of day and month settled once for each file."""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime, timedelta
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dateutil import parser

from sportsbayes.data_io.errors import DataError, option
from sportsbayes.data_io.tables.account import notice
from sportsbayes.data_io.tables.cells import MISSING, clean_label
from sportsbayes.data_io.tables.faults import collecting
from sportsbayes.data_io.tables.sheet import Sheet

_YEARS = range(1800, 2200)
_UNDATED = MISSING | {"nat", "tba", "tbc", "tbd", "postponed", "cancelled", "canceled"}
_TIME = re.compile(r"(?:t|,?\s+(?:at\s+)?)\d{1,2}:\d\d.*$")
_WEEKDAY = re.compile(
    r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s*|^[^\W\d]+\.?,? (?=\d+[-/.]\d+[-/.]\d{4})"
)
# The months in German, French, Spanish, Portuguese, Italian, Dutch and the Scandinavian languages
_MONTHS = (
    "januar januari jänner janvier janv enero ene janeiro gennaio gen",
    "februar februari février févr fév febrero fevereiro fev febbraio",
    "märz mär mrz mars marzo março maart mrt marts",
    "avril avr abril abr aprile",
    "mai mayo maio maggio mag mei maj",
    "juni juin junio junho giugno giu",
    "juli juillet juil julio julho luglio lug",
    "août agosto ago augustus augusti",
    "septembre septiembre setembro settembre set",
    "oktober okt octobre octubre outubro out ottobre ott",
    "novembre noviembre novembro",
    "dezember dez décembre déc diciembre dic dezembro dicembre desember des",
)
_ENGLISH_MONTH = re.compile("jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec")
_WITH_MONTH = re.compile(r"(?:[^\d]+ )?(\d\d?)(?:\.|er|º)? (?:de )?([^\W\d]+)\.? (?:de )?(\d{4})")
_REMARK = re.compile(r"\s*\([^()]*\)$")
_NUMERIC = re.compile(r"(\d{1,4}) ?[-/. 年년] ?(\d{1,2}) ?[-/. 月월] ?(\d{1,4})[.日일]?")
_ISO = r"^(1[89]|2[01])\d\d-\d\d-\d\d([T ]\d\d:\d\d.*)?$"
_SHORT = re.compile(r"(\d\d)[-/.](\d\d)[-/.](\d\d)(?!\S)")
_SHORT_YEAR = re.compile(r"\d\d?[-/.]\d\d?[-/.]\d\d(?!\d)")
_MOST_DAYS_AHEAD = 5 * 365
_DAY_NUMBER = re.compile(r"\d{5}([.,]\d+)?")
_SPREADSHEETS_1970 = 25_569  # R counts days from 1970, and spreadsheets from the end of 1899
_IMPOSSIBLE = "which is not a possible date. Write it like 2024-08-31."


class _Readings(NamedTuple):
    """What a text means if the day comes first, and if the month does. None is impossible."""

    day_first: date | None
    month_first: date | None


def dates(sheet: Sheet, field: str, dayfirst: bool | None) -> np.ndarray:
    """A column as days (the time of day is dropped), with NaT for blanks."""
    if field in sheet and pa.types.is_timestamp(sheet.cells[field].type):
        days = sheet.cells[field].to_numpy(zero_copy_only=False).astype("datetime64[D]")
        earliest, end = (np.datetime64(f"{year}-01-01") for year in (_YEARS.start, _YEARS.stop))
        sheet.refuse((days < earliest) | (days >= end), field, _IMPOSSIBLE)
    else:
        days = _from_iso(sheet, field)
    if days is None:
        days = _from_text(sheet, field, dayfirst)
    return days.astype("datetime64[us]")


def dates_if_clear(sheet: Sheet, dayfirst: bool | None) -> dict[str, np.ndarray]:
    """`date`, for a table that can do without: dates in doubt are left out, with the reason."""
    try:
        with collecting():
            found = {"date": dates(sheet, "date", dayfirst)} if "date" in sheet else {}
    except DataError as error:
        notice(f"The dates are left out. {error}")
        return {}
    return found


def dates_in_parts(sheet: Sheet) -> np.ndarray:
    """Days from a column each for the year, the month and the day."""
    parts = [sheet.text(field).cast(pa.string()) for field in ("year", "month", "day")]
    joined = pc.utf8_trim_whitespace(pc.binary_join_element_wise(*parts, " "))
    headings = {"date": ", ".join(sheet.headings[field] for field in ("year", "month", "day"))}
    return dates(replace(sheet, cells={"date": joined}, headings=headings), "date", None)


def year_of(text: str) -> float:
    """The year of a text that can be read as a date, with the day or the month first, or NaN."""
    return next((day.year for day in _read(text) if day), np.nan)


def _from_iso(sheet: Sheet, field: str) -> np.ndarray | None:
    """A column written wholly like 2024-08-31, which needs no look at each date."""
    text = sheet.text(field)
    if len(text) and text[0].as_py()[4:5] == "-":
        with suppress(pa.ArrowInvalid):
            if pc.all(pc.match_substring_regex(text, _ISO)).as_py():
                days = pc.utf8_slice_codeunits(text, 0, 10).cast(pa.date32())
                return days.to_numpy(zero_copy_only=False)
    return None


def _from_text(sheet: Sheet, field: str, dayfirst: bool | None) -> np.ndarray:
    texts, codes = sheet.distinct(field)
    readings = [_read(text) for text in texts]
    readable = np.array([any(reading) for reading in readings], dtype=bool)
    dated = np.array([text.lower() not in _UNDATED for text in texts], dtype=bool)
    sheet.refuse((dated & ~readable)[codes], field, _IMPOSSIBLE)
    if dayfirst is None:
        if _year_may_be_first([text for text in texts if text.lower() not in _UNDATED]):
            problem = (
                f"which may have the year first. Write years in full. If it has not: {_ask()}."
            )
            sheet.refuse(dated[codes], field, problem)
        dayfirst = _settle_order(sheet, field, readings, codes)
    chosen = [reading.day_first if dayfirst else reading.month_first for reading in readings]
    ordinals = np.array([day.toordinal() if day else np.nan for day in chosen])
    days = np.datetime64("0000-12-31") + ordinals.astype("timedelta64[D]")
    sheet.refuse(
        (np.isnat(days) & dated & readable)[codes],
        field,
        f"which is impossible when the {'day' if dayfirst else 'month'} comes first. "
        "Write all dates in one order.",
    )
    if (ahead := days > np.datetime64("today") + np.timedelta64(_MOST_DAYS_AHEAD, "D")).any():
        short = np.array([bool(_SHORT_YEAR.match(text)) for text in texts], dtype=bool)
        problem = "whose century is in doubt. Write years in full."
        sheet.refuse((ahead & short)[codes], field, problem)
    counted = np.array([bool(_DAY_NUMBER.fullmatch(text)) for text in texts], dtype=bool)
    if counted.any() and days[counted].max() < np.datetime64("1970-01-01"):
        return _from_either_epoch(sheet, field, days[codes], counted[codes])
    return days[codes]


def _from_either_epoch(
    sheet: Sheet, field: str, days: np.ndarray, counted: np.ndarray
) -> np.ndarray:
    """Day 19959 is in 1954 to a spreadsheet and in 2024 to R. Seasons or other dates tell which."""
    seasons = sheet.map("season", lambda text: text[:4] if text[:4].isdecimal() else "nan", float)
    others = days[~counted & ~np.isnat(days)].astype("datetime64[Y]").astype(int) + 1970
    known = seasons[counted & ~np.isnan(seasons)]
    known = known if len(known) else others
    readings = [days, np.where(counted, days + np.timedelta64(_SPREADSHEETS_1970, "D"), days)]
    years = [
        np.median(each[counted].astype("datetime64[Y]").astype(int)) + 1970 for each in readings
    ]
    fits = [len(known) and known.min() - 2 <= year <= known.max() + 2 for year in years]
    if fits[0] == fits[1]:
        problem = (
            f"which is about {years[0]:.0f} as a spreadsheet counts days, and {years[1]:.0f} as R "
            "does. Write dates like 2024-08-31, or add a season column."
        )
        sheet.refuse(counted, field, problem)
    return readings[bool(fits[1])]


def _year_may_be_first(texts: list[str]) -> bool:
    """Whether dates like 23-08-19 lie closer together with the year first than with it last."""
    parts = [found.groups() for found in takewhile(bool, map(_SHORT.match, texts)) if found]
    if not parts or len(parts) < len(texts):
        return False
    first_span, last_span = (
        int(max(part)) - int(min(part)) for part in [*zip(*parts, strict=True)][::2]
    )
    return last_span > first_span + 1 and all(
        _date(2000 + int(year), int(month), int(day)) for year, month, day in parts
    )


def _settle_order(sheet: Sheet, field: str, readings: list[_Readings], codes: np.ndarray) -> bool:
    """Whether the day comes first: by the dates, else by the layout, else the user must say."""
    day_only = sum(bool(day and not month) for day, month in readings)
    month_only = sum(bool(month and not day) for day, month in readings)
    ambiguous = np.array([all(both) and both[0] != both[1] for both in readings], dtype=bool)
    usual = sheet.layout.dayfirst
    if day_only == month_only:
        if usual is None and not day_only:
            problem = f"which could have the day or the month first. {_ask()}."
            sheet.refuse(ambiguous[codes], field, problem)
        return usual is not False
    if not ambiguous.any():
        _refuse_half_converted(sheet, field, readings, codes)
    dayfirst = day_only > month_only
    if usual is not None and usual != dayfirst and not (day_only and month_only):
        first = "day" if dayfirst else "month"
        notice(f"{sheet.name}: the dates have the {first} first, unusually for its layout.")
    return dayfirst


def _refuse_half_converted(
    sheet: Sheet, field: str, readings: list[_Readings], codes: np.ndarray
) -> None:
    """A spreadsheet set to the other order converts, wrongly, just the dates up to the 12th."""
    texts = sheet.distinct(field)[0]
    converted = [
        day if text[:4].isdigit() else None for text, (day, _) in zip(texts, readings, strict=True)
    ]
    days = [day for day in converted if day]
    if any(day.day != day.month for day in days) and all(day.day <= 12 for day in days):
        sheet.refuse(
            np.array([day is not None for day in converted])[codes],
            field,
            "while dates after the 12th are spelt another way, so a spreadsheet may have swapped "
            f"day and month. Use the original file. {_ask()} if the dates are right.",
        )


@lru_cache(maxsize=1 << 15)
def _read(cell: str) -> _Readings:
    if not (numeric := _NUMERIC.fullmatch(cell)):
        text = _REMARK.sub("", clean_label(cell[:80]).lower().lstrip("'"))
        text = _WEEKDAY.sub("", _TIME.sub("", text) if len(text) > 10 else text)
        numeric = _NUMERIC.fullmatch(text) or re.fullmatch(r"(\d{4})(\d\d)(\d\d)", text)
    if not numeric:
        day = _serial(text) if re.fullmatch(r"-?\d+([.,]\d+)?", text) else _in_words(text)
        return _Readings(day, day) if day and day.year in _YEARS else _Readings(None, None)
    first, second, last = map(int, numeric.groups())
    if len(numeric[1]) == 4:
        return _Readings(_date(first, second, last), _date(first, second, last))
    year = last if len(numeric[3]) != 2 else last + (2000 if last < 50 else 1900)
    return _Readings(_date(year, second, first), _date(year, first, second))


def _date(year: int, month: int, day: int) -> date | None:
    try:
        return date(year, month, day) if year in _YEARS else None
    except ValueError:
        return None


def _serial(text: str) -> date | None:
    """Days as a spreadsheet counts them, or seconds or milliseconds as JSON does."""
    number = float(text.replace(",", "."))
    if 10_000 <= number < 100_000:
        return date(1899, 12, 30) + timedelta(days=int(number))
    if 1e8 <= abs(number) < 1e13:
        seconds = number / 1000 if abs(number) > 4e9 or number % 86_400_000 == 0 else number
        return date(1970, 1, 1) + timedelta(seconds=seconds)
    return None


def _in_words(text: str) -> date | None:
    """A date that names its month. Two defaults reveal a part that the text leaves out."""
    if found := _WITH_MONTH.fullmatch(text):
        for month, names in enumerate(_MONTHS, start=1):
            if found[2] in names.split():
                return _date(int(found[3]), month, int(found[1]))
        if _ENGLISH_MONTH.match(found[2]):
            text = " ".join(found.groups())  # without a weekday that is not English
    if not _ENGLISH_MONTH.search(text):
        return None
    try:
        days = {
            parser.parse(text, default=default, dayfirst=True, ignoretz=True).date()
            for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))
        }
    except (ValueError, ArithmeticError):
        return None
    return days.pop() if len(days) == 1 else None


def _ask() -> str:
    return f"Pass {option('dayfirst', True)} or {option('dayfirst', False)}"
