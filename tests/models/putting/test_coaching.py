"""One footing and one baseline, and what a coach asks of a team and of its greens."""

import numpy as np
import pandas as pd
import pytest

from sportsbayes.models import SimplifiedPoisson, SpatialPutting, simulate_matches, simulate_putts
from sportsbayes.models.putting.curve import LearnedCurve
from sportsbayes.models.putting.outcomes import DistanceModel
from sportsbayes.models.putting.results.shrinkage import Population, shrunk, shrunk_in_groups

QUICK = {"seed": 1, "draws": 150, "chains": 2, "cores": 1}
TOUR = DistanceModel.fixed(LearnedCurve(), 7.5, 3)
FEET = np.arange(1.0, 101)
HARSH = pd.DataFrame({"feet": FEET, "expected_putts": TOUR.expected_putts(TOUR.curve(FEET) - 1)[0]})


def replayed(putts, excess, seed=0):
    """The table with the outcomes of Tour players whose log rate is raised by `excess`."""
    log_rate = TOUR.curve(putts["distance"].to_numpy()) + np.asarray(excess, float)
    taken = 1 + TOUR.replicate(np.random.default_rng(seed), log_rate)[0]
    return putts.assign(putts=taken, strokes=taken)


def team(players=8, rounds=20, seed=0):
    """A sheet with distances and no directions, and no outcomes yet."""
    rows = pd.MultiIndex.from_product(
        [[f"P{n}" for n in range(players)], range(1, rounds + 1), range(1, 19)],
        names=["player", "round", "hole"],
    ).to_frame(index=False)
    return rows.assign(
        distance=0.5 + np.random.default_rng(seed).gamma(1.4, 12, len(rows)).clip(0, 99)
    )


@pytest.fixture(scope="module")
def club():
    """Amateurs: 20 of them, of whom one misses the second round."""
    putts = replayed(simulate_putts(20, 2, seed=1), 0.8)
    putts = putts[(putts["round"] == 1) | (putts["player"] != "Player 020")]
    return SpatialPutting().fit(putts, **QUICK)


def test_one_footing_serves_the_whole_table(club):
    rounds = club.strokes_gained()
    assert (set(rounds["adjust"]), set(rounds["baseline"])) == ({"field"}, {"model"})
    np.testing.assert_allclose(rounds.groupby("round")["sg_spatial"].sum(), 0, atol=1e-9)


def test_a_play_off_is_measured_against_the_field_and_not_against_itself():
    putts = simulate_putts(24, 2, 6, seed=1)
    putts = putts[(putts["round"] == 1) | (putts["player"] == "Player 001")]
    putts.loc[putts["round"] == 2, ["putts", "strokes"]] = 3
    rounds = SpatialPutting.distance_only().fit(putts, **QUICK).strokes_gained()
    assert set(rounds["adjust"]) == {"field"}
    assert rounds.query("round == 2")["sg_spatial"].item() < -5


def test_a_baseline_governs_every_figure(club):
    expected = np.interp(club.data["distance"], HARSH["feet"], HARSH["expected_putts"])
    a_round = 18 * (expected - club.data["strokes"]).mean()
    assert a_round < -3
    rounds = club.strokes_gained("round", HARSH, "none")
    assert rounds["sg_distance"].mean() == pytest.approx(a_round)
    bands = club.by_distance(HARSH, "none").groupby("player")["sg_per_round"].sum()
    for figures in (rounds["sg_spatial"], club.skill(HARSH, "none")["skill"], bands):
        assert figures.mean() == pytest.approx(a_round, abs=0.4)


def test_a_saved_fit_is_a_baseline(club, tmp_path):
    club.save(tmp_path / "club.nc")
    putts = replayed(team(20, 2), 0)
    fit = SpatialPutting.distance_only().fit(putts, **QUICK)
    holes = fit.strokes_gained("hole", tmp_path / "club.nc")
    expected = club.curve(fit.data["distance"])["expected_putts"]
    np.testing.assert_allclose(holes["sg_distance"], expected - fit.data["strokes"], atol=0.002)
    assert (set(holes["adjust"]), set(holes["baseline"])) == ({"none"}, {"fit"})
    assert fit.skill(club)["skill"].mean() > 1
    with pytest.raises(ValueError, match="fit to putts"):
        fit.skill(SimplifiedPoisson().fit(simulate_matches(teams=4), **QUICK))


def test_a_sheet_without_directions_keeps_its_players():
    putts = team(4, 8)
    putts = replayed(putts, 1.5 * (putts["player"] == "P0"))
    spots = pd.DataFrame({"player": ["P0", "P1"], "distance": 8})
    weak, usual = (
        SpatialPutting(sigma=None, sigma_beta=None).fit(putts, **QUICK).predict(spots).itertuples()
    )
    assert weak.seen_player and weak.p1 < usual.p1 - 0.1
    assert (
        not SpatialPutting.distance_only().fit(putts, **QUICK).predict(spots)["seen_player"].any()
    )


