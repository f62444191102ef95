"""Keeping points as they come and converting them all at the end, which compiles nothing."""

import math
from typing import Any

import numpy as np
import pymc as pm
import xarray as xr
from pymc.backends.arviz import coords_and_dims_for_inferencedata, dict_to_dataset

from ...graph.evaluation import over_draws, starting_point
from ..drawing import storage_type


def value_shapes(model: pm.Model) -> dict[str, tuple[int, ...]]:
    """Each free variable's shape on its sampler's scale. Evaluating is the slow way to learn it."""
    if all(_is_plain(model, rv) for rv in model.free_RVs):
        return {rv.name: _named_shape(model, rv.name) for rv in model.free_RVs}
    start = starting_point(model)
    return {rv.name: start[model.rvs_to_values[rv].name].shape for rv in model.free_RVs}


def can_keep_points(model: pm.Model) -> bool:
    """Whether every variable has named dims, and the same shape when transformed."""
    return all(_is_plain(model, each) for each in model.free_RVs + model.deterministics)


def storage_types(model: pm.Model) -> dict[str, np.dtype]:
    """The type in which each free variable's draws are kept."""
    shapes = value_shapes(model)
    floats = {name: storage_type(math.prod(shape)) for name, shape in shapes.items()}
    return {
        rv.name: np.dtype(floats[rv.name] if rv.dtype == "float64" else rv.dtype)
        for rv in model.free_RVs
    }


def as_dataset(model: pm.Model, arrays: dict[str, Any], sampled: bool) -> xr.Dataset:
    """Arrays under the model's labels, as `pm.sample` gives them. `sampled` ones have draws."""
    coords, dims = coords_and_dims_for_inferencedata(model)
    sample_dims = ["chain", "draw"] if sampled else []
    return dict_to_dataset(
        arrays,
        inference_library=pm,
        coords=coords,
        dims=dims,
        sample_dims=sample_dims,
        check_conventions=False,
    )


def constrained(model: pm.Model, points: xr.Dataset) -> xr.Dataset:
    """Undo the model's transforms and add its deterministics, for all draws at once."""
    derived = [rv for rv in model.free_RVs if model.rvs_to_transforms[rv]] + model.deterministics
    if not derived:
        return points
    size = points.sizes["chain"], points.sizes["draw"]
    stacked = {model.rvs_to_values[rv]: points[rv.name].values for rv in model.free_RVs}
    draws = {
        value: each.reshape(math.prod(size), *each.shape[2:]) for value, each in stacked.items()
    }
    outputs = model.replace_rvs_by_values(derived)
    variables = {
        rv.name: (("chain", "draw", *_dims(model, rv.name)), value.reshape(size + value.shape[1:]))
        for rv, value in zip(derived, over_draws(outputs, draws), strict=True)
    }
    new_dims = {dim for rv in derived for dim in _dims(model, rv.name)} - set(points.coords)
    return points.assign(variables).assign_coords({d: list(model.coords[d]) for d in new_dims})


def _is_plain(model: pm.Model, variable: Any) -> bool:
    dims, transform = _dims(model, variable.name), model.rvs_to_transforms.get(variable)
    elementwise = transform is None or transform.name in ("log", "logodds", "interval")
    labelled = all(model.coords.get(dim) is not None for dim in dims)
    return elementwise and labelled and len(dims) == variable.ndim


def _named_shape(model: pm.Model, name: str) -> tuple[int, ...]:
    return tuple(len(model.coords[dim]) for dim in _dims(model, name))


def _dims(model: pm.Model, name: str) -> tuple[str, ...]:
    return tuple(model.named_vars_to_dims.get(name, ()))
