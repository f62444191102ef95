"""Any design in the one form that the kernels compute.

A state is the logarithm of every term, population by population with offences before defences,
and then of each population's alpha and mu. The likelihood is a list of cells. A cell is all the
scores that share a rate, and that rate is the sum of two *parts*, each a weighted sum of terms.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from ...priors import LogNormal
from ...sampling.step import Point
from ..design import Design, Matches, Totals


class Cells(NamedTuple):
    """Cell c adds `count * log(rate) - exposure * rate` to the log likelihood."""

    first: np.ndarray
    second: np.ndarray
    count: np.ndarray  # type: ignore[assignment]
    exposure: np.ndarray
    # Entry e adds `coefficient[e]` times term `term[e]` to part `part[e]`, in order of part.
    part: np.ndarray
    term: np.ndarray
    coefficient: np.ndarray
    parts: int
    # The largest possible score.
    bound: int | None


class Target(NamedTuple):
    """The posterior. `prior` is the mean and spread of each log alpha and log mu: 0 if fixed."""

    cells: Cells
    prior: np.ndarray
    # Each team's connected group, from 0.
    group: np.ndarray


def target_of(design: Design) -> Target:
    observed = design.observed
    if isinstance(observed, Totals):
        cells = _cells(*_from_totals(observed), bound=None)
    else:
        cells = _cells(*_from_matches(observed, len(design.populations)), design.max_score)
    prior = [
        (each.mu, each.sigma) if isinstance(each, LogNormal) else (np.log(each), 0.0)
        for each in design.hyperpriors.values()
    ]
    return Target(cells, np.array(prior), observed.groups.astype(np.int64) - 1)


class Layout:
    """Converts between PyMC's points and the kernels' states."""

    def __init__(self, design: Design) -> None:
        teams = len(design.observed.teams)
        self.terms = teams * len(design.terms)
        self.places: dict[str, slice | int] = {
            name: slice(k * teams, (k + 1) * teams) for k, name in enumerate(design.terms)
        }
        self.places |= {name: self.terms + k for k, name in enumerate(design.hyperpriors)}
        self._free = {f"{name}_log__": self.places[name] for name in design.free}
        fixed = [1.0 if isinstance(at, LogNormal) else at for at in design.hyperpriors.values()]
        self._blank = np.append(np.zeros(self.terms), np.log(fixed))

    def state(self, point: Point) -> np.ndarray:
        state = self._blank.copy()
        for name, place in self._free.items():
            state[place] = point[name]
        return state

    def point(self, states: np.ndarray) -> Point:
        """Views of a state, or of rows of states."""
        return {name: states[..., place] for name, place in self._free.items()}


type _Scores = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, sparse.coo_array]


def _from_matches(matches: Matches, populations: int) -> _Scores:
    """The parts are each offence and defence, and then each with its home term added."""
    teams = len(matches.teams)
    hosted = 2 * teams * matches.at_home * (populations - 1)
    first = np.append(matches.home + hosted, matches.away)
    second = np.append(matches.away + hosted, matches.home) + teams
    weights = np.tile(matches.weights, 2)
    own, with_home = np.arange(2 * teams * populations), np.arange(2 * teams * (populations - 1))
    entries = np.append(own, with_home + 2 * teams), np.append(own, with_home)
    parts = sparse.coo_array((np.ones(len(entries[0])), entries))
    return first, second, weights * matches.scores.T.ravel(), weights, parts


def _from_totals(totals: Totals) -> _Scores:
    """The rivals' mean is the division's sum less the team's own, which keeps the parts short."""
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
    return first, second, weights * counts, weights * exposures, sparse.block_array(blocks).tocoo()


def _cells(
    first: np.ndarray,
    second: np.ndarray,
    counts: np.ndarray,
    exposures: np.ndarray,
    parts: sparse.coo_array,
    bound: int | None,
) -> Cells:
    # In diagonal order, so that one cell's write to a part need not wait for the last cell's.
    size = int(parts.shape[0])
    keys, cell = np.unique((second - first) % size * size + first, return_inverse=True)
    gap, first = np.divmod(keys, size)
    parts.sum_duplicates()  # Sorts the entries by part.
    return Cells(
        first.astype(np.uint32),  # Unsigned, or numba tests every index for being negative.
        ((first + gap) % size).astype(np.uint32),
        np.bincount(cell, counts),
        np.bincount(cell, exposures),
        parts.row.astype(np.uint32),
        parts.col.astype(np.uint32),
        parts.data.astype(float),
        size,
        bound,
    )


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


def _start(prior: LogNormal | float, near: float | None, rng: np.random.Generator) -> float:
    if not isinstance(prior, LogNormal):
        return np.log(prior)
    return rng.normal(prior.mu if near is None else near, min(prior.sigma, 0.5))
