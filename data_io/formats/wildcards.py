"""Patterns such as `E0_*.csv`, for Python and for shells that do not expand them."""

import glob
import os
from pathlib import Path

from sportsbayes.data_io.errors import DataError, listed


def is_url(name: object) -> bool:
    """Whether `name` is to be downloaded."""
    return isinstance(name, str) and name.lower().startswith(("http://", "https://"))


def expanded(name: str | os.PathLike[str], folders: bool = False) -> list[str]:
    """The files, or else the `folders`, that `name` matches, sorted by path.

    A URL, a name with no wildcard and a path that exists stand for themselves.
    """
    name = os.fspath(name)
    path = Path(os.path.expanduser(name))  # noqa: PTH111, as Path's raises for an unknown user
    if is_url(name) or glob.escape(name) == name or os.path.lexists(path):
        return [name]
    # Brackets are common in real names, so they are a set of characters only as a last resort.
    root = next((each for each in path.parents if os.path.isdir(each)), Path())  # noqa: PTH112
    pattern = str(path.relative_to(root))
    for each in (pattern.replace("[", "[[]"), pattern):
        found = (root / match for match in glob.iglob(each, root_dir=root, recursive=True))  # noqa: PTH207
        # Excel keeps a "~$" file beside a workbook that is open.
        wanted = {str(at) for at in found if at.is_dir() == folders and at.name[:2] != "~$"}
        if wanted:
            return sorted(wanted)
    raise DataError(f"No {'folder' if folders else 'file'} matches {name}. Check the path.")


def only_match(name: str | os.PathLike[str], folders: bool = False) -> str:
    """What `name` matches, where just one is wanted."""
    first, *others = found = expanded(name, folders)
    if others:
        raise DataError(f"{name} matches {listed(found, 4)}. Name just one of them.")
    return first
