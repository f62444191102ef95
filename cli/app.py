"""The commands, gathered into one Typer application."""

from typing import Annotated

import typer

from sportsbayes.data_io.errors import options_spelt
from sportsbayes.workflows.failures import LOST, MENDABLE

from . import terminal
from .commands import backtesting, checking, fitting, forecasting, players, refitting, saved
from .groups import with_groups
from .messages import as_flag
from .status import Status, was_interrupted

_COMMANDS = (
    fitting.demo,
    checking.check,
    fitting.putting,
    players.players,
    fitting.goals,
    forecasting.forecast,
    backtesting.backtest,
    refitting.refit,
    saved.report,
    saved.compare,
)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"sportsbayes {version('sportsbayes')}")
        raise typer.Exit


def _program(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Bayesian sports models: strokes gained on the green, team ratings and match forecasts.

    Start with 'sportsbayes demo'.
    """


def _application(arguments: list[str]) -> typer.Typer:
    """With just the command asked for, which is quicker, unless a TOML file has others' flags."""
    app = typer.Typer(
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
        epilog="Exit status: 0 done, 1 a fault in the code, 2 bad input or usage, "
        "3 written but not converged, 4 a process or the cluster was lost, 130 interrupted.",
    )
    app.callback()(_program)
    asked = [command for command in _COMMANDS if [command.__name__] == arguments[:1]]
    configured = any(argument.startswith("--config") for argument in arguments)
    for command in _COMMANDS if configured or not asked else asked:
        app.command()(with_groups(command))
    return app


@options_spelt(as_flag)
def run(arguments: list[str]) -> int:
    """The status of the command in `arguments`, with one message for any bad input."""
    app = _application(arguments)
    try:
        return app(arguments, prog_name="sportsbayes", standalone_mode=False) or Status.DONE
    except typer.TyperException as error:
        command = getattr(getattr(error, "ctx", None), "command_path", "sportsbayes")
        terminal.say(f"Error: {error.format_message()} (See '{command} --help'.)")
    except MENDABLE as error:
        if was_interrupted(error):
            raise
        terminal.error(error)
        if isinstance(error, LOST):
            return Status.LOST
    return Status.BAD_INPUT
