"""Our optional columns, each with the test that knows it under another heading."""

from collections.abc import Callable
from typing import NamedTuple

from sportsbayes.data_io.matches.unread.calendar import holds_date, holds_season
from sportsbayes.data_io.matches.unread.column import Column
from sportsbayes.data_io.matches.unread.contests import (
    holds_competition,
    holds_level_or_event,
    holds_neutral,
    holds_playoff,
    holds_round,
    holds_squad,
    holds_stage,
)
from sportsbayes.data_io.matches.unread.outcomes import (
    flag,
    holds_extra_time,
    holds_finished,
    holds_kicks,
    holds_notes,
    holds_postponed,
    holds_status,
    holds_unfinished,
    yes_or_no,
)


class Role(NamedTuple):
    """How to know one of our columns, and which others would make it `needless`.

    Several candidates are asked about, unless they `add_up`, as two kinds of flag or of squad do.
    """

    field: str
    holds: Callable[[Column], bool]
    needless: str = ""
    add_up: bool = False


ROLES = (
    Role("date", holds_date),
    Role("season", holds_season, "season_code"),
    Role("squad", holds_squad, add_up=True),
    Role("competition", holds_competition, "competition_and_season"),
    Role("playoff", holds_playoff, "stage"),
    Role("stage", holds_stage, "playoff season_code"),
    Role("round", holds_round, "stage playoff"),
    Role("competition", holds_level_or_event, "competition_and_season"),
    Role("unfinished", holds_unfinished, add_up=True),
    Role("postponed", holds_postponed, add_up=True),
    Role("cancelled", flag("cancelled", "canceled", "void", "annulled"), add_up=True),
    Role("forfeit", flag("forfeit", "forfeited", "walkover", "awarded"), add_up=True),
    Role("exhibition", yes_or_no("exhibition", "preseason", "pre season", "all star"), add_up=True),
    Role("friendly", yes_or_no("friendly")),
    Role("finished", holds_finished),
    Role("status", holds_status),
    Role("notes", holds_notes),
    Role("kicks", holds_kicks, "home_kicks"),
    Role("neutral", holds_neutral, "home_advantage"),
    Role("decided", holds_extra_time),
)
