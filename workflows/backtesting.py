"""Walking forward through the past, forecasting each part of it from what came before."""

import logging
from datetime import date
from typing import Any, Literal

import numpy as np
import pandas as pd

from sportsbayes.data_io.errors import InputError, OptionError
from sportsbayes.models.backtests import Forecasts, Round
from sportsbayes.models.progress import progress_bar
from sportsbayes.models.sampling.options import seed_or_drawn
from sportsbayes.models.spec import Spec

from .executors import check_executor, run_jobs
from .notices import held_notices

_log = logging.getLogger(__name__)


def backtest(
    spec: Spec,
    matches: Any,
    start: date | str,
    seed: int | None = None,
    *,
    every: Literal["week", "day"] = "week",
    jobs: int | None = 1,
    scheduler: str | None = None,
    progress: bool | None = None,
) -> pd.DataFrame:
    """A forecast of each played match from `start` on, in the input's order.

    Each is made from the matches dated before the latest Tuesday on or before it, or before its
    own day if `every` is "day". A static model is refitted each time, in `jobs` processes or on
    the Dask `scheduler`, with the same results. The match's own odds are kept beside the forecast,
    for `score_forecasts`.
    """
    if not isinstance(spec, Spec):
        raise InputError(f"A backtest needs a model, such as DynamicRatings(), not {spec!r}.")
    if every not in ("week", "day"):
        raise OptionError("every", f"must be week or day, not {every!r}.")
    check_executor(jobs, scheduler)
    seed = seed_or_drawn(seed)
    plan = spec.backtest_plan(matches, _day(start), every)

    seeded, finished = ((each, seed) for each in plan.rounds), []
    with progress_bar("Refitting", plan.count, plan.count > 1 and progress) as advance:
        for _, forecasts in run_jobs(_forecast, seeded, jobs=jobs, scheduler=scheduler):
            finished.append(forecasts)
            advance(1)
    tables, converged = zip(*finished, strict=True)
    if not all(converged):
        _log.warning("%d of %d fits did not converge.", converged.count(False), plan.count)

    table = plan.rows.join(pd.concat(tables)).join(plan.outcomes).reset_index(drop=True)
    name = type(spec).__name__
    table.attrs = {"model": name, "seed": seed, "every": every, "converged": all(converged)}
    return table


def _day(start: date | str) -> pd.Timestamp:
    day = pd.to_datetime(str(start), format="ISO8601", errors="coerce")
    if pd.isna(day):
        raise OptionError("start", f"must be a date, written as 2024-08-31, not {start!r}.")
    return day.tz_localize(None).normalize()


def _forecast(job: tuple[Round, int]) -> Forecasts:
    (key, forecast), seed = job
    with held_notices():  # They would repeat in every round.
        return forecast(int(np.random.SeedSequence([seed, key]).generate_state(1)[0]))
