"""Moves for the field on each green (the thesis's lambda block), for sigma and for delta."""

import math
from typing import NamedTuple

import numpy as np

from ...sampling.kernels.compiling import kernel
from ...sampling.kernels.prior_density import log_prior
from ..covariance import nearest_node
from .likelihood import expectations, log_likelihood
from .proposals import (
    WHOLE_TURN,
    accepts,
    adopt,
    deviation_of,
    inner,
    overwrite,
    pcn_proposal,
    plus,
    total,
    value_of,
    varied,
)
from .rotation import into_basis, out_of_basis
from .scale_proposals import propose_guided, propose_positive, propose_scale
from .state import (
    DELTA,
    GUIDE_SD,
    GUIDE_SLOPE,
    LAMBDA,
    SIGMA,
    Current,
    Field,
    Putts,
    State,
    Tuning,
)

# The rows of a sweep's work on the balls: what the other terms add to the log rate; the gradient
# and the standard deviations, ball by ball and in the green's basis; and a proposal's results.
_REST, _BALL_GRADIENT, _BALL_DEVIATION, _GRADIENT, _DEVIATION = range(5)
_NEW_FIELD, _NEW_LOG_RATE, _NEW_LIKELIHOOD, _ROWS = range(5, 9)


class _Work(NamedTuple):
    """What the three moves share. A green's score is its log likelihood and its log weights."""

    rows: np.ndarray
    scores: np.ndarray
    new_scores: np.ndarray
    curvature_ratio: float  # the likelihood's present curvature, over W
    counts: np.ndarray
    weights: np.ndarray


@kernel
def move_field(
    rng: np.random.Generator,
    putts: Putts,
    field: Field,
    tuning: Tuning,
    state: State,
    now: Current,
    accepted: np.ndarray,
) -> None:
    """Renew each green's field, then move sigma and delta, each taking the field along.

    Each goes green by green, so that a basis is fetched from memory once for all its products.
    Writes to `state.field`, `state.sigma`, `state.delta`, `now`, `accepted` and `tuning.wanted`.
    """
    steps, greens, owners = tuning.steps, len(field.owner), len(state.sigma)
    work = _expand(putts, field, tuning.centre.field, state.field, now)
    correlation = math.cos(varied(rng, steps[LAMBDA]) * WHOLE_TURN)
    for green in range(greens - 1, -1, -1):  # The other moves end where this begins, in the cache.
        sigma, delta = state.sigma[field.owner[green]], state.delta[field.owner[green]]
        node, balls = nearest_node(field.nodes, delta), _balls(field, green, green + 1)
        basis, deviation = _basis(field, green, node), work.rows[_DEVIATION][balls]
        _whiten(field, work, green, node, sigma, state.field, now.log_likelihood)
        if steps[LAMBDA]:
            moved = np.empty(len(deviation))
            for k in range(len(moved)):
                moved[k] = pcn_proposal(rng, deviation[k], correlation)
            _propose(field, work, green, node, sigma, work.rows[_GRADIENT][balls], moved)
            if _settle(rng, field, work, green, green + 1, 0.0, state.field, now):
                overwrite(deviation, moved, 0, len(moved))
                accepted[LAMBDA] += 1 / greens
        if steps[DELTA]:
            # Held ball by ball, not in the basis, a small move of delta changes the field little.
            by_ball = out_of_basis(basis, deviation)
            overwrite(work.rows[_BALL_DEVIATION][balls], by_ball, 0, len(by_ball))

    # Greens that share sigma and delta stand or fall together when those move.
    for owner in range(owners):
        first, last = owner * greens // owners, (owner + 1) * greens // owners
        for block in range(SIGMA, DELTA + 1):
            if not steps[block]:
                continue
            sigma, delta, step = state.sigma[owner], state.delta[owner], varied(rng, steps[block])
            node = new_node = nearest_node(field.nodes, delta)
            if block == SIGMA:
                balls = _balls(field, first, last)
                gradient, curvature = _at_unit_sigma(work, field.eigenvalues[node], balls)
                sigma, ratio = propose_scale(
                    rng, sigma, field.sigma_prior, step, gradient, curvature
                )
            else:
                if tuning.guide[GUIDE_SD]:
                    delta, ratio = propose_guided(rng, delta, field.delta_prior, tuning.guide)
                else:
                    delta, ratio = propose_positive(rng, delta, field.delta_prior, step)
                new_node = nearest_node(field.nodes, delta)
                if steps[SIGMA]:
                    old, shift = math.log(sigma), tuning.guide[GUIDE_SLOPE] * (new_node - node)
                    ratio += log_prior(field.sigma_prior, old + shift)
                    ratio -= log_prior(field.sigma_prior, old)
                    sigma *= math.exp(shift)
            if not field.ready[new_node]:
                tuning.wanted[new_node] = 1
                return
            if block == DELTA and new_node == node:
                kept = accepts(rng, ratio)
            else:
                for green in range(first, last):
                    _carry(field, work, green, new_node, sigma, new_node != node)
                kept = _settle(rng, field, work, first, last, ratio, state.field, now)
            if kept:
                state.sigma[owner], state.delta[owner] = sigma, delta
                accepted[block] += 1 / owners


@kernel
def _balls(field: Field, first: int, last: int) -> slice:
    return slice(field.starts[first], field.starts[last])


@kernel
def _basis(field: Field, green: int, node: int) -> np.ndarray:
    size, start = field.starts[green + 1] - field.starts[green], field.basis_starts[green]
    return field.bases[node][start : start + size * size].reshape(size, size)


