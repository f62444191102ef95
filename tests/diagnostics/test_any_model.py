"""Checks, comparison and reports of models that belong to no family.

The posteriors are conjugate and drawn exactly, so nothing here waits for a sampler.
"""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pymc as pm
import pytest
import xarray as xr
from scipy.stats import norm

from sportsbayes.data_io import DataError
from sportsbayes.diagnostics import compare, diagnose
from sportsbayes.models import Fit, Spec

SHAPE = (4, 250)
RNG = np.random.default_rng(1)
PAIRS = RNG.normal(3, 1, (60, 2))


@dataclass(frozen=True)
class Declared(Spec):
    """A mean with a wide prior, and whatever `observe(mean)` declares."""

    observe: object = field(repr=False)
    flat: bool = False

    def declare(self, design, sampler):
        with pm.Model() as model:
            self.observe(pm.Flat("mean") if self.flat else pm.Normal("mean", 0, 100))
        return model


def fitted(observe, values=PAIRS, sd=1.0, flat=False):
    spec, table = Declared(observe, flat), pd.DataFrame({"y": values.ravel()})
    means = np.random.default_rng(0).normal(values.mean(), sd / np.sqrt(values.size), SHAPE)
    coords = {"chain": range(SHAPE[0]), "draw": range(SHAPE[1])}
    model = spec.build(table)
    observed = {
        rv.name: xr.DataArray(data, dims=[f"{rv.name}_dim_{at}" for at in range(data.ndim)])
        for rv in model.observed_RVs
        for data in [model.rvs_to_values[rv].data]
    }
    groups = {
        "posterior": xr.Dataset({"mean": (list(coords), means)}, coords),
    } | ({"observed_data": xr.Dataset(observed)} if observed else {})
    idata = xr.DataTree.from_dict(groups)
    idata.attrs.update(sampler="nuts", seed="1")
    return Fit(spec, table, idata)


def normal(values=PAIRS, sd=1.0, **options):
    return fitted(lambda mean: pm.Normal("y", mean, sd, observed=values), values, sd, **options)


def test_a_sound_model_passes_and_gets_a_report(read):
    fit = normal()
    assert {check.verdict for check in diagnose(fit).checks.values()} == {"pass"}
    text = read(fit)
    assert f"mean is {fit.draws('mean').mean():.2f}" in text
    assert all(
        part in text for part in ("Observed against replicated", "Trace plots", "Rank plots")
    )
    assert "left out" not in text


@pytest.mark.parametrize(
    ("values", "misfit"),
    [(RNG.normal(3, 2, 200), "the sd of y"), (RNG.exponential(1, 1000), "y above")],
)
def test_a_wrong_likelihood_fails(values, misfit):
    check = diagnose(normal(values)).checks["predictive"]
    assert check.verdict == "fail"
    assert misfit in check.sentence


def test_what_cannot_be_drawn_is_said_not_to_be_checked(read):
    def observe(mean):
        pm.CustomDist("y", mean, logp=lambda y, mean: -((y - mean) ** 2) / 2, observed=PAIRS)

    text = read(fitted(observe, flat=True))
    assert "Not checked. This model has a prior that cannot be drawn from." in text
    assert "Observed against replicated: left out. This model's likelihood has no way" in text


def test_a_model_with_no_observed_variable_is_diagnosed_but_not_compared():
    fit = fitted(lambda mean: pm.Potential("y", -((PAIRS - mean) ** 2).sum() / 2))
    assert "no observed variable" in diagnose(fit).checks["predictive"].sentence
    assert "ignore the model's Potentials" in diagnose(fit).checks["prior"].sentence
    with pytest.raises(ValueError, match="observes nothing"):
        compare({"one": fit, "other": normal()})


def test_scores_are_paired_however_the_observations_are_laid_out():
    def apart(mean):
        pm.Normal("first", mean, 2.0, observed=PAIRS[:, 0])
        pm.Normal("second", mean, 2.0, observed=PAIRS[:, 1])

    table = compare({"narrow": normal(), "wide": fitted(apart, sd=2.0)})
    size = PAIRS.size
    others = (PAIRS.sum() - PAIRS) / (size - 1)
    narrow, wide = (norm.logpdf(PAIRS, others, sd * np.sqrt(size / (size - 1))) for sd in (1, 2))
    assert table.loc["wide", "elpd_diff"] == pytest.approx((wide - narrow).sum(), abs=0.2)
    assert table.loc["wide", "dse"] == pytest.approx(
        np.sqrt(size) * np.std(wide - narrow), rel=0.02
    )


def test_a_multivariate_likelihood_is_compared_only_with_its_like():
    def joint(rho):
        cov = np.array([[1, rho], [rho, 1]])
        return fitted(lambda mean: pm.MvNormal("y", mean * np.ones(2), cov, observed=PAIRS))

    assert compare({"tied": joint(0.9), "free": joint(0.0)}).index[0] == "free"
    with pytest.raises(DataError, match="60 and 120 observations"):
        compare({"joint": joint(0.0), "each": normal()})


def test_a_new_model_of_the_same_scores_is_compared_with_a_stock_one(simplified):
    scores = simplified.played[["home_score", "away_score"]].to_numpy(int).T
    one_rate = fitted(lambda mean: pm.Poisson("y", mean, observed=scores), scores)
    table = compare({"stock": simplified, "one rate": one_rate})
    assert table["dse"].max() < table["se"].min()
    with pytest.raises(DataError, match="different data"):
        compare({"stock": simplified, "other": normal()})
