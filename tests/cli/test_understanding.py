"""Commands say what they understood, and `check` does only that."""

import pytest

from support.command import run

QUICK = ["--draws", 20, "--tune", 10, "--chains", 1]


def test_check_gives_the_counts_and_each_heading(here):
    rows = "Date,Host,AwayTeam,FTHG,FTAG,Referee\n2024-08-10,A,B,1,0,X\n2024-08-17,B,A,,,Y\n"
    (here / "odd.csv").write_text(rows)
    ended = run("check", "odd.csv", "--column", "home=Host", "--neutral")
    assert ended.status == 0
    for fact in ("1 played", "1 unplayed", "2 at neutral", "'Host': home", "Not read: 'Referee'"):
        assert fact in ended.out


def test_check_takes_fixtures_but_not_results_whose_scores_it_cannot_find(here):
    (here / "next.csv").write_text("home,away,pitch\nA,B,grass\nB,A,turf\n")
    assert "2 unplayed" in run("check", "next.csv").out
    (here / "odd.csv").write_text("home,away,ours,theirs\nA,B,1,0\nB,A,2,2\n")
    assert run("check", "odd.csv").status == 2


def test_check_goes_on_past_a_bad_file_and_takes_every_kind(here):
    (here / "bad.csv").write_text("home,away,home_score,away_score\nA,B,x,0\nB,A,1,-2\n")
    ended = run("check", "bad.csv", "putts.csv", "league.csv")
    assert ended.status == 2
    assert "24 first putts" in ended.out
    assert "45 played" in ended.out
    assert [line.count("bad.csv, row") for line in ended.err.splitlines()] == [1, 1]


@pytest.mark.parametrize(
    ("command", "fact", "page"),
    [
        ("goals league.csv --season 2024/25", "15 unplayed", "report.html"),
        ("refit . --exclude putts* --season 2024/25 --no-report", "15 unplayed", "index.html"),
    ],
)
def test_a_command_begins_with_it_and_its_page_repeats_it(here, command, fact, page):
    first = run(*command.split(), "--out", "out", *QUICK).err.splitlines()[0]
    assert fact in first
    assert first in (here / "out" / page).read_text()
