"""Opening a saved fit. A file holds only data: it never makes us import or run anything."""

import json
from os import PathLike
from pathlib import Path

import numpy as np

from sportsbayes.data_io import DataError

from . import netcdf
from .fit import Fit
from .spec import Spec


def load(path: str | PathLike[str]) -> Fit:
    """The fit that `Fit.save` wrote. Raises `DataError` for any other file."""
    if not Path(path).is_file():
        raise DataError(f"{path}: there is no such file. Give the path of a saved fit.")
    try:
        saved = netcdf.read(path)
        name = json.loads(saved.spec)["model"]
    except DataError:
        raise
    except (OSError, ValueError, KeyError, RuntimeError) as error:
        raise DataError(
            f"{path} is not a whole sportsbayes fit: it is cut short, damaged or another kind "
            "of file. Copy it again, or refit."
        ) from error
    try:
        spec = Spec.from_json(saved.spec)
    except DataError as error:
        raise DataError(f"{path}: {error}") from None
    except ValueError as error:
        raise DataError(
            f"{path} holds options that {name} does not take. Upgrade sportsbayes, or define the "
            "class as it was."
        ) from error
    fit = spec.fit_class()(spec, saved.data, saved.idata)
    if "fingerprint" in fit.idata.attrs and not _is_as_fitted(fit):
        raise DataError(
            f"{path} is a fit of {name} as it was then defined, and {name} now declares another "
            "model. Define the class as it was, or refit."
        )
    return fit


def _is_as_fitted(fit: Fit) -> bool:
    from .graph.densities import fingerprint

    then = json.loads(fit.idata.attrs["fingerprint"])
    if not all(fit.has(rv.name) for rv in fit.model.free_RVs):
        return False
    try:
        now = fingerprint(fit.model, fit.draws)
    except (TypeError, ValueError, IndexError):  # The draws no longer have the variables' shapes.
        return False
    return len(now) == len(then) and np.allclose(now, then, rtol=1e-6, atol=1e-6, equal_nan=True)
