"""Moves for the field on each green (the thesis's lambda block), for sigma and for delta."""

import math
from typing import NamedTuple

import numpy as np

from ...sampling.compiling import kernel
from ..covariance import nearest_node
from .likelihood import expectations, log_likelihood
from .proposals import (
    accepts,
    adopt,
    deviation_of,
    overwrite,
    pcn_proposal,
    plus,
    propose_positive,
    propose_scale,
    total,
    value_of,
    varied,
)
from .state import DELTA, LAMBDA, SIGMA, Current, Field, Putts, State


class _Whitened(NamedTuple):
    """The field as standard deviations in each green's basis, with what turns them back."""

    sigma: np.ndarray
    delta: np.ndarray
    gradient: np.ndarray
    deviation: np.ndarray
    curvature_ratio: float  # the likelihood's present curvature, over W


@kernel
def _rotated(field: Field, node: np.ndarray, values: np.ndarray, into: bool) -> np.ndarray:
    """U' `values` on each green if `into` its basis, else U `values`."""
    single, rotated = np.empty(len(values), np.float32), np.empty(len(values))
    overwrite(single, values, 0, len(values))
    for green in range(len(field.owner)):
        start, stop = field.starts[green], field.starts[green + 1]
        first, size = field.basis_starts[green], stop - start
        basis = field.bases[node[field.owner[green]], first : first + size**2].reshape(size, size)
        product = np.dot(single[start:stop], basis) if into else np.dot(basis, single[start:stop])
        overwrite(rotated[start:stop], product, 0, size)
    return rotated


@kernel
def _variances(field: Field, sigma: np.ndarray, node: np.ndarray) -> np.ndarray:
    """The prior variance along each basis vector."""
    variance = np.empty(field.starts[-1])
    for green in range(len(field.owner)):
        owner, start, stop = field.owner[green], field.starts[green], field.starts[green + 1]
        eigenvalues, here = field.eigenvalues[node[owner], start:stop], variance[start:stop]
        for k in range(stop - start):
            here[k] = sigma[owner] ** 2 * eigenvalues[k]
    return variance


@kernel
def _coefficients(field: Field, white: _Whitened) -> tuple[np.ndarray, np.ndarray]:
    """The field in each green's basis, and each coefficient's log weight."""
    variance = _variances(field, white.sigma, nearest_node(field.nodes, white.delta))
    values, weights = np.empty(len(variance)), np.empty(len(variance))
    for k in range(len(variance)):
        values[k], weights[k] = value_of(
            white.deviation[k], white.gradient[k], white.curvature_ratio, variance[k]
        )
    return values, weights


@kernel
def _renew_field(rng: np.random.Generator, white: _Whitened, step: float) -> _Whitened:
    deviation = white.deviation.copy()
    for k in range(len(deviation)):
        deviation[k] = pcn_proposal(rng, deviation[k], step)
    return _Whitened(white.sigma, white.delta, white.gradient, deviation, white.curvature_ratio)


@kernel
def _propose_sigma(
    rng: np.random.Generator, field: Field, white: _Whitened, step: float, hastings: np.ndarray
) -> _Whitened:
    """Writes each pair's log Hastings ratio to `hastings`."""
    sigma, greens = white.sigma.copy(), len(field.owner) // len(white.sigma)
    curvature = _variances(field, np.ones(len(sigma)), nearest_node(field.nodes, white.delta))
    gradient = white.gradient.copy()
    for k in range(len(gradient)):
        gradient[k] *= math.sqrt(curvature[k])
        curvature[k] *= white.curvature_ratio
    for owner in range(len(sigma)):
        balls = slice(field.starts[owner * greens], field.starts[(owner + 1) * greens])
        sigma[owner], hastings[owner] = propose_scale(
            rng, sigma[owner], field.sigma_prior, step, gradient[balls], curvature[balls]
        )
        if sigma[owner] == white.sigma[owner]:
            hastings[owner] = -math.inf  # So that staying put does not count as accepted.
    return _Whitened(sigma, white.delta, white.gradient, white.deviation, white.curvature_ratio)


