"""Every bet on a fixture, read off its one grid of score probabilities."""

import itertools
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from sportsbayes.data_io.errors import DataError, InputError, OptionError

from .matches import CHANCES, SIDES
from .results import ENDINGS, Overtime

OUTLOOK = [*CHANCES, "home_mean", "away_mean"]
DECIDED = ["p_home_win", "p_away_win", *ENDINGS]
BET = ["market", "line", "selection", "probability", "push", "fair_odds"]

# Each has a few hundred bets.
MAX_FIXTURES = 20_000
# Fixtures times the lines that are asked for.
MAX_LINES = 2_000_000
# Exact scores less likely than this share of the likeliest one are offered together, as "other".
_RAREST_SCORE = 0.002
_MOST_SCORES = 200


class _Bets(NamedTuple):
    market: np.ndarray
    line: np.ndarray
    selection: np.ndarray
    probability: np.ndarray
    push: np.ndarray


class _Distribution(NamedTuple):
    """The chances of consecutive whole numbers."""

    values: np.ndarray
    chances: np.ndarray

    @classmethod
    def of(cls, outcomes: np.ndarray, grid: np.ndarray) -> "_Distribution":
        least = outcomes.min()
        chances = np.bincount((outcomes - least).ravel(), grid.ravel())
        return cls(least + np.arange(len(chances)), chances)

    def usual_lines(self) -> np.ndarray:
        """Lines within two standard deviations of the mean: quarters, if the scores are low."""
        mean = self.values @ self.chances
        spread = np.sqrt((self.values - mean) ** 2 @ self.chances)
        step = 0.25 if spread < 3 else 0.5
        return np.arange(np.floor(mean - 2 * spread), np.ceil(mean + 2 * spread) + step, step)

    def settle(self, lines: np.ndarray) -> np.ndarray:
        """The expected shares of a stake that end above, on and below each line.

        A quarter line is half a stake on each of its neighbours.
        """
        halves = np.stack([np.floor(2 * lines), np.ceil(2 * lines)]) / 2
        gaps = self.values - halves[..., None]
        return (np.stack([gaps > 0, gaps == 0, gaps < 0]) @ self.chances).mean(axis=1)


def outlook(grid: np.ndarray) -> np.ndarray:
    """The numbers that `OUTLOOK` names."""
    home, away = np.ogrid[: grid.shape[0], : grid.shape[1]]
    results = np.bincount((1 - np.sign(home - away)).ravel(), grid.ravel(), minlength=3)
    return np.append(results / results.sum(), [(home * grid).sum(), (away * grid).sum()])


def endings(grid: np.ndarray, overtime: Overtime | None) -> np.ndarray:
    """The numbers that `DECIDED` names. They are NaN for a game that may be drawn."""
    if overtime is None:
        return np.full(len(DECIDED), np.nan)
    chances = overtime.chances(grid)
    return np.append(chances.reshape(2, 3).sum(axis=1), chances)


def check_request(
    fixtures: int, totals: Sequence[float] | None, handicaps: Sequence[float] | None
) -> None:
    """Refuse lines that are none, or more than can be priced."""
    if fixtures > MAX_FIXTURES:
        raise DataError(
            f"markets: {fixtures:,} fixtures is past the limit of {MAX_FIXTURES:,}. "
            "Price them a part at a time."
        )
    asked = _checked("totals", totals), _checked("handicaps", handicaps)
    if (lines := sum(len(each) for each in asked if each is not None)) * fixtures > MAX_LINES:
        raise InputError(
            f"{lines:,} lines on each of {fixtures:,} fixtures are past the limit of "
            f"{MAX_LINES:,} in all. Ask for fewer lines or fixtures."
        )


def price(
    grids: Iterable[np.ndarray],
    totals: Sequence[float] | None,
    handicaps: Sequence[float] | None,
    overtimes: Iterable[Overtime | None] = itertools.repeat(None),
) -> pd.DataFrame:
    """The columns `fixture` (a position in `grids`) and `BET`."""
    lines = _checked("totals", totals), _checked("handicaps", handicaps)
    books = [
        _book(grid, *lines, overtime) for grid, overtime in zip(grids, overtimes, strict=False)
    ]
    bets = pd.DataFrame(_joined(books)._asdict() if books else [], columns=_Bets._fields)
    bets["fixture"] = np.repeat(np.arange(len(books)), [len(book.line) for book in books])
    bets["fair_odds"] = ((1 - bets["push"]) / bets["probability"]).clip(lower=1).fillna(1.0)
    return bets


def _checked(name: str, lines: Sequence[float] | None) -> np.ndarray | None:
    if lines is None:
        return None
    values = np.atleast_1d(np.asarray(lines, dtype=float))
    if not (np.isfinite(values).all() and (values % 0.25 == 0).all()):
        raise OptionError(name, f"must be lines in steps of a quarter, such as 2.25, not {lines}.")
    return values


def _book(
    grid: np.ndarray,
    totals: np.ndarray | None,
    handicaps: np.ndarray | None,
    overtime: Overtime | None,
) -> _Bets:
    home, away = np.ogrid[: grid.shape[0], : grid.shape[1]]
    total, deficit = _Distribution.of(home + away, grid), _Distribution.of(away - home, grid)
    if totals is None:
        totals = total.usual_lines()
        totals = totals[totals >= 0.5]
    if handicaps is None:
        handicaps = deficit.usual_lines()
    over, level, under = total.settle(totals)
    beaten, matched, covered = deficit.settle(handicaps)
    both = grid[1:, 1:].sum()
    markets = [
        _outright("result", ["home", "draw", "away"], outlook(grid)[:3]),
        _outright("both_score", ["yes", "no"], np.array([both, 1 - both])),
        _two_way("total", totals, {"over": over, "under": under}, level),
        _two_way("handicap", handicaps, {"home": covered, "away": beaten}, matched),
        _exact_scores(grid),
    ]
    if overtime is not None:
        markets.append(_outright("money_line", SIDES, endings(grid, overtime)[:2]))
    if overtime is not None and any(overtime):
        home_wins, away_wins = overtime.chances(grid)[[0, 3]]
        regulation = np.array([home_wins, 1 - home_wins - away_wins, away_wins])
        markets.append(_outright("regulation", ["home", "draw", "away"], regulation))
    book = _joined(markets)
    return book._replace(probability=book.probability.clip(0, 1), push=book.push.clip(0, 1))


def _exact_scores(grid: np.ndarray) -> _Bets:
    likeliest = np.argsort(-grid, axis=None, kind="stable")[:_MOST_SCORES]
    listed = np.sort(likeliest[grid.flat[likeliest] >= _RAREST_SCORE * grid.max()])
    scores = np.column_stack(np.unravel_index(listed, grid.shape)).tolist()
    chances = np.append(grid.flat[listed], np.delete(grid, listed).sum())
    return _outright("score", [*(f"{home}-{away}" for home, away in scores), "other"], chances)


def _outright(market: str, selections: list[str], chances: np.ndarray) -> _Bets:
    size = len(selections)
    names = np.array(selections, dtype=object)
    return _Bets(np.full(size, market, object), np.full(size, np.nan), names, chances, 0 * chances)


def _two_way(
    market: str, lines: np.ndarray, sides: dict[str, np.ndarray], push: np.ndarray
) -> _Bets:
    chances = np.column_stack(list(sides.values())).ravel()
    bets = _outright(market, list(sides) * len(lines), chances)
    return bets._replace(line=lines.repeat(2), push=push.repeat(2))


def _joined(parts: list[_Bets]) -> _Bets:
    return _Bets(*map(np.concatenate, zip(*parts, strict=True)))
