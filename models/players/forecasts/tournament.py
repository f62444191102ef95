"""Playing out a stroke-play tournament. Totals here are strokes gained, so more is better."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field, PositiveInt
from scipy.special import ndtr

from ...options import options

PLACES = {"p_win": 1, "p_top5": 5, "p_top10": 10, "p_top20": 20}
USUAL_CUT = 65
# Simulations are made in batches of this many totals, which bounds memory.
_BATCH = 500_000
# Players who finish level are put in a random order, so that ties share their places.
_TIE_BREAK_SD = 1e-4


@options
class Format:
    """The best `cut` players and ties go on after `cut_after` of the `rounds`. 0 is no cut."""

    rounds: Annotated[int, Field(ge=1, le=100)] = 4
    cut: Annotated[int, Field(ge=0)] = USUAL_CUT
    cut_after: PositiveInt = 2
    simulations: Annotated[int, Field(ge=100, le=1_000_000)] = 20_000

    def has_cut(self, players: int) -> bool:
        return 0 < self.cut < players and self.cut_after < self.rounds

    def described(self, players: int) -> str:
        rounds = f"{self.rounds} round{'s' * (self.rounds > 1)}"
        if not self.has_cut(players):
            return f"{rounds}, with no cut"
        return f"{rounds}, with a cut to the best {self.cut} and ties after round {self.cut_after}"


@dataclass(frozen=True)
class Standing:
    """For each player: skill plus form as a `mean` and a `variance`, the rounds `played`, the
    strokes `gained` in them, and whether the player `is_in`. `sigma` is a round's noise."""

    mean: np.ndarray
    variance: np.ndarray
    played: np.ndarray
    gained: np.ndarray
    is_in: np.ndarray
    sigma: float

    def total_after(self, rounds: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The rounds left until then, and the mean and variance of the total."""
        left = np.maximum(rounds - self.played, 0)
        variance = left**2 * self.variance + left * self.sigma**2
        return left, self.gained + left * self.mean, variance + _TIE_BREAK_SD**2


def chances(
    standing: Standing, format: Format, cut_to_come: bool, rng: np.random.Generator
) -> dict[str, np.ndarray]:
    """Each player's chance of each of `PLACES`, and `p_cut`, that of playing the last round."""
    count = len(standing.mean)
    sizes = np.diff([*range(0, format.simulations, max(1, _BATCH // count)), format.simulations])
    sums = sum(_batch(standing, format, cut_to_come, size, rng) for size in sizes)
    *placed, through = np.asarray(sums) / format.simulations
    return dict(zip(PLACES, _coherent(placed, through), strict=True)) | {"p_cut": through}


def _batch(
    standing: Standing, format: Format, cut_to_come: bool, size: int, rng: np.random.Generator
) -> np.ndarray:
    """Sums over simulations, by (place and then the cut, player).

    Rather than count finishes, it adds each player's chance of beating the total that the others
    have set (Rao-Blackwellisation), so that a long shot's chance is small and not 0.
    """
    shape = size, len(standing.mean)
    left, mean, variance = standing.total_after(format.rounds)
    through = np.broadcast_to(standing.is_in, shape)
    if cut_to_come:
        before, at_cut, cut_variance = standing.total_after(format.cut_after)
        surprise = np.sqrt(cut_variance) * rng.standard_normal(shape)
        halfway = np.where(through, at_cut + surprise, -np.inf)
        # Scores are whole, so the ties are those within some part of a stroke.
        line = _ranked(halfway, [format.cut]) - rng.uniform(0.01, 0.99, (size, 1))
        through = through & (halfway >= line)
        covariance = before * (left * standing.variance + standing.sigma**2)
        mean = mean + covariance / cut_variance * surprise
        variance = np.maximum(variance - covariance**2 / cut_variance, _TIE_BREAK_SD**2)
    sd = np.sqrt(variance)
    totals = np.where(through, mean + sd * rng.standard_normal(shape), -np.inf)
    sums = []
    for place in PLACES.values():
        last_in, first_out = _ranked(totals, [place, place + 1]).T[:, :, None]
        to_beat = np.where(totals >= last_in, first_out, last_in)
        sums.append((ndtr((mean - to_beat) / sd) * through).sum(axis=0))
    return np.array([*sums, through.sum(axis=0)])


def _ranked(totals: np.ndarray, places: Sequence[int]) -> np.ndarray:
    """(simulation, place): the total in each place, or minus infinity past the field's last."""
    padded = np.pad(-totals, ((0, 0), (0, 1)), constant_values=np.inf)
    at = np.minimum(np.array(places) - 1, totals.shape[1])
    return -np.sort(padded, axis=1)[:, at]


def _coherent(placed: list[np.ndarray], through: np.ndarray) -> np.ndarray:
    """Without the Monte Carlo error that would put a sum off its number of places."""
    scaled = []
    for chance, places in zip(placed, PLACES.values(), strict=True):
        doubt = chance * (through - chance)
        excess = chance.sum() - min(places, through.sum())
        scaled.append(
            chance - excess * doubt / doubt.sum() if doubt.sum() > abs(excess) else chance
        )
    return np.maximum.accumulate(scaled)
