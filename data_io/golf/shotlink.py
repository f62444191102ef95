"""A ShotLink stroke export, a row for each stroke, to a row for each first putt."""

import logging
import unicodedata

import numpy as np

from sportsbayes.data_io.errors import counted, listed
from sportsbayes.data_io.golf.pins import CUP_RADIUS, locate_pins
from sportsbayes.data_io.limits import MAX_FEET, MAX_STROKES_TO_HOLE_OUT
from sportsbayes.data_io.tables.cells import clean_label, counts, equals, integers, labels, numbers
from sportsbayes.data_io.tables.columns import Columns, first_rows, group_codes, select
from sportsbayes.data_io.tables.sheet import Sheet

logger = logging.getLogger(__name__)

_NOWHERE = complex(np.nan, np.nan)
_MOST_INCHES = 100_000
_MOST_SHOTS = 99


def first_putts(sheet: Sheet) -> Columns:
    """The columns of `read_putts`, and the numbers of tournaments and courses."""
    rounds, holes = integers(sheet, "round", 99), integers(sheet, "hole", 99)
    event = ["tour", "season", _first_of(sheet, "tournament"), _first_of(sheet, "course")]
    for field in filter(sheet.__contains__, ["player_id", *event]):
        filled = sheet.filled(field)
        if filled.any() or field == "player_id":
            sheet.refuse(~filled, field, "but every stroke needs one. Fill it in.")
    green = group_codes(*(_identities(sheet, field) for field in event), rounds, holes)
    visit = group_codes(green, _identities(sheet, "player_id"))
    ends, is_stroke = _resting_places(sheet), equals(sheet, "shot_type", "s")
    found = _count_putts(sheet, visit, is_stroke, ends)

    rows = found["position"]
    is_first = np.zeros(len(sheet), dtype=bool)
    is_first[rows] = True
    firsts = sheet.only(is_first)
    table = _identify(firsts) | {"round": rounds[rows], "hole": holes[rows]} | found
    pins = _pins(sheet, green, is_stroke, ends)[green[rows]]
    _name_unlocated(sheet, table, green[rows], np.isnan(pins))
    table |= _place(firsts, table.pop("start") - pins, located=~np.isnan(pins))

    usable = (table["distance"] > 0) & (table["distance"] <= MAX_FEET)
    _set_aside(firsts, ~usable, "with no usable distance")
    _set_aside(firsts, usable & ~table["finished"], "on holes that the player did not finish")
    return select(table, usable & table["finished"])


def _first_of(sheet: Sheet, field: str) -> str:
    return f"{field}_id" if f"{field}_id" in sheet else field


def _unpadded(text: str) -> str:
    text = clean_label(unicodedata.normalize("NFKC", text))
    number = text.removesuffix(".0").replace(",", "")
    return number.lstrip("0") or "0" if number.isdigit() else text


def _identities(sheet: Sheet, field: str) -> np.ndarray:
    texts, codes = sheet.distinct(field)
    return group_codes(np.array([_unpadded(text).lower() for text in texts], dtype=object))[codes]


def _identify(firsts: Sheet) -> Columns:
    table = {
        field: firsts.map(field, _unpadded)
        for field in ("season", "player_id", "tournament_id", "course_id")
    }
    for field in ("tournament", "course"):
        names = labels(firsts, field)
        table[field] = np.where(names == "", table[f"{field}_id"], names)
    table["tournament_id"] = labels(firsts, "tour") + table["tournament_id"]
    given, family = labels(firsts, "first_name"), labels(firsts, "last_name")
    codes = group_codes(given, family)
    names = np.array([f"{given[r]} {family[r]}".strip() for r in first_rows(codes)], object)[codes]
    return table | {"player": np.where(names == "", table["player_id"], names)}


def _resting_places(sheet: Sheet) -> np.ndarray:
    """Where each shot ended, as x + iy. Zero means unknown, and a provisional is not in play."""
    ends = numbers(sheet, "x_coordinate") + 1j * numbers(sheet, "y_coordinate")
    ends[(ends == 0) | equals(sheet, "shot_type", "pr")] = _NOWHERE
    return ends


