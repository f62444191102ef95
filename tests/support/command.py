"""Running the command line, in this process or in one of its own."""

import contextlib
import io
import os
import signal
import subprocess
import sys
import time
from types import SimpleNamespace

import pytest

from sportsbayes.cli import main

_LIST_IMPORTS = """
import atexit, sys
from sportsbayes.cli import main
atexit.register(lambda: print("imported:", *sys.modules))
main()
"""


def run(*arguments):
    """The `status`, `out` and `err` of a command."""
    out, err = io.StringIO(), io.StringIO()
    with (
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
        pytest.raises(SystemExit) as ended,
    ):
        main(list(map(str, arguments)))
    return SimpleNamespace(status=ended.value.code, out=out.getvalue(), err=err.getvalue())


def run_alone(*arguments):
    """Like `run`, in a new process, with the modules that it `imported`."""
    command = [sys.executable, "-c", _LIST_IMPORTS, *map(str, arguments)]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=600)
    out, _, modules = ended.stdout.rpartition("imported:")
    return SimpleNamespace(
        status=ended.returncode, out=out, err=ended.stderr, imported=set(modules.split())
    )


@contextlib.contextmanager
def started(*arguments, program=("-m", "sportsbayes.cli")):
    """A running command in a process group of its own, which does not outlive the block."""
    with subprocess.Popen(
        [sys.executable, *program, *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def wait_until(condition, process):
    """Wait for `condition()`, which must come true while `process` runs."""
    while not condition():
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.005)


def snapshot(folder):
    """Every file under `folder`, hidden ones too, with its bytes."""
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def visible(folder):
    """The names in `folder`, without the hidden list of what we wrote."""
    return {path.name for path in folder.iterdir()} - {".sportsbayes.json"}


def skip_reports(monkeypatch):
    """Drawing takes most of a small fit's time, so tests of other things leave it out."""

    def write(subject, path, **options):
        path.write_text(repr(options))
        return SimpleNamespace(advice="Not diagnosed.")

    for name in ("write_report", "write_forecast_report", "write_backtest_report"):
        monkeypatch.setattr(f"sportsbayes.diagnostics.{name}", write)
