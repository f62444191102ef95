"""The commands that fit one model and report on it: `demo`, `putting` and `goals`."""

import logging
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

from sportsbayes import data_io, models
from sportsbayes.data_io.errors import listed
from sportsbayes.workflows import results
from sportsbayes.workflows.results import FIT, RATINGS, REPORT, STROKES_GAINED

from .. import flags, tables, terminal
from ..flags import flag
from ..folders import Output
from ..settings import Settings
from ..status import Status
from ..understanding import tell, understanding

_DEMO_ROWS = 8
_log = logging.getLogger(__name__)


def demo(
    out: flags.Out = Path("sportsbayes-demo"),
    seed: Annotated[int, Option(min=0, metavar="N", help="Of the data and of the fits.")] = 1,
    no_report: flags.NoReport = False,
) -> int:
    """Fit all three papers' models to simulated data, and write their reports."""
    tables_written = {"putting": STROKES_GAINED, "football": RATINGS, "ultimate": RATINGS}
    outputs = {
        name: Output.of(out / name, (FIT, table), no_report)
        for name, table in tables_written.items()
    }
    for output in outputs.values():
        output.check([])
    with terminal.working("Simulating"):
        cases: dict[str, Any] = {
            "putting": (models.SpatialPutting(), models.simulate_putts(40, rounds=2, seed=seed)),
            "football": (models.CompositePoisson(), models.simulate_matches("football", seed=seed)),
            "ultimate": (
                models.SimplifiedPoisson(),
                models.simulate_matches("ultimate", seed=seed),
            ),
        }
    statuses, sampling = [], flags.Sampling(seed=seed)
    for name, (spec, table) in cases.items():
        terminal.show(f"== Simulated {name}: {type(spec).__name__} ==")
        with terminal.notices() as notices:
            tell(data_io.describe(spec.read(table)), notices)
            statuses.append(
                fit_and_write(
                    spec, table, outputs[name], [], sampling, {}, notices, most=_DEMO_ROWS
                )
            )
        terminal.show()
    if not no_report:
        terminal.show(f"Open {out / 'putting' / REPORT} in a browser to see the first report.")
    return max(statuses)


def putting(
    *,
    files: flags.Files,
    out: flags.Out,
    model: Annotated[
        Literal["pooled", "yousefi", "distance"] | None,
        Option(metavar="NAME", help="pooled (the default), yousefi (the thesis's) or distance."),
    ] = None,
    settings: Settings,
    gains: flags.Gains,
    green: flags.Green = None,
    reading: flags.PuttReading,
    season: flags.Season = None,
    tournament: Annotated[
        str | None, flag("Reading", "NAME", "Use this tournament alone, or name the only one.")
    ] = None,
    sampling: flags.Sampling,
    cores: flags.Cores = None,
    title: flags.Title = None,
    no_report: flags.NoReport = False,
) -> int:
    """Strokes gained on the green, from ShotLink exports or tables of first putts.

    Writes fit.nc, strokes_gained.csv (by round) and report.html.
    """
    from sportsbayes.models.putting.design import greens_called

    with terminal.notices() as notices:
        spec = settings.spec("putting", model)
        with understanding(notices) as understood:
            table = data_io.read_putts(files, **reading.options(spec))
            table = data_io.narrowed(table, season=season, tournament=tournament)
            understood(table)
        greens_called(table, green)  # Refuses an unknown one now, not after sampling.
        output = Output.of(out, (FIT, STROKES_GAINED), no_report)
        inputs = [*files, *reading.files, gains.baseline]
        options = gains.options() | {"green": green, "title": title}
        return fit_and_write(spec, table, output, inputs, sampling, options, notices, cores)


def goals(
    *,
    files: flags.Files,
    out: flags.Out,
    model: Annotated[
        Literal["composite", "simplified"] | None,
        Option(metavar="NAME", help="composite (the default) or simplified (that of totals)."),
    ] = None,
    pool: Annotated[
        bool, Option("--pool", help="Rate all seasons as one, in place of the latest.")
    ] = False,
    settings: Settings,
    reading: flags.MatchReading,
    season: flags.Season = None,
    competition: flags.Competition = None,
    standings: flags.Standings,
    sampling: flags.Sampling,
    cores: flags.Cores = None,
    title: flags.Title = None,
    no_report: flags.NoReport = False,
) -> int:
    """Team ratings, from match results or a table of season totals.

    Writes fit.nc, ratings.csv and report.html.
    """
    with terminal.notices() as notices:
        spec = settings.spec("goals", model)
        with understanding(notices) as understood:
            table = data_io.read_results(files, **reading.options(spec))
            table = _of_competition(table, competition, season)
            understood(table)
        if data_io.is_totals(table):
            spec = settings.spec("goals", model, default="simplified")
        else:
            table = _rated_matches(table, pool)
        options = standings.options() | {"rules": settings.rules(standings.rules)}
        if options["deductions"] or options["divisions"]:
            _check_standings(table, **options)
        output, inputs = Output.of(out, (FIT, RATINGS), no_report), [*files, *reading.files]
        options |= {"title": title}
        return fit_and_write(spec, table, output, inputs, sampling, options, notices, cores)


def _of_competition(table: Any, competition: str | None, season: str | None) -> Any:
    """A league keeps its matches from before a change of name."""
    from sportsbayes.models.competitions.formats.choice import under_one_name

    if not data_io.is_totals(table):
        table = under_one_name(table, competition)
    return data_io.narrowed(table, competition=competition, season=season)


def _rated_matches(matches: Any, pool: bool) -> Any:
    if not pool and matches["season"].nunique() > 1:
        matches = models.latest_season(matches)
        _log.warning("--season picks another season, and --pool rates them all as one.")
    if len(names := matches["competition"].unique()) > 1:
        _log.warning(
            "Rating %d competitions together (%s). Teams are ranked only against those that a "
            "chain of matches links them to. --competition picks one.",
            *(len(names), listed(names)),
        )
    return matches


def _check_standings(table: Any, rules: Any, deductions: Any, divisions: Any) -> None:
    """Refuse an unknown team now, not after sampling."""
    from sportsbayes.models.competitions.formats.choice import read_rules
    from sportsbayes.models.competitions.leagues import standings

    standings.tables(table, read_rules(rules), None, None, deductions, divisions)


def fit_and_write(
    spec: Any,
    table: Any,
    output: Output,
    inputs: list[Any],
    sampling: flags.Sampling,
    options: dict[str, Any],
    notices: list[str],
    cores: int | None = None,
    most: int | None = None,
) -> Status:
    """Fit `spec`, write the results, and show the `most` first rows of the answer."""
    output.check(inputs, results.expected_bytes(spec, table, sampling.draws, sampling.chains))
    fit = spec.fit(table, cores=cores, **vars(sampling))
    show = partial(tables.show_fit, fit, options=options, most=most)
    with output.writing() as stage:
        _, diagnosis = results.write_results(
            fit, stage, notices, options | {"cores": cores}, REPORT in output.names, show
        )
    tables.show_verdict(fit, diagnosis)
    output.announce()
    return Status.of(fit.converged)
