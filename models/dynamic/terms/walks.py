"""A random walk, and how it moves from one match to the next."""

from collections.abc import Callable
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from ..hyperparameters import FOR_EVER
from ..inputs.timeline import ABSENCE_DAYS, BREAK_DAYS, Schedule, Steps


class Move(NamedTuple):
    """Before a match, a walk becomes `decay` times itself plus Normal(`shift`, `variance`)."""

    decay: Any
    shift: Any
    variance: Any


@dataclass(frozen=True)
class Walk:
    """An Ornstein-Uhlenbeck process from Normal(`start`, `spread`), for each owner on `track`."""

    track: str
    spread: Any
    loadings: dict[str, Any] = field(default_factory=dict)
    start: float = 0.0
    memory: Any = FOR_EVER  # The days in which it fades to 1/e of itself.
    drift: Any = 0.0  # Its standard deviation over one day,
    shake: Any = 0.0  # and more over a break,
    regression: Any = 0.0  # over which it also keeps only exp(-regression) of itself.
    run_in: Any = 0.0  # More drift still, by the end of a season.
    newcomer: Any = 0.0
    newcomer_spread: Any = None
    absence: Any = 0.0  # After a year away it keeps exp(-absence), and is otherwise a newcomer.
    kick: Any = 0.0  # Added after each match, as (match, side).
    # What it is multiplied by, as (match, side), if it is no part of a rating on neutral ground.
    regressor: Callable[[Schedule, Steps], np.ndarray] | None = None

    def move(self, steps: Steps, xp: ModuleType = np) -> Move:
        """The move at each step. `xp` is NumPy or `pytensor.tensor`."""
        rested, returning = steps.days >= BREAK_DAYS, steps.days > ABSENCE_DAYS
        faded = xp.expm1(-steps.days / self.memory)
        drifted = -(self.drift**2) * self.memory / 2 * faded * (2 + faded) + self.shake**2 * rested
        drifted += (self.run_in * steps.run_in) ** 2 * steps.days * ~rested
        kept = ~steps.first * (1 + returning * xp.expm1(-self.absence))
        late = steps.late | returning
        late_spread = self.spread if self.newcomer_spread is None else self.newcomer_spread
        return Move(
            kept * (1 + faded) * (1 + rested * xp.expm1(-self.regression)),
            (1 - kept) * (self.start + self.newcomer * late),
            kept**2 * drifted + (1 - kept**2) * xp.where(late, late_spread, self.spread) ** 2,
        )


def stationary(track: str, spread: Any, memory: float) -> Walk:
    """A walk whose standard deviation stays at `spread`."""
    return Walk(track, spread, memory=memory, drift=spread * (2 / memory) ** 0.5)
