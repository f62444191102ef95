"""Every check of a fit, and what to do about them."""

from collections.abc import Callable
from dataclasses import dataclass
from html import escape

import pandas as pd

from sportsbayes.data_io.errors import InputError
from sportsbayes.models import Fit
from sportsbayes.models.sampling.convergence import MAX_RHAT, MIN_ESS

from ..families import Family, family_of
from .check import Check
from .prior import prior_check
from .sampler import sampler_checks


@dataclass(frozen=True, eq=False, repr=False)
class Diagnosis:
    """What `diagnose` found. `converged` is about the sampler alone: `failed` covers the model."""

    converged: bool
    max_rhat: float
    min_ess: float
    advice: str
    checks: dict[str, Check]

    @property
    def failed(self) -> list[Check]:
        """The checks whose verdict is "fail"."""
        return [check for check in self.checks.values() if check.verdict == "fail"]

    def __repr__(self) -> str:
        return "\n".join([self.advice, *(f"  {check!r}" for check in self.checks.values())])

    def _repr_html_(self) -> str:
        checks = "".join(check._repr_html_() for check in self.checks.values())
        return f"<p><b>{escape(self.advice)}</b></p>{checks}"


def diagnose(fit: Fit) -> Diagnosis:
    """Check the sampler, the prior against the posterior, and predictions against the data."""
    return diagnosis_of(family_of(fit))


def diagnosis_of(family: Family) -> Diagnosis:
    fit, remedy = family.fit, family.remedy()
    checks = [
        *sampler_checks(fit, remedy),
        *family.own_checks(),
        _if_possible("prior", lambda: prior_check(fit)),
        _if_possible("predictive", family.predictive_check),
    ]
    by_name, advice = {check.name: check for check in checks}, _advice(fit, checks, remedy)
    return Diagnosis(fit.converged, fit.max_rhat, fit.min_ess, advice, by_name)


def _if_possible(name: str, check: Callable[[], Check]) -> Check:
    try:
        return check()
    except InputError as reason:
        return Check(name, "note", pd.DataFrame(), f"Not checked. {reason}")


def _advice(fit: Fit, checks: list[Check], remedy: str) -> str:
    if not fit.converged:
        return (
            f"Not converged: R-hat is up to {fit.max_rhat:.3f} (at most {MAX_RHAT} will do) and "
            f"ESS down to {fit.min_ess:,.0f} (at least {MIN_ESS}). {remedy}"
        )
    verdict = f"Converged: R-hat is at most {fit.max_rhat:.3f} and ESS at least {fit.min_ess:,.0f}."
    faults = [check.sentence for check in checks if check.verdict == "fail"]
    return " ".join([verdict, *(faults or ["No check failed, so nothing needs doing."])])
