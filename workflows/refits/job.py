"""Fitting one event, wherever the job runs: data go in and files come out, as bytes."""

import gc
import math
import tempfile
import traceback
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from sportsbayes import data_io, diagnostics
from sportsbayes.data_io.errors import InputError
from sportsbayes.models import Spec

from ..failures import FAULT, MENDABLE
from ..notices import held_notices
from ..results import ROUNDS, STROKES_GAINED, write_results
from .digests import VERSION


@dataclass(frozen=True)
class Job:
    """Everything that one fit needs."""

    name: str
    table: pd.DataFrame
    spec: Spec
    sampling: dict[str, Any]
    reporting: dict[str, Any]
    notices: list[str]
    report: bool = True
    version: str = VERSION


class Outcome(NamedTuple):
    """A job's files and figures, or its `error`, with the `trace` of one that is a fault."""

    files: dict[str, bytes]
    figures: dict[str, Any]
    notices: list[str]
    error: str = ""
    trace: str = ""

    @classmethod
    def failure(cls, error: Exception) -> "Outcome":
        """That of a job that ended in an error which the user can mend."""
        return cls({}, {}, [], str(error) or "There is not enough memory.")


def run_job(job: Job) -> Outcome:
    """Fit and report on one event. A failure is returned, so that it stops no other job."""
    if job.version != VERSION:
        raise InputError(
            f"A worker has sportsbayes {VERSION}, not {job.version}. Install one release on all."
        )
    with held_notices() as notices, tempfile.TemporaryDirectory() as scratch:
        notices += job.notices
        try:
            figures = _fit(job, Path(scratch), notices)
        except MENDABLE as error:
            return Outcome.failure(error)
        except Exception as error:
            message = f"{FAULT}: {type(error).__name__}: {error}"
            return Outcome({}, {}, [], message, traceback.format_exc())
        files = {file.name: file.read_bytes() for file in Path(scratch).iterdir()}
    if job.report:
        gc.collect()  # Figures hold cycles, which would otherwise pile up from event to event.
    return Outcome(files, figures, notices)


def _fit(job: Job, folder: Path, notices: list[str]) -> dict[str, Any]:
    fit = job.spec.fit(job.table, cores=1, progress=False, **job.sampling)
    notices = [*map(diagnostics.Understood, data_io.describe(job.table)), *notices]
    table, _ = write_results(fit, folder, notices, job.reporting | {"title": job.name}, job.report)
    if (folder / STROKES_GAINED).exists():
        # The same again with its types, for the season's table.
        table.assign(date=fit.data.get("date", pd.Series([pd.NaT])).min()).to_parquet(
            folder / ROUNDS
        )
    return {
        "status": "converged" if fit.converged else "not converged",
        "model": type(fit.spec).__name__,
        "rows": len(fit.data),
        "seed": fit.seed,
        "max_rhat": fit.max_rhat if math.isfinite(fit.max_rhat) else None,
        "min_ess": fit.min_ess,
    }
