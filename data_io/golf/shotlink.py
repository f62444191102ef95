"""A ShotLink stroke export, a row for each stroke, to a row for each first putt."""

import unicodedata

import numpy as np

from sportsbayes.data_io.errors import counted, listed
from sportsbayes.data_io.golf.approaches import approach_angles
from sportsbayes.data_io.golf.pins import CUP_RADIUS, locate_pins
from sportsbayes.data_io.limits import MAX_FEET, MAX_STROKES_TO_HOLE_OUT
from sportsbayes.data_io.tables.account import current_notes, notice
from sportsbayes.data_io.tables.cells import (
    clean_label,
    counts,
    equals,
    integers,
    labels,
    numbers,
    parse_numbers,
)
from sportsbayes.data_io.tables.columns import EXTRA, Columns, first_rows, group_codes, select
from sportsbayes.data_io.tables.dates import dates_if_clear
from sportsbayes.data_io.tables.sheet import Sheet

_NOWHERE = complex(np.nan, np.nan)
_MOST_INCHES = 100_000
_MOST_SHOTS = 99


def first_putts(sheet: Sheet, dayfirst: bool | None) -> Columns:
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
    putted = is_stroke & equals(sheet, "from_location", "green")
    onto = is_stroke & equals(sheet, "to_location", "green") & ~np.isnan(ends)
    found, previous = _count_putts(sheet, visit, putted, ends)

    rows = found["position"]
    firsts = sheet.take(rows)
    table = _identify(firsts) | {"round": rounds[rows], "hole": holes[rows]} | found
    pins = _pins(sheet, green, onto, ends)[green[rows]]
    _name_unlocated(sheet, table, green[rows], np.isnan(pins))
    before = table.pop("before")
    table |= _place(firsts, _at(ends, before) - pins, located=~np.isnan(pins))
    table |= dates_if_clear(firsts, dayfirst) | {"pin_x": pins.real, "pin_y": pins.imag}
    if "z_coordinate" in sheet:
        heights = parse_numbers(sheet.column("z_coordinate").take(before.clip(0)), "z_coordinate")
        known = (heights != 0) & np.isfinite(heights + table["x"])
        table["z"] = np.where(known, heights, np.nan)
    approaches = _approaches(sheet, green, onto & ~putted, previous, ends)
    if not np.isnan(approaches).all():
        table[EXTRA + "approach"] = approaches[green[rows]]
    if notes := current_notes():
        notes.note_units("ShotLink's inches and feet")

    usable = (table["distance"] > 0) & (table["distance"] <= MAX_FEET)
    firsts.set_aside(~usable, "first putt", "with no usable distance")
    firsts.set_aside(
        usable & ~table["finished"], "first putt", "on holes that the player did not finish"
    )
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
    names = np.where(names == "", labels(firsts, "player"), names)
    return table | {"player": np.where(names == "", table["player_id"], names)}


def _resting_places(sheet: Sheet) -> np.ndarray:
    """Where each shot ended, as x + iy. Zero means unknown, and a provisional is not in play."""
    ends = numbers(sheet, "x_coordinate") + 1j * numbers(sheet, "y_coordinate")
    ends[(ends == 0) | equals(sheet, "shot_type", "pr")] = _NOWHERE
    return ends


def _count_putts(
    sheet: Sheet, visit: np.ndarray, putted: np.ndarray, ends: np.ndarray
) -> tuple[Columns, np.ndarray]:
    """Each first putt's row and what followed; and for every row, the one that says where the ball
    lay before it, or -1. A visit is one player's hole."""
    turn = visit * (_MOST_SHOTS + 1) + integers(sheet, "shot", _MOST_SHOTS)
    order = np.argsort(turn, kind="stable")
    repeated = np.zeros(len(sheet), dtype=bool)
    repeated[order[1:]] = np.diff(turn[order]) == 0
    sheet.refuse(repeated, "shot", "so this player has that shot twice on the hole. Delete one.")

    visit, ends, step = visit[order], ends[order], np.arange(len(sheet))
    putts = np.flatnonzero(putted[order])
    first = putts[np.diff(visit[putts], prepend=-1) != 0]
    stop = np.searchsorted(visit, visit[first], side="right")

    def total_from_first(values: np.ndarray) -> np.ndarray:
        running = np.concatenate([[0], np.cumsum(values[order])])
        return running[stop] - running[first]

    last_known = np.maximum.accumulate(np.where(np.isnan(ends), -1, step))
    before = np.concatenate([[-1], last_known[:-1]])
    previous = np.empty_like(order)
    previous[order] = np.where((before >= 0) & (visit[before] == visit), order[before], -1)
    putt_count = np.searchsorted(putts, stop) - np.searchsorted(putts, first)
    strokes = total_from_first(integers(sheet, "stroke_count", MAX_STROKES_TO_HOLE_OUT))
    holed = equals(sheet, "holed", "y")
    found = {
        "position": order[first],
        "before": previous[order[first]],
        "putts": putt_count,
        "strokes": np.maximum(strokes, putt_count),
        "finished": (total_from_first(holed) > 0) | ~holed.any(),
    }
    endless = np.isin(step, found["position"][found["strokes"] > MAX_STROKES_TO_HOLE_OUT])
    problem = f"and holing out from there takes over {MAX_STROKES_TO_HOLE_OUT} strokes. Check them."
    sheet.refuse(endless, "shot", problem)
    return select(found, np.argsort(found["position"])), previous


def _at(ends: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return np.where(rows >= 0, ends[rows], _NOWHERE)


def _approaches(
    sheet: Sheet, green: np.ndarray, onto: np.ndarray, previous: np.ndarray, ends: np.ndarray
) -> np.ndarray:
    lengths = parse_numbers(sheet.column("length").only(onto), "length") / 12
    lengths[np.isinf(lengths)] = np.nan
    starts = _at(ends, previous[onto])
    return approach_angles(green[onto], starts, ends[onto], lengths, green.max() + 1)


def _pins(sheet: Sheet, green: np.ndarray, onto: np.ndarray, ends: np.ndarray) -> np.ndarray:
    feet = counts(sheet, "distance_after", _MOST_INCHES) / 12
    on_green = onto & (feet > 0)
    return locate_pins(green[on_green], ends[on_green], feet[on_green], green.max() + 1)


def _place(firsts: Sheet, spots: np.ndarray, located: np.ndarray) -> Columns:
    """Positions and distances. A position far from its recorded distance is another shot's."""
    recorded = counts(firsts, "distance_to_pin", _MOST_INCHES) / 12
    reach = np.abs(spots)
    distance = np.where(recorded > 0, recorded, reach)
    trusted = (np.abs(reach - CUP_RADIUS - distance) <= 3 + 0.1 * distance) & (reach <= MAX_FEET)
    if (lost := located & ~trusted & (distance > 0)).any():
        notice(
            f"{firsts.name}: kept only the distance of {counted(lost.sum(), 'first putt')} whose "
            f"coordinates are missing or contradict it (row {listed(firsts.rows[lost])})."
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
        notice(
            f"{sheet.name}: too few balls agree to locate the hole on "
            f"{counted(len(greens), 'green')}, where putts keep their distance and get no "
            f"position: {listed(greens, 72)}."
        )
