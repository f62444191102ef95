"""How good a backtest's forecasts were, beside the bookmaker's and any others'."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from sportsbayes.data_io import DataError
from sportsbayes.data_io.errors import InputError
from sportsbayes.models.competitions.matches import CHANCES, SCORES, scored_in_play
from sportsbayes.models.goals.prices import RESULT

OUTCOMES = ["home", "draw", "away"]
RULES = ["rps", "log_loss", "brier"]
BOOKMAKER = "bookmaker"

_MATCH = ["date", "home", "away", *SCORES]
# A result that was called impossible costs this much, so that means stay finite.
LEAST_CHANCE = 1e-15

type Forecasts = pd.DataFrame | Mapping[str, pd.DataFrame]


def match_scores(forecasts: pd.DataFrame) -> pd.DataFrame:
    """Each forecast's ranked probability score, log loss and Brier score. Lower is better."""
    chances, happened = forecasts[CHANCES].to_numpy(float), _outcomes(forecasts)
    errors = chances - happened
    columns = [
        (errors.cumsum(axis=1)[:, :2] ** 2).mean(axis=1),
        -np.log(np.maximum((chances * happened).sum(axis=1), LEAST_CHANCE)),
        (errors**2).sum(axis=1),
    ]
    return pd.DataFrame(dict(zip(RULES, columns, strict=True)), forecasts.index)


def score_forecasts(forecasts: Forecasts) -> pd.DataFrame:
    """Mean scores of one backtest, or of several of the same matches given by name.

    Each row has `forecaster`, `matches`, and for each rule its mean and standard error (`rps`,
    `rps_se`). Where `against` names a rival, `rps_gap` is this forecaster's score less the
    rival's, with the paired `rps_gap_se`. The rival is the first backtest over all the matches,
    then the bookmaker over those that have odds. Forfeits are not scored, and a match that went
    to a shoot-out is a draw.
    """
    named = _named(forecasts)
    bookmaker = named.pop(BOOKMAKER, None)
    scores = {name: match_scores(table) for name, table in named.items()}
    rows = []
    if bookmaker is None or len(bookmaker) < len(next(iter(named.values()))) or len(named) > 1:
        rows += _summaries(scores, next(iter(scores)))
    if bookmaker is not None:
        priced = {name: table.loc[bookmaker.index] for name, table in scores.items()}
        rows += _summaries(priced | {BOOKMAKER: match_scores(bookmaker)}, BOOKMAKER)
    return pd.DataFrame(rows)


def calibration(forecasts: Forecasts, bins: int = 10) -> pd.DataFrame:
    """Forecast against observed frequency, for each `forecaster`, `outcome` and band of chance.

    The columns `count`, `forecast`, `observed` and `se` give a band's size, its mean chance, how
    often the outcome happened, and that share's standard error if the forecasts were right.
    """
    tables = [
        pd.DataFrame(
            {
                "forecaster": name,
                "outcome": np.tile(OUTCOMES, len(table)),
                "forecast": table[CHANCES].to_numpy(float).ravel(),
                "observed": _outcomes(table).ravel(),
            }
        )
        for name, table in _named(forecasts).items()
    ]
    long = pd.concat(tables, ignore_index=True).sort_values("forecast", kind="stable")
    band = (long["forecast"] * bins).astype(int).clip(upper=bins - 1).rename("band")
    grouped = long.groupby(["forecaster", "outcome", band])
    table = grouped.mean().assign(count=grouped.size()).reset_index().drop(columns="band")
    return table.assign(se=np.sqrt(table["forecast"] * (1 - table["forecast"]) / table["count"]))


def named_backtests(forecasts: Forecasts) -> dict[str, pd.DataFrame]:
    """The backtests by name, checked to be of the same matches, as those were played."""
    given = {"model": forecasts} if isinstance(forecasts, pd.DataFrame) else forecasts
    if not given or BOOKMAKER in given:
        raise InputError(f"Give at least one backtest, under any name but {BOOKMAKER!r}.")
    named = {name: table.reset_index(drop=True) for name, table in given.items()}
    first = next(iter(named.values()))
    for name, table in named.items():
        if missing := [column for column in _MATCH + CHANCES if column not in table]:
            raise DataError(f"{name} has no {', '.join(missing)}. Give a table from backtest().")
        if table.empty or table[SCORES + CHANCES].isna().any(axis=None):
            raise DataError(f"{name} needs a score and a forecast in each of one or more rows.")
        if not np.array_equal(table[_MATCH], first[_MATCH]):
            raise DataError(f"{name} forecasts other matches. Use the same data and start for all.")
    if "status" not in first:
        return named
    played = scored_in_play(first)[[*SCORES, "status"]]
    return {name: table.loc[played.index].assign(**played) for name, table in named.items()}


def _named(forecasts: Forecasts) -> dict[str, pd.DataFrame]:
    """The backtests by name, then the bookmaker's forecasts if there are any odds."""
    named = named_backtests(forecasts)
    first = next(iter(named.values()))
    market = pd.DataFrame(RESULT.implied(first), first.index, CHANCES).dropna()
    return named | ({BOOKMAKER: market.join(first[_MATCH])} if len(market) else {})


def _summaries(scores: dict[str, pd.DataFrame], rival: str) -> list[dict]:
    rows = []
    for name, table in scores.items():
        paired = name != rival
        gaps = table - scores[rival] if paired else table * np.nan
        row = {"forecaster": name, "matches": len(table), "against": rival if paired else ""}
        for rule in RULES:
            row |= {rule: table[rule].mean(), f"{rule}_se": table[rule].sem()}
            row |= {f"{rule}_gap": gaps[rule].mean(), f"{rule}_gap_se": gaps[rule].sem()}
        rows.append(row)
    return rows


def _outcomes(forecasts: pd.DataFrame) -> np.ndarray:
    margin = (forecasts["home_score"] - forecasts["away_score"]).to_numpy(float)
    return 1.0 * np.column_stack([margin > 0, margin == 0, margin < 0])
