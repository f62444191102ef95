"""The actual tables of a season, from matches or from totals."""

import logging
from collections.abc import Mapping

import pandas as pd

from sportsbayes.data_io import is_totals
from sportsbayes.data_io.errors import listed, option
from sportsbayes.data_io.selection import select

from ..formats.choice import PLAIN, Choice, announce_plain, under_one_name
from ..formats.format import Format
from ..formats.wording import describe
from ..matches import last_played_season, regular_stage, team_names
from .league import COUNTS, League, deductions_of, divisions_of
from .membership import members

_KEYS = ["competition", "division", "position"]

_log = logging.getLogger(__name__)


def tables(
    data: pd.DataFrame,
    choice: Choice,
    season: str | None = None,
    competition: str | None = None,
    deductions: Mapping[str, float] | None = None,
    divisions: Mapping[str, str] | None = None,
) -> pd.DataFrame:
    """The table of each competition and division in one season.

    `attrs["rules"]` has each competition's format in words.
    """
    if is_totals(data):
        format = choice.format_of(data)
        table = _from_totals(data, format, deductions, divisions).assign(competition="")
        rules = {"": describe(format)} if format is not PLAIN else {}
    else:
        rows = under_one_name(data, competition)
        rows = rows if competition is None else select(rows, "competition", competition)
        rows = select(rows, "season", last_played_season(rows) if season is None else season)
        leagues = _leagues(rows, choice, deductions, divisions)
        table = pd.concat(each.table().assign(competition=name) for name, each in leagues.items())
        rules = {name: describe(league.format) for name, league in leagues.items()}
        if plain := [name for name, league in leagues.items() if league.format is PLAIN]:
            announce_plain(PLAIN, listed(plain, 3))
    table = table.sort_values(_KEYS, ignore_index=True)[[*_KEYS, "team", *COUNTS]]
    table.attrs = {"rules": rules}
    return table


def _leagues(
    rows: pd.DataFrame,
    choice: Choice,
    deductions: Mapping[str, float] | None,
    divisions: Mapping[str, str] | None,
) -> dict[str, League]:
    teams = team_names(rows)
    docked = pd.Series(deductions_of(deductions, teams), teams)
    named = divisions_of(rows, divisions, teams)
    # With play-offs alone, the teams are listed with nothing counted.
    if regular_stage(rows).empty:
        rows = rows.assign(stage="regular", status="cancelled")
    leagues = {}
    for name, part in rows.groupby("competition"):
        season = members(part, choice.format_of(part))
        if len(own := team_names(season.rows)):
            leagues[name] = League.of(
                season, docked[own], None if divisions is None else named[own]
            )
    return leagues


def _from_totals(
    totals: pd.DataFrame,
    format: Format,
    deductions: Mapping[str, float] | None,
    divisions: Mapping[str, str] | None,
) -> pd.DataFrame:
    """Ranked by points, then by those tie-breaks that totals can show."""
    names = {"games": "played", "points_for": "scored", "points_against": "conceded"}
    teams = pd.Index(totals["team"])
    table = totals.rename(columns=names).reindex(columns=["team", *COUNTS])
    table["division"] = divisions_of(totals, divisions, teams).to_numpy()
    table["difference"] = table["scored"] - table["conceded"]
    # In a sport with a point for losing late, games that were neither won nor lost were lost late.
    rest = table["played"] - table["wins"] - table["losses"]
    late = totals.get(
        "overtime_losses", 0 if format.overtime_loss is None else rest - table["draws"].fillna(0)
    )
    table["draws"] = rest - late
    earned = table[["wins", "draws", "losses"]] @ [format.win, format.draw, format.loss]
    earned += late * (format.loss if format.overtime_loss is None else format.overtime_loss)
    table["points"] = earned - deductions_of(deductions, teams)
    table["losses"] += late
    order = ["points", *(name for name in format.tie_breaks if name in table)]
    table = table.sort_values(order, ascending=False)
    table["position"] = table.groupby("division").cumcount() + 1
    if format is PLAIN:
        _log.warning(
            "Totals do not say how points are won. Name a format with %s.", option("rules")
        )
        table["points"] = float("nan")
        if (rest > 0).any():  # Otherwise all rules give the same order.
            table["position"] = float("nan")
    return table
