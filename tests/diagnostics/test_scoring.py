import numpy as np
import pandas as pd
import pytest

from sportsbayes.data_io import DataError
from sportsbayes.diagnostics import calibration, match_scores, score_forecasts
from support.dynamic import CHANCES, ODDS


def forecasts(scores, chances):
    table = pd.DataFrame(scores, columns=["home_score", "away_score"])
    table[CHANCES] = np.broadcast_to(chances, (len(table), 3))
    return table.assign(date=pd.Timestamp("2001-01-01"), home="A", away="B")


THREE = forecasts([(2, 0), (1, 1), (0, 3)], [0.5, 0.3, 0.2])


def test_the_rules_by_hand():
    expected = [
        [0.145, -np.log(0.5), 0.38],
        [0.145, -np.log(0.3), 0.78],
        [0.445, -np.log(0.2), 0.98],
    ]
    np.testing.assert_allclose(match_scores(THREE), expected)
    (row,) = score_forecasts(THREE).itertuples()
    assert (row.matches, row.rps, row.rps_se) == pytest.approx((3, 0.245, 0.1))


def test_the_bookmaker_is_compared_on_the_matches_that_have_odds():
    table = THREE.copy()
    table.loc[[0, 2], ODDS] = 2.0, 4.0, 4.0
    scores = score_forecasts(table)
    assert scores[["forecaster", "matches", "against"]].to_numpy().tolist() == [
        ["model", 3, ""],
        ["model", 2, "bookmaker"],
        ["bookmaker", 2, ""],
    ]
    gaps = np.array([0.145 - 0.15625, 0.445 - 0.40625])
    assert scores["rps_gap"][1] == pytest.approx(gaps.mean())
    assert scores["rps_gap_se"][1] == pytest.approx(np.ptp(gaps) / 2)


def test_backtests_are_paired_with_the_first():
    scores = score_forecasts({"first": THREE, "copy": THREE.set_axis([7, 8, 9])}).iloc[1]
    assert (scores["against"], scores["brier_gap"], scores["brier_gap_se"]) == ("first", 0, 0)
    with pytest.raises(DataError, match="other matches"):
        score_forecasts({"first": THREE, "fewer": THREE[1:]})
    with pytest.raises(DataError, match="p_draw"):
        score_forecasts(THREE.drop(columns="p_draw"))


def test_a_forfeit_is_not_scored_and_a_shoot_out_is_a_draw():
    table = forecasts([(1, 0), (3, 2)], [0.5, 0.3, 0.2]).assign(status=["forfeit", "shootout"])
    (row,) = score_forecasts(table).itertuples()
    assert (row.matches, row.log_loss) == pytest.approx((1, -np.log(0.3)))


@pytest.mark.parametrize(("power", "calibrated"), [(1, True), (2, False)])
def test_calibration_tells_true_chances_from_overconfident_ones(power, calibrated):
    rng = np.random.default_rng(0)
    truth = rng.dirichlet([3, 3, 3], 5000)
    scores = np.array([(1, 0), (0, 0), (0, 1)])[rng.multinomial(1, truth).argmax(axis=1)]
    table = calibration(forecasts(scores, truth**power / (truth**power).sum(1, keepdims=True)))
    assert table["count"].sum() == 3 * 5000
    assert (((table["observed"] - table["forecast"]).abs() / table["se"]).max() < 4) == calibrated
