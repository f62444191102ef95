"""A refit knows when the code of a user's model has changed."""

import sys
from types import ModuleType

import pytest

from sportsbayes.models import CompositePoisson
from sportsbayes.workflows.refits.code import code_digest

CELL = """
import functools
import numpy as np
import pymc as pm
import helpers
from sportsbayes.models import CompositePoisson
from sportsbayes.models.options import options

WEIGHTS = np.array([1.0, 2.0])
UNUSED = 7

@functools.cache
def spread(name, floor=0.25):
    return floor + (name in {"wind", "rain"})

def scaled(by):
    return lambda value: value * by

double = scaled(20)

class Mixin:
    limit = 30

@options
class Windy(Mixin, CompositePoisson):
    size: float = 0.125

    @property
    def keep(self):
        return ("gust",)

    def rates(self, matches):
        wind = pm.Normal("wind", 0, spread("wind"))
        return super().rates(matches) * double(wind) * WEIGHTS * helpers.SHARE
"""


def digest_of(cell, monkeypatch):
    helpers, notebook = ModuleType("helpers"), ModuleType("notebook")
    helpers.SHARE = 0.5
    for module in (helpers, notebook):
        monkeypatch.setitem(sys.modules, module.__name__, module)
    exec(cell, vars(notebook))
    return code_digest(notebook.Windy())


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("pm.Normal", "pm.Laplace"),
        ("* WEIGHTS", "/ WEIGHTS"),
        ("2.0]", "2.5]"),
        ("0.25", "0.5"),
        ('"rain"', '"snow"'),
        ("scaled(20)", "scaled(3)"),
        ("limit = 30", "limit = 31"),
        ("0.125", "0.2"),
        ('"gust"', '"breeze"'),
        ("UNUSED = 7", "helpers.SHARE = 0.6"),
    ],
)
def test_a_change_to_anything_that_a_hook_uses_is_seen(old, new, monkeypatch):
    assert digest_of(CELL.replace(old, new), monkeypatch) != digest_of(CELL, monkeypatch)


def test_comments_and_other_variables_are_no_change(monkeypatch):
    reworded = "# Wind.\n" + CELL.replace("UNUSED = 7", "UNUSED = 8")
    assert digest_of(reworded, monkeypatch) == digest_of(CELL, monkeypatch)
    assert code_digest(CompositePoisson()) == ""


def test_code_that_cannot_be_described_counts_as_changed(monkeypatch, caplog):
    cell = CELL + "import threading\nWEIGHTS = threading.Lock()"
    assert digest_of(cell, monkeypatch) != digest_of(cell, monkeypatch)
    assert "Whether Windy has changed cannot be told" in caplog.text


def test_a_file_that_a_hook_names_counts(tmp_path):
    path = tmp_path / "wind.csv"

    class Reading(CompositePoisson):
        def rates(self, matches):
            return super().rates(matches) * float(path.read_text())

    digests = []
    for text in ("1", "1", "2"):
        path.write_text(text)
        digests.append(code_digest(Reading()))
    assert digests[0] == digests[1] != digests[2]
