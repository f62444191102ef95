"""A command's output folder: checked before the work, and filled all at once after it."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from sportsbayes import data_io
from sportsbayes.workflows.results import OUTPUTS, REPORT, REPORT_BYTES
from sportsbayes.workflows.staging import staged

from . import terminal

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Output:
    """The files, by name, that a command may write in `folder`."""

    folder: Path
    names: tuple[str, ...]

    def check(self, inputs: Iterable[str | Path | None], needed_bytes: int = REPORT_BYTES) -> None:
        """Refuse a folder that cannot take the results, or where they would replace an input."""
        data_io.check_writable(self.folder, needed_bytes)
        read = {Path(each).expanduser().resolve() for each in inputs if each}
        for target in (self.folder / name for name in self.names):
            if target.is_dir() or target.resolve() in read:
                what = "a folder" if target.is_dir() else "one of the inputs"
                raise data_io.DataError(
                    f"{target} is {what}, and a result would replace it. Choose another --out."
                )

    @contextmanager
    def writing(self) -> Iterator[Path]:
        """Yield a folder to write in, whose files replace the earlier set when the block ends."""
        with terminal.working("Writing the results"), staged(self.folder, self.names) as stage:
            yield stage
        left = [name for name in OUTPUTS if name not in self.names and self._has(name)]
        if left and len(self.names) > 1 and REPORT in self.names:
            _log.warning("%s still holds %s from another command.", self.folder, ", ".join(left))

    def announce(self) -> None:
        """Say what was written."""
        terminal.show(f"Wrote {', '.join(filter(self._has, self.names))} in {self.folder}.")

    def _has(self, name: str) -> bool:
        return (self.folder / name).is_file()
