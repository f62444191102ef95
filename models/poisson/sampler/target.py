"""Any design in the one form that the kernels compute.

A state is the logarithm of every term, population by population with offences before defences,
and then of each population's alpha and mu. The likelihood is a list of cells. A cell is all the
scores that share a rate, and that rate is the sum of two *parts*, each a weighted sum of terms.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ...covariates import EFFECT
from ...sampling.kernels.kernel_priors import kernel_prior
from ...sampling.kernels.prior_density import MEAN, SD, stacked, within_support
from ..design import Design, Hyperprior, Matches, Totals

type Point = dict[str, np.ndarray]


class Cells(NamedTuple):
    """Cell c adds `count * log(rate) - exposure * rate` to the log likelihood."""

    first: np.ndarray
    second: np.ndarray
    count: np.ndarray  # type: ignore[assignment]
    exposure: np.ndarray
    # Covariates and offsets multiply a score's rate. That is part of `exposure`, but a bound needs
    # it apart, and then each score has its own cell.
    factor: np.ndarray
    # Entry e adds `coefficient[e]` times term `term[e]` to part `part[e]`, in order of part.
    part: np.ndarray
    term: np.ndarray
    coefficient: np.ndarray
    parts: int
    # The largest possible score.
    bound: int | None


class Target(NamedTuple):
    """The posterior. `prior` has a row of `prior_density` for each alpha and mu."""

    cells: Cells
    prior: np.ndarray
    # Each team's connected group, from 0.
    group: np.ndarray
    groups: int


def target_of(design: Design, has_factors: bool = False) -> tuple[Target, np.ndarray]:
    """The posterior with no factor on any rate, and each score's cell, the home sides' first."""
    observed = design.observed
    if isinstance(observed, Totals):
        cells, cell = _cells(*_from_totals(observed), bound=None, merged=True)
    else:
        scores = _from_matches(observed, len(design.populations))
        cells, cell = _cells(*scores, design.max_score, not (has_factors and design.max_score))
    prior = stacked([kernel_prior(each) for each in design.hyperpriors.values()])
    return Target(
        cells, prior, observed.groups.astype(np.int64) - 1, int(observed.groups.max())
    ), cell


class Layout:
    """Converts between PyMC's points and the kernels' states, with covariates' effects last."""

    def __init__(self, design: Design) -> None:
        teams = len(design.observed.teams)
        self.terms = teams * len(design.terms)
        self.places: dict[str, slice | int] = {
            name: slice(k * teams, (k + 1) * teams) for k, name in enumerate(design.terms)
        }
        self.places |= {name: self.terms + k for k, name in enumerate(design.hyperpriors)}
        self.size = self.terms + len(design.hyperpriors)
        effects = len(design.covariates or ())
        self.places[EFFECT] = slice(self.size, self.size + effects)
        self.keys = {name: name if name == EFFECT else f"{name}_log__" for name in design.free}
        fixed = [kernel_prior(prior)[MEAN] for prior in design.hyperpriors.values()]
        fixed += [kernel_prior(design.covariate_prior, False)[MEAN] for _ in range(effects)]
        self._blank = np.append(np.zeros(self.terms), fixed)

    def state(self, point: Point) -> np.ndarray:
        state = self._blank.copy()
        for name, key in self.keys.items():
            state[self.places[name]] = point[key]
        return state

    def point(self, states: np.ndarray, names: Iterable[str] | None = None) -> Point:
        """Views of a state, or of rows of states: of every free variable, or of `names`."""
        return {self.keys[name]: states[..., self.places[name]] for name in names or self.keys}


class _Parts(NamedTuple):
    """The entries of a (part, term) matrix, in order of part, and its number of rows."""

    part: np.ndarray
    term: np.ndarray
    coefficient: np.ndarray
    size: int


type _Scores = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, _Parts]


def _from_matches(matches: Matches, populations: int) -> _Scores:
    """The parts are each offence and defence, and then each with its home term added."""
    teams = len(matches.teams)
    hosted = 2 * teams * matches.at_home * (populations - 1)
    first = np.append(matches.home + hosted, matches.away)
    second = np.append(matches.away + hosted, matches.home) + teams
    weights = np.tile(matches.weights, 2)
    own, with_home = np.arange(2 * teams * populations), np.arange(2 * teams * (populations - 1))
    part, term = np.append(own, with_home + 2 * teams), np.append(own, with_home)
    order = np.lexsort((term, part))
    parts = _Parts(part[order], term[order], np.ones(len(part)), len(own))
    return first, second, weights * matches.scores.T.ravel(), weights, parts


