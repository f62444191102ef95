"""Checks on real files, which are skipped where those are absent."""

import re

import pandas as pd
import pytest

from sportsbayes.data_io import read_matches, read_totals
from sportsbayes.models import CompositePoisson, SimplifiedPoisson


def test_the_papers_table_is_matched_in_order_but_not_in_scale(real_data):
    paper = real_data.parent / "papers/lai_2018_goal_scoring.txt"
    if not paper.is_file():
        pytest.skip("the paper's text is not beside the data")
    rows = re.findall(
        r"^\d+\t([A-Za-z ]+)\t(\S+)\t(\S+)\t(\S+)\t\d+$", paper.read_text("utf-8"), re.M
    )
    table = pd.DataFrame(rows, columns=["team", "offence", "defence", "strength"])
    matches = read_matches(real_data / "matches/football-data/E0_0607.csv")[:119]
    ratings = CompositePoisson().fit(matches, seed=1).ratings().set_index("team")
    assert len(table) == 20
    assert ratings.corrwith(table.set_index("team").astype(float)).dropna().min() >= 0.98
    assert ratings["strength"]["Man United"] == pytest.approx(0.68, abs=0.02)


def test_totals_and_games_agree_within_divisions(real_data):
    totals = read_totals(real_data / "matches/audl/audl_2017_totals.csv")
    division = totals.set_index("team")["division"]
    centred = []
    for data in (totals, real_data / "matches/audl/audl_2017_games.csv"):
        strength = SimplifiedPoisson().fit(data, seed=1).ratings().set_index("team")["strength"]
        centred.append(strength - strength.groupby(division).transform("mean"))
    assert centred[0].corr(centred[1]) >= 0.97


def test_the_internationals_converge_in_their_eight_groups(real_data):
    fit = CompositePoisson().fit(real_data / "matches/layouts/international_results.csv", seed=1)
    assert fit.converged
    assert fit.groups.nunique() == 8
