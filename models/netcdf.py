"""A fit as one netCDF file: ArviZ's groups, the data as one more, and the spec as JSON."""

import io
import json
from importlib.metadata import version
from os import PathLike
from typing import Any, NamedTuple

import h5netcdf
import numpy as np
import pandas as pd
import xarray as xr
from xarray.backends import H5NetCDFStore

from sportsbayes.data_io import DataError, atomic_write

from .sampling import interrupts

FORMAT_VERSION = 3
_DATA_GROUP = "sportsbayes_data"
# The data as the bytes of one Parquet table, since netCDF would refuse or alter some columns.
_PACKED = "packed_columns"


class Saved(NamedTuple):
    spec: str
    data: pd.DataFrame
    idata: xr.DataTree


def write(saved: Saved, path: str | PathLike[str]) -> None:
    """Write to `path`, replacing what is there only once the new file is whole."""
    tree = saved.idata.copy()
    tree.attrs = saved.idata.attrs | {
        "format_version": FORMAT_VERSION,
        "sportsbayes_version": version("sportsbayes"),
        "spec": saved.spec,
    }
    tree[_DATA_GROUP] = _table_to_dataset(saved.data)
    # HDF5 crashes the process if a write fails or is interrupted, so it must never see one.
    with atomic_write(path) as temporary, temporary.open("w+b", 0) as disk, interrupts.held():
        file = _Spilling(disk)
        # `to_netcdf` would import Dask, and ask any open cluster for a lock.
        with h5netcdf.File(file, "w") as root:
            for node in tree.subtree:
                group = root if node.is_root else root.create_group(node.path)
                node.to_dataset(inherit=False).dump_to_store(H5NetCDFStore(group))
        if file.failure:
            raise file.failure


class _Spilling:
    """A file that carries on in memory if the disk fills, and keeps the `failure` for later."""

    def __init__(self, file: Any) -> None:
        self._file = file
        self.failure: OSError | None = None

    def write(self, data: Any) -> None:
        left = memoryview(data).cast("B")
        while left:
            left = left[self._surely("write", left) :]

    def truncate(self, size: int) -> None:
        self._surely("truncate", size)

    def _surely(self, method: str, argument: Any) -> int:
        try:
            return getattr(self._file, method)(argument)
        except OSError as error:
            place, self.failure = self._file.tell(), error
        self._file.seek(0)
        self._file = io.BytesIO(self._file.read())
        self._file.seek(place)
        return getattr(self._file, method)(argument)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._file, name)


def read(path: str | PathLike[str]) -> Saved:
    """What `write` wrote, in this format or an earlier one."""
    tree = xr.load_datatree(path, engine="h5netcdf")
    found = tree.attrs.get("format_version")
    if found is None:
        raise DataError(f"{path} is a netCDF file, but not one that a fit's save method wrote.")
    if found not in range(1, FORMAT_VERSION + 1):
        raise DataError(
            f"{path} is in format version {found}, and this release reads up to version "
            f"{FORMAT_VERSION}. Upgrade sportsbayes to open it."
        )
    data = _dataset_to_table(tree[_DATA_GROUP].to_dataset())
    del tree[_DATA_GROUP]
    return Saved(tree.attrs.pop("spec"), data, tree)


def _table_to_dataset(table: pd.DataFrame) -> xr.Dataset:
    table = table.rename(columns=str)
    dtypes = {name: str(dtype) for name, dtype in table.dtypes.items()}
    table = table.astype({name: "str" for name in table if _is_mixed(table[name])})
    table.attrs = {}
    packed = np.frombuffer(table.to_parquet(index=False), np.uint8)
    return xr.Dataset({_PACKED: ("byte", packed)}, attrs={"dtypes": json.dumps(dtypes)})


def _is_mixed(column: pd.Series) -> bool:
    return pd.api.types.infer_dtype(column).startswith("mixed")


def _dataset_to_table(dataset: xr.Dataset) -> pd.DataFrame:
    """Formats 1 and 2 have all or some of the columns as variables."""
    dtypes, packed = json.loads(dataset.attrs["dtypes"]), pd.DataFrame()
    if _PACKED in dataset:
        packed = pd.read_parquet(io.BytesIO(dataset[_PACKED].values.tobytes()))
    return pd.DataFrame(
        {
            name: packed[name] if name in packed else pd.Series(dataset[name].values).astype(dtype)
            for name, dtype in dtypes.items()
        }
    )
