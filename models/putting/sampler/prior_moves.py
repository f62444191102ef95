"""Moves that change no putt's log rate, so that the prior alone judges them and they cost little.

They do the most where effects are strong, which is where the other moves' approximation is worst.
"""

import math

import numpy as np

from ...sampling.kernels.compiling import kernel
from ...sampling.kernels.prior_density import MEAN, SD, log_prior
from ..covariance import nearest_node
from .proposals import accepts, inner, total
from .state import CurvePrior, Field, State


@kernel
def redraw_scale(
    rng: np.random.Generator, prior: np.ndarray, values: np.ndarray, scale: float
) -> float:
    """The effects' sd given their `values`, proposed as if its prior were 1 / sd."""
    squares, chi_square = 0.0, 0.0
    for value in values:
        squares, chi_square = squares + value**2, chi_square + rng.standard_normal() ** 2
    new = math.sqrt(squares / chi_square)
    ratio = log_prior(prior, math.log(new)) - log_prior(prior, math.log(scale))
    return new if accepts(rng, ratio) else scale


@kernel
def trade_effects(
    rng: np.random.Generator, prior: CurvePrior, values: np.ndarray, scale: float, state: State
) -> None:
    """Draw how much of the effects' mean belongs to the curve's level, which no putt can tell.

    Writes to `values` and `state.theta`.
    """
    _trade(rng, prior, state, values, len(values) / scale**2, total(values) / scale**2)


@kernel
def trade_field(rng: np.random.Generator, prior: CurvePrior, field: Field, state: State) -> None:
    """The same for the field, which must cover every putt. Writes to it and to `state.theta`."""
    precision, gradient = 0.0, 0.0
    for green in range(len(field.owner)):
        owner, balls = field.owner[green], slice(field.starts[green], field.starts[green + 1])
        weights = field.inverse_sums[nearest_node(field.nodes, state.delta[owner])][balls]
        variance = state.sigma[owner] ** 2
        precision += total(weights) / variance
        gradient += inner(weights, state.field[balls]) / variance
    _trade(rng, prior, state, state.field, precision, gradient)


@kernel
def _trade(
    rng: np.random.Generator,
    prior: CurvePrior,
    state: State,
    values: np.ndarray,
    precision: float,
    gradient: float,
) -> None:
    """`precision` and `gradient` are those of the values' prior, in an amount taken from each."""
    mean, variance = prior.priors[0, MEAN], prior.priors[0, SD] ** 2
    precision += 1 / variance
    gradient += (mean - state.theta[0]) / variance
    shift = gradient / precision + rng.standard_normal() / precision**0.5
    state.theta[0] += shift
    for k in range(len(values)):
        values[k] -= shift
