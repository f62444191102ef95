"""What only a large fit does, shown on a small one by lowering the thresholds."""

import numpy as np
import pandas as pd
import pymc as pm
import pytest

from sportsbayes.data_io import DataError
from sportsbayes.diagnostics import compare, direction_effect, write_report
from sportsbayes.models import SpatialPutting, load, simulate_putts
from sportsbayes.models.putting import limits
from sportsbayes.models.putting.sampler import chains, guide, problem
from sportsbayes.models.putting.sampler.gibbs import gibbs_steps
from sportsbayes.models.sampling.options import Run
from support.putting import EVERY_OPTION, OPTIONS, SETTINGS, few_putts

SPEC = SpatialPutting()
HOW = {"seed": 1, "draws": 300, "cores": 1}


@pytest.fixture(scope="module")
def putts():
    return simulate_putts(players=30, rounds=2, holes=6, sigma=0.6, seed=1)


@pytest.fixture(scope="module")
def whole(putts):
    return SPEC.fit(putts, **HOW)


@pytest.fixture(scope="module")
def thinned(putts):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(chains, "MAX_PUTTS_WITH_EVERY_DRAW", 100)
        return SPEC.fit(putts, **HOW)


@pytest.mark.parametrize("spec", [*SETTINGS.values(), *OPTIONS.values(), EVERY_OPTION])
def test_a_stock_fit_is_what_pymc_gives_with_the_same_step(spec):
    model = spec.build(few_putts())
    how = {"draws": 8, "tune": 20, "chains": 2}
    step = gibbs_steps(model, fused=True)
    theirs = pm.sample(**how, step=step, model=model, cores=1, random_seed=1, quiet=True)
    ours = spec.fit(few_putts(), seed=1, **how).idata
    for group in ("posterior", "observed_data"):
        assert set(ours[group].variables) == set(theirs[group].variables)
        for name, variable in theirs[group].variables.items():
            assert ours[group][name].dims == variable.dims
            assert ours[group][name].values.ravel().tolist() == pytest.approx(
                variable.values.ravel().tolist(), abs=1e-6
            )


def test_the_draws_do_not_depend_on_which_nodes_are_ready(putts, monkeypatch):
    monkeypatch.setattr(guide, "_INFORMATIVE_BALLS", 100)
    how = {"seed": 1, "draws": 40, "tune": 30}
    on_demand = [SPEC.fit(putts, cores=cores, **how) for cores in (1, 2)]
    monkeypatch.setattr(problem, "first_guide", lambda _: np.zeros(4))
    all_ready = SPEC.fit(putts, cores=1, **how).idata["posterior"]
    assert all(fit.idata["posterior"].equals(all_ready) for fit in on_demand)


def test_thinning_keeps_some_whole_draws_and_changes_no_other(whole, thinned):
    every = whole.idata["posterior"].to_dataset()
    assert thinned.idata["posterior"].to_dataset().equals(every.drop_vars(["field", "ball"]))
    kept = thinned.idata["thinned_posterior"].to_dataset()
    assert kept.equals(every.isel(draw=slice(5, None, 6)).assign_coords(draw=range(50)))
    with pytest.raises(ValueError, match="thinned_posterior"):
        thinned.draws("field")


def test_thinned_draws_cover_the_whole_of_a_continued_run(putts, monkeypatch):
    monkeypatch.setattr(chains, "MAX_PUTTS_WITH_EVERY_DRAW", 100)
    sampler = chains.StockSampler(SPEC, SPEC.design(putts), seed=1)
    for draws in (100, 150, 200):
        idata = sampler.run(Run(draws, tune=20))
    is_kept = np.isin(idata["posterior"]["sigma_hole"], idata["thinned_posterior"]["sigma_hole"])
    by_quarter = is_kept.reshape(4, 4, 50).sum(axis=(0, 2))
    assert (by_quarter > 30).all() and (by_quarter < 70).all()


def test_a_thinned_fit_answers_as_a_whole_one_does(whole, thinned, tmp_path):
    thinned.save(tmp_path / "fit.nc")
    thinned = load(tmp_path / "fit.nc")
    spots = whole.data[:40].assign(x=6.0, distance=np.nan)

    def gap(ask, column):
        return abs(ask(whole)[column].to_numpy() - ask(thinned)[column].to_numpy()).max()

    assert gap(lambda fit: fit.strokes_gained("hole"), "sg_spatial") < 0.03
    assert gap(lambda fit: fit.predict(spots), "expected_putts") < 0.03
    assert gap(lambda fit: fit.skill().sort_values("player"), "skill") < 0.005
    assert gap(lambda fit: fit.where_to_leave(), "saves") < 0.02
    assert gap(lambda fit: fit.calibration(), "predicted") < 0.01
    pd.testing.assert_frame_equal(whole.curve([5, 20]), thinned.curve([5, 20]))
    assert abs(compare({"whole": whole, "thinned": thinned})["elpd_diff"]).max() < 1.5
    assert direction_effect(thinned).size == pytest.approx(direction_effect(whole).size, 0.1)
    assert write_report(thinned, tmp_path / "report.html").converged == whole.converged
    assert "thinned_posterior" not in (tmp_path / "report.html").read_text()


class Changed(SpatialPutting):
    def log_rate(self, putts):
        return super().log_rate(putts) + 0.1


@pytest.mark.parametrize(
    ("limit", "spec", "sampler", "words"),
    [
        ("MAX_PUTTS_WITH_A_FIELD", SPEC, "gibbs", "this model takes up to 300"),
        ("MAX_PUTTS_WITH_EVERY_DRAW", SPEC, "nuts", "another sampler, takes up to 300"),
        ("MAX_PUTTS_WITH_EVERY_DRAW", Changed(), "gibbs", "a changed model"),
        ("MAX_PAIRS", SPEC, "gibbs", "about 30 putts to a green, one fit takes up to 10 "),
    ],
)
def test_too_many_putts_are_refused(limit, spec, sampler, words, putts, monkeypatch):
    monkeypatch.setattr(limits, limit, 300)
    monkeypatch.setattr(limits, "MAX_PUTTS_ON_A_GREEN", 100)
    with pytest.raises(DataError, match=words):
        spec.fit(putts, sampler=sampler)
