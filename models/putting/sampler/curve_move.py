"""The move for theta = (level, log rises, log nu), which the data tie closely together."""

import math

import numpy as np

from ...sampling.compiling import kernel
from .likelihood import count_weights, curve_at, expectations, log_likelihood, ramp
from .proposals import accepts, adopt, overwrite, plus, total, varied
from .state import CURVE, Current, CurvePrior, Putts

_LEAPFROG_STEPS = 4


@kernel
def implied(putts: Putts, theta: np.ndarray, places: np.ndarray, rest: np.ndarray) -> Current:
    """What `theta` implies for putts at `places` on the curve, with `rest` added to g."""
    rises = np.empty(len(theta) - 2)
    for segment in range(len(rises)):
        rises[segment] = math.exp(theta[1 + segment])
    weights = count_weights(math.exp(theta[-1]), putts.scores.shape[1])
    log_rate = plus(curve_at(putts.knots, theta[0], rises, places), 1.0, rest)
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
        pull = 0.0
        for i in range(len(places)):
            pull += residual[i] * min(max(slope * (places[i] - origin), low), high)
        gradient[1 + segment] = now.rises[segment] * pull
    nu, observed = math.exp(theta[-1]), 0.0
    for count in putts.counts:
        observed += putts.scores[2, int(count)]
    gradient[-1] = nu * (total(means[2]) - observed)
    density = total(now.log_likelihood) - nu * observed
    for k in range(len(theta)):
        standard = (theta[k] - prior.mean[k]) / prior.sd[k]
        density -= standard**2 / 2
        gradient[k] -= standard / prior.sd[k]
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
    rest = plus(now.log_rate, -1.0, curve_at(putts.knots, theta[0], now.rises, places))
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
