"""Tables with a row for each team."""

from sportsbayes.data_io.tables.layout import Layout

_ALWAYS = ("team", "games", "points_for", "points_against")
TOTALS_COLUMNS = (*_ALWAYS, "division", "wins", "losses", "draws", "overtime_losses")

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
        "overtime_losses": "overtimelosses otl ol",
    },
    needs=("team", "games | wins losses", "points_for points_against | for_and_against"),
    output=_ALWAYS,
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
