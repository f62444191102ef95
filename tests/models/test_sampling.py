"""What `fit` and `steps` promise for every model, shown on the putting model."""

import multiprocessing
import os
import signal
import sys
from dataclasses import FrozenInstanceError

import numpy as np
import pymc as pm
import pytest

from sportsbayes.models import SpatialPutting
from sportsbayes.models.putting.sampler.gibbs import gibbs_steps
from sportsbayes.models.putting.sampler.sweeper import Sweeper
from sportsbayes.models.sampling import convergence, drawing
from sportsbayes.models.sampling.options import Run
from support.putting import few_putts

SPEC = SpatialPutting()


def same_draws(first, second):
    return first.idata.posterior.to_dataset().equals(second.idata.posterior.to_dataset())


@pytest.mark.parametrize("start_method", ["fork", "spawn"])
@pytest.mark.parametrize("sampler", ["gibbs", "classic"])
def test_a_seed_gives_the_same_draws_on_any_number_of_cores(sampler, start_method, monkeypatch):
    monkeypatch.setattr(multiprocessing, "get_start_method", lambda allow_none=False: start_method)
    how = {"seed": 1, "draws": 30, "tune": 20, "chains": 2, "sampler": sampler}
    fits = [SpatialPutting.yousefi().fit(few_putts(), cores=cores, **how) for cores in (1, 2)]
    assert same_draws(*fits)


def test_a_seed_is_drawn_and_recorded():
    first, other = (SPEC.fit(few_putts(), draws=10) for _ in range(2))
    assert same_draws(first, SPEC.fit(few_putts(), draws=10, seed=first.seed))
    assert not same_draws(first, other)


def test_nothing_changes_the_spec_or_the_data():
    data = few_putts()
    SPEC.fit(data, seed=1, draws=10)
    assert data.equals(few_putts())
    with pytest.raises(FrozenInstanceError):
        SPEC.pooled = False


@pytest.mark.parametrize("draws", [120, 50], ids=["short", "far too short"])
def test_a_short_run_is_continued_until_it_converges(draws, monkeypatch):
    tuned, adapt = [], Sweeper.adapt

    def counted(sweeper, states, rates):
        tuned.append(len(states))
        adapt(sweeper, states, rates)

    monkeypatch.setattr(Sweeper, "adapt", counted)
    monkeypatch.setattr(SpatialPutting, "_default_run", lambda *_: Run(draws=draws, tune=50))
    fit = SPEC.fit(few_putts(), seed=1)
    ours = fit.idata.posterior["nu"].values
    assert fit.converged or draws < 100
    assert draws < ours.shape[1] <= 2 * draws
    assert sum(tuned) == 4 * 50
    assert same_draws(fit, SPEC.fit(few_putts(), seed=1, cores=2))
    first = SPEC.fit(few_putts(), seed=1, draws=draws, tune=50).idata.posterior["nu"].values
    assert np.isin(ours[:, 0], first).all()
    assert (ours > 0).all() and len(np.unique(ours)) > 0.8 * ours.size


def test_a_run_that_may_not_grow_is_thinned_instead(monkeypatch):
    monkeypatch.setattr(SpatialPutting, "_default_run", lambda *_: Run(draws=200, tune=20))
    monkeypatch.setattr(drawing, "MAX_NUMBERS", 4 * 210 * 55)
    fit = SPEC.fit(few_putts(), seed=1)
    assert fit.converged and fit.idata.posterior.sizes["draw"] <= 200
    with pytest.raises(ValueError, match="fewer draws"):
        SPEC.fit(few_putts(), seed=1, draws=400)


def test_the_cap_is_reported(monkeypatch, caplog):
    monkeypatch.setattr(convergence, "MAX_EFFORT", 2)
    monkeypatch.setattr(SpatialPutting, "_default_run", lambda *_: Run(draws=30, tune=20))
    assert not SPEC.fit(few_putts(), seed=1).converged
    assert "not converged" in caplog.text


def test_a_parameter_that_never_moves_has_not_converged():
    fit = SPEC.fit(few_putts(), seed=1, draws=500)
    fit.idata.posterior["nu"].values[:] = 7
    assert not fit.converged


@pytest.mark.parametrize("cores", [1, 2])
def test_ctrl_c_gives_no_fit(cores, monkeypatch):
    advance, parent = Sweeper.advance, os.getpid()

    def interrupted(sweeper, flat, draws, thin):
        if draws > 10:  # Tuning is over.
            os.kill(parent, signal.SIGINT)
        return advance(sweeper, flat, draws, thin)

    monkeypatch.setattr(Sweeper, "advance", interrupted)
    with pytest.raises(KeyboardInterrupt):
        SPEC.fit(few_putts(), seed=1, cores=cores, chains=cores, draws=500)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks its workers")
@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
def test_ctrl_c_is_not_lost_in_a_fork():
    presses = [signal.SIGINT]
    os.register_at_fork(after_in_parent=lambda: presses and signal.raise_signal(presses.pop()))
    with pytest.raises(KeyboardInterrupt):
        SpatialPutting.yousefi().fit(few_putts(), seed=1, cores=2, chains=2, sampler="classic")


@pytest.mark.parametrize(
    "how", [{"draws": 0}, {"chains": 0}, {"seed": -1}, {"cores": 1.5}, {"sampler": "slice"}]
)
def test_bad_arguments_are_named(how):
    with pytest.raises(ValueError, match=next(iter(how))):
        SPEC.fit(few_putts(), **how)


def test_steps_run_under_plain_pm_sample():
    model = SPEC.build(few_putts())
    idata = pm.sample(
        500,
        tune=50,
        step=gibbs_steps(model, fused=True),
        model=model,
        chains=2,
        cores=1,
        random_seed=1,
        quiet=True,
    )
    ours = SPEC.fit(few_putts(), seed=1, draws=500, tune=50, chains=2).idata.posterior
    assert set(idata.posterior.data_vars) == set(ours.data_vars)
    for name in ("sigma", "curve", "field"):
        np.testing.assert_allclose(idata.posterior[name], ours[name], atol=1e-9)


def test_a_step_notices_when_something_else_moves_the_point():
    model = SPEC.build(few_putts())
    (step,) = gibbs_steps(model, fused=True)
    step.setup_chain(np.random.default_rng(1), tune=0, draws=100)
    point, _ = step.step(model.initial_point() | {"field": np.full(12, 0.01)})
    step.sweeper.tuning.steps[:] = 1e-6
    moved, _ = step.step(point | {"nu_log__": np.array(5.0)})
    assert moved["nu_log__"] == pytest.approx(5, abs=0.01)


def with_a_potential(model):
    with model:
        pm.Potential("pull", -model["sigma"])
    return model


def test_steps_refuse_a_model_changed_after_they_were_made():
    model = SPEC.build(few_putts())
    steps = SPEC.steps(model)
    with pytest.raises(ValueError, match="changed"):
        pm.sample(10, step=steps, model=with_a_potential(model), cores=1, quiet=True)
