"""Checks and reports follow a model's covariates and hooks, or say what it lacks."""

import re

import numpy as np
import pymc as pm
import pytest

from sportsbayes.diagnostics import diagnose, direction_effect
from sportsbayes.models import SimplifiedPoisson, SpatialPutting, simulate_matches, simulate_putts

QUICK = {"seed": 1, "draws": 200, "tune": 100, "chains": 2, "cores": 1}


class Grainy(SpatialPutting):
    def log_rate(self, putts):
        return super().log_rate(putts) + pm.Normal("against", 0, 2) * putts["grain"].to_numpy()


class Rewritten(SimplifiedPoisson):
    """Nothing of the stock model is left."""

    def declare(self, design, sampler):
        with pm.Model() as model:
            pm.Poisson("score", pm.Gamma("rate", 2, 1), observed=design.observed.scores.ravel())
        return model


@pytest.fixture(scope="module")
def grainy_putts():
    """Grain costs a putt, and has nothing to do with where the ball lies."""
    putts = simulate_putts(40, 1, 6, sigma=0, sigma_beta=0, seed=1)
    grain = np.random.default_rng(1).random(len(putts)) < 0.5
    taken = np.where(grain, np.minimum(putts["putts"] + 1, 3), putts["putts"])
    return putts.assign(grain=grain.astype(float), putts=taken, strokes=taken)


@pytest.mark.parametrize(
    "spec", [SpatialPutting(covariates="grain"), Grainy()], ids=["option", "hook"]
)
def test_a_term_of_the_user_s_own_is_reported_and_is_not_direction(spec, grainy_putts, read):
    fit = spec.fit(grainy_putts, **QUICK)
    text = read(fit)
    assert "do not show that direction matters beyond distance and the model's other terms" in text
    assert "left out" not in text.replace("itself left out", "")
    for row in fit.assignment.itertuples():
        assert re.search(rf"{row.variable}(, \w+)* {re.escape(f'{row.step} {row.proposal}')}", text)
    for row in fit.effects().itertuples():
        assert f"grain {row.effect:+.3f}" in text
    assert ("divergences" in diagnose(fit).checks) == fit.changed


def test_direction_is_not_judged_against_a_model_that_the_user_did_not_write(grainy_putts):
    class Pinned(SpatialPutting):
        def declare(self, design, sampler):
            with super().declare(design, sampler) as model:
                pm.Potential("pin", -(model["sigma_beta"] ** 2))
            return model

    found = direction_effect(Pinned(sigma=None).fit(grainy_putts[:40], **QUICK))
    assert "Pinned cannot be declared without its slices and field" in found.sentence


def test_a_model_without_the_stock_terms_says_what_it_lacks(read):
    fit = Rewritten().fit(simulate_matches(teams=6, seed=1), **QUICK)
    text = read(fit)
    assert "Ratings: left out." in text
    assert "the mean of score" in text
    assert "gibbs" not in text
