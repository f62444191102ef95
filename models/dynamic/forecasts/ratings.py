"""One pool's ratings as a fit holds them, and what they forecast."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from ..design import Design
from ..inputs.timeline import Schedule
from ..sampler.filtering import law_in_matches, run_filters
from ..sampler.smoothing import Smoothed, smooth
from ..scale import SCORED, root_slope
from ..terms.channels import Channel, channel
from ..terms.laws import score_law
from ..terms.scores import ScoreLaw
from ..terms.state import (
    VarianceOf,
    against_average,
    outlook,
    project,
    project_mean,
    rating_walks,
    terms,
)
from .fixtures import Fixtures
from .seasons import Ahead, Reaction, play_seasons

# Fixtures whose draws are summed at once: few enough to stay in the processor's cache.
_BATCH = 16


@dataclass(frozen=True, eq=False)
class Ratings:
    """`posterior` gives the draws of a variable of the whole model, by its name."""

    design: Design
    posterior: Callable[[str], np.ndarray]

    def draws(self, name: str) -> np.ndarray:
        """Of one of this pool's variables."""
        return self.posterior(self.design.named(name))

    @cached_property
    def hyperparameters(self) -> dict[str, float]:
        """Each at its posterior median, which forecasts use."""
        learned = {name: float(np.median(self.draws(name))) for name in self.design.priors}
        return learned | self.design.fixed

    @cached_property
    def channels(self) -> dict[str, Channel]:
        return {
            name: rating_walks(channel(name, self.design, self.hyperparameters))
            for name in self.design.readings
        }

    @cached_property
    def smoothed(self) -> Smoothed:
        return smooth(self.design, self.hyperparameters)

    @cached_property
    def law_in_matches(self) -> ScoreLaw:
        """The law of each played match, in order of play."""
        runs = run_filters(self.design, self.hyperparameters) if "draw" in self.channels else {}
        return law_in_matches(self.design, self.hyperparameters, runs)

    def against_average(self, name: str) -> np.ndarray:
        """(draw, team): a channel against an average rival at a neutral venue."""
        of, design = self.channels[name], self.design
        return against_average(of, design, design.current, self._states(of, design.timeline.owners))

    def circumstances(self, name: str, fixtures: Fixtures) -> np.ndarray:
        """(draw, fixture): what the venue and the covariates add to a channel."""
        of, schedule = self.channels[name], self.schedule(fixtures)
        steps = self.design.timeline.ahead(schedule, self._known(fixtures))
        added = np.zeros((len(self.draws(f"{name}_core")), len(schedule.day)))
        for key, walk in of.walks.items():
            if walk.track == "league" and key != "level":
                added += self.draws(f"{name}_{key}") @ of.signs(walk, schedule, steps).T
        return added

    def outlook(self, fixtures: Fixtures) -> tuple[np.ndarray, np.ndarray]:
        """What `score_grid` takes for each fixture."""
        timeline, schedule = self.design.timeline, self.schedule(fixtures)
        steps, moments = timeline.ahead(schedule, self._known(fixtures)), {}
        for name, each in self.channels.items():
            ahead = terms(each, timeline.owners, steps, schedule)
            moments[name] = project(*self._beliefs[name], ahead)
        return outlook(moments, self.design, self.hyperparameters, schedule, fixtures.factors)

    def play(self, fixtures: Fixtures, chosen: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Scores as (side, fixture, season), for fixtures in order of play and `chosen` draws."""
        timeline, schedule = self.design.timeline, self.schedule(fixtures)
        known = self._known(fixtures)
        steps = timeline.ahead(schedule, known, in_turn=True)
        owners = timeline.owners | {
            track: max(timeline.owners[track], codes.max() + 1)
            for track, codes in schedule.tracks.items()
        }
        strength, tempo = (
            Ahead.of(self._states(each, owners), chosen, terms(each, owners, steps, schedule))
            for each in map(self.channels.__getitem__, SCORED)
        )
        mismatch, laws = self.hyperparameters["tempo_mismatch"], self._law(schedule, known)
        rows = laws.rows(len(known), fixtures.factors)
        return play_seasons(strength, tempo, mismatch, self._reaction(schedule), rows, rng)

    def _law(self, fixtures: Schedule, known: np.ndarray) -> ScoreLaw:
        design, timeline, draw = self.design, self.design.timeline, np.zeros(len(known))
        if "draw" in self.channels:
            steps = timeline.ahead(fixtures, known)
            ahead = terms(self.channels["draw"], timeline.owners, steps, fixtures)
            draw = project_mean(self._beliefs["draw"][0], ahead)
        return score_law(design, self.hyperparameters, draw, fixtures)

    def _reaction(self, fixtures: Schedule) -> Reaction:
        """To first order in the margin, of which a win's surprise is sqrt(2 / pi) / noise."""
        score, win, passing = (
            self.hyperparameters.get(f"strength_odds_{name}", 0.0)
            for name in ("follow_score", "follow_win", "passing")
        )
        laws = self.design.laws(fixtures)
        rate = score + win * (2 / np.pi) ** 0.5 / laws.strength_noise
        passing *= "recent" in self.channels["strength"].walks
        return Reaction(rate, passing, root_slope(laws.counts))

    @cached_property
    def _beliefs(self) -> dict[str, tuple[np.ndarray, VarianceOf]]:
        """The mean of each channel's draws, and the variance of any sum of them."""
        beliefs: dict[str, tuple[np.ndarray, VarianceOf]] = {}
        for name, of in self.channels.items():
            draws = self._states(of, self.design.timeline.owners)
            beliefs[name] = draws.mean(axis=0), partial(_variance_of, np.ascontiguousarray(draws.T))
        return beliefs

    def _known(self, fixtures: Fixtures) -> np.ndarray:
        return np.full(len(fixtures.day), len(self.design))

    def schedule(self, fixtures: Fixtures) -> Schedule:
        """The fixtures in this pool's codes."""
        known = self._known(fixtures)
        return self.design.timeline.code(fixtures.table, fixtures.day, known, fixtures.covariates)

    def _states(self, of: Channel, owners: Mapping[str, int]) -> np.ndarray:
        """The draws of a channel's state, with room for `owners`."""
        blocks = []
        for name, walk in of.walks.items():
            draws = self.draws(f"{of.name}_{name}")
            blocks += [draws, np.zeros((len(draws), owners[walk.track] - draws.shape[1]))]
        return np.hstack(blocks)


def _variance_of(draws: np.ndarray, slots: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Of each row's weighted sum of `draws`, which are (slot, draw)."""
    variances = np.empty(len(slots))
    for start in range(0, len(slots), _BATCH):
        rows = slice(start, start + _BATCH)
        variances[rows] = (weights[rows, None] @ draws[slots[rows]])[:, 0].var(axis=1, ddof=1)
    return variances
