"""The commands that work from saved fits: `report` and `compare`."""

import os
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sportsbayes import data_io, diagnostics, models
from sportsbayes.data_io.errors import InputError
from sportsbayes.workflows.results import COMPARISON, COMPARISON_PAGE, FIT, REPORT

from . import flags, tables, terminal
from .folders import Output
from .settings import Settings
from .status import Status

Seed = Annotated[
    int | None, Option(min=0, metavar="N", help="No effect: a saved fit carries its own seed.")
]


def report(
    *,
    path: Annotated[Path, Argument(metavar="FIT.nc", exists=True, help="A saved fit.")],
    out: Annotated[
        Path | None,
        Option("--out", "-o", metavar="PATH", help="A folder or an .html file. Else by the fit."),
    ] = None,
    title: flags.Title = None,
    seed: Seed = None,
    settings: Settings,
    gains: flags.Gains,
    standings: flags.Standings,
) -> int:
    """Write the report of a saved fit."""
    if out is None:
        out = path.with_name(REPORT) if path.name == FIT else path.with_suffix(".html")
    elif out.suffix.lower() not in (".html", ".htm"):
        out /= REPORT
    with terminal.notices() as notices:
        with terminal.working("Loading the fit"):
            fit = models.load(path)
        if "putts" in fit.data:
            options = gains.options()
        else:
            options = standings.options() | {"rules": settings.rules(standings.rules, fit.data)}
        output = Output(out.parent, (out.name,))
        output.check([path, gains.baseline])
        with output.writing() as stage:
            diagnosis = diagnostics.write_report(
                fit, stage / out.name, title=title, notices=notices, **options
            )
        tables.show_fit(fit, options)
    tables.show_verdict(fit, diagnosis)
    output.announce()
    return Status.of(fit.converged)


def compare(
    paths: Annotated[
        list[Path], Argument(metavar="FIT.nc", exists=True, help="Fits of the same data.")
    ],
    out: Annotated[
        Path | None,
        Option("--out", "-o", metavar="DIR", help="A folder for comparison.csv and .html."),
    ] = None,
    seed: Seed = None,
) -> int:
    """Rank saved fits of the same data by how well they predict it."""
    named = _named(paths)
    output = None if out is None else Output(out, (COMPARISON, COMPARISON_PAGE))
    if output:
        output.check(paths)
    with terminal.notices() as notices:
        with terminal.working("Comparing"):
            table = diagnostics.compare({name: models.load(path) for name, path in named.items()})
        if output:
            with output.writing() as stage:
                data_io.write_csv(table.rename_axis("fit").reset_index(), stage / COMPARISON)
                diagnostics.write_comparison_report(table, stage / COMPARISON_PAGE, notices=notices)
    tables.show_comparison(table)
    if output:
        output.announce()
    return Status.of(table["converged"].all())


def _named(paths: list[Path]) -> dict[str, Path]:
    """Each fit by the part of its path that tells it from the others."""
    whole = {Path(os.path.abspath(path)): path for path in paths}  # noqa: PTH100
    if len(whole) < 2:
        raise InputError("Give two or more different fits to compare.")
    common = os.path.commonpath(whole)
    names = [path.relative_to(common).as_posix() for path in whole]
    short = [name.removesuffix(f"/{FIT}").removesuffix(".nc") for name in names]
    return dict(zip(short if len(set(short)) == len(names) else names, whole.values(), strict=True))
