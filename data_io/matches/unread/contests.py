"""Whether an unread column says what a match was part of, who played it or where."""

import re

from sportsbayes.data_io.matches.fields.squads import is_squad
from sportsbayes.data_io.matches.fields.words import (
    is_knock_out,
    plain,
    side_of,
    stage_of,
)
from sportsbayes.data_io.matches.unread.column import FILLERS, NUMBER, OF_A_TEAM, Column, words_of

_LEVELS = {"level", "category", "class", "grade"}
_COMPETITION = re.compile(r"(?i)\b(league|cup|ligue|serie|eredivisie|copa|coppa|coupe)\b|liga\b")
_STAGE_WORD = re.compile(r"(?i)\b(phase|stage|round|final)\b")
_REGION = re.compile(r"(?i)east|west|north|south|central|atlantic|pacific")


def holds_competition(column: Column) -> bool:
    named = column.says(
        "competition comp league liga lega ligue tournament torneo torneio campeonato wettbewerb "
        "competicion competición division div tier lg competitie competizione sarja kilpailu"
    )
    named = named or column.most(_COMPETITION.search)
    other = column.says(f"{OF_A_TEAM} type country logo url flag position pos rank round stage")
    other = other or column.says(
        "season year week day date points phase comment remark description"
    )
    flag = column.is_flag and column.values != ["1"]
    other = other or column.most(_STAGE_WORD.search)
    return named and column.repeats and not (other or flag or column.most(_REGION.search))


def is_level(heading: str) -> bool:
    """Whether a heading could mean a league's division as well as one of a club's squads."""
    words = words_of(heading) - FILLERS - {"name"}
    numbered = any(map(str.isdigit, heading))  # as pandas names the levels of an index
    return bool(words) and words <= _LEVELS and not numbered


def holds_level_or_event(column: Column) -> bool:
    """These headings have other senses too, so they count only where no other names the league."""
    words = column.words - {"name"}
    event = words == {"event"} and not column.most(NUMBER.fullmatch) and _has_many_teams(column)
    whole = column.count > 1 and bool(column.alone.filled(column.heading).all())
    other = column.is_flag or column.most(_STAGE_WORD.search) or column.most(_is_stage_name)
    return (event or is_level(column.heading)) and whole and column.repeats and not other


def _has_many_teams(column: Column) -> bool:
    """An event may be one match, as "Owls v Foxes" is."""
    homes = column.sheet.distinct("home")[1]
    return len(set(zip(column.cells, homes, strict=True))) > 2 * column.count


def _is_stage_name(text: str) -> bool:
    return not NUMBER.fullmatch(text) and stage_of(text) in ("regular", "playoff")


def holds_squad(column: Column) -> bool:
    if column.says("away visitor opp opponent coach manager referee player"):
        return False
    aged = {"age", "group"} <= column.words or column.words == {"age"} or column.says("agegroup")
    named = column.says("gender sex geschlecht sexo sexe sesso") or (aged and column.count < 12)
    # Alone, "Open" is a roof, and single letters are anything.
    telling = [text for text in column.values if len(text) > 1 and plain(text) != "open"]
    evident = column.all(is_squad) and (telling or {*map(plain, column.values)} == {"m", "f"})
    return named or bool(evident)


def holds_stage(column: Column) -> bool:
    named = [stage_of(text) for text in column.values if len(text) > 2 and not text[-1].isdigit()]
    if column.says("stage phase fase") and not column.says("id"):
        return not column.most(NUMBER.fullmatch) and not column.is_flag
    return "regular" in named and (len(column.values) == 1 or column.most(_is_stage))


def _is_stage(text: str) -> bool:
    return stage_of(text) in ("regular", "playoff", "exhibition", "friendly") or is_knock_out(text)


def holds_playoff(column: Column) -> bool:
    return column.is_flag and column.says("playoff playoffs postseason knockout")


def holds_round(column: Column) -> bool:
    named = column.says("round week wk matchday rodada runde jornada spieltag journée giornata")
    if named and "date" not in column.sheet and column.all(str.isdecimal):
        return not column.says(f"{OF_A_TEAM} day")  # Without dates, rounds tell the order.
    return named and any(_is_stage(text) and stage_of(text) != "regular" for text in column.values)


def holds_neutral(column: Column) -> bool:
    if column.says("neutral neutro neutre neutrale"):
        return not column.says(OF_A_TEAM)
    words = ("neutral", "n") if column.words == {"site"} else ("neutral",)
    return column.all(side_of) and any(text.lower() in words for text in column.values)
