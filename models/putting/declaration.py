"""The putting model in PyMC: the definition that every sampler is tested against."""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pytensor.tensor import TensorVariable

from ..priors import HalfNormal, LogNormal
from ..truncated_poisson import TruncatedPoisson
from .covariance import DeltaNodes
from .curve import LearnedCurve
from .design import Design
from .field_prior import GreenField
from .sampler.likelihood import SHORTEST_FEET, Knots
from .spec import SpatialPutting


def declare(spec: SpatialPutting, design: Design, sampler: str) -> pm.Model:
    """NUTS gets non-centred effects. The tuned sampler gets V at the nodes of delta."""
    coords = {
        "putt": range(len(design.count)),
        "ball": design.balls,
        "green": design.greens.index,
        "slice": range(1, design.slices + 1),
        "hole": design.holes.index,
        "player": design.players.index,
        "knot": spec.curve.feet,
        "segment": spec.curve.feet[1:],
    }
    centred = sampler != "nuts"
    with pm.Model(coords=coords) as model:
        stretch: Any = 1.0
        if spec.sigma_beta is not None:
            beta = _effect("beta", spec.sigma_beta, ("green", "slice"), centred)
            slices, weights = design.directions
            stretch += (beta.ravel()[slices] * weights).sum(axis=0)
        log_rate = curve_at(spec, design.feet, stretch)
        if spec.sigma is not None:
            field = _field(spec, spec.sigma, design, sampler)
            log_rate = log_rate[design.balls].inc(field)
        if spec.sigma_hole is not None:
            log_rate += _effect("hole_effect", spec.sigma_hole, ("hole",), centred)[design.hole]
        if spec.sigma_player is not None:
            effect = _effect("player_effect", spec.sigma_player, ("player",), centred)
            log_rate += effect[design.player]
        TruncatedPoisson(
            "extra_putts",
            mu=pt.exp(log_rate),
            upper=spec.max_putts - 1,
            nu=spec.nu.declare("nu") if isinstance(spec.nu, LogNormal) else spec.nu,
            observed=design.count,
            dims="putt",
        )
    return model


def _effect(name: str, scale: HalfNormal | float, dims: tuple[str, ...], centred: bool) -> Any:
    if not isinstance(scale, HalfNormal):
        return pm.Normal(name, 0, scale, dims=dims)
    sd = scale.declare(f"sigma_{name.removesuffix('_effect')}")
    if centred:
        return pm.Normal(name, 0, sd, dims=dims)
    return pm.Deterministic(name, sd * pm.Normal(f"{name}_z", dims=dims), dims=dims)


def curve_at(spec: SpatialPutting, feet: np.ndarray, stretch: Any) -> TensorVariable:
    """g at each putt's stretched distance."""
    curve, knots = spec.curve, Knots.of(spec.curve)
    place = pt.as_tensor(np.clip(feet, *knots.clamp)) * stretch
    if isinstance(curve, LearnedCurve):
        place = pt.log(pt.maximum(place, SHORTEST_FEET))
        level = pm.Normal("curve_level", curve.level, curve.level_sd)
        rises = pm.LogNormal("curve_rise", np.log(curve.rises), curve.rise_sd, dims="segment")
        climbed = pt.concatenate([[0.0], rises.cumsum()])
        values = pm.Deterministic("curve", level + climbed - climbed[curve.anchor], dims="knot")
    else:
        values, rises = pt.as_tensor(np.array(curve.values)), pt.as_tensor(np.array(curve.rises))
    segment = (place[:, None] >= knots.places[1:-1]).sum(axis=1)
    places, widths = pt.as_tensor(knots.places), pt.as_tensor(np.diff(knots.places))
    return values[segment] + (rises / widths)[segment] * (place - places[segment])


def _field(spec: SpatialPutting, size: HalfNormal, design: Design, sampler: str) -> Any:
    dims = None if spec.pooled else "green"
    sigma, delta = size.declare("sigma", dims), spec.delta.declare("delta", dims)
    if sampler == "gibbs":
        first, spacing, nodes = DeltaNodes.of(spec)
        nearest = pt.round((pt.log(delta) - first) / spacing).clip(0, nodes - 1)
        delta = pt.exp(first + spacing * nearest)
    field = GreenField(design, sigma, delta)
    if sampler == "nuts":
        standard = pm.Normal("field_z", dims="ball")
        return pm.Deterministic("field", field.from_standard(standard), dims="ball")
    return field.declare("field", dims="ball")
