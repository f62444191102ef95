import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sportsbayes.data_io.golf.approaches import approach_angles
from sportsbayes.data_io.golf.surfaces import Surface, slopes_of


def scattered(count, seed=0):
    return [1, 1j] @ np.random.default_rng(seed).normal(0, 14, (2, count))


def with_slopes(putts):
    return putts.assign(**slopes_of({name: column.to_numpy() for name, column in putts.items()}))


def green(balls, height, pin=9000 + 4000j, **columns):
    keys = {"season": "", "tournament": "", "course": "", "round": 1, "hole": 1}
    places = {"x": balls.real, "y": balls.imag, "pin_x": pin.real, "pin_y": pin.imag}
    return pd.DataFrame(keys | places | {"z": 500 + height(balls)} | columns)


@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.floats(0, 6.28), st.floats(0.5, 4))
def test_on_a_plane_the_slopes_are_its_tilt_along_and_across_the_putt(angle, percent):
    balls, rising = scattered(60), np.exp(1j * angle)
    putts = with_slopes(green(balls, lambda at: percent / 100 * (at / rising).real))
    turn = np.angle(-balls) - angle
    np.testing.assert_allclose(putts["uphill"], percent * np.cos(turn), atol=0.15)
    np.testing.assert_allclose(putts["side_slope"], percent * abs(np.sin(turn)), atol=0.15)


def test_a_ridge_is_found_in_spite_of_wild_heights():
    def ridge(at):
        return 0.02 * at.real + 0.4 * np.exp(-((at.imag / 15) ** 2))

    balls, unseen = scattered(150), scattered(200, seed=1)
    heights = ridge(balls) + np.random.default_rng(2).normal(0, 0.03, 150)
    heights[:10] += [4, -3, 1, 0.7, -0.6, 50, -500, 2, -1, 0.5]
    surface = Surface.fit(balls, heights)
    assert np.quantile(abs(surface.height(unseen) - ridge(unseen)), 0.8) < 0.3 / 12
    rise = (surface.height(unseen + 1e-4j) - surface.height(unseen)) / 1e-4
    np.testing.assert_allclose(surface.gradient(unseen).imag, rise, atol=1e-5)


def test_rounds_share_a_surface_and_too_few_heights_give_none():
    def plane(at):
        return 0.02 * at.real

    days = [green(scattered(10, day), plane, round=day) for day in (1, 2)]
    putts = pd.concat([*days, green(scattered(10), plane, hole=2)], ignore_index=True)
    putts.loc[0, ["x", "y"]] = np.nan
    uphill = with_slopes(putts)["uphill"]
    assert uphill.isna().tolist() == (putts["hole"] == 2).tolist()
    assert uphill[0] == pytest.approx(uphill[1:20].mean())


def test_an_approach_is_found_from_the_fairway_and_from_an_unrecorded_tee():
    ends, unknown = scattered(40), np.full(20, np.nan + 0j)
    fairway = np.append(400j + scattered(15, 1), ends[15:20] - 30)
    lengths = abs(ends - 600 * np.exp(np.radians(200) * 1j))
    found = approach_angles(np.repeat([0, 1], 20), np.append(fairway, unknown), ends, lengths, 3)
    np.testing.assert_allclose(found, [90, 200, np.nan], atol=2)


def test_east_lake_s_held_out_heights_are_within_0_4_inches(real_data):
    strokes = pd.read_csv(
        real_data / "golf/tour_championship_2011_strokes.txt", sep=r"\s*;\s*", engine="python"
    )
    x, y, z = (
        strokes[f"{axis} Coordinate"].astype(str).str.replace(",", "").astype(float)
        for axis in "XYZ"
    )
    balls = pd.DataFrame({"place": x + 1j * y, "z": z, "hole": strokes["Hole"]})
    balls = balls.assign(first=strokes["From Location(Scorer)"] != "Green")
    balls = balls[(strokes["To Location(Scorer)"] == "Green") & (x != 0)]
    folds, misses = np.random.default_rng(0).integers(5, size=len(balls)), []
    for (hole, fold), unseen in balls.groupby(["hole", folds]):
        seen = balls[(balls["hole"] == hole) & (folds != fold) & balls["first"]]
        surface = Surface.fit(seen["place"].to_numpy(), seen["z"].to_numpy())
        misses += list(12 * abs(surface.height(unseen["place"].to_numpy()) - unseen["z"]))
    assert len(misses) == 3548
    assert np.median(misses) < np.mean(misses) < 0.4
