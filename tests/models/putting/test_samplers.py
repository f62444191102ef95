"""Both Gibbs samplers, against the PyMC model that defines what they should draw from."""

from functools import cache

import numpy as np
import pymc as pm
import pytest
from pymc.step_methods import CompoundStep

from sportsbayes.models import SpatialPutting
from sportsbayes.models.graph.evaluation import INTERPRETED
from sportsbayes.models.putting.outcomes import DistanceModel
from sportsbayes.models.putting.sampler import bases, chains, classic, gibbs, guide, problem
from sportsbayes.models.putting.sampler.curve_move import density_and_gradient
from sportsbayes.models.putting.sampler.sweep import current, places_of
from sportsbayes.models.sampling.interrupts import held
from sportsbayes.models.sampling.kernels.prior_density import CENTRE, MEAN, SD, WIDTH, log_prior
from support.putting import EVERY_OPTION, OPTIONS, SETTINGS, few_putts, well_spread_green
from support.samplers import (
    P_LIMIT,
    Z_LIMIT,
    calibration_p,
    density_gap,
    rank_of,
    thorough,
    worst_z,
)


class Grainy(SpatialPutting):
    """The model of "covariates_matern32", with the covariates as a user's own term."""

    keep = ("grain", "uphill")

    def log_rate(self, putts):
        columns = putts[list(self.keep)]
        standardised = ((columns - columns.mean()) / columns.std(ddof=0)).to_numpy()
        return super().log_rate(putts) + standardised @ pm.Normal("covariate_effect", shape=2)


class BlockByBlock(SpatialPutting):
    def steps(self, model, sampler="gibbs"):
        return super().steps(model, sampler)


FITTED = SETTINGS | OPTIONS
SPECS = FITTED | {"every_option": EVERY_OPTION, "offset": Grainy(covariance="matern32")}
RARER = "priors_matern52", "numbers_exponential"
sound_and_broken = pytest.mark.parametrize("broken", [False, True], ids=["sound", "broken"])


@pytest.fixture
def plant_error(broken, monkeypatch):
    """Drop the Jacobian of every log-normal, which moves its mean by its variance."""

    def without_jacobians(spec, *arguments):
        shared = problem.set_up(spec, *arguments)
        for prior in (*shared.problem.curve.priors[1:], shared.problem.field.delta_prior):
            prior[MEAN] -= prior[SD] ** 2
            prior[CENTRE] -= prior[WIDTH] / 2  # The like, for a table.
        return shared

    if broken:
        monkeypatch.setattr(gibbs, "set_up", without_jacobians)
        monkeypatch.setattr(chains, "set_up", without_jacobians)


@pytest.fixture
def guided_with_error(broken, monkeypatch):
    """Sample as for a season. The error is in delta's prior, which only the guided move reads."""

    def with_a_shifted_prior(spec, *arguments):
        shared = problem.set_up(spec, *arguments)
        shared.problem.field.delta_prior[MEAN] -= 0.36 * broken
        return shared

    monkeypatch.setattr(guide, "_INFORMATIVE_BALLS", 8)
    monkeypatch.setattr(problem, "_MORE_ROUNDS_PAST", (2, 4))
    monkeypatch.setattr(gibbs, "set_up", with_a_shifted_prior)
    monkeypatch.setattr(chains, "set_up", with_a_shifted_prior)


