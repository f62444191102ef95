"""The contract that every model keeps: read data, declare itself in PyMC, offer steps, fit."""

from __future__ import annotations

import json
import multiprocessing
import os
import secrets
import sys
from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass, fields, replace
from html import escape
from numbers import Integral
from typing import TYPE_CHECKING, Any, ClassVar, Self

from sportsbayes.data_io.errors import InputError, OptionError

from .options import options

if TYPE_CHECKING:
    import pandas as pd
    import pymc as pm
    from pymc.step_methods import BlockedStep

    from .fit import Fit

_RANGES = {
    "seed": (0, 2**128),
    "draws": (4, 100_000),
    "tune": (0, 100_000),
    "chains": (1, 64),
    "cores": (1, 1024),
}


@dataclass(frozen=True)
class Run:
    """How long and how wide one call of `pm.sample` is."""

    draws: int = 1000
    tune: int = 1000
    chains: int = 4
    cores: int = 1
    thin: int = 1
    progress: bool | None = None


def forkable_cores() -> int:
    """The cores that a large fit uses unasked.

    One, unless workers would be forked: any other way re-runs a script that has no `__main__`
    guard. A worker process may not have children at all.
    """
    method = multiprocessing.get_start_method(allow_none=True) or "fork"
    if sys.platform != "linux" or method != "fork" or multiprocessing.parent_process():
        return 1
    return len(os.sched_getaffinity(0))