def _count_putts(
    sheet: Sheet, visit: np.ndarray, is_stroke: np.ndarray, ends: np.ndarray
) -> Columns:
    """Each first putt's row, where it started and what followed. A visit is one player's hole."""
    turn = visit * (_MOST_SHOTS + 1) + integers(sheet, "shot", _MOST_SHOTS)
    order = np.argsort(turn, kind="stable")
    repeated = np.zeros(len(sheet), dtype=bool)
    repeated[order[1:]] = np.diff(turn[order]) == 0
    sheet.refuse(repeated, "shot", "so this player has that shot twice on the hole. Delete one.")

    visit, ends, step = visit[order], ends[order], np.arange(len(sheet))
    putts = np.flatnonzero((is_stroke & equals(sheet, "from_location", "green"))[order])
    first = putts[np.diff(visit[putts], prepend=-1) != 0]
    stop = np.searchsorted(visit, visit[first], side="right")

    def total_from_first(values: np.ndarray) -> np.ndarray:
        running = np.concatenate([[0], np.cumsum(values[order])])
        return running[stop] - running[first]

    last_known = np.maximum.accumulate(np.where(np.isnan(ends), -1, step))
    before = np.concatenate([[-1], last_known])[first]
    putt_count = np.searchsorted(putts, stop) - np.searchsorted(putts, first)
    strokes = total_from_first(integers(sheet, "stroke_count", MAX_STROKES_TO_HOLE_OUT))
    holed = equals(sheet, "holed", "y")
    found = {
        "position": order[first],
        "start": np.where((before >= 0) & (visit[before] == visit[first]), ends[before], _NOWHERE),
        "putts": putt_count,
        "strokes": np.maximum(strokes, putt_count),
        "finished": (total_from_first(holed) > 0) | ~holed.any(),
    }
    endless = np.isin(step, found["position"][found["strokes"] > MAX_STROKES_TO_HOLE_OUT])
    problem = f"and holing out from there takes over {MAX_STROKES_TO_HOLE_OUT} strokes. Check them."
    sheet.refuse(endless, "shot", problem)
    return select(found, np.argsort(found["position"]))


def _pins(sheet: Sheet, green: np.ndarray, is_stroke: np.ndarray, ends: np.ndarray) -> np.ndarray:
    feet = counts(sheet, "distance_after", _MOST_INCHES) / 12
    on_green = is_stroke & equals(sheet, "to_location", "green") & ~np.isnan(ends) & (feet > 0)
    return locate_pins(green[on_green], ends[on_green], feet[on_green], green.max() + 1)


def _place(firsts: Sheet, spots: np.ndarray, located: np.ndarray) -> Columns:
    """Positions and distances. A position far from its recorded distance is another shot's."""
    recorded = counts(firsts, "distance_to_pin", _MOST_INCHES) / 12
    reach = np.abs(spots)
    distance = np.where(recorded > 0, recorded, reach)
    trusted = (np.abs(reach - CUP_RADIUS - distance) <= 3 + 0.1 * distance) & (reach <= MAX_FEET)
    if (lost := located & ~trusted & (distance > 0)).any():
        logger.warning(
            "%s: kept only the distance of %s whose coordinates are missing or contradict it "
            "(row %s).",
            firsts.name,
            counted(lost.sum(), "first putt"),
            listed(firsts.rows[lost]),
        )
    spots = np.where(trusted, spots, _NOWHERE)
    return {"x": spots.real, "y": spots.imag, "distance": distance}


def _name_unlocated(sheet: Sheet, table: Columns, green: np.ndarray, lost: np.ndarray) -> None:
    rows = np.flatnonzero(lost)
    greens = [
        "{season} {tournament} ({course}) round {round} hole {hole}".format(**select(table, row))
        for row in rows[first_rows(group_codes(green[rows]))]
    ]
    if greens:
        logger.warning(
            "%s: too few balls agree to locate the hole on %s, where putts keep their distance "
            "and get no position: %s.",
            sheet.name,
            counted(len(greens), "green"),
            listed(greens, 72),
        )


def _set_aside(firsts: Sheet, rows: np.ndarray, reason: str) -> None:
    if rows.any():
        putts, numbers = counted(rows.sum(), "first putt"), listed(firsts.rows[rows])
        logger.warning("%s: set aside %s %s (row %s).", firsts.name, putts, reason, numbers)
