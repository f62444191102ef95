"""Running a model's steps: by our own chains where one kernel moves all, else by `pm.sample`."""

import math
import multiprocessing
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
import pymc as pm
import xarray as xr
from pymc.step_methods import BlockedStep
from threadpoolctl import ThreadpoolController

from ..progress import progress_bar
from .assignment import TARGET_ACCEPT, described
from .chains import KernelChains
from .interrupts import held, never_swallowed
from .options import Run, RunTooLarge
from .step import KernelStep
from .trace import PointTrace, can_keep_points, constrained, value_shapes

_PROGRESS_EVERY = 50
MAX_NUMBERS = 600_000_000


class Sampler:
    """Runs `steps` on `model`, or NUTS if there are none."""

    def __init__(self, model: pm.Model, steps: list[BlockedStep] | None, seed: int) -> None:
        self._model, self._steps, self._seed = model, steps or [], seed
        lone = self._steps[0] if len(self._steps) == 1 else None
        self._chains = None
        if isinstance(lone, KernelStep) and lone.alone and can_keep_points(model):
            self._chains = KernelChains(model, lone, seed)

    @property
    def continues(self) -> bool:
        """Whether a longer run takes up where the last one ended, or starts afresh."""
        return self._chains is not None

    def run(self, run: Run) -> xr.DataTree:
        with never_swallowed(), one_blas_thread():
            if self._chains:
                _check_size(self._model, run.chains * run.draws)
                idata = self._chains.extend_to(run)
            else:
                idata = _by_pymc(self._model, self._steps, run, self._seed)
        idata.attrs["assignment"] = described(self._model, self._steps)
        return idata


def _by_pymc(model: pm.Model, steps: list[BlockedStep], run: Run, seed: int) -> xr.DataTree:
    """One call of `pm.sample`, with as little overhead as it allows."""
    thin, trace = run.thin, PointTrace.of(model) if steps and can_keep_points(model) else None
    how = {"step": steps, "trace": trace} if steps else {"nuts": {"target_accept": TARGET_ACCEPT}}
    for step in steps:
        if isinstance(step, KernelStep) and run.cores > 1:
            step.warm_up()
    draws, tune = run.draws * thin, run.tune * thin
    _check_size(model, run.chains * (draws + tune))
    with _between_draws(run, draws + tune) as callback:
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
            nuts_sampler="pymc",
            **how,
        )
    if (idata.posterior.sizes["chain"], idata.posterior.sizes["draw"]) != (run.chains, draws):
        raise KeyboardInterrupt
    if thin > 1:
        for group in ("posterior", "sample_stats"):
            kept = idata[group].to_dataset().thin(draw=thin).copy(deep=True)
            idata[group] = kept.assign_coords(draw=np.arange(run.draws))
    if trace is not None:
        idata["posterior"] = constrained(model, idata.posterior.to_dataset())
    return idata


def _check_size(model: pm.Model, iterations: int) -> None:
    numbers = iterations * sum(map(math.prod, value_shapes(model).values()))
    if numbers > MAX_NUMBERS:
        raise RunTooLarge(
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
