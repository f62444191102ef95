"""Where a ball lies: x and y, or a distance with an angle or a clock position, in any unit."""

import re

import numpy as np

from sportsbayes.data_io.errors import DataError, option
from sportsbayes.data_io.golf.units import give_units
from sportsbayes.data_io.limits import MAX_FEET
from sportsbayes.data_io.tables.cells import parse_numbers, refuse_unread
from sportsbayes.data_io.tables.columns import Columns
from sportsbayes.data_io.tables.layout import heading_key
from sportsbayes.data_io.tables.layouts.golf import (
    FEET_PER_UNIT,
    LENGTH_HEADINGS,
    UNIT_ENDINGS,
    UNIT_NAMES,
)
from sportsbayes.data_io.tables.sheet import Sheet

_SURVEY = ("pin_x", "pin_y", "z")
_DECIMAL = r"(-?\d{1,9}(?:[.,]\d+)?)"
_WITH_UNIT = re.compile(rf"{_DECIMAL} ?([a-z]+)\.?")
_FEET_AND_INCHES = re.compile(
    r"(?:(\d{1,9}(?:\.\d+)?) ?(?:'|ft|feet))?[ -]*(?:(\d{1,9}) ?(?:\"|''|in))?"
)
_PRIMES = str.maketrans("\u2019\u2032\u201d\u2033", "''\"\"")
_DEGREES = re.compile(rf"{_DECIMAL} ?(?:°|deg|degrees)")
_CLOCK = re.compile(r"(\d\d?)(?::([0-5]\d)(?::00)?| ?o['\u2019 ]?clock)")


def feet_per(units: str | None) -> float | None:
    """The length of the user's unit in feet, if one was given."""
    if units is not None and str(units).lower() not in FEET_PER_UNIT:
        raise DataError(
            f"{option('units', units)} is unknown. Use feet, inches, yards, metres or cm."
        )
    return None if units is None else FEET_PER_UNIT[units.lower()]


def read_positions(sheet: Sheet, unit: float | None) -> Columns:
    """`x`, `y` and `distance` in feet. A row that gives no direction has NaN for `x` and `y`."""
    if "unit" in sheet and (named := ~np.isnan(_row_units(sheet))).any():
        problem = "which is not a unit. Write feet, inches, yards, metres or cm."
        sheet.refuse(~named & sheet.filled("unit"), "unit", problem)
    x, y, distance = (_feet(sheet, field, unit) for field in ("x", "y", "distance"))
    sheet.refuse(distance < 0, "distance", "which is negative. Give the length of the first putt.")
    for field, own, other in (("x", x, y), ("y", y, x)):
        sheet.refuse(np.isnan(own) & ~np.isnan(other), field, "but x and y go together. Give both.")
    if "angle" in sheet or "clock" in sheet:
        radians, unplaced = np.deg2rad(_degrees(sheet)), np.isnan(x)
        x = np.where(unplaced, distance * np.cos(radians), x)
        y = np.where(unplaced, distance * np.sin(radians), y)
    reach = np.hypot(x, y)
    distance = np.where(np.isnan(distance), reach, distance)
    field = length_field(sheet)
    unplaced = np.isnan(distance) & np.isnan(x) & np.isnan(y)
    sheet.refuse(unplaced, field, "so the ball has no position. Give a finite number.")
    too_far = f"which puts the ball more than {MAX_FEET} ft from the hole. {give_units()}"
    sheet.refuse(distance > MAX_FEET, field, too_far)
    sheet.refuse(reach > MAX_FEET, "x", too_far)
    scale = _scale(sheet, field, unit)
    heights = {name: parse_numbers(sheet, name) * scale for name in _SURVEY if name in sheet}
    heights = {name: np.where(np.isinf(feet), np.nan, feet) for name, feet in heights.items()}
    return {"x": x, "y": y, "distance": distance} | heights


def length_field(sheet: Sheet) -> str:
    """The column to name in a message about how far a ball lies from the hole."""
    return "distance" if "distance" in sheet else "x"


