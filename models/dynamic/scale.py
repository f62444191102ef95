"""The square-root scale, on which a count's noise is the same at any rate."""

from typing import Any

import numpy as np

# Anscombe's offset, which makes the variance of a count's root all but constant.
ROOT_OFFSET = 0.375
# The standard deviation of the sum, or the difference, of two Poisson counts' roots.
POISSON_NOISE = 0.5**0.5
# The channels that the scores read: the difference of the sides' root rates, and their sum.
SCORED = ("strength", "tempo")
# How the away side enters those, and the channel that adds to the log of the weight on ties.
AWAY_SIGN = {"strength": -1.0, "tempo": 1.0, "draw": 1.0}
# Rounds off the corner where a hopeless side's root rate would turn negative.
SOFTNESS = 0.3


def roots(counts: np.ndarray) -> np.ndarray:
    """Counts on the model's scale."""
    return np.sqrt(counts + ROOT_OFFSET)


def root_rate(half_sum: Any) -> Any:
    """The root of a side's scoring rate, from (tempo +/- strength) / 2."""
    return (half_sum + (half_sum**2 + SOFTNESS**2) ** 0.5) / 2


def rates(strength: Any, tempo: Any) -> tuple[Any, Any]:
    """The home and away sides' scoring rates."""
    return root_rate((tempo + strength) / 2) ** 2, root_rate((tempo - strength) / 2) ** 2


def root_slope(counts: bool) -> float:
    """How fast the mean root of a score grows with the root of its rate."""
    return 0.87 if counts else 1.0


def rates_apart(strength: Any, tempo: Any, mismatch: Any) -> tuple[Any, Any]:
    """The rates, from a tempo that does not yet count that uneven matches have more scores."""
    return rates(strength, tempo + mismatch * strength**2)
