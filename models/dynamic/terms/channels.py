"""The model's structure, for the PyMC declaration and the filter alike.

A match has a `strength`, the difference between the roots of the two sides' scoring rates, and a
`tempo`, their sum. Each of these channels is a sum of random walks, which the sources of evidence
read with their own loadings and noise. Where draws have prices, a third channel, `draw`, adds to
the weight on ties. Hyperparameters may be numbers or PyTensor variables.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from ..design import Design
from ..hyperparameters import Hyperparameters
from ..inputs.timeline import BREAK_DAYS, Schedule, Steps
from ..scale import AWAY_SIGN
from ..sport import Sport
from .laws import pool_law, score_law
from .reaction import PRICES, market_reaction
from .scores import draw_log_odds
from .walks import Walk, stationary

# The sources that count chances, which teams of equal strength make in different numbers.
_CHANCES = ("shots", "xg")

_FORM_DAYS = 60
_STYLE_DAYS = 700
_DRAW_DAYS = 300
_VENUE_DAYS = 8000
_COMPETITION_DRIFT = 0.0005
_NO_SAY = 1e3

type Readings = dict[str, np.ndarray]


class Source(NamedTuple):
    """`values` are the loaded sum of the walks, plus `offset` and noise.

    The noise is Normal(0, `noise`), with heavier tails the more `outliers` there are.
    """

    values: np.ndarray
    offset: Any
    noise: Any
    outliers: Any = 0.0


class Channel(NamedTuple):
    """The sum of the walks and of `base`. A score that has no noise is read as Poisson counts."""

    name: str
    walks: dict[str, Walk]
    sources: dict[str, Source]
    base: Any = 0.0

    def signs(self, walk: Walk, schedule: Schedule, steps: Mapping[str, Steps]) -> np.ndarray:
        """What `walk` is multiplied by in each match, as (match, side)."""
        if walk.regressor is not None:
            return walk.regressor(schedule, steps["team"])
        if walk.track in ("league", "competition"):
            return 1.0 * (schedule.at_home | (self.name != "strength"))[:, None]
        return np.tile([1.0, AWAY_SIGN[self.name]], (len(schedule.day), 1))


def channel(
    name: str,
    design: Design,
    hyperparameters: Hyperparameters,
    other: Any = 0.0,
    backend: tuple[ModuleType, ModuleType] = (np, special),
) -> Channel:
    """A channel's walks and sources. Tempo's `other` is strength, and draw's is tempo.

    The `backend` has the array functions and the special functions that suit the arguments.
    """
    everything = {**design.fixed, **hyperparameters}
    own = {key.removeprefix(f"{name}_"): value for key, value in everything.items()}
    if name == "draw":
        return _draw(own, design, other, backend)
    values, sport = design.readings[name], design.sport
    usual = sport.tempo if name == "tempo" else 0.0
    noise = getattr(score_law(design, hyperparameters), f"{name}_noise")
    sources = {"score": Source(values["score"], 0.0, noise)}
    sources |= {key: _source(key, own, values, usual) for key in values if key != "score"}
    walks = _strength(own) if name == "strength" else _tempo(own, sport)
    if sport.by_competition:
        walks["competition"] = Walk(
            "competition", own["competition_spread"], drift=_COMPETITION_DRIFT
        )
    if PRICES[name] in values:
        kick = market_reaction(name, own, design)
        passing = own[f"{PRICES[name]}_passing"] if walks["recent"].spread != 0 else 0.0
        walks["core"] = replace(walks["core"], kick=kick * (1 - passing))
        walks["recent"] = replace(walks["recent"], kick=kick * passing)
    # A walk whose spread is fixed at 0 is left out, which saves its room in the state.
    walks = {key: walk for key, walk in walks.items() if key == "core" or walk.spread != 0}
    loadings = {source: own.get(f"{source}_loading", 1.0) for source in sources}
    walks = {
        key: replace(walk, loadings=loadings)
        for key, walk in (walks | _effects(name, design)).items()
    }
    base = own["mismatch"] * other**2 if name == "tempo" else 0.0
    return Channel(name, walks | _quirks(name, own, values), sources, base)


def _draw(own: Hyperparameters, design: Design, tempo: Any, backend: tuple) -> Channel:
    """The log odds by which the market's draws differ from the law's at the same strength."""
    prices = design.readings["draw"]["prices"]
    strength = np.nan_to_num(design.readings["strength"]["odds"])
    offset = draw_log_odds(strength, tempo, pool_law(design, own), *backend)
    loadings = {"score": 1.0, "prices": 1.0}
    walks = {
        "core": replace(stationary("team", own["spread"], _DRAW_DAYS), loadings=loadings),
        "level": Walk("league", 0.1, loadings, drift=own["level_drift"]),
    }
    sources = {
        # The scores have no say, but reading them records the channel in every match.
        "score": Source(np.zeros(len(design)), 0.0, _NO_SAY),
        "prices": Source(prices, offset, own["noise"], own["price_outliers"]),
    }
    return Channel("draw", walks, sources)


def _source(name: str, own: Hyperparameters, values: Readings, usual: float) -> Source:
    # Measured from the channel's usual value, or the slopes would trade off against the bias.
    offset, noise = -own[f"{name}_loading"] * usual, own[f"{name}_noise"]
    if name not in _CHANCES:
        return Source(values[name], offset + usual, noise, own["price_outliers"])
    offset = offset + own[f"{name}_on_score"] * (values["score"] - usual)
    return Source(values[name], offset, noise, own["count_outliers"])


def _strength(own: Hyperparameters) -> dict[str, Walk]:
    names = "memory", "drift", "shake", "regression", "newcomer", "newcomer_spread", "absence"
    # Prices show a difference between venues that is too slight for scores to.
    venue = own.get("odds_venue", 0.0) if own["venue"] == 0 else own["venue"]
    return {
        "core": Walk("team", own["spread"], **{name: own[name] for name in names}),
        "recent": replace(
            stationary("team", own["form"], _FORM_DAYS),
            # Prices swing with what is at stake in a run-in, which says nothing of the next season.
            run_in=own.get("odds_run_in", 0.0),
            regression=own.get("odds_fresh_start", 0.0),
        ),
        "origin": Walk("origin", own["origin_spread"]),
        "home": Walk("league", 0.1, start=0.15, drift=own["home_drift"]),
        "venue": replace(stationary("team", venue, _VENUE_DAYS), regressor=_at_home),
    }


def _tempo(own: Hyperparameters, sport: Sport) -> dict[str, Walk]:
    names = "memory", "drift", "shake"
    return {
        "core": Walk("team", own["spread"], **{name: own[name] for name in names}),
        "recent": stationary("team", own.get("totals_form", 0.0), _FORM_DAYS),
        "origin": Walk("origin", own["origin_spread"]),
        "level": Walk("league", sport.tempo / 4, start=sport.tempo, drift=own["level_drift"]),
        "late": Walk("league", own.get("totals_late", 0.0), regressor=_late_in_season),
    }


def _at_home(schedule: Schedule, _: Steps) -> np.ndarray:
    """A team that is better at home than is usual is as much worse away."""
    return schedule.at_home[:, None] * np.ones(2)


def _late_in_season(_: Schedule, teams: Steps) -> np.ndarray:
    """The last matches of a season, with little at stake, are more open."""
    return (teams.run_in * (teams.days < BREAK_DAYS)).mean(axis=1, keepdims=True) ** 2


def _effects(name: str, design: Design) -> dict[str, Walk]:
    """Each covariate's coefficient, which does not drift.

    The change in a side's own log rate, for one standard deviation, is the mean of its
    coefficients in the channels that have one, and has the covariates' prior.
    """
    mean, sd = design.covariates.prior
    return {
        f"effect_{index}": Walk(
            "league",
            sd * 2**0.5 if paired else sd,
            start=mean,
            regressor=partial(_covariate, index, AWAY_SIGN[name], design.sport),
        )
        for index, paired in enumerate(design.covariates.paired)
        if paired or name == "tempo"
    }


def _covariate(
    index: int, away_sign: float, sport: Sport, schedule: Schedule, _: Steps
) -> np.ndarray:
    values = np.minimum(schedule.covariates[:, index], sport.caps[index])
    standardised = (values - sport.centres[index]) / sport.scales[index]
    # A change in log rate moves a root by half as much, times the root: half the usual tempo.
    return standardised @ [[1.0], [away_sign]] * sport.tempo / 4


def _quirks(name: str, own: Hyperparameters, values: Readings) -> dict[str, Walk]:
    """What a source measures besides the channel: a team's style, and the league's bias."""
    chances = [source for source in _CHANCES if source in values]
    spread, drift, shake = (0.3, 0.001, 0.0) if name == "strength" else (10.0, 0.006, 0.2)
    walks = {
        f"{source}_bias": Walk("league", spread, {source: 1.0}, drift=drift, shake=shake)
        for source in chances
    }
    if chances:
        styles = {source: own[f"{source}_style"] for source in chances}
        walks["style"] = replace(stationary("team", 1.0, _STYLE_DAYS), loadings=styles)
    if "totals" in values:
        walks["totals_bias"] = Walk("league", 0.05, {"totals": 1.0}, drift=0.0003)
    return walks