def stated_unit(sheet: Sheet, unit: float | None) -> str:
    """The name of the unit that the cells, the heading or the user give, or ''."""
    field = length_field(sheet)
    written = sheet.column(field).only(np.isnan(parse_numbers(sheet, field)))
    if 2 * (written.map(field, _written_length, float) >= 0).sum() > len(sheet):
        return "as each cell says"
    if not np.isnan(_row_units(sheet)).any():
        return "as each row says"
    return UNIT_NAMES.get(_heading_unit(sheet, field) or unit or 0, "")


def _heading_unit(sheet: Sheet, field: str) -> float | None:
    """The unit in a heading such as 'Distance (m)'."""
    heading = sheet.headings.get(field, "")
    endings = [heading_key(heading).removeprefix(stem) for stem in LENGTH_HEADINGS[field].split()]
    endings += re.findall("[a-z]+", heading.lower())[-1:]
    return next((UNIT_ENDINGS[ending] for ending in endings if ending in UNIT_ENDINGS), None)


def _row_units(sheet: Sheet) -> np.ndarray:
    """The length in feet of the unit that each row names, or NaN."""
    units = {} if sheet.is_ours else FEET_PER_UNIT  # a reader's table is in feet, whatever it keeps
    return sheet.map("unit", lambda text: units.get(text.lower(), np.nan), float)


def _scale(sheet: Sheet, field: str, unit: float | None) -> np.ndarray:
    """Feet for each number in a column: by its heading, else by its row, else by the user."""
    if stated := _heading_unit(sheet, field):
        return np.full(len(sheet), stated)
    return np.nan_to_num(_row_units(sheet), nan=unit or 1.0)


def _feet(sheet: Sheet, field: str, unit: float | None) -> np.ndarray:
    """A column of lengths. A cell's own unit comes before any other."""
    if field not in sheet:
        return np.full(len(sheet), np.nan)
    with np.errstate(over="ignore"):
        feet = parse_numbers(sheet, field) * _scale(sheet, field, unit)
    if (unread := np.isnan(feet)).any():
        feet[unread] = sheet.only(unread).map(field, _written_length, float)
    refuse_unread(sheet, field, feet)
    return feet


def _written_length(text: str) -> float:
    """Feet, from a text like 3.5 m or 12' 6"."""
    text = text.lower().translate(_PRIMES)
    if (found := _WITH_UNIT.fullmatch(text)) and found[2] in FEET_PER_UNIT:
        return float(found[1].replace(",", ".")) * FEET_PER_UNIT[found[2]]
    if (found := _FEET_AND_INCHES.fullmatch(text)) and any(found.groups()):
        return float(found[1] or 0) + float(found[2] or 0) / 12
    return np.nan


def _degrees(sheet: Sheet) -> np.ndarray:
    """Degrees anticlockwise from the x axis. On the clock, 3 is along x and 12 along y."""
    angle, hours = parse_numbers(sheet, "angle"), parse_numbers(sheet, "clock")
    angle = np.where(np.isnan(angle), sheet.map("angle", _written_angle, float), angle)
    hours = np.where(np.isnan(hours), sheet.map("clock", _written_hours, float), hours)
    refuse_unread(sheet, "angle", angle)
    refuse_unread(sheet, "clock", hours)
    sheet.refuse(np.abs(angle) > 360, "angle", "which is over 360. Give degrees.")
    sheet.refuse((hours < 0) | (hours >= 13), "clock", "which is not on a clock. Give 1 to 12.")
    return np.where(np.isnan(angle), 90 - 30 * hours, angle)


def _written_angle(text: str) -> float:
    found = _DEGREES.fullmatch(text.lower())
    return float(found[1].replace(",", ".")) if found else np.nan


def _written_hours(text: str) -> float:
    found = _CLOCK.fullmatch(text.lower())
    return int(found[1]) + int(found[2] or 0) / 60 if found else np.nan
