"""Draws of offence and defence, summarised as strengths and ranks within groups."""

import numpy as np
import pandas as pd

from ..competitions.leagues.ranking import count_places
from ..fit import summarise


def centred_strength(offence: np.ndarray, defence: np.ndarray, groups: pd.Series) -> np.ndarray:
    """Offence minus defence, less the group's mean in the same draw.

    Moving every offence up and every defence down changes no rate, so the mean is noise from the
    prior. A team that has not played is left relative to the population.
    """
    strength = offence.astype(float) - defence
    for members in _members(groups):
        if len(members) > 1:
            strength[:, members] -= strength[:, members].mean(axis=1, keepdims=True)
    return strength


def rating_table(
    offence: np.ndarray, defence: np.ndarray, groups: pd.Series, divisions: pd.Series
) -> pd.DataFrame:
    """Posterior means and the interval of strength, best first within each group."""
    strength = centred_strength(offence, defence, groups)
    table = groups.reset_index().assign(
        offence=offence.mean(axis=0, dtype=float),
        defence=defence.mean(axis=0, dtype=float),
        **summarise("strength", strength),
    )
    table = _best_first(table, strength)
    table["rank"] = table.groupby("group").cumcount() + 1
    if len(divisions):
        table["division"] = divisions.reindex(table["team"], fill_value="").to_numpy()
        table["division_rank"] = table.groupby(["group", "division"]).cumcount() + 1
    return table


def rank_chances(offence: np.ndarray, defence: np.ndarray, groups: pd.Series) -> pd.DataFrame:
    """The share of draws in which each team has each rank in its group."""
    strength = centred_strength(offence, defence, groups)
    ranks = np.empty(strength.shape, np.int64)
    for members in _members(groups):
        ranks[:, members] = np.argsort(np.argsort(-strength[:, members], axis=1), axis=1)
    places = int(ranks.max()) + 1
    chances = pd.DataFrame(count_places(ranks, places) / len(ranks), columns=range(1, places + 1))
    table = pd.concat([groups.reset_index(), chances.add_prefix("rank_")], axis=1)
    return _best_first(table, strength)


def spreads(
    offence: np.ndarray, defence: np.ndarray, groups: pd.Series, teams: pd.Index
) -> np.ndarray:
    """The posterior sd of each of `teams`' strength. One with no rating has that of all teams."""
    strength = centred_strength(offence, defence, groups)
    # Centring takes a share of each team's own variance, which a margin still has.
    size = groups.groupby(groups).transform("size")
    sd = strength.std(axis=0) * np.sqrt(size / (size - 1).clip(lower=1))
    return sd.reindex(teams, fill_value=strength.std()).to_numpy()


def _members(groups: pd.Series) -> list[np.ndarray]:
    return list(groups.groupby(groups).indices.values())


def _best_first(table: pd.DataFrame, strength: np.ndarray) -> pd.DataFrame:
    return table.iloc[np.lexsort((-strength.mean(axis=0), table["group"]))].reset_index(drop=True)
