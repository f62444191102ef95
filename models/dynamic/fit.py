"""A fit of dynamic ratings."""

from __future__ import annotations

import json
import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
import xarray as xr

from sportsbayes.data_io.errors import DataError, OptionError, counted, listed

from ..competitions.matches import SIDES
from ..fit import summarise
from ..goals.fit import GoalsFit
from . import packing
from .forecasts import summaries
from .forecasts.between import outlook_between, play_between
from .forecasts.fixtures import Fixtures
from .forecasts.ratings import Ratings
from .inputs.timeline import OFF_SEASON_DAYS, ROUND_DAYS, day_numbers, weekly_rounds
from .older_formats import as_format_1, format_1_pools, saved_pools
from .pools import Pools
from .sampler.checks import one_step_ahead
from .sampler.learning import Search, hyperparameters_at
from .scale import SCORED
from .sport import LAW_NAMES
from .terms.score_kernels import draw_scores, score_grids
from .terms.scores import LAW_COLUMNS, log_probability_by_law

_log = logging.getLogger(__name__)


class DynamicFit(GoalsFit):
    """Where the ratings stand now, how they got there, and what they forecast.

    `offence` and `defence` are the scores that a team would make and concede against an average
    rival at a neutral venue, as of its latest match.
    """

    @cached_property
    def design(self) -> Pools:
        pools = self.spec.design(self.data)
        if "sports" in self.idata.attrs:
            return saved_pools(pools, self.idata.attrs["sports"])
        return format_1_pools(pools, normal_roots=self.has("strength_noise"))

    @property
    def reported(self) -> list[str]:
        walks = (
            [rv.name for rv in self.model.free_RVs if "_steps" in rv.name] if self.changed else []
        )
        stock = ["offence", "defence", *self.design.priors, packing.SETTINGS]
        return self._with_users_variables(stock, walks)

    @property
    def with_priors(self) -> list[str]:
        """Ratings that drift have no prior of their own."""
        unlisted = "offence", "defence", packing.SETTINGS
        return [name for name in self.reported if name not in unlisted]

    def draws(self, name: str) -> np.ndarray:
        if name not in self._packed:
            return super().draws(name)
        holder, place = self._packed[name]
        return super().draws(holder)[:, place]

    @cached_property
    def _packed(self) -> dict[str, tuple[str, int | slice]]:
        return packing.places(self.idata.posterior.to_dataset())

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

    @property
    def assignment(self) -> pd.DataFrame:
        if self.sampler == "nuts":
            return super().assignment
        laplace = "Laplace's approximation", "independent normal draws about the posterior mode"
        kalman = "Kalman filter", "independent draws of where the walk stands now"
        rows = [(name, *laplace) for name in self.design.priors] + [
            (pool.design.named(f"{name}_{walk}"), *kalman)
            for pool in self._pools
            for name, of in pool.channels.items()
            for walk in of.walks
        ]
        return pd.DataFrame(rows, columns=["variable", "step", "proposal"]).assign(
            acceptance=np.nan
        )

    @property
    def optimiser(self) -> pd.DataFrame:
        """`pool, part, iterations, last_step, converged`: how each search for settings ended.

        `last_step` is how far it still had to go, in standard errors. NUTS has no such search.
        """
        searches = json.loads(self.idata.attrs.get("searches", "[]"))
        return pd.DataFrame(searches, columns=["pool", *Search._fields])

    @property
    def converged(self) -> bool:
        """The filter's draws are independent, so what can fail is its search for the settings."""
        return super().converged and bool(self.optimiser["converged"].all())

    def one_step_ahead(self) -> pd.DataFrame:
        """How the latest matches compare with their forecasts from the matches before each.

        A row has `pool, statistic, matches, observed, expected` and the gap's `z` score.
        """
        tables = [one_step_ahead(pool.design, pool.hyperparameters) for pool in self._stock_pools]
        return _by_pool(tables)

    @property
    def settings(self) -> dict[str, float]:
        """Each setting's posterior median, which forecasts use, or the number that fixes it."""
        return {
            pool.design.named(name): value
            for pool in self._pools
            for name, value in pool.hyperparameters.items()
        }

    def pools(self) -> pd.DataFrame:
        """The sets of teams that were modelled apart, and the score law and dynamics of each."""
        return pd.DataFrame(
            {
                "pool": number,
                "competitions": listed(filter(None, pool.timeline.competitions), 3),
                "teams": len(pool.timeline.teams),
                "matches": len(pool),
                "law": LAW_NAMES[pool.sport.counts],
                "dynamics": pool.sport.dynamics,
            }
            for number, pool in enumerate(self.design.members, 1)
        )

    def competitions(self) -> pd.DataFrame:
        """`pool, competition, matches, law, own_law, total, home_advantage`, for each.

        `total` and `home_advantage` are the expected total and margin, now, of two teams that are
        average for it.
        """
        return _by_pool([summaries.competitions(pool) for pool in self._stock_pools])

    @cached_property
    def rated_teams(self) -> pd.Index:
        """The teams that are still playing, and have enough links to the rest to be placed."""
        left_out = self.unrated().query("reason != 'left its league'")
        if len(left_out):
            _log.warning(
                "The ratings leave out %s with no recent match or few links to the rest: %s.",
                *(counted(len(left_out), "team"), listed(left_out["team"])),
            )
        return self.design.teams[self.design.unranked == ""].rename("team")

    def unrated(self) -> pd.DataFrame:
        """`team, reason`: those that `ratings` leaves out. They can still be forecast."""
        table = pd.DataFrame({"team": self.design.teams, "reason": self.design.unranked})
        return table[table["reason"] != ""].reset_index(drop=True)

    def rating_draws(self) -> tuple[np.ndarray, np.ndarray]:
        ranked = self.design.unranked == ""
        return self.draws("offence")[:, ranked], self.draws("defence")[:, ranked]

    def history(self) -> pd.DataFrame:
        """Ratings through time, given all the matches: a row for each week that a team played.

        `matches` counts those played by then, and orders the rows where there are no dates.
        """
        return pd.concat([pool.smoothed.history for pool in self._stock_pools], ignore_index=True)

    def home_advantage(self) -> pd.DataFrame:
        """The margin that playing at home is now worth, in each team's usual competition."""
        tables = []
        for pool in self._stock_pools:
            teams = pool.design.timeline.teams[pool.design.current]
            margins = summaries.home_advantages(pool)
            tables.append(pd.DataFrame({"team": teams, **summarise("home_advantage", margins)}))
        return pd.concat(tables).sort_values("team", ignore_index=True)

    def effects(self, on: Literal["own", "rival"] = "own") -> pd.DataFrame:
        """`covariate, effect, lower, upper`: the change in log rate for one unit of each column.

        A side's own value can also change its rival's rate. Several pools each have their rows.
        """
        if on not in ("own", "rival"):
            raise OptionError("on", f"must be own or rival, not {on!r}.")
        if not self.spec.covariates:
            return super().effects()
        names = {"covariate": self.spec.covariates}
        table = _by_pool(
            [
                pd.DataFrame(names | summarise("effect", summaries.effects(pool, on == "rival")))
                for pool in self._stock_pools
            ]
        )
        return table if len(self._pools) > 1 else table.drop(columns="pool")

    def replicated_scores(self, draws: int = 200) -> tuple[np.ndarray, np.ndarray]:
        rng = np.random.default_rng(self.seed)
        scores = np.empty((draws, len(self.design.whole), 2), np.int32)
        for pool in self._stock_pools:
            laws = pool.law_in_matches.rows(len(pool.design))
            for draw, (strength, tempo) in enumerate(self._match_draws(pool, draws, rng)):
                scores[draw, pool.design.order] = draw_scores(strength, tempo, laws, rng)
        return scores[..., 0], scores[..., 1]

    def posterior_predictive(self) -> xr.Dataset:
        if self.changed:
            return super().posterior_predictive()
        return self._like_observed(np.stack(self.replicated_scores(self._draw_count), axis=-1))

    def log_likelihood(self) -> xr.Dataset:
        """Of each score. From the filter, the draws of different matches are not joint ones."""
        if self.sampler == "nuts":
            import pymc as pm

            names = ["score"] if "score" in self.model.named_vars else None
            options = {"extend_inferencedata": False, "progressbar": False}
            return pm.compute_log_likelihood(
                self.idata, var_names=names, model=self.model, **options
            )
        rng, parts = np.random.default_rng(self.seed), []
        for pool in self._pools:
            design, channels = pool.design, self._match_draws(pool, self._draw_count, rng)
            law, counts = pool.law_in_matches, design.laws().counts
            parts.append(
                [
                    log_probability_by_law(design.scores, strength, tempo, law, counts)
                    for strength, tempo in channels
                ]
            )
        return self._like_observed(np.hstack(parts)[:, self.design.as_given])

    def prior(self, draws: int = 500, var_names: Sequence[str] | None = None) -> xr.DataTree:
        """The settings alone are quick. Anything more simulates the whole history."""
        if self.changed:
            return super().prior(draws, var_names)
        if var_names is None or not self.design.priors.keys() >= set(var_names):
            return super().prior(
                draws, var_names or ["offence", "defence", *self.with_priors, "score"]
            )
        rng = np.random.default_rng(self.seed)
        drawn: dict[str, tuple] = {}
        for pool in self.design.members:
            own = hyperparameters_at(pool.priors, rng.standard_normal((len(pool.priors), 1, draws)))
            drawn |= {pool.named(name): (("chain", "draw"), each) for name, each in own.items()}
        return xr.DataTree.from_dict(
            {"prior": xr.Dataset({name: drawn[name] for name in var_names})}
        )

    def fixture_grids(self, fixtures: pd.DataFrame) -> Iterator[np.ndarray]:
        coded = self._fixtures(fixtures)
        moments, laws = np.empty((len(fixtures), 4)), np.empty((len(fixtures), LAW_COLUMNS))
        for home, away, rows in self._pairings(fixtures):
            some = coded.only(rows)
            if home is away:
                moments[rows], laws[rows] = home.outlook(some)
            else:
                moments[rows], laws[rows] = outlook_between(home, away, some, self.spec.league_gaps)
        grids = score_grids(moments, laws)
        return grids if "sports" in self.idata.attrs else map(as_format_1, grids, laws)

    def fixture_scores(
        self, fixtures: pd.DataFrame, seasons: int, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        coded = self._fixtures(fixtures)
        # Undated fixtures may be listed team by team, so they take their turns at random.
        undated = rng.permutation(np.flatnonzero(fixtures["date"].isna()))
        coded.day[undated] += weekly_rounds(fixtures[SIDES].to_numpy()[undated])
        chosen = rng.integers(self._draw_count, size=seasons)
        scores = np.empty((2, len(fixtures), seasons), np.int32)
        # A league's unknown standard is the same all season, whichever other it meets.
        standards = defaultdict[Ratings, np.ndarray](lambda: rng.standard_normal((seasons, 1)))
        for home, away, rows in self._pairings(fixtures):
            rows = rows[np.argsort(coded.day[rows], kind="stable")]
            some = coded.only(rows)
            if home is away:
                scores[:, rows] = home.play(some, chosen, rng)
            else:
                gaps, errors = self.spec.league_gaps, (standards[home], standards[away])
                scores[:, rows] = play_between(home, away, some, gaps, chosen, errors, rng)
        return scores[0].T, scores[1].T

    def _pairings(self, fixtures: pd.DataFrame) -> Iterator[tuple[Ratings, Ratings, np.ndarray]]:
        """The home side's pool, the away side's, and the fixtures between the two."""
        pools, numbers = self._stock_pools, self.design.of_fixtures(fixtures)
        for home, away in np.unique(numbers, axis=0):
            yield pools[home], pools[away], np.flatnonzero((numbers == [home, away]).all(axis=1))

    def _fixtures(self, table: pd.DataFrame) -> Fixtures:
        """Each on its own day, else the next round's, which in a new season follows a break."""
        last_days = np.array([pool.timeline.schedule.day[-1] for pool in self.design.members])
        latest = last_days[self.design.of_fixtures(table)[:, 0]]
        to_come = set(self.data["season"].unique()) - set(self.played["season"].unique())
        wait = np.where(table["season"].isin(to_come), OFF_SEASON_DAYS, ROUND_DAYS)
        dated = table["date"].notna() & self.played["date"].notna().any()
        days = np.where(dated, np.fmax(day_numbers(table["date"]), latest), latest + wait)
        return Fixtures.of(table, days, self.design.whole.covariates)

    def _match_draws(
        self, pool: Ratings, draws: int, rng: np.random.Generator
    ) -> Iterator[np.ndarray]:
        """Each draw's (channel, match of the pool)."""
        if self.sampler == "nuts":
            for draw in np.linspace(0, self._draw_count - 1, draws).round().astype(int):
                yield np.array([pool.draws(f"match_{name}")[draw] for name in SCORED])
            return
        mean, variance = pool.smoothed.matches
        sd = np.sqrt(np.maximum(variance, 0))
        for _ in range(draws):
            yield np.ascontiguousarray(mean + sd * rng.standard_normal(mean.shape))

    @cached_property
    def _pools(self) -> list[Ratings]:
        return [Ratings(pool, self.draws) for pool in self.design.members]

    @property
    def _stock_pools(self) -> list[Ratings]:
        """For answers that rest on the stock walks, which a changed graph need not have."""
        self.spec.require_stock_model()
        return self._pools


def _by_pool(tables: list[pd.DataFrame]) -> pd.DataFrame:
    numbered = pd.concat(dict(enumerate(tables, 1)), names=["pool"])
    return numbered.reset_index(level=0).reset_index(drop=True)
