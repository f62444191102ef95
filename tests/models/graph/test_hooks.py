"""Hooks as people write them: each gives the right prediction, or a plain refusal."""

import numpy as np
import pandas as pd
import pymc as pm
import pytensor.tensor as pt
import pytest
from scipy import stats

from sportsbayes.data_io import DataError, InputError
from sportsbayes.models import (
    SimplifiedPoisson,
    SpatialPutting,
    load,
    season_totals,
    simulate_putts,
)
from support.changed import Grainy, Windy, grainy_putts, windy_league

LEAGUE = windy_league().assign(
    surface=lambda table: np.resize(["grass", "turf", "ice"], len(table))
)
FIXTURES = LEAGUE.tail(4).iloc[::-1]
QUICK = {"seed": 1, "draws": 100, "tune": 50, "chains": 2}


def stock_rates(fit, fixtures):
    home, away = (fit.teams.get_indexer(fixtures[side]) for side in ("home", "away"))
    return fit.draws("offence")[:, home] + fit.draws("defence")[:, away]


def with_factor(factor):
    class Changed(SimplifiedPoisson):
        def rates(self, matches):
            return super().rates(matches) * pt.exp(factor(matches))[:, None]

    return Changed()


def test_categories_keep_their_codes_in_other_rows_and_a_new_one_is_refused():
    def by_surface(matches):
        codes, surfaces = pd.factorize(matches["surface"])
        return pm.Normal("surface", [0.5, -0.5, 0, 0][: len(surfaces)], 0.1)[codes]

    fit = with_factor(by_surface).fit(LEAGUE, **QUICK)
    codes = pd.Index(["grass", "turf", "ice"]).get_indexer(FIXTURES["surface"])
    expected = stock_rates(fit, FIXTURES) * np.exp(fit.draws("surface")[:, codes])
    np.testing.assert_allclose(fit.predict(FIXTURES)["home_mean"], expected.mean(axis=0), 1e-6)
    with pytest.raises(InputError, match="category"):
        fit.predict(FIXTURES.assign(surface="sand"))


def test_a_column_centred_inside_the_hook_is_not_centred_afresh_in_silence():
    fit = with_factor(lambda m: 0.3 * (m["wind"] - m["wind"].mean()).to_numpy()).fit(
        LEAGUE, **QUICK
    )
    with pytest.raises(InputError, match="depends on the rest of the table"):
        fit.predict(FIXTURES)


def test_a_hooks_missing_column_or_value_is_named():
    fit = Windy().fit(LEAGUE, **QUICK)
    with pytest.raises(DataError, match="column 'wind'"):
        fit.predict(FIXTURES[["home", "away"]])
    with pytest.raises(DataError, match=r"Row 2 .* rates gives no number"):
        fit.predict(FIXTURES.assign(wind=[1, np.nan, 1, 1]))
    putts = grainy_putts()
    with pytest.raises(DataError, match=r"Row 8 \(index 7, player Player 008"):
        Grainy().fit(putts.assign(grain=putts["grain"].mask(putts.index == 7)))


def test_a_table_changed_on_its_way_to_the_stock_hook_is_refused():
    class Neutral(SimplifiedPoisson):
        def rates(self, matches):
            return super().rates(matches.assign(neutral=True))

    with pytest.raises(InputError, match="as it was given"):
        Neutral().fit(LEAGUE)
    with pytest.raises(InputError, match="needs games"):
        Neutral().fit(season_totals(LEAGUE))


def with_likelihood(declare):
    class Changed(SimplifiedPoisson):
        def likelihood(self, name, rate, **kwargs):
            return declare(name, rate, **kwargs)

    return Changed(alpha=5.0, mu=0.7)


def poisson_logp(value, rate):
    return pm.logp(pm.Poisson.dist(rate), value)


@pytest.mark.parametrize(
    ("declare", "chance_of_none"),
    [
        (
            lambda name, rate, **kw: pm.ZeroInflatedPoisson(
                name, pt.tile([0.7, 0.9], rate.shape[0] // 2), rate, **kw
            ),
            lambda rate: 0.3 + 0.7 * np.exp(-rate),
        ),
        (
            lambda name, rate, **kw: pm.CustomDist(
                name, 2 * rate, logp=poisson_logp, dtype="int64", **kw
            ),
            lambda rate: np.exp(-2 * rate),
        ),
        (
            lambda name, rate, **kw: pm.Binomial(name, 12, rate / (12 + rate), **kw),
            lambda rate: stats.binom.pmf(0, 12, rate / (12 + rate)),
        ),
    ],
    ids=["zero-inflated by side", "logp alone", "bounded"],
)
def test_prices_are_exactly_the_likelihoods(declare, chance_of_none):
    fit, fixture = with_likelihood(declare).fit(LEAGUE, **QUICK), FIXTURES[:1]
    grid = fit.score_grid(fixture["home"].item(), fixture["away"].item())
    assert grid.loc[0].sum() == pytest.approx(chance_of_none(stock_rates(fit, fixture)).mean())


@pytest.mark.parametrize(
    "declare",
    [
        lambda name, rate, **kw: pm.Normal(name, rate, 1.2, **kw),
        lambda name, rate, **kw: pm.Poisson(
            name, rate * np.linspace(1, 2, len(kw["observed"])), **kw
        ),
    ],
    ids=["not counts", "by row"],
)
def test_a_likelihood_that_gives_no_prices_says_so_and_is_still_scored(declare):
    fit = with_likelihood(declare).fit(LEAGUE, **QUICK)
    with pytest.raises(InputError, match="no chances of each count"):
        fit.predict()
    theirs = pm.compute_log_likelihood(fit.idata, model=fit.model, extend_inferencedata=False)
    np.testing.assert_allclose(fit.log_likelihood()["score"], theirs["score"], 1e-6)


def test_strokes_gained_keep_a_hooks_own_player_effect_and_follow_its_level():
    class OwnPlayers(SpatialPutting):
        def log_rate(self, putts):
            hot = (putts["player"] <= "Player 010").to_numpy()
            return super().log_rate(putts) + 2.0 - 1.5 * hot

    putts = simulate_putts(players=20, rounds=1, holes=18, seed=2)
    fit = OwnPlayers.distance_only().fit(putts, **QUICK)
    gained = fit.strokes_gained("hole", adjust="none")
    expected, hot = (
        gained[["sg_distance", "sg_spatial"]].add(putts["strokes"], axis=0),
        putts["player"] <= "Player 010",
    )
    assert abs(expected["sg_distance"].mean() - putts["strokes"].mean()) < 0.05
    # The hook's effect is worth about 0.3 putts, none of which is expected of the player.
    premium = expected["sg_spatial"] - expected["sg_distance"]
    assert abs(premium[hot].mean() - premium[~hot].mean()) < 0.03


def test_loading_needs_the_class_as_it_was_and_imports_nothing(tmp_path, monkeypatch):
    def defined(factor):
        class Boosted(SimplifiedPoisson):
            def rates(self, matches):
                return super().rates(matches) * factor

        return Boosted

    path = tmp_path / "fit.nc"
    defined(1.5)().fit(LEAGUE, **QUICK).save(path)
    defined(2.0)
    with pytest.raises(DataError, match="Boosted now declares another model"):
        load(path)
    again = defined(1.5)
    assert type(load(path).spec) is again
    monkeypatch.setattr("sportsbayes.models.spec._defined", [])
    with pytest.raises(DataError, match="Define or import the class Boosted"):
        load(path)
