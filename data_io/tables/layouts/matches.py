"""Tables of matches: the headings that anyone might use, and those of each publisher."""

from dataclasses import replace
from typing import Any

from sportsbayes.data_io.tables.layout import Layout
from sportsbayes.data_io.tables.layouts.prices import BOOKMAKERS_FIELDS, PRICE_COLUMNS

_ALWAYS = (
    *("date", "season", "competition", "home", "away"),
    *("home_score", "away_score", "neutral", "status"),
)
EVIDENCE_COLUMNS = (
    *("home_shots", "away_shots", "home_on_target", "away_on_target", "home_xg", "away_xg"),
    *PRICE_COLUMNS,
)
MATCH_COLUMNS = (
    *(*_ALWAYS, "stage", "round", "group", "number", "venue", "winner"),
    *("home_division", "away_division", "home_factor", "away_factor", *EVIDENCE_COLUMNS),
)


def _sides(ours: str, stems: str, home: str = "", away: str = "") -> dict[str, str]:
    """Both teams' headings: 'Home Goals' or 'Goals Home' for each stem, and any others."""

    def spelt(sides: list[str]) -> str:
        return " ".join(f"{side}{stem} {stem}{side}" for stem in stems.split() for side in sides)

    return {
        f"home_{ours}": f"{spelt(['home', 'hometeam'])} {home}",
        f"away_{ours}": f"{spelt(['away', 'awayteam', 'visitor', 'road'])} {away}",
    }


def _both(ours: str, pattern: str, home: str = "home", away: str = "away") -> dict[str, str]:
    """One publisher's headings for both teams, with `{}` for the side."""
    names = (f"{side}_{ours}".rstrip("_") for side in ("home", "away"))
    return {
        name: pattern.replace("{}", side) for name, side in zip(names, (home, away), strict=True)
    }


_RESULTS = Layout(
    kind="matches",
    fields={
        "date": "date matchdate gamedate datetime dateutc dategmt utcdate kickoff gameday "
        "datum fecha",
        "season": "season",
        "year": "year",
        "month": "month",
        "day": "day",
        "competition": "competition league div comp tournament",
        "home": "home hometeam hometeamname teamhome homeside homeneutral host team1 team1name "
        "homename homeclub",
        "away": "away awayteam awayteamname teamaway awayside visitor visitors visitorteam "
        "visitingteam visitorneutral roadteam guest team2 team2name awayname awayclub",
        **_sides(
            "score",
            "score goals goal goalcount points pts runs",
            "fthg hg hgoal hgoals hscore score1 goals1 team1score scorefulltimehome goalsh",
            "ftag ag vgoal agoal agoals ascore score2 goals2 team2score scorefulltimeaway goalsa",
        ),
        "score": "scoreft ft score finalscore fulltime result",
        "neutral": "neutral neutralvenue neutralsite neutralground isneutral",
        "home_advantage": "hfa",
        "status": "status matchstatus gamestatus fixturestatus",
        "finished": "finished isfinished isresult matchisfinished completed played",
        "notes": "notes note",
        "decided": "ot otso overtime aet extratime g.1> pts.1>.1 pts.1>",
        # Flags, which are read only where their cells are yes and no
        **dict.fromkeys(["unfinished", "postponed", "cancelled", "forfeit"], ""),
        **dict.fromkeys(["exhibition", "friendly"], ""),
        "squad": "",
        "kicks": "pens shootout",
        **_sides("kicks", "pens shootout"),
        "winner": "winner",
        "stage": "stage phase seasontype gametype",
        "playoff": "isplayoffs isplayoff playoff playoffs postseason",
        "round": "round roundnumber roundname",
        "group": "group",
        "number": "number matchnumber matchno num match",
        "game_id": "gameid matchid fixtureid gamepk",
        "time": "time gametime starttime kickofftime",
        "venue": "venue ground location stadium",
        **_sides("division", "division"),
        **_sides("factor", "factor"),
        **_sides("shots", "shots"),
        **_sides("on_target", "ontarget shotsontarget sot", "hst", "ast"),
        **_sides("xg", "xg", "xg1 hxg xgh", "xg2 axg xga"),
        **{column: column.replace("_", "") for column in PRICE_COLUMNS},
        "odds_home": "oddshome homeodds homemoneyline moneylinehome homeml mlhome",
        "odds_draw": "oddsdraw drawodds drawmoneyline drawml",
        "odds_away": "oddsaway awayodds awaymoneyline moneylineaway awayml mlaway",
        "total_line": "totalline overunderline overunder",
        "odds_over": "oddsover overodds",
        "odds_under": "oddsunder underodds",
        "handicap_line": "handicapline homehandicap homespread",
        "odds_handicap_home": "oddshandicaphome homespreadodds",
        "odds_handicap_away": "oddshandicapaway awayspreadodds",
        **{field: field for field in BOOKMAKERS_FIELDS},
    },
    needs=("home", "away", "home_score away_score | score"),
    pairs={"score": "g goals pts points score", "xg": "xg"},
    rivals={
        "score": "home_score away_score",
        "playoff": "stage",
        "year": "season",
        "kicks": "home_kicks away_kicks",
        "home_advantage": "neutral",
    },
    output=_ALWAYS,
    clues="",
)
_CLUES = (
    "dat|season|league|comp|tourn|div|stat|stage|phase|playoff|neutr|aet|overtime|extra"
    "|aband|cancel|forfeit|exhib|comment|remark|postpon|suspend|void|award|walkover|live|play"
    "|finish|complet|schedul|gender|sex|level|event|categ|agegr"
)


