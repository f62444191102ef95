"""The direction from which each green was approached. Places are x + iy, in feet."""

import numpy as np

# A shorter shot is a recovery from beside the green, which can come from anywhere.
_SHORTEST_APPROACH = 150.0
_FEWEST_TEE_SHOTS = 6
_WORST_TEE_FIT = 0.15


def approach_angles(
    green: np.ndarray, starts: np.ndarray, ends: np.ndarray, lengths: np.ndarray, count: int
) -> np.ndarray:
    """For each of `count` greens, where its approaches came from: degrees anticlockwise from the
    x axis, or NaN. The arrays are of strokes that ended on a green; a tee shot's start is NaN."""
    back = starts - ends
    long = np.abs(back) >= _SHORTEST_APPROACH
    tee = np.isnan(starts) & (lengths >= _SHORTEST_APPROACH) & np.isfinite(ends)
    longs, tees = (np.bincount(green[shots], minlength=count) for shots in (long, tee))
    with np.errstate(all="ignore"):
        from_fairway = _sums(green[long], back[long] / np.abs(back[long]), count)
        from_tee = _towards_tee(green[tee], ends[tee], lengths[tee], count)
    choices = [tees >= np.maximum(longs, _FEWEST_TEE_SHOTS), longs > 0]
    return np.angle(np.select(choices, [from_tee, from_fairway], np.nan), deg=True) % 360


def _towards_tee(
    green: np.ndarray, ends: np.ndarray, lengths: np.ndarray, count: int
) -> np.ndarray:
    """The tee is not recorded, but a shot's length falls by a foot for each foot nearer to it.

    The least-squares gradient g of length solves 2 sum(l z) = g sum(|z|^2) + conj(g) sum(z^2).
    """
    spots = ends - (_sums(green, ends, count) / np.bincount(green, minlength=count))[green]
    lz, norms, squares = (
        _sums(green, spots * factor, count) for factor in (lengths, spots.conj(), spots)
    )
    gradient = 2 * (lz * norms - lz.conj() * squares) / (norms**2 - np.abs(squares) ** 2)
    return np.where(np.abs(np.abs(gradient) - 1) < _WORST_TEE_FIT, -gradient, np.nan)


def _sums(green: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    return np.bincount(green, values.real, count) + 1j * np.bincount(green, values.imag, count)
