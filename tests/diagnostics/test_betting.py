"""Edges, their record, and each market's scores, worked by hand and on planted truths."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from sportsbayes.diagnostics import betting_record, score_markets
from sportsbayes.diagnostics.betting import priced_bets
from sportsbayes.models.competitions.markets import price
from sportsbayes.models.goals.prices import forecast_table
from support.dynamic import CHANCES, ODDS


def match(score, **columns):
    about = {"date": pd.Timestamp("2001-01-01"), "home": "A", "away": "B", "status": ""}
    scores = dict(zip(("home_score", "away_score"), score, strict=True))
    return pd.DataFrame(
        [about | scores | dict(zip(CHANCES, (0.6, 0.2, 0.2), strict=True)) | columns]
    )


def poisson_grid(home, away):
    return np.outer(stats.poisson.pmf(range(14), home), stats.poisson.pmf(range(12), away))


@pytest.mark.parametrize(
    ("total", "handicap"), [(2.5, -0.5), (3.0, 0.0), (2.25, -1.75), (2.75, 0.25)]
)
def test_chances_at_a_line_are_those_that_markets_gives(total, handicap):
    grid = poisson_grid(1.7, 1.1)
    lines = pd.DataFrame({"total_line": [total], "handicap_line": [handicap]})
    (row,) = forecast_table([grid], lines).itertuples()
    book = price([grid], [total], [handicap], [None]).query("market in ('total', 'handicap')")
    ours = [row.p_over, row.p_under, row.p_handicap_home, row.p_handicap_away]
    np.testing.assert_allclose(ours, book["probability"], atol=1e-6)
    assert (row.home_mean, row.away_mean) == pytest.approx((1.7, 1.1), abs=1e-5)


@pytest.mark.parametrize(
    ("score", "line", "profit"),
    [
        ((2, 0), -1.0, 1.2),
        ((1, 0), -1.0, 0),
        ((1, 0), -0.75, 0.6),
        ((1, 0), -1.25, -0.5),
        ((0, 0), -1, -1),
    ],
)
def test_a_handicap_settles_with_pushes_and_half_stakes(score, line, profit):
    prices = {"odds_handicap_home": 2.2, "odds_handicap_away": 1.7, "handicap_line": line}
    (row,) = betting_record(
        match(score, p_handicap_home=0.5, p_handicap_away=0.3, **prices)
    ).to_dict("records")
    assert (row["bets"], row["claimed"], row["return"]) == pytest.approx(
        (1, 0.5 * 1.2 - 0.3, profit)
    )


@pytest.mark.parametrize(
    ("score", "status", "draw", "claimed", "profit"),
    [
        ((1, 0), "", 4.0, 0.2, 1),
        ((1, 1), "", 4.0, 0.2, -1),
        ((2, 1), "overtime", 4.0, 0.2, -1),
        ((2, 1), "overtime", np.nan, 0.4, 1),
        ((1, 1), "", np.nan, 0.4, 0),
    ],
)
def test_a_draw_loses_the_stake_only_where_it_had_a_price(score, status, draw, claimed, profit):
    away = 1.9 if np.isnan(draw) else 3.5
    table = match(score, status=status, odds_home=2.0, odds_draw=draw, odds_away=away)
    assert betting_record(table).loc[0, ["claimed", "return"]].tolist() == pytest.approx(
        [claimed, profit]
    )


def test_closing_line_value_is_the_early_price_at_the_closing_chance():
    closing = dict(zip(ODDS, (2.0, 4.0, 4.0), strict=True))
    table = match((0, 1), **closing, early_odds_home=2.2, early_odds_draw=3.5, early_odds_away=3.5)
    early, late = (betting_record(table, prices).iloc[0] for prices in ("early", "closing"))
    assert (early["claimed"], early["clv"], late["claimed"]) == pytest.approx((0.32, 0.1, 0.2))
    assert np.isnan(late["clv"]) and early["trust"] == 0
    np.testing.assert_allclose(priced_bets(table)["market_probability"], [0.5, 0.25, 0.25])


def simulated(our_error, their_error):
    """Forecasts and prices, each from the true rates with that much noise in their logs."""
    rng, size = np.random.default_rng(0), 3000
    truth = rng.lognormal(0.2, 0.3, (size, 2))
    lines = pd.DataFrame({"total_line": 2.5, "handicap_line": -0.25}, range(size))

    def seen(error):
        rates = truth * rng.lognormal(-(error**2) / 2, error, truth.shape)
        home, away = (stats.poisson.pmf(range(14), side[:, None]) for side in rates.T)
        return forecast_table(home[:, :, None] * away[:, None], lines)

    table, book = seen(our_error), seen(their_error)
    table[ODDS] = 1 / (1.02 * book[CHANCES].to_numpy())
    for odds, chances in (
        (["odds_over", "odds_under"], ["p_over", "p_under"]),
        (["odds_handicap_home", "odds_handicap_away"], ["p_handicap_home", "p_handicap_away"]),
    ):
        table[odds] = (
            1 / 1.02 * (book[chances].sum(axis=1).to_numpy() / book[chances].T).T.to_numpy()
        )
    table[["home_score", "away_score"]] = rng.poisson(truth)
    return table.assign(date=pd.Timestamp("2001"), home="A", away="B", season=table.index // 1500)


def test_real_edges_earn_trust_and_beat_the_bookmaker_in_every_market():
    table = simulated(0.0, 0.3)
    record = betting_record(table)
    assert ((record["return"] - record["claimed"]).abs() < 3 * record["return_se"]).all()
    assert len(record) == 3 and record["trust"].between(0.4, 1).all()
    scores = score_markets(table)
    assert len(scores) == 5 and (scores["gap"] < -2 * scores["gap_se"]).all()
    by_season = score_markets(table, by="season")
    assert by_season.groupby("market")["matches"].sum().eq(3000).all() and len(by_season) == 10


def test_edges_that_are_our_own_noise_earn_none():
    table = simulated(0.3, 0.0)
    record = betting_record(table)
    assert (record["claimed"] > 0.1).all() and (record["trust"] == 0).all()
    assert (score_markets(table)["gap"] > 0).all()
