"""A changed model is the one that is sampled and scored."""

import numpy as np
import pymc as pm
import pytest

from sportsbayes.models import SimplifiedPoisson, simulate_matches


class Pinned(SimplifiedPoisson):
    def _declare(self, design, sampler):
        with super()._declare(design, sampler) as model:
            pm.Potential("pin", pm.logp(pm.Normal.dist(20, 0.1), model["alpha"]))
        return model


def test_an_override_is_sampled_and_scored_and_never_priced_as_the_stock_model():
    league = simulate_matches(teams=4)
    fit = Pinned().fit(league, seed=1, draws=100, tune=200, chains=1)
    assert fit.draws("alpha").mean() == pytest.approx(20, abs=0.1)
    theirs = pm.compute_log_likelihood(fit.idata, model=fit.model, extend_inferencedata=False)
    np.testing.assert_allclose(fit.log_likelihood()["score"], theirs["score"])
    with pytest.raises(ValueError, match="Pinned declares"):
        fit.predict(league)
