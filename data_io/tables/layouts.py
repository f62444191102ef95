"""Every layout that the readers know. To teach them another, add it here."""

from dataclasses import replace
from typing import Any

from sportsbayes.data_io.tables.layout import Layout

GREEN = ["season", "tournament", "course", "round", "hole"]
PUTT_COLUMNS = (*GREEN, "player_id", "player", "x", "y", "putts", "distance", "strokes")
TOTALS_COLUMNS = ("team", "games", "points_for", "points_against")
MATCH_COLUMNS = (
    *("date", "season", "competition", "home", "away"),
    *("home_score", "away_score", "neutral", "status"),
)
EVIDENCE_COLUMNS = (
    *("home_shots", "away_shots", "home_on_target", "away_on_target", "home_xg", "away_xg"),
    *("odds_home", "odds_draw", "odds_away"),
)
# Every column that each kind of reader can return of its own accord, in order.
OWN_COLUMNS = {
    "putts": PUTT_COLUMNS,
    "matches": (*MATCH_COLUMNS, "stage", "home_division", "away_division", *EVIDENCE_COLUMNS),
    "totals": (*TOTALS_COLUMNS, "division", "wins", "losses"),
}

# Prefixes of football-data's H, D and A columns, best first: closing odds, then earlier ones.
BOOKMAKERS = (
    *("psc", "avgc", "ps", "p", "avg", "bbav", "b365c", "b365"),
    *("wh", "bw", "iw", "vc", "lb", "gb", "sb", "sj", "bs", "so", "sy"),
)

_UNIT_FEET = {
    "ft feet foot": 1.0,
    "in inch inches": 1 / 12,
    "yd yds yard yards": 3.0,
    "m metre metres meter meters": 1 / 0.3048,
    "cm centimetres centimeters": 1 / 30.48,
}
FEET_PER_UNIT = {unit: feet for units, feet in _UNIT_FEET.items() for unit in units.split()}

LENGTH_HEADINGS = {
    "x": "x",
    "y": "y",
    "distance": "distance dist firstputtdistance 1stputtdistance puttdistance firstputtlength "
    "puttlength firstputt 1stputt length distancetopin distancetohole",
}


def _with_units(headings: str) -> str:
    return " ".join(stem + unit for stem in headings.split() for unit in ["", *FEET_PER_UNIT])


def _sides(ours: str, stems: str, home: str = "", away: str = "") -> dict[str, str]:
    """Both teams' headings: 'Home Goals' or 'Goals Home' for each stem, and any others."""

    def spelt(sides: list[str]) -> str:
        return " ".join(f"{side}{stem} {stem}{side}" for stem in stems.split() for side in sides)

    return {
        f"home_{ours}": f"{spelt(['home', 'hometeam'])} {home}",
        f"away_{ours}": f"{spelt(['away', 'awayteam', 'visitor', 'road'])} {away}",
    }


_RESULTS = Layout(
    kind="matches",
    fields={
        "date": "date matchdate gamedate datetime dateutc utcdate kickoff gameday datum fecha",
        "season": "season",
        "year": "year",
        "competition": "competition league div comp tournament",
        "country": "",
        "home": "home hometeam hometeamname teamhome homeside homeneutral host team1 team1name",
        "away": "away awayteam awayteamname teamaway awayside visitor visitors visitorteam "
        "visitingteam visitorneutral roadteam guest team2 team2name",
        **_sides(
            "score",
            "score goals goal points pts runs",
            "fthg hg hgoal score1 goals1 team1score scorefulltimehome",
            "ftag ag vgoal score2 goals2 team2score scorefulltimeaway",
        ),
        "score": "scoreft ft score finalscore fulltime result",
        "other_score": "",
        "neutral": "neutral neutralvenue neutralsite neutralground isneutral",
        "status": "status",
        "notes": "notes note",
        "decided": "ot otso overtime g.1> pts.1>",
        "stage": "stage phase seasontype gametype",
        "playoff": "isplayoffs isplayoff playoff playoffs postseason",
        "round": "round",
        **_sides("division", "division"),
        **_sides("shots", "shots"),
        **_sides("on_target", "ontarget shotsontarget sot", "hst", "ast"),
        **_sides("xg", "xg", "xg1 hxg", "xg2 axg"),
        "odds_home": "oddshome homeodds",
        "odds_draw": "oddsdraw drawodds",
        "odds_away": "oddsaway awayodds",
        **{book + outcome: book + outcome for book in BOOKMAKERS for outcome in "hda"},
    },
    needs=("home", "away", "home_score away_score | score"),
    pairs={"score": "g goals pts points score", "xg": "xg"},
    output=MATCH_COLUMNS,
)


def _results(signature: str, fields: dict[str, str] | None = None, **facts: Any) -> Layout:
    merged = {**_RESULTS.fields, **(fields or {})}
    return replace(_RESULTS, signature=signature, fields=merged, **facts)