def _from_totals(totals: Totals) -> _Scores:
    """The rivals' mean is the division's sum less the team's own, which keeps the parts short."""
    from scipy import sparse

    teams, divisions = totals.membership.shape
    own, less = sparse.eye_array(teams), sparse.diags_array(-1 / totals.rivals)
    whole = sparse.csr_array(totals.membership.T / totals.rivals)
    games = totals.games @ totals.membership
    # A division's rate, per game, is each team's terms for its own games and for its rivals'.
    met = totals.games + (games[totals.groups - 1] - totals.games) / totals.rivals
    pooled = sparse.csr_array(totals.membership.T * met / np.maximum(2 * games, 1)[:, None])
    blocks = [[own, less], [less, own], [own + less, own + less], [pooled, pooled]]
    blocks += [[None, whole], [whole, None], [whole, whole], [pooled, pooled]]
    first = np.arange(3 * teams + divisions)
    shared = [totals.groups - 1 + k * divisions for k in range(3)]
    second = len(first) + np.concatenate([*shared, 3 * divisions + np.arange(divisions)])
    each, by_team, by_division = totals.weights
    weights = np.concatenate([each, each, by_team, by_division])
    points = totals.scores.sum(axis=1)
    counts = np.concatenate([*totals.scores.T, points, points @ totals.membership])
    exposures = np.append(np.tile(totals.games, 3), games)
    matrix = sparse.block_array(blocks).tocoo()
    matrix.sum_duplicates()  # Sorts the entries by part.
    parts = _Parts(matrix.row, matrix.col, matrix.data, int(matrix.shape[0]))
    return first, second, weights * counts, weights * exposures, parts


def _cells(
    first: np.ndarray,
    second: np.ndarray,
    counts: np.ndarray,
    exposures: np.ndarray,
    parts: _Parts,
    bound: int | None,
    merged: bool,
) -> tuple[Cells, np.ndarray]:
    # In diagonal order, so that one cell's write to a part need not wait for the last cell's.
    size = parts.size
    keys, cell = (second - first) % size * size + first, np.arange(len(first))
    if merged:
        keys, cell = np.unique(keys, return_inverse=True)
    gap, first = np.divmod(keys, size)
    cells = Cells(
        first.astype(np.uint32),  # Unsigned, or numba tests every index for being negative.
        ((first + gap) % size).astype(np.uint32),
        np.bincount(cell, counts),
        np.bincount(cell, exposures),
        np.ones(len(keys)),
        parts.part.astype(np.uint32),
        parts.term.astype(np.uint32),
        parts.coefficient.astype(float),
        size,
        bound,
    )
    return cells, cell


def starting_state(design: Design, rng: np.random.Generator) -> np.ndarray:
    """The paper's starting values (12)-(14), dispersed so that each chain has its own."""
    observed = design.observed
    if isinstance(observed, Totals):
        advantage, games, (scored, conceded) = 0.0, observed.games, observed.scores.T
    else:
        margins = (observed.scores @ [1, -1])[observed.at_home]
        advantage = max(margins.mean(), 0) if len(margins) and len(design.populations) > 1 else 0.0
        scores = observed.scores - np.outer(advantage * observed.at_home, [1, 0])
        sides, teams = np.append(observed.home, observed.away), len(observed.teams)
        games = np.bincount(sides, minlength=teams)
        scored, conceded = (
            np.bincount(sides, s.T.ravel(), teams) for s in (scores, scores[:, ::-1])
        )
    # Every term must start above zero, though a team may not have scored or even played.
    least = 0.05 * max(observed.usual_score, 0.1)
    base = np.append(scored, conceded) / (2 * np.tile(np.maximum(games, 1), 2))
    populations = [base, np.full_like(base, advantage / 2)][: len(design.populations)]
    logs = np.log(np.maximum(populations, least)) + rng.normal(0, 0.2, (len(populations), 1))
    logs += rng.normal(0, 0.2, logs.shape)
    hypers = [
        (_start(each.alpha, None, rng), _start(each.mu, terms.mean(), rng))
        for each, terms in zip(design.populations, logs, strict=True)
    ]
    return np.append(logs, hypers)


def _start(given: Hyperprior, near: float | None, rng: np.random.Generator) -> float:
    prior = kernel_prior(given)
    if not prior[SD]:
        return prior[MEAN]
    return within_support(
        prior, rng.normal(prior[MEAN] if near is None else near, min(prior[SD], 0.5))
    )
