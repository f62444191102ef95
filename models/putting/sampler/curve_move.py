"""The move for theta = (level, log rises, log nu, covariates' effects), all at once."""

import math

import numpy as np

from ...sampling.compiling import kernel
from ...sampling.prior_density import log_prior, log_prior_slope
from .likelihood import count_weights, curve_at, expectations, log_likelihood, ramp
from .proposals import accepts, adopt, overwrite, plus, total, varied
from .state import CURVE, Current, CurvePrior, Putts

_LEAPFROG_STEPS = 4


@kernel
def _regression(
    putts: Putts, theta: np.ndarray, rises: np.ndarray, places: np.ndarray
) -> np.ndarray:
    """What `theta` adds to each log rate: g, and the covariates' terms."""
    values = curve_at(putts.knots, theta[0], rises, places)
    for k in range(len(putts.covariates)):
        effect, column = theta[len(rises) + 2 + k], putts.covariates[k]
        for i in range(len(values)):
            values[i] += effect * column[i]
    return values


@kernel
def implied(putts: Putts, theta: np.ndarray, places: np.ndarray, rest: np.ndarray) -> Current:
    """What `theta` implies for putts at `places` on the curve, with `rest` added."""
    rises = np.empty(len(putts.knots.places) - 1)
    for segment in range(len(rises)):
        rises[segment] = math.exp(theta[1 + segment])
    weights = count_weights(math.exp(theta[1 + len(rises)]), putts.scores.shape[1])
    log_rate = plus(_regression(putts, theta, rises, places), 1.0, rest)
    return Current(rises, weights, log_rate, log_likelihood(putts.counts, log_rate, weights))


@kernel
def density_and_gradient(
    putts: Putts, prior: CurvePrior, theta: np.ndarray, places: np.ndarray, now: Current
) -> tuple[float, np.ndarray]:
    """The log density of `theta` given the other terms, and its gradient."""
    means = expectations(now.log_rate, now.weights, putts.scores)
    residual, gradient = plus(putts.counts, -1.0, means[0]), np.empty(len(theta))
    gradient[0] = total(residual)
    for segment in range(len(now.rises)):
        origin, slope, low, high = ramp(putts.knots, segment)
        by_rise = 0.0
        for i in range(len(places)):
            by_rise += residual[i] * min(max(slope * (places[i] - origin), low), high)
        gradient[1 + segment] = now.rises[segment] * by_rise
    at_nu = 1 + len(now.rises)
    nu, observed = math.exp(theta[at_nu]), 0.0
    for count in putts.counts:
        observed += putts.scores[2, int(count)]
    gradient[at_nu] = nu * (total(means[2]) - observed)
    for k in range(len(putts.covariates)):
        gradient[at_nu + 1 + k] = np.dot(putts.covariates[k], residual)
    density = total(now.log_likelihood) - nu * observed
    for k in range(len(theta)):
        density += log_prior(prior.priors[k], theta[k])
        gradient[k] += log_prior_slope(prior.priors[k], theta[k])
    return density, gradient


@kernel
def move_curve(
    rng: np.random.Generator,
    putts: Putts,
    prior: CurvePrior,
    theta: np.ndarray,
    places: np.ndarray,
    now: Current,
    steps: np.ndarray,
    accepted: np.ndarray,
) -> None:
    """A Hamiltonian move, scaled so that a step of 1 carries a normal posterior a quarter turn.

    Writes to `theta`, `now` and `accepted`.
    """
    step = varied(rng, steps[CURVE]) * math.pi / 2 / _LEAPFROG_STEPS
    rest = plus(now.log_rate, -1.0, _regression(putts, theta, now.rises, places))
    momentum = np.empty(len(prior.root))
    for k in range(len(momentum)):
        momentum[k] = rng.standard_normal()
    density, gradient = density_and_gradient(putts, prior, theta, places, now)
    energy, proposal, then = np.dot(momentum, momentum) / 2 - density, theta, now
    for _ in range(_LEAPFROG_STEPS):
        momentum = plus(momentum, step / 2, np.dot(prior.root, gradient))
        proposal = plus(proposal, step, np.dot(momentum, prior.root))
        then = implied(putts, proposal, places, rest)
        density, gradient = density_and_gradient(putts, prior, proposal, places, then)
        momentum = plus(momentum, step / 2, np.dot(prior.root, gradient))
    if accepts(rng, energy - (np.dot(momentum, momentum) / 2 - density)):
        overwrite(theta, proposal, 0, len(theta))
        overwrite(now.rises, then.rises, 0, len(then.rises))
        overwrite(now.weights, then.weights, 0, len(then.weights))
        adopt(now, then.log_rate, then.log_likelihood, 0, len(places))
        accepted[CURVE] += 1
