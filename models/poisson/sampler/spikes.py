"""Moves for an alpha fixed below 1, as Lai's 0.01 is.

That prior has a spike at zero. A term is either in the spike or well clear of it, and a group's
scoring is put down either to its offences or to its defences, with most of the other kind at zero.
No trajectory crosses between such modes, so these moves jump.
"""

import math
from typing import NamedTuple

import numpy as np

from ...sampling.kernels.compiling import kernel
from ...sampling.kernels.prior_density import MEAN, SD
from .density import cell_rates, log_posterior, poisson_sum, terms_of
from .target import Target

_PROPOSALS = 3


class Spikes(NamedTuple):
    """Term i enters the cells `cell[start[i]:start[i + 1]]`, times `coefficient`."""

    start: np.ndarray
    cell: np.ndarray
    coefficient: np.ndarray
    # Pairs the k-th best offence of a group with its k-th worst defence.
    partner: np.ndarray


def spikes_of(target: Target) -> Spikes | None:
    """What the moves need, if any alpha calls for them."""
    alphas = target.prior[::2]
    if not ((alphas[:, SD] == 0) & (alphas[:, MEAN] < 0)).any():
        return None
    from scipy import sparse

    cells, teams = target.cells, len(target.group)
    parts = sparse.csr_array((cells.coefficient, (cells.part, cells.term)))
    uses = (parts[cells.first] + parts[cells.second]).tocsc()
    scoring = (uses.T @ cells.count / (uses.T @ cells.exposure + 1e-9))[: 2 * teams]
    offences, defences = (np.lexsort((side, target.group)) for side in scoring.reshape(2, teams))
    partner = np.empty(2 * teams, np.int64)
    partner[offences], partner[teams + defences] = teams + defences, offences
    return Spikes(uses.indptr.astype(np.int64), uses.indices.astype(np.int64), uses.data, partner)


@kernel
def _has_spike(prior: np.ndarray, population: int) -> bool:
    return prior[2 * population, SD] == 0 and prior[2 * population, MEAN] < 0


@kernel
def _estimate(target: Target, spikes: Spikes, term: int, rates: np.ndarray) -> tuple[float, float]:
    """What least squares would add to a term, given the cells' `rates`, and its standard error."""
    shortfall, variance, information = 0.0, 1.0, 1e-3
    for e in range(spikes.start[term], spikes.start[term + 1]):
        c, coefficient = spikes.cell[e], spikes.coefficient[e]
        count, exposure = target.cells.count[c], target.cells.exposure[c]
        if exposure > 0:
            shortfall += coefficient * (count - exposure * rates[c])
            variance += coefficient**2 * count
            information += coefficient**2 * exposure
    return shortfall / information, math.sqrt(variance) / information


@kernel
def _log_proposal(log_term: float, alpha: float, centre: float, spread: float) -> float:
    """An even mixture of the spike, up to `spread`, and a normal slab folded at zero."""
    scaled = log_term - math.log(spread)
    term, centre = math.exp(scaled), centre / spread
    slab = math.exp(-0.5 * (term - centre) ** 2) + math.exp(-0.5 * (term + centre) ** 2)
    spike = alpha * math.exp(alpha * scaled) if scaled < 0 else 0.0
    return math.log(spike + term * slab / math.sqrt(2 * math.pi))


