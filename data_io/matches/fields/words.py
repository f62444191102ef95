"""The words in which files say how a match stands, and at what stage it was played."""

import re
import unicodedata
from functools import lru_cache

from sportsbayes.data_io.tables.cells import MISSING, clean_label

_DASHES = str.maketrans("\u2010\u2011\u2012\u2013\u2014\u2212_", "------ ")

ENDINGS = {
    "cancelled": re.compile(r"\b(cancell?ed|canc|void(ed)?|annulled|c-c)\b"),
    "forfeit": re.compile(
        r"\b(forfeit(ed)?|(?<!penalty )(?<!kick )awarded|awd|walk ?over|w/o|ff|technical loss)\b"
        r"|^wo$|\bw\.o\b"
    ),
    "shootout": re.compile(
        r"^(so|ap)$|(\d|final) ?\(?so\b|/so\b|\bshoot-? ?out|\bpens?\b|\bpenalties|^\(\d+\)"
        r"|\d ?p\b|\b([in]\. ?e|t\.?a\.?b|d\.?c\.?r)\b"
    ),
    "overtime": re.compile(
        r"\b(\d?ot\d?|overtime|a\.?e\.?t|extra time|n\. ?v|a\.p|d\.?t\.?s)\b|^et$"
    ),
}
_STATES = {
    "put off": re.compile(
        r"p|pp|p ?[-:] ?p|ppd|pst|postp|postponed|rescheduled|a ?- ?a|abd|aban|abandoned|susp"
        r"|suspended|int|interrupted|(abandoned|suspended|interrupted) (in|at|after|during|due) .*"
        r"|abgebrochen|verschoben|abgesagt|arrêté|interrompu|reporté|suspendido|aplazado|adiado"
        r"|interrompido|sospes[ao]|rinviat[ao]|gestaakt|uitgesteld|afgelast|avbruten|uppskjuten"
        r"|avbrutt|utsatt|afbrudt|udsat|keskeytetty|siirretty|przerwany|przełożony|ertelendi"
        r"|odloženo|elhalasztva|прерван|перенес[её]н|延期|中止"
    ),
    "pending": re.compile(
        r"ns|tb[acd]|timed|scheduled|upcoming|fixture|future|fut|pre|pre-? ?game|preview|pending"
        r"|not ?(yet )?(started|played|finished)|unplayed|unfinished|incomplete|delayed|warmup"
        r"|time to be defined|to be played|false|no"
        # under way
        r"|.*\b(live|in[ -]?play|in[ -]?progress)\b.*|playing|ongoing|started|paused|break time"
        r"|crit|ht|half[ -]?time|[12]h|q[1-4]|\d+(\+\d+)?'"
        r"|(first|second|third|fourth|1st|2nd|3rd|4th) (half|quarter|period)"
    ),
    "finished": re.compile(
        r"f|ft|fin|final(/\d+|: tied)?|finished|full[ -]?time|played|complete|completed( early)?"
        r"|ended|over|off|closed|done|result|official|confirmed|post|ok|true|yes|regular"
        r"|beendet|gespielt|terminé|joué|finalizado|terminado|jugado|encerrado|finita|terminata"
        r"|afgelopen|gespeeld"
    ),
}
_UNDER_WAY = re.compile(r"\b(half|end of|not|break|before|awaiting)\b|\d:\d\d|\d'")
_BROKEN_OFF = re.compile(
    r"(^|\b(match|game) (was )?|\d ?[-:] ?\d+ \(?)(abandoned|abd|aban|suspended)\b"
    r"|[,;.-] abandoned"
)
_SETTLED_LATER = re.compile(r"stands|stood|resumed|completed|replay of|suspended for \d")
_ABOUT = re.compile(r"^(status|match|game) ")

_REGULAR = re.compile(
    r"(\d+\.? ?)?(reg(ular)?|rs|r|league|group( [a-z])?|match ?(day|week)|week|round(?! of)"
    r"|spieltag)"
    r"([ -]*(season|stage|phase))?[ -]*(\d+| [a-z])?|\d*"
    r"|(fase|temporada) regular|saison régulière|stagione regolare|hauptrunde|grundserie|runkosarja"
    r"|(championship|relegation) (round|group) - \d+"  # after a league splits
)
_PLAYOFF = re.compile(r"play[ -]?offs?|post([ -]?season)?")
_EXHIBITION = re.compile(
    r"(pre([ -]?season)?|exhibitions?|spring training)( (game|week))?[ -]*\d*"
    r"|(all[ -]?star|hall of fame|pro bowl)( game)?|scrimmage"
)
_FRIENDLY = re.compile(r"(club )?friendl(y|ies)|(test|freundschafts)spiel|amistoso|amical")
_KNOCK_OUT = re.compile(
    r"play[ -]?(offs?|in)\b|post[ -]?season|knock[ -]?out|(?<!regular )finale?s?\b|\bsemis?\b"
    r"|\bquarters\b|round of \d|\blast \d|wild ?card|super ?bowl|(third|3rd)[ -]place"
    r"|eliminat(or|ion)|octavos|cuartos|liguilla|barrage|slutspel|pudotuspeli"
    r"|^(f|sf|qf|r16|r32|division(al)?|conference|championship([ -]weekend| game)?)$"
)


@lru_cache(maxsize=1 << 12)
def plain(text: str) -> str:
    """Text in lower case, with single spaces and one kind of dash."""
    return " ".join(unicodedata.normalize("NFKC", text).lower().translate(_DASHES).split())


def ending_in(text: str) -> str:
    """The `status` that free text mentions, or ''."""
    words = plain(text)
    return next((status for status, pattern in ENDINGS.items() if pattern.search(words)), "")


def state_of(text: str) -> str:
    """What a status cell says: '', 'finished', 'pending', 'put off', an ending, or 'unknown'."""
    words = _ABOUT.sub("", plain(text))
    if words in MISSING:
        return ""
    bare = words.removesuffix(".")
    state = next((state for state, pattern in _STATES.items() if pattern.fullmatch(bare)), "")
    # "Extra time, half-time" names an ending that has not come.
    return state or ("" if _UNDER_WAY.search(words) else ending_in(words)) or "unknown"


def is_broken_off(text: str) -> bool:
    """Whether free text says that a match was abandoned, and not that it was settled later."""
    words = plain(text)
    return bool(_BROKEN_OFF.search(words)) and not _SETTLED_LATER.search(words)


def stage_of(text: str) -> str:
    """'regular', 'playoff', 'exhibition', 'friendly', or the file's own word."""
    words = plain(text)
    if words in MISSING or _REGULAR.fullmatch(words):
        return "regular"
    if _EXHIBITION.fullmatch(words):
        return "exhibition"
    if _FRIENDLY.fullmatch(words):
        return "friendly"
    return "playoff" if _PLAYOFF.fullmatch(words) else clean_label(text.lower())


def is_knock_out(text: str) -> bool:
    """Whether the name of a round is that of a play-off or a cup tie."""
    return bool(_KNOCK_OUT.search(plain(text)))


def side_of(text: str) -> str:
    """'home', 'away' or 'neutral' if a cell says so in a word or a letter, else ''."""
    words = plain(text).removesuffix(" team").removesuffix(" site")
    return _SIDES.get(words, "")


_SIDES = {
    **dict.fromkeys(["home", "h", "vs", "vs."], "home"),
    **dict.fromkeys(["away", "a", "@", "at", "road", "visitor"], "away"),
    **dict.fromkeys(["neutral", "n"], "neutral"),
}
