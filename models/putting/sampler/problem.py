"""Sets the tuned sampler up: finds the mode of the distance model, and expands around it."""

from typing import NamedTuple

import numpy as np
from scipy import optimize

from ...sampling.kernel_priors import kernel_prior
from ...sampling.prior_density import MEAN, SD, normal, stacked, within_support
from ..covariance import DeltaNodes, correlation
from ..curve import LearnedCurve
from ..design import Design
from ..options import PuttingOptions
from ..slices import layers, slice_edges
from ..terms import FIELD, Term
from .curve_move import density_and_gradient, implied
from .likelihood import Knots, curve_at, curve_places, expectations, moment_scores
from .state import CurvePrior, EffectKinds, Field, Problem, Putts

# Keeps the basis well conditioned where a tap-in says nothing about the field.
_LEAST_CURVATURE = 0.02
_TYPICAL_BETA = 0.15


class SetUp(NamedTuple):
    """The kernels' view of the model, and Laplace's approximation to theta's posterior."""

    problem: Problem
    mode: np.ndarray
    hessian: np.ndarray

    def moving(self, elements: np.ndarray, level_is_ours: bool) -> Problem:
        """The problem for a step that moves those `elements` of theta."""
        priors, root = self.problem.curve.priors, np.eye(len(self.mode))[elements]
        if len(root):
            curvatures, axes = np.linalg.eigh(root @ self.hessian @ root.T)
            least = 1 / priors[elements, SD].max() ** 2
            root = (axes / np.sqrt(np.maximum(curvatures, least))).T @ root
        return self.problem._replace(curve=CurvePrior(priors, root, level_is_ours))


def kernel_order(design: Design) -> np.ndarray:
    """The putts green by green, and then those with no spot."""
    return np.append(design.balls, np.flatnonzero(design.green < 0))


def set_up(spec: PuttingOptions, design: Design, offset: np.ndarray, ours: frozenset[str]) -> SetUp:
    """`offset` is a typical one, and `ours` names the terms that kernels will move."""
    order = kernel_order(design)
    knots, scores = Knots.of(spec.curve), moment_scores(spec.max_putts)
    covariates = np.ascontiguousarray(design.covariates.standardised(design.table)[order, 0].T)
    counts, zeros = design.count[order].astype(float), np.zeros(len(order))
    putts = Putts(counts, design.feet[order], covariates, offset.copy(), knots, scores)
    places = curve_places(knots, putts.feet, zeros)
    priors = _theta_priors(spec)
    mode, hessian = _laplace(putts, priors, places)
    at_mode = implied(putts, mode, places, putts.offset)
    mean, mean_square, _ = expectations(at_mode.log_rate, at_mode.weights, scores)
    shorter, longer = (
        curve_at(knots, mode[0], at_mode.rises, curve_places(knots, putts.feet, zeros + beta))
        for beta in (-_TYPICAL_BETA, _TYPICAL_BETA)
    )
    effects = _effects(spec, design, order, (longer - shorter) / (2 * _TYPICAL_BETA))
    field = _field(spec, design, mean_square - mean**2, FIELD in ours)
    still = CurvePrior(priors, np.empty((0, len(mode))), False)
    return SetUp(Problem(putts, still, effects, field), mode, hessian)


def _theta_priors(spec: PuttingOptions) -> np.ndarray:
    curve = spec.curve
    means, sds = [curve.level, *np.log(curve.rises)], [0.0] * len(curve.feet)
    if isinstance(curve, LearnedCurve):
        sds = [curve.level_sd, *[curve.rise_sd] * len(curve.rises)]
    of_curve = list(map(normal, means, sds))
    of_effects = [kernel_prior(spec.covariate_prior, False) for _ in spec.covariates]
    return stacked([*of_curve, kernel_prior(spec.nu), *of_effects])


