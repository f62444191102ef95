"""The model's structure, for the PyMC declaration and the filter alike.

A match has a `strength`, the difference between the roots of the two sides' scoring rates, and a
`tempo`, their sum. Each of these channels is a sum of random walks, which the sources of evidence
read with their own loadings and noise. Hyperparameters may be numbers or PyTensor variables.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from ..design import Design
from ..hyperparameters import Hyperparameters
from ..inputs.timeline import ABSENCE_DAYS, BREAK_DAYS, Steps
from .noise import bounded

AWAY_SIGN = {"strength": -1.0, "tempo": 1.0}
# The sources that count chances, which teams of equal strength make in different numbers.
_CHANCES = ("shots", "xg")

# In standard deviations of its noise: the most by which shots or xG can surprise the market.
_MOST_SURPRISE = 2.5

_FOR_EVER = 1e20
_FORM_DAYS = 60
_STYLE_DAYS = 700
_TEMPO_DAYS = 900
_USUAL_TEMPO = {False: 2.4, True: 10.0}  # By whether the sport is high-scoring.


class Move(NamedTuple):
    """Before a match, a walk becomes `decay` times itself plus Normal(`shift`, `variance`)."""

    decay: Any
    shift: Any
    variance: Any


@dataclass(frozen=True)
class Walk:
    """A quantity that starts at Normal(`start`, `spread`) and drifts, for each owner on `track`."""

    track: str
    spread: Any
    loadings: dict[str, Any] = field(default_factory=dict)
    start: float = 0.0
    memory: Any = _FOR_EVER  # The days in which it fades to 1/e of itself.
    drift: Any = 0.0  # Its standard deviation over one day,
    shake: Any = 0.0  # and more over a break.
    newcomer: Any = 0.0
    newcomer_spread: Any = None
    absence: Any = 0.0  # After a year away it keeps exp(-absence), and is otherwise a newcomer.
    kick: Any = 0.0  # Added after each match, as (match, side).

    def move(self, steps: Steps, xp: ModuleType = np) -> Move:
        """The move at each step. `xp` is NumPy or `pytensor.tensor`."""
        faded = xp.expm1(-steps.days / self.memory)
        drifted = -(self.drift**2) * self.memory / 2 * faded * (2 + faded)
        drifted = drifted + self.shake**2 * (steps.days >= BREAK_DAYS)
        returning = steps.days > ABSENCE_DAYS
        kept = ~steps.first * (1 + returning * xp.expm1(-self.absence))
        late = steps.late | returning
        late_spread = self.spread if self.newcomer_spread is None else self.newcomer_spread
        return Move(
            kept * (1 + faded),
            (1 - kept) * (self.start + self.newcomer * late),
            kept**2 * drifted + (1 - kept**2) * xp.where(late, late_spread, self.spread) ** 2,
        )


class Source(NamedTuple):
    """`values` are the loaded sum of the walks, plus `offset` and noise.

    The noise is Normal(0, `noise`), with heavier tails the more `outliers` there are.
    """

    values: np.ndarray
    offset: Any
    noise: Any
    outliers: Any = 0.0


class Channel(NamedTuple):
    """One of a match's two numbers. A source that has no noise is read as Poisson counts."""

    name: str
    walks: dict[str, Walk]
    sources: dict[str, Source]

    def signs(self, track: str, at_home: np.ndarray) -> np.ndarray:
        """How a walk on `track` enters each match, as (match, side)."""
        if track != "league":
            return np.tile([1.0, AWAY_SIGN[self.name]], (len(at_home), 1))
        return 1.0 * (at_home | (self.name == "tempo"))[:, None]


def channel(name: str, design: Design, hyperparameters: Hyperparameters) -> Channel:
    """The walks and sources of `strength` or `tempo`."""
    hyperparameters = {**design.fixed, **hyperparameters}
    own = {key.removeprefix(f"{name}_"): value for key, value in hyperparameters.items()}
    values = {
        source: sides @ [1.0, AWAY_SIGN[name]]
        for source, sides in design.readings.items()
        if source != "odds" or name == "strength"
    }
    usual = _USUAL_TEMPO[design.high_scoring] if name == "tempo" else 0.0
    sources = {source: _source(source, own, values, usual) for source in values}
    loadings = {source: own.get(f"{source}_loading", 1.0) for source in sources}
    walks = _strength(own, values, design) if name == "strength" else _tempo(own, design)
    walks = {key: replace(walk, loadings=loadings) for key, walk in walks.items()}
    return Channel(name, walks | _quirks(name, own, values), sources)