@kernel
def _redraw(
    target: Target,
    spikes: Spikes,
    term: int,
    rates: np.ndarray,
    state: np.ndarray,
    rng: np.random.Generator,
) -> int:
    """Independence proposals for one term, writing to `state` and `rates`. Returns the accepted."""
    at = len(spikes.start) - 1 + 2 * (term // len(spikes.partner))
    alpha, rate = math.exp(state[at]), math.exp(state[at] - state[at + 1])
    first, size = spikes.start[term], spikes.start[term + 1] - spikes.start[term]
    count, exposure, factor, trial = np.empty(size), np.empty(size), np.empty(size), np.empty(size)
    for e in range(size):
        c = spikes.cell[first + e]
        count[e], exposure[e] = target.cells.count[c], target.cells.exposure[c]
        factor[e] = target.cells.factor[c]
        rates[c] -= spikes.coefficient[first + e] * math.exp(state[term])
    centre, spread = _estimate(target, spikes, term, rates)
    centre, spread = max(centre, 0.0), 1.3 * spread

    log_term, current, accepted = state[term], -np.inf, -1
    for _ in range(_PROPOSALS + 1):  # The first turn weighs the current value.
        value = math.exp(log_term)
        for e in range(size):
            others = max(rates[spikes.cell[first + e]], 1e-300)
            trial[e] = others + spikes.coefficient[first + e] * value
        weight = poisson_sum(count, exposure, factor, trial, target.cells.bound)
        weight += alpha * log_term - rate * value - _log_proposal(log_term, alpha, centre, spread)
        if weight - current > -rng.standard_exponential():
            state[term], current, accepted = log_term, weight, accepted + 1
        if rng.random() < 0.5:
            log_term = math.log(spread) - rng.standard_exponential() / alpha
        else:
            log_term = math.log(abs(centre + spread * rng.standard_normal()))
    for e in range(size):
        rates[spikes.cell[first + e]] += spikes.coefficient[first + e] * math.exp(state[term])
    return accepted


@kernel
def _fitted_alone(
    target: Target, spikes: Spikes, terms: np.ndarray, chosen: np.ndarray
) -> np.ndarray:
    """Estimates of the `chosen` terms from all the others. Writes zeros to them in `terms`."""
    for term in chosen:
        terms[term] = 0.0
    rates, fitted = cell_rates(target.cells, terms), np.empty(len(chosen))
    for k in range(len(chosen)):
        fitted[k] = _estimate(target, spikes, chosen[k], rates)[0]
    return fitted


@kernel
def _swap(target: Target, spikes: Spikes, state: np.ndarray, rng: np.random.Generator) -> bool:
    """Propose that one group's offences and defences change roles. Writes to `state`.

    The terms of the kind taken to be near zero pass to their partners. Those of the other kind
    pass on their errors of estimate. Choosing the other kind undoes this, and it keeps volume.
    """
    teams = len(target.group)
    members = np.flatnonzero(target.group == target.group[int(teams * rng.random())])
    side = int(2 * rng.random())
    small, large = members + side * teams, members + (1 - side) * teams
    terms, proposal = terms_of(target, state), state.copy()
    was = _fitted_alone(target, spikes, terms, large)
    for term in small:
        terms[spikes.partner[term]], proposal[spikes.partner[term]] = terms[term], state[term]
    will_be = _fitted_alone(target, spikes, terms, small)
    gain = rng.standard_exponential()
    for k in range(len(members)):
        value = will_be[k] + math.exp(state[large[k]]) - was[k]
        if value <= 0:
            return False
        proposal[small[k]] = math.log(value)
        gain += state[large[k]] - proposal[small[k]]
    if not gain + log_posterior(target, proposal) - log_posterior(target, state) > 0:
        return False
    for i in range(len(state)):
        state[i] = proposal[i]
    return True


@kernel
def move(
    target: Target, spikes: Spikes, moved: np.ndarray, state: np.ndarray, rng: np.random.Generator
) -> float:
    """Redraw the `moved` populations' spiked terms and try swaps, writing to `state`.

    Returns the redraws' acceptance.
    """
    rates, accepted, tried = cell_rates(target.cells, terms_of(target, state)), 0, 0
    size = len(spikes.partner)
    for population in moved:
        if not _has_spike(target.prior, population):
            continue
        for term in range(population * size, (population + 1) * size):
            accepted += _redraw(target, spikes, term, rates, state, rng)
            tried += _PROPOSALS
    if moved[0] == 0 and _has_spike(target.prior, 0):
        for _ in range(2 * min(target.groups, 8)):
            _swap(target, spikes, state, rng)
    return accepted / max(tried, 1)
