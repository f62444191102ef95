"""Format files, and seasons played in the formats that ship."""

import numpy as np
import pandas as pd
import pytest

from sportsbayes.data_io import DataError, InputError
from sportsbayes.models.competitions.formats.choice import read_rules
from sportsbayes.models.competitions.formats.files import shipped
from sportsbayes.models.competitions.formats.wording import describe
from support.competitions import Known, followed_by, ladder

OWN = """name = "Valley League"
meetings = 2
win = 2
tie_breaks = ["wins", "difference"]
playoff_for = "promotion"
zones = { promotion = 1, promotion_playoff = [2, 3], "Valley Cup" = 4, relegation = -1 }
bracket = [{ round = "Final", teams = ["2", "3"], neutral = true }]

[[seasons]]
to = 2020
win = 4
"""


def zone(table, name):
    return [int(team[1:]) for team in table.index[table[f"p_{name}"] == 1]]


@pytest.mark.parametrize("file", shipped(), ids=lambda file: file.path.stem)
def test_every_season_of_a_shipped_format_is_valid(file):
    formats = [format for year in range(1980, 2030) if (format := file.of(year))]
    assert formats
    assert all(file.name in describe(format) for format in formats)
    assert read_rules(file.name).base is file
    assert all(read_rules(name).base is file for name in file.heading.names)


def test_a_users_own_file(tmp_path):
    (path := tmp_path / "valley.toml").write_text(OWN)
    table = Known(ladder(6, "Anything")[:-3]).season(500, rules=path)
    assert table.filter(regex="^p_(prom|Val|rel)").sum().round(6).to_dict() == {
        **{"p_relegation": 1, "p_promotion": 1, "p_promotion_playoff": 2},
        **{"p_Valley Cup": 1, "p_promoted": 2},
    }
    assert "Valley League. Points: 2 for a win" in table.attrs["rules"]
    assert Known(ladder(6, "", "2019/20")).season(10, rules=path)["points"].max() == 40


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("meetings", "meetngs", r"line 2: 'meetngs' is not a key .* Did you mean meetings\?"),
        ("win = 4", "wn = 4", r"line 11: 'wn' is not a key .* Did you mean win\?"),
        ("neutral", "nuetral", r"line 7: 'nuetral' .* Did you mean neutral\?"),
        ("[2, 3]", "[1, 3]", r"line 6: The zones promotion .* overlap. Give each place to one"),
        ("relegation =", "relegaton =", "line 6: The zone 'relegaton' seems misspelt"),
        ('"3"]', '"W4"]', "line 7: Tie 1 .* no tie before it is number 4. Add that tie"),
        ('"3"]', '"2"]', "line 7: .* used twice"),
        ('"wins"', '"win"', "line 4: tie_breaks cannot be 'win'"),
        ("to = 2020", 'to = "last"', "from and to are the years"),
        ("win = 2", "win = ", "Cannot read the format .* line 3"),
        ("win = 2", "split = [{ places = [1, 2], meetings = 1 }]", "line 3: A split needs"),
    ],
)
def test_a_faulty_file_is_refused_with_the_line_and_the_remedy(tmp_path, right, wrong, message):
    (path := tmp_path / "valley.toml").write_text(OWN.replace(right, wrong))
    with pytest.raises(DataError, match=message):
        read_rules(path)


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(InputError, match=r"football, audl, hockey, .*SP1"):
        read_rules("curling")


