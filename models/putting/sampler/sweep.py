"""Metropolis-within-Gibbs: every block's move in turn."""

import numpy as np

from ...sampling.kernels.compiling import kernel
from .curve_move import implied, move_curve
from .effect_moves import by_putt, effects_of, move_effects, values_of
from .field_moves import move_field
from .likelihood import curve_places
from .prior_moves import redraw_scale, trade_effects, trade_field
from .proposals import overwrite, plus, total
from .state import CURVE, DELTA, FIRST_EFFECT, LAMBDA, SIGMA, Current, Problem, State, Tuning


@kernel
def _sum_of_effects(problem: Problem, state: State, stretching: np.bool_) -> np.ndarray:
    kinds, summed = problem.effects, np.zeros(len(problem.putts.counts))
    for kind in range(len(state.scales)):
        if kinds.stretches[kind] == stretching:
            values = values_of(kinds, kind, state.effects)
            summed = plus(summed, 1.0, by_putt(effects_of(kinds, kind), values))
    return summed


@kernel
def places_of(problem: Problem, state: State) -> np.ndarray:
    putts = problem.putts
    return curve_places(putts.knots, putts.feet, _sum_of_effects(problem, state, np.bool_(True)))


@kernel
def current(problem: Problem, state: State) -> Current:
    """Each putt's log rate and likelihood, from scratch."""
    rest = plus(_sum_of_effects(problem, state, np.bool_(False)), 1.0, state.field)
    rest = plus(rest, 1.0, problem.putts.offset)
    return implied(problem.putts, state.theta, places_of(problem, state), rest, np.bool_(True))


@kernel
def run_sweeps(
    rng: np.random.Generator,
    problem: Problem,
    state: State,
    tuning: Tuning,
    draws: int,
    sweeps: int,
) -> tuple[np.ndarray, np.ndarray]:
    """`state.flat` after every `sweeps` sweeps, and each block's acceptances. Writes to `state`.

    It gives up at once if it needs a node of delta that is not ready, and marks `tuning.wanted`.
    """
    putts, curve, kinds, field = problem
    now, steps = current(problem, state), tuning.steps
    trace, acceptances = np.empty((draws, len(state.flat))), np.zeros((draws, len(steps)))
    for draw in range(draws):
        accepted = acceptances[draw]
        for _ in range(sweeps):
            if steps[CURVE]:
                places = places_of(problem, state)
                accepted[CURVE] += move_curve(
                    rng, putts, curve, state.theta, places, now, steps[CURVE]
                )
            for kind in range(len(state.scales)):
                own = FIRST_EFFECT + 2 * kind
                renews, rescales = steps[own], steps[own + 1]
                values = values_of(kinds, kind, state.effects)
                if renews or rescales:
                    move_effects(rng, putts, kinds, kind, tuning, state, now, accepted)
                if rescales:
                    state.scales[kind] = redraw_scale(
                        rng, kinds.scale_prior[kind], values, state.scales[kind]
                    )
                if renews and curve.level_is_ours and not kinds.stretches[kind]:
                    trade_effects(rng, curve, values, state.scales[kind], state)
            if steps[LAMBDA] or steps[SIGMA] or steps[DELTA]:
                move_field(rng, putts, field, tuning, state, now, accepted)
                if total(tuning.wanted):
                    return trace, acceptances
            if steps[LAMBDA] and curve.level_is_ours and len(state.field) == len(putts.counts):
                trade_field(rng, curve, field, state)
        overwrite(trace[draw], state.flat, 0, len(state.flat))
    return trace, acceptances
