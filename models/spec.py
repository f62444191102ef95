"""The contract that every model keeps: read data, declare itself in PyMC, offer steps, fit."""

from __future__ import annotations

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict, fields, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

import pydantic

from sportsbayes import data_io
from sportsbayes.data_io.errors import DataError, OptionError

from .display import html_table
from .options import options
from .priors import Prior
from .sampling.options import Run, sampling_options, seed_or_drawn

if TYPE_CHECKING:
    import pandas as pd
    import pymc as pm
    import xarray as xr
    from pymc.step_methods import BlockedStep

    from .backtests import Plan
    from .fit import Fit

_RENAMED_HOOKS = {"_declare": "declare", "_fit_class": "fit_class", "_steps": "steps"}
# Users' classes, the latest last, so that a saved fit can find its own without importing.
_defined: list[type[Spec]] = []


def _is_ours(definition: Any) -> bool:
    return str(getattr(definition, "__module__", "")).startswith("sportsbayes.")


@options
class Spec[Design, Result: Fit](ABC):
    """A model's options and priors. It holds no data and no draws.

    A new model needs only `declare`. Its `Design` is the table turned into whatever the
    declaration and the fit share: by default, the table itself.
    """

    # Those that it has. The default, "gibbs", means the best of them.
    samplers: ClassVar[tuple[str, ...]] = ("nuts",)
    # The kinds of table that it takes, in `read_any`'s words, if it says.
    reads: ClassVar[tuple[str, ...]] = ()
    # The methods that make the model what it is.
    hooks: ClassVar[tuple[str, ...]] = ("design", "declare", "build")

    def __init_subclass__(cls, **more: Any) -> None:
        super().__init_subclass__(**more)
        if not _is_ours(cls):
            for old in _RENAMED_HOOKS.keys() & vars(cls).keys():
                raise TypeError(f"{cls.__name__}.{old} is now called {_RENAMED_HOOKS[old]}.")
            _defined.append(cls)

    def read(self, data: Any) -> pd.DataFrame:
        """The table that this model would fit. Reading that table again must change nothing."""
        import pandas as pd

        if isinstance(data, pd.DataFrame):
            return data.copy()
        return data_io.read_any(data, keep=self.columns_read)[1]

    def design(self, table: pd.DataFrame) -> Design:
        """The table in the form that `declare` takes."""
        return table

    @abstractmethod
    def declare(self, design: Design, sampler: str) -> pm.Model:
        """The PyMC model, in the parametrisation that suits `sampler`."""

    def fit_class(self) -> type[Result]:
        """What `fit` returns."""
        from .fit import Fit

        return Fit  # type: ignore[return-value]

    @property
    def keep(self) -> tuple[str, ...]:
        """The columns that the model needs beyond its reader's own, as `keep=` takes them."""
        return ()

    @property
    def columns_read(self) -> list[str]:
        """What to give a reader as `keep=`."""
        return [self.keep] if isinstance(self.keep, str) else list(self.keep)

    @property
    def changed(self) -> bool:
        """Whether a user's code has a say in the model."""
        return self.overrides(*self.hooks)

    def overrides(self, *methods: str) -> bool:
        """Whether any of these methods is a user's."""
        return not all(_is_ours(getattr(type(self), method)) for method in methods)

    def suited_to(self, table: pd.DataFrame) -> Self:
        """The spec that `fit` uses for `table`: this one, unless the data allow only less."""
        return self

    def numbers_kept(self, table: pd.DataFrame) -> int:
        """Roughly how many numbers a draw holds, known before anything slow is imported."""
        return 0

    def backtest_plan(self, data: Any, start: pd.Timestamp, every: str) -> Plan:
        """What `workflows.backtest` forecasts, and how: by default, as the fit says."""
        return self.fit_class().backtest_plan(self, data, start, every)

    def build(self, data: Any, sampler: str = "gibbs") -> pm.Model:
        """The model's one definition, in the parametrisation that suits `sampler`."""
        sampler = self._checked_sampler(sampler)
        table = self.read(data)
        spec = self.suited_to(table)
        return spec.declare(spec.design(table), sampler)

    def steps(self, model: pm.Model, sampler: str = "gibbs") -> list[BlockedStep]:
        """A step for each block of `model`, for `pm.sample(step=...)`.

        Ours go to the blocks that they are known to compute, and NUTS to the rest.
        """
        from .sampling.steps.assignment import with_nuts

        sampler = self._checked_sampler(sampler)
        return with_nuts(model, [] if sampler == "nuts" else self._own_steps(model, sampler, False))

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
        sampler = self._checked_sampler(sampler)
        table = self.read(data)
        spec = self.suited_to(table)
        design = spec.design(table)

        from .sampling.convergence import sample_until_converged

        run = replace(spec._default_run(design, sampler), progress=progress, **asked)
        with spec._sampling(table, sampler, seed, design) as sample:

            def attempt(run: Run) -> Result:
                fit = sample(run)
                fit.idata.attrs = {"sampler": sampler, "seed": str(seed)} | fit.idata.attrs
                return fit

            return attempt(run) if draws else sample_until_converged(attempt, run)

    def sampled_model(
        self, table: pd.DataFrame, design: Design, sampler: str
    ) -> tuple[pm.Model, str]:
        """The model that `fit` samples when asked for `sampler`, and the sampler that it gets."""
        if self.overrides("build"):
            return self.build(table, sampler), sampler
        return self.declare(design, sampler), sampler

    def _own_steps(self, model: pm.Model, sampler: str, fused: bool) -> list[BlockedStep]:
        """Our steps for what they compute of `model`: one for each block, or `fused` into one."""
        return []

    @property
    def _is_stock(self) -> bool:
        """Whether no user's code has a say in the model or in how it is sampled."""
        return not (self.changed or self.overrides("steps", "sampled_model"))

    def _fit_of(self, table: pd.DataFrame, design: Design, idata: xr.DataTree) -> Result:
        """The fit of draws that were made without declaring the model."""
        fit = self.fit_class()(self, table, idata)
        vars(fit)["design"] = design
        return fit

    def _default_run(self, design: Design, sampler: str) -> Run:
        """A first run that is usually long enough."""
        return Run()

    def _checked_sampler(self, sampler: str) -> str:
        """The sampler meant, if it is exact for these options."""
        if sampler == "gibbs" and sampler not in self.samplers:
            return self.samplers[0]
        if sampler not in self.samplers:
            choices = ", ".join(self.samplers)
            raise OptionError("sampler", f"must be one of {choices}, not {sampler!r}.")
        return sampler

    @contextmanager
    def _sampling(
        self, table: pd.DataFrame, sampler: str, seed: int, design: Design
    ) -> Iterator[Callable[[Run], Result]]:
        """Yield a function from a run to its fit. Each run continues the one before."""
        from .sampling.steps.assignment import with_nuts
        from .sampling.steps.runs import Sampler

        model, sampler = self.sampled_model(table, design, sampler)
        steps = None
        if self.overrides("steps"):
            steps = self.steps(model, sampler)
        elif sampler != "nuts":
            steps = with_nuts(model, self._own_steps(model, sampler, True))

        def sample(run: Run) -> Result:
            idata = chains.run(run)
            idata.attrs["sampler"] = sampler
            return self.fit_class().sampled(self, table, idata, model)

        with closing(Sampler(model, steps, seed)) as chains:
            yield sample

    def to_json(self) -> str:
        """The spec as text that `Spec.from_json` reads."""
        kind = type(self)
        origin = {} if _is_ours(kind) else {"defined_in": kind.__module__}
        saved = {"model": kind.__name__, "options": asdict(self), **origin}
        return json.dumps(saved, default=_as_json)

    @staticmethod
    def from_json(text: str) -> Spec:
        """The spec that `to_json` wrote. It imports nothing: a user's class must be defined."""
        saved = json.loads(text)
        kind = _class_named(saved["model"], saved.get("defined_in"))
        return pydantic.TypeAdapter(kind).validate_python(saved["options"])

    def _repr_html_(self) -> str:
        rows = {field.name: getattr(self, field.name) for field in fields(self)}
        return html_table(type(self).__name__, rows)


def _as_json(value: Any) -> Any:
    if not isinstance(value, Prior):
        raise TypeError(f"A spec's options must be data that JSON holds, not {value!r}.")
    return value.to_dict()


def _class_named(name: str, module: str | None) -> type[Spec]:
    from sportsbayes import models

    ours = getattr(models, name) if module is None and name in dir(models) else None
    if isinstance(ours, type) and issubclass(ours, Spec):
        return ours
    namesakes = [kind for kind in _defined if kind.__name__ == name]
    if not namesakes:
        raise DataError(
            f"This is a fit of {name}, which is not one of sportsbayes's models. Define or import "
            f"the class {name} in Python, and then load the fit there. On the command line, give "
            "--define FILE.py."
        )
    return ([kind for kind in namesakes if kind.__module__ == module] or namesakes)[-1]
