"""What the matches say of their sport, which chooses the score's law and scales the priors."""

from typing import Literal, NamedTuple

from .scale import POISSON_NOISE

type Dynamics = Literal["close", "wide", "even", "lasting"]


class Sport(NamedTuple):
    """Scores are Poisson `counts`, or else their roots are normal.

    Teams are "close" in strength and change slowly, as in league football; or "wide" apart and
    quick to change; or "even" and as quick; or wide apart and "lasting", as nations are. The rest
    are rough estimates.
    """

    counts: bool = True
    dynamics: Dynamics = "close"
    tempo: float = 2.4
    strength_noise: float = POISSON_NOISE
    tempo_noise: float = POISSON_NOISE
    ties: float = 0.0  # The log of how much more often they happen than the law would have it.
    # For each covariate, the most that counts, and then its mean and standard deviation.
    caps: tuple[float, ...] = ()
    centres: tuple[float, ...] = ()
    scales: tuple[float, ...] = ()
