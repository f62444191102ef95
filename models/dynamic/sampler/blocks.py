"""Kernels for a state too large for its whole covariance, whose cost is linear in the matches.

The filter keeps only the covariances among one owner's walks, as in assumed-density filtering.
The two linear passes let `factored.py` put its means right.
"""

from typing import NamedTuple

import numpy as np

from ...sampling.kernels.compiling import kernel
from ..terms.transitions import Terms
from .readings import Evidence, Record, read


class Blocks(NamedTuple):
    """A block-diagonal covariance. A block holds the walks of one owner on one track."""

    cov: np.ndarray  # (slot, place): with the walk at each place of the slot's block.
    members: np.ndarray  # (slot, place): that walk's slot, or -1.
    place: np.ndarray  # (slot,): its own.


@kernel
def filter_blocks(
    mean: np.ndarray,
    blocks: Blocks,
    terms: Terms,
    evidence: Evidence,
    record: Record,
    filtered: np.ndarray,
    start: int,
    stop: int,
) -> None:
    """The Kalman filter, dropping the covariances between blocks after each match.

    It writes to `mean`, `blocks.cov` and `record`, whose gains are by term and over the
    innovation's variance. `filtered` gets the terms' rows of `cov`, for as many matches as it has.
    """
    cov, members, place = blocks
    width = terms.slot.shape[1]
    local, gain, weights = np.empty((width, width)), np.empty(width), np.empty(width)
    repeated = np.empty(width, np.bool_)  # Two teams can have one origin.
    for match in range(start, stop):
        slots = terms.slot[match]
        for term in range(width):
            slot, decay = slots[term], terms.decay[match, term]
            mean[slot] = decay * mean[slot] + terms.shift[match, term]
            for other in range(cov.shape[1]):
                if members[slot, other] >= 0:
                    cov[slot, other] *= decay
                    cov[members[slot, other], place[slot]] *= decay
            cov[slot, place[slot]] += terms.variance[match, term]
            repeated[term] = term > 0 and slot == slots[term - 1]
        for i in range(width):
            for j in range(width):
                together = members[slots[i], 0] == members[slots[j], 0]
                local[i, j] = cov[slots[i], place[slots[j]]] if together else 0.0
        for source in range(len(evidence.loadings)):
            if np.isnan(evidence.values[match, source]):
                continue
            forecast = variance = 0.0
            for i in range(width):
                weights[i] = terms.sign[match, i] * evidence.loadings[source, i]
                forecast += weights[i] * mean[slots[i]]
            for i in range(width):
                gain[i] = 0.0
                for j in range(width):
                    gain[i] += local[i, j] * weights[j]
                variance += weights[i] * gain[i]
            innovation, total = read(evidence, record, match, source, forecast, variance)
            for i in range(width):
                share = gain[i] / total
                record.gain[match, source, i] = 0.0 if repeated[i] else share
                mean[slots[i]] += 0.0 if repeated[i] else share * innovation
                for j in range(width):
                    local[i, j] -= share * gain[j]
        for i in range(width):
            mean[slots[i]] += evidence.kick[match, i]
            for j in range(width):
                if members[slots[i], 0] == members[slots[j], 0]:
                    cov[slots[i], place[slots[j]]] = local[i, j]
            if match < len(filtered):
                for other in range(cov.shape[1]):
                    filtered[match, i, other] = cov[slots[i], other]


@kernel
def pass_forward(
    state: np.ndarray,
    terms: Terms,
    loadings: np.ndarray,
    gain: np.ndarray,
    values: np.ndarray,
    path: np.ndarray,
) -> None:
    """A filter with fixed gains, whose walks take the steps in `path`, as (match, term).

    It turns `values` into innovations, `path` into where each walk stood, and moves `state`.
    """
    width = path.shape[1]
    for match in range(len(values)):
        slots = terms.slot[match]
        for term in range(width):
            state[slots[term]] = terms.decay[match, term] * state[slots[term]] + path[match, term]
        for term in range(width):
            path[match, term] = state[slots[term]]
        for source in range(len(loadings)):
            for term in range(width):
                weight = terms.sign[match, term] * loadings[source, term]
                values[match, source] -= weight * state[slots[term]]
            if len(gain):
                for term in range(width):
                    state[slots[term]] += gain[match, source, term] * values[match, source]


@kernel
def pass_backward(
    adjoint: np.ndarray,
    terms: Terms,
    loadings: np.ndarray,
    gain: np.ndarray,
    values: np.ndarray,
    path: np.ndarray,
) -> None:
    """The transpose of `pass_forward`, from weights on the innovations in `values`.

    It leaves those on the readings there, and those on the steps in `path`.
    """
    width = path.shape[1]
    for match in range(len(values) - 1, -1, -1):
        slots = terms.slot[match]
        for source in range(len(loadings) - 1, -1, -1):
            if len(gain):
                for term in range(width):
                    values[match, source] += gain[match, source, term] * adjoint[slots[term]]
            for term in range(width):
                weight = terms.sign[match, term] * loadings[source, term]
                adjoint[slots[term]] -= weight * values[match, source]
        for term in range(width - 1, -1, -1):
            path[match, term] = adjoint[slots[term]]
            adjoint[slots[term]] *= terms.decay[match, term]
