"""Walking forward through past matches, forecasting each week from the weeks before it."""

import logging
from collections.abc import Iterator
from datetime import date
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sportsbayes.data_io import DataError, read_matches
from sportsbayes.data_io.errors import InputError, OptionError
from sportsbayes.models import CompositePoisson, DynamicRatings, SimplifiedPoisson
from sportsbayes.models.competitions.matches import (
    CHANCES,
    SCORES,
    SIDES,
    has_result,
    scored_in_play,
    team_names,
)
from sportsbayes.models.progress import progress_bar
from sportsbayes.models.spec import seed_or_drawn

from .executors import check_executor, run_jobs
from .notices import held_notices

type GoalsSpec = DynamicRatings | CompositePoisson | SimplifiedPoisson

_ABOUT = ["season", "competition", "status", "odds_home", "odds_draw", "odds_away"]
# All that a forecast may know of its own match.
_FIXTURE = ["date", "competition", *SIDES, "neutral"]
_TUESDAY = 1

_log = logging.getLogger(__name__)


class _Job(NamedTuple):
    spec: GoalsSpec
    history: pd.DataFrame
    fixtures: pd.DataFrame
    seed: int


def backtest(
    spec: GoalsSpec,
    matches: Any,
    start: date | str,
    seed: int | None = None,
    *,
    jobs: int | None = 1,
    scheduler: str | None = None,
    progress: bool | None = None,
) -> pd.DataFrame:
    """A forecast of each played match from `start` on, in the input's order.

    Each is made from the matches dated before the latest Tuesday on or before it. A static model
    is refitted every week, in `jobs` processes or on the Dask `scheduler`, with the same results.
    The match's own odds are kept beside the forecast, for `score_forecasts`.
    """
    if not isinstance(spec, GoalsSpec.__value__):
        raise InputError(f"A backtest needs a model of matches, such as DynamicRatings(): {spec!r}")
    check_executor(jobs, scheduler)
    seed = seed_or_drawn(seed)
    results, targets = _split(read_matches(matches), _day(start))

    weeks = _jobs(spec, results, targets[_FIXTURE], seed)
    total = 1 if isinstance(spec, DynamicRatings) else _cutoffs(targets).nunique()
    finished = []
    with progress_bar("Refitting", total, total > 1 and progress) as advance:
        for _, result in run_jobs(_forecast, weeks, jobs=jobs, scheduler=scheduler):
            finished.append(result)
            advance(1)
    chances, converged = zip(*finished, strict=True)
    if not all(converged):
        _log.warning("%d of %d weekly fits did not converge.", converged.count(False), total)

    table = targets[["date", *SIDES]].join([targets[SCORES].astype(int), pd.concat(chances)])
    table = table.join(targets.filter(_ABOUT)).reset_index(drop=True)
    table.attrs = {"model": type(spec).__name__, "seed": seed, "converged": all(converged)}
    return table


def _day(start: date | str) -> pd.Timestamp:
    day = pd.to_datetime(str(start), format="ISO8601", errors="coerce")
    if pd.isna(day):
        raise OptionError("start", f"must be a date, written as 2024-08-31, not {start!r}.")
    return day.tz_localize(None).normalize()


def _split(table: pd.DataFrame, start: pd.Timestamp) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The matches that have a result, and those of them to forecast."""
    results = table[has_result(table)]
    if results.empty:
        raise DataError("No match has a score, so there is nothing to test. Add played matches.")
    if len(undated := results[results["date"].isna()]):
        home, away = undated[SIDES].iloc[0]
        raise DataError(
            f"A backtest must know which matches came first, and {len(undated):,} played ones have "
            f"no date (the first is {home} v {away}). Add their dates."
        )
    targets = results[results["date"] >= start]
    if targets.empty:
        raise DataError(
            f"No match was played on or after {start:%Y-%m-%d}: the last was on "
            f"{results['date'].max():%Y-%m-%d}. Choose an earlier start."
        )
    if blind := (_cutoffs(targets) <= results["date"].min()).sum():
        _log.warning(
            "%d matches have none before their week, so their forecasts know nothing of the sport "
            "or its teams. A later start leaves them out.",
            blind,
        )
    return results, targets


def _cutoffs(matches: pd.DataFrame) -> pd.Series:
    days = matches["date"].dt.normalize()
    return days - pd.to_timedelta((days.dt.day_of_week - _TUESDAY) % 7, unit="D")


def _jobs(
    spec: GoalsSpec, results: pd.DataFrame, fixtures: pd.DataFrame, seed: int
) -> Iterator[_Job]:
    if isinstance(spec, DynamicRatings):
        yield _Job(spec, results, fixtures, seed)
        return
    for cutoff, week in fixtures.groupby(_cutoffs(fixtures)):
        own_seed = np.random.SeedSequence([seed, cutoff.toordinal()]).generate_state(1)[0]
        yield _Job(spec, results[results["date"] < cutoff], week, int(own_seed))


def _forecast(job: _Job) -> tuple[pd.DataFrame, bool]:
    """The chances for a job's fixtures, and whether its fit converged."""
    spec, history, fixtures, seed = job
    converged = True
    if scored_in_play(history).empty:
        chances = np.full((len(fixtures), 3), 1 / 3)
    elif isinstance(spec, DynamicRatings):
        chances = spec.walk_forward(history, fixtures, _cutoffs(fixtures))
    else:
        with held_notices():  # They would repeat every week.
            fit = spec.fit(history, seed=seed, cores=1, progress=False)
            new = team_names(fixtures).difference(fit.teams)
            chances, converged = fit.predict(fixtures, new=new)[CHANCES].to_numpy(), fit.converged
    return pd.DataFrame(chances, fixtures.index, CHANCES), converged
