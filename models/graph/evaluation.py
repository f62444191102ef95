"""Parts of a PyMC graph, evaluated for many draws at once and without compiling."""

import threading
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
from pytensor.compile import Mode
from pytensor.graph import FunctionGraph
from pytensor.graph.replace import vectorize_graph
from pytensor.graph.traversal import ancestors
from pytensor.raise_op import CheckAndRaise
from pytensor.tensor import TensorVariable
from pytensor.tensor.blockwise import Blockwise

# For graphs that are evaluated a few times, where compiling costs more than it saves.
INTERPRETED = Mode(linker="py", optimizer=None)  # type: ignore[arg-type]
# Where a graph factorises a matrix for each draw, memory allows only a few draws at a time.
_HEAVY_BATCH = 32
# A PyTensor function has one store for its values, whichever thread calls it.
_one_thread_at_a_time = threading.Lock()


def parents(outputs: Iterable[Any], among: Sequence[Any]) -> list[TensorVariable]:
    """Those of `among` from which `outputs` are computed with no other of them in between."""
    reached = set(ancestors(outputs, blockers=among))
    return [variable for variable in among if variable in reached]


def broadcasting(
    outputs: Sequence[Any], inputs: Sequence[Any], batch_shapes: Sequence[tuple[int | None, ...]]
) -> Callable[..., list[np.ndarray]]:
    """A function of `inputs`, each with leading axes of length 1 or of any (`None`)."""
    batches = {
        variable: pt.tensor(dtype=variable.dtype, shape=(*batch, *variable.type.shape))
        for variable, batch in zip(inputs, batch_shapes, strict=True)
    }
    function = pytensor.function(
        list(batches.values()),
        _unchecked(list(vectorize_graph(outputs, batches))),
        mode=INTERPRETED,
        on_unused_input="ignore",
        allow_input_downcast=True,
    )

    def evaluate(*values: np.ndarray) -> list[np.ndarray]:
        with np.errstate(all="ignore"):
            return function(*values)

    return evaluate


def over_draws(
    outputs: Sequence[Any], draws: dict[Any, np.ndarray], batch: int = 4096
) -> list[np.ndarray]:
    """Each output as (draw, ...), given the variables' `draws` as (draw, ...)."""
    count, runs = len(next(iter(draws.values()))), []
    draws = {variable: draws[variable] for variable in parents(outputs, list(draws))}
    evaluate = broadcasting(outputs, list(draws), [(None,)] * len(draws))
    nodes = (each.owner for each in ancestors(outputs, blockers=list(draws)) if each.owner)
    if any(isinstance(node.op, Blockwise) for node in nodes):
        batch = _HEAVY_BATCH
    for start in range(0, count, batch):
        values = evaluate(*(each[start : start + batch] for each in draws.values()))
        size = min(batch, count - start)
        runs.append([_spread(*pair, size) for pair in zip(values, outputs, strict=True)])
    return [np.concatenate(pieces) for pieces in zip(*runs, strict=True)]


def _spread(value: np.ndarray, output: Any, draws: int) -> np.ndarray:
    """An output that depends on no draw comes without their axis."""
    return np.broadcast_to(value, (draws, *value.shape[value.ndim - output.ndim :]))


def _unchecked(outputs: list[Any]) -> list[Any]:
    """Without checks of parameters, which draws have passed and which would loop in Python."""
    graph = FunctionGraph(outputs=outputs, clone=True, copy_inputs=False)
    for node in graph.toposort():
        if isinstance(getattr(node.op, "core_op", node.op), CheckAndRaise):
            graph.replace(node.outputs[0], node.inputs[0])
    return graph.outputs


def starting_point(model: pm.Model) -> dict[str, np.ndarray]:
    """The model's initial point. PyMC would compile a function for it at each call."""
    size = len(model.named_vars)
    if vars(model).get("sportsbayes_start", (None,))[0] != size:
        model.sportsbayes_start = size, model.initial_point(0)
    return dict(model.sportsbayes_start[1])


def at_point(model: pm.Model, outputs: Sequence[Any]) -> Callable[[dict], list[np.ndarray]]:
    """A function from a point of `model`, on its samplers' scales, to the values of `outputs`."""
    valued = model.replace_rvs_by_values(list(outputs))
    needed = parents(valued, model.value_vars)
    return _PointFunction(pytensor.function(needed, valued, mode=INTERPRETED), needed)


class _PointFunction:
    def __init__(self, function: Any, inputs: Sequence[Any]) -> None:
        self._function, self._keys = function, [variable.name for variable in inputs]
        function.trust_input = True

    def __call__(self, point: dict) -> list[np.ndarray]:
        with _one_thread_at_a_time, np.errstate(all="ignore"):
            return self._function(*(np.asarray(point[key]) for key in self._keys))
