"""Replacing our set of files in a folder together, or not at all."""

import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..results import OUTPUTS, RECORD
from .ownership import WRITTEN, is_ours, require_ours, written_in
from .records import file_digest, read_json, write_json

_LOCK = ".sportsbayes.lock"
_STAGE = ".partial-sportsbayes"
_PREVIOUS = ".sportsbayes-previous"
_ARRIVING = ".arriving.json"
_HALF_WRITTEN = re.compile(r"\.partial-[0-9a-f]{16}(\.\w+)?")


@contextmanager
def staged(folder: Path, stale: Iterable[str] = ()) -> Iterator[Path]:
    """Yield a hidden folder whose files move into `folder` if the block finishes.

    Our files named in `stale` go even if nothing replaces them. Old and new files never stand
    side by side: the old ones step aside first, and come back after any failure. Raises
    `DataError` rather than replace a file that is not ours.
    """
    folder.mkdir(parents=True, exist_ok=True)
    with _our_turn(folder):
        _clear(folder)
        (folder / _STAGE).mkdir()
        try:
            yield folder / _STAGE
            _publish(folder / _STAGE, folder, stale)
        finally:
            _clear(folder)


def sweep(folder: Path) -> None:
    """Undo and clear whatever killed runs left in `folder`."""
    if (folder / _LOCK).exists() or (folder / _PREVIOUS).exists() or _leftovers(folder):
        with _our_turn(folder):
            _clear(folder)


def is_half_written(path: Path) -> bool:
    """Whether `path` is the temporary file of an `atomic_write`."""
    return bool(_HALF_WRITTEN.fullmatch(path.name))


@contextmanager
def _our_turn(folder: Path) -> Iterator[None]:
    """Wait for any other run that is writing here. The system frees the lock of a killed one."""
    from filelock import FileLock  # Here, so that refusing bad input does not wait for it.

    with FileLock(folder / _LOCK):
        try:
            yield
        finally:
            with suppress(OSError):  # Windows removes it on release instead.
                (folder / _LOCK).unlink()


def _publish(stage: Path, folder: Path, stale: Iterable[str]) -> None:
    # A refit's record comes last and goes first, so that where it stands its whole set does.
    new = sorted((file.name for file in stage.iterdir()), key=lambda name: name == RECORD)
    require_ours(folder, new)
    gone = [name for name in stale if name not in new and is_ours(folder / name)]
    digests = {name: [file_digest(stage / name)] for name in new}
    write_json(written_in(folder, without=[*new, *gone]) | digests, stage / WRITTEN)
    new.insert(0, WRITTEN)

    previous = folder / _PREVIOUS
    previous.mkdir()
    for name in [*reversed(new), *gone]:
        if (folder / name).is_file():
            if name in new:
                shutil.copymode(folder / name, stage / name)
            (folder / name).replace(previous / name)
    write_json(digests | {WRITTEN: [file_digest(stage / WRITTEN)]}, previous / _ARRIVING)
    for name in new:
        (stage / name).replace(folder / name)
    previous.replace(stage / _PREVIOUS)


def _clear(folder: Path) -> None:
    if (folder / _PREVIOUS).is_dir():
        _restore(folder / _PREVIOUS, folder)
    for leftover in _leftovers(folder):
        shutil.rmtree(leftover)


def _restore(previous: Path, folder: Path) -> None:
    """Take away the files that had arrived, and bring back those that had stepped aside."""
    for name, digests in reversed(read_json(previous / _ARRIVING).items()):
        arrived = folder / Path(name).name
        if arrived.is_file() and file_digest(arrived) in digests:
            arrived.unlink()
    (previous / _ARRIVING).unlink(missing_ok=True)
    for file in sorted(previous.iterdir(), key=lambda file: file.name == RECORD):
        if not (is_half_written(file) or (folder / file.name).exists()):
            file.replace(folder / file.name)
    shutil.rmtree(previous)


def _leftovers(folder: Path) -> list[Path]:
    """Our stage, and those of release 0.1, which had random names but held only results."""

    def is_result(file: Path) -> bool:
        return file.name in (*OUTPUTS, _PREVIOUS) or is_half_written(file)

    stages = (path for path in folder.glob(".partial-*/") if not path.is_symlink())
    return [path for path in stages if path.name == _STAGE or all(map(is_result, path.iterdir()))]
