"""The `backtest` command."""

from datetime import datetime
from typing import Annotated, Any

from typer import Option

from sportsbayes import data_io, diagnostics, workflows
from sportsbayes.workflows.results import BACKTEST, REPORT

from . import flags, terminal
from .folders import Output
from .forecasting import Model
from .selection import choose
from .settings import Settings
from .status import Status


def backtest(
    *,
    files: flags.Files,
    start: Annotated[
        datetime, Option(formats=["%Y-%m-%d"], metavar="DATE", help="The first day to forecast.")
    ],
    out: flags.Out,
    model: Model = None,
    settings: Settings,
    reading: flags.MatchReading,
    competition: flags.Competition = None,
    seed: flags.Seed = None,
    workers: flags.Workers,
) -> int:
    """Forecast past matches week by week from the weeks before, and score the forecasts.

    Writes backtest.csv and report.html.
    """
    with terminal.notices() as notices:
        matches = data_io.read_matches(files, **reading.options())
        matches = choose(matches, competition=competition)
        spec = settings.spec("forecast", model)
        output = Output(out, (BACKTEST, REPORT))
        output.check(files)
        forecasts = workflows.backtest(spec, matches, start.date(), seed, **vars(workers))
        with output.writing() as stage:
            data_io.write_csv(forecasts, stage / BACKTEST)
            diagnostics.write_backtest_report(forecasts, stage / REPORT, notices=notices)
        _show_scores(diagnostics.score_forecasts(forecasts))
    terminal.show(f"The seed was {forecasts.attrs['seed']}.")
    output.announce()
    return Status.of(forecasts.attrs["converged"])


def _show_scores(scores: Any) -> None:
    formats = {"forecaster": "", "matches": ",d", "rps": ".4f", "log_loss": ".4f", "brier": ".4f"}
    gap = {"rps_gap": "+.4f", "rps_gap_se": ".4f"}
    terminal.show_table("Backtest scores (lower is better)", scores, formats | gap)
