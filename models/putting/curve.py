"""The options for g, the piecewise-linear function from distance to the log rate."""

from itertools import pairwise

from pydantic import PositiveFloat

from sportsbayes.data_io.errors import InputError

from ..options import options


@options
class Curve:
    """An increasing function through (`feet`, `values`), whose end segments extend."""

    feet: tuple[PositiveFloat, ...]
    values: tuple[float, ...]

    def __post_init__(self) -> None:
        if len(self.feet) != len(self.values) or len(self.feet) < 2:
            raise InputError("A curve needs two or more knots, with one value for each.")
        if any(a >= b for knots in (self.feet, self.values) for a, b in pairwise(knots)):
            raise InputError("A curve's feet and values must both increase.")

    @property
    def anchor(self) -> int:
        """The middle knot, whose value is the curve's level. Most putts start near it."""
        return (len(self.feet) - 1) // 2

    @property
    def level(self) -> float:
        return self.values[self.anchor]

    @property
    def rises(self) -> tuple[float, ...]:
        return tuple(b - a for a, b in pairwise(self.values))


@options
class LearnedCurve(Curve):
    """Linear in log distance, and learned. The defaults centre the prior on Tour players.

    The level is Normal about its value, with sd `level_sd`. The rise over each segment is
    log-normal about its value, with sd `rise_sd`. Few putts are longer than 55 ft, so the last
    segment is kept apart: it stays as flat as the Tour's unless long putts say otherwise.
    """

    feet: tuple[PositiveFloat, ...] = (1.5, 3.0, 5.0, 7.5, 12.5, 22.5, 40.0, 55.0, 100.0)
    values: tuple[float, ...] = (-6.2, -2.9, -1.1, 0.0, 0.9, 1.9, 2.9, 3.8, 4.45)
    level_sd: PositiveFloat = 1.5
    rise_sd: PositiveFloat = 0.5


@options
class FixedCurve(Curve):
    """Linear in distance, and known. The defaults are the thesis's, from the 2012 Tour.

    A putt's distance is held between the two ends of `clamp` before its slice stretches it.
    """

    feet: tuple[PositiveFloat, ...] = (2.0, 7.5, 12.5, 17.5, 22.5, 40.0)
    values: tuple[float, ...] = (-4.6, -0.722, -0.165, 0.071, 0.192, 0.5245)
    clamp: tuple[PositiveFloat, PositiveFloat] = (2.0, 40.0)
