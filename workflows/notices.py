"""Holding back the library's notices, to pass them on from another process or with a label."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager


class _Collector(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.messages: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.messages.append(record.getMessage())


@contextmanager
def held_notices() -> Iterator[list[str]]:
    """Collect in a list, and do not show, what the package logs inside the block."""
    logger, collector = logging.getLogger("sportsbayes"), _Collector()
    before = logger.handlers, logger.propagate
    logger.handlers, logger.propagate = [collector], False
    try:
        yield collector.messages
    finally:
        logger.handlers, logger.propagate = before
