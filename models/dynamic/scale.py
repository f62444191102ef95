"""The square-root scale, on which a count's noise is the same at any rate."""

from typing import Any, NamedTuple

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


class Curve(NamedTuple):
    """How a score follows from its root: the square, less some of its bend about a `centre`.

    The square makes high scores skewed, which gridiron's and basketball's hardly are. A
    `straightness` of 1 would make the curve its tangent.
    """

    straightness: Any = 0.0
    centre: Any = 0.0

    def root(self, counts: Any) -> Any:
        """Counts on the model's scale."""
        return unsquared(counts + ROOT_OFFSET, *self)


SQUARE = Curve()


def squared(root: Any, straightness: Any, centre: Any) -> Any:
    """The `Curve` at a root."""
    return root**2 - straightness * (root - centre) ** 2


def unsquared(value: Any, straightness: Any, centre: Any) -> Any:
    """The inverse of `squared`."""
    excess = value - centre**2
    return centre + excess / (centre + (value - straightness * excess) ** 0.5)


def curve_slope(root: Any, straightness: Any, centre: Any) -> Any:
    """The derivative of `squared`. Half way between two roots, it turns their gap into a margin."""
    return 2 * (root - straightness * (root - centre))


def root_rate(half_sum: Any) -> Any:
    """The root of a side's scoring rate, from (tempo +/- strength) / 2."""
    return (half_sum + (half_sum**2 + SOFTNESS**2) ** 0.5) / 2


def rates(strength: Any, tempo: Any, curve: Curve = SQUARE) -> tuple[Any, Any]:
    """The home and away sides' scoring rates."""
    home, away = root_rate((tempo + strength) / 2), root_rate((tempo - strength) / 2)
    return squared(home, *curve), squared(away, *curve)


def root_slope(counts: Any) -> Any:
    """How fast the mean root of a score grows with the root of its rate."""
    return np.where(counts, 0.87, 1.0)


def rates_apart(strength: Any, tempo: Any, mismatch: Any, curve: Curve) -> tuple[Any, Any]:
    """The rates, from a tempo that does not yet count that uneven matches have more scores."""
    return rates(strength, tempo + mismatch * strength**2, curve)
