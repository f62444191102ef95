"""The checks and report sections of any PyMC model, which a family may replace."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar, Self

import pandas as pd

from sportsbayes.data_io.errors import InputError, listed, option
from sportsbayes.models import Fit

from ..checks import sampler
from ..checks.check import Check
from ..checks.predictive import values_check

_MOST_NAMED = 3


@dataclass(frozen=True, eq=False)
class Family[F: Fit]:
    """A fit, as checks and reports see it. A subclass's fields are the options of its report.

    The template reads this object as `family`. Inside `{% call optional(name) %}`, whatever
    raises `InputError` is left out, and the page gives the reason.
    """

    fit: F

    template: ClassVar[str] = "model.html"

    @property
    def title(self) -> str:
        return type(self.fit.spec).__name__

    def predictive_check(self) -> Check:
        """Whether data replicated from the fit look like the data."""
        return values_check(self.fit)

    def own_checks(self) -> list[Check]:
        """Any checks that only this family has."""
        return []

    def remedy(self) -> str:
        """What to do about chains that have not mixed."""
        return sampler.remedy(self.fit)

    @property
    def option_names(self) -> set[str]:
        return {field.name for field in fields(self)} - {"fit"}

    def with_options(self, **options: Any) -> Self:
        """With those of `options` that are not None. A bad one raises `InputError`."""
        given = {name: value for name, value in options.items() if value is not None}
        if unknown := sorted(given.keys() - self.option_names):
            unused = [option(name).removesuffix("=") for name in unknown]
            raise InputError(f"A {type(self.fit.spec).__name__} report takes no {listed(unused)}.")
        family = replace(self, **given)
        if given:
            family.try_options()
        return family

    def try_options(self) -> None:
        """Use the options before the page does, which would take a bad one for a missing part."""


def answers(question: Callable[[], object]) -> bool:
    """Whether the model has such a thing."""
    try:
        question()
    except InputError:
        return False
    return True


def title_of(kind: str, data: pd.DataFrame, event: str) -> str:
    """`kind`, then the data's few events and seasons by name."""

    def names(column: str) -> str:
        found = [name for name in data.get(column, pd.Series()).unique() if name]
        return listed(found) if len(found) <= _MOST_NAMED else f"{len(found)} {column}s"

    about = ", ".join(filter(None, [names(event), names("season")]))
    return f"{kind}: {about}" if about else kind