@options
class Spec[Design, Result: Fit](ABC):
    """A model's options and priors. It holds no data and no draws.

    A family fills in the abstract methods. Its `Design` is the table turned into the index
    arrays that the declaration, the kernels and the fit all share.
    """

    samplers: ClassVar[tuple[str, ...]] = ("gibbs", "classic", "nuts")

    @property
    def keep(self) -> tuple[str, ...]:
        """The columns that the model needs beyond its reader's own, as `keep=` takes them."""
        return ()

    def numbers_kept(self, table: pd.DataFrame) -> int:
        """Roughly how many numbers a draw holds, known before anything slow is imported."""
        return 0

    @abstractmethod
    def read(self, data: Any) -> pd.DataFrame:
        """The validated table that this model would fit."""

    @abstractmethod
    def design(self, table: pd.DataFrame) -> Design:
        """The table as arrays."""

    @abstractmethod
    def _declare(self, design: Design, sampler: str) -> pm.Model:
        """The PyMC model. Every variable that is not a scalar has named dims."""

    @abstractmethod
    def _fit_class(self) -> type[Result]:
        """The family's result."""

    def _steps(self, design: Design, model: pm.Model, sampler: str) -> list[BlockedStep]:
        """Step methods for the model that `_declare` gave: NUTS, unless the family has its own."""
        return self.steps(model, "nuts")

    def suited_to(self, table: pd.DataFrame) -> Self:
        """The spec that `fit` uses for `table`: this one, unless the data allow only less."""
        return self

    @property
    def redeclared(self) -> bool:
        """Whether a subclass declares the model, so that no kernel is known to compute it."""
        return not type(self)._declare.__module__.startswith("sportsbayes.")

    def _default_run(self, design: Design, sampler: str) -> Run:
        """A first run that is usually long enough."""
        return Run()

    def _check_sampler(self, sampler: str) -> None:
        """Raise `ValueError` unless `sampler` is exact for these options."""
        if sampler not in self.samplers:
            raise OptionError(
                "sampler", f"must be one of {', '.join(self.samplers)}, not {sampler!r}."
            )

    def _sample(
        self, table: pd.DataFrame, sampler: str, run: Run, seed: int, design: Design
    ) -> Result:
        """One run of the sampler."""
        from .sampling.runs import sample

        model = self._declare(design, sampler)
        steps = None if sampler == "nuts" else self._steps(design, model, sampler)
        return self._fit_class()(self, table, sample(model, steps, run, seed))

    def build(self, data: Any, sampler: str = "gibbs") -> pm.Model:
        """The model's one definition, in the parametrisation that suits `sampler`."""
        self._check_sampler(sampler)
        table = self.read(data)
        spec = self.suited_to(table)
        model = spec._declare(spec.design(table), sampler)
        model.sportsbayes_table = table
        return model

    def steps(self, model: pm.Model, sampler: str = "gibbs") -> list[BlockedStep]:
        """Step methods for `pm.sample(step=...)`.

        Raises `ValueError` if `model` is not the one that `build` gives, because our kernels
        would then draw from another posterior than the model's.
        """
        import pymc as pm

        from .sampling.guard import built_table, require_same_model

        self._check_sampler(sampler)
        if sampler == "nuts":
            return [pm.NUTS(model=model, target_accept=0.9)]
        if self.redeclared:
            return self.steps(model, "nuts")
        table = self.read(built_table(model))
        spec = self.suited_to(table)
        design = spec.design(table)
        require_same_model(model, spec._declare(design, sampler))
        return spec._steps(design, model, sampler)

    def fit(
        self,
        data: Any,
        *,
        seed: int | None = None,
        draws: int | None = None,
        tune: int | None = None,
        chains: int = 4,
        cores: int | None = None,
        sampler: str = "gibbs",
        progress: bool | None = None,
    ) -> Result:
        """Draw from the posterior given `data`, which is anything that the reader takes.

        With `draws=None` it samples until R-hat <= 1.01 and bulk and tail ESS >= 400, up to a
        cap. A seed gives the same draws on any number of cores; with none, one is drawn and
        recorded. `progress=None` shows a bar only on a terminal.
        """
        asked = sampling_options(draws=draws, tune=tune, chains=chains, cores=cores)
        seed = seed_or_drawn(seed)
        self._check_sampler(sampler)
        sampler = "nuts" if self.redeclared else sampler
        table = self.read(data)
        spec = self.suited_to(table)
        design = spec.design(table)

        from .sampling.convergence import sample_until_converged

        def attempt(run: Run) -> Result:
            fit = spec._sample(table, sampler, run, seed, design)
            fit.idata.attrs.update(sampler=sampler, seed=str(seed))
            return fit

        run = replace(spec._default_run(design, sampler), progress=progress, **asked)
        return attempt(run) if draws else sample_until_converged(attempt, run)

    def to_json(self) -> str:
        """The spec as text that `Spec.from_json` reads."""
        return json.dumps({"model": type(self).__name__, "options": asdict(self)})

    @staticmethod
    def from_json(text: str) -> Spec:
        """The spec that `to_json` wrote."""
        from sportsbayes import models

        saved = json.loads(text)
        kind = getattr(models, saved["model"], None)
        if not (isinstance(kind, type) and issubclass(kind, Spec)):
            raise InputError(f"{saved['model']!r} is not a sportsbayes model.")
        return kind(**saved["options"])

    def _repr_html_(self) -> str:
        rows = {field.name: getattr(self, field.name) for field in fields(self)}
        return html_table(type(self).__name__, rows)


def html_table(title: str, rows: dict[str, Any]) -> str:
    """A two-column table for Jupyter."""
    cells = "".join(
        f'<tr><th>{escape(name)}</th><td style="text-align:left">{escape(str(value))}</td></tr>'
        for name, value in rows.items()
    )
    return f"<table><caption><b>{escape(title)}</b></caption>{cells}</table>"


def seed_or_drawn(seed: int | None) -> int:
    """`seed`, checked, or a random one that can be recorded."""
    return sampling_options(seed=seed).get("seed", secrets.randbits(32))


def sampling_options(**given: int | None) -> dict[str, Any]:
    """Those of `fit`'s numeric arguments that were given. Raises `ValueError` for a bad one."""
    for name, value in given.items():
        least, most = _RANGES[name]
        if value is not None and not (isinstance(value, Integral) and least <= int(value) <= most):
            raise OptionError(
                name, f"must be a whole number from {least} to {most:.6g}, not {value!r}."
            )
    return {name: int(value) for name, value in given.items() if value is not None}
