"""A planted covariate is recovered and wins the comparison; a bad one is named."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from sportsbayes.data_io import DataError
from sportsbayes.diagnostics import compare
from sportsbayes.models import (
    CompositePoisson,
    LearnedCurve,
    SimplifiedPoisson,
    SpatialPutting,
    load,
    simulate_matches,
    simulate_putts,
)
from sportsbayes.models.putting.outcomes import DistanceModel
from support.changed import windy_league

RUN = {"seed": 1, "draws": 400, "cores": 1}


def recovered(fit, **truth):
    table = fit.effects().set_index("covariate").loc[list(truth)]
    sd = (table["upper"] - table["lower"]) / 3.2
    return (abs(table["effect"] - list(truth.values())) < 3 * sd).all() and (
        sd < abs(table["effect"]) / 4
    ).all()


def wins(spec, data):
    fits = {"with": spec.fit(data, **RUN), "without": replace(spec, covariates=()).fit(data, **RUN)}
    table = compare(fits)
    assert -table.loc["without", "elpd_diff"] > 2 * table.loc["without", "dse"] > 0
    return fits


def test_a_slope_shared_by_all_greens_is_found_where_the_slices_cannot():
    putts = simulate_putts(players=20, rounds=3, holes=18, seed=3)
    tour, downhill = DistanceModel.fixed(LearnedCurve(), 7.5, 3), (putts["x"] > 0).to_numpy()
    g = tour.curve(putts["distance"].to_numpy())
    truth = 1.7
    assert np.diff(
        [tour.expected_putts(g + side * truth / 2).mean() for side in (-1, 1)]
    ) == pytest.approx(0.3, abs=0.04)
    counts = 1 + tour.replicate(np.random.default_rng(1), g + truth * (downhill - 0.5))[0]
    sloped = putts.assign(putts=counts, strokes=counts, downhill=downhill)
    fits = wins(SpatialPutting(covariates=("downhill",)), sloped)
    assert recovered(fits["with"], downhill=truth)
    # On a green that it has not seen, only the covariate knows the hard side.
    spots = sloped.assign(round=9)
    gaps = {
        name: np.subtract(
            *(
                fit.predict(spots.assign(x=side * abs(spots["x"]), downhill=side > 0))[
                    "expected_putts"
                ].mean()
                for side in (1, -1)
            )
        )
        for name, fit in fits.items()
    }
    assert gaps == pytest.approx({"with": 0.3, "without": 0}, abs=0.05)


@pytest.mark.parametrize("kind", [CompositePoisson, SimplifiedPoisson])
def test_a_shared_column_and_a_pair_are_recovered_in_their_own_units(kind):
    matches, rng = simulate_matches(teams=16, seed=2), np.random.default_rng(2)
    wind, rest = rng.normal(20, 8, len(matches)), rng.integers(2, 9, (len(matches), 2))
    scores = rng.poisson(1.4 * np.exp(-0.03 * (wind[:, None] - 20) + 0.12 * (rest - 5)))
    matches[["home_score", "away_score", "home_rest", "away_rest"]] = (
        np.hstack([scores, rest]) * 1.0
    )
    fit = wins(kind(covariates=("wind", "rest")), matches.assign(wind=wind))["with"]
    assert recovered(fit, wind=-0.03, rest=0.12)
    fixture = matches.loc[[0, 0], ["home", "away"]].assign(wind=20, home_rest=[4, 6], away_rest=5)
    tired, fresh = fit.predict(fixture)[["home_mean", "away_mean"]].to_numpy()
    np.testing.assert_allclose(fresh / tired, [np.exp(2 * fit.effects()["effect"][1]), 1], 0.01)


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        (np.nan, "is missing"),
        ("gusty", "is 'gusty', not a finite number"),
        (np.inf, "not a finite"),
    ],
)
def test_a_bad_value_is_refused_by_its_row(cell, message):
    matches = windy_league().astype({"wind": object})
    matches.loc[5, "wind"] = cell
    with pytest.raises(DataError, match=rf"(?i)row 6\b.*(?:{message})"):
        CompositePoisson(covariates="wind").fit(matches)


def test_a_covariate_that_is_absent_constant_or_twofold_is_refused():
    matches, spec = windy_league(), CompositePoisson(covariates="wind")
    with pytest.raises(DataError, match="same in every row"):
        spec.fit(matches.assign(wind=3))
    with pytest.raises(DataError, match="or the pair"):
        spec.fit(matches.assign(home_wind=1, away_wind=2))
    with pytest.raises(DataError, match="wind"):
        spec.fit(matches.drop(columns="wind"))
    with pytest.raises(DataError, match=r"Row 1 .* no column 'wind'"):
        spec.fit(matches, **RUN).predict(matches[["home", "away"]])


def test_any_extra_column_is_saved_as_it_is(tmp_path):
    matches = windy_league()
    extras = {
        "km/h": 1.5,
        "note": pd.Series(["a", None]).reindex(matches.index).astype("str"),
        "tier": pd.Categorical(np.resize(["x", "y"], len(matches))),
        "crowd": pd.Series([1, None], dtype="Int64").reindex(matches.index),
        "kick off": matches["date"].dt.tz_localize("UTC"),
    }
    fit = SimplifiedPoisson().fit(matches, seed=1, draws=10)
    fit = replace(fit, data=fit.data.assign(**extras))
    fit.save(tmp_path / "fit.nc")
    pd.testing.assert_frame_equal(load(tmp_path / "fit.nc").data, fit.data)