@kernel
def _propose_delta(
    rng: np.random.Generator,
    field: Field,
    white: _Whitened,
    step: float,
    gradient: np.ndarray,
    hastings: np.ndarray,
) -> _Whitened:
    """Writes each pair's log Hastings ratio to `hastings`."""
    delta = white.delta.copy()
    for owner in range(len(delta)):
        delta[owner], hastings[owner] = propose_positive(rng, delta[owner], field.delta_prior, step)
    # Deviations are held ball by ball, not in the basis, so that a small move changes little.
    old, new = nearest_node(field.nodes, white.delta), nearest_node(field.nodes, delta)
    deviation = _rotated(field, new, _rotated(field, old, white.deviation, False), True)
    return _Whitened(
        white.sigma, delta, _rotated(field, new, gradient, True), deviation, white.curvature_ratio
    )


@kernel
def _whiten(field: Field, state: State, gradient: np.ndarray, curvature_ratio: float) -> _Whitened:
    node, scaled = nearest_node(field.nodes, state.delta), state.field.copy()
    for i in range(len(scaled)):
        scaled[i] *= field.root_curvature[i]
    gradient, values = _rotated(field, node, gradient, True), _rotated(field, node, scaled, True)
    variance = _variances(field, state.sigma, node)
    for k in range(len(values)):
        values[k] = deviation_of(values[k], gradient[k], curvature_ratio, variance[k])
    return _Whitened(state.sigma, state.delta, gradient, values, curvature_ratio)


@kernel
def _expand(
    putts: Putts, field: Field, centre: np.ndarray, rest: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, float]:
    """The quadratic that touches the log likelihood at `centre`: its gradient at a field of 0,
    over W^1/2, and its curvature over W."""
    moments = expectations(plus(rest, 1.0, centre), weights, putts.scores[:2])
    mean, square, root = moments[0], moments[1], field.root_curvature
    curvature, assumed = 0.0, 0.0
    for i in range(len(root)):
        curvature += square[i] - mean[i] ** 2
        assumed += root[i] ** 2
    gradient, curvature_ratio = np.empty(len(root)), curvature / assumed
    for i in range(len(root)):
        gradient[i] = (putts.counts[i] - mean[i]) / root[i] + curvature_ratio * root[i] * centre[i]
    return gradient, curvature_ratio


@kernel
def move_field(
    rng: np.random.Generator,
    putts: Putts,
    field: Field,
    centre: np.ndarray,
    state: State,
    now: Current,
    steps: np.ndarray,
    accepted: np.ndarray,
) -> None:
    """Renew each green's field, then move sigma and delta, each taking the field along.

    Writes to `state.field`, `state.sigma`, `state.delta`, `now` and `accepted`.
    """
    rest = plus(now.log_rate, -1.0, state.field)
    gradient, curvature_ratio = _expand(putts, field, centre, rest, now.weights)
    white = _whiten(field, state, gradient, curvature_ratio)
    weights = _coefficients(field, white)[1]

    greens = len(field.owner)
    for block in (LAMBDA, SIGMA, DELTA):
        if steps[block] == 0:
            continue
        step, hastings = varied(rng, steps[block]), np.zeros(len(state.sigma))
        if block == LAMBDA:
            proposal = _renew_field(rng, white, step)
        elif block == SIGMA:
            proposal = _propose_sigma(rng, field, white, step, hastings)
        else:
            proposal = _propose_delta(rng, field, white, step, gradient, hastings)
        coefficients, new_weights = _coefficients(field, proposal)
        values = _rotated(field, nearest_node(field.nodes, proposal.delta), coefficients, False)
        for i in range(len(values)):
            values[i] /= field.root_curvature[i]
        log_rate = plus(rest, 1.0, values)
        likelihood = log_likelihood(putts.counts, log_rate, now.weights)
        change = np.empty(len(values))
        for i in range(len(change)):
            change[i] = new_weights[i] - weights[i] + likelihood[i] - now.log_likelihood[i]
        # Greens that share sigma and delta stand or fall together when those move.
        together = 1 if block == LAMBDA else greens // len(state.sigma)
        for green in range(0, greens, together):
            start, stop = field.starts[green], field.starts[green + together]
            owner = field.owner[green]
            if accepts(rng, hastings[owner] + total(change[start:stop])):
                state.sigma[owner], state.delta[owner] = (
                    proposal.sigma[owner],
                    proposal.delta[owner],
                )
                overwrite(state.field, values, start, stop)
                overwrite(white.gradient, proposal.gradient, start, stop)
                overwrite(white.deviation, proposal.deviation, start, stop)
                overwrite(weights, new_weights, start, stop)
                adopt(now, log_rate, likelihood, start, stop)
                accepted[block] += together / greens
