"""The forecast of one event's field, before it starts or from its scores so far."""

import logging

import numpy as np
import pandas as pd

from sportsbayes.data_io.errors import OptionError, listed
from sportsbayes.data_io.golf.rounds.events import MISSED_CUT, category_of

from ..design import rounds_in, strokes_lost
from .beliefs import Beliefs
from .tournament import Format, Standing, chances

_log = logging.getLogger(__name__)


def scored(table: pd.DataFrame, category: str | None = None) -> pd.DataFrame:
    """The rounds that `table` has, as `Beliefs` takes them."""
    rows = table[table["round"] > 0] if category is None else table[table[category].notna()]
    scores = strokes_lost(rows, category or category_of(rows)) if len(rows) else np.empty(0)
    return rows[["player", "course", "round"]].assign(score=scores, rounds=rounds_in(rows))


def forecast(
    beliefs: Beliefs, field: pd.DataFrame, format: Format, seed: int, counted: bool = False
) -> pd.DataFrame:
    """A row for each player of `read_field`'s table, in its order.

    `counted` says that `beliefs` come from data that hold the field's scores.
    """
    names, rounds = pd.Index(field["player"].unique(), name="player"), scored(field)
    if rounds["round"].max() > format.rounds:
        last = rounds["round"].max()
        raise OptionError("rounds", f"is {format.rounds}, and the field has played round {last}.")
    entrants = beliefs.players.loc[names] if counted else beliefs.entering(names)
    gains = beliefs.gains(entrants, rounds)
    mean, variance = beliefs.performance(entrants, gains, counted)
    is_in, cut_to_come = _still_in(field, rounds, names, format)
    played, gained = gains["rounds"].to_numpy(), gains["gained"].to_numpy()
    standing = Standing(mean, variance, played, gained, is_in, beliefs.hyperparameters["sigma"])
    about = {
        "skill": entrants["mean"],
        "new": ~names.isin(beliefs.players.index),
        "rounds_played": played.astype(int),
    }
    found = chances(standing, format, cut_to_come, np.random.default_rng(seed))
    return pd.DataFrame(found | about, names).reset_index()


def _still_in(
    field: pd.DataFrame, rounds: pd.DataFrame, names: pd.Index, format: Format
) -> tuple[np.ndarray, bool]:
    """Who can still finish, and whether a cut is yet to be made among them."""
    status = field.groupby("player")["status"].max().reindex(names)
    played = rounds.groupby("player").size().reindex(names, fill_value=0)
    is_in, latest = (status == "") & (played >= played.max() - 1), played.max()
    is_cut = (status == MISSED_CUT).any()
    cut_to_come = format.has_cut(len(names)) and not is_cut and latest <= format.cut_after
    if format.cut and not is_cut and latest > format.cut_after:
        # The last to make the cut are the first to start, so whoever is behind them all missed it.
        early = rounds[rounds["round"] <= format.cut_after]
        halfway = early.groupby("player")["score"].sum().reindex(names)
        missed = is_in & (halfway > halfway[played > format.cut_after].max())
        if missed.any():
            _log.warning("Taken to have missed the cut: %s.", listed(names[missed]))
        is_in &= ~missed
    if len(behind := names[is_in & (played < latest)]):
        _log.warning(
            "Still to finish round %d: %s. Mark any who have withdrawn as WD.",
            *(latest, listed(behind)),
        )
    return is_in.to_numpy(), cut_to_come
