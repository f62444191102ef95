"""The `forecast` command."""

import logging
from typing import Annotated, Any, Literal

from typer import Option

from sportsbayes import data_io, diagnostics, workflows
from sportsbayes.workflows.results import FORECAST, MARKETS, REPORT, SEASON

from . import flags, forecast_tables, tables, terminal
from .flags import flag
from .folders import Output
from .settings import Settings
from .status import Status

Model = Annotated[
    Literal["dynamic", "composite", "simplified"] | None,
    Option(metavar="NAME", help="dynamic (the default), composite or simplified."),
]

_log = logging.getLogger(__name__)


def forecast(
    *,
    files: flags.Files,
    out: flags.Out,
    fixtures: Annotated[
        str | None,
        Option(metavar="FILE", help="Matches to forecast. Else the rest of the season."),
    ] = None,
    model: Model = None,
    new: Annotated[
        list[str] | None, Option(metavar="TEAM", help="A team in the fixtures that has no results.")
    ] = None,
    markets: Annotated[
        bool, Option("--markets", help="Write markets.csv too: totals, handicaps and fair odds.")
    ] = False,
    settings: Settings,
    reading: flags.MatchReading,
    season: Annotated[
        str | None, flag("League table", "NAME", "The season to play out. Else the latest.")
    ] = None,
    competition: Annotated[
        str | None,
        flag("League table", "NAME", "The competition to forecast. All are learnt from."),
    ] = None,
    simulations: Annotated[int, flag("League table", "N", "Seasons to play out.")] = 10_000,
    standings: flags.Standings,
    sampling: flags.Sampling,
    cores: flags.Cores = None,
) -> int:
    """Forecast the matches to come, and play out the rest of the season.

    Writes forecast.csv, season.csv and report.html.
    """
    with terminal.notices() as notices:
        matches = data_io.read_matches(files, **reading.options())
        given = None if fixtures is None else _read_fixtures(fixtures, **reading.options())
        outlook = workflows.Outlook.of(matches, given, new or [], season, competition)
        spec = settings.spec("forecast", model)
        rules = standings.options() | {"rules": settings.rules(standings.rules, matches)}
        outlook.check(matches, simulations, **rules)
        output = Output(out, (FORECAST, SEASON, MARKETS, REPORT))
        output.check([*files, fixtures])
        _note_pooling(spec, matches)

        fit = spec.fit(matches, cores=cores, **vars(sampling))
        with output.writing() as stage:
            chances = outlook.dated(fit.predict(outlook.fixtures, new=outlook.new))
            final = outlook.play_out(fit, simulations=simulations, **rules)
            data_io.write_csv(chances, stage / FORECAST)
            if final is not None:
                data_io.write_csv(final, stage / SEASON)
            if markets:
                bets = fit.markets(outlook.fixtures, new=outlook.new)
                data_io.write_csv(outlook.dated(bets), stage / MARKETS)
            diagnosis = diagnostics.write_forecast_report(
                fit, stage / REPORT, forecast=chances, season=final, notices=notices
            )
    if len(chances):
        forecast_tables.show_forecast(chances)
    else:
        terminal.say("No match is left to forecast. Give the next ones with --fixtures FILE.")
    if final is not None:
        forecast_tables.show_season(final)
    tables.show_verdict(fit, diagnosis)
    output.announce()
    return Status.of(fit.converged)


def _read_fixtures(source: str, columns: dict[str, str] | None, **options: Any) -> Any:
    """`--column` describes the results. The fixtures may share some of those headings, or none."""
    try:
        return data_io.read_fixtures(source, **options)
    except data_io.DataError:
        if not columns:
            raise
    shared = {ours: theirs for ours, theirs in columns.items() if "score" not in ours}
    return data_io.read_fixtures(source, columns=shared, **options)


def _note_pooling(spec: Any, matches: Any) -> None:
    seasons = matches.dropna(subset="home_score")["season"].nunique()
    if seasons > 1 and hasattr(spec, "half_life") and spec.half_life is None:
        _log.warning(
            "This model counts all %d seasons alike. --set half_life=365 would discount old "
            "matches, and the dynamic model follows form.",
            seasons,
        )