def kernel_log_density(step, point):
    """The density that the moves target, from the pieces that they use."""
    state, known = step.sweeper.layout.view(step.state_at(point)), step.sweeper.problem
    putts, curve, kinds, field = known
    now, places = current(known, state), places_of(known, state)
    density = density_and_gradient(putts, curve, state.theta, places, now)[0]
    for kind, scale in enumerate(state.scales):
        values = state.effects[slice(*kinds.value_starts[kind : kind + 2])]
        density -= (values**2).sum() / scale**2 / 2 + len(values) * np.log(scale)
        density += log_prior(kinds.scale_prior[kind], np.log(scale))
    for green, owner in enumerate(field.owner):
        balls = slice(*field.starts[green : green + 2])
        node = field.nodes.nearest(state.delta)[owner]
        basis = field.bases[node, slice(*field.basis_starts[green : green + 2])]
        scaled = state.field[balls] * field.root_curvature[balls]
        variance = state.sigma[owner] ** 2 * field.eigenvalues[node, balls]
        coefficients = scaled @ basis.reshape(len(scaled), -1)
        density -= (coefficients**2 / variance + np.log(variance)).sum() / 2
    for prior, values in ((field.sigma_prior, state.sigma), (field.delta_prior, state.delta)):
        density += sum(log_prior(prior, np.log(value)) for value in values)
    users = () if "covariate_effect" in step.moves else point.get("covariate_effect", ())
    return density - np.square(users).sum() / 2


def prior_draws(model, draws, seed, with_data=False):
    variables = model.free_RVs + model.observed_RVs * with_data
    values = pm.draw(variables, draws, random_seed=seed, mode=INTERPRETED)
    return {variable.name: value for variable, value in zip(variables, values, strict=True)}


def as_point(model, draws, index):
    return {
        model.rvs_to_values[rv].name: (np.log if model.rvs_to_transforms[rv] else np.array)(
            draws[rv.name][index]
        )
        for rv in model.free_RVs
    }


_GEWEKE_PRIORS = {}


