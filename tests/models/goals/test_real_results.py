"""Checks on real files, which are skipped where those are absent."""

import re

import pandas as pd
import pytest

from sportsbayes.data_io import DataError, read_matches, read_totals
from sportsbayes.models import CompositePoisson, SimplifiedPoisson
from sportsbayes.models.competitions.schedule import plan


def test_the_papers_table_is_reproduced(real_data):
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


def test_scotland_is_not_taken_for_a_double_round_robin(real_data):
    matches = read_matches(real_data / "matches/football-data/SC0_1819.csv")
    assert plan(matches, None, None, None).description["remaining"] == 0
    for played in range(36, len(matches)):
        with pytest.raises(DataError, match="cannot be assumed"):
            plan(matches[:played], None, None, None)
    matches = matches.assign(competition="Unheard of")
    earlier = matches.assign(season="before", date=matches["date"] - pd.Timedelta(days=364))
    for played in (100, 216, 222):
        with pytest.raises(DataError, match="cannot be assumed"):
            plan(pd.concat([earlier, matches[:played]], ignore_index=True), None, None, None)
