"""Keeping the finished rounds of a backtest that was cut short, for the next run to go on from."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import pandas as pd

from sportsbayes import data_io
from sportsbayes.data_io.errors import counted
from sportsbayes.models.backtests import Forecasts
from sportsbayes.models.sampling.options import seed_or_drawn
from sportsbayes.models.spec import Spec

from .failures import LOST
from .files.records import read_json, write_json
from .refits.code import code_digest
from .refits.digests import digest

_FOLDER = ".sportsbayes-checkpoint"
_SEED = "seed.json"
_ROUND = ["round", "converged"]
_log = logging.getLogger(__name__)


class Checkpoint:
    """The finished rounds of each backtest of one command, and their `seed`."""

    def __init__(self, folder: Path, seed: int | None) -> None:
        self._folder = folder
        self._rounds: dict[Path, dict[int, Forecasts]] = {}
        self.seed = seed_or_drawn(read_json(folder / _SEED).get("seed") if seed is None else seed)

    def rounds(self, spec: Spec, data: Any, *options: Any) -> dict[int, Forecasts]:
        """Those that are finished of the backtest with these inputs, by key. Add the others."""
        table = data if isinstance(data, pd.DataFrame) else spec.read(data)
        name = digest(spec.to_json(), code_digest(spec), table, *options)
        path = self._folder / f"{name}.parquet"
        found = self._rounds[path] = _read(path)
        if found:
            _log.warning("Going on from %s of an earlier run.", counted(len(found), "finished job"))
        return found

    def save(self) -> int:
        """Write the rounds, and return how many they are."""
        for path, rounds in self._rounds.items():
            if rounds:
                tables = {(key, each.converged): each.table for key, each in rounds.items()}
                with data_io.atomic_write(path) as temporary:
                    pd.concat(tables, names=_ROUND).to_parquet(temporary)
                write_json({"seed": self.seed}, self._folder / _SEED)
        return sum(map(len, self._rounds.values()))

    def clear(self) -> None:
        """Delete what this run or any earlier one saved."""
        for path in (*self._folder.glob(f"{'[0-9a-f]' * 64}.parquet"), self._folder / _SEED):
            path.unlink(missing_ok=True)
        with suppress(OSError):
            self._folder.rmdir()


@contextmanager
def checkpoint(out: str | Path, seed: int | None = None) -> Iterator[Checkpoint]:
    """A `Checkpoint` in the folder `out`: saved if a process or the cluster is lost, else cleared.

    With no `seed`, it has that of the run which was cut short, or a new one.
    """
    kept = Checkpoint(Path(out) / _FOLDER, seed)
    try:
        yield kept
    except LOST as error:
        if count := kept.save():
            raise type(error)(
                f"{error} The next run goes on from the {counted(count, 'job')} that finished."
            ) from error
        raise
    kept.clear()


def _read(path: Path) -> dict[int, Forecasts]:
    """A file that is gone or damaged is as good as none."""
    try:
        rounds = pd.read_parquet(path).groupby(level=_ROUND)
    except (OSError, ValueError):
        return {}
    return {
        int(key): Forecasts(table.droplevel(_ROUND), bool(converged))
        for (key, converged), table in rounds
    }
