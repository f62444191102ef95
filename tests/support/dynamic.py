"""Invented leagues with drifting teams, shots, xG and odds."""

import numpy as np
import pandas as pd
from scipy import stats

from sportsbayes.data_io import read_matches

CHANCES = ["p_home", "p_draw", "p_away"]
ODDS = ["odds_home", "odds_draw", "odds_away"]


def drifting_league(teams=8, seasons=2, weeks=14, *, sport="football", seed=0, evidence=()):
    """A round every Saturday. After each season a weaker newcomer replaces the weakest team.

    Rates are log-linear here, unlike the model's. `attrs["truth"]` holds each match's true
    expected margin.
    """
    rng = np.random.default_rng(seed)
    level, spread = (1.3, 0.25) if sport == "football" else (21.0, 0.08)
    names = [f"Club {number}" for number in range(teams)]
    ratings, rows = rng.normal(0, spread, (teams, 2)), []
    for season in range(seasons):
        for week in range(weeks):
            ratings += rng.normal(0, spread / 12, ratings.shape)
            date = pd.Timestamp("2001-08-04") + pd.Timedelta(weeks=52 * season + week)
            for home, away in rng.permutation(teams).reshape(-1, 2):
                gaps = (
                    ratings[[home, away], 0] - ratings[[away, home], 1] + [spread / 2, -spread / 2]
                )
                rows.append((date, f"S{season}", names[home], names[away], *level * np.exp(gaps)))
        weakest = ratings.sum(axis=1).argmin()
        names[weakest], ratings[weakest] = f"Newcomer {season}", rng.normal(-spread, spread / 2, 2)
    table = pd.DataFrame(rows, columns=["date", "season", "home", "away", "x", "y"])
    rates = np.column_stack([table.pop("x"), table.pop("y")])
    table[["home_score", "away_score"]] = _scores(rates, sport, rng)
    _add_evidence(table, rates, evidence, rng)
    matches = read_matches(table)
    matches.attrs["truth"] = tuple(rates[:, 0] - rates[:, 1])
    return matches


def _scores(rates, sport, rng):
    if sport == "football":
        return rng.poisson(rates)
    # Points that both sides trade make the scores correlate, and a tie goes to a last point.
    scores = rng.poisson(rates - 10) + rng.poisson(10, (len(rates), 1))
    tied = np.flatnonzero(scores[:, 0] == scores[:, 1])
    scores[tied, rng.integers(2, size=len(tied))] += 1
    return scores


def _add_evidence(table, rates, evidence, rng):
    goals = table[["home_score", "away_score"]].to_numpy()
    on_target = goals + rng.poisson(2.5 * rates)
    shots, xg = on_target + rng.poisson(5 * rates), rng.gamma(6, rates / 6)
    home, away = (rates * rng.lognormal(0, 0.04, rates.shape)).T
    margin = stats.skellam(home, away)
    odds = 1 / (1.03 * np.column_stack([margin.sf(0), margin.pmf(0), margin.cdf(-1)]))
    if "shots" in evidence:
        table[["home_on_target", "away_on_target"]] = on_target
        table[["home_shots", "away_shots"]] = shots
    if "xg" in evidence:
        table[["home_xg", "away_xg"]] = xg
    if "odds" in evidence:
        table[ODDS] = odds.clip(1.01)