def _results(signature: str, *fields: dict[str, str], **facts: Any) -> Layout:
    merged = {ours: theirs for part in (_RESULTS.fields, *fields) for ours, theirs in part.items()}
    facts.setdefault("clues", _CLUES)
    return replace(_RESULTS, signature=signature, fields=merged, **facts)


# A row for each team in each game: `home` is the row's own team until the rows are paired.
_SIDE = {
    "home": "teamname team teamabbreviation squad school club teamid",
    "away": "opponent opponentname opponentteam oppteam oppname opp oppid",
    "home_score": "teamscore teampoints score pts points goals goalsfor pointsfor gf pf runs r",
    "away_score": "oppscore opponentscore opponentteamscore opppts opppoints opponentpoints "
    "oppgoals opponentgoals goalsagainst pointsagainst ga pa ra",
    "score": "",
    "side": "homeaway teamhomeaway homeoraway ha ishome athome home gamelocation venue location "
    "site side",
    "venue": "",
    "matchup": "matchup",
    "home_xg": "xg xgf",
    "home_shots": "shots sh",
    "home_on_target": "sot shotsontarget",
    "odds_home": "",
    "odds_away": "",
}
_SIDE_FACTS: dict[str, Any] = {
    "needs": ("home", "home_score", "away away_score | game_id side | game_id matchup"),
    "by_side": True,
}
_NBA_API = {"season_code": "seasonid", "home_id": "teamid", "code": "teamabbreviation", "won": "wl"}

_SHOTS = _sides("shots", "shots", "hs", "as")
_COUNTRY = {"country": "country"}
_AUDL = {"home": "teamid", "away": "oppid", "home_score": "pts", "away_score": "opppts"}
_AUDL_FACTS: dict[str, Any] = {"dayfirst": False, "seasons": "one", "high_scoring": True}
_OPENFOOTBALL = (
    _both("score", "score{}", "1", "2"),
    {"other_score": "score", "after_extra_time": "scoreet", "kicks": "scorep"},
)
_NO_SCORES = ("home", "away")

