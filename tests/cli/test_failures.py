"""Bad input gets one clear message, and no failure costs an earlier result."""

import errno
import os
import shutil
import signal
from types import SimpleNamespace

import pytest

from support.command import run, run_alone, snapshot, started, visible, wait_until

QUICK = ["--draws", 20, "--tune", 10, "--chains", 1]
# Leaves a file once the chains are under way.
WATCHED = """
import contextlib, pathlib
from sportsbayes.cli import main
from sportsbayes.models.sampling import drawing
drawing.progress_bar = lambda *_: contextlib.nullcontext(lambda _: pathlib.Path("sampling").touch())
main()
"""


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("goals nowhere.csv", "nowhere.csv"),
        ("goals E0_*.csv", "No file matches E0_*.csv"),
        ("goals p*.csv", "putts.csv"),
        ("goals league.csv --config *.csv", "just one"),
        ("putting putts.csv --baseline l*.csv", "expected_putts"),
        ("goals putts.csv", "--column"),
        ("goals league.csv --bogus", "--bogus"),
        ("goals league.csv --seed -1", "--seed"),
        ("goals league.csv --model yousefi", "composite"),
        ("goals league.csv --season 1900", "'2023/24'"),
        ("goals league.csv --column home", "NAME=VALUE"),
        ("goals league.csv --deduct Nobody=3", "Nobody"),
        ("goals league.csv --deduct Nobody=lots", "numbers of points"),
        ("goals league.csv --set alfa=3", "alpha"),
        ("goals league.csv --set alpha=-3", "greater than 0"),
        ("goals league.csv --set max_score=20 --sampler classic", "classic"),
        ("goals league.csv --config nowhere.toml", "nowhere.toml"),
        ("goals league.csv --config league.csv", "not a TOML file"),
        ("putting putts.csv --units furlongs", "--units furlongs"),
        ("putting putts.csv --baseline league.csv", "expected_putts"),
        ("putting putts.csv --draws 100000000000", "--draws"),
        ("goals league.csv --chains 100000", "--chains"),
        ("putting putts.csv --set curve.feet=1,2", "one value for each"),
        ("forecast league.csv --simulations 1000000000", "simulations"),
        ("backtest league.csv --start soon", "--start"),
        ("backtest league.csv --start 2099-01-01", "earlier start"),
        ("refit nowhere", "does not exist"),
        ("refit . --jobs 0", "jobs"),
        ("refit . --model dynamic", "--model"),
        ("report l*.csv", "not a whole sportsbayes fit"),
        ("compare league.csv league.csv", "two or more"),
    ],
)
def test_bad_input_gets_one_message_and_no_results(here, no_sampling, command, cause):
    ended = run(*command.split(), "--out", "out")
    (error,) = (line for line in ended.err.splitlines() if line.startswith("Error: "))
    assert (ended.status, ended.out) == (2, "")
    assert cause in error
    assert "pydantic" not in ended.err
    assert not snapshot(here / "out")


@pytest.mark.parametrize(
    ("command", "status"),
    [
        ("--help", 0),
        ("putting league.csv --out out", 2),
        ("check league.csv putts.csv", 0),
        ("goals league.csv --out league.csv", 2),
        ("forecast league.csv --out out --simulations 0", 2),
        ("backtest league.csv --out out --start 2099-01-01", 2),
    ],
)
def test_help_and_bad_input_do_not_import_pymc(here, command, status):
    ended = run_alone(*command.split())
    assert ended.status == status
    assert "typer" in ended.imported
    assert not ended.imported & {"pymc", "numba", "xarray", "matplotlib"}
    assert command != "--help" or "pandas" not in ended.imported


def test_a_full_disk_is_found_before_sampling(here, no_sampling, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=100_000))
    ended = run("goals", "league.csv", "--out", "out")
    assert ended.status == 2
    assert "Free some space" in ended.err


def test_a_fault_of_ours_is_not_blamed_on_the_input(here, monkeypatch):
    monkeypatch.setattr("sportsbayes.models.Spec.fit", lambda *_, **__: int("ours"))
    with pytest.raises(ValueError, match="invalid literal"):
        run("goals", "league.csv", "--out", "out")
    ended = run("refit", ".", "--out", "fits")
    assert ended.status == 1
    assert "Traceback" in ended.err
    assert "A fault in the code, not in the data: ValueError" in ended.err


@pytest.mark.parametrize("command", ["goals season=2024.csv", "refit ."])
def test_a_file_named_like_an_option_keeps_its_name(here, no_sampling, command):
    (here / "league.csv").unlink()
    (here / "putts.csv").unlink()
    (here / "season=2024.csv").write_text("date,home,away,home_score,away_score\n,A,B,one,0\n")
    ended = run(*command.split(), "--out", "out")
    assert ended.status == 2
    assert "season=2024.csv" in ended.err
    assert "--season 2024" not in ended.err


@pytest.mark.parametrize(
    ("failure", "status"),
    [(OSError(errno.ENOSPC, "No space left"), 2), (MemoryError(), 2), (KeyboardInterrupt(), 130)],
)
def test_a_failure_while_writing_leaves_the_old_set(here, no_reports, monkeypatch, failure, status):
    def fail(*_, **__):
        raise failure

    run("goals", "league.csv", "--out", "out", *QUICK)
    before = snapshot(here / "out")
    monkeypatch.setattr("sportsbayes.diagnostics.write_report", fail)
    assert run("goals", "league.csv", "--out", "out", "--pool", *QUICK).status == status
    assert snapshot(here / "out") == before
    assert visible(here / "out") == {"fit.nc", "ratings.csv", "report.html"}


@pytest.mark.parametrize("cores", [1, 2])
def test_ctrl_c_while_sampling_leaves_the_old_set(here, no_reports, cores):
    run("goals", "league.csv", "--out", "out", *QUICK)
    before = snapshot(here / "out")
    command = ["goals", "league.csv", "--out", "out", "--cores", cores, "--draws", 50_000]
    with started(*command, program=["-c", WATCHED]) as process:
        wait_until((here / "sampling").exists, process)
        os.killpg(process.pid, signal.SIGINT)
        _, err = process.communicate()
    assert process.returncode == 130
    assert err.endswith("Interrupted.\n")
    assert "Traceback" not in err
    assert snapshot(here / "out") == before
