"""The stage of each match: the regular season, a play-off, or an exhibition."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from sportsbayes.data_io.errors import quoted
from sportsbayes.data_io.matches.fields.words import is_knock_out, plain, stage_of
from sportsbayes.data_io.tables.account import notice
from sportsbayes.data_io.tables.cells import booleans, labels, marked
from sportsbayes.data_io.tables.columns import Columns, constant
from sportsbayes.data_io.tables.sheet import Sheet

_GROUP = re.compile(r"(group|grp|pool|gruppe|grupo|groupe) \w{1,2}|[a-z]")
_SHORTEST_REGULAR_SEASON = 10
_REGULAR_GAMES_SINCE = np.datetime64("2019")  # the UFA's seasons were longer before


def read_stages(sheet: Sheet) -> np.ndarray | None:
    """Each row's stage, if anything in the sheet tells."""
    stages = _stated(sheet)
    for stage in filter(sheet.__contains__, ("friendly", "exhibition")):
        stages = constant("regular", len(sheet)) if stages is None else stages
        stages[marked(sheet, stage)] = stage
    for field, pattern in sheet.layout.exhibitions.items():
        stages = constant("regular", len(sheet)) if stages is None else stages
        stages[sheet.map(field, re.compile(pattern, re.IGNORECASE).fullmatch, bool)] = "exhibition"
    return stages


def without_exhibitions(sheet: Sheet) -> Sheet:
    """The sheet without pre-season and all-star games, unless it has nothing else."""
    stages = None if sheet.is_ours else read_stages(sheet)
    if stages is None or (stages == "exhibition").all():
        return sheet
    return sheet.set_aside(stages == "exhibition", "row", "of exhibitions and all-star games")


def in_groups(sheet: Sheet) -> np.ndarray:
    """Which rows are a cup's group matches."""
    return sheet.map("group", lambda text: _GROUP.fullmatch(plain(text)), bool)


def mark_late_play_offs(sheet: Sheet, part: Columns) -> None:
    """Play-offs begin in the first round whose every game has a team with a full schedule."""
    recent = (part["date"] >= _REGULAR_GAMES_SINCE) & (part["stage"] != "exhibition")
    games = pd.DataFrame({name: part[name] for name in ("date", "home", "away")})
    games = games.assign(round=labels(sheet, "round"))[recent & (part["status"] != "cancelled")]
    for _, season in games.sort_values("date", kind="stable").groupby(games["date"].dt.year):
        teams = season[["home", "away"]].stack()
        earlier = teams.groupby(teams).cumcount().groupby(level=0).max()
        extra = (earlier >= sheet.layout.regular_games).groupby(season["round"]).transform("all")
        start = season["date"].where(extra).min()
        part["stage"][season.index[season["date"] >= start]] = "playoff"


def _codes_of_types(sheet: Sheet) -> dict[str, str]:
    """A numbered stage is a matchday, but a numbered type of game is a code for a stage."""
    texts, codes = sheet.distinct("stage")
    if "type" not in sheet.headings["stage"].lower() or len(texts) < 2:
        return {}
    usual = texts[np.bincount(codes).argmax()]
    if usual == "2":  # as the NHL, the NBA and ESPN number them
        return {"1": "exhibition", "3": "playoff", "4": "playoff"}
    if usual == "R":  # as MLB letters them
        return dict.fromkeys("sea", "exhibition") | dict.fromkeys("fdlwp", "playoff")
    return {text: f"type {text}" for text in texts if text.isdigit() and text != usual}


def _with_regular_season(stages: np.ndarray) -> np.ndarray:
    """If no stage is called regular, those with much of the play are: Apertura and Clausura."""
    if not (stages == "regular").any():
        for stage, count in Counter(stages).items():
            known = stage in ("exhibition", "friendly") or is_knock_out(stage)
            if not known and count >= max(len(stages) / 4, _SHORTEST_REGULAR_SEASON):
                notice(f"The stage {quoted(stage)} is read as the regular season.")
                stages[stages == stage] = "regular"
    return stages


def _stated(sheet: Sheet) -> np.ndarray | None:
    codes = sheet.layout.stages
    if "stage" in sheet:
        codes = codes or _codes_of_types(sheet)
        stages = sheet.map("stage", lambda text: codes.get(plain(text)) or stage_of(text))
        return stages if sheet.is_ours else _with_regular_season(stages)
    if "season_code" in sheet:
        return sheet.map("season_code", lambda text: codes.get(text[:1], "regular"))
    if "playoff" in sheet:
        return np.where(booleans(sheet, "playoff"), "playoff", "regular").astype(object)
    rounds = sheet.distinct("round")[0] if "round" in sheet else []
    # Beside a round called regular, every other is not. Otherwise only known names count.
    contrasted = any(plain(text).startswith("regular") for text in rounds)

    def stage(text: str) -> str:
        own = stage_of(text)
        unknown = own if contrasted or own in ("exhibition", "friendly") else "regular"
        return "playoff" if is_knock_out(text) else unknown

    stages = sheet.map("round", stage)
    if (grouped := in_groups(sheet)).any():
        stages[np.flatnonzero(grouped)[-1] + 1 :] = "playoff"
    return stages if contrasted or grouped.any() or (stages != "regular").any() else None
