"""The `check` command."""

from collections import defaultdict
from contextlib import suppress
from typing import Any

from sportsbayes import data_io
from sportsbayes.data_io.errors import DataError

from .. import flags, terminal
from ..settings import Config
from ..status import Status


def check(*, files: flags.Files, config: Config = None, reading: flags.AnyReading) -> int:
    """Say what files are read as, heading by heading, and fit nothing.

    Files of one kind are read together, as the other commands would read them.
    """
    options = reading.options()
    with terminal.notices():
        lines, error = _account(files, options)
        accounts = [(lines, error)]
        if error and len(files) > 1:
            accounts = [_account(group, options) for group in _by_kind(files, options)]
    for lines, error in accounts:
        for line in lines:
            terminal.show(line)
        if error:
            terminal.error(error)
    return Status.BAD_INPUT if any(error for _, error in accounts) else Status.DONE


def _account(files: list[str], options: dict[str, Any]) -> tuple[list[str], DataError | None]:
    """What was understood of `files`, as far as they could be read, and why no further."""
    with data_io.recording() as account:
        try:
            _, table = data_io.read_any(files, **options)
        except DataError as error:
            if not account.columns and (lines := _as_fixtures(files, options)):
                return lines, None
            return [*account.notices, *account.headings()], error
    return [*account.summary(table), *account.headings()], None


def _as_fixtures(files: list[str], options: dict[str, Any]) -> list[str]:
    """The account of files with teams and no scores, unless two unread columns could be those."""
    options = {name: options[name] for name in options.keys() - {"units", "keep", "per_round"}}
    with data_io.recording() as account, suppress(DataError):
        table = data_io.read_fixtures(files, **options)
        lines = ["Fixtures, with no scores.", *account.summary(table), *account.headings()]
        unread = [name for each in account.columns.values() for name, ours in each if not ours]
        others = data_io.read_fixtures(files, keep_if_present=unread, **options).filter(unread)
        numbers = others.select_dtypes("number").dropna(axis=1, how="all").fillna(0)
        if (numbers % 1 == 0).all().sum() < 2:
            return lines
    return []


def _by_kind(files: list[str], options: dict[str, Any]) -> list[list[str]]:
    """The files in groups of one kind. Each that cannot be read stands alone."""
    groups = defaultdict(list)
    for file in files:
        with data_io.recording():
            try:
                groups[data_io.read_any(file, **options)[0]].append(file)
            except DataError:
                groups[f"unread {file}"].append(file)
    return list(groups.values())
