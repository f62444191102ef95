"""The `sportsbayes` program, which is ready for Ctrl-C before it imports anything slow."""

import _thread
import atexit
import gc
import sys
import threading
from collections.abc import Sequence
from typing import Any, NoReturn

from .status import Status, was_interrupted


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Run the command in `arguments`, by default the program's own, and exit with its status."""
    # Collecting pandas and PyMC on the way out takes longer than refusing bad input does.
    atexit.register(gc.freeze)
    # So does collecting while pandas loads. Older objects still get their turn, as fits are large.
    thresholds = gc.get_threshold()
    gc.set_threshold(200_000, 1, 1)
    before, sys.unraisablehook = sys.unraisablehook, _repeat_lost_interrupt
    try:
        from .app import run

        status = run(list(sys.argv[1:] if arguments is None else arguments) or ["--help"])
    except BaseException as error:
        if not was_interrupted(error):
            raise
        status = Status.INTERRUPTED
    finally:
        sys.unraisablehook = before
        gc.set_threshold(*thresholds)
    if status == Status.INTERRUPTED:
        print("Interrupted.", file=sys.stderr)
    sys.exit(int(status))


def _repeat_lost_interrupt(lost: Any) -> None:
    """Python drops a Ctrl-C that lands in a callback, of which numba and h5py have many."""
    if isinstance(lost.exc_value, KeyboardInterrupt):
        threading.Timer(0.01, _thread.interrupt_main).start()
    else:
        sys.__unraisablehook__(lost)
