"""Every layout that the readers know, as data. To teach them another, add it in this folder."""

from .golf import BASELINE, DRILLS, GREEN, LOCATIONS, PUTT_COLUMNS, PUTTS, SHOTLINK
from .matches import EVIDENCE_COLUMNS, FIXTURES, MATCH_COLUMNS, MATCHES
from .prices import PRICE_COLUMNS
from .rounds import LEADERBOARD, ROUND_COLUMNS, ROUNDS
from .standings import TEAMS, TOTALS, TOTALS_COLUMNS

# Every column that each kind of reader can return of its own accord, in order.
OWN_COLUMNS = {
    "putts": PUTT_COLUMNS,
    "matches": MATCH_COLUMNS,
    "totals": TOTALS_COLUMNS,
    "rounds": ROUND_COLUMNS,
}

__all__ = [
    "BASELINE",
    "DRILLS",
    "EVIDENCE_COLUMNS",
    "FIXTURES",
    "GREEN",
    "LEADERBOARD",
    "LOCATIONS",
    "MATCHES",
    "OWN_COLUMNS",
    "PRICE_COLUMNS",
    "PUTTS",
    "ROUNDS",
    "SHOTLINK",
    "TEAMS",
    "TOTALS",
]
