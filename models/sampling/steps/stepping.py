"""Chains of any PyMC steps. They begin as those of `pm.sample` do, but can be continued."""

import io
import pickle
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from types import FunctionType, ModuleType
from typing import Any

import cloudpickle
import numpy as np
import pymc as pm
from numba.core.dispatcher import Dispatcher
from pymc.initial_point import make_initial_point_fn
from pymc.model.core import ValueGradFunction
from pymc.sampling.mcmc import assign_step_methods, instantiate_steppers
from pymc.step_methods import BlockedStep, CompoundStep
from pymc.step_methods.arraystep import PopulationArrayStepShared
from pymc.step_methods.compound import flatten_steps
from pytensor.compile import Function
from pytensor.graph import Variable

from ..options import Run
from ..workers import Batch, stacked
from .assignment import TARGET_ACCEPT
from .step import Point, Stats, Step

# What is kept of a point, by name.
type Keeper = Callable[[Point], dict[str, np.ndarray]]

_BATCH_SECONDS = 0.1
_ARVIZ_NAMES = {
    "model_logp": "lp",
    "mean_tree_accept": "acceptance_rate",
    "depth": "tree_depth",
    "tree_size": "n_steps",
}
_NOT_KEPT = {"tune", "in_warmup", "warning"}
# What holds nothing of a chain's own. A step sets a compiled function's inputs before each call.
_SHARED = (type, ModuleType, pm.Model, Variable, Function, ValueGradFunction, Dispatcher)


def stepping_chains(
    model: pm.Model, steps: Sequence[BlockedStep], keep: Keeper, seed: int, run: Run
) -> list["SteppingChain"]:
    """A chain of `steps`, and of PyMC's choice for any other variable, from each start."""
    rngs = np.random.default_rng(seed).spawn(run.chains)
    points, step = _starts_and_step(model, steps, [int(rng.integers(2**30)) for rng in rngs])
    if run.cores > 1:
        _load_kernels(step, points[0])
    return [
        SteppingChain(_own_copy(step), points, index, keep, rng, run)
        for index, rng in enumerate(rngs)
    ]


def _load_kernels(step: Any, start: Point) -> None:
    """By one sweep of a copy of our steps. Otherwise each process would compile for itself."""
    if ours := [each for each in flatten_steps(step) if isinstance(each, Step)]:
        spare = _own_copy(CompoundStep(ours))
        spare.setup_chain(np.random.default_rng(0), 1, 1)
        spare.step(start)


def is_population(steps: Sequence[BlockedStep]) -> bool:
    """Whether a step looks at the other chains, which must then advance together."""
    flat = flatten_steps(CompoundStep(steps))
    return any(isinstance(step, PopulationArrayStepShared) for step in flat)


def _starts_and_step(
    model: pm.Model, steps: Sequence[BlockedStep], seeds: list[int]
) -> tuple[list[Point], Any]:
    given, chosen = assign_step_methods(model, list(steps))
    nuts: dict[str, Any] = {"target_accept": TARGET_ACCEPT}
    if not given and list(chosen) == [pm.NUTS]:
        points, step = pm.init_nuts(
            chains=len(seeds), model=model, random_seed=seeds, quiet=True, **nuts
        )
        return list(points), step
    points = list(map(make_initial_point_fn(model=model, jitter_rvs=set()), seeds))
    options = {"nuts": nuts} if pm.NUTS in chosen else {}
    step = instantiate_steppers(model, given, chosen, step_kwargs=options, initial_point=points[0])
    return points, CompoundStep(step) if isinstance(step, list) else step


class SteppingChain:
    """Moves `points[index]` with a step of its own."""

    def __init__(
        self,
        step: Any,
        points: list[Point],
        index: int,
        keep: Keeper,
        rng: np.random.Generator,
        run: Run,
    ) -> None:
        self._step, self._points, self._index, self._keep = step, points, index, keep
        self._tuning_left, self._seconds = run.tune, _BATCH_SECONDS
        self._setting: tuple | None = rng, run.tune, run.draws * run.thin

    def _begin(self, rng: np.random.Generator, tune: int, draws: int) -> None:
        """In the process that runs the chain, since what a step sets up may not pickle."""
        step, self._setting = self._step, None
        for each in flatten_steps(step):
            if isinstance(each, PopulationArrayStepShared):
                each.link_population(self._points, self._index)
                self._seconds = 0
        step.setup_chain(rng, tune, draws)
        step.tune = tune > 0
        if hasattr(step, "reset_tuning"):
            step.reset_tuning()

    def batches(self, draws: int, thin: int) -> Iterator[Batch]:
        if self._setting:
            self._begin(*self._setting)
        while self._tuning_left:
            size = len([self._sweep() for _ in self._for_a_while(self._tuning_left)])
            self._tuning_left -= size
            yield Batch(size)
        self._step.stop_tuning()
        while draws:
            values, stats = zip(*(self._draw(thin) for _ in self._for_a_while(draws)), strict=True)
            draws -= len(values)
            yield Batch(len(values), stacked(values), self._statistics(stats))

    def _for_a_while(self, most: int) -> Iterator[None]:
        until = time.perf_counter() + self._seconds
        for _ in range(most):
            yield
            if time.perf_counter() >= until:
                return

    def _sweep(self) -> Sequence[Stats]:
        with np.errstate(over="ignore"):  # A path that overflows is reported as a divergence.
            self._points[self._index], stats = self._step.step(self._points[self._index])
        return stats

    def _draw(self, thin: int) -> tuple[dict[str, np.ndarray], Sequence[Stats]]:
        for _ in range(thin):
            stats = self._sweep()
        return self._keep(self._points[self._index]), stats

    def _statistics(self, draws: Sequence[Sequence[Stats]]) -> dict[str, np.ndarray]:
        """Under ArviZ's names. One that several steps report has a last axis for them."""
        columns = defaultdict(list)
        for at, types in enumerate(self._step.stats_dtypes):
            for name in (name for name in types if name not in _NOT_KEPT):
                column = np.array([stats[at].get(name, 0) for stats in draws], types[name])
                columns[_ARVIZ_NAMES.get(name, name)].append(column)
        return {
            name: np.stack(each, axis=-1) if len(each) > 1 else each[0]
            for name, each in columns.items()
        }


def _own_copy[Copied](step: Copied) -> Copied:
    """A copy that shares only the model, compiled code and classes that say `shared_by_chains`.

    `sampling_state` would miss what a user's step keeps in plain attributes, and `deepcopy` would
    leave closures pointing at the original.
    """
    shared: list[Any] = []

    class Packer(cloudpickle.Pickler):
        def persistent_id(self, part: Any) -> int | None:
            if not _is_shared(part):
                return None
            shared.append(part)
            return len(shared) - 1

    class Unpacker(pickle.Unpickler):
        def persistent_load(self, position: int) -> Any:
            return shared[position]

    Packer(packed := io.BytesIO()).dump(step)
    return Unpacker(io.BytesIO(packed.getvalue())).load()


def _is_shared(part: Any) -> bool:
    if isinstance(part, FunctionType):
        return not part.__closure__
    kind = type(part)
    is_handle = isinstance(part, io.IOBase) or kind.__module__ == "_thread"
    return is_handle or isinstance(part, _SHARED) or getattr(kind, "shared_by_chains", False)
