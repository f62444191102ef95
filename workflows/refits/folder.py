"""Fitting every tournament and league season in a folder, and only those that have changed."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock, Timeout

from sportsbayes import data_io, models
from sportsbayes.data_io import DataError
from sportsbayes.models import Spec
from sportsbayes.models.competitions.formats.choice import read_rules
from sportsbayes.models.sampling.options import sampling_options

from ..executors import check_executor
from ..results import RATINGS, ROUNDS, STROKES_GAINED, read_baseline
from .catalogue import Catalogue
from .inputs import LOCK, list_files
from .ledger import Ledger
from .run import Method, RefitRun

_CATALOGUE = ".catalogue.json"
_log = logging.getLogger(__name__)


def refit(
    folder: str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    putting: Spec | None = None,
    goals: Spec | None = None,
    players: Spec | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    exclude: Iterable[str] = (),
    force: bool = False,
    report: bool = True,
    sampler: str = "gibbs",
    draws: int | None = None,
    tune: int | None = None,
    chains: int = 4,
    baseline: Any = None,
    adjust: str | None = None,
    rules: Any = None,
    columns: Mapping[str, str] | None = None,
    keep: Iterable[str] = (),
    aliases: Any = None,
    teams: Any = None,
    units: str | None = None,
    dayfirst: bool | None = None,
    neutral: bool | None = None,
    per_round: bool | None = None,
    season: str | None = None,
    competition: str | None = None,
    progress: bool | None = None,
    say: Callable[[str], None] | None = None,
) -> pd.DataFrame:
    """Fit each tournament and league season under `folder`, and write the results under `out`.

    An event is skipped if its data, options, model code, seed and our version are what they were.
    A bad file stops no other: look for "failed" in the `status` column.

    Args:
        putting: The spec for putts, by default `SpatialPutting()`.
        goals: The spec for matches, by default `CompositePoisson()`. Totals get the simplified one.
        players: The spec for golfers' rounds, by default `PlayerRatings()`.
        seed: The seed of every fit. With none, each takes its own from its data and options.
        jobs: How many local processes fit at once.
        scheduler: The address of a Dask scheduler, in place of `jobs`.
        exclude: Patterns, such as "*_pins.csv", for files and folders to pass over.
        force: Fit even what is unchanged.
        report: Whether each event gets a report, which takes longer than a small fit does.
        keep: Columns that a model's hooks use, beyond its covariates.
        season, competition: Fit only this one. Rows that name none take it.
        say: Is given each line of what the folder was found to hold, before anything is fitted.

    The other options are those of `Spec.fit`, of the reports and of the readers.

    Returns:
        The manifest: a row for each event, and for each file that failed or was ignored.
    """
    folder = Path(data_io.only_match(folder, folders=True)).expanduser()
    out = Path(out).expanduser()
    _check_folders(folder, out)
    check_executor(jobs, scheduler)
    sampling = sampling_options(draws=draws, tune=tune, chains=chains) | {"sampler": sampler}
    seed = sampling_options(seed=seed).get("seed")
    gains = {"baseline": read_baseline(baseline)}
    league = {"rules": None if rules is None else read_rules(rules)}
    putting, goals = putting or models.SpatialPutting(), goals or models.CompositePoisson()
    players = players or models.PlayerRatings()
    totals = goals if "totals" in goals.reads else models.SimplifiedPoisson()
    methods = {
        "putts": Method(putting, (STROKES_GAINED, ROUNDS), sampling, gains | {"adjust": adjust}),
        "matches": Method(goals, (RATINGS,), sampling, league),
        "rounds": Method(players, (RATINGS,), sampling, {}),
        "totals": Method(totals, (RATINGS,), sampling, league),
    }
    reading = {"columns": columns, "aliases": aliases, "teams": teams, "units": units}
    reading |= {"dayfirst": dayfirst, "neutral": neutral, "per_round": per_round}
    # A folder mixes kinds, so a column need not be in every file. A model that lacks one says so.
    reading["keep_if_present"] = sorted(
        {*_names(keep), *(c for spec in (putting, goals, players) for c in spec.columns_read)}
    )
    chosen = {"season": season, "competition": competition}
    labels = {column: str(label) for column, label in chosen.items() if label is not None}
    patterns = _names(exclude)
    with _locked(out):
        listing = list_files(folder, out, patterns, used=_paths([aliases, teams, baseline]))
        catalogue = Catalogue(folder, out / _CATALOGUE, reading, labels)
        run = RefitRun(catalogue, Ledger(out), methods, seed, force, report)
        run.plan(listing, say or _log.info)
        try:
            run.fit_pending(jobs, scheduler, progress)
        finally:
            run.ledger.write_summaries()
        return run.ledger.table()


def _check_folders(folder: Path, out: Path) -> None:
    if not folder.is_dir():
        fault = "is not a folder" if folder.exists() else "does not exist"
        raise DataError(f"{folder} {fault}. Give the folder that holds the data files.")
    if folder.resolve().is_relative_to(out.resolve()):
        raise DataError(
            f"The output folder {out} holds the input. Choose another, such as {folder / 'fits'}."
        )


def _names(given: str | Iterable[str] | None) -> list[str]:
    return [given] if isinstance(given, str) else list(given or ())


def _paths(options: Iterable[Any]) -> set[Path]:
    """The files that `options` name, alone or in lists."""
    values = (each for one in options for each in (one if isinstance(one, list) else [one]))
    names = (value for value in values if isinstance(value, str | os.PathLike))
    return {Path(file).expanduser().resolve() for name in names for file in data_io.expanded(name)}


@contextmanager
def _locked(out: Path) -> Iterator[None]:
    """Take turns with other refits. The system frees the lock of one that is killed."""
    data_io.check_writable(out)
    lock = FileLock(out / LOCK)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        _log.warning("Waiting for another refit that is writing to %s.", out)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
