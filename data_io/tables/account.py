"""What the readers noticed on their way, for whoever wants to tell the user in one place."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

logger = logging.getLogger(__name__)


@dataclass
class Notes:
    """`columns` has, for each table opened, every heading and what it was read as, or ''."""

    notices: list[str] = field(default_factory=list)
    columns: dict[str, list[tuple[str, str]]] = field(default_factory=dict)
    units: list[str] = field(default_factory=list)

    def note_units(self, units: str) -> None:
        """Record what a file's lengths were in."""
        self.units += [units] * (units not in self.units)


_notes: ContextVar[Notes | None] = ContextVar("notes", default=None)


@contextmanager
def noting[T: Notes](notes: T) -> Iterator[T]:
    """Have the readers write to `notes`, and log nothing."""
    token = _notes.set(notes)
    try:
        yield notes
    finally:
        _notes.reset(token)


def current_notes() -> Notes | None:
    """The notes being taken, if any."""
    return _notes.get()


def notice(text: str) -> None:
    """Tell the user of something inferred or set aside."""
    if (notes := _notes.get()) is None:
        logger.warning("%s", text)
    elif text not in notes.notices:
        notes.notices.append(text)
