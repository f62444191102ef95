"""Small putting problems for tests."""

import numpy as np
import pandas as pd

from sportsbayes.data_io import read_putts
from sportsbayes.models import HalfNormal, Prior, SpatialPutting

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
# Between them, every covariance, covariates, and each kind of prior in each kind of place.
OPTIONS = {
    "covariates_matern32": SpatialPutting(covariates=("grain", "uphill"), covariance="matern32"),
    "priors_matern52": SpatialPutting(
        covariance="matern52",
        nu=Prior("Gamma", mu=6, sigma=2),
        sigma=Prior("Exponential", lam=2),
        delta=Prior("Uniform", lower=0.02, upper=0.2),
        sigma_beta=Prior("Beta", alpha=2, beta=10),
        sigma_player=Prior("Gamma", mu=0.6, sigma=0.15),
    ),
    "numbers_exponential": SpatialPutting(
        covariance="exponential",
        sigma=0.8,
        delta=0.1,
        sigma_hole=0.5,
        covariates=("grain",),
        covariate_prior=Prior("Laplace", mu=0.3, b=0.5),
    ),
}


def few_putts(players=6, holes=2, seed=0):
    rng = np.random.default_rng(seed)
    rows = [
        (hole + 1, f"P{player}", *rng.normal(0, 10, 2), rng.choice([1, 2, 2, 3]))
        for hole, player in np.ndindex(holes, players)
    ]
    putts = pd.DataFrame(rows, columns=["hole", "player", "x", "y", "putts"])
    putts = read_putts(putts, units="feet")
    return putts.assign(grain=rng.normal(2, 3, len(putts)), uphill=rng.random(len(putts)))


def well_spread_green():
    """Balls far enough apart for the thesis's sampler to mix."""
    xy = [(4, 3), (-22, 14), (30, 25), (-9, -31), (27, -19)]
    putts = pd.DataFrame(xy, columns=["x", "y"]).assign(
        hole=1, player=list("ABCDE"), putts=[1, 2, 3, 2, 3]
    )
    return read_putts(putts, units="feet")
