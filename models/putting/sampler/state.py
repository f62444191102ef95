"""The records that the tuned sampler's kernels work on.

Putts are in the kernels' own order: `design.balls`, then those with no spot. A term that the
model lacks has empty arrays.
"""

from typing import NamedTuple

import numpy as np

from ..covariance import DeltaNodes
from .likelihood import Knots

# Each block has a step size and an acceptance rate at its position here.
BLOCKS = (
    *("beta", "hole", "player"),
    *("sigma_beta", "sigma_hole", "sigma_player"),
    *("lambda", "sigma", "delta", "curve"),
)
EFFECTS = ("beta", "hole_effect", "player_effect")
BETA, FIRST_SCALE, LAMBDA, SIGMA, DELTA, CURVE = 0, 3, 6, 7, 8, 9


class Putts(NamedTuple):
    """The data, and the form of their likelihood."""

    counts: np.ndarray
    feet: np.ndarray
    knots: Knots
    scores: np.ndarray  # from `moment_scores`


class CurvePrior(NamedTuple):
    """The normal prior of theta = (level, log rises, log nu), and the shape of its proposals."""

    mean: np.ndarray
    sd: np.ndarray
    root: np.ndarray  # of the posterior's covariance; one row for each element that is learned
    level_is_learned: bool


class Effects(NamedTuple):
    """Betas, hole effects or player effects: which one each putt takes, as in `Directions`."""

    member: np.ndarray
    weight: np.ndarray
    layer: np.ndarray
    slope: np.ndarray  # roughly, the change in each putt's log rate per unit of effect
    scale_prior: float  # the half-normal's sigma, or 0 if the effects' sd is fixed


class Field(NamedTuple):
    """W^1/2 V W^1/2 = U diag(d) U' for each green and node, where W is the likelihood's
    curvature near the mode. In the basis U, prior and approximate likelihood are both diagonal."""

    starts: np.ndarray
    owner: np.ndarray  # which (sigma, delta) pair each green uses
    root_curvature: np.ndarray
    eigenvalues: np.ndarray  # (node, ball)
    inverse_sums: np.ndarray  # (node, ball): the row sums of V's inverse
    bases: np.ndarray  # (node, every green's flattened U)
    basis_starts: np.ndarray
    nodes: DeltaNodes
    sigma_prior: float
    log_delta_prior: tuple[float, float]


class Problem(NamedTuple):
    putts: Putts
    curve: CurvePrior
    effects: tuple[Effects, Effects, Effects]
    field: Field


class State(NamedTuple):
    """The parameters, each a view into `flat`."""

    flat: np.ndarray
    theta: np.ndarray
    effects: tuple[np.ndarray, np.ndarray, np.ndarray]
    scales: np.ndarray
    field: np.ndarray
    sigma: np.ndarray
    delta: np.ndarray


class Tuning(NamedTuple):
    """What a chain adapts: each block's step, and where the likelihood is expanded."""

    steps: np.ndarray
    centre: State


class Current(NamedTuple):
    """What the state implies, kept in step with it so that a move computes only its change."""

    rises: np.ndarray
    weights: np.ndarray
    log_rate: np.ndarray
    log_likelihood: np.ndarray
