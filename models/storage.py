"""A fit as one netCDF file: ArviZ's groups, the data as one more, and the spec as JSON."""

from __future__ import annotations

import json
import sys
from contextlib import AbstractContextManager, nullcontext
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd
import xarray as xr

from sportsbayes.data_io import DataError, atomic_write

from .spec import Spec

if TYPE_CHECKING:
    from .fit import Fit

FORMAT_VERSION = 1
_DATA_GROUP = "sportsbayes_data"


def save(fit: Fit, path: str | PathLike[str]) -> None:
    """Write `fit` to `path`, replacing what is there only once the new file is whole."""
    tree = fit.idata.copy()
    tree.attrs = fit.idata.attrs | {
        "format_version": FORMAT_VERSION,
        "sportsbayes_version": version("sportsbayes"),
        "spec": fit.spec.to_json(),
    }
    tree[_DATA_GROUP] = _table_to_dataset(fit.data)
    with _without_dask(), atomic_write(path) as temporary:
        # By way of memory, because HDF5 crashes the process if the disk fills while it writes.
        temporary.write_bytes(tree.to_netcdf(engine="h5netcdf"))


def load(path: str | PathLike[str]) -> Fit:
    """The fit that `Fit.save` wrote. Raises `DataError` for any other file."""
    if not Path(path).is_file():
        raise DataError(f"{path}: there is no such file. Give the path of a saved fit.")
    try:
        tree = xr.load_datatree(path, engine="h5netcdf")
        _check_format(tree, path)
        spec = Spec.from_json(tree.attrs.pop("spec"))
        data = _dataset_to_table(tree[_DATA_GROUP].to_dataset())
    except DataError:
        raise
    except (OSError, ValueError, KeyError, RuntimeError) as error:
        raise DataError(
            f"{path} is not a whole sportsbayes fit: it is cut short, damaged or another kind "
            "of file. Copy it again, or refit."
        ) from error
    del tree[_DATA_GROUP]
    return spec._fit_class()(spec, data, tree)


def _without_dask() -> AbstractContextManager[object]:
    """While a Dask client is open, xarray would ask the cluster to lock a file held in memory."""
    dask = sys.modules.get("dask")
    return dask.config.set(scheduler="synchronous") if dask else nullcontext()


def _check_format(tree: xr.DataTree, path: str | PathLike[str]) -> None:
    found = tree.attrs.get("format_version")
    if found is None:
        raise DataError(f"{path} is a netCDF file, but not one that a fit's save method wrote.")
    if found != FORMAT_VERSION:
        raise DataError(
            f"{path} is in format version {found}, and this release reads version "
            f"{FORMAT_VERSION}. Upgrade sportsbayes to open it."
        )


def _table_to_dataset(table: pd.DataFrame) -> xr.Dataset:
    columns = {name: ("row", column.to_numpy()) for name, column in table.items()}
    dtypes = {name: str(dtype) for name, dtype in table.dtypes.items()}
    return xr.Dataset(columns, attrs={"dtypes": json.dumps(dtypes)})


def _dataset_to_table(dataset: xr.Dataset) -> pd.DataFrame:
    dtypes = json.loads(dataset.attrs["dtypes"])
    return pd.DataFrame({name: dataset[name].values for name in dtypes}).astype(dtypes)
