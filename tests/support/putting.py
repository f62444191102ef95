"""Small putting problems for tests."""

import numpy as np
import pandas as pd

from sportsbayes.models import HalfNormal, SpatialPutting

SETTINGS = {
    "pooled": SpatialPutting(),
    "yousefi": SpatialPutting.yousefi(),
    "distance_only": SpatialPutting.distance_only(),
}
# Wide priors make every term matter, so that an error in any of them shows.
EVERY_OPTION = SpatialPutting(
    slices={1: 3, 2: (10, 100, 200, 300)},
    continuous_angle=True,
    max_putts=4,
    sigma=HalfNormal(1.0),
    sigma_beta=HalfNormal(0.3),
    sigma_hole=HalfNormal(1.0),
    sigma_player=HalfNormal(1.0),
)


def few_putts(players=6, holes=2, seed=0):
    rng = np.random.default_rng(seed)
    rows = [
        (hole + 1, f"P{player}", *rng.normal(0, 10, 2), rng.choice([1, 2, 2, 3]))
        for hole, player in np.ndindex(holes, players)
    ]
    return pd.DataFrame(rows, columns=["hole", "player", "x", "y", "putts"])


def well_spread_green():
    """Balls far enough apart for the thesis's sampler to mix."""
    xy = [(4, 3), (-22, 14), (30, 25), (-9, -31), (27, -19)]
    return pd.DataFrame(xy, columns=["x", "y"]).assign(
        hole=1, player=list("ABCDE"), putts=[1, 2, 3, 2, 3]
    )
