"""One call of `pm.sample`, with as little overhead as PyMC allows and no swallowed Ctrl-C."""

import math
import multiprocessing
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
import xarray as xr
from pymc.backends.ndarray import NDArray
from pymc.step_methods import BlockedStep
from pytensor.compile import Mode
from pytensor.graph.replace import vectorize_graph
from threadpoolctl import ThreadpoolController

from sportsbayes.data_io.errors import InputError

from ..progress import progress_bar
from ..spec import Run
from .interrupts import held, never_swallowed

# For graphs that are evaluated a few times, where compiling costs more than it saves.
INTERPRETED = Mode(linker="py", optimizer=None)  # type: ignore[arg-type]

# Variables with this many elements are most of a trace, so they are kept in single precision.
_LARGE_VARIABLE = 500
_PROGRESS_EVERY = 50
MAX_NUMBERS = 600_000_000


def sample(model: pm.Model, steps: list[BlockedStep] | None, run: Run, seed: int) -> xr.DataTree:
    """Run `steps` on `model`, or NUTS if there are none."""
    fused = steps is not None and len(steps) == 1 and hasattr(steps[0], "thin")
    if steps is None:
        how = {"nuts_sampler": "pymc", "target_accept": 0.9}
    else:
        how = {"step": steps, "trace": _PointTrace.of(model)}
        if fused:
            steps[0].thin = run.thin
            if run.cores > 1:
                steps[0].warm_up()
    thin = 1 if fused else run.thin
    draws, tune = run.draws * thin, run.tune * thin
    _check_size(model, run.chains * (draws + tune))
    with never_swallowed(), one_blas_thread(), _between_draws(run, draws + tune) as callback:
        idata = pm.sample(
            draws,
            tune=tune,
            chains=run.chains,
            cores=run.cores,
            random_seed=seed,
            model=model,
            callback=callback,
            quiet=True,
            compute_convergence_checks=False,
            blas_cores=None,
            mp_ctx=_start_method(),
            **how,
        )
    if (idata.posterior.sizes["chain"], idata.posterior.sizes["draw"]) != (run.chains, draws):
        raise KeyboardInterrupt
    if thin > 1:
        for group in ("posterior", "sample_stats"):
            kept = idata[group].to_dataset().thin(draw=thin).copy(deep=True)
            idata[group] = kept.assign_coords(draw=np.arange(run.draws))
    if steps is not None:
        idata["posterior"] = _constrained(model, idata.posterior.to_dataset())
    return idata


def _check_size(model: pm.Model, iterations: int) -> None:
    numbers = iterations * sum(math.prod(variable_shape(model, rv.name)) for rv in model.free_RVs)
    if numbers > MAX_NUMBERS:
        raise InputError(
            f"That run would keep {numbers:,} numbers, and the limit is {MAX_NUMBERS:,}. "
            "Ask for fewer draws or chains, or fit less data at a time."
        )


def _start_method() -> str | None:
    """The start method that the program chose, else fork wherever that is safe."""
    chosen = multiprocessing.get_start_method(allow_none=True)
    return chosen or ("fork" if sys.platform == "linux" else None)


def one_blas_thread() -> Any:
    """A context in which BLAS stays on one thread: faster at our sizes, and reproducible."""
    return _thread_pools().limit(limits=1, user_api="blas")


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


class _PointTrace(NDArray):
    """Records points as they come, where PyMC's trace would compile a function to call on each."""

    @classmethod
    def of(cls, model: pm.Model) -> "_PointTrace":
        shapes = {rv.name: variable_shape(model, rv.name) for rv in model.free_RVs}
        dtypes = {
            name: np.float32 if math.prod(shape) >= _LARGE_VARIABLE else np.float64
            for name, shape in shapes.items()
        }
        return cls(
            model=model,
            vars=model.free_RVs,
            fn=lambda *values: values,
            var_shapes=shapes,
            var_dtypes=dtypes,
        )

    def setup(self, *args: Any) -> None:
        self.samples: dict[str, np.ndarray] = {}  # Each chain gets a shallow copy of this trace.
        super().setup(*args)


def _constrained(model: pm.Model, points: xr.Dataset) -> xr.Dataset:
    """Undo the model's transforms and add its deterministics, for all draws at once."""
    derived = [rv for rv in model.free_RVs if model.rvs_to_transforms[rv]] + model.deterministics
    if not derived:
        return points
    batches = {
        model.rvs_to_values[rv]: pt.tensor(
            dtype=points[rv.name].dtype, shape=(None, *points[rv.name].shape[2:])
        )
        for rv in model.free_RVs
    }
    outputs = vectorize_graph(model.replace_rvs_by_values(derived), batches)
    evaluate = pytensor.function(
        list(batches.values()), outputs, mode=INTERPRETED, on_unused_input="ignore"
    )
    size = points.sizes["chain"], points.sizes["draw"]
    stacked = (points[rv.name].values for rv in model.free_RVs)
    values = evaluate(*(draws.reshape(math.prod(size), *draws.shape[2:]) for draws in stacked))
    variables = {
        rv.name: (("chain", "draw", *_dims(model, rv.name)), value.reshape(size + value.shape[1:]))
        for rv, value in zip(derived, values, strict=True)
    }
    new_dims = {dim for rv in derived for dim in _dims(model, rv.name)} - set(points.coords)
    return points.assign(variables).assign_coords({d: list(model.coords[d]) for d in new_dims})


def variable_shape(model: pm.Model, name: str) -> tuple[int, ...]:
    """A variable's shape, from its named dims and so without evaluating anything."""
    return tuple(len(model.coords[dim]) for dim in _dims(model, name))


def _dims(model: pm.Model, name: str) -> tuple[str, ...]:
    return tuple(model.named_vars_to_dims.get(name, ()))


@contextmanager
def _between_draws(run: Run, iterations: int) -> Iterator[Callable[..., None]]:
    """PyMC's callback, which shows progress and is where Ctrl-C takes effect."""
    total = run.chains * iterations
    with progress_bar("Sampling", total, run.progress) as advance, held() as release:

        def callback(trace: Any, draw: Any) -> None:
            release()
            if draw.draw_idx % _PROGRESS_EVERY == 0:
                advance(_PROGRESS_EVERY)

        yield callback
