import numpy as np
import pandas as pd
import pytest

from sportsbayes.data_io import DataError, read_baseline, read_locations, read_putts


def sheet(**columns):
    return pd.DataFrame({"player": "Ann", "putts": 2, **columns})


def test_a_coachs_sheet_of_distances(write):
    putts = read_putts(write("Golfer,First putt,Putts\nAnn,12,2\nann,4 ft,1\nAnn,10' 6\",2\n"))
    assert list(putts.distance) == [12, 4, 10.5]
    assert putts.x.isna().all()
    defaults = putts[["round", "hole", "player_id"]].drop_duplicates()
    assert defaults.to_numpy().tolist() == [[1, 0, "Ann"]]
    assert putts.strokes.equals(putts.putts)


@pytest.mark.parametrize(
    "direction", [{"angle": [0, 90, 225]}, {"clock": ["3 o'clock", "12", "7:30"]}]
)
def test_a_distance_and_a_direction_make_a_position(direction):
    putts = read_putts(sheet(distance=10, **direction))
    expected = [[10, 0], [0, 10], [-(50**0.5), -(50**0.5)]]
    np.testing.assert_allclose(putts[["x", "y"]], expected, atol=1e-9)


def test_units_come_from_the_user_or_the_heading():
    assert read_putts(sheet(x=[36], y=[48]), units="inches").distance[0] == pytest.approx(5)
    assert read_putts(sheet(**{"Distance (m)": [3.048]})).distance[0] == pytest.approx(10)
    with pytest.raises(DataError, match=r"too long to be feet.*units="):
        read_putts(sheet(distance=[40, 130, 240]))
    with pytest.raises(DataError, match="furlongs"):
        read_putts(sheet(distance=[4]), units="furlongs")


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("2,Bo,1,1,-1", "putts is '-1', which is negative"),
        ("2,Bo,1,1,1.5", "putts is '1.5', which is a fraction"),
        ("2,Bo,1,1,", "putts is empty"),
        ("2,Bo,inf,1,2", "x is 'inf', which is not a finite"),
        ("2,Bo,1,nan,2", "y is 'nan'"),
        ("2,Bo,,,2", "x is empty, so the ball has no position"),
        ("2,Bo,0,0,1", "x is '0', so the ball is already in the hole"),
        ("2,Bo,400,9,2", "x is '400'.*units="),
        ("2,,1,1,2", "player is empty"),
        ("1,ANN,1,1,2", "'Ann' is on round 1, hole 1 twice, first at .*row 2"),
    ],
)
def test_a_bad_row_is_named(write, row, message):
    with pytest.raises(DataError, match=f"table.csv, row 3: {message}"):
        read_putts(write(f"hole,player,x,y,putts\n1,Ann,3,4,2\n{row}\n"))


def test_a_hole_without_a_putt_is_set_aside_aloud(write, caplog):
    assert len(read_putts(write("player,distance,putts\nAnn,,0\nAnn,4,1\n"))) == 1
    assert "no putt (row 2)" in caplog.text


def test_namesakes_and_years_stay_apart():
    putts = read_putts(sheet(player_id=[1, 2, 1], year=[2030, 2030, 2031], hole=1, distance=5))
    assert list(putts.player_id + putts.season) == ["12030", "22030", "12031"]


def test_files_without_a_tournament_do_not_collide(write):
    paths = [write("hole,player,distance,putts\n1,Ann,4,1\n", name) for name in ("a.csv", "b.csv")]
    assert list(read_putts(paths).tournament) == ["a", "b"]
    with pytest.raises(DataError, match="twice"):
        read_putts(paths, tournament="Open")
    with pytest.raises(DataError, match="twice"):
        read_putts([paths[0], paths[0]])


def test_dates_stand_in_for_rounds():
    putts = read_putts(sheet(date=["3 May", "4 May"], hole="Hole 7", distance=5))
    assert putts[["round", "hole"]].to_numpy().tolist() == [[1, 7], [2, 7]]


def test_whole_hole_scores_are_not_taken_for_strokes_on_the_green(caplog):
    assert list(read_putts(sheet(distance=5, strokes=[4, 5])).strokes) == [2, 2]
    assert "ignored the strokes" in caplog.text
    assert list(read_putts(sheet(distance=5, strokes=[2, 3])).strokes) == [2, 3]


def test_aliases_join_a_players_names_in_our_own_table_too():
    putts = read_putts(sheet(player=["Ann", "Annie"], distance=5))
    assert set(read_putts(putts, aliases={"Annie": "Ann"}).player_id) == {"Ann"}


def test_locations_have_a_row_for_each_input_and_only_the_keys_given():
    spots = read_locations(pd.DataFrame({"hole": 4, "x": [3, 3, 0], "y": [4, 4, 0]}))
    assert list(spots) == ["hole", "x", "y", "distance"]
    assert list(spots.distance) == [5, 5, 0]


