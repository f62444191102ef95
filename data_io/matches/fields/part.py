"""One sheet as the columns of a table of matches."""

import re

import numpy as np

from sportsbayes.data_io.errors import listed
from sportsbayes.data_io.matches.fields.endings import read_endings
from sportsbayes.data_io.matches.fields.evidence import read_evidence
from sportsbayes.data_io.matches.fields.odds import read_odds
from sportsbayes.data_io.matches.fields.squads import squad_of
from sportsbayes.data_io.matches.fields.stages import mark_late_play_offs, read_stages
from sportsbayes.data_io.matches.fields.venues import read_venues
from sportsbayes.data_io.tables.account import notice
from sportsbayes.data_io.tables.cells import clean_label, labels, numbers, parse_numbers
from sportsbayes.data_io.tables.columns import Columns, constant, group_codes, renamed
from sportsbayes.data_io.tables.dates import dates, dates_in_parts
from sportsbayes.data_io.tables.names import one_spelling
from sportsbayes.data_io.tables.sheet import Sheet

FACTORS = ("home_factor", "away_factor")
_MOST_FACTOR = 10
_DIVISIONS = ("home_division", "away_division")
_TITLE = re.compile(r"(.*?)\s*(\d{4}(?:[/-]\d{2,4})?)?", re.DOTALL)
_YEAR_AS_NUMBER = re.compile(r"(1[,. ][89]|2[,. ]0)\d\d(E\+03)?")  # 2,024 or 2.024E+03
_COUNTRY_CODES = {"home": re.compile(r"(.+) [a-z]{2,3}"), "away": re.compile(r"[a-z]{2,3} (.+)")}


def read_part(sheet: Sheet, dayfirst: bool | None, neutral: bool | None) -> Columns:
    """The columns that the sheet has, and a few that only the checks on a whole table need."""
    part = _teams(sheet) | _labels(sheet)
    in_parts = "date" not in sheet and all(field in sheet for field in ("year", "month", "day"))
    in_parts = in_parts and any(parse_numbers(sheet, "day") > 0)  # not the day of the week
    part["date"] = dates_in_parts(sheet) if in_parts else dates(sheet, "date", dayfirst)
    if not in_parts and "year" in sheet and "date" not in sheet and "season" not in sheet:
        part["season"] = labels(sheet, "year")
    if (stages := read_stages(sheet)) is not None:
        part["stage"] = stages
    part |= read_endings(sheet, part)
    part |= read_venues(sheet, part, neutral)
    if sheet.layout.regular_games:
        mark_late_play_offs(sheet, part)
    if any(field in sheet for field in FACTORS):
        part |= {field: _factors(sheet, field) for field in FACTORS}
    marks = [sheet.distinct(field)[1] for field in ("game_id", "number", "time") if field in sheet]
    part["mark"] = group_codes(*marks) if marks else np.zeros(len(sheet), dtype=np.int64)
    scores = np.array([part["home_score"], part["away_score"]])
    return part | read_evidence(sheet, scores) | read_odds(sheet, part["date"], scores)


def _teams(sheet: Sheet) -> Columns:
    teams = {}
    for side in ("home", "away"):
        numbered = f"{side}_id" in sheet and not sheet.layout.by_side
        teams[side] = labels(sheet, side, required=not numbered)
        if numbered:  # small clubs have a number and no name
            ids = labels(sheet, f"{side}_id", required=True)
            teams[side] = np.where(teams[side] == "", ids, teams[side])
    teams = _without_country_codes(teams)
    if former := sheet.layout.former_names:
        present = [f"{old} as {new}" for old, new in former.items() if old in teams["home"]]
        if present:
            notice(f"{sheet.name}: read teams that moved by their latest names: {listed(present)}.")
        teams = {side: renamed(names, former) for side, names in teams.items()}
    return teams


def _without_country_codes(teams: Columns) -> Columns:
    """FBref's cups put a country after the home side and before the away one: eng Arsenal."""
    plain = {}
    for side, pattern in _COUNTRY_CODES.items():
        if not len(teams[side]) or not all(map(pattern.fullmatch, teams[side])):
            return teams
        plain[side] = np.array([pattern.sub(r"\1", name, 1) for name in teams[side]], dtype=object)
    return teams if any(name.islower() for name in teams["home"]) else plain


def _labels(sheet: Sheet) -> Columns:
    title = _TITLE.fullmatch(clean_label(sheet.title[:100]))
    competition, season = title.groups("") if title else ("", "")
    part = {
        "competition": _competitions(sheet, competition or sheet.layout.competition),
        "season": labels(sheet, "season") if "season" in sheet else constant(season, len(sheet)),
    }
    if "season_code" in sheet and "season" not in sheet:
        part["season"] = sheet.map("season_code", lambda text: clean_label(text)[1:])
    elif "season" in sheet:
        spelt = filter(_YEAR_AS_NUMBER.fullmatch, sheet.distinct("season")[0])
        part["season"] = renamed(part["season"], {text: text[0] + text[2:5] for text in spelt})
    if any(field in sheet for field in _DIVISIONS):
        part |= {field: labels(sheet, field) for field in _DIVISIONS}
    part |= {field: sheet.map(field, clean_label) for field in ("round", "group") if field in sheet}
    if "squad" in sheet:
        part["squad"] = one_spelling(sheet.map("squad", squad_of))
    if "number" in sheet and not np.isnan(values := parse_numbers(sheet, "number")).all():
        part["number"] = values
    return part


def _competitions(sheet: Sheet, default: str) -> np.ndarray:
    if "competition" in sheet:
        names = labels(sheet, "competition")
    elif "competition_and_season" in sheet:
        names = sheet.map("competition_and_season", lambda text: _TITLE.sub(r"\1", text))
    else:
        return constant(default, len(sheet))
    if "country" in sheet:  # Brazil and Italy both have a Serie A
        both = zip(labels(sheet, "country"), names, strict=True)
        return np.array([f"{country} {name}".strip() for country, name in both], dtype=object)
    return names


def _factors(sheet: Sheet, field: str) -> np.ndarray:
    factors = numbers(sheet, field)
    problem = (
        f"which is not above 0 and at most {_MOST_FACTOR}. Write 0.9 for a side expected to score "
        "a tenth less, or nothing for no change."
    )
    sheet.refuse((factors <= 0) | (factors > _MOST_FACTOR), field, problem)
    return factors
