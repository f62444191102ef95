"""Each green's eigenbasis at each node of delta, which is most of a large fit's memory.

Much data confine delta to a few nodes, so a node is computed, and its memory touched, on demand.
"""

import threading
from collections.abc import Iterable

import numpy as np

from ...sampling.kernels.kernel_priors import kernel_prior
from ...sampling.threads import one_blas_thread
from ..covariance import DeltaNodes, correlation
from ..design import Design
from ..options import PuttingOptions
from .state import Field

# Keeps the basis well conditioned where a tap-in says nothing about the field.
_LEAST_CURVATURE = 0.02
_filling = threading.Lock()


def blank_field(spec: PuttingOptions, design: Design, curvature: np.ndarray, ours: bool) -> Field:
    """The kernels' view of the field, with no node ready. If it is not `ours`, it has no greens."""
    starts = design.starts if ours else design.starts[:1]
    sigma_prior, delta_prior = (
        np.array(kernel_prior(each or 1.0)) for each in (spec.sigma, spec.delta)
    )
    greens, nodes = len(starts) - 1, DeltaNodes.of(delta_prior, spec.delta_nodes)
    basis_starts = np.append(0, (np.diff(starts) ** 2).cumsum())
    return Field(
        starts=starts,
        owner=np.zeros(greens, dtype=np.int64) if spec.pooled else np.arange(greens),
        root_curvature=np.sqrt(np.maximum(curvature[: starts[-1]], _LEAST_CURVATURE)),
        eigenvalues=np.empty((nodes.size, starts[-1])),
        inverse_sums=np.empty((nodes.size, starts[-1])),
        bases=np.empty((nodes.size, basis_starts[-1]), dtype=np.float32),
        basis_starts=basis_starts,
        nodes=nodes,
        ready=np.zeros(nodes.size, bool),
        sigma_prior=sigma_prior,
        delta_prior=delta_prior,
    )


def make_ready(field: Field, xy: np.ndarray, covariance: str, wanted: Iterable[int]) -> None:
    """Fill in the `wanted` nodes for the balls at `xy`. Chains on other threads may be running."""
    if not (nodes := [node for node in wanted if not field.ready[node]]):
        return
    with _filling, one_blas_thread():
        nodes = [node for node in nodes if not field.ready[node]]
        deltas = field.nodes.values()[nodes, None, None]
        for green in range(len(field.owner) if nodes else 0):
            balls = slice(*field.starts[green : green + 2])
            root = field.root_curvature[balls]
            weighted = np.outer(root, root) * correlation(xy[balls], deltas, covariance)
            eigenvalues, bases = np.linalg.eigh(weighted)
            ones = root @ bases / eigenvalues
            field.eigenvalues[nodes, balls] = eigenvalues
            field.inverse_sums[nodes, balls] = root * (bases @ ones[..., None])[..., 0]
            cells = slice(*field.basis_starts[green : green + 2])
            field.bases[nodes, cells] = bases.reshape(len(nodes), -1)
        field.ready[nodes] = True
