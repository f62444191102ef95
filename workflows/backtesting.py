"""Walking forward through the past, forecasting each part of it from what came before."""

import logging
from collections.abc import Iterator
from datetime import date
from typing import Any, Literal

import pandas as pd

from sportsbayes.data_io.errors import InputError, OptionError
from sportsbayes.models.backtests import Forecasts, Round, seed_for
from sportsbayes.models.progress import progress_bar
from sportsbayes.models.sampling.options import seed_or_drawn
from sportsbayes.models.spec import Spec

from .checkpoints import Checkpoint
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
    checkpoint: Checkpoint | None = None,
) -> pd.DataFrame:
    """A forecast of each played match from `start` on, in the input's order.

    Each is made from the matches dated before the latest Tuesday on or before it, or before its
    own day if `every` is "day". A static model is refitted each time, in `jobs` processes or on
    the Dask `scheduler`, with the same results. The match's own odds are kept beside the forecast,
    for `score_forecasts`. A `checkpoint` keeps finished rounds if the workers are lost.
    """
    if not isinstance(spec, Spec):
        raise InputError(f"A backtest needs a model, such as DynamicRatings(), not {spec!r}.")
    if every not in ("week", "day"):
        raise OptionError("every", f"must be week or day, not {every!r}.")
    check_executor(jobs, scheduler)
    seed = seed_or_drawn(checkpoint.seed if checkpoint and seed is None else seed)
    plan = spec.backtest_plan(matches, _day(start), every)

    finished = checkpoint.rounds(spec, matches, _day(start), every, seed) if checkpoint else {}
    with progress_bar("Refitting", plan.count, plan.count > 1 and progress) as advance:

        def unfinished() -> Iterator[tuple[Round, int]]:
            for each in plan.rounds:
                if each.key in finished:
                    advance(each.fits)
                else:
                    yield each, seed

        for _, done in run_jobs(_forecast, unfinished(), jobs=jobs, scheduler=scheduler):
            key, fits, finished[key] = done
            advance(fits)
    tables, converged = zip(*finished.values(), strict=True)
    if not all(converged):
        _log.warning("At least %d of %d fits did not converge.", converged.count(False), plan.count)

    table = plan.rows.join(pd.concat(tables)).join(plan.outcomes).reset_index(drop=True)
    name = type(spec).__name__
    table.attrs = {"model": name, "seed": seed, "every": every, "converged": all(converged)}
    return table


def _day(start: date | str) -> pd.Timestamp:
    day = pd.to_datetime(str(start), format="ISO8601", errors="coerce")
    if pd.isna(day):
        raise OptionError("start", f"must be a date, written as 2024-08-31, not {start!r}.")
    return day.tz_localize(None).normalize()


def _forecast(job: tuple[Round, int]) -> tuple[int, int, Forecasts]:
    (key, forecast, fits), seed = job
    with held_notices():  # They would repeat in every round.
        return key, fits, forecast(seed_for(key, seed))
