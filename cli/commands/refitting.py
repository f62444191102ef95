"""The `refit` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sportsbayes import workflows
from sportsbayes.data_io.errors import InputError
from sportsbayes.workflows.failures import FAULT, KILLED

from .. import flags, tables, terminal
from ..flags import flag
from ..settings import MODELS, Settings
from ..status import Status


def refit(
    *,
    folder: Annotated[
        Path, Argument(metavar="FOLDER", help="Putts, rounds, matches and totals, at any depth.")
    ],
    out: flags.Out,
    model: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="A model of 'putting' or of 'goals'. Repeat to give both."),
    ] = None,
    exclude: Annotated[
        list[str] | None, Option(metavar="PATTERN", help="Files to pass over, like '*_pins.csv'.")
    ] = None,
    force: Annotated[bool, Option("--force", help="Fit even what is unchanged.")] = False,
    workers: flags.Workers,
    settings: Settings,
    reading: flags.AnyReading,
    season: Annotated[str | None, flag("Reading", "NAME", "Fit this season alone.")] = None,
    competition: Annotated[str | None, flag("Reading", "NAME", "Fit this league alone.")] = None,
    gains: flags.Gains,
    rules: flags.RulesName = None,
    sampling: flags.Sampling,
    no_report: flags.NoReport = False,
) -> int:
    """Fit every tournament and league season in a folder that is new or has changed.

    Writes a folder for each, manifest.json, index.html and season_strokes_gained.csv.
    """
    putting, goals = settings.specs(list(_by_table(model or []).items()))
    specs = {"putting": putting, "goals": goals, "players": settings.spec_by_name("players")}
    with terminal.notices():
        manifest = workflows.refit(
            folder,
            out,
            exclude=exclude or [],
            force=force,
            say=terminal.say,
            report=not no_report,
            season=season,
            competition=competition,
            rules=settings.rules(rules),
            **specs | vars(workers) | vars(gains) | vars(sampling) | reading.options(),
        )
    tables.show_manifest(manifest[manifest["status"] != "ignored"])
    statuses, actions = (manifest[column].value_counts() for column in ("status", "action"))
    terminal.show(
        f"{actions.get('fitted', 0)} fitted, {actions.get('skipped', 0)} skipped as unchanged, "
        f"{statuses.get('failed', 0)} failed. See {out / 'index.html'}."
    )
    if manifest["message"].str.startswith(FAULT).any():
        return Status.FAULT
    if manifest["message"].str.startswith(KILLED).any():
        terminal.say("Run again to fit just what is missing.")
        return Status.LOST
    if "failed" in statuses:
        terminal.say("Mend what failed, or pass over it with --exclude PATTERN, and run again.")
        return Status.BAD_INPUT
    return Status.of("not converged" not in statuses)


def _by_table(names: list[str]) -> dict[str, str | None]:
    chosen: dict[str, str | None] = {"putting": None, "goals": None}
    table_of = {name: table for table in chosen for name in MODELS[table]}
    for name in names:
        if name not in table_of:
            raise InputError(f"--model must be one of {', '.join(table_of)}, not {name!r}.")
        chosen[table_of[name]] = name
    return chosen
