"""The direction from which each green was approached. Places are x + iy, in feet."""

import numpy as np
import pandas as pd

# A shorter shot is a recovery from beside the green, which can come from anywhere.
_SHORTEST_APPROACH = 150.0
_FEWEST_TEE_SHOTS = 6
_WORST_TEE_FIT = 0.15


def approach_angles(
    green: np.ndarray, starts: np.ndarray, ends: np.ndarray, lengths: np.ndarray, count: int
) -> np.ndarray:
    """For each of `count` greens, where its approaches came from: degrees anticlockwise from the
    x axis, or NaN. The arrays are of strokes that ended on a green; a tee shot's start is NaN."""
    angles, back = np.full(count, np.nan), starts - ends
    for code, rows in pd.Series(green).groupby(green).indices.items():
        long = back[rows][np.abs(back[rows]) >= _SHORTEST_APPROACH]
        tee = rows[np.isnan(starts[rows]) & (lengths[rows] >= _SHORTEST_APPROACH)]
        tee = tee[np.isfinite(ends[tee])]
        if len(tee) >= max(len(long), _FEWEST_TEE_SHOTS):
            angles[code] = np.angle(_towards_tee(ends[tee], lengths[tee]), deg=True)
        elif len(long):
            angles[code] = np.angle(np.sum(long / np.abs(long)), deg=True)
    return angles % 360


def _towards_tee(ends: np.ndarray, lengths: np.ndarray) -> complex:
    """The tee is not recorded, but a shot's length falls by a foot for each foot nearer to it."""
    spots = ends - ends.mean()
    gradient = complex(*np.linalg.lstsq(np.c_[spots.real, spots.imag], lengths - lengths.mean())[0])
    return -gradient if abs(abs(gradient) - 1) < _WORST_TEE_FIT else complex(np.nan)
