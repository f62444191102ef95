"""Where each player gains and loses strokes, and whether that is changing.

`putts` is the table that `strokes_gained.by_putt` gives.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from sportsbayes.data_io.errors import InputError, OptionError

from ...fit import summarise
from .shrinkage import Population, shrunk
from .totals import HOLES_A_ROUND, PLAYER

# In feet: putts to hole, putts to try for, and putts to lag.
BANDS = (0, 8, 20, np.inf)
# In strokes a putt, or in the chance of holing one. Tour players differ by about 0.03. A team
# is either close to its baseline or of another class.
_IN_A_BAND = Population(centre_sds=(0.02, 0.15), spread=0.03, exceptions=0.1, exception_sd=0.2)
# In strokes a round, from a player's first date to the last.
_CHANGE = Population(centre_sds=(0.2, 1.5), spread=0.3, exceptions=0.1, exception_sd=2.5)
_LEAST_VARIANCE = 1e-3


def by_distance(putts: pd.DataFrame, bands: Sequence[float], seed: int) -> pd.DataFrame:
    """A row for each player and each band from which they putted."""
    edges = np.asarray(bands, float)
    if edges.ndim != 1 or len(edges) < 2 or not np.all(edges[1:] > edges[:-1]) or edges[0] < 0:
        raise OptionError("bands", f"must be rising edges in feet, such as 0, 8, 20, not {bands}.")
    # The outer bands stretch to hold every putt, so that a player's bands add up to the whole.
    edges = np.union1d(edges, [0, np.inf] if putts["distance"].max() >= edges[-1] else [0])
    rng, holes = np.random.default_rng(seed), putts["player_id"].value_counts()
    tables = [
        _in_band(rows, holes, rng).assign(**{"from": edges[band - 1], "to": edges[band]})
        for band, rows in putts.groupby(np.digitize(putts["distance"], edges))
    ]
    table = pd.concat(tables).sort_values([*PLAYER, "from"], ignore_index=True)
    return table[[*dict.fromkeys(["player", "from", "to", *table.columns[2:], "player_id"])]]


def _in_band(putts: pd.DataFrame, holes: pd.Series, rng: np.random.Generator) -> pd.DataFrame:
    players = putts.groupby("player_id")
    count, holing = players.size(), players["holing"].mean().to_numpy()

    def true_means(values: pd.Series, variances: pd.Series) -> np.ndarray:
        means = values.groupby(putts["player_id"]).mean()
        luck = _luck(values, variances, putts["player_id"]) / count
        return shrunk(means.to_numpy(), luck.to_numpy(), _IN_A_BAND, rng)

    a_round = (HOLES_A_ROUND * count / holes[count.index]).to_numpy()
    gained = true_means(putts["sg_spatial"], putts["variance"]) * a_round
    extra = true_means(putts["made"] - putts["holing"], putts["holing"] * (1 - putts["holing"]))
    table = players[PLAYER].first().assign(holes=count, **summarise("sg_per_round", gained))
    return table.assign(
        made=players["made"].mean(),
        **summarise("make_rate", np.clip(holing + extra, 0, 1), "make_"),
        baseline_rate=holing,
    ).reset_index(drop=True)


def _luck(values: pd.Series, variances: pd.Series, players: pd.Series) -> float:
    """A putt's variance: the model's, unless these players' own results scatter more."""
    misses = values - values.groupby(players).transform("mean")
    scatter = (misses**2).sum() / max(len(values) - players.nunique(), 1)
    return max(variances.mean(), scatter, _LEAST_VARIANCE)


def trend(putts: pd.DataFrame, seed: int) -> pd.DataFrame:
    """The least-squares line through time of each player who putted on two dates or more."""
    dated = putts[putts["date"].notna()] if "date" in putts else putts[:0].assign(date=pd.NaT)
    dated = dated[dated.groupby("player_id")["date"].transform("nunique") > 1]
    if dated.empty:
        raise InputError("A trend needs a date column, and a player who putted on two dates.")
    ids, dates = dated["player_id"], dated.groupby("player_id")["date"]
    time = (dated["date"] - dates.transform("mean")) / (
        dates.transform("max") - dates.transform("min")
    )
    gained, squares = dated["sg_spatial"], (time**2).groupby(ids).sum()
    change = HOLES_A_ROUND * (time * gained).groupby(ids).sum() / squares
    luck = HOLES_A_ROUND**2 * _luck(gained, dated["variance"], ids) / squares
    draws = shrunk(change.to_numpy(), luck.to_numpy(), _CHANGE, np.random.default_rng(seed))
    table = dated.groupby("player_id").agg(
        player=("player", "first"),
        first=("date", "min"),
        last=("date", "max"),
        dates=("date", "nunique"),
    )
    table = table.assign(**summarise("change", draws), player_id=table.index)
    return table.reset_index(drop=True).sort_values("change", ascending=False, ignore_index=True)
