"""Which files in a folder we wrote. Only those are ever replaced or deleted.

A hidden list in the folder holds the digest of each, so a file that was edited is the user's.
"""

import hashlib
import json
import os
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from sportsbayes import data_io
from sportsbayes.data_io.errors import DataError, listed, option

from .records import file_digest, read_json, write_json
from .unmarked import looks_ours

WRITTEN = ".sportsbayes.json"


def is_ours(path: Path) -> bool:
    """Whether we wrote the file at `path`, and nobody has made anything else of it since."""
    if not path.is_file():
        return False
    if not (written := read_json(path.with_name(WRITTEN))):
        return looks_ours(path)
    return path.name in written and (file_digest(path) in written[path.name] or is_damaged(path))


def is_damaged(path: Path) -> bool:
    """Whether a file is empty, or is in a format for programs and no longer opens."""
    try:
        match path.suffix:
            case ".json":
                json.loads(path.read_bytes())
            case ".nc":
                import h5py

                h5py.File(path, locking=False).close()
            case ".parquet":
                import pyarrow.parquet

                pyarrow.parquet.read_metadata(path)
    except (OSError, ValueError):
        return os.access(path, os.R_OK)
    return not path.stat().st_size


def require_ours(folder: Path, names: Iterable[str]) -> None:
    """Raise `DataError` if writing `names` in `folder` would replace anything of the user's."""
    paths = (folder / name for name in names)
    if theirs := [path for path in paths if os.path.lexists(path) and not is_ours(path)]:
        them = "it" if len(theirs) == 1 else "them"
        raise DataError(
            f"The results would replace {listed(theirs)}, and sportsbayes did not write {them} as "
            f"{'it stands' if len(theirs) == 1 else 'they stand'}. Move or rename {them}, or "
            f"choose another {option('out').removesuffix('=')}."
        )


def written_in(folder: Path, without: Collection[str] = ()) -> dict[str, list[str]]:
    """The digests that each of our files in `folder` may have, for all but those `without`."""
    if written := read_json(folder / WRITTEN):
        return {name: digests for name, digests in written.items() if name not in without}
    for path in folder.iterdir():
        with suppress(OSError):
            if path.name not in without and path.is_file() and looks_ours(path):
                written[path.name] = [file_digest(path)]
    return written


def replace_file(path: Path, content: bytes) -> None:
    """Replace one file, which others may be reading, so that it is there and ours throughout."""
    require_ours(path.parent, [path.name])
    now = [file_digest(path)] if path.exists() else []
    either = {path.name: [*now, hashlib.sha256(content).hexdigest()]}
    write_json(written_in(path.parent) | either, path.with_name(WRITTEN))
    with data_io.atomic_write(path) as temporary:
        temporary.write_bytes(content)
