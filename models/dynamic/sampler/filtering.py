"""Running the filter: each channel's passes through time."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from ..design import Design
from ..hyperparameters import Hyperparameters
from ..scale import SCORED
from ..terms.laws import score_law
from ..terms.scores import ScoreLaw
from .belief import Filter
from .dense import DenseFilter
from .factored import FactoredFilter


def new_filter(
    name: str, design: Design, hyperparameters: Hyperparameters, other: np.ndarray
) -> Filter:
    """The filter that suits the number of teams, before any match."""
    kind = FactoredFilter if design.sport.factored else DenseFilter
    return kind(name, design, hyperparameters, other)


def usual_tempo(design: Design) -> np.ndarray:
    """The moments of each match's tempo, knowing only the sport."""
    return np.tile([design.sport.tempo, 0.0], (len(design), 1))


def rough_tempo(design: Design, hyperparameters: Hyperparameters) -> np.ndarray:
    """Each match's tempo from earlier scores alone: all that the strength's filter needs of it."""
    other = usual_tempo(design)
    for name in SCORED:
        other = new_filter(name, design.scores_alone(), hyperparameters, other).advance().moments
    return other


def run_filters(design: Design, hyperparameters: Hyperparameters) -> dict[str, Filter]:
    """Every channel, given all the matches. Each is told the forecasts of the one before."""
    other, runs = rough_tempo(design, hyperparameters), {}
    for name in design.readings:
        runs[name] = new_filter(name, design, hyperparameters, other).advance()
        other = runs[name].moments
    return runs


def law_in_matches(
    design: Design, hyperparameters: Hyperparameters, runs: Mapping[str, Filter]
) -> ScoreLaw:
    """The score law, with each match's own weight on ties."""
    return score_law(design, hyperparameters, runs["draw"].forecasts if "draw" in runs else 0.0)
