"""ArviZ's own functions work on every model, fresh and loaded."""

from dataclasses import replace

import arviz as az
import matplotlib.pyplot as plt
import numpy as np
import pytest

from sportsbayes.models import load


def test_power_scaling_tells_the_hyperpriors_that_matter(composite):
    idata = (
        replace(composite, idata=composite.idata.copy()).add_log_likelihood().add_log_prior().idata
    )
    found = az.psense_summary(idata, var_names=["mu", "home_alpha"])["prior"]
    assert found["mu"] < 0.05 < found["home_alpha"]


@pytest.mark.filterwarnings("ignore:Estimated shape parameter")
@pytest.mark.parametrize("loaded", [False, True], ids=["fresh", "loaded"])
@pytest.mark.parametrize(
    ("name", "variable"),
    [
        ("putting", "nu"),
        ("composite", "home_mu"),
        ("simplified", "mu"),
        ("totals", "mu"),
        ("dynamic", "strength_drift"),
    ],
)
def test_summary_loo_and_plots(name, variable, loaded, request, tmp_path):
    shared = request.getfixturevalue(name)
    shared.save(tmp_path / "fit.nc")
    fit = load(tmp_path / "fit.nc") if loaded else replace(shared, idata=shared.idata.copy())
    idata = fit.add_log_likelihood().add_posterior_predictive().add_prior_predictive(50).idata
    assert az.summary(idata, var_names=variable).index.tolist() == [variable]
    assert np.isfinite(az.loo(idata).elpd)
    plots = [
        az.plot_trace_dist(idata, var_names=variable, backend="matplotlib"),
        az.plot_ppc_rootogram(idata, backend="matplotlib"),
        az.plot_loo_pit(idata, backend="matplotlib"),
    ]
    for plot in plots:
        plot.savefig(tmp_path / "plot.png")
        assert (tmp_path / "plot.png").stat().st_size > 5000
    plt.close("all")
