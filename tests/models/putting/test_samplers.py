"""Both Gibbs samplers, against the PyMC model that defines what they should draw from."""

from functools import cache

import numpy as np
import pymc as pm
import pytest

from sportsbayes.models import SpatialPutting
from sportsbayes.models.putting.covariance import nearest_node
from sportsbayes.models.putting.outcomes import Putter
from sportsbayes.models.putting.sampler import classic, gibbs
from sportsbayes.models.putting.sampler.curve_move import density_and_gradient
from sportsbayes.models.putting.sampler.sweep import _places, current, run_sweeps
from sportsbayes.models.sampling.runs import INTERPRETED
from support.putting import EVERY_OPTION, SETTINGS, few_putts, well_spread_green
from support.samplers import P_LIMIT, Z_LIMIT, calibration_p, density_gap, rank_of, worst_z

SPECS = SETTINGS | {"every_option": EVERY_OPTION}
sound_and_broken = pytest.mark.parametrize("broken", [False, True], ids=["sound", "broken"])


@pytest.fixture
def plant_error(broken, monkeypatch):
    """Drop the Jacobian of every log-normal, which moves its mean by its variance."""
    set_up = gibbs.set_up

    def without_jacobians(spec, design):
        problem, mode = set_up(spec, design)
        mean, sd = problem.field.log_delta_prior
        shift = np.where(np.isfinite(problem.curve.sd), problem.curve.sd**2, 0)
        shift[0] = 0
        return problem._replace(
            curve=problem.curve._replace(mean=problem.curve.mean - shift),
            field=problem.field._replace(log_delta_prior=(mean - sd**2, sd)),
        ), mode

    if broken:
        monkeypatch.setattr(gibbs, "set_up", without_jacobians)


def kernel_log_density(step, point):
    """The density that the moves target, from the pieces that they use."""
    problem, state = step.problem, step.to_state(point)
    now, field = current(problem, state), problem.field
    places = _places(problem, state)
    density = density_and_gradient(problem.putts, problem.curve, state.theta, places, now)[0]
    for effects, values, scale in zip(problem.effects, state.effects, state.scales, strict=True):
        density -= (values**2).sum() / scale**2 / 2 + len(values) * np.log(scale)
        if effects.scale_prior:
            density += np.log(scale) - (scale / effects.scale_prior) ** 2 / 2
    for green, owner in enumerate(field.owner):
        balls = slice(*field.starts[green : green + 2])
        node = nearest_node(field.nodes, state.delta)[owner]
        basis = field.bases[node, slice(*field.basis_starts[green : green + 2])]
        scaled = state.field[balls] * field.root_curvature[balls]
        variance = state.sigma[owner] ** 2 * field.eigenvalues[node, balls]
        coefficients = scaled @ basis.reshape(len(scaled), -1)
        density -= (coefficients**2 / variance + np.log(variance)).sum() / 2
    mean, sd = field.log_delta_prior
    density -= (((np.log(state.delta) - mean) / sd) ** 2).sum() / 2
    return density + sum(
        np.log(sigma) - (sigma / field.sigma_prior) ** 2 / 2 for sigma in state.sigma
    )


def prior_draws(model, draws, seed):
    variables = model.unobserved_RVs + model.observed_RVs
    values = pm.draw(variables, draws, random_seed=seed, mode=INTERPRETED)
    return {variable.name: value for variable, value in zip(variables, values, strict=True)}


def as_point(model, draws, index):
    return {
        model.rvs_to_values[rv].name: (np.log if model.rvs_to_transforms[rv] else np.array)(
            draws[rv.name][index]
        )
        for rv in model.free_RVs
    }


def geweke(model, advance, iterations, prior_size=3000):
    """Prior draws against a chain that alternates `advance(point)`, which redraws the data."""
    prior = prior_draws(model, prior_size, seed=1)
    points = [as_point(model, prior, index) for index in range(prior_size)]
    chain = [points[0]]
    for _ in range(iterations):
        chain.append(advance(chain[-1]))

    def stacked(run):
        # The first few of each variable stand for the rest.
        return {key: np.array([np.ravel(point[key])[:2] for point in run])[None] for key in run[0]}

    return worst_z(stacked(points), stacked(chain))


@pytest.mark.usefixtures("plant_error")
@sound_and_broken
@pytest.mark.parametrize("setting", SPECS)
def test_density(setting, broken):
    data = few_putts()
    # A tap-in, a putt beyond the last knot, two balls on one spot, and one with no position.
    data.loc[:3, ["x", "y"]] = [(0.05, 0), (-120, 3), (5, 5), (5, 5)]
    data["distance"] = np.hypot(data["x"], data["y"])
    data.loc[8, ["x", "y"]] = np.nan
    spec = SPECS[setting]
    model = spec.build(data)
    (step,) = spec.steps(model)
    prior = prior_draws(model, 12, seed=2)
    points = [as_point(model, prior, index) for index in range(12)]
    for key, edge in {"beta": -1.3, "curve_level": 70.0, "delta_log__": 2.0}.items():
        if key in points[0]:
            points.append(points[0] | {key: np.full_like(points[0][key], edge)})
    gap = density_gap(model, lambda point: kernel_log_density(step, point), points)
    assert (gap > 1e-3) == broken