_PUBLISHERS = (
    # football-data.co.uk: its main leagues, the same without `Div`, and its extra leagues
    _results("div hometeam awayteam", _SHOTS, dayfirst=True, seasons="one winter"),
    _results("hometeam awayteam fthg ftag", _SHOTS, dayfirst=True, seasons="one"),
    _results("country league home away hg ag", _COUNTRY, dayfirst=True),
    # and its lists of fixtures
    _results("div hometeam awayteam avgh", dayfirst=True, seasons="one winter", needs=_NO_SCORES),
    _results("country league time home away avgh", _COUNTRY, dayfirst=True, needs=_NO_SCORES),
    _results("country league date time home away", _COUNTRY, dayfirst=True),
    # Logs with a row for each side: nba_api's, FiveThirtyEight's, and anyone's
    _results(
        "seasonid gameid matchup",
        _SIDE,
        _NBA_API,
        stages={"1": "exhibition", "3": "exhibition", "4": "playoff", "5": "play-in", "6": "cup"},
        **_SIDE_FACTS,
    ),
    _results("teamid oppid gamelocation", _SIDE, {"season": "season yearid"}, **_SIDE_FACTS),
    _results("team opponent", _SIDE, clues="", **_SIDE_FACTS),
    _results("team opp", _SIDE, clues="", **_SIDE_FACTS),
    # The AUDL's game logs, files like them, and the API of the UFA, as it is now called
    _results("teamid oppid opppts isplayoffs", _AUDL, competition="AUDL", **_AUDL_FACTS),
    _results("teamid oppid opppts", _AUDL, **_AUDL_FACTS),
    _results(
        "gameid hometeamid awayteamid starttimestamp week",
        _both("", "{}teamid"),
        {"date": "starttimestamp", "round": "week"},
        competition="UFA",
        seasons="calendar",
        high_scoring=True,
        exhibitions={"round": "|pre.?season.*", "home": "all.?stars?.*"},
        regular_games=12,
    ),
    # nflverse
    _results(
        "gameid gametype gameday hometeam awayteam",
        {"spread": "spreadline", "score": ""},
        competition="NFL",
        stages=dict.fromkeys(["wc", "div", "con", "sb"], "playoff"),
        former_names={"OAK": "LV", "SD": "LAC", "STL": "LA"},
    ),
    # StatsBomb, whose status is that of its own data
    _results(
        "hometeamhometeamname",
        _both("", "{}team{}teamname"),
        {"competition": "competitioncompetitionname", "season": "seasonseasonname"},
        {"status": "", "round": "competitionstagename"},
        clues=None,
    ),
    _results(
        "matchstatus matchweek competitionstage",
        {"status": "", "round": "competitionstage"},
        clues=None,
    ),
    _results("htitle atitle", _both("", "{}title", "h", "a")),  # Understat
    # Transfermarkt
    _results(
        "homeclubgoals awayclubgoals",
        _both("", "{}clubname"),
        _both("id", "{}clubid"),
        _both("score", "{}clubgoals"),
        {"competition": "competitionid", "competition_type": "competitiontype"},
        kicks="hidden",
    ),
    # football-data.org
    _results(
        "utcdate hometeamname awayteamname",
        _both("score", "scorefulltime{} scorefulltime{}team"),
        _both("kicks", "scorepenalties{} scorepenalties{}team"),
        {"competition": "competitionname competition", "decided": "scoreduration"},
        live=("extra time", "penalty shootout"),
        kicks="added",
        seasons="one",
        clues=None,
    ),
    # API-Football
    _results(
        "teamshomename teamsawayname",
        _both("", "teams{}name"),
        _both("kicks", "scorepenalty{}"),
        {"date": "fixturedate", "season": "leagueseason", "round": "leagueround"},
        {"competition": "leaguename", "country": "leaguecountry"},
        {"status": "fixturestatusshort fixturestatuslong", "venue": "fixturevenuename"},
        live=("et", "bt", "extra time"),
        clues=None,
    ),
    # OpenLigaDB
    _results(
        "team1teamname team2teamname",
        _both("", "team{}teamname", "1", "2"),
        _both("score", "matchresultsendergebnispointsteam{}", "1", "2"),
        _both("after_extra_time", "matchresultsnachverlängerungpointsteam{}", "1", "2"),
        _both("kicks", "matchresultsnachelfmeterschiessenpointsteam{}", "1", "2"),
        {"date": "matchdatetime", "season": "leagueseason", "round": "groupgroupname"},
        {"competition_and_season": "leaguename"},
        needs=("home", "away", "finished"),
        clues=None,
    ),
    _results("home visitor hgoal vgoal", {"competition": "division"}),  # engsoccerdata
    # openfootball, and its World Cups before a ball is kicked
    _results("team1 team2 scoreft", *_OPENFOOTBALL, seasons="one"),
    _results("team1 team2 round ground", *_OPENFOOTBALL, seasons="one", needs=_NO_SCORES),
    _results("team1 team2 ft", {"after_extra_time": "et"}, seasons="one"),  # footballcsv
    _results("team1 team2 spi1 spi2"),  # FiveThirtyEight
    _results("home away score matchreport", seasons="one"),  # FBref
    _results("roundnumber hometeam awayteam", dayfirst=True, seasons="one"),  # fixturedownload
    _results("visitor home g g.1", competition="NHL", seasons="one"),  # Hockey-Reference
    _results("hometeam awayteam tournament country neutral", seasons="calendar"),  # internationals
)
MATCHES = (*_PUBLISHERS, _RESULTS, _results("", _SIDE, clues="", **_SIDE_FACTS))
FIXTURES = tuple(
    replace(layout, needs=("home", "away side | game_id side | game_id matchup"))
    if layout.by_side
    else replace(layout, needs=_NO_SCORES)
    for layout in MATCHES
)
