"""The commands that work from saved fits: `report` and `compare`."""

import os
import runpy
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from sportsbayes import data_io, diagnostics, models
from sportsbayes.data_io.errors import InputError
from sportsbayes.workflows.results import COMPARISON, COMPARISON_PAGE, FIT, REPORT, main_table

from .. import flags, tables, terminal
from ..folders import Output
from ..settings import Settings
from ..status import Status
from ..understanding import tell

Seed = Annotated[
    int | None, Option(min=0, metavar="N", help="No effect: a saved fit carries its own seed.")
]


def report(
    *,
    path: flags.Fit,
    out: Annotated[
        Path | None,
        Option("--out", "-o", metavar="PATH", help="A folder or an .html file. Else by the fit."),
    ] = None,
    title: flags.Title = None,
    define: flags.Scripts = None,
    seed: Seed = None,
    settings: Settings,
    gains: flags.Gains,
    green: flags.Green = None,
    standings: flags.Standings,
) -> int:
    """Write the report of a saved fit."""
    if out is None:
        out = path.with_name(REPORT) if path.name == FIT else path.with_suffix(".html")
    elif out.suffix.lower() not in (".html", ".htm"):
        out /= REPORT
    with terminal.notices() as notices:
        with terminal.working("Loading the fit"):
            (fit,) = _loaded([path], define)
        _tell_of(fit, notices)
        given = gains.options() | standings.options()
        given |= {"green": green, "rules": settings.rules(standings.rules)}
        # One TOML file serves every command, so it may hold other families' options.
        options = {name: given[name] for name in given.keys() & diagnostics.report_options(fit)}
        output = Output(out.parent, (out.name,))
        output.check([path, gains.baseline])
        tables.show_fit(fit, main_table(fit, options), options)
        with output.writing() as stage:
            diagnosis = diagnostics.write_report(
                fit, stage / out.name, title=title, notices=notices, cores=None, **options
            )
    tables.show_verdict(fit, diagnosis)
    output.announce()
    return Status.of(fit.converged)


def compare(
    paths: flags.Fits,
    out: Annotated[
        Path | None,
        Option("--out", "-o", metavar="DIR", help="A folder for comparison.csv and .html."),
    ] = None,
    define: flags.Scripts = None,
    seed: Seed = None,
) -> int:
    """Rank saved fits of the same data by how well they predict it."""
    named = _named(paths)
    output = None if out is None else Output(out, (COMPARISON, COMPARISON_PAGE))
    if output:
        output.check(paths)
    with terminal.notices() as notices:
        with terminal.working("Loading the fits"):
            fits = dict(zip(named, _loaded(named.values(), define), strict=True))
        _tell_of(next(iter(fits.values())), notices)
        with terminal.working("Comparing"):
            table = diagnostics.compare(fits)
        if output:
            with output.writing() as stage:
                data_io.write_csv(table.rename_axis("fit").reset_index(), stage / COMPARISON)
                diagnostics.write_comparison_report(table, stage / COMPARISON_PAGE, notices=notices)
    tables.show_comparison(table)
    if output:
        output.announce()
    return Status.of(table["converged"].all())


def _loaded(paths: Iterable[Path], definitions: list[Path] | None) -> list[Any]:
    for file in definitions or []:
        sys.path.insert(0, str(file.parent))  # As Python does for a script, to find its imports.
        runpy.run_path(str(file), run_name=file.stem)
    return [models.load(path) for path in paths]


def _tell_of(fit: Any, notices: list[str]) -> None:
    """A new kind of model may have a table that no reader knows."""
    tell(data_io.describe(fit.data) if fit.spec.reads else [f"{len(fit.data):,} rows."], notices)


def _named(paths: list[Path]) -> dict[str, Path]:
    """Each fit by the part of its path that tells it from the others."""
    whole = {Path(os.path.abspath(path)): path for path in paths}  # noqa: PTH100
    if len(whole) < 2:
        raise InputError("Give two or more different fits to compare.")
    common = os.path.commonpath(whole)
    names = [path.relative_to(common).as_posix() for path in whole]
    short = [name.removesuffix(f"/{FIT}").removesuffix(".nc") for name in names]
    return dict(zip(short if len(set(short)) == len(names) else names, whole.values(), strict=True))
