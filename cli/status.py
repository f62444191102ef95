"""The exit statuses."""

from __future__ import annotations

from enum import IntEnum


class Status(IntEnum):
    DONE = 0
    BAD_INPUT = 2
    NOT_CONVERGED = 3
    INTERRUPTED = 130

    @classmethod
    def of(cls, converged: bool) -> Status:
        return cls.DONE if converged else cls.NOT_CONVERGED
