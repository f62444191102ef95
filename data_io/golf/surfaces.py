"""The shape of each green from the heights of its balls, and the slopes that a putt meets.

Places are complex numbers, x + iy, in feet.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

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
        origin = complex(np.median(places.real), np.median(places.imag))
        cells = np.unique(np.round((places - origin) / _SPACING))
        centres = _SPACING * np.unique(cells[:, None] + _NEIGHBOURS)
        basis, level = _basis(places - origin, centres), np.median(heights)
        prior = np.diag(np.r_[1e3, _TILT_SD, _TILT_SD, np.full(len(centres), _WEIGHT_SD)] ** -2)
        # The first weights come from a plane, which no wild height can bend towards itself.
        misses = _plane_misses(basis[:, :3], heights - level)
        for scale in _LOSS_SCALES:
            weighted = basis.T * (_cauchy_weights(misses, scale) / _NOISE**2)
            weights = np.linalg.solve(weighted @ basis + prior, weighted @ (heights - level))
            misses = heights - level - basis @ weights
        weights[0] += level
        return cls(origin, centres, weights)

    def height(self, places: np.ndarray) -> np.ndarray:
        return _basis(places - self.origin, self.centres) @ self.weights

    def gradient(self, places: np.ndarray) -> np.ndarray:
        """The rise for a foot in x, plus i times that in y."""
        local = places - self.origin
        moments = self.weights[3:] * [
            self.centres.real,
            self.centres.imag,
            np.ones(len(self.centres)),
        ]
        x, y, height = np.moveaxis(_bumps(local, self.centres) @ moments.T, -1, 0)
        curved = (x + 1j * y - height * local) / _WIDTH**2
        return complex(*self.weights[1:3]) + curved

    def slopes(self, balls: np.ndarray, pins: np.ndarray | complex) -> dict[str, np.ndarray]:
        """In percent, averaged along the straight line from each ball to its pin: the rise
        towards the pin, and the size of the tilt across the line."""
        line = pins - balls
        tilt = self.gradient(balls + _ALONG_THE_LINE[:, None] * line).mean(axis=0)
        turned = 100 * tilt * np.exp(-1j * np.angle(line))
        return dict(zip(SLOPES, (turned.real, np.abs(turned.imag)), strict=True))


def _bumps(places: np.ndarray, centres: np.ndarray) -> np.ndarray:
    # Minus half the squared distances, as one matrix product.
    at, of = places / _WIDTH, centres / _WIDTH
    left = np.stack([at.real, at.imag, np.abs(at) ** 2, np.ones(at.shape)], axis=-1)
    right = np.array([of.real, of.imag, np.full(len(of), -0.5), np.abs(of) ** 2 / -2])
    return np.exp(left @ right)


def _basis(places: np.ndarray, centres: np.ndarray) -> np.ndarray:
    plane = np.stack([np.ones(places.shape), places.real, places.imag], axis=-1)
    return np.concatenate([plane, _bumps(places, centres)], axis=-1)


def _cauchy_weights(misses: np.ndarray, scale: float) -> np.ndarray:
    return 1 / (1 + (misses / scale) ** 2)


def _plane_misses(basis: np.ndarray, heights: np.ndarray) -> np.ndarray:
    misses = heights
    for scale in (2.0, 0.5):
        weighted = basis.T * _cauchy_weights(misses, scale)
        ridge = 1e-6 * np.eye(len(weighted))  # for balls that lie on one line
        misses = heights - basis @ np.linalg.solve(weighted @ basis + ridge, weighted @ heights)
    return misses


def pins_of(putts: pd.DataFrame) -> np.ndarray:
    """Each putt's pin on the course, or 0 where the table does not place pins."""
    if "pin_x" not in putts or "pin_y" not in putts:
        return np.zeros(len(putts), complex)
    return putts["pin_x"].to_numpy(float) + 1j * putts["pin_y"].to_numpy(float)


def places_of(putts: pd.DataFrame) -> np.ndarray:
    """Each putt's ball on the course."""
    return pins_of(putts) + putts["x"].to_numpy(float) + 1j * putts["y"].to_numpy(float)


def surface_keys(putts: pd.DataFrame) -> list[str]:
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


def with_slopes(putts: pd.DataFrame) -> pd.DataFrame:
    """The putts with `uphill` and `side_slope`, from their heights `z`.

    A putt with no position has its hole's means. On a hole with too few heights both are NaN.
    """
    pins, places, heights = pins_of(putts), places_of(putts), putts["z"].to_numpy(float)
    heights = np.where(putts["hole"] > 0, heights, np.nan)
    columns = {name: np.full(len(putts), np.nan) for name in SLOPES}
    for rows in putts.groupby(surface_keys(putts), sort=False).indices.values():
        if surface := _fitted(places[rows], heights[rows]):
            for name, values in surface.slopes(places[rows], pins[rows]).items():
                columns[name][rows] = np.where(np.isnan(values), np.nanmean(values), values)
    return putts.assign(**columns)
