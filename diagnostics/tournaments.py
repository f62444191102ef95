"""Scoring a backtest of golf tournaments. Players who finish level share their places."""

import pandas as pd
from scipy.special import xlog1py, xlogy
from scipy.stats import beta

from sportsbayes.data_io.golf.rounds.events import EVENT
from sportsbayes.models.interval import INTERVAL_QUANTILES

_BANDS = (0, 0.01, 0.025, 0.05, 0.1, 0.2, 0.35, 0.6, 1)
_CERTAIN = 1e-9


def score_tournaments(forecasts: pd.DataFrame) -> pd.DataFrame:
    """The model beside equal chances: log losses of the winner and of the top ten, and `r2`, the
    share of the variance of strokes gained on the field that the ratings foretold.

    Each event counts alike in a log loss. A backtest of strokes gained has no finishing
    places, and so only `r2`.
    """
    events = forecasts.groupby(EVENT)
    size = events["player"].transform("size")
    edge = forecasts["skill"] - events["skill"].transform("mean")
    gained = forecasts["gained"] - events["gained"].transform("mean")
    equal = forecasts.assign(p_win=1 / size, p_top10=(10 / size).clip(upper=1))
    rows = [
        {"forecaster": name, "events": events.ngroups}
        | _log_losses(table)
        | {"r2": 1 - ((gained - expected) ** 2).sum() / (gained**2).sum()}
        for name, table, expected in (("model", forecasts, edge), ("equal chances", equal, 0))
    ]
    return pd.DataFrame(rows)


def tournament_calibration(forecasts: pd.DataFrame) -> pd.DataFrame:
    """For each band of top-ten chances: its `players`, their mean `forecast`, and the share
    `observed` to finish there, with an interval."""
    outcomes = pd.DataFrame({"forecast": forecasts["p_top10"], "observed": _share(forecasts, 10)})
    bands = outcomes.groupby(pd.cut(outcomes["forecast"], _BANDS, include_lowest=True))
    table = bands.mean().assign(players=bands.size()).dropna().reset_index(drop=True)
    hits = table["observed"] * table["players"]
    lower, upper = (
        beta.ppf(share, hits + 0.5, table["players"] - hits + 0.5) for share in INTERVAL_QUANTILES
    )
    return table.assign(lower=lower, upper=upper)


def _log_losses(forecasts: pd.DataFrame) -> dict[str, float]:
    if "position" not in forecasts:
        return {}
    won, placed = _share(forecasts, 1), _share(forecasts, 10)
    win, top = (forecasts[name].clip(_CERTAIN, 1 - _CERTAIN) for name in ("p_win", "p_top10"))
    losses = -xlogy(placed, top) - xlog1py(1 - placed, -top)
    return {
        "winner_log_loss": -xlogy(won, win).sum() / won.sum(),
        "top10_log_loss": losses.groupby([forecasts[key] for key in EVENT]).mean().mean(),
    }


def _share(forecasts: pd.DataFrame, places: int) -> pd.Series:
    """How much of a finish in the first `places` each player has."""
    return ((places + 1 - forecasts["position"]) / forecasts["tied"]).clip(0, 1)
