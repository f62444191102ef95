"""The putting model in PyMC: the definition that every sampler is tested against."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
import pymc as pm
import pytensor.tensor as pt
from pytensor.tensor import TensorVariable

from ..graph.record import Record, current_record
from ..sampling.kernels.kernel_priors import kernel_prior, kernels_know
from ..sampling.kernels.tabulating import declare_prior
from ..truncated_poisson import TruncatedPoisson
from . import terms
from .covariance import DeltaNodes
from .curve import FixedCurve, LearnedCurve
from .design import OBSERVED, Design
from .field_prior import GreenField
from .options import PuttingOptions
from .sampler.likelihood import SHORTEST_FEET, Knots
from .terms import FIELD, Term

# The curve and nu, which the data tie closely together, count as one term.
CURVE = "curve"


def declare(
    spec: PuttingOptions,
    design: Design,
    sampler: str,
    log_rate: Callable[[pd.DataFrame], Any],
    likelihood: Callable[..., Any],
) -> pm.Model:
    """The model that the two hooks give."""
    record = Record(spec, design, sampler, "log_rate", design.table, logarithmic=True)
    with _model(record) as model:
        rate = pt.exp(record.call(log_rate, design.count.shape))
        record.observe(likelihood, OBSERVED, rate, observed=design.count, dims="putt")
    return model


@contextmanager
def rehearsal(
    spec: PuttingOptions, design: Design, log_rate: Callable[..., Any], rows: pd.DataFrame
) -> Iterator[Record]:
    """A model in which `log_rate` has been called on `rows`, with a stand-in for the stock sum."""
    stand_in = pt.tensor(shape=(len(rows),))
    record = Record(spec, design, "classic", "log_rate", rows, True, stand_in)
    with _model(record):
        record.call(log_rate, (len(rows),))
        yield record


def _model(record: Record) -> pm.Model:
    coords = record.design.coords(record.options) | {"putt": range(len(record.rows))}
    return pm.Model(coords=coords, model=None)


def stock_log_rate(putts: pd.DataFrame) -> TensorVariable:
    """Declare every term, and add them up."""
    record = current_record("log_rate")
    design, taken = record.design, {}
    for term in design.terms:
        with record.term(term.name):
            values = _field(record, term) if term.name == FIELD else _term(record, term)
        taken[term.name] = term.loading.apply(pt.as_tensor(values).ravel())

    def curve(stretch: Any) -> TensorVariable:
        with record.term(CURVE):
            return curve_at(record.options.curve, design.feet, 1 + stretch)

    return record.stock(putts, terms.log_rate(curve, design.terms, taken), design.count.shape)


def stock_likelihood(name: str, rate: TensorVariable, **kwargs: Any) -> TensorVariable:
    """A Conway-Maxwell count, cut off at `max_putts`."""
    record = current_record("likelihood")
    spec = record.options
    with record.term(CURVE):
        nu = declare_prior(spec.nu, "nu", for_kernel=record.claim(CURVE, kernels_know(spec.nu)))
    variable = TruncatedPoisson(name, mu=rate, upper=spec.max_putts - 1, nu=nu, **kwargs)
    record.stock_likelihood = variable, rate
    return variable


def _term(record: Record, term: Term) -> Any:
    """Effects are centred for our kernels, and non-centred for NUTS."""
    positive = term.scale is not None
    ours = record.claim(term.name, kernels_know(term.prior, positive=positive))
    if term.scale is None:
        return declare_prior(term.prior, term.name, *term.dims, positive=False, for_kernel=ours)
    sd = declare_prior(term.prior, term.scale, for_kernel=ours)
    if ours or isinstance(sd, float):
        return pm.Normal(term.name, 0, sd, dims=term.dims)
    standard = pm.Normal(f"{term.name}_z", dims=term.dims)
    return pm.Deterministic(term.name, sd * standard, dims=term.dims)


def _field(record: Record, term: Term) -> Any:
    """The tuned sampler gets V at the nodes of delta, and NUTS a non-centred field."""
    spec = record.options
    ours = record.claim(FIELD, kernels_know(term.prior, spec.delta))
    dims = None if spec.pooled else "green"
    sigma = declare_prior(term.prior, "sigma", dims, for_kernel=ours)
    delta = declare_prior(spec.delta, "delta", dims, for_kernel=ours)
    if ours and record.sampler == "gibbs" and isinstance(delta, TensorVariable):
        first, spacing, nodes = DeltaNodes.of(kernel_prior(spec.delta), spec.delta_nodes)
        nearest = pt.round((pt.log(delta) - first) / spacing).clip(0, nodes - 1)
        delta = pt.exp(first + spacing * nearest)
    field = GreenField(record.design, sigma, delta, spec.covariance)
    if ours:
        return field.declare(FIELD, dims="ball")
    standard = pm.Normal(f"{FIELD}_z", dims="ball")
    return pm.Deterministic(FIELD, field.from_standard(standard), dims="ball")


def curve_at(curve: LearnedCurve | FixedCurve, feet: np.ndarray, stretch: Any) -> TensorVariable:
    """g at each putt's stretched distance."""
    knots = Knots.of(curve)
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
