"""Laplace's approximation to the posterior of theta, in the model with no effects and no field."""

import numpy as np

from ...sampling.kernels.prior_density import MEAN, SD, within_support
from ..outcomes import DistanceModel, ramps
from .state import Putts

_MOST_STEPS = 50
# In log density: how much more Newton's step must promise.
_TOLERANCE = 1e-3


def distance_model(putts: Putts, theta: np.ndarray) -> DistanceModel:
    """The curve and nu in `theta`, as one draw."""
    at_nu, max_putts = len(putts.knots.places), putts.scores.shape[1]
    rises, nu = np.exp(theta[None, 1:at_nu]), np.exp(theta[[at_nu]])
    return DistanceModel(putts.knots, theta[:1].copy(), rises, nu, max_putts)


def log_rates(putts: Putts, theta: np.ndarray) -> np.ndarray:
    """(1, putt)."""
    effects = theta[len(putts.knots.places) + 1 :]
    return (
        distance_model(putts, theta).curve(putts.feet) + effects @ putts.covariates + putts.offset
    )


def laplace(putts: Putts, priors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mode and the curvature there, by Fisher scoring, with each prior taken for normal."""
    mean, free = priors[:, MEAN], priors[:, SD] > 0
    precision, theta = np.zeros(len(mean)), mean.copy()
    precision[free] = priors[free, SD] ** -2.0
    regression = _Regression(putts)

    def log_density(at: np.ndarray) -> float:
        return regression.log_likelihood(at) - precision @ (at - mean) ** 2 / 2

    for _ in range(_MOST_STEPS):
        gradient, curvature = regression.score_and_information(theta)
        gradient, curvature = gradient + precision * (mean - theta), curvature + np.diag(precision)
        step = np.zeros(len(theta))
        step[free] = np.linalg.lstsq(curvature[free][:, free], gradient[free])[0]
        if step @ gradient < _TOLERANCE:
            break
        step, before = step / max(1, abs(step).max() / 2), log_density(theta)
        while not log_density(theta + step) >= before and abs(step).max() > 1e-9:
            step /= 2
        theta = theta + step
    return np.array(list(map(within_support, priors, theta))), curvature


class _Regression:
    """The likelihood is an exponential family in the level, the rises, nu and the effects."""

    def __init__(self, putts: Putts) -> None:
        self._putts, self._count = putts, putts.counts.astype(int)
        ones = np.ones((1, len(putts.feet)))
        # What each element multiplies in the log rate. Nu has no part in it.
        self._columns = np.vstack(
            [ones, ramps(putts.knots, putts.feet), 0 * ones, putts.covariates]
        )
        self._at_nu = len(putts.knots.places)

    def log_likelihood(self, theta: np.ndarray) -> float:
        model = distance_model(self._putts, theta)
        return model.log_likelihood(self._count, log_rates(self._putts, theta)).sum()

    def score_and_information(self, theta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        putts, columns, at_nu = self._putts, self._columns, self._at_nu
        chances = distance_model(putts, theta).chances(log_rates(putts, theta))[:, 0]
        # The sufficient statistics, less their means, as (count, putt).
        count, penalty = (
            each[:, None] - each @ chances for each in (putts.scores[0], -putts.scores[2])
        )
        observed = self._count, np.arange(len(self._count))
        score = columns @ count[observed]
        score[at_nu] = penalty[observed].sum()
        information = columns * (chances * count**2).sum(axis=0) @ columns.T
        information[at_nu] = information[:, at_nu] = columns @ (chances * count * penalty).sum(0)
        information[at_nu, at_nu] = (chances * penalty**2).sum()
        slope = np.ones(len(theta))
        slope[1 : at_nu + 1] = np.exp(theta[1 : at_nu + 1])
        return slope * score, np.outer(slope, slope) * information
