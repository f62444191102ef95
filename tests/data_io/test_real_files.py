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


@pytest.mark.parametrize(
    ("name", "played", "teams", "neutral"),
    [
        ("unread_date_season_neutral.csv", 280, 8, 20),
        ("location_neutral.csv", 52, 8, 8),
        ("fbref_country_codes.csv", 56, 8, 0),
        ("neutral_tournament.csv", 28, 8, 28),
        ("unfinished_status.csv", 48, 8, 0),
        ("transfermarkt_games.csv", 56, 8, 0),
        ("two_rows_per_game.csv", 28, 8, 28),
        ("real_goalless_draw.csv", 16, 8, 0),
        ("regista_hgoal_agoal.csv", 56, 8, 0),
        ("repeated_rows.csv", 20, 8, 0),
        *((f"{name}.csv", 8, 8, 0) for name in ("understat", "team_game_log")),
        *((f"{name}.json", 8, 8, 0) for name in ("statsbomb", "openligadb", "api_football")),
        ("openfootball_scorers.json", 8, 8, 0),
    ],
)
def test_files_in_the_shapes_of_other_sources(real_data, name, played, teams, neutral):
    matches = read_matches(real_data / "cases" / name)
    found = matches.home_score.count(), len({*matches.home, *matches.away}), matches.neutral.sum()
    assert found == (played, teams, neutral)
    assert_frame_equal(read_matches(matches), matches)


def test_more_leagues_agree_with_plain_pandas(real_data):
    folder = real_data / "matches/more"
    scores = {path: ["FTHG", "FTAG"] for path in folder.glob("football-data/*")}
    scores |= {path: ["HG", "AG"] for path in folder.glob("football_data_*")}
    for name in ("international_results.csv", "nflverse_games.csv"):
        scores[folder / name] = ["home_score", "away_score"]
    for path, columns in scores.items():
        plain = pd.read_csv(path, usecols=columns, encoding="latin-1")[columns].dropna()
        read = read_matches(path)[["home_score", "away_score"]].dropna()
        np.testing.assert_array_equal(read, plain, path.name)


def test_the_nbas_games_agree_with_plain_pandas(real_data):
    path = real_data / "matches/more/nba_api_games.csv"
    rows = pd.read_csv(path).query("SEASON_ID // 10000 not in (1, 3)")
    games = read_matches(path)
    assert len(games) == rows.GAME_ID.nunique()
    scored = games.groupby("home").home_score.sum() + games.groupby("away").away_score.sum()
    assert scored.to_dict() == rows.groupby("TEAM_NAME").PTS.sum().to_dict()
    at_home = rows[rows.MATCHUP.str.contains("vs.")]
    assert games.home_score[~games.neutral].sum() == at_home.PTS.sum()
    assert (games.stage == "regular").sum() == (rows.SEASON_ID // 10000 == 2).sum() / 2


def test_cups_and_the_ufa(real_data):
    folder = real_data / "matches/more"
    cup = read_matches(folder / "worldcup_2022.json")
    assert (len(cup), cup.home_score.sum() + cup.away_score.sum()) == (64, 172)
    assert cup.winner.value_counts().to_dict() == {"": 59, "home": 3, "away": 2}
    assert len(read_fixtures(folder / "worldcup_2026_before.json")) == 104
    ufa = read_matches([folder / "ufa_2025.json", folder / "ufa_2026.json"])
    assert ufa.stage[ufa.home_score.notna()].value_counts().to_dict() == {
        "regular": 144,
        "playoff": 11,
    }
    assert ufa.home_score.isna().sum() == 132


@pytest.mark.parametrize("seasons", [True, False])
def test_national_teams_raise_no_false_alarm_in_a_plain_layout(real_data, seasons):
    results = pd.read_csv(real_data / "matches/more/international_results.csv").drop(
        columns="country"
    )
    results = results.assign(season=results.date.str[:4]) if seasons else results
    assert len(read_matches(results)) == len(results)
