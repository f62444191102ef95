"""No single reading moves a rating far, in the declared model or in the filter."""

import itertools

import numpy as np
import pandas as pd
import pymc as pm
import pytest

from sportsbayes.models import DynamicRatings
from sportsbayes.models.dynamic.noise import component_weights
from sportsbayes.models.dynamic.sampler.filtering import new_filter, usual_tempo
from sportsbayes.models.dynamic.sampler.learning import medians
from sportsbayes.models.dynamic.sampler.readings import _scale_mixture
from sportsbayes.models.dynamic.scale import rates
from sportsbayes.models.graph.evaluation import INTERPRETED
from support.dynamic import CHANCES, ODDS, drifting_league

NORMAL_NOISE = {"price_outliers": 0, "count_outliers": 0}
# Each is possible in itself, so that no reader sets it aside.
SLIPS = {
    "shots": (["home_shots", "home_on_target"], [55, 40]),
    "xg": (["home_xg"], [9.1]),
    "odds": (ODDS, [15, 7, 1.2]),
}


def largest_move(source, row, **options):
    """What a wild reading does to forecasts, beside having no such reading."""
    matches = drifting_league(12, 1, 20, evidence=(source,))
    slipped, (columns, values) = matches.copy(), SLIPS[source]
    slipped.loc[row, columns], matches.loc[row, columns] = values, np.nan
    pairs = pd.DataFrame(
        itertools.permutations(matches["home"].unique(), 2), columns=["home", "away"]
    )
    before, after = (
        DynamicRatings(**options).fit(table, seed=1).predict(pairs)[CHANCES]
        for table in (matches, slipped)
    )
    return (after - before).abs().max(axis=None)


@pytest.mark.parametrize("source", SLIPS)
@pytest.mark.parametrize("row", [2, 61, 119])
def test_one_wild_reading_moves_no_forecast_far(source, row):
    assert largest_move(source, row) < 0.02


@pytest.mark.parametrize("source", SLIPS)
def test_with_normal_noise_it_would(source):
    assert largest_move(source, 119, priors=NORMAL_NOISE) > 0.03


def test_an_update_has_the_declared_noises_density_and_posterior_mean():
    spec = DynamicRatings(priors={"strength_odds_loading": 1e-12, "strength_odds_noise": 0.04})
    model = spec.build(drifting_league(4, 1, 1, evidence=("odds",))[:1])
    errors, variance = np.linspace(-0.4, 0.4, 801), 0.05**2
    prior, innovations = np.exp(-(errors**2) / (2 * variance)), np.array([0.02, 0.2, -0.5])
    logp = pm.logp(model["strength_odds_reading"], (innovations[:, None] - errors)[..., None])
    (logp,) = model.replace_rvs_by_values([logp])
    at = model.compile_fn(logp, inputs=model.value_vars, mode=INTERPRETED, on_unused_input="ignore")
    joint = np.exp(at(model.initial_point(0)))[..., 0] * prior / prior.sum()
    declared = joint.sum(axis=1), joint @ errors / joint.sum(axis=1)

    def filtered(outliers):
        weights = component_weights(outliers)
        logps, totals = np.array(
            [_scale_mixture(v, variance, 0.04**2, weights) for v in innovations]
        ).T
        return np.exp(logps), variance / totals * innovations

    np.testing.assert_allclose(filtered(0.05), declared, rtol=1e-6)
    assert not np.allclose(filtered(0.2), declared, rtol=0.1)


def test_a_rout_between_unknown_teams_lands_near_the_posterior_mode():
    match = drifting_league(2, 1, 1).assign(home_score=21.0, away_score=0.0, neutral=True)
    priors = {"strength_spread": 1.0, "strength_form": 0, "shared": 0, "ties": 0}
    design = DynamicRatings(priors=priors).design(match).whole
    run = new_filter("strength", design, medians(design), usual_tempo(design)).advance()
    strengths = np.linspace(0, 12, 1201)
    home, away = rates(strengths, design.sport.tempo)
    mode = strengths[np.argmax(21 * np.log(home) - home - away - strengths**2 / 4)]
    assert 2 * abs(run.mean[0]) == pytest.approx(mode, abs=0.3)