def test_the_curve_does_not_run_away_past_its_data(real_data):
    path = real_data / "golf/tour_championship_2011.csv"
    fit = SpatialPutting.distance_only().fit(path, **QUICK)
    assert fit.curve([100])["expected_putts"].item() == pytest.approx(2.38, abs=0.12)


def test_each_weakness_is_found_and_equal_players_are_seldom_accused():
    found, accused = [], []
    for seed in range(8):
        putts = team(seed=seed)
        short = (putts["player"] == "P0") & (putts["distance"] < 8)
        long = (putts["player"] == "P1") & (putts["distance"] >= 20)
        putts = replayed(putts, 1.5 * short + 2.0 * long, seed)
        bands = SpatialPutting().fit(putts, **QUICK).by_distance().set_index(["player", "from"])
        weak = bands["upper"] < 0
        found += [weak.pop(("P0", 0)), weak.pop(("P1", 20))]
        accused += list(weak)
    assert np.mean(found) > 0.9
    assert np.mean(accused) < 0.03
    own = bands.loc["P0", 0]
    assert own["made"] < own["make_rate"] + 0.02 < own["make_upper"] + 0.02 < own["baseline_rate"]


def test_a_drill_gains_what_is_made_beyond_the_baseline_s_chance():
    sheet = pd.DataFrame({"player": "Ann", "distance": [5, 50], "made": [4, 0], "attempts": 10})
    fit = SpatialPutting().fit(sheet, **QUICK)
    holing = TOUR.chances(TOUR.curve(np.array([5.0, 50.0])))[0, 0]
    assert fit.strokes_gained()["sg_distance"].item() == pytest.approx(4 - 10 * holing.sum())
    np.testing.assert_allclose(fit.by_distance()[["made", "baseline_rate"]].T, [[0.4, 0], holing])


def test_bands_hold_every_putt(club):
    bands = club.by_distance(bands=(5, 10))
    assert sorted(set(zip(bands["from"], bands["to"], strict=True))) == [
        (0, 5),
        (5, 10),
        (10, np.inf),
    ]
    assert bands["holes"].sum() == len(club.data)
    with pytest.raises(ValueError, match="rising"):
        club.by_distance(bands=(10, 5))


def test_a_hard_green_and_a_hard_pin_rank_first_and_the_easy_side_is_named():
    putts = simulate_putts(60, 4, 12, seed=2)
    hard_pin = (putts["hole"] == 5) & (putts["round"] == 2)
    hard_side = np.sign(-putts["y"])
    putts = replayed(putts, 1.2 * (putts["hole"] == 3) + 2.2 * hard_pin + 0.8 * hard_side)
    fit = SpatialPutting().fit(putts, **QUICK)
    greens, pins = fit.greens(), fit.pins()
    assert (greens["green"][0], pins["green"][0]) == ("H3", "R2 H5")
    assert greens["lower"][0] > 0 and pins["lower"][0] > 0
    sides = fit.where_to_leave()
    # Chance would name the top on three greens in eight, and the bottom as often.
    assert sides["side"].str.startswith("top").mean() > 0.75
    assert sides["side"].str.startswith("bottom").mean() < 0.05
    assert sides["p_better"].median() > 0.9


def test_the_shrunk_intervals_cover_truths_drawn_from_their_prior():
    rng, prior = np.random.default_rng(0), Population((0.3, 3.0), 1.0, 0.1, 4.0)
    variance, group, ranks = rng.uniform(0.2, 2, 12), np.repeat(range(4), 3), []
    for _ in range(60):
        spread, outer, inner = abs(rng.normal(size=3))
        strays = rng.normal(0, 4, 12) * (rng.random(12) < 0.1)
        alone = rng.normal(0, rng.choice(prior.centre_sds)) + rng.normal(0, spread, 12) + strays
        nested = rng.normal(0, outer, 4)[group] + rng.normal(0, inner, 12)
        seen = rng.normal([alone, nested], np.sqrt(variance))
        draws = (
            shrunk(seen[0], variance, prior, rng),
            shrunk_in_groups(seen[1], variance, group, 1, rng)[1],
        )
        overconfident = shrunk(seen[0], variance / 4, prior, rng)
        ranks.append(
            [
                (draws[0] < alone).mean(0),
                (draws[1] < nested).mean(0),
                (overconfident < alone).mean(0),
            ]
        )
    *sound, broken = (abs(np.array(ranks) - 0.5) < 0.445).mean(axis=(0, 2))
    np.testing.assert_allclose(sound, 0.89, atol=0.04)
    assert broken < 0.8
