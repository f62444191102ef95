"""Writing results so that a failure loses nothing and users' text stays text."""

from __future__ import annotations

import hashlib
import os
import re
import secrets
import shutil
import tempfile
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from sportsbayes.data_io.errors import DataError

if TYPE_CHECKING:
    import pandas as pd

FORMULA_START = r"\s*[=+\-@]"
"""How a cell starts if a spreadsheet would run it. The readers take the guarding quote off."""

_LONGEST_STEM = 80
_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|com\d|lpt\d")


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path that replaces `path` only if the block finishes.

    The temporary file is hidden, lies in the same folder (made if need be) and keeps the suffix,
    for writers that choose their format by it.
    """
    target = Path(path).resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    temporary = target.with_name(f".partial-{secrets.token_hex(8)}{target.suffix}")
    try:
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        if target.is_file():
            shutil.copymode(target, temporary)
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)


def write_csv(table: pd.DataFrame, path: str | os.PathLike[str]) -> None:
    """Write `table`, without its index, as a CSV file that is safe to open in a spreadsheet."""
    guarded = table.rename(columns=_as_text)
    for position, dtype in enumerate(guarded.dtypes):
        if dtype.kind == "O":
            guarded.isetitem(position, guarded.iloc[:, position].astype(object).map(_as_text))
    with atomic_write(path) as temporary:
        # Excel reads accents properly only after a byte-order mark.
        guarded.to_csv(temporary, index=False, encoding="utf-8-sig", compression=None)


def _as_text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and re.match(FORMULA_START, cell) else cell


def safe_filename(text: str) -> str:
    """A plain file name for `text`, distinct for distinct texts even on a disk that ignores case.

    Text that is already such a name is kept; any other gets a readable stem and a digest.
    """
    ascii_text = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    stem = "-".join(re.findall(r"[a-z0-9_]+", ascii_text.lower()))[:_LONGEST_STEM].strip("-")
    if stem and stem == text and not _WINDOWS_DEVICE.fullmatch(stem):
        return stem
    digest = hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()[:10]
    # No kept name holds a double hyphen, so none can equal a digested one.
    return f"{stem or 'name'}--{digest}"


def check_writable(folder: str | os.PathLike[str], needed_bytes: int = 0) -> None:
    """Make `folder` if need be, and raise `DataError` unless it can take `needed_bytes`."""
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder, buffering=0) as probe:
            probe.write(b"\0")
        free = shutil.disk_usage(folder).free
    except OSError as error:
        reason = "it is a file" if isinstance(error, FileExistsError) else error.strerror
        raise DataError(
            f"Cannot write to the folder {folder}: {reason}. Choose another output folder."
        ) from error
    if free < needed_bytes:
        raise DataError(
            f"The disk that holds {folder} has {free / 1e6:,.1f} MB free, and the results need "
            f"about {needed_bytes / 1e6:,.1f} MB. Free some space or choose another output folder."
        )
