"""The shape of each green from the heights of its balls, and the slopes that a putt meets.

Places are complex numbers, x + iy, in feet.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from sportsbayes.data_io.tables.columns import Columns, group_codes, rows_by_group

SLOPES = ("uphill", "side_slope")

# In feet: the Gaussian process's length scale and sd, and the error of a good height.
_LENGTH, _SD, _NOISE = 14.0, 0.25, 0.03
# Bumps of this width on a lattice, with independent weights, add up to that process.
_WIDTH, _SPACING = _LENGTH / np.sqrt(2), 11.0
_WEIGHT_SD = _SD * _SPACING / (_WIDTH * np.sqrt(np.pi))
_TILT_SD = 0.05
# In feet: the scale of the Cauchy loss in each pass, which shrinks as wild heights lose weight.
_LOSS_SCALES = (0.3, 0.1)
_FEWEST_BALLS = 15
_ALONG_THE_LINE = np.array([1, 3, 5]) / 6
_NEIGHBOURS = np.array([0, 1, -1, 1j, -1j])


@dataclass(frozen=True)
class Surface:
    """A plane plus a Gaussian process in weight space, by iteratively reweighted least squares."""

    origin: complex
    centres: np.ndarray
    weights: np.ndarray  # the level, the two tilts, then one for each centre

    @classmethod
    def fit(cls, places: np.ndarray, heights: np.ndarray) -> Self:
        x, y, level = np.median([places.real, places.imag, heights], axis=1)
        origin, heights = complex(x, y), heights - level
        cells = np.unique(np.round((places - origin) / _SPACING))
        centres = _SPACING * np.unique(cells[:, None] + _NEIGHBOURS)
        basis = _basis(places - origin, centres)
        prior = np.diag(np.array([1e3, _TILT_SD, _TILT_SD] + [_WEIGHT_SD] * len(centres)) ** -2)
        # The first weights come from a plane, which no wild height can bend towards itself.
        misses = _plane_misses(basis[:, :3], heights)
        for scale in _LOSS_SCALES:
            weighted = basis.T * (_cauchy_weights(misses, scale) / _NOISE**2)
            weights = np.linalg.solve(weighted @ basis + prior, weighted @ heights)
            misses = heights - basis @ weights
        weights[0] += level
        return cls(origin, centres, weights)

    def height(self, places: np.ndarray) -> np.ndarray:
        return _basis(places - self.origin, self.centres) @ self.weights

    def gradient(self, places: np.ndarray) -> np.ndarray:
        """The rise for a foot in x, plus i times that in y."""
        local = places - self.origin
        moments = np.array([self.centres.real, self.centres.imag, np.ones(len(self.centres))])
        # Single precision is ample for a slope, and its exponential is several times as fast.
        sums = _bumps(local, self.centres, np.float32) @ (moments * self.weights[3:]).T
        curved = (sums[..., 0] + 1j * sums[..., 1] - sums[..., 2] * local) / _WIDTH**2
        return complex(*self.weights[1:3]) + curved

    def slopes(self, balls: np.ndarray, pins: np.ndarray | complex) -> dict[str, np.ndarray]:
        """In percent, averaged along the straight line from each ball to its pin: the rise
        towards the pin, and the size of the tilt across the line."""
        line = pins - balls
        tilt = self.gradient(balls + _ALONG_THE_LINE[:, None] * line).mean(axis=0)
        turned = 100 * tilt * np.exp(-1j * np.angle(line))
        return dict(zip(SLOPES, (turned.real, np.abs(turned.imag)), strict=True))


def _bumps(places: np.ndarray, centres: np.ndarray, dtype: type = float) -> np.ndarray:
    # Minus half the squared distances, as one matrix product.
    at, of = places / _WIDTH, centres / _WIDTH
    left = np.array([at.real, at.imag, np.abs(at) ** 2, np.ones(at.shape)]).reshape(4, -1)
    right = np.array([of.real, of.imag, np.full(len(of), -0.5), np.abs(of) ** 2 / -2])
    return np.exp((left.T @ right).astype(dtype, copy=False)).reshape(*at.shape, len(of))


def _basis(places: np.ndarray, centres: np.ndarray) -> np.ndarray:
    basis = np.ones((*places.shape, 3 + len(centres)))
    basis[..., 1], basis[..., 2], basis[..., 3:] = places.real, places.imag, _bumps(places, centres)
    return basis


def _cauchy_weights(misses: np.ndarray, scale: float) -> np.ndarray:
    return 1 / (1 + (misses / scale) ** 2)


def _plane_misses(basis: np.ndarray, heights: np.ndarray) -> np.ndarray:
    misses, ridge = heights, 1e-6 * np.eye(3)  # the ridge is for balls that lie on one line
    for scale in (2.0, 0.5):
        weighted = basis.T * _cauchy_weights(misses, scale)
        misses = heights - basis @ np.linalg.solve(weighted @ basis + ridge, weighted @ heights)
    return misses


def pins_of(putts: pd.DataFrame | Columns) -> np.ndarray:
    """Each putt's pin on the course, or 0 where the table does not place pins."""
    if "pin_x" not in putts or "pin_y" not in putts:
        return np.zeros(len(putts["x"]), complex)
    return np.asarray(putts["pin_x"], float) + 1j * np.asarray(putts["pin_y"], float)


def places_of(putts: pd.DataFrame | Columns) -> np.ndarray:
    """Each putt's ball on the course."""
    return pins_of(putts) + np.asarray(putts["x"], float) + 1j * np.asarray(putts["y"], float)


def surface_keys(putts: pd.DataFrame | Columns) -> list[str]:
    """The columns that putts on one surface share. Rounds join only if their pins are placed."""
    hole = ["season", "tournament", "course", "hole"]
    return hole if "pin_x" in putts and "pin_y" in putts else [*hole, "round"]


def surface_under(putts: pd.DataFrame) -> Surface | None:
    """The surface of putts that share one, if enough of them have a position and a height."""
    if "z" not in putts:
        return None
    return _fitted(places_of(putts), putts["z"].to_numpy(float))


def _fitted(places: np.ndarray, heights: np.ndarray) -> Surface | None:
    known = np.isfinite(places) & np.isfinite(heights)
    return Surface.fit(places[known], heights[known]) if known.sum() >= _FEWEST_BALLS else None


def slopes_of(putts: Columns) -> Columns:
    """Each putt's `uphill` and `side_slope`, from the heights `z`.

    A putt with no position has its hole's means. On a hole with too few heights both are NaN.
    """
    pins, places = pins_of(putts), places_of(putts)
    heights = np.where(putts["hole"] > 0, putts["z"], np.nan)
    slopes = np.full((len(SLOPES), len(pins)), np.nan)
    for rows in rows_by_group(group_codes(*(putts[key] for key in surface_keys(putts)))):
        placed = rows[np.isfinite(places[rows])]
        if surface := _fitted(places[placed], heights[placed]):
            found = np.array([*surface.slopes(places[placed], pins[placed]).values()])
            slopes[:, rows] = found.mean(axis=1, keepdims=True)
            slopes[:, placed] = found
    return dict(zip(SLOPES, slopes, strict=True))