@pytest.mark.usefixtures("plant_error")
@sound_and_broken
@pytest.mark.parametrize("setting", SPECS)
def test_geweke(setting, broken):
    spec, rng = SPECS[setting], np.random.default_rng(3)
    model = spec.build(few_putts(players=4))
    (step,) = spec.steps(model)
    putter = Putter.known(spec.curve, 1.0, spec.max_putts)
    step.setup_chain(rng, tune=0, draws=1)
    step.tuning.steps[:], step.tuning.centre.flat[:] = 0.8, 0.1

    def advance(point):
        state = step.to_state(point)
        log_rate = current(step.problem, state).log_rate[None]
        count = putter._replace(nu=np.exp(state.theta[-1:])).replicate(rng, log_rate)[0]
        problem = step.problem._replace(putts=step.problem.putts._replace(counts=1.0 * count))
        trace, _ = run_sweeps(rng, problem, state, step.tuning, 1, 2)
        return {key: values[0] for key, values in step._to_points(trace).items()}

    z, where = geweke(model, advance, 20_000)
    assert (z > Z_LIMIT) == broken, (z, where)


@cache
def nuts_posterior(setting, well_spread=False):
    data = well_spread_green() if well_spread else few_putts(players=12)
    return SPECS[setting].fit(data, seed=4, sampler="nuts", draws=1500, tune=500, chains=2)


def distance_from_nuts(fit, nuts):
    names = [*fit.reported, *(["field"] if fit.has("field") else [])]
    return worst_z(*({name: one.idata.posterior[name] for name in names} for one in (fit, nuts)))


@pytest.mark.usefixtures("plant_error")
@sound_and_broken
@pytest.mark.parametrize("setting", SETTINGS)
def test_agreement_with_nuts(setting, broken):
    nuts = nuts_posterior(setting)
    z, where = distance_from_nuts(SPECS[setting].fit(nuts.data, seed=5, draws=2000), nuts)
    assert (z > Z_LIMIT) == broken, (z, where)


def calibration(spec, data, simulations, **how):
    model = spec.build(data, how.get("sampler", "gibbs"))
    prior, ranks = prior_draws(model, simulations, seed=6), []
    for index in range(simulations):
        simulated = data.assign(putts=prior["extra_putts"][index] + 1)
        fit = spec.fit(simulated, seed=index, chains=1, **how)
        names = [rv.name for rv in model.free_RVs]
        ranks.append([np.ravel(rank_of(prior[name][index], fit.draws(name)))[0] for name in names])
    return calibration_p(ranks)


@pytest.mark.usefixtures("plant_error")
@sound_and_broken
@pytest.mark.parametrize("setting", SETTINGS)
def test_simulation_based_calibration(setting, broken):
    p = calibration(SPECS[setting], few_putts(players=10), 150, draws=200, tune=50)
    assert (p < P_LIMIT) == broken, p


class TestClassic:
    @pytest.fixture(autouse=True)
    def _drop_the_hastings_term_for_delta(self, broken, monkeypatch):
        log_weight = classic.DeltaStep._log_weight

        def as_in_the_thesis(step, point, green, log_delta):
            return log_weight(step, point, green, log_delta) - 0.75 * log_delta - np.exp(log_delta)

        if broken:
            monkeypatch.setattr(classic.DeltaStep, "_log_weight", as_in_the_thesis)

    @sound_and_broken
    def test_density(self, broken):
        spec = SETTINGS["yousefi"]
        model = spec.build(well_spread_green(), "classic")
        step = spec.steps(model, "classic")[-1]
        start = as_point(model, prior_draws(model, 2, seed=7), 0)
        points = [start | {"delta_log__": np.array([at])} for at in (-5.0, -3.0, -2.0, 0.5)]

        def conditional(point):
            (at,) = point["delta_log__"]
            return step._log_weight(point, 0, at) + 0.25 * at - np.exp(at)

        assert (density_gap(model, conditional, points) > 1e-6) == broken

    @sound_and_broken
    def test_geweke(self, broken):
        spec, rng = SETTINGS["yousefi"], np.random.default_rng(8)
        model = spec.build(well_spread_green(), "classic")
        steps = pm.step_methods.CompoundStep(spec.steps(model, "classic"))
        steps.setup_chain(rng, 0, 1)
        greens = steps.methods[0].greens

        def advance(point):
            log_rate = greens.mean(point["beta"]) + point["field"]
            greens.count = greens.putter.replicate(rng, log_rate[None])[0]
            return steps.step(point)[0]

        z, where = geweke(model, advance, 40_000)
        assert (z > Z_LIMIT) == broken, (z, where)

    @sound_and_broken
    def test_agreement_with_nuts(self, broken):
        nuts = nuts_posterior("yousefi", well_spread=True)
        fit = SETTINGS["yousefi"].fit(nuts.data, seed=9, sampler="classic", draws=10_000)
        z, where = distance_from_nuts(fit, nuts)
        assert (z > Z_LIMIT) == broken, (z, where)

    @sound_and_broken
    def test_simulation_based_calibration(self, broken):
        how = {"sampler": "classic", "draws": 800, "tune": 200}
        p = calibration(SETTINGS["yousefi"], well_spread_green(), 100, **how)
        assert (p < P_LIMIT) == broken, p


def test_classic_has_the_thesis_four_steps():
    spec = SETTINGS["yousefi"]
    steps = spec.steps(spec.build(few_putts(), "classic"), "classic")
    assert [step.block for step in steps] == ["lambda", "beta", "sigma", "delta"]


def test_classic_refuses_other_settings():
    with pytest.raises(ValueError, match="yousefi"):
        SpatialPutting().fit(few_putts(), sampler="classic")


def test_classic_admits_to_mixing_badly_on_a_crowded_green():
    fit = SETTINGS["yousefi"].fit(few_putts(players=75, holes=1), seed=1, sampler="classic")
    assert not fit.converged
