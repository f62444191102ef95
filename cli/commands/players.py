"""The `players` command, and the backtest of its model."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Annotated, Any

from typer import Option

from sportsbayes import data_io, diagnostics, workflows
from sportsbayes.workflows import results
from sportsbayes.workflows.results import BACKTEST, FIT, FORECAST, RATINGS, REPORT

from .. import flags, tables, terminal
from ..flags import flag
from ..folders import Output
from ..settings import Settings
from ..status import Status
from ..understanding import understanding

_MOST_ROWS = 25


@dataclass
class Event:
    field: Annotated[
        str | None,
        flag("Forecast", "FILE", "The players of an event to forecast, or its leaderboard so far."),
    ] = None
    rounds: Annotated[
        int | None, flag("Forecast", "N", "Its rounds. Else as most events'.", min=1, max=100)
    ] = None
    cut: Annotated[
        int, flag("Forecast", "N", "How many make its cut, with ties. 0 is no cut.", min=0)
    ] = 65
    cut_after: Annotated[int, flag("Forecast", "N", "The round before the cut.", min=1)] = 2


def players(
    *,
    files: flags.Files,
    out: flags.Out,
    event: Event,
    category: Annotated[
        str | None, Option(metavar="COLUMN", help="The kind of strokes gained, such as sg_putt.")
    ] = None,
    settings: Settings,
    reading: flags.RoundReading,
    sampling: flags.Sampling,
    cores: flags.Cores = None,
    title: flags.Title = None,
    no_report: flags.NoReport = False,
) -> int:
    """Golfers' skill across events, from round scores or strokes gained, and a forecast.

    Writes fit.nc, ratings.csv and report.html, and with --field forecast.csv.
    """
    with terminal.notices() as notices:
        spec = settings.spec("players", None)
        spec = replace(spec, category=category or spec.category)
        with understanding(notices) as understood:
            table = data_io.read_rounds(files, **reading.options(spec))
            understood(table)
            field = event.field and _read_field(event.field, table, reading)
        spec = spec.suited_to(table)
        names = (FIT, RATINGS, *([FORECAST] if event.field else []))
        output = Output.of(out, names, no_report, stale=[FORECAST])
        needed = results.expected_bytes(spec, table, sampling.draws, sampling.chains)
        output.check([*files, *reading.files, event.field], needed)

        fit, forecast = spec.fit(table, cores=cores, **vars(sampling)), None
        if event.field:
            forecast = fit.predict(
                field, rounds=event.rounds, cut=event.cut, cut_after=event.cut_after
            )

        def show(ratings: Any) -> None:
            tables.show_fit(fit, ratings, {}, _MOST_ROWS)
            if forecast is not None:
                _show_forecast(forecast)

        with output.writing() as stage:
            options = {"forecast": forecast, "title": title, "cores": cores}
            _, diagnosis = results.write_results(fit, stage, notices, options, not no_report, show)
            if forecast is not None:
                data_io.write_csv(forecast, stage / FORECAST)
    tables.show_verdict(fit, diagnosis)
    output.announce()
    return Status.of(fit.converged)


def _read_field(source: str, table: Any, reading: flags.RoundReading) -> Any:
    """`--column` describes the rounds, so it applies only if the field cannot be read without."""
    options: dict[str, Any] = {
        "known": set(table["player"]),
        "aliases": reading.aliases,
        "dayfirst": reading.dayfirst,
    }
    try:
        return data_io.read_field(source, **options)
    except data_io.DataError:
        if "player" not in (columns := reading.options()["columns"] or {}):
            raise
    return data_io.read_field(source, columns={"player": columns["player"]}, **options)


def _show_forecast(forecast: Any) -> None:
    chances = [name for name in forecast if name.startswith("p_") and (forecast[name] < 1).any()]
    formats = {"player": "", "skill": "+z.2f"} | dict.fromkeys(chances, ".1%")
    terminal.show_table(f"Forecast: {forecast.attrs['format']}", forecast, formats, _MOST_ROWS)


def are_rounds(files: list[str], columns: dict[str, str] | None) -> bool:
    """Whether the first file has the headings of golfers' rounds. A URL is not fetched to see."""
    from sportsbayes.data_io.tables.header import read_sheets
    from sportsbayes.data_io.tables.layouts import LEADERBOARD, MATCHES, ROUNDS

    with data_io.recording(), suppress(data_io.DataError):
        if "://" not in files[0]:
            sheets = read_sheets(files[0], (*MATCHES, LEADERBOARD, ROUNDS), columns)
            return sheets[0].layout.kind == "rounds"
    return False


def backtest(
    spec: Any,
    files: list[str],
    reading: flags.RoundReading,
    output: Output,
    title: str | None,
    **options: Any,
) -> int:
    """The `backtest` command, given rounds. The `options` are those of `workflows.backtest`."""
    with terminal.notices() as notices:
        with understanding(notices) as understood:
            table = data_io.read_rounds(files, **reading.options(spec))
            understood(table)
        output.check([*files, *reading.files])
        with workflows.checkpoint(output.folder, options["seed"]) as kept:
            forecasts = workflows.backtest(spec, table, checkpoint=kept, **options)
        with output.writing() as stage:
            data_io.write_csv(forecasts, stage / BACKTEST)
            if REPORT in output.names:
                diagnostics.write_tournaments_report(
                    forecasts, stage / REPORT, title=title, notices=notices
                )
    formats = {"forecaster": "", "events": ",d"}
    formats |= {"winner_log_loss": ".3f", "top10_log_loss": ".4f", "r2": "z.3f"}
    scores = diagnostics.score_tournaments(forecasts)
    terminal.show_table("Backtest scores (a lower log loss is better)", scores, formats)
    terminal.show(f"The seed was {forecasts.attrs['seed']}.")
    output.announce()
    return Status.of(forecasts.attrs["converged"])
