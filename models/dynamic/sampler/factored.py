"""The filter for many teams: a covariance for each alone, and means by conjugate gradients.

Without the covariances between teams, news of one conference would never reach the teams that did
not play in the match. So the means come from the readings' own linear system, (Z K Z' + R) a = y,
where K is the walks' prior covariance. The factored filter is its preconditioner.
"""

from collections.abc import Callable

import numpy as np

from ..inputs.timeline import last_entries, previous
from . import blocks
from .belief import JITTER, Filter

# The search ends when the preconditioned residual's root mean square is this small.
_TOLERANCE = 1e-3
_MOST_ITERATIONS = 5000
_NO_GAIN = np.zeros((0, 0, 0), np.float32)


class FactoredFilter(Filter):
    """Its `mean` and one-step forecasts are the factored filter's, and `state_mean` is exact."""

    def _start(self, smooth: bool) -> int:
        tracks: dict[str, list[np.ndarray]] = {}
        for name, walk in self.channel.walks.items():
            tracks.setdefault(walk.track, []).append(np.r_[self.layout[name]])
        shape = len(self.mean), max(map(len, tracks.values()))
        self.blocks = blocks.Blocks(np.zeros(shape), np.full(shape, -1), np.zeros(shape[0], int))
        for walks in tracks.values():
            for place, slots in enumerate(walks):
                self.blocks.members[slots, : len(walks)] = np.transpose(walks)
                self.blocks.place[slots] = place
        matches, width = self.terms.slot.shape
        self.filtered = np.zeros((matches * smooth, width, shape[1]))
        return width

    def _filter(self, start: int, stop: int) -> None:
        arrays = self.mean, self.blocks, self.terms, self.evidence, self.record, self.filtered
        blocks.filter_blocks(*arrays, start, stop)

    def state_mean(self) -> np.ndarray:
        last = last_entries(self.terms.slot[: self.known], len(self.mean))
        return (self.paths() + self.evidence.kick[: self.known]).ravel()[last] * (last >= 0)

    def variance_of(self, slots: np.ndarray, weights: np.ndarray) -> np.ndarray:
        cov, members, place = self.blocks
        first, second = slots[:, :, None], slots[:, None, :]
        block = cov[first, place[second]] * (members[first, 0] == members[second, 0])
        return np.einsum("fi,fij,fj->f", weights, block, weights)

    def deviations(self, normals: np.ndarray) -> np.ndarray:
        size = normals.shape[1]
        cov, members, place = self.blocks
        members = np.where(members < size, members, -1)[:size]
        padded = cov[members] * (members[:, :, None] >= 0) * (members[:, None] >= 0)
        factors = np.linalg.cholesky(padded + JITTER * np.eye(cov.shape[1]))
        deviations = np.zeros_like(normals)
        for slots, weights in zip(members.T, factors[range(size), place[:size]].T, strict=True):
            deviations += normals.take(slots, axis=1) * weights
        return deviations

    def paths(self) -> np.ndarray:
        """(match, term): each walk's posterior mean in each of the known matches."""
        rows, record = slice(self.known), self.record
        seen, total = np.isfinite(self.evidence.values[rows]), record.innovation_variance[rows]
        noise, variance = total - record.variance[rows], self.terms.variance[rows]
        before, zeros = previous(self.terms.slot[rows]), np.zeros(total.shape)
        kicks = self.evidence.kick.ravel()[before] * (before >= 0)
        prior_steps = self.terms.shift[rows] + self.terms.decay[rows] * kicks

        def steps(weights: np.ndarray) -> np.ndarray:
            return -variance * self._pass(blocks.pass_backward, weights)[1]

        def covariance(weights: np.ndarray) -> np.ndarray:
            negated = self._pass(blocks.pass_forward, zeros, steps(weights))[0]
            return seen * (noise * weights - negated)

        def precondition(residual: np.ndarray) -> np.ndarray:
            innovations = self._pass(blocks.pass_forward, residual, gain=record.gain)[0]
            return self._pass(blocks.pass_backward, seen * innovations / total, gain=record.gain)[0]

        readings = record.mean[rows] + record.innovation[rows]
        residual = seen * self._pass(blocks.pass_forward, readings, prior_steps)[0]
        weights = _conjugate_gradients(covariance, precondition, residual)
        return self._pass(blocks.pass_forward, zeros, prior_steps + steps(weights))[1]

    def _pass(
        self,
        kernel: Callable[..., None],
        values: np.ndarray,
        steps: np.ndarray | None = None,
        gain: np.ndarray = _NO_GAIN,
    ) -> tuple[np.ndarray, np.ndarray]:
        """The `values` and the path that one of the two linear passes leaves."""
        values = values.copy()
        path = np.zeros((len(values), self.terms.slot.shape[1])) if steps is None else steps.copy()
        kernel(np.zeros_like(self.mean), self.terms, self.evidence.loadings, gain, values, path)
        return values, path


def _conjugate_gradients(
    matrix: Callable[[np.ndarray], np.ndarray],
    precondition: Callable[[np.ndarray], np.ndarray],
    residual: np.ndarray,
) -> np.ndarray:
    """The solution of matrix(x) = `residual`.

    SciPy's would stop on the plain residual, whose entries are on very different scales here.
    """
    solution, direction = np.zeros_like(residual), precondition(residual)
    size = np.vdot(residual, direction)
    for _ in range(_MOST_ITERATIONS):
        if size <= _TOLERANCE**2 * len(residual):
            return solution
        product = matrix(direction)
        step = size / np.vdot(direction, product)
        solution, residual = solution + step * direction, residual - step * product
        preconditioned = precondition(residual)
        size, before = np.vdot(residual, preconditioned), size
        direction = preconditioned + size / before * direction
    raise ArithmeticError("The ratings' linear system did not converge.")
