"""Every sampler takes up where it stopped, and a chain's process fails cleanly."""

import multiprocessing
import os
import signal
from contextlib import closing
from dataclasses import replace

import numpy as np
import pandas as pd
import pymc as pm
import pytest
from pymc.step_methods import BlockedStep

from sportsbayes.models import (
    CompositePoisson,
    PlayerRatings,
    Spec,
    simulate_matches,
    simulate_rounds,
)
from sportsbayes.models.sampling.options import Run
from sportsbayes.models.sampling.steps.runs import Sampler

TABLE = pd.DataFrame({"y": [0.3, 1.1, 0.4]})
LEAGUE = simulate_matches(teams=4, seed=1)
FIRST = Run(draws=20, tune=30, chains=3)


class Walk(BlockedStep):
    """A user's step, with its tuning in plain attributes, a closure and a generator."""

    def __init__(self, vars, model, blocked=True):
        self.vars, self.scale = vars, 1.0
        self.propose = lambda x: x + self.scale * self.rng.normal()

    def setup_chain(self, rng, tune, draws):
        super().setup_chain(rng, tune, draws)
        self.slack = (rng.exponential() for _ in range(10**9))

    def step(self, point):
        new = self.propose(point["x"])
        accepted = (point["x"] ** 2 - new**2) / 2 + next(self.slack) > 0
        self.scale *= np.exp(self.tune * (accepted - 0.4) / 3)
        return point | {"x": np.asarray(new if accepted else point["x"])}, [{}]


class Plain(Spec):
    def declare(self, design, sampler):
        with pm.Model() as model:
            pm.Deterministic("twice", 2 * (scale := pm.HalfNormal("scale")))
            pm.Normal("y", 0, scale, observed=design["y"])
        return model


class Walked(Spec):
    step = Walk

    def declare(self, design, sampler):
        with pm.Model() as model:
            pm.Normal("x")
        return model

    def steps(self, model, sampler="gibbs"):
        return [self.step(model.value_vars, model=model)]


class Evolved(Walked):
    step = pm.DEMetropolis


class Scaled(CompositePoisson):
    def rates(self, matches):
        return super().rates(matches) * pm.math.exp(pm.Normal("level", 0, 0.1))


CASES = {
    "nuts": (Plain(), TABLE, "nuts"),
    "a user's": (Walked(), TABLE, "nuts"),
    "a population": (Evolved(), TABLE, "nuts"),
    "ours and nuts": (Scaled(), LEAGUE, "gibbs"),
    "ours": (CompositePoisson(), LEAGUE, "gibbs"),
    "classic": (CompositePoisson(), LEAGUE, "classic"),
    "golfers": (PlayerRatings(), simulate_rounds(8, events=3, field=6, seed=1), "gibbs"),
}


def posteriors(spec, data, sampler, *runs):
    table = spec.read(data)
    spec = spec.suited_to(table)
    with spec._sampling(table, sampler, 1, spec.design(table)) as sample:
        return [
            sample(run)
            .idata.posterior.to_dataset()
            .drop_dims("node", errors="ignore")
            .copy(deep=True)
            for run in runs
        ]


@pytest.mark.parametrize("case", CASES)
def test_a_continued_run_is_the_longer_run_on_any_number_of_cores(case):
    first = replace(FIRST, cores=2)
    runs = first, replace(first, draws=40), replace(first, draws=30, thin=2)
    short, longer, thinned = posteriors(*CASES[case], *runs)
    (whole,) = posteriors(*CASES[case], replace(FIRST, draws=60))
    assert short.equals(whole.isel(draw=slice(20)))
    expected = [(longer, slice(40)), (thinned, slice(1, None, 2))]
    # A population's chains take turns by the draw, so thinning changes what each sees.
    for found, kept in expected[: 1 if case == "a population" else 2]:
        for name, values in whole.isel(draw=kept).data_vars.items():
            np.testing.assert_allclose(found[name], values, rtol=1e-6)
    assert not multiprocessing.active_children()


def test_chains_are_those_of_pm_sample():
    model = Plain().build(TABLE)
    with closing(Sampler(model, None, 1)) as sampler:
        ours = sampler.run(FIRST)
    how = {"model": model, "nuts_sampler": "pymc", "target_accept": 0.9, "quiet": True}
    theirs = pm.sample(20, tune=30, chains=3, cores=1, random_seed=1, **how)
    assert ours.posterior.to_dataset().equals(theirs.posterior.to_dataset())
    assert set(ours.sample_stats) == set(theirs.sample_stats)
    for name in ("lp", "diverging", "n_steps", "step_size"):
        assert ours.sample_stats[name].equals(theirs.sample_stats[name])


def test_a_fit_tunes_once_however_often_it_is_lengthened(monkeypatch):
    tuning, step = [], Walk.step
    monkeypatch.setattr(Walk, "step", lambda self, at: tuning.append(self.tune) or step(self, at))
    monkeypatch.setattr(Walked, "_default_run", lambda *_: Run(draws=200, tune=50))
    fit = Walked().fit(TABLE, seed=1)
    assert fit.converged and abs(fit.draws("x").std() - 1) < 0.1
    assert sum(tuning) == 4 * 50 and len(tuning) > 4 * 500


def _raise():
    raise ZeroDivisionError("my step")


@pytest.mark.skipif(not hasattr(os, "fork"), reason="only a fork has the patched step")
@pytest.mark.parametrize(
    ("mishap", "error", "message"),
    [
        (lambda: signal.raise_signal(signal.SIGKILL), ChildProcessError, "killed.*cores=1"),
        (_raise, ZeroDivisionError, "my step"),
    ],
    ids=["killed", "raised"],
)
def test_a_mishap_in_a_chains_process_ends_the_fit_at_once(mishap, error, message, monkeypatch):
    def step(self, point):
        last = multiprocessing.current_process()._identity[-1] % 2
        return mishap() if last else signal.pause()

    monkeypatch.setattr(multiprocessing, "get_start_method", lambda allow_none=False: "fork")
    monkeypatch.setattr(Walk, "step", step)
    with pytest.raises(error, match=message):
        Walked().fit(TABLE, seed=1, cores=2)
    assert not multiprocessing.active_children()
