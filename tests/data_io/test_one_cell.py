"""Whatever slips into one cell of a season, the file is refused or the forecasts hardly move."""

import itertools
import string

import numpy as np
import pandas as pd
import pytest

from sportsbayes.data_io import DataError, read_matches
from sportsbayes.models import DynamicRatings
from support.dynamic import CHANCES, drifting_league

NAMES = (
    "Ashford Bramley Corfield Dunwich Elstree Farnham Glossop Hexham Ilkley Jarrow Kendal Ludlow"
)


@pytest.fixture(scope="module")
def season():
    """As the text of a file, with a season, a competition, shots, xG and odds."""
    matches = drifting_league(12, 1, 22, evidence=("shots", "xg", "odds"))
    names = dict(zip(matches["home"].unique(), NAMES.split(), strict=True))
    matches = matches.replace(names).assign(season="2020/21", competition="Top")
    matches["date"] = matches["date"].astype(str)
    return matches.drop(columns=["neutral", "status"], errors="ignore").round(2).astype(str)


def forecasts(table):
    pairs = pd.DataFrame(itertools.permutations(NAMES.split(), 2), columns=["home", "away"])
    return DynamicRatings().fit(read_matches(table), seed=1, draws=200).predict(pairs)[CHANCES]


def slipped(text, rng):
    at = rng.integers(len(text))
    other = rng.choice(list(string.digits if text[at].isdigit() else string.ascii_lowercase))
    before, after = text[:at], text[at + 1 :]
    pointless = text.replace(".", "") if "." in text else f"{before}.{text[at:]}"
    return rng.choice(
        [before + other + after, before + after, before + other + text[at:], pointless]
    )


def test_one_changed_cell_is_refused_or_harmless(season):
    rng, expected, refused = np.random.default_rng(0), forecasts(season), 0
    columns = [column for column in season if not column.endswith("score")]
    for column in columns * 3:
        table, row = season.copy(), rng.integers(len(season))
        table.loc[row, column] = slipped(table.loc[row, column], rng)
        try:
            move = (forecasts(table) - expected).abs().max(axis=None)
        except DataError:
            refused += 1
        else:
            assert move < 0.03, (row, column, table.loc[row, column])
    assert 0 < refused < 2 * len(columns)
