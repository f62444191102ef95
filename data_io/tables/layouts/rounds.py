"""The headings of golfers' rounds, in long tables and on leaderboards."""

from dataclasses import replace

from sportsbayes.data_io.tables.layout import Layout

SCORES = ("score", "to_par")
# The kinds of strokes gained, and their headings.
GAINS = {
    "sg_total": "sgtotal sgtot totalsg strokesgainedtotal",
    "sg_putt": "sgputt sgputting sgp strokesgainedputting puttsgained",
    "sg_arg": "sgarg sgatg sgaroundthegreen sgaroundgreen strokesgainedaroundthegreen",
    "sg_app": "sgapp sgapr sgapproach sgapproachthegreen strokesgainedapproach",
    "sg_ott": "sgott sgoffthetee sgofftee strokesgainedoffthetee",
    "sg_t2g": "sgt2g sgttg sgteetogreen strokesgainedteetogreen",
    "sg_spatial": "sgspatial",
    "sg_distance": "sgdistance",
    "sg": "sg strokesgained",
}
ROUND_COLUMNS = (
    *("tournament", "date", "course", "player", "round", "rounds"),
    *(*SCORES, *GAINS, "status"),
)
BY_ROUND = tuple(f"r{number}" for number in range(1, 9))

_SHARED = {
    "tournament": "tournament tournamentname event eventname",
    "season": "season year",
    "date": "date eventdate startdate tournamentdate",
    "course": "course coursename",
    "player": "player playername golfer name",
    "player_id": "playerid player# playernumber",
    "par": "par coursepar",
    "status": "status",
    "position": "pos position place",
    "thru": "thru",
}
# Wherever a leaderboard may write CUT or WD.
_STANDING = {"standing": "topar score", "total": "tot total strokes"}

LEADERBOARD = Layout(
    kind="rounds",
    fields=_SHARED
    | _STANDING
    | {r: " ".join(f"{word}{r[1:]}" for word in ("r", "rd", "rnd", "round")) for r in BY_ROUND}
    | {f"{r}_course": f"{r}course course{r[1:]}" for r in BY_ROUND},
    needs=("player", "r1"),
    clues="",
)
ROUNDS = Layout(
    kind="rounds",
    fields=_SHARED
    | {
        "round": "round rd rnd roundnum roundnumber round#",
        "rounds": "rounds roundsplayed nrounds measuredrounds",
        "hole": "hole",
        "holes": "holes",
        "score": "score roundscore strokes gross",
        "to_par": "topar scoretopar roundtopar vspar",
    }
    | GAINS,
    needs=("player", " | ".join([*SCORES, *GAINS])),
    output=("tournament", "date", "course", "player", "round", "status"),
    clues="",
    decimals=("rounds", *SCORES, *GAINS),
)
FIELD = replace(LEADERBOARD, needs=("player",))
