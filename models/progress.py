"""The progress bar of long jobs."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress_bar(activity: str, total: int, asked: bool | None) -> Iterator[Callable[[int], None]]:
    """Yield a function that advances a bar. Unless `asked`, it shows only on a terminal."""
    if not (sys.stderr.isatty() if asked is None else asked):
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import Progress

    # No refresh thread, because the job may fork.
    with Progress(console=Console(stderr=True), transient=True, auto_refresh=False) as bar:
        task = bar.add_task(activity, total=total)
        yield lambda steps: bar.update(task, advance=steps, refresh=True)
