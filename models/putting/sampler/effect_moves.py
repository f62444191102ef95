"""Moves for a kind of effect, such as the betas or the players', and for its sd."""

import math

import numpy as np

from ...sampling.kernels.compiling import kernel
from .likelihood import curve_at, curve_places, expectations, log_likelihood
from .proposals import (
    WHOLE_TURN,
    accepts,
    adopt,
    deviation_of,
    overwrite,
    pcn_proposal,
    plus,
    total,
    value_of,
    varied,
)
from .scale_proposals import propose_scale
from .state import FIRST_EFFECT, Current, EffectKinds, Effects, Putts, State, Tuning

# A wide proposal heeds this share of the likelihood, and ignores this share of the prior.
_TRUST, _LOOSENING = 0.3, 0.6
# Stretches with this sd reach across the bends of g.
_BENDING_SD = 0.15


@kernel
def effects_of(kinds: EffectKinds, kind: int) -> Effects:
    layers = slice(kinds.layer_starts[kind], kinds.layer_starts[kind + 1])
    return Effects(
        kinds.member[layers],
        kinds.weight[layers],
        values_of(kinds, kind, kinds.layer),
        kinds.slope[kind],
        kinds.stretches[kind],
        kinds.scale_prior[kind],
    )


@kernel
def values_of(kinds: EffectKinds, kind: int, values: np.ndarray) -> np.ndarray:
    """A view of one kind's entries in an array that has one for every effect."""
    return values[kinds.value_starts[kind] : kinds.value_starts[kind + 1]]


@kernel
def by_putt(effects: Effects, values: np.ndarray) -> np.ndarray:
    """Each putt's effect."""
    index, weight = effects.member, effects.weight
    total = np.empty(index.shape[1])
    for i in range(len(total)):
        total[i] = weight[0, i] * values[index[0, i]]
    for layer in range(1, len(index)):
        for i in range(len(total)):
            total[i] += weight[layer, i] * values[index[layer, i]]
    return total


@kernel
def _added(
    putts: Putts, level: float, rises: np.ndarray, effects: Effects, values: np.ndarray
) -> np.ndarray:
    """What the effects add to the log rate. For those that stretch distances, that is all of g."""
    effect = by_putt(effects, values)
    if not effects.stretches:
        return effect
    return curve_at(putts.knots, level, rises, curve_places(putts.knots, putts.feet, effect))


@kernel
def _expand(
    putts: Putts, effects: Effects, log_rate: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The log likelihood's gradient and curvature in each effect, at `log_rate`."""
    moments = expectations(log_rate, weights, putts.scores[:2])
    gradient, curvature = np.zeros(len(effects.layer)), np.zeros(len(effects.layer))
    for layer in range(len(effects.member)):
        for i in range(len(log_rate)):
            mean, slope = moments[0, i], effects.slope[i] * effects.weight[layer, i]
            gradient[effects.member[layer, i]] += slope * (putts.counts[i] - mean)
            curvature[effects.member[layer, i]] += slope * slope * (moments[1, i] - mean * mean)
    return gradient, curvature


@kernel
def move_effects(
    rng: np.random.Generator,
    putts: Putts,
    kinds: EffectKinds,
    kind: int,
    tuning: Tuning,
    state: State,
    now: Current,
    accepted: np.ndarray,
) -> None:
    """Renew each effect, a layer at a time, then move their sd with all of them.

    Writes to `state.effects`, `state.scales[kind]`, `now` and `accepted`.
    """
    effects, values = effects_of(kinds, kind), values_of(kinds, kind, state.effects)
    steps, centre = tuning.steps, values_of(kinds, kind, tuning.centre.effects)
    level, size, own = state.theta[0], len(putts.counts), FIRST_EFFECT + 2 * kind
    rest = plus(now.log_rate, -1.0, _added(putts, level, now.rises, effects, values))
    # Expanding at a fixed centre keeps the proposal free of the effects' present values.
    central = plus(rest, 1.0, _added(putts, level, now.rises, effects, centre))
    gradient, curvature = _expand(putts, effects, central, now.weights)
    for k in range(len(values)):
        gradient[k] += curvature[k] * centre[k]

    # Where g bends, the betas get a second turn, with wider proposals that reach the tails.
    layers, rounds = len(effects.member), kinds.rounds[kind]
    renewals = (2 * layers if effects.stretches else layers) * (steps[own] > 0)
    moves = renewals + (steps[own + 1] > 0)
    for turn in range(rounds * moves):
        move, scale = turn % moves, state.scales[kind]
        renews, layer = move < renewals, move % layers
        block = own if renews else own + 1
        wide = layers <= move < renewals
        if wide and rng.random() > (scale / _BENDING_SD) ** 2:
            continue
        step, new_scale, hastings = varied(rng, steps[block]), scale, 0.0
        if not renews:
            prior = effects.scale_prior
            new_scale, hastings = propose_scale(rng, scale, prior, step, gradient, curvature)
            if new_scale == scale:
                continue
        correlation = math.cos(step * WHOLE_TURN)
        proposal, log_ratio = values.copy(), np.zeros(len(values))
        for k in range(len(values)):
            if renews and effects.layer[k] != layer:
                continue
            slope, precision = gradient[k], curvature[k]
            if wide:
                slope, precision = _TRUST * slope, _TRUST * precision - _LOOSENING / scale**2
            deviation = deviation_of(values[k], slope, precision, scale**2)
            moved = pcn_proposal(rng, deviation, correlation) if renews else deviation
            proposal[k], weight = value_of(moved, slope, precision, new_scale**2)
            log_ratio[k] = weight - value_of(deviation, slope, precision, scale**2)[1]
        log_rate = plus(rest, 1.0, _added(putts, level, now.rises, effects, proposal))
        likelihood = log_likelihood(putts.counts, log_rate, now.weights)
        if renews:
            kept = _accept_each(rng, effects, layer, log_ratio, log_rate, likelihood, now)
            for k in range(len(values)):
                if kept[k]:
                    values[k] = proposal[k]
                    accepted[block] += (not wide) / (rounds * len(values))
        elif accepts(
            rng, hastings + total(log_ratio) + total(likelihood) - total(now.log_likelihood)
        ):
            state.scales[kind] = new_scale
            overwrite(values, proposal, 0, len(values))
            adopt(now, log_rate, likelihood, 0, size)
            accepted[block] += 1 / rounds


@kernel
def _accept_each(
    rng: np.random.Generator,
    effects: Effects,
    layer: int,
    log_ratio: np.ndarray,
    log_rate: np.ndarray,
    likelihood: np.ndarray,
    now: Current,
) -> np.ndarray:
    """Which of the layer's proposals are accepted. Writes to `log_ratio` and `now`."""
    index = effects.member[layer]
    for i in range(len(index)):
        log_ratio[index[i]] += likelihood[i] - now.log_likelihood[i]
    kept = np.zeros(len(log_ratio))
    for k in range(len(kept)):
        if effects.layer[k] == layer and accepts(rng, log_ratio[k]):
            kept[k] = 1
    for i in range(len(index)):
        if kept[index[i]]:
            now.log_rate[i], now.log_likelihood[i] = log_rate[i], likelihood[i]
    return kept
