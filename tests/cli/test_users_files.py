"""Only what we wrote is ever replaced or deleted."""

import os
import time

import pytest

from support.command import run, snapshot, visible

QUICK = ["--draws", 20, "--tune", 10, "--chains", 1]
MINE = "team,note\nAsh,my own work\n"


def without_lists(folder):
    """The folder as release 0.1 left it, or as `cp *` copies it."""
    for hidden in folder.rglob(".sportsbayes.json"):
        hidden.unlink()


def edit(path, old, new):
    path.write_bytes(path.read_bytes().replace(old, new, 1))
    os.utime(path, (time.time() + 60,) * 2)


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("putting putts.csv", "strokes_gained.csv"),
        ("goals league.csv", "ratings.csv"),
        ("goals league.csv", "fit.nc"),
        ("goals league.csv", "report.html"),
        ("forecast league.csv", "forecast.csv"),
        ("forecast league.csv --markets", "markets.csv"),
        ("backtest league.csv --start 2024-07-01", "backtest.csv"),
        ("compare league.csv putts.csv", "comparison.csv"),
        ("demo", "ultimate/ratings.csv"),
        ("refit .", "index.html"),
        ("refit .", "manifest.json"),
        ("refit .", "season_strokes_gained.csv"),
    ],
)
def test_a_users_file_with_one_of_our_names_is_refused_before_sampling(
    here, no_sampling, command, name
):
    mine = here / "out" / name
    mine.parent.mkdir(parents=True)
    mine.write_text(MINE)
    ended = run(*command.split(), "--out", "out")
    assert (ended.status, mine.read_text()) == (2, MINE)
    assert name in ended.err.splitlines()[-1]


def test_a_stale_result_goes_and_a_users_file_of_that_name_stays(here, no_reports):
    command = ["forecast", "league.csv", "--out", "out", "--model", "simplified", *QUICK]
    run(*command, "--markets")
    run(*command)
    assert not (here / "out/markets.csv").exists()
    (here / "out/markets.csv").write_text(MINE)
    ended = run(*command)
    assert (ended.status, (here / "out/markets.csv").read_text()) == (3, MINE)
    assert "markets.csv" not in ended.out


def test_an_edited_result_and_one_used_as_input_are_kept(here):
    command = ["goals", "league.csv", "--out", "out", "--no-report", *QUICK]
    run(*command)
    assert "one of the inputs" in run(*command, "--teams", "out/ratings.csv").err
    edit(here / "out/ratings.csv", b"0", b"9")
    before = snapshot(here / "out")
    assert "ratings.csv" in run(*command).err.splitlines()[-1]
    assert snapshot(here / "out") == before


def test_a_folder_without_the_list_is_known_by_its_content(here):
    command = ["goals", "league.csv", "--out", "out", *QUICK]
    run(*command)
    without_lists(here)
    table = (here / "out/ratings.csv").read_bytes()
    times = (here / "out/ratings.csv").stat()
    edit(here / "out/ratings.csv", b"0", b"9")
    assert run(*command).status == 2
    (here / "out/ratings.csv").write_bytes(table)
    os.utime(here / "out/ratings.csv", (times.st_atime, times.st_mtime))
    assert run(*command, "--no-report").status == 3
    assert visible(here / "out") == {"fit.nc", "ratings.csv"}


@pytest.mark.parametrize("listed", [True, False])
def test_a_refit_leaves_an_edited_table_and_fits_the_other_events(here, listed):
    command = ["refit", ".", "--out", "out", "--exclude", "putts*", "--no-report", *QUICK]
    run(*command)
    if not listed:
        without_lists(here)
    table = min(here.glob("out/*/ratings.csv"))
    edit(table, b"team", b"my club")
    assert "0 fitted, 2 skipped" in run(*command).out
    forced = run(*command, "--force")
    assert "1 fitted, 0 skipped as unchanged, 1 failed" in forced.out
    assert f"{table.parent.name}/ratings.csv" in forced.err
    assert b"my club" in table.read_bytes()


def test_the_next_run_clears_what_a_killed_one_left_and_no_more(here):
    for name in ("sportsbayes/other.html", "k2_x91ab/fit.nc", "download/video.mp4"):
        (here / f"out/.partial-{name}").parent.mkdir(parents=True)
        (here / f"out/.partial-{name}").write_text("half")
    run("goals", "league.csv", "--out", "out", "--no-report", *QUICK)
    assert visible(here / "out") == {"fit.nc", "ratings.csv", ".partial-download"}
