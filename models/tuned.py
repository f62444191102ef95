"""What the specs with kernels of their own share: covariates, hooks, and the choice of sampler."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import field
from typing import TYPE_CHECKING, Any

from pydantic import field_validator

from sportsbayes.data_io.errors import InputError

from .options import options
from .priors import Normal, PriorOrNumber
from .spec import Spec

if TYPE_CHECKING:
    import pandas as pd
    import pymc as pm
    from pymc.step_methods import BlockedStep

    from .fit import Fit


@options
class CovariateOptions:
    """`covariates` name columns that add to the log rate. `covariate_prior` is the prior of each
    one's effect for one standard deviation of its column."""

    covariates: tuple[str, ...] = field(default=(), kw_only=True)
    covariate_prior: PriorOrNumber = field(default=Normal(0, 1), kw_only=True)

    @field_validator("covariates", mode="before")
    @classmethod
    def _one_or_more(cls, names: Any) -> Any:
        return (names,) if isinstance(names, str) else names


@options
class TunedSpec[Design, Result: Fit](CovariateOptions, Spec[Design, Result]):
    """A spec with stock terms, hooks that change them, and kernels for what is left unchanged."""

    samplers = ("gibbs", "classic", "nuts")
    hooks = (*Spec.hooks, "likelihood")

    @property
    def keep(self) -> tuple[str, ...]:
        return self.covariates

    @property
    def columns_read(self) -> list[str]:
        """A subclass may set `keep` to its hooks' columns, and still take covariates."""
        return list(dict.fromkeys([*self.covariates, *super().columns_read]))

    def sampled_model(
        self, table: pd.DataFrame, design: Design, sampler: str
    ) -> tuple[pm.Model, str]:
        """Terms that no kernel is known to compute are declared again, as suits NUTS."""
        from .graph.hooks import check_rows
        from .graph.record import known_terms, leaving_to_nuts, record_of

        model, _ = super().sampled_model(table, design, sampler)
        if self.changed:
            check_rows(model)
        if sampler == "nuts":
            return model, sampler
        known, record = known_terms(model), record_of(model)
        others = frozenset(record.terms) - known.terms if record else frozenset()
        if sampler == "classic":
            _require_stock(model)
        if not known.terms:
            return super().sampled_model(table, design, "nuts")
        if others:
            with leaving_to_nuts(others):
                return super().sampled_model(table, design, sampler)
        return model, sampler

    def _own_steps(self, model: pm.Model, sampler: str, fused: bool) -> list[BlockedStep]:
        from .graph.record import known_terms, record_of

        record = record_of(model)
        if sampler == "classic":
            _require_stock(model)
        if sampler == "nuts" or not known_terms(model).terms:
            return []
        assert record
        # The model's own options are the ones that hold, whichever spec is asked.
        return record.options._kernel_steps(model, record.options._checked_sampler(sampler), fused)

    @abstractmethod
    def _kernel_steps(self, model: pm.Model, sampler: str, fused: bool) -> list[BlockedStep]:
        """Steps for the known terms of a model that this spec declared."""


def _require_stock(model: pm.Model) -> None:
    from .graph.record import known_terms, record_of

    known, record = known_terms(model), record_of(model)
    if not record or known.terms != record.terms.keys() or known.offset is not None:
        raise InputError(
            "The classic sampler has steps only for the paper's own model, as build gives it for "
            "that sampler, and this one is another. Use the default sampler."
        )
