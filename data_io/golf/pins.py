"""Locating each hole from the balls that came to rest around it, for all greens at once."""

import numpy as np
import pandas as pd

CUP_RADIUS = 2.125 / 12  # recorded distances run to the edge of the cup

_USUAL_MISS = 0.1  # feet: the scale of the robust loss
_WORST_GOOD_MISS = 0.5
_FEWEST_BALLS = 3  # two circles cross twice
_LEAST_SPREAD = 0.25  # balls on one line cannot tell the hole from its mirror image
_ITERATIONS = 20


def locate_pins(green: np.ndarray, balls: np.ndarray, feet: np.ndarray, count: int) -> np.ndarray:
    """The centre of the hole on each of `count` greens, as x + iy; NaN where it is uncertain.

    `balls` are positions as x + iy, and `feet` their recorded distances to the cup.
    """
    middle = np.zeros(count, dtype=complex)
    medians = pd.DataFrame({"x": balls.real, "y": balls.imag}).groupby(green).median()
    middle[medians.index] = medians.to_numpy() @ [1, 1j]
    fit = _Circles(green, balls - middle[green], feet + CUP_RADIUS, count)
    with np.errstate(all="ignore"):
        # The exact solution suits a few clean balls, and the middle resists wild ones.
        pins = fit.refine(fit.solve_linear())
        if (doubtful := ~fit.is_certain(pins)[green]).any():
            central = fit.only(doubtful).refine(np.zeros(count, dtype=complex))
            pins = np.where(fit.loss(pins) < fit.loss(central), pins, central)
        return np.where(fit.is_certain(pins), pins + middle, complex(np.nan, np.nan))


class _Circles:
    """Each ball puts the hole on a circle around itself."""

    def __init__(self, green: np.ndarray, balls: np.ndarray, radii: np.ndarray, count: int) -> None:
        self.green, self.balls, self.radii, self.count = green, balls, radii, count

    def only(self, chosen: np.ndarray) -> "_Circles":
        """The circles of the `chosen` balls."""
        return _Circles(self.green[chosen], self.balls[chosen], self.radii[chosen], self.count)

    def solve_linear(self) -> np.ndarray:
        """Differences of the circles' equations are linear in the hole's position."""
        weights = 1 / (1 + self.radii) ** 2
        target = (np.abs(self.balls) ** 2 - self.radii**2) / 2
        return self._least_squares(self._centred(weights), target, weights)

    def refine(self, pins: np.ndarray) -> np.ndarray:
        """Gauss-Newton steps under a Cauchy loss whose scale shrinks to the usual miss."""
        for scale in np.maximum(_USUAL_MISS, 4 * 0.7 ** np.arange(_ITERATIONS)):
            offsets = self.balls - pins[self.green]
            lengths = np.abs(offsets) + 1e-12
            misses = lengths - self.radii
            weights = 1 / (1 + (misses / scale) ** 2)
            pins = pins + self._least_squares(offsets / lengths, misses, weights)
        return pins

    def loss(self, pins: np.ndarray) -> np.ndarray:
        """The Cauchy loss of each green."""
        return self._sum(np.log1p((self._misses(pins) / _USUAL_MISS) ** 2))

    def is_certain(self, pins: np.ndarray) -> np.ndarray:
        """Whether most balls agree with each hole, and leave no other place for it."""
        agrees = (self._misses(pins) < _WORST_GOOD_MISS).astype(float)
        agreeing, balls = self._sum(agrees), self._sum(np.ones_like(agrees))
        xx, xy, yy = self._moments(self._centred(agrees), agrees)
        narrowest = (xx + yy - np.hypot(xx - yy, 2 * xy)) / 2
        enough = (agreeing >= _FEWEST_BALLS) & (agreeing > 0.6 * balls)
        return enough & (narrowest > _LEAST_SPREAD**2 * agreeing)

    def _misses(self, pins: np.ndarray) -> np.ndarray:
        return np.abs(np.abs(self.balls - pins[self.green]) - self.radii)

    def _centred(self, weights: np.ndarray) -> np.ndarray:
        total = self._sum(weights * self.balls.real) + 1j * self._sum(weights * self.balls.imag)
        return self.balls - (total / self._sum(weights))[self.green]

    def _least_squares(
        self, rows: np.ndarray, target: np.ndarray, weights: np.ndarray
    ) -> np.ndarray:
        xx, xy, yy = self._moments(rows, weights)
        xt, yt = self._sum(weights * rows.real * target), self._sum(weights * rows.imag * target)
        solution = (yy * xt - xy * yt + 1j * (xx * yt - xy * xt)) / (xx * yy - xy**2)
        return np.where(np.isfinite(solution), solution, 0)

    def _moments(self, rows: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, ...]:
        x, y = weights * rows.real, weights * rows.imag
        return self._sum(x * rows.real), self._sum(x * rows.imag), self._sum(y * rows.imag)

    def _sum(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.green, values, self.count)
