"""Moves that change no putt's log rate, so that the prior alone judges them and they cost little.

They do the most where effects are strong, which is where the other moves' approximation is worst.
"""

import math

import numpy as np

from ...sampling.compiling import kernel
from ..covariance import nearest_node
from .proposals import accepts, total
from .state import CurvePrior, Field, State


@kernel
def redraw_scale(rng: np.random.Generator, prior: float, kind: int, state: State) -> None:
    """The effects' sd given the effects, proposed as if its prior were 1 / sd.

    Writes to `state.scales[kind]`.
    """
    spread, chi_square = 0.0, 0.0
    for value in state.effects[kind]:
        spread, chi_square = spread + value**2, chi_square + rng.standard_normal() ** 2
    old, new = state.scales[kind], math.sqrt(spread / chi_square)
    if accepts(rng, math.log(new / old) - (new**2 - old**2) / prior**2 / 2):
        state.scales[kind] = new


@kernel
def trade_effects(rng: np.random.Generator, prior: CurvePrior, kind: int, state: State) -> None:
    """Draw how much of the effects' mean belongs to the curve's level, which no putt can tell.

    Writes to `state.effects[kind]` and `state.theta`.
    """
    values, variance = state.effects[kind], state.scales[kind] ** 2
    _trade(rng, prior, state, values, len(values) / variance, total(values) / variance)


@kernel
def trade_field(rng: np.random.Generator, prior: CurvePrior, field: Field, state: State) -> None:
    """The same for the field, which must cover every putt. Writes to it and to `state.theta`."""
    node, precision, pull = nearest_node(field.nodes, state.delta), 0.0, 0.0
    for green, owner in enumerate(field.owner):
        balls = slice(field.starts[green], field.starts[green + 1])
        weights, variance = field.inverse_sums[node[owner], balls], state.sigma[owner] ** 2
        precision += total(weights) / variance
        pull += np.dot(weights, state.field[balls]) / variance
    _trade(rng, prior, state, state.field, precision, pull)


@kernel
def _trade(
    rng: np.random.Generator,
    prior: CurvePrior,
    state: State,
    values: np.ndarray,
    precision: float,
    pull: float,
) -> None:
    """`precision` and `pull` are what the prior of `values` says of an amount taken from each."""
    precision += 1 / prior.sd[0] ** 2
    pull += (prior.mean[0] - state.theta[0]) / prior.sd[0] ** 2
    shift = pull / precision + rng.standard_normal() / precision**0.5
    state.theta[0] += shift
    for k in range(len(values)):
        values[k] -= shift