@pytest.mark.parametrize(
    ("name", "year", "teams", "up", "chance", "danger", "down"),
    [
        ("E2", 2024, 24, [1, 2], [3, 4, 5, 6], [], [21, 22, 23, 24]),
        ("E2", 2019, 23, [1, 2], [3, 4, 5, 6], [], [21, 22, 23]),
        ("SC1", 2018, 10, [1], [2, 3, 4], [9], [10]),
        ("D2", 2015, 18, [1, 2], [3], [16], [17, 18]),
        ("F1", 2015, 20, [], [], [], [18, 19, 20]),
        ("F1", 2021, 20, [], [], [18], [19, 20]),
        ("F1", 2022, 20, [], [], [], [17, 18, 19, 20]),
        ("F1", 2024, 18, [], [], [16], [17, 18]),
        ("F2", 2014, 20, [1, 2, 3], [], [], [18, 19, 20]),
        ("F2", 2024, 18, [1, 2], [3, 4, 5], [16], [17, 18]),
        ("N1", 2018, 18, [], [], [16, 17], [18]),
        ("N1", 2019, 18, [], [], [], []),
        ("P1", 2018, 18, [], [], [], [16, 17, 18]),
        ("T1", 2020, 21, [], [], [], [18, 19, 20, 21]),
        ("B1", 2022, 18, [], [], [], [16, 17, 18]),
        ("Sweden Allsvenskan", 2022, 16, [], [], [14], [15, 16]),
        ("Japan J1 League", 2022, 18, [], [], [16], [17, 18]),
        # Six points part each place from the next, so the fourth last goes straight down.
        ("I2", 2022, 20, [1, 2], [3, 4, 5, 6, 7, 8], [], [17, 18, 19, 20]),
    ],
)
def test_the_zones_of_a_season(name, year, teams, up, chance, danger, down):
    table = Known(ladder(teams, name, str(year), meetings=4 if name == "SC1" else 2)).season(20)
    names = ["promotion", "promotion_playoff", "relegation_playoff", "relegation"]
    table = table.reindex(columns=[f"p_{name}" for name in names])
    assert [zone(table, name) for name in names] == [up, chance, danger, down]


def test_a_gap_in_points_changes_the_zones():
    serie_b = Known(ladder(20, "I2"))
    clear = serie_b.season(20, deductions={f"T{k:02}": 9 for k in range(4, 21)} | {"T16": 11})
    assert (zone(clear, "promoted"), zone(clear, "relegation_playoff")) == ([1, 2, 3], [16, 17])
    level = Known(ladder(20, "I1")).season(2000, deductions={"T01": 6, "T17": 6})
    assert (zone(level, "relegation_playoff"), zone(level, "relegation")) == ([17, 18], [19, 20])
    assert 0.2 < level["p_title"]["T02"] < 0.5 < level["p_title"]["T01"]


def test_a_season_that_was_stopped_is_over_only_once_the_data_reach_its_end():
    league = ladder(20, "F1", "2019/20")
    left = [Known(league[league["date"] < day]).season(5) for day in ("2020-01-01", "2020-03-10")]
    assert [table.attrs["remaining"] for table in left] == [(league["date"] >= "2020").sum(), 0]


def test_two_points_for_a_win_before_three():
    first = [Known(ladder(18, "D1", year)).season(1)["points"].max() for year in ("1994", "1995")]
    assert first == [68, 102]


@pytest.mark.parametrize("name", ["2019/20", "1920", "2020", "Our best"])
def test_the_dates_settle_the_year_whatever_a_season_is_called(name):
    league = ladder(18, "D1", "2019/20").assign(season=name)
    assert zone(Known(league).season(1), "relegation_playoff") == [16]


def test_no_team_leaves_its_group_after_a_split():
    world = Known(ladder(12, "SC0", meetings=3), T06=0.01, T07=9.0)
    table = world.season(2000)
    assert (table.attrs["remaining"], table.attrs["assumed"]) == (30, 30)
    assert table["expected_points"]["T07"] > table["expected_points"]["T06"] + 3
    assert (table["position_6"]["T06"], table["position_7"]["T07"]) == (1, 1)


def test_a_split_still_to_come_is_played_as_one_that_is_known():
    league = ladder(16, "B1")
    rates = {f"T{k:02}": 2.4 - k / 8 for k in range(1, 17)}
    # The first team's last match, against the last, can change no group.
    last = league.index[(league["home"] == "T01") & (league["away"] == "T16")]
    known, coming = (Known(rows, **rates).season(4000) for rows in (league, league.drop(last)))
    assert coming.attrs["remaining"] == known.attrs["remaining"] + 1 == 73
    gap = (known["expected_points"] - coming["expected_points"]).drop(["T01", "T16"])
    assert gap.abs().max() < 0.4
    assert known["points"][["T01", "T07", "T13"]].tolist() == [45, 27, 18]


