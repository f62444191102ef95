import pandas as pd
import pytest

from sportsbayes.cli import terminal
from sportsbayes.cli.messages import for_command_line


def test_names_are_neither_markup_nor_escapes_and_are_not_cut_when_piped(capsys):
    names = ["[red]a[/x]", ":smile:", "\x1b]0;title\x07", "long " * 40 + "end"]
    table = pd.DataFrame({"team": names, "empty": "", "rating": [1, 2, None, 4]})
    terminal.show_table("[b]", table, {"team": "", "empty": "", "rating": ".1f"})
    title, header, _, *rows = capsys.readouterr().out.strip().splitlines()
    assert (title, header.split()) == ("[b]", ["team", "rating"])
    assert [row.split()[0] for row in rows[:3]] == [*names[:2], r"\x1b]0;title\x07"]
    assert rows[3].startswith(names[3])


@pytest.mark.parametrize(
    ("python", "flags"),
    [
        ("Pass dayfirst=True or dayfirst=False.", "Pass --dayfirst or --no-dayfirst."),
        ("season=2024/a.csv is empty.", "season=2024/a.csv is empty."),
        ("Say columns={'x': 'your heading'}.", "Say --column x=HEADING."),
        ("Declare it with new=['Ash Town'].", "Declare it with --new 'Ash Town'."),
        ("Add a column or pass season=.", "Add a column or pass --season."),
        ('Refit with sampler="nuts" or draws=4000.', "Refit with --sampler nuts or --draws 4000."),
    ],
)
def test_pythons_arguments_become_flags(python, flags):
    assert for_command_line(python) == flags
