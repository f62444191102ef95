"""Ctrl-C, which compiled code and `fork` cannot take at just any moment."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from types import FrameType
from typing import Any

type Handler = Callable[[int, FrameType | None], Any]


@dataclass
class _Held:
    """A handler that keeps Ctrl-C for the one it stands in for."""

    handler: Handler
    pressed: bool = False

    def __call__(self, *_: Any) -> None:
        self.pressed = True

    def release(self) -> None:
        if self.pressed:
            self.pressed = False
            self.handler(signal.SIGINT, None)


@contextmanager
def held() -> Iterator[Callable[[], None]]:
    """Keep Ctrl-C until the block ends, or until it calls the function that this yields."""
    handler = _handler()
    if isinstance(handler, _Held):
        yield handler.release
    elif not callable(handler):
        yield lambda: None
    else:
        hold = _Held(handler)
        try:
            signal.signal(signal.SIGINT, hold)
            yield hold.release
        finally:
            signal.signal(signal.SIGINT, handler)
            hold.release()


def _handler() -> Handler | int | None:
    """What Ctrl-C does to this thread: nothing, unless it is the main one."""
    on_main_thread = threading.current_thread() is threading.main_thread()
    return signal.getsignal(signal.SIGINT) if on_main_thread else None
