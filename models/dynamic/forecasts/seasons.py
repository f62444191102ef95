"""Playing fixtures in turn, with the ratings drifting between them."""

from typing import NamedTuple, Self

import numpy as np

from ...sampling.kernels.compiling import kernel
from ..scale import ROOT_OFFSET
from ..terms.score_kernels import compiled_unsquared, draw_score
from ..terms.scores import AWAY_FACTOR, CENTRE, HOME_FACTOR, STRAIGHTNESS
from ..terms.transitions import Terms

# A step with less spread is not drawn: a season of them would move a chance by about 0.002.
_LEAST_STEP = 0.0005


class Ahead(NamedTuple):
    """A channel's `states`, as (slot, season), and its `terms` in each fixture."""

    states: np.ndarray
    terms: Terms

    @classmethod
    def of(cls, draws: np.ndarray, chosen: np.ndarray, terms: Terms) -> Self:
        """From (draw, slot). It keeps only the slots that these fixtures involve."""
        used, slot = np.unique(terms.slot, return_inverse=True)
        return cls(draws.T[used].take(chosen, axis=1), terms._replace(slot=slot))


class Reaction(NamedTuple):
    """Ratings learned from odds move by `rate` times each result's surprise, as the market does."""

    rate: np.ndarray  # In each fixture.
    passing: float  # The share that goes to form, and not to the core.
    root_slope: np.ndarray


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
    strength, tempo = np.empty(seasons), np.empty(seasons)
    for fixture in range(fixtures):
        _step(strengths, fixture, rng, strength)
        _step(tempos, fixture, rng, tempo)
        slots, rate = strengths.terms.slot[fixture], reaction.rate[fixture]
        law = laws[fixture]
        home_scale, away_scale = np.sqrt(law[HOME_FACTOR]), np.sqrt(law[AWAY_FACTOR])
        for season in range(seasons):
            gap, total = strength[season], tempo[season] + mismatch * strength[season] ** 2
            home, away = draw_score(gap, total, law, rng)
            scores[0, fixture, season], scores[1, fixture, season] = home, away
            if rate != 0:
                margin = _root(home, law) - _root(away, law)
                # The market would know what the factors say, so their part is no surprise.
                expected = ((total + gap) * home_scale - (total - gap) * away_scale) / 2
                kick = rate * (margin - reaction.root_slope[fixture] * expected)
                # The first terms are the two teams' cores, and then their form if any passes.
                for term in range(4 if reaction.passing else 2):
                    share = reaction.passing if term >= 2 else 1 - reaction.passing
                    strengths.states[slots[term], season] += (1 - 2 * (term % 2)) * share * kick
    return scores


@kernel
def _root(score: int, law: np.ndarray) -> float:
    return compiled_unsquared(score + ROOT_OFFSET, law[STRAIGHTNESS], law[CENTRE])


@kernel
def _step(ahead: Ahead, fixture: int, rng: np.random.Generator, channel: np.ndarray) -> None:
    """Move each season's state on to the fixture, and write the `channel` there."""
    states, terms = ahead
    for season in range(len(channel)):
        channel[season] = 0.0
    for term in range(terms.slot.shape[1]):
        slot, sign = terms.slot[fixture, term], terms.sign[fixture, term]
        decay, shift = terms.decay[fixture, term], terms.shift[fixture, term]
        spread = terms.variance[fixture, term] ** 0.5
        state = states[slot]
        if spread > _LEAST_STEP:
            for season in range(len(state)):
                state[season] = decay * state[season] + shift + spread * rng.standard_normal()
        else:
            for season in range(len(state)):
                state[season] = decay * state[season] + shift
        for season in range(len(state)):
            channel[season] += sign * state[season]