def test_a_team_whose_half_was_rounded_up_loses_a_tie():
    table = Known(ladder(16, "B1")).season(1, deductions={"T01": 7})
    assert table["points"][["T01", "T02"]].tolist() == [42, 42]
    assert table["position"][["T01", "T02"]].tolist() == [2, 1]


def test_matches_after_a_split_show_the_groups_where_a_deduction_is_unknown():
    groups = [[1, 2, 3, 4, 5, 7], [6, 8, 9, 10, 11, 12]]
    lines = [f"T{a:02} T{b:02} 0 0" for group in groups for a in group for b in group if a < b]
    table = Known(followed_by(ladder(12, "SC0", meetings=3), *lines)).season(1)
    assert table["position"][["T07", "T06"]].tolist() == [6, 7]


def test_an_unknown_league_has_no_chance_of_relegation_and_mls_none():
    assert Known(ladder(6, "Ours")).season(1)["p_relegation"].isna().all()
    assert (Known(ladder(18, "MLS", "2024")).season(1)["p_relegation"] == 0).all()


def nhl():
    """T01 to T32 in order, with five of the East's best in the Atlantic."""
    east = ["Atlantic"] * 5 + ["Metropolitan"] * 8 + ["Atlantic"] * 3
    divisions = dict(
        zip((f"T{k:02}" for k in range(1, 33)), east + ["Central", "Pacific"] * 8, strict=True)
    )
    return ladder(32, "NHL", meetings=1), {"rules": {"games": 31}, "divisions": divisions}


def test_the_nhls_title_is_its_championship():
    league, options = nhl()
    table = Known(league, T01=30.0).season(400, **options)
    assert sorted(zone(table, "playoffs")) == [*range(1, 9), *range(17, 25)]
    np.testing.assert_allclose(table[["p_title", "p_final", "position_1"]].sum(), [1, 2, 4])
    # The best division winner meets the second wild card.
    assert table["p_second_round"]["T05"] == 0 < table["p_second_round"]["T04"]


def test_without_divisions_there_is_a_table_and_no_play_off_chances(caplog):
    table = Known(nhl()[0]).season(10, rules={"games": 31})
    assert table["p_title"].isna().all()
    assert table["position_1"]["T01"] == 1
    assert "do not say which teams are in Atlantic" in caplog.text


def test_only_what_the_points_prove_is_settled():
    table = Known(ladder(20, "E0")[:-30]).season(10)
    assert "T20" in table.attrs["settled"]["p_title"]
    assert "T02" not in table.attrs["settled"]["p_title"]
    assert not pd.Series(Known(ladder(20, "E0")[:60]).season(10).attrs["settled"]).map(len).any()


@pytest.mark.parametrize(
    ("zones", "problem"),
    [({"relegation": [9, 10]}, "a place in the table"), ({"a": [1, 7], "b": [-2, -1]}, "overlap")],
)
def test_zones_must_fit_the_league_that_they_are_used_on(zones, problem):
    with pytest.raises(InputError, match=f"table of 8 teams.*{problem}"):
        Known(ladder(8, "Valley")).season(1, rules={"zones": zones})


def test_a_preset_still_fits_a_tiny_league():
    assert list(Known(ladder(2, "Duel")).season(1, rules="football")["p_relegation"]) == [1, 1]


def test_a_bracket_that_decides_nothing_is_not_ignored_in_silence():
    rules = {"bracket": [{"round": "Final", "teams": ["1", "2"]}]}
    table = Known(ladder(4, "Valley")).season(1, rules=rules)
    assert 'champion = "playoff"' in table.attrs["notes"][0]
