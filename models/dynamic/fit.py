"""A fit of dynamic ratings."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

import numpy as np
import pandas as pd
import xarray as xr

from sportsbayes.data_io import DataError

from ..competitions.matches import SCORES, SIDES
from ..fit import summarise
from ..goals.fit import GoalsFit
from ..spec import Spec
from .forecasts.seasons import Ahead, Reaction, play_seasons
from .inputs.timeline import OFF_SEASON_DAYS, ROUND_DAYS, day_numbers, weekly_rounds
from .sampler.learning import hyperparameters_at
from .sampler.smoothing import Smoothed, smooth
from .scale import rates
from .terms.channels import AWAY_SIGN, Channel, channel, root_slope
from .terms.scores import ScoreLaw, draw_scores, log_probability, score_grid
from .terms.state import project, rating_walks, terms


class DynamicFit(GoalsFit[Spec]):
    """Where the ratings stand now, how they got there, and what they forecast.

    `offence` and `defence` are the scores that a team would make and concede against an average
    rival at a neutral venue, as of its latest match.
    """

    @property
    def reported(self) -> list[str]:
        return ["offence", "defence", *self.design.priors]

    @property
    def with_priors(self) -> list[str]:
        """Ratings that drift have no prior of their own."""
        return list(self.design.priors)

    def scored_rows(self) -> pd.DataFrame:
        raise DataError(
            f"{type(self.spec).__name__} has ratings that move through time, so leaving one match "
            "out would let it learn from later ones. Compare it by backtest, which forecasts from "
            "the past alone."
        )

    @property
    def sampler(self) -> str:
        """Either "filter" or "nuts"."""
        return "nuts" if super().sampler == "nuts" else "filter"

    @cached_property
    def settings(self) -> dict[str, float]:
        """Each setting's posterior median, which forecasts use."""
        learned = {name: float(np.median(self.draws(name))) for name in self.design.priors}
        return learned | self.design.fixed

    @property
    def rated_teams(self) -> pd.Index:
        """The teams that have played, less those that have dropped out of their league."""
        return self.design.timeline.teams[self.design.current].rename("team")

    def rating_draws(self) -> tuple[np.ndarray, np.ndarray]:
        current = self.design.current
        return self.draws("offence")[:, current], self.draws("defence")[:, current]

    def history(self) -> pd.DataFrame:
        """Ratings through time, given all the matches: a row for each week that a team played.

        `matches` counts those played by then, and orders the rows where there are no dates.
        """
        return self._smoothed.history.copy()

    def home_advantage(self) -> pd.DataFrame:
        """The margin that playing at home is now worth, which all teams share."""
        offence, defence = self.rating_draws()
        tempo = (np.sqrt(offence) + np.sqrt(defence)).mean(axis=1)
        margin = np.subtract(*rates(self.draws("strength_home")[:, 0], tempo))
        return pd.DataFrame({"team": self.rated_teams, **summarise("home_advantage", margin)})

    def replicated_scores(self, draws: int = 200) -> tuple[np.ndarray, np.ndarray]:
        rng = np.random.default_rng(self.seed)
        strength, tempo = self._match_draws(draws, rng)
        scores = draw_scores(strength.ravel(), tempo.ravel(), *self._law.arrays(), rng)
        return scores[:, 0].reshape(strength.shape), scores[:, 1].reshape(strength.shape)

    def posterior_predictive(self) -> xr.Dataset:
        scores = np.stack(self.replicated_scores(self._draw_count), axis=-1)
        return self._like_observed(scores)

    def log_likelihood(self) -> xr.Dataset:
        """Of each score. The draws of different matches are not joint ones."""
        channels = self._match_draws(self._draw_count, np.random.default_rng(self.seed))
        scores = self.played[SCORES].to_numpy()
        by_draw = [log_probability(scores, s, t, self._law) for s, t in zip(*channels, strict=True)]
        return self._like_observed(np.array(by_draw))

    def prior(self, draws: int = 500, var_names: Sequence[str] | None = None) -> xr.DataTree:
        """The settings alone are quick. Anything more simulates the whole history."""
        rng, priors = np.random.default_rng(self.seed), self.design.priors
        if var_names is not None and priors.keys() >= set(var_names):
            drawn = hyperparameters_at(priors, rng.standard_normal((len(priors), 1, draws)))
            chosen = {name: (("chain", "draw"), drawn[name]) for name in var_names}
            return xr.DataTree.from_dict({"prior": xr.Dataset(chosen)})
        if var_names is not None:
            return super().prior(draws, var_names)
        channels = [f"match_{name}" for name in AWAY_SIGN]
        tree = super().prior(draws, [*self.reported, *channels])
        by_draw = {name: values[0].values for name, values in tree["prior"].data_vars.items()}
        strength, tempo = (by_draw[name].take(self.design.as_given, 1) for name in channels)
        scores = [
            draw_scores(
                strength[draw],
                tempo[draw],
                *ScoreLaw.of(
                    self.design.fixed | {name: by_draw[name][draw] for name in priors}
                ).arrays(),
                rng,
            )
            for draw in range(draws)
        ]
        tree["prior_predictive"] = self._like_observed(np.array(scores), chains=1)
        return tree

    def _score_grids(self, fixtures: pd.DataFrame) -> Iterator[np.ndarray]:
        timeline, known = self.design.timeline, np.full(len(fixtures), len(self.design))
        schedule = timeline.code(fixtures, self._fixture_days(fixtures), known)
        steps, moments = timeline.ahead(schedule, known), []
        for each in self._channels:
            state = self._states(each, timeline.owners, slice(None))
            ahead = terms(each, timeline.owners, steps, schedule.at_home)
            moments.append(project(state.mean(axis=0), np.cov(state.T), ahead))
        law = self._law.arrays()
        return (score_grid(row, *law) for row in np.hstack(moments))

    def _simulate_scores(
        self, fixtures: pd.DataFrame, seasons: int, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        # Undated fixtures may be listed team by team, so they take their turns at random.
        undated = rng.permutation(np.flatnonzero(fixtures["date"].isna()))
        days = self._fixture_days(fixtures)
        days[undated] += weekly_rounds(fixtures[SIDES].to_numpy()[undated])
        order = np.argsort(days, kind="stable")
        timeline, known = self.design.timeline, np.full(len(fixtures), len(self.design))
        schedule = timeline.code(fixtures.iloc[order], days[order], known)
        steps = timeline.ahead(schedule, known, in_turn=True)
        owners = timeline.owners | {"team": max(len(timeline.teams), schedule.teams.max() + 1)}
        chosen = rng.integers(self._draw_count, size=seasons)
        strength, tempo = (
            Ahead(
                np.ascontiguousarray(self._states(each, owners, chosen).T),
                terms(each, owners, steps, schedule.at_home),
            )
            for each in self._channels
        )
        follow = self.settings.get("strength_odds_follow_score", 0.0)
        reaction = Reaction(follow, root_slope(self.design.high_scoring))
        scores = play_seasons(strength, tempo, reaction, *self._law.arrays(), rng)
        home, away = scores[:, np.argsort(order)]
        return home.T, away.T

    def _fixture_days(self, fixtures: pd.DataFrame) -> np.ndarray:
        """Each one's own day, else the next round's, which in a new season follows a break."""
        latest = self.design.timeline.schedule.day[-1]
        to_come = set(self.data["season"]) - set(self.played["season"])
        wait = np.where(fixtures["season"].isin(to_come), OFF_SEASON_DAYS, ROUND_DAYS)
        dated = fixtures["date"].notna() & self.played["date"].notna().any()
        return np.where(dated, np.fmax(day_numbers(fixtures["date"]), latest), latest + wait)

    @cached_property
    def _channels(self) -> list[Channel]:
        return [rating_walks(channel(name, self.design, self.settings)) for name in AWAY_SIGN]

    def _states(
        self, of: Channel, owners: Mapping[str, int], chosen: slice | np.ndarray
    ) -> np.ndarray:
        """The `chosen` draws of a channel's state, with room for `owners`."""
        blocks = []
        for name, walk in of.walks.items():
            draws = self.draws(f"{of.name}_{name}")[chosen]
            blocks += [draws, np.zeros((len(draws), owners[walk.track] - draws.shape[1]))]
        return np.hstack(blocks)

    def _match_draws(self, draws: int, rng: np.random.Generator) -> np.ndarray:
        """(channel, draw, row of `played`)."""
        as_given = self.design.as_given
        if self.sampler == "nuts":
            chosen = np.linspace(0, self._draw_count - 1, draws).round().astype(int)
            return np.array([self.draws(f"match_{n}")[np.ix_(chosen, as_given)] for n in AWAY_SIGN])
        mean, variance = self._smoothed.matches[:, :, None, as_given]
        return rng.normal(mean, np.sqrt(np.maximum(variance, 0)), (2, draws, len(as_given)))

    @cached_property
    def _smoothed(self) -> Smoothed:
        return smooth(self.design, self.settings)

    @cached_property
    def _law(self) -> ScoreLaw:
        self._require_stock_terms()
        return ScoreLaw.of(self.settings)
