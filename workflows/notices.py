"""Collecting the package's notices, for a report or to pass on from another process."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# This one explains a wait that is about to start, and says nothing about the data.
_COMPILING = "sportsbayes.models.sampling.kernels.compiling"


class _Collector(logging.Handler):
    def __init__(self, echo: Callable[[str], None] | None) -> None:
        super().__init__(logging.WARNING)
        self.echo = echo
        self.messages: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        message = record.getMessage()
        if message in self.messages:
            return
        if self.echo:
            self.echo(message)
        if record.name != _COMPILING:
            self.messages.append(message)
        elif not self.echo and logging.lastResort:
            logging.lastResort.handle(record)


@contextmanager
def held_notices(echo: Callable[[str], None] | None = None) -> Iterator[list[str]]:
    """Collect what the package logs inside the block, once each, in place of showing it."""
    logger, collector = logging.getLogger("sportsbayes"), _Collector(echo)
    before = logger.handlers, logger.propagate
    logger.handlers, logger.propagate = [collector], False
    try:
        yield collector.messages
    finally:
        logger.handlers, logger.propagate = before
