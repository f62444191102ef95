"""The draws of many pools as two variables, since each variable makes xarray and netCDF slower.

The first few pools keep theirs. A packed entry is labelled `name` or `name[position]`.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import xarray as xr

MOST_UNPACKED = 4
SETTINGS, WALKS = "more_settings", "more_walks"
_DIMS = {SETTINGS: "more_setting", WALKS: "more_walk"}


def packed(draws: Mapping[str, np.ndarray]) -> xr.Dataset:
    """From each variable's (chain, draw) or (chain, draw, owner)."""
    settings = {name: values for name, values in draws.items() if values.ndim == 2}
    walks = {name: values for name, values in draws.items() if values.ndim == 3}
    entries = [f"{name}[{i}]" for name, values in walks.items() for i in range(values.shape[-1])]
    arrays = {}
    for kind, own, labels in ((SETTINGS, settings, list(settings)), (WALKS, walks, entries)):
        if own:
            dims = "chain", "draw", _DIMS[kind]
            arrays[kind] = xr.DataArray(np.dstack(list(own.values())), {dims[2]: labels}, dims)
    return xr.Dataset(arrays)


def places(posterior: xr.Dataset) -> dict[str, tuple[str, int | slice]]:
    """For each packed variable, which one holds it, and where along its last axis."""
    found: dict[str, tuple[str, int | slice]] = {}
    if SETTINGS in posterior:
        labels = posterior[_DIMS[SETTINGS]].values.tolist()
        found |= {name: (SETTINGS, place) for place, name in enumerate(labels)}
    if WALKS in posterior:
        names = pd.Series(posterior[_DIMS[WALKS]].values).str.partition("[")[0]
        for name, rows in names.groupby(names).indices.items():
            found[str(name)] = WALKS, slice(rows[0], rows[-1] + 1)
    return found