_SHOTS = _sides("shots", "shots", "hs", "as")

MATCHES = (
    # football-data.co.uk: its main leagues, the same without `Div`, and its extra leagues
    _results("div hometeam awayteam", _SHOTS, dayfirst=True, seasons="one winter"),
    _results("hometeam awayteam fthg ftag", _SHOTS, dayfirst=True, seasons="one"),
    _results("country league home away hg ag", {"country": "country"}, dayfirst=True),
    # The AUDL's game logs
    _results(
        "teamid oppid opppts",
        {"home": "teamid", "away": "oppid", "home_score": "pts", "away_score": "opppts"},
        dayfirst=False,
        seasons="one",
        high_scoring=True,
    ),
    _results("home visitor hgoal vgoal", {"competition": "division"}),  # engsoccerdata
    _results("team1 team2 scoreft", {"other_score": "score"}, seasons="one"),  # openfootball
    _results("team1 team2 ft", seasons="one"),  # footballcsv
    _results("team1 team2 spi1 spi2"),  # FiveThirtyEight
    _results("home away score matchreport", seasons="one"),  # FBref
    _results("roundnumber hometeam awayteam", dayfirst=True, seasons="one"),  # fixturedownload
    _results("visitor home g g.1", seasons="one"),  # Hockey-Reference
    _results("hometeam awayteam tournament country neutral", seasons="calendar"),  # internationals
    _RESULTS,
)
FIXTURES = tuple(replace(layout, needs=("home", "away")) for layout in MATCHES)

TOTALS = Layout(
    kind="totals",
    fields={
        "team": "team teamname club squad name rk>",
        "games": "games gp gamesplayed played pld mp matches matchesplayed pl g p",
        "points_for": "pointsfor pf gf goalsfor ptsfor for f scored goalsscored rs",
        "points_against": "pointsagainst pa ga goalsagainst ptsagainst against a conceded "
        "goalsconceded ra",
        "for_and_against": "goals gfga pfpa fa",
        "division": "division div conference group",
        "wins": "wins w won",
        "losses": "losses l lost",
        "draws": "draws d drawn ties t",
        "overtime_losses": "otl ol",
    },
    needs=("team", "games | wins losses", "points_for points_against | for_and_against"),
    output=TOTALS_COLUMNS,
)

TEAMS = Layout(
    kind="teams",
    fields={
        "team": "teamname fullname name team club",
        "abbreviation": "abbr abbreviation abbrev code teamid short shortname id team",
        "division": "division div conference group",
    },
    needs=("team",),
)

SHOTLINK = Layout(
    kind="putts",
    fields={
        "tour": "tourcode",
        "season": "year",
        "tournament_id": "tourn# tournnum tournament# permanenttournament#",
        "tournament": "tournamentname",
        "course_id": "course# coursenum",
        "course": "coursename",
        "round": "round",
        "hole": "hole",
        "player_id": "player# playernum",
        "first_name": "playerfirstname",
        "last_name": "playerlastname",
        "shot": "shot",
        "shot_type": "shottypespd shottype",
        "stroke_count": "#ofstrokes",
        "from_location": "fromlocationscorer",
        "to_location": "tolocationscorer",
        "distance_to_pin": "distancetopin",
        "distance_after": "distancetoholeaftertheshot",
        "holed": "intheholeflag",
        "x_coordinate": "xcoordinate",
        "y_coordinate": "ycoordinate",
    },
    needs=(
        *("round", "hole", "player_id", "shot", "shot_type", "stroke_count", "from_location"),
        *("to_location", "distance_to_pin", "distance_after", "x_coordinate", "y_coordinate"),
    ),
)

PUTTS = Layout(
    kind="putts",
    fields={
        "season": "season year",
        "tournament": "tournament tournamentname event",
        "course": "course coursename",
        "round": "round rd rnd roundnumber round#",
        "date": "date",
        "hole": "hole holenumber holeno hole#",
        "player_id": "playerid player# playernumber",
        "player": "player playername golfer name",
        "x": _with_units(LENGTH_HEADINGS["x"]),
        "y": _with_units(LENGTH_HEADINGS["y"]),
        "distance": _with_units(LENGTH_HEADINGS["distance"]) + " feet ft metres meters",
        "angle": "angle angledeg angledegrees",
        "clock": "clock oclock clockposition clockface",
        "putts": "putts numberofputts noofputts numputts nputts #putts #ofputts puttstaken",
        "strokes": "strokestoholeout strokes",
    },
    needs=("player | player_id", "putts", "x y | distance"),
    output=PUTT_COLUMNS,
)
LOCATIONS = replace(PUTTS, needs=("x y | distance",))

BASELINE = Layout(
    kind="baseline",
    fields={
        "feet": "feet ft distance distanceft distancefeet",
        "expected_putts": "expectedputts expected putts averageputts avgputts expectedstrokes",
    },
    needs=("feet", "expected_putts"),
)
