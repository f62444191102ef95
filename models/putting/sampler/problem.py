"""Sets the tuned sampler up: finds the mode of the distance model, and expands around it."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

import numpy as np

from ...sampling.kernels.kernel_priors import kernel_prior
from ...sampling.kernels.prior_density import MEAN, SD, normal, stacked
from ...sampling.threads import one_blas_thread
from ..curve import LearnedCurve
from ..design import Design
from ..options import PuttingOptions
from ..slices import layers, slice_edges
from ..terms import Term
from .bases import blank_field, make_ready
from .guide import first_guide
from .likelihood import Knots, moment_scores
from .mode import distance_model, laplace, log_rates
from .state import CurvePrior, EffectKinds, Problem, Putts

# The slope of g is taken over a typical stretch each way, up to this.
_WIDEST_STRETCH = 0.15
# The error of that slope grows with the putts, and holds the betas' sd back until they are renewed.
_MORE_ROUNDS_PAST = (1000, 15_000, 50_000)


class SetUp(NamedTuple):
    """The kernels' view of the model, and Laplace's approximation to theta's posterior."""

    problem: Problem
    mode: np.ndarray
    hessian: np.ndarray
    make_ready: Callable[[Iterable[int]], None]  # the field at these nodes of delta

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


def set_up(spec: PuttingOptions, design: Design, offset: np.ndarray, moves_field: bool) -> SetUp:
    """`offset` is a typical one."""
    order = kernel_order(design)
    knots, scores = Knots.of(spec.curve), moment_scores(spec.max_putts)
    covariates = np.ascontiguousarray(design.covariates.standardised(design.table)[order, 0].T)
    counts = design.count[order].astype(float)
    putts = Putts(counts, design.feet[order], covariates, offset.copy(), knots, scores)
    priors = _theta_priors(spec)
    with one_blas_thread():
        mode, hessian = laplace(putts, priors)
        model = distance_model(putts, mode)
        mean, mean_square = model.moments(log_rates(putts, mode))[:, 0]
    beta = min(1.5 * np.exp(kernel_prior(spec.sigma_beta or 1.0)[MEAN]), _WIDEST_STRETCH)
    (rise,) = model.curve(putts.feet, beta) - model.curve(putts.feet, -beta)
    effects = _effects(spec, design, order, rise / (2 * beta))
    field = blank_field(spec, design, mean_square - mean**2, moves_field)
    at_nodes = partial(make_ready, field, design.xy[design.balls], spec.covariance)
    if not first_guide(field).any():
        at_nodes(range(field.nodes.size))
    still = CurvePrior(priors, np.empty((0, len(mode))), False)
    return SetUp(Problem(putts, still, effects, field), mode, hessian, at_nodes)


def _theta_priors(spec: PuttingOptions) -> np.ndarray:
    curve = spec.curve
    means, sds = [curve.level, *np.log(curve.rises)], [0.0] * len(curve.feet)
    if isinstance(curve, LearnedCurve):
        sds = [curve.level_sd, *[curve.rise_sd] * len(curve.rises)]
    of_curve = list(map(normal, means, sds))
    of_effects = [kernel_prior(spec.covariate_prior, False) for _ in spec.covariates]
    return stacked([*of_curve, kernel_prior(spec.nu), *of_effects])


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

    stretches = np.array([term.stretches for term in terms], bool)
    return EffectKinds(
        member=by_layer(0, np.uint32),
        weight=by_layer(1, float),
        layer=np.concatenate([np.empty(0, np.int64), *layer]),
        slope=np.where(stretches[:, None], slope, 1.0),
        stretches=stretches,
        rounds=np.where(stretches, 1 + np.searchsorted(_MORE_ROUNDS_PAST, len(order)), 1),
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
