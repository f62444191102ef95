"""The `backtest` command."""

from datetime import datetime
from typing import Annotated, Any, Literal

from typer import Option

from sportsbayes import data_io, diagnostics, workflows
from sportsbayes.workflows.results import BACKTEST, REPORT

from .. import flags, terminal
from ..folders import Output
from ..settings import Settings
from ..status import Status
from ..understanding import understanding
from . import players


def backtest(
    *,
    files: flags.Files,
    start: Annotated[
        datetime, Option(formats=["%Y-%m-%d"], metavar="DATE", help="The first day to forecast.")
    ],
    out: flags.Out,
    model: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="dynamic (the default), composite, simplified or players. Repeat to compare.",
        ),
    ] = None,
    every: Annotated[
        Literal["week", "day"],
        Option(help="Learn from the matches before each Tuesday, or each day."),
    ] = "week",
    prices: Annotated[
        Literal["early", "closing"], Option(help="The prices at which the record's bets are made.")
    ] = "early",
    title: flags.Title = None,
    no_report: flags.NoReport = False,
    settings: Settings,
    reading: flags.BacktestReading,
    competition: flags.Competition = None,
    seed: flags.Seed = None,
    workers: flags.Workers,
) -> int:
    """Forecast past matches from the ones before, and score the forecasts beside the market's.

    Given golfers' rounds, it forecasts their events. Writes backtest.csv and report.html.
    """
    import pandas as pd

    from sportsbayes.models.competitions.formats.choice import under_one_name

    output = Output.of(out, (BACKTEST,), no_report)
    if model == ["players"] or (
        not model and players.are_rounds(files, reading.options()["columns"])
    ):
        spec, timing = settings.spec("players", None), {"start": start.date(), "seed": seed}
        return players.backtest(
            spec, files, reading.of_rounds(), output, title, **timing, **vars(workers)
        )
    with terminal.notices() as notices:
        names: list[Any] = list(dict.fromkeys(model or ())) or [None]
        specs = settings.specs([("forecast", name) for name in names])
        with understanding(notices) as understood:
            options = reading.of_matches().options()
            options["keep"] += [column for spec in specs for column in spec.columns_read]
            matches = data_io.read_matches(files, **options)
            matches = data_io.narrowed(
                under_one_name(matches, competition), competition=competition
            )
            understood(matches)
        output.check([*files, *reading.files])
        for spec in specs[1:]:  # So that its refusal does not wait for the others' work.
            spec.backtest_plan(matches, pd.Timestamp(start.date()), every)
        with workflows.checkpoint(out, seed) as kept:
            options = {"seed": kept.seed, "every": every, "checkpoint": kept, **vars(workers)}
            forecasts = {
                type(spec).__name__: workflows.backtest(spec, matches, start.date(), **options)
                for spec in specs
            }
        with output.writing() as stage:
            data_io.write_csv(_as_one_table(forecasts), stage / BACKTEST)
            if not no_report:
                diagnostics.write_backtest_report(
                    forecasts, stage / REPORT, title=title, notices=notices, prices=prices
                )
    _show_scores(forecasts)
    show_record(diagnostics.betting_record(forecasts, prices))
    terminal.show(f"The seed was {options['seed']}.")
    output.announce()
    return Status.of(all(table.attrs["converged"] for table in forecasts.values()))


def show_record(record: Any) -> None:
    """Show a `betting_record`, if there were any prices."""
    if len(record):
        shares = dict.fromkeys(["claimed", "return", "clv"], "+.1%")
        formats = {"forecaster": "", "market": "", "bets": ",d", **shares, "trust": ".0%"}
        formats |= dict.fromkeys(["return_se", "clv_se"], ".1%")
        ordered = {name: formats[name] for name in record}
        terminal.show_table("The record of backing each edge over 2%", record, ordered)


def _as_one_table(forecasts: dict[str, Any]) -> Any:
    import pandas as pd

    if len(forecasts) == 1:
        return next(iter(forecasts.values()))
    return pd.concat(forecasts, names=["model"]).reset_index(level=0)


def _show_scores(forecasts: dict[str, Any]) -> None:
    formats = {"forecaster": "", "matches": ",d", "rps": ".4f", "log_loss": ".4f", "brier": ".4f"}
    formats |= {"against": "", "rps_gap": "+.4f", "rps_gap_se": ".4f"}
    scores = diagnostics.score_forecasts(forecasts)
    terminal.show_table("Backtest scores (lower is better)", scores, formats)
    formats = {"forecaster": "", "market": "", "rule": "", "matches": ",d", "score": ".4f"}
    formats |= {"bookmaker": ".4f", "gap": "+.4f", "gap_se": ".4f"}
    terminal.show_table("By market", diagnostics.score_markets(forecasts), formats)
