"""The factored filter, which large pools get, against the one with the whole covariance."""

import numpy as np
import pandas as pd
import pytest

from sportsbayes.diagnostics import diagnose
from sportsbayes.models import DynamicRatings, load
from sportsbayes.models.dynamic.sampler import factored, learning, selection
from sportsbayes.workflows import backtest
from support.dynamic import CHANCES, SCORES

TEAMS = 60


@pytest.fixture(scope="module")
def conferences():
    """Six of very different standards, which meet each other only in the last three rounds."""
    rng, conference = np.random.default_rng(0), np.arange(TEAMS) // 10
    power = rng.normal(0, 0.15, TEAMS) + np.linspace(-0.4, 0.4, 6)[conference]
    rounds = [np.argsort(rng.random(TEAMS) + conference * (week < 21)) for week in range(24)]
    teams = np.reshape(rounds, (-1, 2))
    table = pd.DataFrame(np.char.add("Team ", teams.astype(str)), columns=["home", "away"])
    table[SCORES] = rng.poisson(1.4 * np.exp(power[teams] - power[teams[:, ::-1]]))
    weeks = pd.to_timedelta(table.index // (TEAMS // 2) * 7, "D")
    return table.assign(date=pd.Timestamp("2001-08-04") + weeks)


@pytest.fixture(scope="module")
def dense(conferences):
    return DynamicRatings().fit(conferences, seed=1)


@pytest.fixture
def as_if_large(monkeypatch):
    monkeypatch.setattr(selection, "_MOST_DENSE_TEAMS", 0)


def gaps(ours, theirs):
    """The largest gap in strength, in standard deviations, and in the widths of its intervals."""
    widths = [table["upper"] - table["lower"] for table in (ours, theirs)]
    means = (ours["strength"] - theirs["strength"]) / (widths[1] / 3.2)
    return means.abs().max(), (widths[0] / widths[1] - 1).abs().max()


def test_ratings_history_and_forecasts_agree(conferences, dense, as_if_large, tmp_path):
    DynamicRatings().fit(conferences, seed=1).save(tmp_path / "fit.nc")
    fit = load(tmp_path / "fit.nc")
    assert fit.design.members[0].sport.factored and fit.converged
    assert diagnose(fit).checks["filter"].verdict == "note"
    for tables in (
        [each.ratings().set_index("team") for each in (fit, dense)],
        [each.history() for each in (fit, dense)],
    ):
        means, widths = gaps(*tables)
        assert means < 0.4 and widths < 0.2
    fixtures = conferences[-90:][["home", "away"]]
    chances = (fit.predict(fixtures)[CHANCES] - dense.predict(fixtures)[CHANCES]).abs()
    assert chances.mean(axis=None) < 0.01 and chances.max(axis=None) < 0.04


def test_a_search_that_starts_with_it_ends_at_the_same_settings(conferences, dense, monkeypatch):
    monkeypatch.setattr(learning, "_MOST_DENSE_TEAMS", 0)
    fit = DynamicRatings().fit(conferences, seed=1)
    for name in fit.design.priors:
        assert abs(fit.settings[name] - dense.settings[name]) < 0.5 * dense.draws(name).std()


def test_without_its_conjugate_gradients_they_do_not(conferences, dense, as_if_large, monkeypatch):
    monkeypatch.setattr(factored.FactoredFilter, "state_mean", lambda run: run.mean)
    fit = DynamicRatings().fit(conferences, seed=1)
    assert gaps(*(each.ratings().set_index("team") for each in (fit, dense)))[0] > 0.4


def test_its_backtest_sees_nothing_later(conferences, as_if_large, monkeypatch):
    monkeypatch.setattr(learning, "_MOST_DENSE_TEAMS", 0)
    start, end = conferences["date"].iloc[[600, 660]]
    whole, shorter = (
        backtest(DynamicRatings(), table, start)
        for table in (conferences, conferences[conferences["date"] <= end])
    )
    np.testing.assert_allclose(whole[CHANCES][: len(shorter)], shorter[CHANCES], atol=1e-9)
