"""Playing out a season many times, and what the final tables say."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral

import numpy as np
import pandas as pd

from sportsbayes.data_io.errors import InputError, OptionError

from .standings import League, Results, count_places

MAX_SIMULATIONS = 1_000_000
# Simulations times teams, all of whose final points are kept.
MAX_FINAL_POINTS = 50_000_000
# Simulations times remaining fixtures.
MAX_MATCHES_PLAYED = 1_000_000_000
# Matches ranked at once: this bounds memory, and keeps the arrays in the processor's cache.
_MATCHES_AT_ONCE = 400_000

type Play = Callable[[int], tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True)
class Simulation:
    """How many seasons to play, and the probability inside the interval of final points."""

    seasons: int
    interval: float

    def __post_init__(self) -> None:
        if not (isinstance(self.seasons, Integral) and 1 <= self.seasons <= MAX_SIMULATIONS):
            raise OptionError(
                "simulations",
                f"must be a whole number from 1 to {MAX_SIMULATIONS:,}, not {self.seasons!r}.",
            )
        if not 0 < self.interval < 1:
            raise OptionError("interval", f"must lie between 0 and 1, not {self.interval!r}.")

    def run(self, league: League, play: Play, rng: np.random.Generator) -> pd.DataFrame:
        """A row for each team. `play(n)` gives n seasons' scores for the remaining fixtures."""
        now = league.table()
        size = now.groupby("division")["team"].transform("size").to_numpy()
        if league.remaining.empty:
            points = now[["points"]].to_numpy()
            chances = np.eye(size.max())[now["position"] - 1]
        else:
            points, chances = self._final_tables(league, play, rng, size.max())
        tails = (1 - self.interval) / 2, (1 + self.interval) / 2
        lower, upper = np.quantile(points, tails, axis=1, method="inverted_cdf")
        places, rules = np.arange(1, size.max() + 1), league.rules
        table = now[["team", "division", "position", "played", "points"]].assign(
            expected_points=points.mean(axis=1, dtype=float),
            lower=lower.astype(float),
            upper=upper.astype(float),
            expected_position=chances @ places,
            p_title=chances[:, 0],
            p_top=chances[:, : rules.top].sum(axis=1).clip(0, 1),
            p_relegation=(chances * (places > size[:, None] - rules.relegated)).sum(1).clip(0, 1),
        )
        table = table.join(pd.DataFrame(chances, columns=places).add_prefix("position_"))
        table = table.sort_values(["division", "expected_position"], ignore_index=True)
        table.attrs = {
            "simulations": self.seasons,
            "interval": self.interval,
            "top": rules.top,
            "relegated": rules.relegated,
        }
        return table

    def _final_tables(
        self, league: League, play: Play, rng: np.random.Generator, places: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Final points by (team, season), and the chance of each (team, place)."""
        teams = len(league.divisions)
        most = min(MAX_FINAL_POINTS // teams, MAX_MATCHES_PLAYED // len(league.remaining))
        if self.seasons > most:
            raise InputError(
                f"With {teams:,} teams and {len(league.remaining):,} fixtures left, "
                f"simulations can be at most {most:,}."
            )
        points, counts = np.empty((teams, self.seasons), np.float32), np.zeros((teams, places))
        batch = max(1, _MATCHES_AT_ONCE // (len(league.remaining) + len(league.finished)))
        for start in range(0, self.seasons, batch):
            seasons = min(batch, self.seasons - start)
            results = _settled(*play(seasons), league.rules.draws, rng)
            points[:, start : start + batch], place = league.rank(
                results, rng.random((teams, seasons))
            )
            counts += count_places(place.T, places)
        return points, counts / self.seasons


def _settled(home: np.ndarray, away: np.ndarray, draws: bool, rng: np.random.Generator) -> Results:
    home, away = (np.array(scores.T, np.float32, order="C") for scores in (home, away))
    overtime = (home == away) & (not draws)
    home_wins = rng.random(overtime.sum()) < 0.5
    home[overtime] += home_wins
    away[overtime] += ~home_wins
    return Results(home, away, overtime)
