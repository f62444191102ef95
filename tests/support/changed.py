"""Models changed in each of the three ways, as a user would write them."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from sportsbayes.data_io import read_matches
from sportsbayes.models import (
    CompositePoisson,
    SimplifiedPoisson,
    SpatialPutting,
    Spec,
    simulate_matches,
    simulate_putts,
)


class Grainy(SpatialPutting):
    keep = ("grain",)

    def log_rate(self, putts):
        return super().log_rate(putts) + pm.Normal("against", 0, 1) * putts["grain"].to_numpy()


class PoissonPutts(SpatialPutting):
    def likelihood(self, name, rate, **kwargs):
        return pm.Poisson(name, pm.Beta("ceiling", 5, 5) * 3 * rate / (1 + rate), **kwargs)


class Windy(CompositePoisson):
    keep = ("wind",)

    def rates(self, matches):
        factor = pt.exp(pm.Normal("wind", 0, 0.3) * matches["wind"].to_numpy())
        return super().rates(matches) * factor[:, None]


class Overdispersed(SimplifiedPoisson):
    def likelihood(self, name, rate, **kwargs):
        return pm.NegativeBinomial(name, mu=rate, alpha=pm.Gamma("k", 2, 1), **kwargs)


class HomeRate(Spec):
    def read(self, data):
        return read_matches(data)

    def declare(self, matches, sampler):
        with pm.Model() as model:
            rate = pm.LogNormal("rate", 0.4, 1)
            pm.Poisson("score", rate, observed=matches["home_score"].dropna())
        return model


def grainy_putts(players=20, holes=3, effect=0.8, seed=1):
    """Putts that take longer into the grain: a share of one-putts become two-putts."""
    putts, rng = simulate_putts(players, 1, holes, seed=seed), np.random.default_rng(seed)
    grain = rng.choice([-1.0, 1.0], len(putts))
    extra = (grain > 0) & (putts["putts"] == 1) & (rng.random(len(putts)) < effect)
    return putts.assign(grain=grain, putts=putts["putts"] + extra, strokes=putts["strokes"] + extra)


def windy_league(teams=6, effect=-0.4, seed=1, unplayed=0.2, seasons=1):
    """A league whose scores are redrawn with the wind's `effect` on both sides' log rates."""
    matches = simulate_matches(teams=teams, seed=seed, unplayed=unplayed, seasons=seasons)
    rng, scores = np.random.default_rng(seed), ["home_score", "away_score"]
    wind = rng.normal(0, 1, len(matches))
    drawn = rng.poisson(np.outer(np.exp(effect * wind), [1.6, 1.2]))
    matches[scores] = matches[scores] * 0 + drawn
    return matches.assign(wind=wind)
