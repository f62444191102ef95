"""What our own code put into a model, and how much of it a kernel may still be trusted with.

A kernel computes the stock terms and the stock likelihood. So each declaration notes the very
tensors that it made, and anything else found in the finished model is a user's.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pymc as pm
import pytensor.scalar as ps
import pytensor.tensor as pt
from pytensor.compile.ops import ViewOp
from pytensor.graph.replace import graph_replace

from sportsbayes.data_io.errors import InputError

from .evaluation import parents

_left_to_nuts: ContextVar[frozenset[str]] = ContextVar("left_to_nuts", default=frozenset())


@contextmanager
def leaving_to_nuts(terms: frozenset[str]) -> Iterator[None]:
    """Inside the block, these terms are declared in the parametrisation that suits NUTS."""
    token = _left_to_nuts.set(terms)
    try:
        yield
    finally:
        _left_to_nuts.reset(token)


@dataclass
class Record:
    """Notes on a model under construction, which the hooks find on the model itself."""

    options: Any
    design: Any
    sampler: str
    # The hook's name, and the rows that it is called on.
    hook: str
    rows: pd.DataFrame
    # Whether `predictor` is a log rate, as for putts, or a rate.
    logarithmic: bool
    # When predicting, what the stock hook returns in place of its terms' sum.
    stand_in: Any = None
    for_nuts: set[str] = field(default_factory=lambda: set(_left_to_nuts.get()))
    # Each term's free variables, with their transforms.
    terms: dict[str, dict[Any, Any]] = field(default_factory=dict)
    # Those, and the terms' deterministics, by name.
    declared: dict[str, Any] = field(default_factory=dict)
    potentials: list[Any] = field(default_factory=list)
    # What the stock hook returned, what the spec's hook returned, and that as a flat rate.
    predictor: Any = None
    hooked: Any = None
    rate: Any = None
    # The data, their variable, and the stock likelihood's variable with the rate that it got.
    counts: Any = None
    observed: Any = None
    stock_likelihood: tuple[Any, Any] | None = None

    def call(self, hook: Callable[[pd.DataFrame], Any], shape: tuple[int, ...]) -> Any:
        """Call the spec's hook in the model in context, which keeps these notes from now on."""
        pm.modelcontext(None).sportsbayes_record = self
        value = pt.as_tensor(hook(self.rows.copy()))
        if value.ndim != len(shape) or any(
            size not in (None, expected)
            for size, expected in zip(value.type.shape, shape, strict=True)
        ):
            raise InputError(f"{self.hook} must have the shape {shape}, not {value.type.shape}.")
        self.hooked = value
        return value

    def observe(self, likelihood: Callable[..., Any], name: str, rate: Any, **kwargs: Any) -> Any:
        """Call the spec's likelihood, and note the variable that it adds."""
        self.rate, self.counts = rate, kwargs["observed"]
        likelihood(name, rate, **kwargs)
        model = pm.modelcontext(None)
        if name not in model.named_vars:
            raise InputError(f"likelihood must add a variable under the name it is given, {name}.")
        self.observed = model[name]
        return self.observed

    def stock(self, rows: pd.DataFrame, value: Any, shape: tuple[int, ...]) -> Any:
        """What the stock hook returns, given the `rows` that it was passed and its terms' sum."""
        if self.stand_in is not None:
            return self.stand_in
        if not rows.reindex(columns=self.rows.columns).equals(self.rows):
            raise InputError(
                f"super().{self.hook} takes the table as it was given, since the fit is of that "
                "table. Change its rows or columns before fitting."
            )
        self.predictor = pt.specify_shape(value, shape)
        return self.predictor

    def for_kernel(self, term: str) -> bool:
        """Whether to declare a term as our kernels hold it."""
        return self.sampler != "nuts" and term not in self.for_nuts

    def claim(self, term: str, priors_are_known: bool) -> bool:
        """`for_kernel`, once a term whose priors no kernel can evaluate is left to NUTS."""
        if not priors_are_known:
            self.for_nuts.add(term)
        return self.for_kernel(term)

    @contextmanager
    def term(self, name: str) -> Iterator[None]:
        """Note the free variables declared inside the block as the term `name`."""
        model = pm.modelcontext(None).root
        before, named = len(model.free_RVs), set(model.named_vars)
        yield
        self.declared |= {key: model[key] for key in model.named_vars if key not in named}
        for rv in model.free_RVs[before:]:
            self.terms.setdefault(name, {})[rv] = model.rvs_to_transforms[rv]


def record_of(model: pm.Model | None = None) -> Record | None:
    """The notes on `model`, or on the one in context. A copy, as from `pm.do`, has none."""
    return getattr(pm.modelcontext(model).root, "sportsbayes_record", None)


