from functools import cache

import numpy as np
import pandas as pd
import pytest

from sportsbayes.models import SpatialPutting


@cache
def default_fit(path):
    return SpatialPutting().fit(path, seed=1)


@pytest.mark.parametrize(
    "name",
    ["tour_championship_2011_strokes.txt", "honda_classic_2016_r4.csv", "shriners_open_2013.csv"],
)
def test_default_fits_converge(real_data, name):
    assert default_fit(real_data / "golf" / name).converged


def test_strokes_gained_is_the_tours(real_data):
    golf = real_data / "golf"
    fit = default_fit(golf / "tour_championship_2011_strokes.txt")
    ours = fit.strokes_gained(baseline=golf / "tour_expected_putts.csv")
    both = ours.merge(pd.read_csv(golf / "tour_championship_2011_official_sg.csv"))
    assert len(both) == 120
    assert np.sqrt(((both["sg_distance"] - both["putts_gained"]) ** 2).mean()) < 0.01


def test_predicted_rates_match_the_observed_in_every_band(real_data):
    bands = default_fit(real_data / "golf/shriners_open_2013.csv").calibration()
    # One putt of slack, for the bands where a fraction of a three-putt is expected.
    assert (abs(bands["observed"] - bands["predicted"]) < 3 * bands["error"] + 1 / bands["n"]).all()
