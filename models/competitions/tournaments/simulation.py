"""Playing out a tournament many times."""

import logging

import numpy as np
import pandas as pd

from sportsbayes.data_io.errors import listed, option

from ..formats.choice import competition_title, own_file
from ..formats.format import Tie
from ..formats.wording import describe
from ..knockouts.bracket import column_of
from ..knockouts.entrants import Tables
from ..matchups import Matchups, Model, usual_columns
from ..results import Overtime, settled
from ..runs import batches, check_runs
from .draw import Draw

_log = logging.getLogger(__name__)


def simulate(draw: Draw, model: Model, runs: int, rng: np.random.Generator) -> pd.DataFrame:
    """A row for each team, with its chance of reaching each round and of winning the last."""
    check_runs(runs, len(draw.teams), len(draw.fixtures))
    usual = usual_columns(draw.listing, draw.knock_out_date)
    matchups = Matchups(model, draw.teams, usual, runs, rng)
    played = draw.bracket.play(_group_tables(draw, matchups), matchups, draw.format)
    table, notes = played.chances(), [*played.notes]
    if (champion := played.champion) is None:
        table["p_champion"] = np.nan
        notes.append(
            "The fixtures do not say how the later rounds are drawn. Write slots like W3 in them, "
            f"or name the format with {option('rules')}."
        )
    else:
        table["p_champion"] = np.bincount(champion, minlength=len(draw.teams)) / runs
    table = table.sort_values(list(table.columns[::-1]), ascending=False, kind="stable")
    if draw.groups and draw.groups.divisions.any():
        table.insert(0, "group", draw.groups.divisions.reindex(table.index, fill_value=""))
    rules = _in_words(draw)
    for note in notes if draw.format.name else [rules, *notes]:
        _log.warning(note)
    table = table.rename_axis("team").reset_index()
    file = own_file(draw.listing)
    title = usual["competition"] and competition_title(usual["competition"], usual["season"])
    labels = {column_of(round): round for round in draw.bracket.rounds}
    table.attrs = {
        "title": title or (file.name if file else ""),
        "format": draw.format.name,
        "rules": rules,
        "notes": notes,
        "simulations": runs,
        "rounds": labels | {"p_champion": "Champion"},
        "settled": _settled_teams(draw, table.set_index("team")[[*labels, "p_champion"]]),
    }
    return table


def _settled_teams(draw: Draw, chances: pd.DataFrame) -> dict[str, list[str]]:
    """For each round, the teams that are in it already or have gone out."""
    if draw.groups and len(draw.groups.remaining):
        return {name: [] for name in chances}
    decided = chances.isin([0, 1]).cummin(axis=1)
    return {name: list(chances.index[decided[name]]) for name in chances}


def _group_tables(draw: Draw, matchups: Matchups) -> Tables:
    league, runs, rng = draw.groups, matchups.runs, matchups.rng
    if league is None:
        nothing = np.empty((0, runs), np.int16)
        return Tables(draw.teams, pd.Series(dtype=str), nothing, nothing)
    teams, remaining = len(league.teams), league.remaining
    place, seed = np.empty((2, teams, runs), np.int16)
    play = matchups.player_of(remaining)
    for batch in batches(runs, len(league.rows)):
        home, away = play(np.arange(runs)[batch])
        rest = settled(home, away, None if draw.format.draws else Overtime(), rng)
        lots = rng.random((teams, home.shape[1]))
        if remaining.empty and draw.bracket.meetings:  # The real ties show how the lots fell.
            lots = league.by_name + 0 * lots
        _, place[:, batch], seed[:, batch] = league.place(rest, lots)
    level_on_points = league.divisions + league.table()["points"].map(" {}".format).to_numpy()
    return Tables(draw.teams, league.divisions, place, seed, alike=level_on_points)


def _in_words(draw: Draw) -> str:
    format, bracket = draw.format, draw.bracket
    named = f"Format: {format.name}." if format.name else "No format names this tournament."
    kinds = listed(dict.fromkeys(map(_kind_of, bracket.ties.values()))).replace(" and ", " or ")
    level = "extra time and a shoot-out" if format.draws else "overtime"
    sentences = [
        describe(format).replace("Format: .", named) if draw.groups else named,
        f"A tie is {kinds}, then {level} at even chances.",
    ]
    if format.hosts:
        sentences.append(f"Only {listed(format.hosts)} can be at home.")
    if any(slot.kind == "place" and len(slot.names) > 1 for slot in bracket.slots.values()):
        sentences.append("The best of the lower places take any seats that their slots allow.")
    return " ".join(sentences)


def _kind_of(tie: Tie) -> str:
    if tie.best_of > 1:
        return f"the best of {tie.best_of}"
    return "two legs" if tie.legs == 2 else "one neutral match" if tie.where == "N" else "one match"