def current_record(hook: str) -> Record:
    """The notes on the model that is being declared, for a stock hook."""
    model = pm.Model.get_context(error_if_none=False)
    record = model and record_of(model)
    if not record:
        raise InputError(
            f"{hook} works only inside the spec's own declaration. Override it, or add to the "
            "model that super().declare or build returns."
        )
    return record


class Known(NamedTuple):
    """The `terms` whose conditional our kernels compute once each log rate has `offset` added."""

    terms: frozenset[str] = frozenset()
    offset: Any = None


def known_terms(model: pm.Model) -> Known:
    """What of `model` is left to our kernels: nothing, when in doubt."""
    record = record_of(model)
    if record is None or not follows_hooks(model) or not _has_stock_likelihood(model, record):
        return Known()
    assert record.stock_likelihood
    rate = record.stock_likelihood[1]
    offset = None
    if rate is not record.rate or record.hooked is not record.predictor:
        if not _Shape(record).scales(rate):
            return Known()
        offset = _offset(record, rate)
    ours = {rv for variables in record.terms.values() for rv in variables} | {record.observed}
    foreign = [each for rv in model.basic_RVs if rv not in ours for each in rv.owner.inputs]
    foreign += [each for each in model.potentials if each not in record.potentials]
    touched = set(parents([*foreign, *([] if offset is None else [offset])], model.basic_RVs))
    intact = (
        name
        for name, variables in record.terms.items()
        if record.for_kernel(name)
        and all(model.rvs_to_transforms[rv] is transform for rv, transform in variables.items())
        and not touched & variables.keys()
    )
    return Known(frozenset(intact), offset)


def _offset(record: Record, rate: Any) -> Any:
    """The log of `rate` with the stock terms set to nothing, in as few operations as may be."""
    shape = record.predictor.type.shape
    neutral = {record.predictor: pt.as_tensor(np.full(shape, 0.0 if record.logarithmic else 1.0))}
    if rate is record.rate and record.logarithmic:
        return graph_replace(record.hooked, neutral)
    return pt.log(graph_replace(rate, neutral))


def follows_hooks(model: pm.Model) -> bool:
    """Whether the hooks still say how the observations arise, and so can predict others."""
    record = record_of(model)
    return (
        record is not None
        and record.observed in model.observed_RVs
        and all(rv in model.free_RVs for term in record.terms.values() for rv in term)
    )


def calls_stock_hook(model: pm.Model) -> bool:
    """Whether the model has the stock terms, which a hook that never calls `super()` leaves out."""
    return bool((record := record_of(model)) and record.predictor is not None)


def _has_stock_likelihood(model: pm.Model, record: Record) -> bool:
    if record.stock_likelihood is None or record.predictor is None:
        return False
    variable, rate = record.stock_likelihood
    return (
        variable is record.observed
        and rate.ndim == 1
        and np.array_equal(getattr(model.rvs_to_values[variable], "data", ()), record.counts)
        and all(potential in model.potentials for potential in record.potentials)
    )


class _Shape:
    """Recognises a rate that is the stock one times something else, by its graph alone."""

    def __init__(self, record: Record) -> None:
        self._record = record

    def scales(self, variable: Any) -> bool:
        """Whether `variable` is the stock rate times a factor that is free of it."""
        if variable is self._record.predictor:
            return not self._record.logarithmic
        if variable is self._record.rate and not self._record.logarithmic:
            return self.scales(self._record.hooked)
        operation, position, inner = self._step_down(variable)
        if isinstance(operation, ps.Exp):
            return self.shifts(inner)
        keeps = ps.Mul | ps.TrueDiv if position == 0 else ps.Mul
        return isinstance(operation, keeps | ps.Identity | ViewOp) and self.scales(inner)

    def shifts(self, variable: Any) -> bool:
        """Whether `variable` is the stock log rate plus a term that is free of it."""
        if variable is self._record.predictor:
            return self._record.logarithmic
        operation, position, inner = self._step_down(variable)
        if isinstance(operation, ps.Log):
            return self.scales(inner)
        keeps = ps.Add | ps.Sub if position == 0 else ps.Add
        return isinstance(operation, keeps | ps.Identity | ViewOp) and self.shifts(inner)

    def _step_down(self, variable: Any) -> tuple[Any, int, Any]:
        """The operation that made `variable`, and its one input that holds the stock predictor."""
        inputs = variable.owner.inputs if variable.owner else []
        holding = [k for k, each in enumerate(inputs) if parents([each], [self._record.predictor])]
        if len(holding) != 1:
            return None, 0, None
        operation = variable.owner.op
        return getattr(operation, "scalar_op", operation), holding[0], inputs[holding[0]]
