"""Metropolis-within-Gibbs: every block's move in turn."""

import numpy as np

from ...sampling.compiling import kernel
from .curve_move import implied, move_curve
from .effect_moves import by_putt, move_effects
from .field_moves import move_field
from .likelihood import curve_places
from .prior_moves import redraw_scale, trade_effects, trade_field
from .proposals import overwrite, plus
from .state import BETA, Current, Problem, State, Tuning


@kernel
def _places(problem: Problem, state: State) -> np.ndarray:
    beta = by_putt(problem.effects[BETA], state.effects[BETA])
    return curve_places(problem.putts.knots, problem.putts.feet, beta)


@kernel
def current(problem: Problem, state: State) -> Current:
    """Each putt's log rate and likelihood, from scratch."""
    rest = plus(np.zeros(len(problem.putts.counts)), 1.0, state.field)
    for kind in range(BETA + 1, len(state.effects)):
        rest = plus(rest, 1.0, by_putt(problem.effects[kind], state.effects[kind]))
    return implied(problem.putts, state.theta, _places(problem, state), rest)


@kernel
def run_sweeps(
    rng: np.random.Generator,
    problem: Problem,
    state: State,
    tuning: Tuning,
    draws: int,
    sweeps: int,
) -> tuple[np.ndarray, np.ndarray]:
    """`state.flat` after every `sweeps` sweeps, and each block's acceptances. Writes to `state`."""
    putts, curve, effects, field = problem
    now, steps = current(problem, state), tuning.steps
    trace, acceptances = np.empty((draws, len(state.flat))), np.zeros((draws, len(steps)))
    for draw in range(draws):
        accepted = acceptances[draw]
        for _ in range(sweeps):
            if len(curve.root):
                places = _places(problem, state)
                move_curve(rng, putts, curve, state.theta, places, now, steps, accepted)
            for kind in range(len(effects)):
                if len(state.effects[kind]):
                    centre = tuning.centre.effects[kind]
                    move_effects(
                        rng, putts, effects[kind], kind, centre, state, now, steps, accepted
                    )
                    if effects[kind].scale_prior:
                        redraw_scale(rng, effects[kind].scale_prior, kind, state)
                    if kind != BETA and curve.level_is_learned:
                        trade_effects(rng, curve, kind, state)
            if len(state.field):
                move_field(rng, putts, field, tuning.centre.field, state, now, steps, accepted)
                if curve.level_is_learned and len(state.field) == len(putts.counts):
                    trade_field(rng, curve, field, state)
        overwrite(trace[draw], state.flat, 0, len(state.flat))
    return trace, acceptances
