"""Other priors, fixed settings and subclasses."""

from types import SimpleNamespace

import arviz as az
import numpy as np
import pymc as pm
import pytest
from scipy import stats

from sportsbayes.data_io.errors import InputError
from sportsbayes.models import DynamicRatings, LogNormal, Normal, Prior, Spec
from sportsbayes.models.dynamic.sampler import learning
from sportsbayes.models.dynamic.sampler.quantiles import quantile
from sportsbayes.models.graph.evaluation import INTERPRETED
from sportsbayes.models.sampling.steps import runs
from sportsbayes.workflows import backtest
from support.dynamic import drifting_league

LEAGUE = drifting_league(4, 1, 6)


@pytest.mark.parametrize(
    ("prior", "positive", "exact"),
    [
        (Prior("Gamma", alpha=4, beta=20), True, stats.gamma(4, scale=0.05)),
        (Prior("Uniform", lower=0.1, upper=0.3), True, stats.uniform(0.1, 0.2)),
        (Normal(0.1, 0.1), True, stats.truncnorm(-1, np.inf, 0.1, 0.1)),
        (Prior("StudentT", nu=3, mu=1, sigma=2), False, stats.t(3, 1, 2)),
    ],
)
def test_the_filter_sees_any_prior_through_its_quantiles(prior, positive, exact):
    deviations = np.linspace(-3.5, 3.5, 8)
    expected = exact.ppf(stats.norm.cdf(deviations))
    np.testing.assert_allclose(quantile(prior, positive, deviations), expected, rtol=0.005)


def test_a_setting_takes_any_prior_or_a_number():
    priors = {
        "strength_spread": Prior("Uniform", lower=0.7, upper=0.8),
        "ties": 0.5,
        "tempo_origin_spread": LogNormal(0.1, 0.5),
    }
    spec = DynamicRatings(priors=priors)
    fit = spec.fit(LEAGUE, seed=1)
    assert fit.converged and fit.settings["ties"] == 0.5 and not fit.has("ties")
    assert 0.7 <= fit.draws("strength_spread").min() < fit.draws("strength_spread").max() <= 0.8
    assert {"strength_spread", "tempo_origin_spread"} <= set(spec.build(LEAGUE).named_vars) - {
        "ties"
    }
    assert Spec.from_json(spec.to_json()) == spec
    steps = fit.assignment.set_index("variable")["step"]
    assert (steps["strength_core"], steps["strength_spread"]) == (
        "Kalman filter",
        "Laplace's approximation",
    )


def test_a_search_that_is_cut_short_has_not_converged(monkeypatch, caplog):
    monkeypatch.setattr(learning, "_MOST_STEPS", 1)
    fit = DynamicRatings().fit(drifting_league(12, 2, 22, evidence=("odds",)), seed=1)
    assert fit.max_rhat < 1.01 and not fit.converged and not fit.optimiser["converged"].all()
    assert "search" in caplog.text


class BigHomeAdvantage(DynamicRatings):
    def declare(self, design, sampler):
        with super().declare(design, sampler) as model:
            pm.Potential("belief", -(((model["strength_home"][0] - 0.6) / 0.03) ** 2) / 2)
        return model


def test_a_changed_graph_gets_nuts_and_no_forecast_from_the_stock_one(monkeypatch):
    # Which model goes to which sampler is all that is asked here, so prior draws stand in for NUTS.
    def sampler(model, steps, seed):
        asked.append((steps, [potential.name for potential in model.potentials]))
        drawn = pm.draw(variables := model.unobserved_RVs, 4, mode=INTERPRETED, random_seed=seed)
        posterior = {rv.name: each[None] for rv, each in zip(variables, drawn, strict=True)}
        dims = {name: list(dims) for name, dims in model.named_vars_to_dims.items()}
        coords = {name: list(labels) for name, labels in model.coords.items()}
        idata = az.from_dict({"posterior": posterior}, coords=coords, dims=dims)
        return SimpleNamespace(run=lambda _: idata, close=lambda: None)

    asked = []
    monkeypatch.setattr(runs, "Sampler", sampler)
    fit = BigHomeAdvantage().fit(LEAGUE, seed=1, draws=4, chains=1)
    assert fit.sampler == "nuts" and asked == [(None, ["belief"])]
    assert len(fit.ratings()) == 4
    for ask in (
        fit.history,
        lambda: fit.predict(LEAGUE),
        lambda: backtest(fit.spec, LEAGUE, "2001"),
    ):
        with pytest.raises(InputError, match="BigHomeAdvantage changes the declared model"):
            ask()
