"""Small invented leagues for the goals models' tests."""

import numpy as np
import pandas as pd

from sportsbayes.data_io import read_matches


def results(*lines, **columns):
    """A reader's table from lines like "A B 2 1", or "A B" if unplayed, a day apart."""
    rows = [(line.split() + [None] * 2)[:4] for line in lines]
    table = pd.DataFrame(rows, columns=["home", "away", "home_score", "away_score"])
    usual = {
        "date": pd.date_range("2024-09-01", periods=len(rows)),
        "season": "2024",
        "competition": "League",
        "neutral": False,
        "status": "",
    }
    scores = {side: pd.to_numeric(table[side]).astype(float) for side in table.columns[2:]}
    return read_matches(table.assign(**usual | columns | scores))


def fixtures(*lines, **columns):
    """A bare table of fixtures from lines like "A B"."""
    return pd.DataFrame([line.split() for line in lines], columns=["home", "away"]).assign(
        **columns
    )


def rates_by_hand(terms, home, away, neutral):
    """The model's two rates, written apart from the code under test. Teams are the last axis."""
    extra = 0
    if "home_offence" in terms:
        extra = terms["home_offence"][..., home] + terms["home_defence"][..., away]
    return (
        terms["offence"][..., home] + terms["defence"][..., away] + np.where(neutral, 0, extra),
        terms["offence"][..., away] + terms["defence"][..., home],
    )
