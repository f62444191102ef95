"""Pools: the sets of matches that are modelled apart, each with its own sport and hyperparameters.

Teams are in one pool if matches connect them, or if they share a competition and do not plainly
play different sports. A few stray matches join the pool that scores most like them.
"""

from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd

from ...competitions.matches import SIDES, connected_groups
from ..scale import SQUARE
from .timeline import Timeline

# With fewer matches than this, a pool would learn next to nothing of its own.
_FEWEST_MATCHES = 30
# Two sets of matches are of different sports if their mean tempos are this far apart, and as many
# standard errors more as this, at a noise of 1.
_TEMPO_GAP = 0.5
_STANDARD_ERRORS = 5


def pool_numbers(timeline: Timeline, scores: np.ndarray, apart: Collection[str]) -> np.ndarray:
    """The pool of each of the first matches, which ended in `scores`, from 0 for the largest.

    The competitions in `apart` are never strays.
    """
    teams, competition = (part[: len(scores)] for part in timeline.schedule[1:3])
    tempo = SQUARE.root(scores).sum(axis=1)
    group = _by_size(connected_groups(len(timeline.teams), *teams.T)[teams[:, 0]])
    if group.any():
        entered = np.zeros((group.max() + 1, len(timeline.competitions)))
        entered[group, competition] = 1
        group = _joined(group, (entered @ entered.T > 0) & (_unlikeness(group, tempo) < 1))
    if group.any():
        unlike, few = _unlikeness(group, tempo), np.bincount(group) < _FEWEST_MATCHES
        few[group[timeline.competitions.isin(apart)[competition]]] = False
        # Each looks only to those that are larger, so that it cannot bridge two of them.
        unlike[np.triu_indices_from(unlike)] = np.inf
        nearest = unlike == unlike.min(axis=1, keepdims=True)
        group = _joined(
            group, few[:, None] & nearest & (nearest.cumsum(axis=1) == 1) & (unlike < 1)
        )
    return group


def pools_through_time(
    timeline: Timeline,
    scores: np.ndarray,
    apart: Collection[str],
    fixtures: pd.DataFrame,
    known: np.ndarray,
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield a pool's matches, and the fixtures for which the `known` ones of them are the pool.

    A fixture between two pools, or with no match before it, is in none.
    """
    schedule = timeline.schedule
    teams = np.column_stack([timeline.teams.get_indexer(fixtures[side]) for side in SIDES])
    competition = timeline.competitions.get_indexer(fixtures["competition"])
    connected = _connected(schedule.teams)
    lives: list[tuple[np.ndarray, list[np.ndarray]]] = []
    latest: dict[int, int] = {}  # By a pool's first match, its place in `lives`.
    for count, rows in sorted(pd.Series(known).groupby(known).indices.items(), reverse=True):
        if not count:
            break
        numbers, pools = np.zeros(count, int), np.zeros((len(rows), 2), int)
        if not connected[count - 1]:
            numbers = pool_numbers(timeline, scores[:count], apart)
            of_team = np.full(len(timeline.teams) + 1, -1)
            of_team[schedule.teams[:count]] = numbers[:, None]
            of_competition = np.zeros(len(timeline.competitions) + 1, int)
            of_competition[schedule.competition[:count]] = numbers
            pools = with_newcomers(of_team[teams[rows]], of_competition[competition[rows]])
        within = pools[:, 0] == pools[:, 1]
        for number in np.unique(pools[within]):
            matches = np.flatnonzero(numbers == number)
            later = lives[latest[matches[0]]][0] if matches[0] in latest else matches[:0]
            if not np.array_equal(later[: np.searchsorted(later, count)], matches):
                latest[matches[0]] = len(lives)
                lives.append((matches, []))
            lives[latest[matches[0]]][1].append(rows[within & (pools[:, 0] == number)])
    return ((matches, np.concatenate(rows)) for matches, rows in lives)


def with_newcomers(pools: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """Each (fixture, side)'s pool, where a new team's, -1, is its rival's or else the `usual`."""
    pools = np.where(pools < 0, pools[:, ::-1], pools)
    return np.where(pools < 0, usual[:, None], pools)


def _connected(teams: np.ndarray) -> np.ndarray:
    """Whether the matches up to each one connect all their teams.

    They do when a spanning forest, grown in order of play, has one edge fewer than it has teams.
    """
    from scipy.sparse import coo_array, csgraph

    pairs, first = np.unique(np.sort(teams) @ [teams.max() + 1, 1], return_index=True)
    size = teams.max() + 1
    forest = csgraph.minimum_spanning_tree(
        coo_array((first + 1, divmod(pairs, size)), (size, size))
    )
    debuts = np.unique(teams, return_index=True)[1] // 2
    joins = forest.data.astype(int) - 1
    parts = np.bincount(debuts, minlength=len(teams)) - np.bincount(joins, minlength=len(teams))
    return parts.cumsum() == 1


def _unlikeness(group: np.ndarray, tempo: np.ndarray) -> np.ndarray:
    """For each two groups, their gap in tempo as a share of the most that one sport allows."""
    size = np.bincount(group)
    mean = np.bincount(group, tempo) / size
    error = np.sqrt(1 / size[:, None] + 1 / size)
    return np.abs(mean[:, None] - mean) / (_TEMPO_GAP + _STANDARD_ERRORS * error)


def _joined(group: np.ndarray, links: np.ndarray) -> np.ndarray:
    return _by_size(connected_groups(len(links), *np.nonzero(links))[group])


def _by_size(labels: np.ndarray) -> np.ndarray:
    codes = pd.factorize(labels)[0]
    return np.argsort(np.argsort(-np.bincount(codes), kind="stable"))[codes]
