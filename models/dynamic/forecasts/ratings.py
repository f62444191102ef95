"""One pool's ratings as a fit holds them, and what they forecast."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..design import Design
from ..inputs.timeline import Schedule
from ..sampler.filtering import law_in_matches, run_filters
from ..sampler.smoothing import Smoothed, smooth
from ..scale import SCORED, root_slope
from ..terms.channels import Channel, channel
from ..terms.scores import ScoreLaw
from ..terms.state import against_average, outlook, project, rating_walks, terms
from .fixtures import Fixtures
from .seasons import Ahead, Reaction, play_seasons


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
        return law_in_matches(self.hyperparameters, runs)

    def against_average(self, name: str) -> np.ndarray:
        """(draw, team): a channel against an average rival at a neutral venue."""
        of, design = self.channels[name], self.design
        return (
            self._states(of, design.timeline.owners) @ against_average(of, design, design.current).T
        )

    def effects(self, rival: bool) -> np.ndarray:
        """(draw, covariate): the change in a side's own log rate, or its rival's, for one unit."""
        effects = []
        for index, paired in enumerate(self.design.covariates.paired):
            effect = self.draws(f"tempo_effect_{index}")
            if paired:
                effect = (
                    effect + (-1 if rival else 1) * self.draws(f"strength_effect_{index}")
                ) / 2
            effects.append(effect / self.design.sport.scales[index])
        return np.hstack(effects)

    def circumstances(self, name: str, fixtures: Fixtures) -> np.ndarray:
        """(draw, fixture): what the venue and the covariates add to a channel."""
        of, schedule = self.channels[name], self._schedule(fixtures)
        added = np.zeros((len(self.draws(f"{name}_core")), len(schedule.day)))
        for key, walk in of.walks.items():
            if key == "home" or walk.regressor is not None:
                added += self.draws(f"{name}_{key}") @ of.signs(walk, schedule).T
        return added

    def outlook(self, fixtures: Fixtures) -> tuple[np.ndarray, np.ndarray]:
        """What `score_grid` takes for each fixture."""
        timeline, schedule = self.design.timeline, self._schedule(fixtures)
        steps, moments = timeline.ahead(schedule, self._known(fixtures)), {}
        for name, each in self.channels.items():
            ahead = terms(each, timeline.owners, steps, schedule)
            moments[name] = project(*self._state_moments[name], ahead)
        return outlook(moments, self.hyperparameters, fixtures.factors)

    def play(self, fixtures: Fixtures, chosen: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Scores as (side, fixture, season), for fixtures in order of play and `chosen` draws."""
        timeline, schedule = self.design.timeline, self._schedule(fixtures)
        steps = timeline.ahead(schedule, self._known(fixtures), in_turn=True)
        owners = timeline.owners | {"team": max(len(timeline.teams), schedule.teams.max() + 1)}
        strength, tempo = (
            Ahead(
                np.ascontiguousarray(self._states(each, owners)[chosen].T),
                terms(each, owners, steps, schedule),
            )
            for each in map(self.channels.__getitem__, SCORED)
        )
        follow = self.hyperparameters.get("strength_odds_follow_score", 0.0)
        reaction = Reaction(follow, root_slope(self.design.sport.counts))
        mismatch, laws = self.hyperparameters["tempo_mismatch"], self.outlook(fixtures)[1]
        return play_seasons(strength, tempo, mismatch, reaction, laws, rng)

    @cached_property
    def _state_moments(self) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        owners = self.design.timeline.owners
        states = {name: self._states(of, owners) for name, of in self.channels.items()}
        return {name: (draws.mean(axis=0), np.cov(draws.T)) for name, draws in states.items()}

    def _known(self, fixtures: Fixtures) -> np.ndarray:
        return np.full(len(fixtures.day), len(self.design))

    def _schedule(self, fixtures: Fixtures) -> Schedule:
        known = self._known(fixtures)
        return self.design.timeline.code(fixtures.table, fixtures.day, known, fixtures.covariates)

    def _states(self, of: Channel, owners: Mapping[str, int]) -> np.ndarray:
        """The draws of a channel's state, with room for `owners`."""
        blocks = []
        for name, walk in of.walks.items():
            draws = self.draws(f"{of.name}_{name}")
            blocks += [draws, np.zeros((len(draws), owners[walk.track] - draws.shape[1]))]
        return np.hstack(blocks)
