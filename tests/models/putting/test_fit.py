"""Predictions, strokes gained and skill, on simulated putts whose truth is known."""

import numpy as np
import pandas as pd
import pytest

from sportsbayes.data_io import DataError, read_putts
from sportsbayes.models import Fit, LearnedCurve, SpatialPutting, simulate_putts
from sportsbayes.models.putting.slices import directions
from support.putting import EVERY_OPTION, SETTINGS, few_putts

ANSWERS = ["p1", "p2", "p3", "expected_putts", "lower", "upper"]


@pytest.fixture(scope="module")
def putts():
    return simulate_putts(players=30, rounds=2, holes=9, sigma=0.6, seed=1)


@pytest.fixture(scope="module", params=SETTINGS)
def fit(request, putts):
    return SETTINGS[request.param].fit(putts, seed=1, draws=300, cores=1)


@pytest.fixture(scope="module")
def pooled(putts):
    return SpatialPutting().fit(putts, seed=1, draws=300, cores=1)


@pytest.mark.parametrize("spec", [*SETTINGS.values(), EVERY_OPTION])
def test_log_likelihood_is_the_declared_models(spec):
    fit = spec.fit(few_putts(), seed=1, draws=10, tune=10)
    ours, declared = fit.log_likelihood()["extra_putts"], Fit.log_likelihood(fit)["extra_putts"]
    np.testing.assert_allclose(ours, declared, rtol=1e-5, atol=1e-6)


def test_replicated_putts_follow_the_predictions(fit):
    replicated = fit.posterior_predictive()["extra_putts"] + 1
    assert replicated.mean() == pytest.approx(fit.predict(fit.data)["expected_putts"].mean(), 0.002)


def test_predictions_at_the_balls_are_the_fitted_values(fit):
    fitted = fit.predictor.counts.expected_putts(
        fit.predictor.log_rate(np.arange(len(fit.data)))
    ).mean(axis=0)
    predicted = fit.predict(fit.data)
    np.testing.assert_allclose(predicted["expected_putts"], fitted, atol=0.003)
    np.testing.assert_allclose(predicted[["p1", "p2", "p3"]].sum(axis=1), 1)
    assert (
        predicted["expected_putts"]
        .between(predicted["lower"] - 1e-9, predicted["upper"] + 1e-9)
        .all()
    )


def test_a_prediction_depends_on_its_own_row_alone(fit):
    spots = fit.data.sample(40, random_state=1).assign(x=7.0, distance=np.nan)
    some = spots.iloc[[5, 5, 0]]
    expected = fit.predict(spots)[ANSWERS].iloc[[5, 5, 0]]
    np.testing.assert_allclose(fit.predict(some)[ANSWERS], expected)


def test_the_unseen_get_the_population_prediction(pooled):
    spot = {"x": 6.0, "y": 8.0}
    unseen = pooled.predict(pd.DataFrame([spot | {"round": 9, "hole": 18, "player": "Nobody"}]))
    anyone = pooled.predict(pd.DataFrame([spot]))
    known = pooled.predict(pd.DataFrame([spot | {"round": 1, "hole": 1, "player": "Player 001"}]))
    np.testing.assert_allclose(unseen[ANSWERS], anyone[ANSWERS])
    assert not unseen["seen_green"].item() and known["seen_green"].item()
    assert (
        known["upper"].item() - known["lower"].item()
        < unseen["upper"].item() - unseen["lower"].item()
    )


def test_a_dict_of_columns_is_not_taken_for_a_list_of_files(pooled):
    with pytest.raises(DataError, match="type dict"):
        pooled.predict({"x": [3], "y": [4]})


def test_each_level_is_the_sum_of_the_one_below(fit):
    columns = ["putts", "sg_distance", "sg_spatial"]
    totals = [
        fit.strokes_gained(by).groupby("player")[columns].sum()
        for by in ("hole", "round", "tournament", "season")
    ]
    for total in totals[1:]:
        pd.testing.assert_frame_equal(total, totals[0])
    season = fit.strokes_gained("season")
    np.testing.assert_allclose(season["sg_spatial_per_round"], season["sg_spatial"] / 2)


def test_a_full_field_is_centred_in_each_round(fit):
    rounds = fit.strokes_gained()
    assert set(rounds["adjust"]) == {"field"}
    np.testing.assert_allclose(
        rounds.groupby("round")[["sg_distance", "sg_spatial"]].sum(), 0, atol=1e-9
    )


def test_intervals_cover_an_average_putters_luck():
    putts = simulate_putts(players=100, rounds=3, sigma_player=0, seed=2)
    rounds = SpatialPutting().fit(putts, seed=1, draws=100).strokes_gained()
    assert 0.84 < ((rounds["lower"] < 0) & (rounds["upper"] > 0)).mean() < 0.94


def test_a_putts_own_outcome_does_not_move_its_expectation():
    data = simulate_putts(players=25, rounds=1, holes=2, seed=3)
    row = (data["distance"] - 8).abs().idxmin()
    fits = []
    for outcome in (1, 2):
        data.loc[row, ["putts", "strokes"]] = outcome
        fits.append(SpatialPutting().fit(data, seed=1))
    left_out = [fit.expectations["spatial"][row] for fit in fits]
    in_sample = [fit.predict(data)["expected_putts"][row] for fit in fits]
    assert abs(np.diff(left_out)) < 0.015 < 0.05 < np.diff(in_sample)


def test_a_four_putt_costs_four():
    data = few_putts()
    data.loc[0, ["putts", "strokes"]] = 4
    baseline = pd.DataFrame({"feet": [1, 100], "expected_putts": [2.0, 2.0]})
    holes = SpatialPutting().fit(data, seed=1, draws=20).strokes_gained("hole", baseline)
    assert holes["sg_distance"][0] == -2


