from dataclasses import replace

import arviz as az
import numpy as np
import pytest

from sportsbayes.data_io import read_matches
from sportsbayes.diagnostics import diagnose, family_of, summary
from sportsbayes.diagnostics.posterior import key_parameters
from sportsbayes.models import (
    CompositePoisson,
    SimplifiedPoisson,
    SpatialPutting,
    simulate_matches,
    simulate_putts,
)

QUICK = {"seed": 1, "draws": 200, "chains": 2, "cores": 1}


def predictive_check(fit):
    return family_of(fit).predictive_check()


def with_group(fit, group, **variables):
    idata = fit.idata.copy()
    idata[group] = idata[group].to_dataset().assign(variables)
    return replace(fit, idata=idata)


@pytest.mark.parametrize("name", ["putting", "composite", "simplified", "totals", "dynamic"])
def test_a_sound_fit_fails_no_check(name, request):
    fit = request.getfixturevalue(name)
    found = diagnose(fit)
    assert found.converged
    assert (found.max_rhat, found.min_ess) == (fit.max_rhat, fit.min_ess)
    assert found.failed == []
    assert set(found.checks) >= {"r_hat", "ess", "mcse", "prior", "predictive"}
    assert ("acceptance" in found.checks) == (name != "dynamic")
    assert found.advice in str(found)
    assert "<script>" not in found._repr_html_()


def test_the_summary_is_arviz_s(simplified):
    theirs = az.summary(simplified.idata, var_names=simplified.reported, round_to="none")
    ours = summary(simplified)
    assert list(ours.columns) == list(theirs.columns)
    assert list(ours.index) == list(theirs.index)
    np.testing.assert_allclose(ours, theirs)
    assert summary(simplified, ["mu"]).equals(ours.loc[["mu"]])


def test_a_stray_chain_is_named_shown_and_given_a_remedy(composite):
    offence = composite.idata.posterior["offence"].copy()
    offence[0, :, 3] += 1
    fit = with_group(composite, "posterior", offence=offence)
    found, stray = diagnose(fit), f"offence[{fit.teams[3]}]"
    assert not found.converged
    assert [check.name for check in found.failed] == ["r_hat", "ess", "mcse"]
    assert stray in found.checks["r_hat"].sentence
    assert all("Refit with" in check.sentence for check in found.failed)
    assert stray in key_parameters(fit)


def test_the_classic_sampler_is_said_to_mix_badly_on_a_full_green():
    green = simulate_putts(players=60, rounds=1, holes=1, seed=1)
    found = diagnose(SpatialPutting.yousefi().fit(green, sampler="classic", tune=100, **QUICK))
    assert not found.converged
    assert "mixes badly" in found.advice
    assert "sampler='gibbs'" in found.advice
    assert set(found.checks["acceptance"].table.index) == {"lambda", "beta", "sigma", "delta"}


def test_divergences_fail_a_fit_whose_chains_agree(composite):
    diverging = composite.idata.posterior["mu"] < 0
    diverging[1, :7] = True
    fit = with_group(
        composite, "sample_stats", diverging=diverging, acceptance_rate=0.9 * ~diverging
    )
    found = diagnose(fit)
    assert [check.name for check in found.failed] == ["divergences"]
    assert "diverged in 7 of 4,000" in found.advice


def test_only_what_the_data_hardly_inform_is_flagged(composite):
    check = diagnose(composite).checks["prior"]
    flagged = set(check.table.index[check.table["hardly_informed"]])
    assert check.verdict == "note"
    assert flagged >= {"home_offence", "home_defence"}
    assert not flagged & {"offence", "defence", "mu"}


def test_the_thesis_s_poisson_misfits_tour_like_putts():
    fit = SpatialPutting.yousefi().fit(simulate_putts(40, 1, 9, seed=1), **QUICK)
    check = predictive_check(fit)
    assert check.verdict == "fail"
    assert "Use the default model" in check.sentence


def test_freak_scores_are_flagged():
    matches = simulate_matches(seed=2)
    matches.loc[::16, "home_score"] += 9
    check = predictive_check(CompositePoisson().fit(matches, **QUICK))
    assert check.verdict == "fail"
    assert check.table.loc["the sd of totals", "misfit"]


def test_a_sport_without_draws_is_noted():
    check = predictive_check(CompositePoisson().fit(simulate_matches("ultimate", seed=1), **QUICK))
    assert "draws (0 seen" in check.sentence


def test_a_missing_home_advantage_is_flagged():
    matches = simulate_matches(seed=2)
    matches["home_score"] += 1
    check = predictive_check(SimplifiedPoisson().fit(matches, **QUICK))
    assert check.table.loc["the mean margin", "misfit"]
    assert "CompositePoisson" in check.sentence


def test_the_international_results_are_flagged(real_data):
    fit = CompositePoisson().fit(real_data / "matches/layouts/international_results.csv", **QUICK)
    check = predictive_check(fit)
    high = check.table.loc["scores of 10 or more"]
    assert check.verdict == "fail"
    assert high["misfit"]
    assert (high["observed"], high["expected"]) == (47, pytest.approx(10, abs=3))


def test_ordinary_seasons_raise_no_alarm(real_data):
    paths = sorted((real_data / "matches/football-data").glob("[DE][01]_????.csv"))
    checks = [predictive_check(CompositePoisson().fit(read_matches(p), **QUICK)) for p in paths]
    assert len(checks) >= 50
    assert [check for check in checks if check.verdict == "fail"] == []
