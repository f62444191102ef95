"""Which of a green's betas a putt's direction draws on."""

import numpy as np

from .options import DEFAULT_SLICES, PuttingOptions
from .terms import Loading


def slice_edges(spec: PuttingOptions, hole: int) -> np.ndarray:
    """Where each of the hole's slices begins, in radians. The last runs round to the first."""
    slices = spec.slices.get(hole, DEFAULT_SLICES) if isinstance(spec.slices, dict) else spec.slices
    degrees = 360 * np.arange(slices) / slices if isinstance(slices, int) else np.array(slices)
    return np.radians(np.unique(degrees % 360))


def layers(spec: PuttingOptions, slices: int) -> np.ndarray:
    """The layer of each of a green's slices: neighbours differ where betas are interpolated."""
    if not spec.continuous_angle:
        return np.zeros(slices, dtype=np.int64)
    layer = np.arange(slices) % 2
    layer[-1] += 2 * (slices % 2)
    return layer


def directions(spec: PuttingOptions, holes: np.ndarray, xy: np.ndarray) -> Loading:
    """The slices of the putts that start at `xy` on the holes numbered `holes`."""
    shape = (3 if spec.continuous_angle else 1, len(xy))
    found = Loading(np.zeros(shape, dtype=np.int64), np.zeros(shape))
    angles = np.arctan2(xy[:, 1], xy[:, 0]) % (2 * np.pi)
    for hole in np.unique(holes):
        putts = np.flatnonzero(holes == hole)
        edges = slice_edges(spec, int(hole))
        layer = layers(spec, len(edges))
        shares = _interpolated if spec.continuous_angle and len(edges) > 1 else _stepped
        for slices, weight in shares(edges, angles[putts]):
            found.member[layer[slices], putts] = slices
            found.weight[layer[slices], putts] = weight
    return found


def _stepped(edges: np.ndarray, angles: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    # The nudge keeps a putt typed as exactly on an edge in the slice that begins there.
    nudged = (angles + 1e-9) % (2 * np.pi)
    return [((np.searchsorted(edges, nudged) - 1) % len(edges), np.ones(len(angles)))]


def _interpolated(edges: np.ndarray, angles: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """Blend the betas of the two nearest slice centres, keeping the prior's variance."""
    ring = np.append(edges, edges[0] + 2 * np.pi)
    centres = (ring[:-1] + ring[1:]) / 2
    turned = (angles - centres[0]) % (2 * np.pi)
    place = np.interp(turned, np.append(centres - centres[0], 2 * np.pi), np.arange(len(ring)))
    before, fraction = place.astype(np.int64), place % 1
    return [
        (before % len(edges), np.cos(fraction * np.pi / 2)),
        ((before + 1) % len(edges), np.sin(fraction * np.pi / 2)),
    ]