@kernel
def _expand(
    putts: Putts, field: Field, centre: np.ndarray, values: np.ndarray, now: Current
) -> _Work:
    """The quadratic that touches the log likelihood at `centre`: its gradient at a field of 0,
    over W^1/2, and its curvature over W."""
    root, greens = field.root_curvature, len(field.owner)
    rows, rest = np.empty((_ROWS, len(root))), plus(now.log_rate, -1.0, values)
    moments = expectations(plus(rest, 1.0, centre), now.weights, putts.scores[:2])
    mean, gradient = moments[0][: len(root)], rows[_BALL_GRADIENT]
    ratio = (total(moments[1][: len(root)]) - inner(mean, mean)) / inner(root, root)
    for i in range(len(root)):
        gradient[i] = (putts.counts[i] - mean[i]) / root[i] + ratio * root[i] * centre[i]
    overwrite(rows[_REST], rest, 0, len(root))
    return _Work(rows, np.empty(greens), np.empty(greens), ratio, putts.counts, now.weights)


@kernel
def _whiten(
    field: Field,
    work: _Work,
    green: int,
    node: int,
    sigma: float,
    values: np.ndarray,
    likelihood: np.ndarray,
) -> None:
    """Write a green's gradient, deviations and score to `work`."""
    balls, basis = _balls(field, green, green + 1), _basis(field, green, node)
    scaled, root, values = np.empty(len(basis)), field.root_curvature[balls], values[balls]
    for i in range(len(scaled)):
        scaled[i] = values[i] * root[i]
    coefficients = into_basis(basis, scaled)
    gradient = into_basis(basis, work.rows[_BALL_GRADIENT][balls])
    overwrite(work.rows[_GRADIENT][balls], gradient, 0, len(gradient))
    deviation, eigenvalues = work.rows[_DEVIATION][balls], field.eigenvalues[node][balls]
    score, ratio = total(likelihood[balls]), work.curvature_ratio
    for k in range(len(deviation)):
        slope, variance = gradient[k], sigma * sigma * eigenvalues[k]
        deviation[k] = standard = deviation_of(coefficients[k], slope, ratio, variance)
        score += value_of(standard, slope, ratio, variance)[1]
    work.scores[green] = score


@kernel
def _at_unit_sigma(
    work: _Work, eigenvalues: np.ndarray, balls: slice
) -> tuple[np.ndarray, np.ndarray]:
    """The gradient and curvature in coefficients scaled to have the variance sigma squared."""
    eigenvalues, in_basis = eigenvalues[balls], work.rows[_GRADIENT][balls]
    gradient, curvature = np.empty(len(in_basis)), np.empty(len(in_basis))
    for k in range(len(in_basis)):
        gradient[k] = in_basis[k] * math.sqrt(eigenvalues[k])
        curvature[k] = work.curvature_ratio * eigenvalues[k]
    return gradient, curvature


@kernel
def _carry(field: Field, work: _Work, green: int, node: int, sigma: float, turned: bool) -> None:
    """Propose the field that a green's deviations give at this sigma and node, which has `turned`
    if it is not the one in whose basis they were found."""
    balls = _balls(field, green, green + 1)
    gradient, deviation = work.rows[_GRADIENT][balls], work.rows[_DEVIATION][balls]
    if turned:
        basis = _basis(field, green, node)
        gradient = into_basis(basis, work.rows[_BALL_GRADIENT][balls])
        deviation = into_basis(basis, work.rows[_BALL_DEVIATION][balls])
    _propose(field, work, green, node, sigma, gradient, deviation)


@kernel
def _propose(
    field: Field,
    work: _Work,
    green: int,
    node: int,
    sigma: float,
    gradient: np.ndarray,
    deviation: np.ndarray,
) -> None:
    """Write to `work` the green's field for these deviations, and what follows from it."""
    balls, score, coefficients = _balls(field, green, green + 1), 0.0, np.empty(len(deviation))
    eigenvalues, root = field.eigenvalues[node][balls], field.root_curvature[balls]
    for k in range(len(deviation)):
        coefficients[k], weight = value_of(
            deviation[k], gradient[k], work.curvature_ratio, sigma * sigma * eigenvalues[k]
        )
        score += weight
    scaled = out_of_basis(_basis(field, green, node), coefficients)
    values, log_rate = work.rows[_NEW_FIELD][balls], work.rows[_NEW_LOG_RATE][balls]
    rest = work.rows[_REST][balls]
    for i in range(len(scaled)):
        values[i] = value = scaled[i] / root[i]
        log_rate[i] = rest[i] + value
    likelihood = log_likelihood(work.counts[balls], log_rate, work.weights)
    overwrite(work.rows[_NEW_LIKELIHOOD][balls], likelihood, 0, len(likelihood))
    work.new_scores[green] = score + total(likelihood)


@kernel
def _settle(
    rng: np.random.Generator,
    field: Field,
    work: _Work,
    first: int,
    last: int,
    log_ratio: float,
    values: np.ndarray,
    now: Current,
) -> bool:
    """Accept or reject the proposal on a run of greens. Writes to `values`, `now` and `work`."""
    for green in range(first, last):
        log_ratio += work.new_scores[green] - work.scores[green]
    if not accepts(rng, log_ratio):
        return False
    start, stop = field.starts[first], field.starts[last]
    overwrite(work.scores, work.new_scores, first, last)
    overwrite(values, work.rows[_NEW_FIELD], start, stop)
    adopt(now, work.rows[_NEW_LOG_RATE], work.rows[_NEW_LIKELIHOOD], start, stop)
    return True
