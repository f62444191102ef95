"""Running a PyMC model's steps, and laying their draws out as `pm.sample` would."""

import math
from functools import partial

import numpy as np
import pymc as pm
import xarray as xr
from pymc.backends.arviz import find_constants, find_observations
from pymc.step_methods import BlockedStep
from pymc.util import is_transformed_name

from ..drawing import Chains
from ..options import Run
from ..threads import one_blas_thread
from ..workers import InTurn, Processes
from .assignment import described
from .stepping import Keeper, is_population, stepping_chains
from .trace import as_dataset, can_keep_points, constrained, storage_types, value_shapes


class Sampler:
    """Runs `steps` on `model`, or NUTS if there are none. Each run continues the one before."""

    def __init__(self, model: pm.Model, steps: list[BlockedStep] | None, seed: int) -> None:
        self._model, self._steps = model, steps or []
        numbers = sum(map(math.prod, value_shapes(model).values()))
        self._keeps_points = bool(steps) and can_keep_points(model)
        keep = _points(model) if self._keeps_points else _variables(model)
        begin = partial(stepping_chains, model, self._steps, keep, seed)
        workers = InTurn if is_population(self._steps) else Processes
        self._chains = Chains(begin, numbers, workers)

    def run(self, run: Run) -> xr.DataTree:
        idata = self._as_tree(*self._chains.extend_to(run))
        idata.attrs["assignment"] = described(self._model, self._steps)
        return idata

    def close(self) -> None:
        self._chains.close()

    def _as_tree(self, values: dict, stats: dict, attrs: dict) -> xr.DataTree:
        model, posterior = self._model, as_dataset(self._model, values, sampled=True)
        with one_blas_thread():
            posterior = constrained(model, posterior) if self._keeps_points else posterior
        groups = {
            "posterior": posterior.assign_attrs(attrs),
            "sample_stats": as_dataset(model, stats, sampled=True).assign_attrs(attrs),
            "observed_data": as_dataset(model, find_observations(model), sampled=False),
            "constant_data": as_dataset(model, find_constants(model), sampled=False),
        }
        return xr.DataTree.from_dict({name: each for name, each in groups.items() if each})


def _points(model: pm.Model) -> Keeper:
    """Keeps points as they come, which compiles nothing. They are converted all at once."""
    types = storage_types(model)
    keys = {rv.name: model.rvs_to_values[rv].name for rv in model.free_RVs}
    return lambda point: {name: np.array(point[key], types[name]) for name, key in keys.items()}


def _variables(model: pm.Model) -> Keeper:
    """Keeps the free variables on their own scales, and the deterministics."""
    outputs = [each for each in model.unobserved_value_vars if not is_transformed_name(each.name)]
    names = [each.name for each in outputs]
    evaluate = model.compile_fn(outputs, inputs=model.value_vars, on_unused_input="ignore")
    return lambda point: dict(zip(names, evaluate(point), strict=True))
