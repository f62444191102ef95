"""Replacing a set of files in a folder together, or not at all."""

import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

# Written last and removed first, so that where it stands the rest of its set does too.
RECORD = "record.json"
_PARTIAL = ".partial-"
_PREVIOUS = ".sportsbayes-previous"


@contextmanager
def staged(folder: Path, superseded: Iterable[str] = ()) -> Iterator[Path]:
    """Yield a hidden folder whose files move into `folder` if the block finishes.

    Files named in `superseded` go even if nothing replaces them. Old and new files never stand
    side by side: the old ones step aside first, and come back after any failure.
    """
    folder.mkdir(parents=True, exist_ok=True)
    restore(folder)
    with tempfile.TemporaryDirectory(prefix=_PARTIAL, dir=folder) as name:
        stage = Path(name)
        yield stage
        _publish(stage, folder, superseded)


def _publish(stage: Path, folder: Path, superseded: Iterable[str]) -> None:
    new = sorted((file.name for file in stage.iterdir()), key=lambda name: name == RECORD)
    old = [name for name in dict.fromkeys([*new[::-1], *superseded]) if (folder / name).is_file()]
    previous, placed = folder / _PREVIOUS, []
    try:
        previous.mkdir()
        for name in old:
            if name in new:
                shutil.copymode(folder / name, stage / name)
            (folder / name).replace(previous / name)
        for name in new:
            placed.append(folder / name)
            (stage / name).replace(folder / name)
        previous.replace(stage / _PREVIOUS)
    except BaseException:
        if previous.exists():
            for file in filter(Path.is_file, placed):
                file.unlink()
            restore(folder)
        raise


def restore(folder: Path) -> None:
    """Bring back the files that had stepped aside when a run was killed."""
    previous = folder / _PREVIOUS
    if not previous.is_dir():
        return
    old = sorted(previous.iterdir(), key=lambda file: file.name == RECORD)
    for file in reversed(old):
        (folder / file.name).unlink(missing_ok=True)
    for file in old:
        file.replace(folder / file.name)
    previous.rmdir()


def sweep(folder: Path) -> None:
    """Undo and clear what killed runs left in `folder`, where no other run may be writing."""
    restore(folder)
    for leftover in folder.glob(f"{_PARTIAL}*"):
        if leftover.is_dir():
            shutil.rmtree(leftover)
        else:
            leftover.unlink()
