"""The exit statuses, and telling an interruption from a failure."""

from __future__ import annotations

from enum import IntEnum


class Status(IntEnum):
    DONE = 0
    FAULT = 1
    BAD_INPUT = 2
    NOT_CONVERGED = 3
    LOST = 4
    INTERRUPTED = 130

    @classmethod
    def of(cls, converged: bool) -> Status:
        return cls.DONE if converged else cls.NOT_CONVERGED


def was_interrupted(error: BaseException | None) -> bool:
    """Imports and compiled code turn Ctrl-C into errors of their own."""
    while error is not None and not isinstance(error, KeyboardInterrupt):
        error = error.__cause__ or error.__context__
    return error is not None