def _laplace(putts: Putts, priors: np.ndarray, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mode of theta and the curvature there, with each prior taken for a normal one."""
    mean, learned = priors[:, MEAN], np.eye(len(priors))[priors[:, SD] > 0]
    if not len(learned):
        return mean.copy(), np.zeros((len(mean), len(mean)))
    prior = CurvePrior(stacked(list(map(normal, mean, priors[:, SD]))), learned, False)
    scale = learned * np.minimum(priors[:, SD], 1)

    def loss(shift: np.ndarray) -> tuple[float, np.ndarray]:
        theta = mean + shift @ scale
        now = implied(putts, theta, places, putts.offset)
        density, gradient = density_and_gradient(putts, prior, theta, places, now)
        return -density, -scale @ gradient

    shift = optimize.minimize(loss, np.zeros(len(learned)), jac=True, method="L-BFGS-B").x
    hessian = np.atleast_2d(optimize.approx_fprime(shift, lambda at: loss(at)[1], 1e-5))
    unscale = np.linalg.pinv(scale)
    mode = np.array(list(map(within_support, priors, mean + shift @ scale)))
    return mode, unscale @ (hessian + hessian.T) / 2 @ unscale.T


def _effects(
    spec: PuttingOptions, design: Design, order: np.ndarray, slope: np.ndarray
) -> EffectKinds:
    """`slope` is roughly that of g in a putt's stretch."""
    terms = [term for term in design.terms if term.is_effect]
    layer = [_layers(spec, design, term) for term in terms]
    used = [each.max(initial=0) + 1 for each in layer]
    loadings = [term.loading.of(order) for term in terms]

    def by_layer(part: int, dtype: type) -> np.ndarray:
        rows = [
            row for each, count in zip(loadings, used, strict=True) for row in each[part][:count]
        ]
        return np.array(rows, dtype).reshape(-1, len(order))

    slopes = [slope if term.stretches else np.ones(len(order)) for term in terms]
    return EffectKinds(
        member=by_layer(0, np.uint32),
        weight=by_layer(1, float),
        layer=np.concatenate([np.empty(0, np.int64), *layer]),
        slope=np.array(slopes).reshape(-1, len(order)),
        stretches=np.array([term.stretches for term in terms], bool),
        scale_prior=stacked([kernel_prior(term.prior) for term in terms]),
        layer_starts=np.cumsum([0, *used]),
        value_starts=np.cumsum([0, *map(len, layer)]),
    )


def _layers(spec: PuttingOptions, design: Design, term: Term) -> np.ndarray:
    """The layer of each of a term's values."""
    if not term.stretches:
        return np.zeros(term.loading.member.max() + 1, dtype=np.int64)
    layer = np.zeros((len(design.greens), design.slices), dtype=np.int64)
    for green, hole in enumerate(design.greens["hole"].tolist()):
        slices = len(slice_edges(spec, hole))
        layer[green, :slices] = layers(spec, slices)
    return layer.ravel()


def _field(spec: PuttingOptions, design: Design, curvature: np.ndarray, ours: bool) -> Field:
    starts = design.starts if ours else design.starts[:1]
    sigma_prior, delta_prior = (
        np.array(kernel_prior(each or 1.0)) for each in (spec.sigma, spec.delta)
    )
    greens, nodes = len(starts) - 1, DeltaNodes.of(delta_prior, spec.delta_nodes)
    root = np.sqrt(np.maximum(curvature[: starts[-1]], _LEAST_CURVATURE))
    basis_starts = np.append(0, (np.diff(starts) ** 2).cumsum())
    eigenvalues, inverse_sums = np.empty((2, nodes.size, starts[-1]))
    bases = np.empty((nodes.size, basis_starts[-1]), dtype=np.float32)
    for green in range(greens):
        balls = design.on_green(green)
        xy, weights = design.xy[design.balls[balls]], np.outer(root[balls], root[balls])
        for node, delta in enumerate(nodes.values()):
            eigenvalues[node, balls], basis = np.linalg.eigh(
                weights * correlation(xy, delta, spec.covariance)
            )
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
        sigma_prior=sigma_prior,
        delta_prior=delta_prior,
    )
