"""What a model hands to `workflows.backtest`: the rows to forecast, and the work that does it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd


class Forecasts(NamedTuple):
    """Columns for some of a plan's rows, under their index, and whether the fits converged."""

    table: pd.DataFrame
    converged: bool = True


class Round(NamedTuple):
    """Work that may run in another process: `forecast(seed)`, which must pickle.

    Its seed follows from the backtest's and from `key`, such as its date's ordinal, so that a
    forecast does not depend on which other rounds there are.
    """

    key: int
    forecast: Callable[[int], Forecasts]
    # Its part of the plan's `count`.
    fits: int = 1


@dataclass(frozen=True)
class Plan:
    """A backtest's table is `rows`, then the rounds' forecasts, then `outcomes`.

    `outcomes` has the index of `rows`, and holds whatever else is needed to score them. `count`
    is how many fits the forecasts come from.
    """

    rows: pd.DataFrame
    outcomes: pd.DataFrame
    rounds: Iterable[Round]
    count: int


def seed_for(key: int, seed: int) -> int:
    """The seed of one part of some work, whatever its other parts are."""
    return int(np.random.SeedSequence([seed, key]).generate_state(1)[0])
