"""What the matches say of their sport, which chooses the score's law and scales the priors."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from .scale import POISSON_NOISE, SQUARE, Curve

type Dynamics = Literal["close", "wide", "even", "lasting"]

# By whether scores are counts.
LAW_NAMES = {True: "Poisson", False: "normal roots"}


class OwnLaw(NamedTuple):
    """The score law of a competition whose matches plainly do not follow their pool's."""

    competition: str
    counts: bool
    strength_noise: float
    tempo_noise: float
    ties: float


class Laws(NamedTuple):
    """For each match: whether its competition has its `own` law, and that or else its pool's."""

    own: np.ndarray
    counts: np.ndarray
    strength_noise: np.ndarray
    tempo_noise: np.ndarray
    ties: np.ndarray


class Sport(NamedTuple):
    """Scores are Poisson `counts`, or else their roots are normal.

    Teams are "close" in strength and change slowly, as in league football; or "wide" apart and
    quick to change; or "even" and as quick; or wide apart and "lasting", as nations are. The
    numbers are rough estimates. Older saved fits lack the later fields, and need their defaults.
    """

    counts: bool = True
    dynamics: Dynamics = "close"
    tempo: float = 2.4
    strength_noise: float = POISSON_NOISE
    tempo_noise: float = POISSON_NOISE
    ties: float = 0.0  # The log of how much more often they happen than the law would have it.
    # For each covariate, the most that counts, and then its mean and standard deviation.
    caps: tuple[float, ...] = ()
    centres: tuple[float, ...] = ()
    scales: tuple[float, ...] = ()
    straightness: float = 0.0
    # The widest margin of a close game, or 0 for none, and how far those go to the better side.
    narrow: int = 0
    close_wins: float = 0.0
    margins: tuple[float, ...] = ()  # As `ties`, for each from 1, if they are plainly uneven.
    by_competition: bool = False  # Whether each has its own level and home advantage.
    own_laws: tuple[OwnLaw, ...] = ()
    factored: bool = False  # Whether it has too many teams for the filter's whole covariance.

    @classmethod
    def as_saved(cls, fields: Mapping[str, Any]) -> Sport:
        """From its `_asdict`, after a trip through JSON."""
        sport = cls(**fields)
        return sport._replace(
            margins=tuple(sport.margins), own_laws=tuple(map(OwnLaw._make, sport.own_laws))
        )

    @property
    def curve(self) -> Curve:
        return Curve(self.straightness, self.tempo / 2) if self.straightness else SQUARE

    def laws(self, competitions: pd.Index, codes: np.ndarray) -> Laws:
        """In the matches of these `codes`. The one past `competitions` is a new competition's."""
        pooled = False, self.counts, self.strength_noise, self.tempo_noise, self.ties
        own = {law.competition: (True, *law[1:]) for law in self.own_laws}
        table = [*(own.get(name, pooled) for name in competitions), pooled]
        return Laws(*(np.array(column)[codes] for column in zip(*table, strict=True)))
