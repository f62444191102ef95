"""The move for theta = (level, log rises, log nu), which the data tie closely together."""

import math

import numpy as np

from ..compiling import kernel
from .likelihood import count_weights, curve_at, expectations, log_likelihood, ramp
from .proposals import accepts, adopt, overwrite, plus, total, varied
from .state import CURVE, Current, CurvePrior, Putts


@kernel
def implied(putts: Putts, theta: np.ndarray, places: np.ndarray, rest: np.ndarray) -> Current:
    """What `theta` implies for putts at `places` on the curve, with `rest` added to g."""
    rises = np.empty(len(theta) - 2)
    for segment in range(len(rises)):
        rises[segment] = math.exp(theta[1 + segment])
    weights = count_weights(math.exp(theta[-1]), putts.scores.shape[1])
    log_rate = plus(curve_at(putts.knots, theta[0], rises, places), 1.0, rest)
    return Current(rises, weights, log_rate, log_likelihood(putts.count, log_rate, weights))


@kernel
def density_and_gradient(
    putts: Putts, prior: CurvePrior, theta: np.ndarray, places: np.ndarray, now: Current
) -> tuple[float, np.ndarray]:
    """The log density of `theta` given the other terms, and its gradient."""
    means = expectations(now.log_rate, now.weights, putts.scores)
    residual, gradient = plus(putts.count, -1.0, means[0]), np.empty(len(theta))
    gradient[0] = total(residual)
    for segment in range(len(now.rises)):
        origin, slope, low, high = ramp(putts.knots, segment)
        pull = 0.0
        for i in range(len(places)):
            pull += residual[i] * min(max(slope * (places[i] - origin), low), high)
        gradient[1 + segment] = now.rises[segment] * pull
    nu, observed = math.exp(theta[-1]), 0.0
    for count in putts.count:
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
    """A Langevin move, which at a step of 1 would be an exact draw from a normal posterior.

    Writes to `theta`, `now` and `accepted`.
    """
    step = varied(rng, steps[CURVE])
    drift = 1 - math.sqrt(1 - step**2)
    density, gradient = density_and_gradient(putts, prior, theta, places, now)
    slope, jump = np.dot(prior.root, gradient), np.empty(len(prior.root))
    for k in range(len(jump)):
        jump[k] = drift * slope[k] + step * rng.standard_normal()
    proposal = plus(theta, 1.0, np.dot(jump, prior.root))
    rest = plus(now.log_rate, -1.0, curve_at(putts.knots, theta[0], now.rises, places))
    then = implied(putts, proposal, places, rest)
    new_density, new_gradient = density_and_gradient(putts, prior, proposal, places, then)
    new_slope, hastings = np.dot(prior.root, new_gradient), 0.0
    for k in range(len(jump)):
        forward, backward = jump[k] - drift * slope[k], jump[k] + drift * new_slope[k]
        hastings += (forward**2 - backward**2) / (2 * step**2)
    if accepts(rng, new_density - density + hastings):
        overwrite(theta, proposal, 0, len(theta))
        overwrite(now.rises, then.rises, 0, len(then.rises))
        overwrite(now.weights, then.weights, 0, len(then.weights))
        adopt(now, then.log_rate, then.log_likelihood, 0, len(places))
        accepted[CURVE] += 1
