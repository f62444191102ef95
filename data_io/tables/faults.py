"""Bad cells, gathered so that one message names several."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace

import numpy as np

from sportsbayes.data_io.errors import DataError

MOST_LISTED = 10


@dataclass(frozen=True)
class Fault:
    """One problem in one column: its first few cells as (row, value), and how many have it."""

    file: str
    column: str
    problem: str
    cells: list[tuple[object, str]]
    count: int


_faults: ContextVar[list[Fault] | None] = ContextVar("faults", default=None)


def report(fault: Fault) -> None:
    """Raise `DataError` now, or at the end of the `collecting` block around the caller."""
    if (faults := _faults.get()) is None:
        raise DataError(_message([fault]))
    faults.append(fault)


@contextmanager
def collecting() -> Iterator[None]:
    """Read on past bad cells, and raise one `DataError` for all of them at the end."""
    faults: list[Fault] = []
    token = _faults.set(faults)
    try:
        with np.errstate(all="ignore"):
            yield
    except Exception:
        if not faults:  # else it follows from a bad cell, which is the thing to mend
            raise
    finally:
        _faults.reset(token)
    if faults:
        raise DataError(_message(faults))


def _message(faults: Sequence[Fault]) -> str:
    """A line for each fault. A cell is named for its first fault only, as the rest follow."""
    seen: set[tuple[str, str, object]] = set()
    fresh = []
    for fault in faults:
        cells = [cell for cell in fault.cells if (fault.file, fault.column, cell[0]) not in seen]
        seen.update((fault.file, fault.column, row) for row, _ in cells)
        fresh += [replace(fault, cells=cells)] * bool(cells)
    lines, spare = [], max(0, MOST_LISTED - len(fresh))
    for fault in fresh[:MOST_LISTED]:
        (row, value), *others = fault.cells[: 1 + spare]
        spare -= len(others)
        line = f"{fault.file}, row {row}: {fault.column} is {value}, {fault.problem}"
        if others:
            line += f" Likewise {', '.join(f'row {row} ({value})' for row, value in others)}."
        lines.append(line + f" {fault.count:,} rows have this fault." * (fault.count > 1))
    return "\n".join(lines + ["There are more bad cells than these."] * (len(fresh) > MOST_LISTED))