def root_slope(high_scoring: bool) -> float:
    """How fast the mean root of a score grows with the root of its rate."""
    return 1.0 if high_scoring else 0.87


def _source(name: str, own: Hyperparameters, values: dict[str, np.ndarray], usual: float) -> Source:
    if name == "score":
        return Source(values[name], 0.0, own.get("noise"))
    if name not in _CHANCES:
        return Source(values[name], 0.0, own[f"{name}_noise"], own["price_outliers"])
    # Measured from the channel's usual value, or the slopes would trade off against the bias.
    offset = own[f"{name}_on_score"] * (values["score"] - usual) - own[f"{name}_loading"] * usual
    return Source(values[name], offset, own[f"{name}_noise"], own["count_outliers"])


def _strength(
    own: Hyperparameters, values: dict[str, np.ndarray], design: Design
) -> dict[str, Walk]:
    core = Walk(
        "team",
        own["spread"],
        memory=own["memory"],
        drift=own["drift"],
        shake=own["shake"],
        newcomer=own["newcomer"],
        newcomer_spread=own["newcomer_spread"],
        absence=own["absence"],
        kick=_market_reaction(own, values, design) if "odds" in values else 0.0,
    )
    return {
        "core": core,
        "recent": _steady("team", own["form"], _FORM_DAYS),
        "origin": Walk("origin", 0.25),
        "home": Walk("league", 0.1, start=0.15, drift=own["home_drift"]),
    }


def _tempo(own: Hyperparameters, design: Design) -> dict[str, Walk]:
    start = _USUAL_TEMPO[design.high_scoring]
    spread, drift = (10.0, 0.005) if design.high_scoring else (0.5, 0.0006)
    return {
        "core": Walk(
            "team", own["spread"], memory=_TEMPO_DAYS, drift=own["drift"], shake=own["shake"]
        ),
        "origin": Walk("origin", 0.1),
        "level": Walk("league", spread, start=start, drift=drift),
    }


def _quirks(name: str, own: Hyperparameters, values: dict[str, np.ndarray]) -> dict[str, Walk]:
    """What shots and xG measure besides the channel: a team's style, and how they are counted."""
    chances = [source for source in _CHANCES if source in values]
    if not chances:
        return {}
    styles = {source: own[f"{source}_style"] for source in chances}
    spread, drift, shake = (0.3, 0.001, 0.0) if name == "strength" else (10.0, 0.006, 0.2)
    return {"style": replace(_steady("team", 1.0, _STYLE_DAYS), loadings=styles)} | {
        f"{source}_bias": Walk("league", spread, {source: 1.0}, drift=drift, shake=shake)
        for source in chances
    }


def _steady(track: str, spread: Any, memory: float) -> Walk:
    return Walk(track, spread, memory=memory, drift=spread * (2 / memory) ** 0.5)


def _market_reaction(own: Hyperparameters, values: dict[str, np.ndarray], design: Design) -> Any:
    """Odds give the market's view before a match, which then moves with what surprised it."""
    expected = np.nan_to_num(values["odds"]) / own["odds_loading"]
    margin = root_slope(design.high_scoring) * expected
    reaction = 0.0
    for source in [name for name in values if name != "odds"]:
        if source == "score":
            surprise = np.nan_to_num(values[source]) - margin
        else:
            foreseen = own[f"{source}_loading"] * expected + own[f"{source}_on_score"] * margin
            limit = _MOST_SURPRISE * own[f"{source}_noise"]
            surprise = bounded(np.nan_to_num(values[source]) - foreseen, limit)
        seen = np.isfinite(values[source] + values["odds"])
        reaction = reaction + own[f"odds_follow_{source}"] * seen * surprise
    return reaction[:, None] * np.array([1.0, -1.0])  # type: ignore[index]
