"""Simulated tournaments, for trying the model where no ShotLink data is at hand."""

import numpy as np
import pandas as pd

from sportsbayes.data_io import read_putts

from .covariance import correlation
from .curve import LearnedCurve
from .options import DEFAULT_SLICES, TOUR_NU, PuttingOptions
from .outcomes import DistanceModel
from .slices import directions


def simulate_putts(
    players: int = 60,
    rounds: int = 4,
    holes: int = 18,
    *,
    sigma: float = 0.2,
    delta: float = 0.06,
    sigma_beta: float = 0.05,
    sigma_hole: float = 0.15,
    sigma_player: float = 0.1,
    tournament: str = "Simulated Open",
    season: str = "2026",
    seed: int | None = None,
) -> pd.DataFrame:
    """First putts from the pooled model with Tour-like players, as `read_putts` gives them."""
    rng = np.random.default_rng(seed)
    tour = DistanceModel.fixed(LearnedCurve(), TOUR_NU, max_putts=3)
    names = [f"Player {number:03d}" for number in range(1, players + 1)]
    skill, difficulty = rng.normal(0, sigma_player, players), rng.normal(0, sigma_hole, holes)
    greens = []
    for round_, hole in np.ndindex(rounds, holes):
        feet, angle = (
            0.5 + rng.gamma(1.4, 12, players).clip(max=100),
            rng.uniform(0, 2 * np.pi, players),
        )
        xy = (feet * [np.cos(angle), np.sin(angle)]).T.round(2)
        slices = directions(PuttingOptions(), np.ones(players), xy).member[0]
        beta = rng.normal(0, sigma_beta, DEFAULT_SLICES)[slices]
        field = (
            sigma
            * np.linalg.cholesky(correlation(xy, delta, "gaussian"))
            @ rng.standard_normal(players)
        )
        log_rate = tour.curve(np.hypot(*xy.T), beta) + field + difficulty[hole] + skill
        spots = {
            "round": round_ + 1,
            "hole": hole + 1,
            "player": names,
            "x": xy[:, 0],
            "y": xy[:, 1],
        }
        greens.append(pd.DataFrame(spots | {"putts": 1 + tour.replicate(rng, log_rate)[0]}))
    table = pd.concat(greens, ignore_index=True)
    return read_putts(table.assign(season=season, tournament=tournament))
