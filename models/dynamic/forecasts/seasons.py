"""Playing fixtures in turn, with the ratings drifting between them."""

from typing import NamedTuple

import numpy as np

from ...sampling.compiling import kernel
from ..scale import ROOT_OFFSET
from ..terms.score_kernels import draw_score
from ..terms.transitions import Terms


class Ahead(NamedTuple):
    """A channel's `states`, as (slot, season), and its `terms` in each fixture."""

    states: np.ndarray
    terms: Terms


class Reaction(NamedTuple):
    """Ratings learned from odds move by `rate` times each result's surprise, as the market does."""

    rate: float
    root_slope: float


@kernel
def play_seasons(
    strengths: Ahead,
    tempos: Ahead,
    mismatch: float,
    reaction: Reaction,
    laws: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """Scores as (side, fixture, season). It moves both channels' states as it goes."""
    seasons, fixtures = strengths.states.shape[1], len(strengths.terms.slot)
    scores = np.empty((2, fixtures, seasons), np.int32)
    for fixture in range(fixtures):
        strength = _step(strengths, fixture, rng)
        tempo = _step(tempos, fixture, rng) + mismatch * strength**2
        # The first two terms are the teams' core strengths.
        home_core, away_core = strengths.terms.slot[fixture, :2]
        law = laws[fixture]
        home_scale, away_scale = np.sqrt(law[6]), np.sqrt(law[7])
        for season in range(seasons):
            gap, total = strength[season], tempo[season]
            home, away = draw_score(gap, total, law, rng)
            scores[0, fixture, season], scores[1, fixture, season] = home, away
            if reaction.rate != 0:
                margin = np.sqrt(home + ROOT_OFFSET) - np.sqrt(away + ROOT_OFFSET)
                # The market would know what the factors say, so their part is no surprise.
                expected = ((total + gap) * home_scale - (total - gap) * away_scale) / 2
                kick = reaction.rate * (margin - reaction.root_slope * expected)
                strengths.states[home_core, season] += kick
                strengths.states[away_core, season] -= kick
    return scores


@kernel
def _step(ahead: Ahead, fixture: int, rng: np.random.Generator) -> np.ndarray:
    """Move each season's state on to the fixture, and return the channel there."""
    states, terms = ahead
    channel = np.zeros(states.shape[1])
    for term in range(terms.slot.shape[1]):
        slot, sign = terms.slot[fixture, term], terms.sign[fixture, term]
        decay, shift = terms.decay[fixture, term], terms.shift[fixture, term]
        spread = terms.variance[fixture, term] ** 0.5
        for season in range(len(channel)):
            noise = spread * rng.standard_normal() if spread > 0 else 0.0
            states[slot, season] = decay * states[slot, season] + shift + noise
            channel[season] += sign * states[slot, season]
    return channel