def geweke(name, model, advance, iterations, broken):
    """Prior draws against a chain that alternates `advance(point)`, which redraws the data.

    A control stops early if it has already failed by far.
    """

    def stacked(run):
        # The first few of each variable stand for the rest.
        return {key: np.array([point[key].ravel()[:2] for point in run])[None] for key in run[0]}

    if name not in _GEWEKE_PRIORS:
        prior = prior_draws(model, 3000, seed=1)
        points = [as_point(model, prior, index) for index in range(3000)]
        _GEWEKE_PRIORS[name] = points[0], stacked(points)
    start, prior = _GEWEKE_PRIORS[name]
    chain = [start]
    for length in (iterations // 4, iterations // 2, iterations) if broken else (iterations,):
        with held():  # Or each kernel's call would hold Ctrl-C for itself, which is slower.
            while len(chain) <= length:
                chain.append(advance(chain[-1]))
        z, where = worst_z(prior, stacked(chain))
        if z > 1.5 * Z_LIMIT:
            break
    return z, where


def gap_from_the_models_density(spec):
    data = few_putts()
    # A tap-in, a putt beyond the last knot, two balls on one spot, and one with no position.
    data.loc[:3, ["x", "y"]] = [(0.05, 0), (-120, 3), (5, 5), (5, 5)]
    data["distance"] = np.hypot(data["x"], data["y"])
    data.loc[8, ["x", "y"]] = np.nan
    model = spec.build(data)
    (step,) = gibbs.gibbs_steps(model, fused=True)
    prior = prior_draws(model, 12, seed=2)
    points = [as_point(model, prior, index) for index in range(12)]
    edges = {"beta": -1.3, "curve_level": 70.0}
    edges |= {} if spec is OPTIONS["priors_matern52"] else {"delta_log__": 2.0}
    for key, edge in edges.items():
        if key in points[0]:
            points.append(points[0] | {key: np.full_like(points[0][key], edge)})
    return density_gap(model, lambda point: kernel_log_density(step, point), points)


@pytest.mark.usefixtures("plant_error")
@sound_and_broken
@pytest.mark.parametrize("setting", SPECS)
def test_density(setting, broken):
    assert (gap_from_the_models_density(SPECS[setting]) > 1e-3) == broken


@pytest.mark.parametrize("setting", OPTIONS)
def test_density_fails_with_the_gaussian_covariance_in_place_of_another(setting, monkeypatch):
    correlation = bases.correlation
    monkeypatch.setattr(bases, "correlation", lambda xy, at, _: correlation(xy, at, "gaussian"))
    assert gap_from_the_models_density(OPTIONS[setting]) > 0.1


def test_density_fails_without_the_offset(monkeypatch):
    known_terms = gibbs.known_terms
    monkeypatch.setattr(
        gibbs, "known_terms", lambda model: known_terms(model)._replace(offset=None)
    )
    assert gap_from_the_models_density(SPECS["offset"]) > 1


def geweke_of_kernels(setting, broken, fused=True, delta_guide=0.0):
    spec, rng = SPECS[setting], np.random.default_rng(3)
    model = spec.build(few_putts(players=4))
    steps = gibbs.gibbs_steps(model, fused)
    for step in steps:
        step.setup_chain(rng, tune=0, draws=1)
        tuning = step.sweeper.tuning
        tuning.steps[:] *= 0.8
        tuning.centre.flat[:], tuning.guide[:], step.thin = 0.1, delta_guide, 3
    stock, first = DistanceModel.fixed(spec.curve, 1.0, spec.max_putts), steps[0].sweeper

    def advance(point):
        state = first.layout.view(steps[0].state_at(point))
        log_rate = current(first.problem, state).log_rate[None]
        nu = np.exp(state.flat[first.layout.at["nu"]])
        first.problem.putts.counts[:] = stock._replace(nu=nu).replicate(rng, log_rate)[0]
        for step in steps:
            moved = step.points(step.advance(point, 1)[0])
            point = point | {key: values[0] for key, values in moved.items()}
        return point

    return geweke(setting, model, advance, 6000 if fused else 2000, broken)


@pytest.mark.usefixtures("plant_error")
@sound_and_broken
@pytest.mark.parametrize("setting", [*FITTED, "every_option", "block_by_block"])
def test_geweke(setting, broken):
    fused = setting in SPECS
    z, where = geweke_of_kernels(setting if fused else "covariates_matern32", broken, fused)
    assert (z > Z_LIMIT) == broken, (z, where)


@pytest.mark.usefixtures("guided_with_error")
@sound_and_broken
def test_geweke_with_a_poor_guide_to_delta(broken):
    z, where = geweke_of_kernels("pooled", broken, delta_guide=[-2.2, 0.7, 0.7, 0.1])
    assert (z > Z_LIMIT) == broken, (z, where)


@cache
def nuts_posterior(setting, well_spread=False):
    data = well_spread_green() if well_spread else few_putts(players=12)
    return SPECS[setting].fit(data, seed=4, sampler="nuts", draws=1200, tune=400, chains=2)


def distance_from_nuts(fit, nuts):
    names = [*fit.reported, *(["field"] if fit.has("field") else [])]
    return worst_z(*({name: one.idata.posterior[name] for name in names} for one in (fit, nuts)))


@pytest.mark.usefixtures("plant_error")
@sound_and_broken
@pytest.mark.parametrize("setting", thorough(FITTED, "yousefi", *RARER))
def test_agreement_with_nuts(setting, broken):
    nuts = nuts_posterior(setting)
    z, where = distance_from_nuts(SPECS[setting].fit(nuts.data, seed=5, draws=2000), nuts)
    assert (z > Z_LIMIT) == broken, (z, where)


@pytest.mark.usefixtures("guided_with_error")
@sound_and_broken
def test_agreement_with_nuts_with_a_learned_guide_to_delta(broken):
    nuts = nuts_posterior("pooled")
    z, where = distance_from_nuts(SPECS["pooled"].fit(nuts.data, seed=5, draws=2000), nuts)
    assert (z > Z_LIMIT) == broken, (z, where)


@pytest.mark.usefixtures("plant_error")
@sound_and_broken
@pytest.mark.parametrize(
    "how", thorough(["block_by_block", "with_an_offset", "beside_pymcs"], "beside_pymcs")
)
def test_agreement_with_nuts_when_steps_are_mixed(how, broken):
    nuts = nuts_posterior("covariates_matern32")
    options = vars(nuts.spec)

    class WithPyMCsSteps(SpatialPutting):
        def steps(self, model, sampler="gibbs"):
            ours = [
                step for step in super().steps(model) if step.block not in ("covariates", "hole")
            ]
            theirs = pm.Slice([model["hole_effect"]], model=model)
            return [*ours, theirs, pm.NUTS([model["covariate_effect"]], model=model)]

    spec = {
        "block_by_block": BlockByBlock(**options),
        "with_an_offset": SPECS["offset"],
        "beside_pymcs": WithPyMCsSteps(**options),
    }[how]
    fit = spec.fit(nuts.data, seed=5, draws=700, tune=200, chains=2)
    assert any("NUTS" in step for step in fit.assignment["step"]) == (how != "block_by_block")
    z, where = distance_from_nuts(fit, nuts)
    assert (z > Z_LIMIT) == broken, (z, where)


def test_each_block_has_a_step_and_each_variable_has_one():
    spec = OPTIONS["covariates_matern32"]
    model = spec.build(few_putts())
    steps = spec.steps(model)
    assert [step.block for step in steps] == [
        *("curve", "covariates", "beta", "sigma_beta", "hole", "sigma_hole"),
        *("player", "sigma_player", "lambda", "sigma", "delta"),
    ]
    assert sorted(v.name for step in steps for v in step.vars) == sorted(model.initial_point())


def calibration(spec, data, simulations, broken, **how):
    """A control stops early if it has already failed by far."""
    model = spec.build(data, how.get("sampler", "gibbs"))
    prior, ranks = prior_draws(model, simulations, seed=6, with_data=True), []
    for index in range(simulations):
        simulated = data.assign(
            **dict.fromkeys(["putts", "strokes"], prior["extra_putts"][index] + 1)
        )
        fit = spec.fit(simulated, seed=index, chains=1, **how)
        names = [rv.name for rv in model.free_RVs]
        ranks.append([np.ravel(rank_of(prior[name][index], fit.draws(name)))[0] for name in names])
        if broken and index >= 24 and calibration_p(ranks) < P_LIMIT / 10:
            break
    return calibration_p(ranks)


@pytest.mark.usefixtures("plant_error")
@sound_and_broken
@pytest.mark.parametrize("setting", thorough(FITTED, *RARER))
def test_simulation_based_calibration(setting, broken):
    # These three have the fewest log-normals to get wrong, so their controls need more runs.
    simulations = (
        120 if setting in ("distance_only", "priors_matern52", "numbers_exponential") else 80
    )
    p = calibration(SPECS[setting], few_putts(players=10), simulations, broken, draws=200, tune=50)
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
        steps = CompoundStep(spec.steps(model, "classic"))
        steps.setup_chain(rng, 0, 1)
        greens = steps.methods[0].greens

        def advance(point):
            log_rate = greens.mean(point["beta"]) + point["field"]
            greens.count = greens.distance_model.replicate(rng, log_rate)[0]
            return steps.step(point)[0]

        z, where = geweke("classic", model, advance, 25_000, broken)
        assert (z > Z_LIMIT) == broken, (z, where)

    @pytest.mark.thorough
    @sound_and_broken
    def test_agreement_with_nuts(self, broken):
        nuts = nuts_posterior("yousefi", well_spread=True)
        fit = SETTINGS["yousefi"].fit(nuts.data, seed=9, sampler="classic", draws=5000)
        z, where = distance_from_nuts(fit, nuts)
        assert (z > Z_LIMIT) == broken, (z, where)

    @pytest.mark.thorough
    @sound_and_broken
    def test_simulation_based_calibration(self, broken):
        how = {"sampler": "classic", "draws": 500, "tune": 100}
        p = calibration(SETTINGS["yousefi"], well_spread_green(), 80, broken, **how)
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
