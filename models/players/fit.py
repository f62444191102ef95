"""A fit of `PlayerRatings`: ratings, their history, and forecasts of tournaments."""

from __future__ import annotations

import logging
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
import xarray as xr

from sportsbayes import data_io
from sportsbayes.data_io.errors import InputError, counted, listed
from sportsbayes.data_io.golf.rounds.events import EVENT, category_of

from ..fit import Fit, summarise
from .design import COEFFICIENTS, SCALES
from .forecasts.backtests import usual_rounds
from .forecasts.beliefs import Beliefs
from .forecasts.field import forecast, scored
from .forecasts.tournament import USUAL_CUT, Format
from .sampler.chains import states, with_paths
from .sampler.gibbs import Sampler

_HYPERPARAMETERS = (*SCALES, *COEFFICIENTS)
_PATHS = ("skill_steps", "form_steps")
_HISTORY_DRAWS = 100
_WEEK = pd.Timedelta(days=7)

_log = logging.getLogger(__name__)


class PlayerFit(Fit):
    """Skill is in strokes gained a round on the average player of the last year's rounds."""

    table_name = "ratings"

    @property
    def reported(self) -> list[str]:
        return self._with_users_variables([*_HYPERPARAMETERS, "skill"], [*_PATHS, "difficulty"])

    @property
    def with_priors(self) -> list[str]:
        return [name for name in self.reported if name != "skill"] or ["skill"]

    def main_table(self) -> pd.DataFrame:
        table = self.ratings()
        table.attrs["layout"] = "players"
        return table

    def scored_rows(self) -> pd.DataFrame:
        return self.design.rows[[*EVENT, "round", "player", "score"]]

    def ratings(self) -> pd.DataFrame:
        """Each player's `skill` at the date of the last event, with its interval, best first.

        If some players never meet, even through others, `group` says which can be compared.
        """
        if not self.has("skill"):
            raise InputError(f"{type(self.spec).__name__} has no variable skill to rate by.")
        played = self.design.nodes.drop(index=self.design.present).groupby("player")
        table = pd.DataFrame(
            {"player": self.design.players} | summarise("skill", self.draws("skill"))
        )
        table = table.assign(
            rounds=played["rounds"].sum(), events=played.size(), last_played=played["date"].max()
        )
        if self._group_count > 1:
            table["group"] = self.design.groups
        table = table.sort_values("skill", ascending=False, kind="stable", ignore_index=True)
        return table.assign(rank=range(1, len(table) + 1))

    @cached_property
    def _group_count(self) -> int:
        if (count := int(self.design.groups.max())) > 1:
            _log.warning(
                "The players fall into %d groups that never meet. Compare skills only within a "
                "group: the model takes the groups to be equally good on average.",
                count,
            )
        return count

    def history(self, players: Iterable[str] | None = None) -> pd.DataFrame:
        """`player, date, skill, lower, upper` at each event, judged with hindsight."""
        self._require_stock_model()
        design, rng = self.design, np.random.default_rng(self.seed)
        nodes = design.nodes.drop(index=design.present)
        nodes = nodes.assign(player=design.players[nodes["player"]])
        if players is not None:
            names = data_io.read_field(list(players), known=design.players)["player"]
            nodes = nodes[nodes["player"].isin(names)]
        posterior = self.idata["posterior"].to_dataset()
        every = max(1, self._draw_count // _HISTORY_DRAWS)
        sampler, paths = Sampler(design), []
        for state in states(sampler, posterior.isel(draw=slice(None, None, every))):
            skill = sampler.draw_paths(state, rng, to_present=True)[0]
            paths.append(skill[nodes.index] - state.present @ design.field_weights)
        table = nodes[["player", "date"]].assign(**summarise("skill", np.array(paths)))
        return table.reset_index(drop=True)

    def predict(
        self,
        field: Any,
        *,
        rounds: int | None = None,
        cut: int | None = USUAL_CUT,
        cut_after: int = 2,
        simulations: int = 20_000,
        seed: int | None = None,
    ) -> pd.DataFrame:
        """Each player's chance to win, to finish in the top 5, 10 and 20, and to make the cut.

        Args:
            field: Names, or anything that `read_field` takes: a list of players, or a leaderboard
                with the rounds played so far. A player whom the fit has not seen is `new`.
            rounds: The event's length. By default, that of most events in the data.
            cut: How many go on, with ties, after `cut_after` rounds. None or 0 is no cut.

        Returns:
            A row for each player, the favourite first. `attrs["format"]` says what was played.
        """
        format = Format(
            rounds=usual_rounds(self.data) if rounds is None else rounds,
            cut=cut or 0,
            cut_after=cut_after,
            simulations=simulations,
        )
        table = data_io.read_field(field, known=self.design.players)
        is_counted = self._has_counted(table)
        date = table["date"].max()
        beliefs = self.beliefs
        if not is_counted:
            beliefs = beliefs.at(beliefs.date + _WEEK if pd.isna(date) else date)
        chances = forecast(beliefs, table, format, self.seed if seed is None else seed, is_counted)
        if len(new := chances["player"][chances["new"]]):
            _log.warning(
                "Rated as %s, with no rounds in the data: %s.",
                counted(len(new), "newcomer"),
                listed(new, 40),
            )
        if len(set(self.design.groups[self.design.players.isin(chances["player"])])) > 1:
            _log.warning(
                "No shared rounds connect all of this field, so its forecast takes the groups "
                "that never met to be equally good on average."
            )
        chances = chances.sort_values(
            ["p_win", "p_top20", "skill"], ascending=False, kind="stable", ignore_index=True
        )
        chances.attrs["format"] = format.described(len(chances))
        return chances

    def _has_counted(self, field: pd.DataFrame) -> bool:
        """Whether the field's scores so far are those of one event that was fitted."""
        rounds = scored(field)
        fitted = self.data[EVENT].join(
            scored(self.data, category_of(self.data, self.spec.category)), how="inner"
        )
        both = rounds.merge(fitted, on=["player", "round"])
        # One table may be in strokes and the other to par.
        gaps = (both["score_x"] - both["score_y"]).groupby(
            [both[key] for key in EVENT], dropna=False
        )
        is_same = (gaps.size() == len(rounds)) & (gaps.nunique() <= field["course"].nunique())
        return len(rounds) > field["course"].nunique() + 1 and bool(is_same.any())

    @cached_property
    def beliefs(self) -> Beliefs:
        """The posterior as forecasts use it."""
        self._require_stock_model()
        design, skill = self.design, self.draws("skill")
        values = {
            name: self.draws(name) if self.has(name) else np.array(design.priors[name])
            for name in _HYPERPARAMETERS
        }
        last = design.nodes.iloc[design.present]
        players = {
            "mean": skill.mean(axis=0, dtype=float),
            "variance": skill.var(axis=0, dtype=float),
            "events": last["returns"].to_numpy(float),
            "maturity": last["maturity"].to_numpy(),
        }
        centre = values["newcomer"] * design.maturity - self.draws("level")
        newcomer = {
            "mean": centre.mean(),
            "variance": centre.var() + np.mean(values["sigma_skill"] ** 2),
            "events": 0.0,
            "maturity": design.maturity,
        }
        means = {name: float(each.mean()) for name, each in values.items()}
        return Beliefs(pd.DataFrame(players, design.players), newcomer, means, last["date"].max())

    def _require_stock_model(self) -> None:
        if self.changed:
            raise InputError(
                f"{type(self.spec).__name__} declares its own model, and this answer would come "
                "from the stock one. Use ratings(), or PyMC on fit.model."
            )

    def with_paths(self) -> Self:
        """The fit with `skill_steps` and `form_steps`, which a large one leaves out until asked."""
        if self.changed or self.has(_PATHS[0]):
            return self
        idata = self.idata.copy()
        idata["posterior"] = with_paths(self.design, idata["posterior"].to_dataset(), self.seed)
        whole = replace(self, idata=idata)
        vars(whole).update(design=self.design, model=self.model)
        return whole

    def log_likelihood(self) -> xr.Dataset:
        return Fit.log_likelihood(self.with_paths())

    def posterior_predictive(self) -> xr.Dataset:
        return Fit.posterior_predictive(self.with_paths())
