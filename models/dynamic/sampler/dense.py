"""The Kalman filter with its whole covariance, whose cost a match is the square of the teams."""

import numpy as np

from . import kalman
from .belief import JITTER, Filter


class DenseFilter(Filter):
    """Exact, where the model is linear and normal."""

    def _start(self, smooth: bool) -> int:
        self.cov = np.zeros((len(self.mean), len(self.mean)))
        return len(self.mean) * smooth

    def _filter(self, start: int, stop: int) -> None:
        kalman.filter_forward(
            self.mean, self.cov, self.terms, self.evidence, self.record, start, stop
        )

    def state_mean(self) -> np.ndarray:
        return self.mean

    def variance_of(self, slots: np.ndarray, weights: np.ndarray) -> np.ndarray:
        block = self.cov[slots[:, :, None], slots[:, None, :]]
        return np.einsum("fi,fij,fj->f", weights, block, weights)

    def deviations(self, normals: np.ndarray) -> np.ndarray:
        size = normals.shape[1]
        return normals @ np.linalg.cholesky(self.cov[:size, :size] + JITTER * np.eye(size)).T
