import pandas as pd
import pytest

from sportsbayes.cli import terminal
from sportsbayes.cli.messages import as_flag


def test_names_are_neither_markup_nor_escapes_and_are_not_cut_when_piped(capsys):
    names = ["[red]a[/x]", ":smile:", "\x1b]0;title\x07", "long " * 40 + "end"]
    table = pd.DataFrame({"team": names, "empty": "", "rating": [1, 2, None, 4]})
    terminal.show_table("[b]", table, {"team": "", "empty": "", "rating": ".1f"})
    title, header, _, *rows = capsys.readouterr().out.strip().splitlines()
    assert (title, header.split()) == ("[b]", ["team", "rating"])
    assert [row.split()[0] for row in rows[:3]] == [*names[:2], r"\x1b]0;title\x07"]
    assert rows[3].startswith(names[3])


@pytest.mark.parametrize(
    ("name", "value", "flag"),
    [
        ("dayfirst", False, "--no-dayfirst"),
        ("columns", {"x": "HEADING"}, "--column x=HEADING"),
        ("new", ["Ash Town"], "--new 'Ash Town'"),
        ("season", None, "--season"),
        ("max_score", 9, "--set max_score=9"),
    ],
)
def test_pythons_arguments_become_flags(name, value, flag):
    assert as_flag(name, value) == flag


def test_a_narrow_terminal_loses_no_digit(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "30")
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    numbers = {f"column_{n}": [5100 + n] for n in range(6)}
    table = pd.DataFrame({"team": ["Ashwick Town"]} | numbers)
    terminal.show_table("Table", table, {"team": ""} | dict.fromkeys(numbers, "+d"))
    out = capsys.readouterr().out
    assert all(text in out for text in ["Ashwick Town", *(f"+510{n}" for n in range(6))])
