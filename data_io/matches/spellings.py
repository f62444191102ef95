"""Whether two names are evidently one team as two sources spell it.

This only ever raises a question for the user: no name is changed on a resemblance.
"""

import re
import unicodedata
from collections.abc import Iterable
from difflib import SequenceMatcher, get_close_matches
from functools import lru_cache

_CLUB_FORM = re.compile("a?fc|cf|s?sc|ac|as|cd|fk|sk|bk|if|sv|vf[bl]|tsg|us|rc|the|de")
_COMMON_WORDS = {"city", "united", "utd", "town", "county", "rovers", "athletic", "real", "team"}
_NICKNAMES = {
    "spurs": "tottenham",
    "wolves": "wolverhampton",
    "gladbach": "monchengladbach",
    "mgladbach": "monchengladbach",
    "munich": "munchen",
    "cologne": "koln",
    "inter": "internazionale",
    "psg": "paris saint germain",
    "sg": "saint germain",
    "la": "los angeles",
    "ny": "new york",
    "st": "saint",
    "weds": "wednesday",
}


def same_team(first: str, second: str) -> bool:
    """Whether one name is the other shortened, misspelt, or with other accents or affixes."""
    short, long = sorted((_words(first), _words(second)), key=len)
    if not short or not set(short) - _COMMON_WORDS:
        return False
    if len(short) == 1:
        initials = "".join(word[0] for word in long)
        if short[0] == "".join(long) or (len(long) > 2 and short[0] == initials):
            return True
        return len(short[0]) > 2 and any(_same_word(short[0], word) for word in long)
    remaining = iter(long)
    return all(
        any(_same_word(word, other) or _abbreviates(word, other) for other in remaining)
        for word in short
    )


def nearest(name: str, known: Iterable[str]) -> list[str]:
    """Up to three of `known` that `name` may stand for, likeliest first."""
    by_lower = {team.casefold(): team for team in known}
    evident = [team for team in by_lower.values() if same_team(name, team)]
    close = get_close_matches(name.casefold(), by_lower, cutoff=0.6 if evident else 0)
    return list(dict.fromkeys([*evident, *(by_lower[team] for team in close)]))[:3]


@lru_cache(maxsize=1 << 14)
def _words(name: str) -> tuple[str, ...]:
    plain = re.sub("[\u0300-\u036f'\u2019.]", "", unicodedata.normalize("NFKD", name).casefold())
    words = [word for word in re.findall(r"\w+", plain) if not _CLUB_FORM.fullmatch(word)]
    return tuple(" ".join(_NICKNAMES.get(word, word) for word in words).split())


def _same_word(first: str, second: str) -> bool:
    if first == second:
        return True
    long_enough = min(len(first), len(second)) >= 5 and first[0] == second[0]
    if not (long_enough and (first + second).isalpha()):
        return False
    return SequenceMatcher(None, first, second).ratio() >= 0.85


def _abbreviates(first: str, second: str) -> bool:
    """Man for Manchester, Utd for United, Nottm for Nottingham."""
    short, long = sorted((first, second), key=len)
    if len(short) < 3 or not long.isalpha() or short[0] != long[0]:
        return False
    letters = iter(long)
    return long.startswith(short) or (short[-1] == long[-1] and all(c in letters for c in short))
