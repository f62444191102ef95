import pandas as pd
import pytest

from sportsbayes.data_io import read_matches, season_order
from support.files import league

LEAGUES = {
    "winter, closed": {"2021/22": league("2021-08-07"), "2022/23": league("2022-08-06")},
    "summer": {"2021": league("2021-04-03", step=4), "2022": league("2022-04-02", step=4)},
    "one season with a long winter break": {"2021/22": league("2021-07-17", pauses=[(15, 60)])},
    "winter break longer than summer's": {
        "2021/22": league("2021-07-17", step=8, pauses=[(15, 80)]),
        "2022/23": league("2022-07-16", "ABCDEG", step=8, pauses=[(15, 80)]),
    },
    "the break of 2020": {
        "2019/20": league("2019-08-09", pauses=[(24, 90)]),
        "2020/21": league("2020-09-12", step=8),
    },
    "two halves within one year": {
        "2021/22": league("2022-01-08", step=4),
        "2022/23": league("2022-08-06", "ABCDEG", step=4),
    },
}


@pytest.mark.parametrize("case", LEAGUES)
def test_seasons_are_inferred_and_announced(case, caplog):
    seasons = LEAGUES[case]
    truth = pd.concat(seasons, names=["truth"]).reset_index().sample(frac=1, random_state=0)
    matches = read_matches(truth.drop(columns="truth"))
    assert list(matches.season) == list(truth.truth)
    assert season_order(matches) == list(seasons)
    assert all(name in caplog.text for name in seasons)


def test_continuous_play_goes_by_calendar_years():
    matches = read_matches(league(step=26))
    assert list(matches.season) == list(matches.date.dt.year.astype(str))


def test_each_competition_has_its_own_calendar():
    winter = league().assign(competition="North")
    summer = league("2022-04-02", "UVWXYZ", step=4).assign(competition="South")
    matches = read_matches(pd.concat([winter, summer]))
    assert matches.groupby("competition").season.unique().map(list).tolist() == [
        ["2022/23"],
        ["2022"],
    ]


def test_an_undated_match_joins_its_neighbours():
    matches = league()
    matches.loc[[0, 29], "date"] = pd.NaT
    assert set(read_matches(matches).season) == {"2022/23"}


def test_the_files_own_season_and_then_the_users_win():
    assert set(read_matches(league().assign(season=1999.0)).season) == {"1999"}
    assert set(read_matches(league().assign(season=1999), season=2001).season) == {"2001"}
