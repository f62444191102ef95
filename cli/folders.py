"""A command's output folder: checked before the work, and filled all at once after it."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from sportsbayes import data_io
from sportsbayes.workflows.files.ownership import require_ours, written_in
from sportsbayes.workflows.files.staging import staged, sweep
from sportsbayes.workflows.results import REPORT, REPORT_BYTES

from . import terminal

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Output:
    """The files, by name, that a command may write in `folder`.

    An earlier run's files among `names` or `stale` go, even if this one writes no such file.
    """

    folder: Path
    names: tuple[str, ...]
    stale: tuple[str, ...] = ()
    _written: set[str] = field(default_factory=set, init=False)
    _inputs: set[Path] = field(default_factory=set, init=False)

    @classmethod
    def of(
        cls, folder: Path, names: Iterable[str], no_report: bool, stale: Iterable[str] = ()
    ) -> "Output":
        """With a report, or else without the earlier one, which would describe other results."""
        if no_report:
            return cls(folder, tuple(names), (*stale, REPORT))
        return cls(folder, (*names, REPORT), tuple(stale))

    def check(self, inputs: Iterable[str | Path | None], needed_bytes: int = REPORT_BYTES) -> None:
        """Refuse a folder that cannot take the results, or where they would replace the user's."""
        data_io.check_writable(self.folder, needed_bytes)
        sweep(self.folder)
        files = (file for each in inputs if each for file in data_io.expanded(each))
        self._inputs.update(Path(file).expanduser().resolve() for file in files)
        for target in (self.folder / name for name in self.names):
            if target.is_dir() or self._is_input(target.name):
                what = "a folder" if target.is_dir() else "one of the inputs"
                raise data_io.DataError(
                    f"{target} is {what}, and a result would replace it. Choose another --out."
                )
        require_ours(self.folder, self.names)

    @contextmanager
    def writing(self) -> Iterator[Path]:
        """Yield a folder to write in, whose files replace the earlier set when the block ends."""
        stale = [name for name in (*self.names, *self.stale) if not self._is_input(name)]
        with terminal.working("Writing the results"), staged(self.folder, stale) as stage:
            yield stage
            self._written.update(file.name for file in stage.iterdir())
        others = written_in(self.folder, without=(*self.names, *self.stale))
        left = sorted(name for name in others if (self.folder / name).is_file())
        if left and len(self.names) > 1 and REPORT in self.names:
            _log.warning("%s still holds %s from another command.", self.folder, ", ".join(left))

    def announce(self) -> None:
        """Say what was written."""
        names = [name for name in self.names if name in self._written]
        terminal.show(f"Wrote {', '.join(names)} in {self.folder}.")

    def _is_input(self, name: str) -> bool:
        return (self.folder / name).resolve() in self._inputs
