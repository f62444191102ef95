"""Whether an unread column says how a match stands or how it ended."""

import re
from collections.abc import Callable

from sportsbayes.data_io.matches.fields.words import (
    ending_in,
    is_broken_off,
    is_knock_out,
    plain,
    state_of,
)
from sportsbayes.data_io.matches.unread.calendar import reads_as_dates
from sportsbayes.data_io.matches.unread.column import FILLERS, OF_A_TEAM, Column
from sportsbayes.data_io.matches.unread.contests import holds_stage
from sportsbayes.data_io.tables.cells import truth

_PAIR = re.compile(r"\d\d? ?[-:\u2013] ?\d\d?")
_STATUS = "status estado statut stato situacao situação etat état"
_MOST_STATES = 5
_REGION_CODE = re.compile("[A-Z]{2}")
_MANY_SENSES = {"over", "off", "closed", "ok", "f", "no", "yes", "regular", "post", "confirmed"}
_IN_NORMAL_TIME = {"reg", "regulation", "regular", "rt", "ft", "normal", "90"}
_NOT_FINISHED = "official confirmed regular"


def holds_status(column: Column) -> bool:
    if column.is_flag or column.says(f"{OF_A_TEAM} ticket tickets odds roof"):
        return False
    known = [text for text in column.values if state_of(text) != "unknown"]
    if column.says(_STATUS) or (column.says("state") and column.says("match game fixture")):
        others = column.words - FILLERS - {*_STATUS.split(), "result", "state", "name"}
        coded = others <= {"id", "code", "type"} and column.varies_among_results
        # In several languages the word is also that for a region.
        places = len(column.values) > _MOST_STATES or column.all(_REGION_CODE.fullmatch)
        return bool(known) or ((not others or coded) and (column.says("status") or not places))
    telling = any(len(text) > 3 or text == "FT" for text in known) and not holds_stage(column)
    usual = column.most(known.__contains__) or (
        state_of(column.commonest) == "finished" and plain(column.commonest) not in _MANY_SENSES
    )
    return telling and usual and not column.most(is_knock_out)


def holds_notes(column: Column) -> bool:
    named = column.says("remark remarks comment comments info note notes")
    return named and any(
        is_broken_off(text) or ending_in(text) == "forfeit" for text in column.values
    )


def flag(*headings: str) -> Callable[[Column], bool]:
    """The test for any yes under one of `headings`, with nothing else but words like 'is'."""
    wanted = [set(heading.split()) for heading in headings]

    def holds(column: Column) -> bool:
        named = any(words <= column.words <= words | FILLERS for words in wanted)
        return named and not reads_as_dates(column) and any(map(truth, column.values))

    return holds


def yes_or_no(*headings: str) -> Callable[[Column], bool]:
    """As `flag`, for headings that have other senses unless every cell is a yes or a no."""
    return lambda column: column.is_flag and flag(*headings)(column)


def holds_unfinished(column: Column) -> bool:
    broken_off = flag("abandoned", "suspended", "interrupted", "abd")
    under_way = yes_or_no(
        "is live", "in play", "in progress", "ongoing", "unfinished", "incomplete"
    )
    to_come = yes_or_no("unplayed", "upcoming", "not played", "not finished", "not started")
    return broken_off(column) or under_way(column) or to_come(column)


def holds_postponed(column: Column) -> bool:
    """A flag under any word for being put off. Those for being broken off leave no doubt."""
    words = column.words - FILLERS - {"rescheduled", "p", "int"}
    named = len(words) == 1 and state_of(*words) == "put off"
    return named and flag(*words)(column) and not holds_unfinished(column)


def holds_finished(column: Column) -> bool:
    named = column.says("finished played completed complete ended") and not column.says("not")
    foreign = len(column.heading) > 6 and state_of(column.heading) == "finished"
    # Beside a status, or in a phrase such as "played at night", the word means something else.
    bare = "status" not in column.sheet or len(column.words - FILLERS) == 1
    return column.is_flag and bare and (named or (foreign and not column.says(_NOT_FINISHED)))


def holds_extra_time(column: Column) -> bool:
    endings = [text for text in column.values if ending_in(text) in ("overtime", "shootout")]
    if endings and column.all(lambda text: text in endings or plain(text) in _IN_NORMAL_TIME):
        return not column.says(f"{OF_A_TEAM} state position")
    named = (
        column.says("aet ot overtime verlängerung prolongation prórroga")
        or {"extra", "time"} <= column.words
    )
    return named and not column.says(f"{OF_A_TEAM} goals score points pts") and column.is_flag


def holds_kicks(column: Column) -> bool:
    named = column.says("penalties pens shootout") and not column.says(OF_A_TEAM)
    pairs = column.all(_PAIR.fullmatch) and not column.commonest  # few matches have a shoot-out
    return named and (pairs or yes_or_no("pens", "shootout", "shoot out")(column))
