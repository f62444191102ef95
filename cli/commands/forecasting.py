"""The `forecast` command."""

import logging
from typing import Annotated, Any, Literal

from typer import Option

from sportsbayes import data_io, diagnostics, workflows
from sportsbayes.workflows.results import (
    EDGES,
    FIT,
    FORECAST,
    MARKETS,
    RATINGS,
    REPORT,
    SEASON,
    TOURNAMENT,
    expected_bytes,
)

from .. import flags, tables, terminal
from ..flags import flag
from ..folders import Output
from ..settings import Settings
from ..status import Status
from ..understanding import understanding
from . import forecast_tables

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
        Option(metavar="FILE", help="Matches to forecast, or a tournament's. Else the season's."),
    ] = None,
    model: Model = None,
    new: Annotated[
        list[str] | None, Option(metavar="TEAM", help="A team in the fixtures that has no results.")
    ] = None,
    markets: Annotated[
        bool, Option("--markets", help="Write markets.csv too: totals, handicaps and fair odds.")
    ] = False,
    kelly: Annotated[
        float,
        Option(
            metavar="SHARE", min=0.001, max=1, help="Of Kelly's stake, where fixtures have odds."
        ),
    ] = 0.25,
    title: flags.Title = None,
    no_report: flags.NoReport = False,
    settings: Settings,
    reading: flags.MatchReading,
    season: Annotated[
        str | None, flag("League table", "NAME", "The season to play out. Else the latest.")
    ] = None,
    competition: Annotated[
        str | None,
        flag("League table", "NAME", "The competition to forecast. All are learnt from."),
    ] = None,
    simulations: Annotated[int, flag("League table", "N", "Times to play it out.")] = 10_000,
    standings: flags.Standings,
    sampling: flags.Sampling,
    cores: flags.Cores = None,
) -> int:
    """Forecast the matches to come, and play out the rest of the season or a tournament.

    Writes forecast.csv, season.csv or tournament.csv, fit.nc, ratings.csv and report.html, and
    edges.csv if the fixtures have odds.
    """
    from sportsbayes.models.competitions.runs import check_runs
    from sportsbayes.workflows.outlook import as_one_table

    with terminal.notices() as notices:
        check_runs(simulations)
        spec = settings.spec("forecast", model)
        with understanding(notices) as understood:
            matches = data_io.read_matches(files, **reading.options(spec))
            understood(matches)
            given = (
                None
                if fixtures is None
                else _read_fixtures(matches, fixtures, **reading.options(spec))
            )
        rules = standings.options() | {"rules": settings.rules(standings.rules)}
        outlook = workflows.Outlook.of(matches, given, new or [], season, competition, **rules)
        outlook.check_limits(simulations, markets)
        names = [FORECAST, SEASON if outlook.listing is None else TOURNAMENT]
        names += [MARKETS] * markets + [EDGES] * outlook.has_odds
        output = Output.of(
            out, [*names, FIT, RATINGS], no_report, (SEASON, TOURNAMENT, MARKETS, EDGES)
        )
        needed = expected_bytes(spec, matches, sampling.draws, sampling.chains)
        output.check([*files, fixtures, *reading.files], needed)

        fit = spec.fit(matches, cores=cores, **vars(sampling))
        _note_pooling(fit)
        with terminal.working("Forecasting"):
            chances, seasons = outlook.forecasts(fit), outlook.seasons(fit, simulations)
            cup, edges = outlook.tournament(fit, simulations), outlook.edges(fit, kelly)
        shown = {"forecast": chances, "season": seasons, "tournament": cup, "edges": edges}
        _show(fit, **shown)
        with output.writing() as stage:
            written = {
                FORECAST: chances,
                SEASON: as_one_table(seasons) if seasons else None,
                TOURNAMENT: cup,
                MARKETS: outlook.markets(fit) if markets and len(chances.columns) else None,
                EDGES: edges and edges.bets,
                RATINGS: fit.main_table(),
            }
            for name, table in written.items():
                if table is not None:
                    data_io.write_csv(table, stage / name)
            fit.save(stage / FIT)
            diagnosis = None
            if not no_report:
                diagnosis = diagnostics.write_forecast_report(
                    fit, stage / REPORT, title=title, notices=notices, cores=cores, **shown
                )
    tables.show_verdict(fit, diagnosis)
    output.announce()
    return Status.of(fit.converged)


def _show(fit: Any, forecast: Any, season: Any, tournament: Any, edges: Any) -> None:
    forecast_tables.show_forecast(forecast)
    if edges is not None:
        forecast_tables.show_edges(*edges)
    for league in season:
        forecast_tables.show_season(league)
    if tournament is not None:
        forecast_tables.show_tournament(tournament)
    tables.show_effects(fit)


def _read_fixtures(
    matches: Any, source: str, columns: dict[str, str] | None, **options: Any
) -> Any:
    """`--column` describes the results. The fixtures may share some of those headings, or none."""
    from sportsbayes.models.competitions.venues import fixtures_after

    try:
        return fixtures_after(matches, source, **options)
    except data_io.DataError:
        if not columns:
            raise
    shared = {ours: theirs for ours, theirs in columns.items() if "score" not in ours}
    return fixtures_after(matches, source, columns=shared, **options)


def _note_pooling(fit: Any) -> None:
    from sportsbayes.diagnostics.families import family_of

    family: Any = family_of(fit)
    seasons, weighted = (
        fit.played["season"].nunique(),
        not isinstance(fit.likelihood_weights, float),
    )
    if seasons > 1 and not weighted and not family.has_history:
        _log.warning(
            "This model counts all %d seasons alike. --set half_life=365 would discount old "
            "matches, and the dynamic model follows form.",
            seasons,
        )
