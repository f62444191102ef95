"""The `sportsbayes` program: its commands, and how each kind of ending is reported."""

import _thread
import atexit
import gc
import sys
import threading
from collections.abc import Sequence
from typing import Annotated, Any, NoReturn

import typer

from . import fitting, forecasting, refitting, saved, terminal
from .groups import with_groups
from .terminal import Status

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="Exit status: 0 done, 2 bad input or usage, 3 written but not converged, "
    "130 interrupted.",
)
for command in (
    fitting.demo,
    fitting.putting,
    fitting.goals,
    forecasting.forecast,
    forecasting.backtest,
    refitting.refit,
    saved.report,
    saved.compare,
):
    app.command()(with_groups(command))


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"sportsbayes {version('sportsbayes')}")
        raise typer.Exit


@app.callback()
def _program(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Bayesian sports models: strokes gained on the green, team ratings and match forecasts.

    Start with 'sportsbayes demo'.
    """


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Run the command in `arguments`, by default the program's own, and exit with its status."""
    # Collecting pandas and PyMC on the way out takes longer than refusing bad input does.
    atexit.register(gc.freeze)
    before, sys.unraisablehook = sys.unraisablehook, _repeat_lost_interrupt
    try:
        status = _run(list(sys.argv[1:] if arguments is None else arguments) or ["--help"])
    except KeyboardInterrupt:
        status = Status.INTERRUPTED
    finally:
        sys.unraisablehook = before
    if status == Status.INTERRUPTED:
        terminal.say("Interrupted.")
    sys.exit(int(status))


def _run(arguments: list[str]) -> int:
    try:
        return app(arguments, prog_name="sportsbayes", standalone_mode=False) or Status.DONE
    except typer.TyperException as error:
        command = getattr(getattr(error, "ctx", None), "command_path", "sportsbayes")
        terminal.say(f"Error: {error.format_message()} (See '{command} --help'.)")
    except Exception as error:
        if _was_interrupted(error):
            return Status.INTERRUPTED
        if not isinstance(error, ValueError | OSError | MemoryError):
            raise
        terminal.error(error)
    return Status.BAD_INPUT


def _was_interrupted(error: BaseException | None) -> bool:
    """Imports and compiled code turn Ctrl-C into errors of their own."""
    while error is not None and not isinstance(error, KeyboardInterrupt):
        error = error.__cause__ or error.__context__
    return error is not None


def _repeat_lost_interrupt(lost: Any) -> None:
    """Python drops a Ctrl-C that lands in a callback, of which numba and h5py have many."""
    if isinstance(lost.exc_value, KeyboardInterrupt):
        threading.Timer(0.01, _thread.interrupt_main).start()
    else:
        sys.__unraisablehook__(lost)
