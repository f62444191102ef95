import numpy as np
import pandas as pd
import pytest

from sportsbayes.data_io import DataError, read_putts
from sportsbayes.data_io.golf.pins import CUP_RADIUS, locate_pins
from support.files import stroke_export

SPOTS = [(12.0, 5.0), (-20.0, 8.0), (3.0, -30.0), (-6.0, -7.0)]


@pytest.mark.parametrize("pin", [(9000, 5000), (-700, 3)])
def test_first_putts_are_found_in_rows_of_any_order(write, pin):
    strokes = stroke_export(SPOTS, pin).sample(frac=1, random_state=1)
    strokes["X Coordinate"] = strokes["X Coordinate"].str.replace(r"-(.*)", r"\1-", regex=True)
    putts = read_putts(write(strokes.to_csv(sep=";", index=False))).sort_values("player_id")
    np.testing.assert_allclose(putts[["x", "y"]], SPOTS, atol=0.05)
    assert list(putts.player_id) == ["1", "2", "3", "4"]
    assert set(putts.putts) == set(putts.strokes) == {2}


def test_penalties_are_strokes_but_neither_putts_nor_places():
    strokes = stroke_export(SPOTS)
    penalty = strokes.iloc[[2, 2]].assign(Shot=[15, 25])
    penalty[["Shot Type(S/P/D)", "In the Hole Flag"]] = "P", "N"
    first = read_putts(pd.concat([strokes, penalty])).iloc[0]
    assert (first.putts, first.strokes) == (2, 3)
    assert first.x == pytest.approx(12, abs=0.05)


@pytest.mark.parametrize("key", ["Year", "Tourn.#", "Course #"])
def test_greens_that_differ_only_in_a_number_stay_apart(key):
    other = stroke_export(SPOTS, pin=(100, 100), **{key: 2031})
    putts = read_putts(pd.concat([stroke_export(SPOTS), other]))
    assert putts.groupby(["season", "tournament", "course"]).ngroups == 2
    np.testing.assert_allclose(putts[["x", "y"]], SPOTS * 2, atol=0.05)


def test_two_players_of_one_name_stay_apart():
    putts = read_putts(stroke_export(SPOTS).assign(**{"Player Last Name": "Roe"}))
    assert (putts.player.nunique(), putts.player_id.nunique()) == (1, 4)


@pytest.mark.parametrize("spots", [SPOTS[:1], [(10.0, 0.0), (-20.0, 0.0), (30.0, 0.0)]])
def test_a_hole_that_cannot_be_located_is_named_and_not_guessed(caplog, spots):
    putts = read_putts(pd.concat([stroke_export(SPOTS), stroke_export(spots, Hole=9)]))
    assert list(putts.x.isna()) == list(putts.hole == 9)
    assert putts.distance.notna().all()
    assert "round 1 hole 9" in caplog.text


def test_a_position_that_contradicts_the_distance_is_not_used(caplog):
    strokes = stroke_export(SPOTS)
    strokes.loc[0, "X Coordinate"] = "9,400.0"
    assert list(read_putts(strokes).x.isna()) == [True, False, False, False]
    assert "kept only the distance of 1 first putt" in caplog.text


def test_an_unfinished_hole_is_set_aside_aloud(caplog):
    assert len(read_putts(stroke_export(SPOTS)[:-1])) == 3
    assert "did not finish" in caplog.text


def test_a_doubled_stroke_is_refused():
    strokes = stroke_export(SPOTS)
    with pytest.raises(DataError, match=r"row 12: shot .* twice"):
        read_putts(pd.concat([strokes, strokes[1:2]], ignore_index=True))


def test_pins_resist_wild_balls_and_are_never_far_wrong():
    rng = np.random.default_rng(0)
    green = np.repeat(np.arange(1000), rng.integers(3, 40, 1000))
    spots = rng.gamma(1.5, 8, len(green)) * np.exp(2j * np.pi * rng.random(len(green)))
    feet = np.round(12 * (np.abs(spots) - CUP_RADIUS)) / 12
    wild = rng.random(len(green)) < 0.05
    spots[wild] += rng.normal(0, 100, wild.sum())
    misses = np.abs(locate_pins(green, spots + 9000, feet, 1000) - 9000)
    assert np.isnan(misses).mean() < 0.02
    assert np.nanquantile(misses, 0.98) < 0.1
    assert np.nanmax(misses) < 1


def test_an_export_in_snake_case_gives_pins_heights_and_the_putts_own_cells():
    export = stroke_export([(10, 0), (0, 12), (-8, -6), (5, -12)])
    export = export.assign(z=np.arange(12) + 500, slope=list("abcdefghijkl"))
    names = {"Player #": "player_id", "# of Strokes": "num_of_strokes", "X Coordinate": "x"}
    putts = read_putts(export.rename(columns=names), keep=["slope"])
    np.testing.assert_allclose(putts[["pin_x", "pin_y"]], [[9000, 5000]] * 4, atol=0.1)
    assert list(putts.z) == [500, 503, 506, 509]
    assert list(putts.slope) == list("behk")
