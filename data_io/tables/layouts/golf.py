"""Tables of putts, and the units of their lengths."""

from dataclasses import replace

from sportsbayes.data_io.tables.layout import Layout

GREEN = ["season", "tournament", "course", "round", "hole"]
_ALWAYS = (*GREEN, "player_id", "player", "x", "y", "putts", "distance", "strokes")
PUTT_COLUMNS = (*_ALWAYS, "date", "pin_x", "pin_y", "z", "drill")

_UNIT_FEET = {
    "feet ft foot": 1.0,
    "inches in inch": 1 / 12,
    "yards yd yds yard": 3.0,
    "metres m metre meter meters": 1 / 0.3048,
    "cm centimetres centimeters": 1 / 30.48,
}
FEET_PER_UNIT = {unit: feet for units, feet in _UNIT_FEET.items() for unit in units.split()}
UNIT_ENDINGS = FEET_PER_UNIT | {f"in{unit}": feet for unit, feet in FEET_PER_UNIT.items()}
UNIT_NAMES = {feet: units.split()[0] for units, feet in _UNIT_FEET.items()}

LENGTH_HEADINGS = {
    "x": "x",
    "y": "y",
    "distance": "distance dist firstputtdistance 1stputtdistance puttdistance firstputtlength "
    "puttlength firstputt 1stputt length distancetopin distancetohole proximity "
    "approachproximity proximitytohole",
}


def _with_units(headings: str) -> str:
    return " ".join(stem + ending for stem in headings.split() for ending in ["", *UNIT_ENDINGS])


SHOTLINK = Layout(
    kind="putts",
    fields={
        "tour": "tourcode tour",
        "season": "year season",
        "tournament_id": "tourn# tournnum tournament# permanenttournament# tournamentid tournid "
        "tournamentnum tournamentnumber tournnumber permanenttournamentnum",
        "tournament": "tournamentname tournament",
        "course_id": "course# coursenum courseid coursenumber",
        "course": "coursename course",
        "round": "round roundnumber roundnum",
        "date": "date",
        "hole": "hole holenumber holenum",
        "player_id": "player# playernum playerid playernumber",
        "first_name": "playerfirstname firstname",
        "last_name": "playerlastname lastname",
        "player": "playername player",
        "shot": "shot shotnumber shotnum",
        "shot_type": "shottypespd shottype",
        "stroke_count": "#ofstrokes numofstrokes numberofstrokes noofstrokes numstrokes ofstrokes",
        "from_location": "fromlocationscorer fromlocation",
        "to_location": "tolocationscorer tolocation",
        "length": "distance",
        "distance_to_pin": "distancetopin disttopin",
        "distance_after": "distancetoholeaftertheshot distancetoholeaftershot "
        "disttoholeaftertheshot disttoholeaftershot",
        "holed": "intheholeflag inthehole inholeflag",
        "x_coordinate": "xcoordinate xcoord x",
        "y_coordinate": "ycoordinate ycoord y",
        "z_coordinate": "zcoordinate zcoord z",
    },
    needs=(
        *("round", "hole", "player_id", "shot", "shot_type", "stroke_count", "from_location"),
        *("to_location", "distance_to_pin", "distance_after", "x_coordinate", "y_coordinate"),
    ),
    dayfirst=False,
)

PUTTS = Layout(
    kind="putts",
    fields={
        "season": "season year",
        "tournament": "tournament tournamentname event",
        "course": "course coursename",
        "round": "round rd rnd roundnumber round# runde ronda",
        "round_id": "roundid",
        "date": "date dateplayed playedon rounddate sessiondate datum fecha",
        "hole": "hole holenumber holeno hole# holeid loch trou hoyo",
        "player_id": "playerid player# playernumber",
        "player": "player playername golfer golfername name athlete student spieler joueur jugador",
        "first_name": "playerfirstname firstname",
        "last_name": "playerlastname lastname surname",
        "x": _with_units(LENGTH_HEADINGS["x"]),
        "y": _with_units(LENGTH_HEADINGS["y"]),
        "distance": _with_units(LENGTH_HEADINGS["distance"]) + " feet ft metres meters",
        "unit": "unit units distanceunit distanceunits",
        "angle": "angle angledeg angledegrees",
        "clock": "clock oclock clockposition clockface",
        "putts": "putts numberofputts noofputts numputts nputts #putts #ofputts puttstaken",
        "strokes": "strokestoholeout strokes",
        "drill": "drill",
        "pin_x": "pinx",
        "pin_y": "piny",
        "z": "z",
    },
    needs=("putts", "x y | distance"),
    output=_ALWAYS,
    clues="",
)
_DRILL = {
    **PUTTS.fields,
    "made": "made makes make holed mademissed makemiss madeormissed puttsmade result outcome",
    "attempts": "attempts attempted tries balls puttsattempted outof",
}
DRILLS = replace(PUTTS, fields=_DRILL, needs=("made", "x y | distance"))
LOCATIONS = replace(PUTTS, needs=("x y | distance",), clues=None)

BASELINE = Layout(
    kind="baseline",
    fields={
        "feet": "feet ft distance distanceft distancefeet",
        "expected_putts": "expectedputts expected putts averageputts avgputts expectedstrokes",
    },
    needs=("feet", "expected_putts"),
)
