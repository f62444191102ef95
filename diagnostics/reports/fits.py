"""The report of a fit, of any family."""

from collections.abc import Iterable
from dataclasses import fields
from typing import Any

from sportsbayes.models import Fit
from sportsbayes.models.interval import INTERVAL

from ..checks.diagnosis import Diagnosis, diagnosis_of
from ..families import Family, family_of
from .page import Target, write_page


def write_report(
    fit: Fit,
    path: Target,
    *,
    title: str | None = None,
    notices: Iterable[str] = (),
    cores: int | None = 1,
    **options: Any,
) -> Diagnosis:
    """Write the fit's report as one self-contained HTML file, and return its diagnosis.

    `options` are the family's: `baseline` and `adjust` for a putting fit's `strokes_gained`;
    `rules`, `deductions` and `divisions` for a goals fit's `standings`. `notices` are shown on
    the page. On Linux the pictures are drawn on `cores` cores, or all of them if it is None.
    """
    family = family_of(fit).with_options(**options)
    return _write(family.template, family, path, title or family.title, notices, cores=cores)


def report_options(fit: Fit) -> set[str]:
    """The `options` that `write_report` takes for this fit."""
    return family_of(fit).option_names


def write_fit_page(
    template: str, fit: Fit, path: Target, title: str, notices: Iterable[str], **content: Any
) -> Diagnosis:
    """Write another page that extends `fit.html`, and return the fit's diagnosis."""
    return _write(template, family_of(fit), path, title, notices, **content)


def _write(
    template: str,
    family: Family,
    path: Target,
    title: str,
    notices: Iterable[str],
    cores: int | None = 1,
    **content: Any,
) -> Diagnosis:
    fit, diagnosis = family.fit, diagnosis_of(family)
    shared = {
        "fit": fit,
        "family": family,
        "diagnosis": diagnosis,
        "parameters": Fit.main_table(fit).join(fit.convergence, on="parameter"),
        "model": type(fit.spec).__name__,
        "options": {field.name: getattr(fit.spec, field.name) for field in fields(fit.spec)},
        "interval": f"{INTERVAL:.0%}",
    }
    write_page(template, path, title, notices, cores, **shared, **content)
    return diagnosis
