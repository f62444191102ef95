"""Sets the tuned sampler up: finds the mode of the distance model, and expands around it."""

import numpy as np
from scipy import optimize

from ...priors import HalfNormal, LogNormal
from ..covariance import DeltaNodes, correlation
from ..curve import LearnedCurve
from ..design import Design
from ..slices import layers, slice_edges
from ..spec import SpatialPutting
from .curve_move import density_and_gradient, implied
from .likelihood import Knots, curve_at, curve_places, expectations, moment_scores
from .state import CurvePrior, Effects, Field, Problem, Putts

# Keeps the basis well conditioned where a tap-in says nothing about the field.
_LEAST_CURVATURE = 0.02
_TYPICAL_BETA = 0.15


def set_up(spec: SpatialPutting, design: Design) -> tuple[Problem, np.ndarray]:
    """The kernels' view of the model, and theta at the mode."""
    order = np.append(design.balls, np.flatnonzero(design.green < 0))
    knots, scores = Knots.of(spec.curve), moment_scores(spec.max_putts)
    putts = Putts(design.count[order].astype(float), design.feet[order], knots, scores)
    zeros = np.zeros(len(order))
    places = curve_places(knots, putts.feet, zeros)
    prior, mode = _curve_prior(spec, putts, places)
    at_mode = implied(putts, mode, places, zeros)
    mean, mean_square, _ = expectations(at_mode.log_rate, at_mode.weights, scores)
    shorter, longer = (
        curve_at(knots, mode[0], at_mode.rises, curve_places(knots, putts.feet, zeros + beta))
        for beta in (-_TYPICAL_BETA, _TYPICAL_BETA)
    )
    effects = (
        _betas(spec, design, order, (longer - shorter) / (2 * _TYPICAL_BETA)),
        _group_effects(design.hole[order], spec.sigma_hole),
        _group_effects(design.player[order], spec.sigma_player),
    )
    return Problem(putts, prior, effects, _field(spec, design, mean_square - mean**2)), mode


def _curve_prior(
    spec: SpatialPutting, putts: Putts, places: np.ndarray
) -> tuple[CurvePrior, np.ndarray]:
    curve, nu = spec.curve, spec.nu
    mean = np.array([curve.level, *np.log(curve.rises), np.log(spec.typical_nu)])
    sd = np.full(len(mean), np.inf)
    if isinstance(curve, LearnedCurve):
        sd[0], sd[1:-1] = curve.level_sd, curve.rise_sd
    if isinstance(nu, LogNormal):
        sd[-1] = nu.sigma
    learned = np.eye(len(mean))[np.isfinite(sd)]
    prior = CurvePrior(mean, sd, learned, isinstance(curve, LearnedCurve))
    if not len(learned):
        return prior, mean

    def loss(shift: np.ndarray) -> tuple[float, np.ndarray]:
        theta = mean + shift @ learned
        now = implied(putts, theta, places, np.zeros(len(places)))
        density, gradient = density_and_gradient(putts, prior, theta, places, now)
        return -density, -learned @ gradient

    shift = optimize.minimize(loss, np.zeros(len(learned)), jac=True, method="L-BFGS-B").x
    hessian = np.atleast_2d(optimize.approx_fprime(shift, lambda at: loss(at)[1], 1e-5))
    curvatures, axes = np.linalg.eigh((hessian + hessian.T) / 2)
    root = axes / np.sqrt(np.maximum(curvatures, 1 / (learned @ np.nan_to_num(sd)).max() ** 2))
    return prior._replace(root=root.T @ learned), mean + shift @ learned


def _scale_prior(scale: HalfNormal | float | None) -> float:
    return scale.sigma if isinstance(scale, HalfNormal) else 0.0


def _betas(spec: SpatialPutting, design: Design, order: np.ndarray, slope: np.ndarray) -> Effects:
    layer = np.zeros((len(design.greens), design.slices), dtype=np.int64)
    for green, hole in enumerate(design.greens["hole"].tolist()):
        slices = len(slice_edges(spec, hole))
        layer[green, :slices] = layers(spec, slices)
    index, weight = (np.ascontiguousarray(part[:, order]) for part in design.directions)
    used = layer.max(initial=0) + 1
    return Effects(
        index[:used].astype(np.uint32),
        weight[:used],
        layer.ravel(),
        slope,
        _scale_prior(spec.sigma_beta),
    )


def _group_effects(group: np.ndarray, scale: HalfNormal | None) -> Effects:
    ones, layer = np.ones(len(group)), np.zeros(group.max() + 1, dtype=np.int64)
    return Effects(group[None].astype(np.uint32), ones[None], layer, ones, _scale_prior(scale))


def _field(spec: SpatialPutting, design: Design, curvature: np.ndarray) -> Field:
    starts = design.starts if spec.sigma else design.starts[:1]
    greens, nodes = len(starts) - 1, DeltaNodes.of(spec)
    root = np.sqrt(np.maximum(curvature[: starts[-1]], _LEAST_CURVATURE))
    basis_starts = np.append(0, (np.diff(starts) ** 2).cumsum())
    eigenvalues, inverse_sums = np.empty((2, nodes.size, starts[-1]))
    bases = np.empty((nodes.size, basis_starts[-1]), dtype=np.float32)
    for green in range(greens):
        balls = design.on_green(green)
        xy, weights = design.xy[design.balls[balls]], np.outer(root[balls], root[balls])
        for node, delta in enumerate(nodes.values()):
            eigenvalues[node, balls], basis = np.linalg.eigh(weights * correlation(xy, delta))
            ones = root[balls] @ basis / eigenvalues[node, balls]
            inverse_sums[node, balls] = root[balls] * (basis @ ones)
            bases[node, basis_starts[green] : basis_starts[green + 1]] = basis.ravel()
    return Field(
        starts=starts,
        owner=np.zeros(greens, dtype=np.int64) if spec.pooled else np.arange(greens),
        root_curvature=root,
        eigenvalues=eigenvalues,
        inverse_sums=inverse_sums,
        bases=bases,
        basis_starts=basis_starts,
        nodes=nodes,
        sigma_prior=_scale_prior(spec.sigma),
        log_delta_prior=(spec.delta.mu, spec.delta.sigma),
    )
