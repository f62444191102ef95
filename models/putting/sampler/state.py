"""The records that the tuned sampler's kernels work on.

Putts are in the kernels' own order: `design.balls`, then those with no spot. A term that the
model lacks has empty arrays.
"""

from typing import NamedTuple

import numpy as np

from ..covariance import DeltaNodes
from .likelihood import Knots

# Each block has a step size and an acceptance rate at its position here. A step of 0 leaves the
# block alone. Each kind of effect has two: its values at FIRST_EFFECT + 2 k, and then their sd.
CURVE, LAMBDA, SIGMA, DELTA, FIRST_EFFECT = range(5)
# A guide to a pooled delta that the data confine: the mean and sd of proposals for its logarithm,
# the share of them that are not random walks, and how far log sigma follows for each node.
GUIDE_MEAN, GUIDE_SD, GUIDE_SHARE, GUIDE_SLOPE = range(4)


class Putts(NamedTuple):
    """The data, and the form of their likelihood."""

    counts: np.ndarray
    feet: np.ndarray
    covariates: np.ndarray  # (covariate, putt)
    offset: np.ndarray  # what a user's terms now add to each log rate
    knots: Knots
    scores: np.ndarray  # from `moment_scores`


class CurvePrior(NamedTuple):
    """The prior of theta = (level, log rises, log nu, covariates' effects), and its proposals."""

    priors: np.ndarray  # a row of `prior_density` for each element
    root: np.ndarray  # of the posterior's covariance; one row for each element that moves
    level_is_ours: bool  # whether any move may shift the level


class Effects(NamedTuple):
    """One kind of effect: what each putt takes of it, as in `Loading`."""

    member: np.ndarray
    weight: np.ndarray
    layer: np.ndarray  # of each value
    slope: np.ndarray  # roughly, the change in each putt's log rate per unit of effect
    stretches: bool
    scale_prior: np.ndarray


class EffectKinds(NamedTuple):
    """Any number of `Effects`, end to end: a tuple of them would compile once for each length."""

    member: np.ndarray
    weight: np.ndarray
    layer: np.ndarray
    slope: np.ndarray
    stretches: np.ndarray
    rounds: np.ndarray  # how many times a sweep moves each kind, and then its sd
    scale_prior: np.ndarray
    layer_starts: np.ndarray
    value_starts: np.ndarray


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
    ready: np.ndarray  # which nodes have their rows filled in
    sigma_prior: np.ndarray
    delta_prior: np.ndarray

    @property
    def shared_by_chains(self) -> bool:
        """Whoever copies a step for each chain need not copy this, which is large."""
        return True


class Problem(NamedTuple):
    putts: Putts
    curve: CurvePrior
    effects: EffectKinds
    field: Field


class State(NamedTuple):
    """The parameters, each a view into `flat`."""

    flat: np.ndarray
    theta: np.ndarray
    effects: np.ndarray
    scales: np.ndarray
    field: np.ndarray
    sigma: np.ndarray
    delta: np.ndarray


class Tuning(NamedTuple):
    """What a chain adapts: each block's step, and where the likelihood is expanded."""

    steps: np.ndarray
    centre: State
    guide: np.ndarray  # with an sd of 0, delta is proposed from its prior
    wanted: np.ndarray  # the nodes that a move needed and did not find ready


class Current(NamedTuple):
    """What the state implies, kept in step with it so that a move computes only its change."""

    rises: np.ndarray
    weights: np.ndarray
    log_rate: np.ndarray
    log_likelihood: np.ndarray
