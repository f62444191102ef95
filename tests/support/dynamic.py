"""Invented leagues with drifting teams, shots, xG and odds."""

import itertools

import numpy as np
import pandas as pd
from scipy import stats

from sportsbayes.data_io import read_matches

CHANCES = ["p_home", "p_draw", "p_away"]
ODDS = ["odds_home", "odds_draw", "odds_away"]
LINE_ODDS = ["odds_over", "odds_under", "odds_handicap_home", "odds_handicap_away"]
SCORES = ["home_score", "away_score"]


def all_pairs(fit, **columns):
    pairs = pd.DataFrame(itertools.permutations(fit.rated_teams, 2), columns=["home", "away"])
    return fit.predict(pairs.assign(**columns))


def drifting_league(teams=8, seasons=2, weeks=14, *, sport="football", seed=0, evidence=()):
    """A round every Saturday. After each season a weaker newcomer replaces the weakest team.

    Rates are log-linear here, unlike the model's. `attrs["truth"]` holds each match's true
    expected margin, and `attrs["totals"]` its expected total.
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
    matches.attrs["totals"] = tuple(rates.sum(axis=1))
    return matches


def invented_sport(mean, shape, days, *, ties=True, seed=0, **effects):
    """Ten games a day among 40 steady teams, with negative binomial scores of that `shape`.

    `effects` are on the log rate: of `wind`, and of each side's `injuries` and being `tired` from
    the day before. `home_wins` is the true chance of that, given a winner. Without `ties`, a coin
    gives the last point.
    """
    rng = np.random.default_rng(seed)
    power = rng.normal(0, 0.15, (40, 2))
    teams = np.array([rng.permutation(40)[:20] for _ in range(days)])
    tired = [np.isin(today, before) for today, before in zip(teams, [[], *teams], strict=False)]
    teams, size = teams.reshape(-1, 2), 10 * days
    columns = {
        "wind": rng.uniform(0, 20, (size, 1)),
        "injuries": rng.integers(0, 4, (size, 2)),
        "tired": np.reshape(tired, (-1, 2)) * 1.0,
    }
    logs = power[teams, 0] - power[teams[:, ::-1], 1] + [0.03, -0.03]
    rates = mean * np.exp(logs + sum(effect * columns[name] for name, effect in effects.items()))
    law = stats.poisson(rates) if shape == np.inf else stats.nbinom(shape, shape / (shape + rates))
    scores, chances = law.rvs(random_state=rng), law.pmf(np.arange(80)[:, None, None])
    home, away = (chances * chances.cumsum(axis=0)[..., ::-1]).sum(axis=0).T - (
        tie := chances.prod(axis=2).sum(axis=0)
    )
    if not ties:
        level = np.flatnonzero(scores[:, 0] == scores[:, 1])
        scores[level, rng.integers(2, size=len(level))] += 1
        home, away = home + tie / 2, away + tie / 2
    table = pd.DataFrame(np.char.add("Team ", teams.astype(str)), columns=["home", "away"])
    table["date"] = pd.Timestamp("2001-04-01") + pd.to_timedelta(table.index // 10, "D")
    table[SCORES], table["home_wins"] = scores, home / (home + away)
    for name in effects:
        table[[name] if name == "wind" else [f"home_{name}", f"away_{name}"]] = columns[name]
    return table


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
    if "lines" in evidence:
        over, covered = stats.poisson.sf(2, home + away), margin.sf(0)
        table["total_line"], table["handicap_line"] = 2.5, -0.5
        prices = 1 / (1.03 * np.column_stack([over, 1 - over, covered, 1 - covered]))
        table[LINE_ODDS] = prices.clip(1.01)
    if "odds" in evidence:
        table[ODDS] = odds.clip(1.01)
