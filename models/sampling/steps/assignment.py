"""Which step moves which variable: ours, then NUTS for the rest."""

import json
from collections.abc import Sequence
from typing import Any

import pymc as pm
from pymc.model.core import ValueGradFunction
from pymc.sampling.mcmc import assign_step_methods
from pymc.step_methods import BlockedStep
from pytensor.gradient import NullTypeGradError

from ...graph.evaluation import parents, starting_point
from .moves import Move
from .step import Step

TARGET_ACCEPT = 0.9
_NUTS = Move("NUTS", "a Hamiltonian path that stops before a U-turn", "acceptance_rate")


def with_nuts(model: pm.Model, ours: Sequence[BlockedStep]) -> list[BlockedStep]:
    """`ours`, and NUTS for the continuous variables left. `pm.sample` assigns any others."""
    taken = {variable for step in ours for variable in step.vars}
    rest = [variable for variable in model.continuous_value_vars if variable not in taken]
    if not rest:
        return list(ours)
    start = starting_point(model)
    try:
        density = _conditional_density(model, rest, start)
    except (NotImplementedError, NullTypeGradError):
        return list(ours)
    # A user's few variables, given the rest, are far easier than a whole hierarchy.
    target = 0.8 if ours and sum(start[each.name].size for each in rest) < 5 else TARGET_ACCEPT
    how = {"logp_dlogp_func": density, "initial_point": start, "target_accept": target}
    return [*ours, pm.NUTS(rest, model=model, **how)]


def _conditional_density(model: pm.Model, moved: list[Any], start: dict) -> ValueGradFunction:
    """Only the factors that hold `moved`. PyMC's would factorise every green at each step."""
    variables = {model.values_to_rvs[value] for value in moved}

    def holds_one(factor: Any) -> bool:
        inputs = factor.owner.inputs if factor in model.basic_RVs else [factor]
        return factor in variables or not variables.isdisjoint(parents(inputs, model.basic_RVs))

    density = model.logp(list(filter(holds_one, model.basic_RVs + model.potentials)))
    given = {v: start[v.name] for v in parents([density], model.value_vars) if v not in moved}
    function = ValueGradFunction(
        [density], moved, given, model=model, initial_point=start, ravel_inputs=True
    )
    function.set_extra_values(start)
    function.trust_input = True
    return function


def described(model: pm.Model, steps: Sequence[BlockedStep]) -> str:
    """Each free variable's move, as JSON that a saved fit keeps."""
    moves: dict[str, Move] = {}
    for step in steps:
        moves |= step.moves if isinstance(step, Step) else _theirs(model, type(step), step.vars)
    if len(moves) < len(model.free_RVs):
        for kind, variables in assign_step_methods(model, list(steps))[1].items():
            moves |= _theirs(model, kind, variables)
    return json.dumps(moves)


def _theirs(model: pm.Model, kind: type, variables: Sequence[Any]) -> dict[str, Move]:
    move = _NUTS if issubclass(kind, pm.NUTS) else Move(kind.__name__, "PyMC's own", "accepted")
    return {model.values_to_rvs[variable].name: move for variable in variables}
