"""How long a run is, and the checks of `fit`'s arguments. Nothing here imports PyMC."""

import multiprocessing
import os
import secrets
import sys
from dataclasses import dataclass
from numbers import Integral
from typing import Any

from sportsbayes.data_io.errors import InputError, OptionError

# A lengthened run keeps at most this many times the draws of the first, by thinning.
MAX_GROWTH = 2
_RANGES = {
    "seed": (0, 2**128),
    "draws": (4, 100_000),
    "tune": (0, 100_000),
    "chains": (1, 64),
    "cores": (1, 1024),
}


class RunTooLarge(InputError):
    """A run would keep more numbers than memory allows."""


@dataclass(frozen=True)
class Run:
    """How long and how wide a run is."""

    draws: int = 1000
    tune: int = 1000
    chains: int = 4
    cores: int = 1
    thin: int = 1
    progress: bool | None = None


def forkable_cores() -> int:
    """The cores that a large fit uses unasked.

    One, unless workers would be forked: any other way re-runs a script that has no `__main__`
    guard. A worker process may not have children at all.
    """
    method = multiprocessing.get_start_method(allow_none=True) or "fork"
    if sys.platform != "linux" or method != "fork" or multiprocessing.parent_process():
        return 1
    return len(os.sched_getaffinity(0))


def seed_or_drawn(seed: int | None) -> int:
    """`seed`, checked, or a random one that can be recorded."""
    return sampling_options(seed=seed).get("seed", secrets.randbits(32))


def sampling_options(**given: int | None) -> dict[str, Any]:
    """Those of `fit`'s numeric arguments that were given, checked."""
    for name, value in given.items():
        least, most = _RANGES[name]
        if value is not None and not (isinstance(value, Integral) and least <= int(value) <= most):
            raise OptionError(
                name, f"must be a whole number from {least} to {most:.6g}, not {value!r}."
            )
    return {name: int(value) for name, value in given.items() if value is not None}
