"""The score grid, the sampler of scores and the log likelihood describe one distribution."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from sportsbayes.models.competitions.markets import OUTLOOK, outlook
from sportsbayes.models.dynamic.scale import rates
from sportsbayes.models.dynamic.terms.score_kernels import draw_scores, score_grids
from sportsbayes.models.dynamic.terms.scores import ScoreLaw, log_probability
from sportsbayes.models.goals.prices import RESULT
from support.dynamic import ODDS

LOW, MANY_TIES = ScoreLaw(ties=-0.4, low_scores=0.2, shared=0.3), ScoreLaw(0.5, -0.1)
HIGH = ScoreLaw(ties=-2.0, strength_noise=0.5, tempo_noise=0.8)
GRIDIRON = HIGH._replace(strength_noise=1.0, straightness=0.5, centre=4.7, narrow=3, close_wins=0.2)
COMMON_MARGINS = GRIDIRON._replace(margins=(-0.4, -0.5, 1.0, 0.0, -0.4, 0.1, 0.7, -0.2))
SPORTS = pytest.mark.parametrize(
    ("law", "tempo"), [(LOW, 2.3), (MANY_TIES, 2.3), (HIGH, 9.0), (COMMON_MARGINS, 9.0)]
)


def score_grid(moments, law):
    return next(score_grids(moments[None], law[None]))


def test_close_games_steepen_the_win_chance_and_barely_move_the_margin():
    moments = np.array([0.5, 0, 9.4, 0])
    plain, leaning = (
        outlook(score_grid(moments, GRIDIRON._replace(ties=-9.0, close_wins=lean).rows(1)[0]))
        for lean in (0.0, 0.2)
    )
    plain, leaning = (pd.Series(each, OUTLOOK) for each in (plain, leaning))
    assert stats.norm.ppf(leaning["p_home"]) / stats.norm.ppf(plain["p_home"]) == pytest.approx(
        1.2, abs=0.04
    )
    margins = [each["home_mean"] - each["away_mean"] for each in (plain, leaning)]
    # The 4% of games that would have tied are shared among the rest.
    assert margins[0] == pytest.approx(0.5 * 9.4 / 0.96, rel=0.01)
    assert 0 < margins[1] / margins[0] - 1 < 0.2 / 3


def test_without_dependence_the_scores_are_two_poissons():
    grid = score_grid(np.array([0.4, 0, 2.3, 0]), ScoreLaw().rows(1)[0])
    home, away = (stats.poisson.pmf(range(len(grid)), rate) for rate in rates(0.4, 2.3))
    np.testing.assert_allclose(grid, np.outer(home, away), atol=1e-7)


@SPORTS
@pytest.mark.parametrize("factors", [(1, 1), (1.3, 0.8)])
def test_drawn_scores_follow_the_grid(law, tempo, factors):
    laws = law.rows(1, factors)
    rng, size = np.random.default_rng(0), 200_000
    grid = score_grid(np.array([0.3, 0.1**2, tempo, 0.2**2]), laws[0])
    scores = draw_scores(rng.normal(0.3, 0.1, size), rng.normal(tempo, 0.2, size), laws, rng)
    shares = np.histogram2d(*scores.T, bins=np.arange(len(grid) + 1))[0] / size
    np.testing.assert_allclose(shares, grid, atol=0.003)
    np.testing.assert_allclose(outlook(shares), outlook(grid), atol=0.004, rtol=0.004)


@SPORTS
def test_the_log_likelihood_follows_the_grid(law, tempo):
    grid = score_grid(np.array([0.3, 0, tempo, 0]), law.rows(1)[0])
    scores = np.indices(grid.shape).reshape(2, -1).T
    parts = log_probability(
        scores, *np.full((len(scores), 2), [0.3, tempo]).T, law, not law.strength_noise
    )
    chances = np.exp(parts.sum(axis=1))
    np.testing.assert_allclose(chances, grid.ravel(), rtol=0.005, atol=1e-9)


@settings(derandomize=True, deadline=None)
@given(
    st.floats(-6, 6),
    st.floats(0, 1),
    st.floats(0, 20),
    st.floats(0, 1),
    st.sampled_from([LOW, HIGH, COMMON_MARGINS]),
)
def test_any_match_has_a_proper_grid_that_swaps_with_its_sides(gap, unsure, tempo, vague, law):
    law = law.rows(1)[0]
    moments = np.array([[gap, unsure, tempo, vague], [-gap, unsure, tempo, vague]])
    grid, swapped = (score_grid(row, law) for row in moments)
    assert grid.min() >= 0 and grid.sum() == pytest.approx(1)
    np.testing.assert_allclose(grid, swapped.T, atol=1e-12)


def test_odds_lose_their_margin_mostly_from_the_long_shot():
    prices = [[2, 4, 4], [1.2, 6, 13], [1.9, np.nan, 1.9], [2.5, np.nan, 3], [np.nan, 3, 3]]
    fair, lopsided, two_way, *partial = RESULT.implied(pd.DataFrame(prices, columns=ODDS))
    np.testing.assert_allclose(fair, [0.5, 0.25, 0.25])
    assert lopsided.sum() == pytest.approx(1) and lopsided[2] * 13 < lopsided[0] * 1.2 < 1
    np.testing.assert_allclose(two_way, [0.5, 0, 0.5], atol=1e-12)
    assert np.isnan(partial).all()
