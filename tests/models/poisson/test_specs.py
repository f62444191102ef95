import subprocess
import sys

import numpy as np
import pytest

from sportsbayes.data_io import DataError
from sportsbayes.models import (
    CompositePoisson,
    LogNormal,
    SimplifiedPoisson,
    Spec,
    latest_season,
    season_totals,
    simulate_matches,
)
from sportsbayes.models.competitions.matches import scored_in_play
from support.leagues import results

LEAGUE = simulate_matches(teams=6)
TOTALS = season_totals(simulate_matches("ultimate", teams=8))


def test_a_spec_survives_json():
    spec = CompositePoisson(alpha=0.01, home_mu=LogNormal(0.2, 0.5), max_score=9, half_life=90)
    assert Spec.from_json(spec.to_json()) == spec


@pytest.mark.parametrize(
    "options", [{"alpha": 0}, {"max_score": 0}, {"half_life": -1}, {"home_mu": 1}, {"mu": np.nan}]
)
def test_bad_options_are_refused(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        SimplifiedPoisson(**options)


@pytest.mark.parametrize(
    ("spec", "data", "cause"),
    [
        (CompositePoisson(max_score=20), LEAGUE, "max_score"),
        (SimplifiedPoisson(half_life=90), LEAGUE, "half_life"),
        (SimplifiedPoisson(), TOTALS, "season totals"),
    ],
)
def test_the_classic_sampler_refuses_where_it_is_not_exact(spec, data, cause):
    with pytest.raises(ValueError, match=f"not exact with {cause}"):
        spec.fit(data, sampler="classic")


@pytest.mark.parametrize(
    ("spec", "data", "message"),
    [
        (CompositePoisson(), TOTALS, "use the simplified model"),
        (CompositePoisson(), results("A B", "B A"), "No match has a score"),
        (CompositePoisson(max_score=3), results("A B 1 0", "B A 0 4"), "B v A has a score of 4"),
        (CompositePoisson(half_life=9), results("A B 1 0", date=None), "needs a date"),
        (SimplifiedPoisson(), TOTALS.assign(division=list("AAAABBBC")), "no rival"),
    ],
)
def test_data_that_cannot_be_fitted_get_a_remedy(spec, data, message):
    with pytest.raises(DataError, match=message):
        spec.fit(data)


def test_totals_take_no_options_that_need_games():
    with pytest.raises(ValueError, match="need games"):
        SimplifiedPoisson(half_life=30).fit(TOTALS)


def test_the_priors_of_the_means_follow_the_away_scores():
    priors = CompositePoisson().design(results("A B 9 4", "B A 0 12")).hyperpriors
    assert (priors["mu"], priors["home_mu"]) == (LogNormal(4, 1), LogNormal(1, 1))


@pytest.mark.parametrize(
    ("spec", "data"),
    [
        (CompositePoisson(), simulate_matches()[:10]),
        (CompositePoisson(), results("A B 0 0")),
        (CompositePoisson(), results("A B 3 0", "B C 0 2", "C A 1 1", "D A", neutral=True)),
        (CompositePoisson(max_score=2), results("A B 2 2", "B A 2 2")),
        (CompositePoisson(), results("A B 998 1000", "B C 3 950", "C A 700 0")),
        (SimplifiedPoisson(alpha=0.01, mu=330), simulate_matches("ultimate", teams=12)),
        (SimplifiedPoisson(), season_totals(results("A B 20 17"))),
    ],
    ids=["one round", "no goals", "scoreless team", "on the bound", "huge", "Lai", "two totals"],
)
def test_default_fits_converge_on_awkward_data(spec, data):
    fit = spec.fit(data, seed=1)
    assert fit.converged
    assert np.isfinite(fit.ratings()[["strength", "lower", "upper"]]).all(axis=None)


def test_the_latest_season_is_the_last_with_a_result(caplog):
    table = results("A B 1 0", "A B 2 0", "A B", season=["2022", "2023", "2024"])
    assert latest_season(table)["home_score"].tolist() == [2]
    assert "Using 2023, the latest of 3 seasons" in caplog.text
    assert latest_season(TOTALS) is TOTALS


def test_whole_number_scores_lose_their_shoot_out_goal_in_a_copy():
    table = results("A B 3 2", status="shootout").astype({"home_score": int, "away_score": int})
    assert scored_in_play(table)["home_score"].tolist() == [2]
    assert table["home_score"].tolist() == [3]


def test_specs_and_simulators_do_not_import_pymc():
    code = (
        "import sys; from sportsbayes import models as m; m.Rules();"
        "m.CompositePoisson().read(m.latest_season(m.simulate_matches(teams=4)));"
        "sys.exit(bool({'pymc', 'numba', 'xarray'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
