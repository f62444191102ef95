"""The move for theta = (level, log rises, log nu, covariates' effects), all at once."""

import math

import numpy as np

from ...sampling.kernels.compiling import kernel
from ...sampling.kernels.prior_density import log_prior, log_prior_slope
from .likelihood import RUN, count_weights, curve_at, expectations, log_likelihood, ramp
from .proposals import WHOLE_TURN, accepts, adopt, inner, overwrite, plus, total, varied
from .state import Current, CurvePrior, Putts

_FEWEST_LEAPS, _MOST_LEAPS = 3, 5


@kernel
def _regression(
    putts: Putts, theta: np.ndarray, rises: np.ndarray, places: np.ndarray
) -> np.ndarray:
    """What `theta` adds to each log rate: g, and the covariates' terms."""
    values = curve_at(putts.knots, theta[0], rises, places)
    for k in range(len(putts.covariates)):
        values = plus(values, theta[len(rises) + 2 + k], putts.covariates[k])
    return values


@kernel
def implied(
    putts: Putts, theta: np.ndarray, places: np.ndarray, rest: np.ndarray, scored: np.bool_
) -> Current:
    """What `theta` implies for putts at `places` on the curve, with `rest` added.

    Unless `scored`, their likelihoods are left out, since the gradient needs none.
    """
    rises = np.empty(len(putts.knots.places) - 1)
    for segment in range(len(rises)):
        rises[segment] = math.exp(theta[1 + segment])
    weights = count_weights(math.exp(theta[1 + len(rises)]), putts.scores.shape[1])
    log_rate = plus(_regression(putts, theta, rises, places), 1.0, rest)
    likelihood = log_likelihood(putts.counts, log_rate, weights) if scored else np.empty(0)
    return Current(rises, weights, log_rate, likelihood)


@kernel
def density_and_gradient(
    putts: Putts, prior: CurvePrior, theta: np.ndarray, places: np.ndarray, now: Current
) -> tuple[float, np.ndarray]:
    """The log density of `theta` given the other terms, and its gradient."""
    means = expectations(now.log_rate, now.weights, putts.scores)
    residual, gradient = plus(putts.counts, -1.0, means[0]), np.zeros(len(theta))
    gradient[0] = total(residual)
    for start in range(0, len(places), RUN):
        here, run = places[start : start + RUN], residual[start : start + RUN]
        for segment in range(len(now.rises)):
            origin, slope, low, high = ramp(putts.knots, segment)
            by_rise = 0.0
            for i in range(len(run)):
                by_rise += run[i] * min(max(slope * (here[i] - origin), low), high)
            gradient[1 + segment] += now.rises[segment] * by_rise
    at_nu = 1 + len(now.rises)
    nu, observed = math.exp(theta[at_nu]), 0.0
    for count in range(2, len(now.weights)):
        log_factorial = putts.scores[2, count]
        for i in range(len(places)):
            observed += log_factorial if putts.counts[i] == count else 0.0
    gradient[at_nu] = nu * (total(means[2]) - observed)
    for k in range(len(putts.covariates)):
        gradient[at_nu + 1 + k] = inner(putts.covariates[k], residual)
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
    step: float,
) -> bool:
    """A Hamiltonian move, in more leaps the shorter the `step`. Writes to `theta` and `now`.

    Leapfrog's kicks and drifts are tan(h / 2) and sin(h), which makes it exact for a normal
    posterior at any angle h.
    """
    step = varied(rng, step)
    leaps = int(min(_FEWEST_LEAPS / step + 0.5, _MOST_LEAPS))
    angle = WHOLE_TURN / leaps * min(step * _MOST_LEAPS / _FEWEST_LEAPS, 1.0)
    kick, drift, root = math.tan(angle / 2), math.sin(angle), prior.root
    rest = plus(now.log_rate, -1.0, _regression(putts, theta, now.rises, places))
    momentum = np.empty(len(root))
    for k in range(len(root)):
        momentum[k] = rng.standard_normal()
    density, gradient = density_and_gradient(putts, prior, theta, places, now)
    energy, proposal, then = inner(momentum, momentum) / 2 - density, theta, now
    for leap in range(leaps):
        for k in range(len(root)):
            momentum[k] += kick * inner(root[k], gradient)
            proposal = plus(proposal, drift * momentum[k], root[k])
        then = implied(putts, proposal, places, rest, np.bool_(leap == leaps - 1))
        density, gradient = density_and_gradient(putts, prior, proposal, places, then)
        for k in range(len(root)):
            momentum[k] += kick * inner(root[k], gradient)
    if not accepts(rng, energy - (inner(momentum, momentum) / 2 - density)):
        return False
    overwrite(theta, proposal, 0, len(theta))
    overwrite(now.rises, then.rises, 0, len(then.rises))
    overwrite(now.weights, then.weights, 0, len(then.weights))
    adopt(now, then.log_rate, then.log_likelihood, 0, len(places))
    return True