def test_a_baseline_is_sorted_and_checked(write):
    assert list(read_baseline(write("feet;expected_putts\n7,5;1,5\n1;1\n")).feet) == [1, 7.5]
    for rows, message in [("1,1\n1,2", "twice"), ("1,1\n2,0.4", "row 3"), ("1,1", "at least two")]:
        with pytest.raises(DataError, match=message):
            read_baseline(write(f"feet,expected_putts\n{rows}"))


def test_holing_rates_give_metres_away():
    rng = np.random.default_rng(0)
    feet = rng.gamma(1.5, 13, 400)
    putts = 1 + (rng.random(400) > 1 / (1 + (feet / 8) ** 2))
    assert len(read_putts(sheet(distance=feet, putts=putts))) == 400
    metres = sheet(distance=feet * 0.3048, putts=putts)
    with pytest.raises(DataError, match="looks like metres"):
        read_putts(metres)
    np.testing.assert_allclose(read_putts(metres, units="metres").distance, feet)


def test_a_small_sheet_is_asked_its_unit_only_if_metres_fit_better():
    feet = np.array([3, 5, 7, 8, 9, 10, 11, 12, 13, 14, 16, 18, 21, 24, 28, 33, 40, 52])
    putts = [1, 1, 2, 1, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 3, 2]
    assert len(read_putts(sheet(distance=feet, putts=putts))) == 18
    with pytest.raises(DataError, match="looks like metres"):
        read_putts(sheet(distance=feet / 3, putts=putts))
    assert len(read_putts(sheet(distance=[2, 3, 4, 5, 6, 3], putts=[1, 1, 1, 2, 2, 1]))) == 6


@pytest.mark.parametrize(("holes", "most_in_feet"), [(9, 8), (18, 2)])
def test_a_good_putters_short_sheet_in_metres_is_always_asked_about(holes, most_in_feet):
    rng = np.random.default_rng(holes)
    asked = {1: 0, 0.3048: 0}
    for _ in range(40):
        feet = rng.gamma(1.6, 12, holes)
        putts = 1 + (rng.random(holes) > 1 / (1 + (feet / 8) ** 2))
        for scale in asked:
            try:
                read_putts(sheet(distance=feet * scale, putts=putts))
            except DataError:
                asked[scale] += 1
    assert asked[0.3048] == 40
    assert asked[1] <= most_in_feet


def test_a_tap_in_does_not_make_feet_look_like_metres():
    assert len(
        read_putts(sheet(distance=[5, 12.7, 14, 0.01], putts=[1, 2, 2, 1], hole=range(1, 5)))
    )


def test_a_drill_from_two_lengths_is_asked_its_unit_unless_it_is_evidently_feet(write):
    with pytest.raises(DataError, match="looks like metres"):
        read_putts(write("distance,made\n1,9 of 10\n2,5 of 10"))
    assert len(read_putts(write("distance,made\n3,9 of 10\n6,6 of 10"))) == 20


def test_one_golfers_log_needs_no_name_but_a_squads_does():
    log = sheet(distance=[20, 30], date=["2031-05-24", "2031-05-25"]).drop(columns="player")
    putts = read_putts(log.assign(club=["Wedge", "Iron"]))
    assert list(putts.player + putts.date.dt.strftime(" %d")) == ["Golfer 24", "Golfer 25"]
    with pytest.raises(DataError, match="If 'pelaaja' is it"):
        read_putts(log.assign(pelaaja=["Ann", "Bo"]))


def test_dates_in_doubt_are_left_out_aloud(caplog):
    log = sheet(distance=20, date=["01/02/2031", "03/02/2031"])
    assert "date" not in read_putts(log)
    assert "dayfirst=True" in caplog.text
    assert set(read_putts(log, dayfirst=True).date.dt.month) == {2}


def test_drills_become_a_row_for_each_attempt(write):
    rows = "Ann,1,4,yes,\nAnn,1,6,missed,\nBo,1,5,2 of 3,\n"
    drills = read_putts(write("player,hole,distance,made,remark\n" + rows))
    assert list(drills.putts) == [1, 2, 1, 1, 2]
    assert drills.drill.all()
    pd.testing.assert_frame_equal(read_putts(drills), drills)
    counted = read_putts(write("player,feet,made,attempts\nAnn,4,7,10\n"))
    assert list(counted.putts.value_counts()) == [7, 3]
    with pytest.raises(DataError, match="row 2: made is '7', which is more than the attempts"):
        read_putts(write("player,feet,made\nAnn,4,7\n"))


@pytest.mark.parametrize(
    "text",
    [
        "DistanceInMetres,putts\n3.048,2\n9.144,2",
        "distance,unit,putts\n3.048,m,2\n10,Yards,2",
    ],
)
def test_a_unit_in_words_or_in_a_column_is_applied_once(write, text):
    putts = read_putts(write(text), keep_if_present="unit")
    assert list(putts.distance) == list(read_putts(putts).distance) == pytest.approx([10, 30])


def test_a_sheet_without_holes_that_is_pasted_twice_is_refused(write):
    rows = "".join(f"{feet},2\n" for feet in range(10, 30))
    with pytest.raises(DataError, match="row 22: from here on, every row repeats"):
        read_putts(write(f"distance,putts\n{rows}{rows}"))
