import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from sportsbayes.data_io import (
    DataError,
    new_teams,
    read_baseline,
    read_fixtures,
    read_matches,
    read_putts,
    read_totals,
    season_order,
)


def test_every_results_file_reads_to_its_right_answer(real_data):
    answers = pd.read_csv(real_data / "matches/expected.csv", keep_default_na=False)
    for name, *expected in answers.itertuples(index=False):
        matches = read_matches(real_data / "matches" / name)
        played = matches.dropna(subset="home_score")
        days = played["date"].dt.strftime("%Y-%m-%d")
        found = [len(played), len(matches) - len(played), len({*matches.home, *matches.away})]
        found += [played.home_score.sum(), played.away_score.sum()]
        found += [min(days, default=""), max(days, default="")]
        assert found == expected, name
        assert_frame_equal(read_matches(matches), matches)


@pytest.mark.parametrize("export", ["strokes.txt", "strokes_tab.txt"])
def test_stroke_exports_give_the_tidy_putts(real_data, export):
    putts = read_putts(real_data / f"golf/tour_championship_2011_{export}")
    tidy = read_putts(real_data / "golf/tour_championship_2011.csv")
    both = putts.merge(tidy, on=["round", "hole", "player"], validate="1:1")
    assert len(putts) == len(tidy) == len(both) == 2136
    assert both.putts_x.equals(both.putts_y)
    assert np.hypot(both.x_x - both.x_y, both.y_x - both.y_y).max(skipna=False) < 0.1
    assert_frame_equal(read_putts(putts), putts)


def test_strokes_and_distances_reproduce_official_putts_gained(real_data):
    putts = read_putts(real_data / "golf/tour_championship_2011_strokes.txt")
    baseline = read_baseline(real_data / "golf/tour_expected_putts.csv")
    gained = np.interp(putts.distance, baseline.feet, baseline.expected_putts) - putts.strokes
    rounds = gained.groupby([putts.player, putts["round"]]).sum()
    rounds -= rounds.groupby("round").transform("mean")
    official = pd.read_csv(real_data / "golf/tour_championship_2011_official_sg.csv")
    misses = rounds - official.set_index(["player", "round"]).putts_gained
    assert np.sqrt((misses**2).mean(skipna=False)) < 0.01


@pytest.mark.parametrize(
    ("name", "rows"), [("honda_classic_2016_r4", 1370), ("shriners_open_2013", 7223)]
)
def test_tidy_tournaments(real_data, name, rows):
    assert len(read_putts(real_data / f"golf/{name}.csv")) == rows


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("audl/audl_2012_2019_games.csv", {"forfeit": 8}),
        ("audl/2012_audl_games.csv", {"forfeit": 7}),
        ("layouts/hockey_reference_nhl_2122.csv", {"overtime": 140, "shootout": 82}),
        ("layouts/fbref_wsl_1920.csv", {"cancelled": 45}),
        ("layouts/international_results.csv", {}),
    ],
)
def test_statuses(real_data, name, expected):
    status = read_matches(real_data / "matches" / name).status
    assert status[status != ""].value_counts().to_dict() == expected


@pytest.mark.parametrize("league", ["E0", "D1"])
def test_seasons_are_recovered_from_the_dates_alone(real_data, league):
    files = sorted((real_data / "matches/football-data").glob(f"{league}_*.csv"))
    matches = read_matches(files)
    assert len(season_order(matches)) == len(files)
    assert season_order(matches)[-1] == "2024/25"
    assert read_matches(matches.drop(columns="season")).season.equals(matches.season)


@pytest.mark.parametrize(
    "name", ["audl/audl_2012_2019_games.csv", "layouts/football_data_extra_brazil.csv"]
)
def test_summer_seasons_are_recovered_from_the_dates_alone(real_data, name):
    matches = read_matches(real_data / "matches" / name)
    assert read_matches(matches.drop(columns="season")).season.equals(matches.season)


def test_overlapping_audl_files_count_each_game_once(real_data):
    folder = real_data / "matches/audl"
    both = read_matches([folder / "2018_audl_games_20180822.csv", folder / "2018_audl_games.csv"])
    assert both.home_score.count() == 171
    assert set(both.season) == {"2018"}


def test_audl_games_add_up_to_the_totals(real_data):
    folder = real_data / "matches/audl"
    games = read_matches(folder / "2017_audl_games.csv", teams=folder / "2017_audl_teams.csv")
    totals = read_totals(folder / "audl_2017_totals.csv").set_index("team")
    scored = games.groupby("home").home_score.sum() + games.groupby("away").away_score.sum()
    assert scored.to_dict() == totals.points_for.to_dict()
    assert (games.stage == "regular").sum() == 168
    assert (games.home_division != games.away_division).sum() == 7


def test_promoted_teams_pass_in_every_season(real_data):
    for league in ("E0", "D1"):
        matches = read_matches(sorted((real_data / "matches/football-data").glob(f"{league}_*")))
        order = season_order(matches)
        for count, season in enumerate(order[1:], start=1):
            fixtures = matches[matches.season == season]
            history = matches[matches.season.isin(order[:count])]
            assert set(new_teams(fixtures, history)) == set(fixtures.home) - set(history.home)


@pytest.mark.parametrize("history", ["E0_2223.csv", "E0_2324.csv"])
def test_another_sources_spellings_are_refused(real_data, history):
    results = real_data / "matches/football-data" / history
    fixtures = real_data / "matches/layouts/fixturedownload_epl_2324.csv"
    with pytest.raises(DataError, match=r"Spurs.*Tottenham.*aliases="):
        new_teams(read_fixtures(fixtures), read_matches(results))
    with pytest.raises(DataError, match=r"Spurs.*Tottenham.*aliases="):
        read_matches([results, fixtures])


def test_two_sources_of_one_season_merge_under_aliases(real_data):
    names = ["football-data/E0_2324.csv", "layouts/fixturedownload_epl_2324.csv"]
    aliases = {
        "Spurs": "Tottenham",
        "Man Utd": "Man United",
        "Sheffield Utd": "Sheffield United",
        "Nottingham Forest": "Nott'm Forest",
    }
    for order in (names, names[::-1]):
        both = read_matches([real_data / "matches" / name for name in order], aliases=aliases)
        assert len(both) == both.home_score.count() == both.odds_home.count() == 380
        assert set(zip(both.season, both.competition, strict=True)) == {("2023/24", "E0")}


def test_a_later_export_with_43_columns_in_latin_1(real_data, tmp_path):
    source = real_data / "golf/tour_championship_2011_strokes.txt"
    text = source.read_text().replace("(Laser)", "(Enhanced)").replace("Haas", "Häas")
    header, *rows = text.splitlines()
    header += ";Date;Left/Right;Strokes Gained/Baseline;Strokes Gained Category;Recovery Shot"
    lines = [header, *(f"{row};09/22/2011;L;.190-;Putt;No" for row in rows)]
    (tmp_path / "later.txt").write_text("\n".join(lines), encoding="latin-1")
    expected = read_putts(source).replace("Bill Haas", "Bill Häas")
    later = read_putts(tmp_path / "later.txt")
    assert_frame_equal(later.drop(columns="date"), expected)
    assert (later.date == "2011-09-22").all()