def test_a_lone_player_is_measured_against_the_tour():
    sheet = pd.DataFrame({"player": "Ann", "distance": np.linspace(4, 20, 54), "putts": 3})
    fit = SpatialPutting().fit(read_putts(sheet, units="feet"), seed=1)
    assert fit.spec == SpatialPutting(sigma=None, sigma_beta=None, sigma_hole=None)
    (round_,) = fit.strokes_gained().itertuples()
    assert (round_.adjust, round_.baseline) == ("none", "tour")
    assert round_.sg_distance == pytest.approx(round_.sg_spatial) == pytest.approx(-54 * 1.35, 0.05)
    assert fit.skill()["upper"].item() < -10


def test_drills_are_not_fitted_as_if_their_misses_were_two_putts_in_real_rounds():
    with pytest.raises(DataError, match="drills and the rounds apart"):
        SpatialPutting().fit(few_putts().assign(drill=lambda putts: putts["putts"] == 1))


def test_the_thesis_model_needs_positions():
    sheet = pd.DataFrame({"player": "Ann", "distance": [4, 20], "putts": 2})
    with pytest.raises(DataError, match="distance model"):
        SpatialPutting.yousefi().fit(sheet)


@pytest.mark.parametrize("setting", ["pooled", "distance_only"])
def test_skill_follows_strokes_gained_but_is_shrunk(setting):
    putts = simulate_putts(players=40, sigma_player=0.4, seed=4)
    fit = SETTINGS[setting].fit(putts, seed=1, draws=200)
    both = fit.skill().merge(fit.strokes_gained("season"), on="player")
    assert both["skill"].corr(both["sg_spatial_per_round"]) > 0.97
    assert 0.3 < both["skill"].std() / both["sg_spatial_per_round"].std() < 0.95


@pytest.mark.parametrize("setting", SETTINGS)
def test_awkward_greens_just_work(setting):
    rows = [(1, "A", 3, 4, 1), (2, "A", 9, 9, 2), (2, "B", 9, 9, 3), (2, "C", 0.01, 0, 1)]
    putts = pd.DataFrame(rows, columns=["hole", "player", "x", "y", "putts"])
    fit = SETTINGS[setting].fit(read_putts(putts, units="feet"), seed=1)
    assert fit.converged
    assert np.isfinite(fit.strokes_gained("hole")[["sg_spatial", "lower"]]).all(axis=None)


def test_one_hole_shows_nobodys_skill():
    putts = simulate_putts(players=70, rounds=1, holes=1, seed=5)
    skill = SETTINGS["yousefi"].fit(putts, seed=1, draws=200).skill()
    assert ((skill["lower"] < 0) & (skill["upper"] > 0)).all()


def test_namesakes_stay_apart():
    data = few_putts().assign(player_id=lambda table: table["player"], player="Kim")
    fit = SpatialPutting().fit(data, seed=1, draws=20)
    assert len(fit.skill()) == len(fit.strokes_gained()) == 6
    with pytest.raises(DataError, match="player_id"):
        fit.predict(pd.DataFrame({"player": ["KIM"], "distance": [5]}))


def test_the_thesis_curve_gives_its_table_of_expected_putts():
    fit = SpatialPutting.yousefi().fit(few_putts(), seed=1, draws=10)
    expected = fit.curve([7.5, 12.5, 17.5, 22.5])["expected_putts"]
    np.testing.assert_allclose(expected, [1.45, 1.71, 1.84, 1.91], atol=0.01)


def test_slices_by_count_by_edges_and_by_hole():
    angles = np.radians([0, 44, 45, 135, 200, 359])
    xy = np.column_stack([np.cos(angles), np.sin(angles)])

    def slices(hole=1, **options):
        return list(directions(SpatialPutting(**options), np.full(6, hole), xy).member[0])

    assert slices() == [0, 0, 1, 3, 4, 7]
    assert slices(slices=3) == [0, 0, 0, 1, 1, 2]
    assert slices(slices=(30, 190)) == [1, 0, 0, 0, 1, 1]
    assert slices(slices={2: 2}) == slices()
    assert slices(hole=2, slices={2: 2}) == [0, 0, 0, 0, 1, 1]


@pytest.mark.parametrize("slices", [2, 5, 8])
def test_a_continuous_angle_has_no_jumps(slices):
    angles = np.linspace(-7, 7, 5000)
    xy = np.column_stack([np.cos(angles), np.sin(angles)])
    index, weight = directions(
        SpatialPutting(slices=slices, continuous_angle=True), np.ones(5000), xy
    )
    beta = (np.arange(slices)[index] * weight).sum(axis=0)
    assert abs(np.diff(beta)).max() < 0.05
    np.testing.assert_allclose((weight**2).sum(axis=0), 1)


@pytest.mark.parametrize(
    "options",
    [{"slices": 0}, {"slices": (0, 3.14)}, {"sigmaa": None}, {"nu": -1}, {"max_putts": 1}],
)
def test_bad_options_are_refused(options):
    with pytest.raises(ValueError, match=f"(?i){next(iter(options))[:5]}"):
        SpatialPutting(**options)


def test_a_curve_must_increase():
    with pytest.raises(ValueError, match="increase"):
        LearnedCurve(feet=(1, 5), values=(1, 0))


def test_a_green_past_the_limit_is_refused():
    with pytest.raises(DataError, match="limit is 500"):
        SpatialPutting().fit(few_putts(players=501, holes=1))
