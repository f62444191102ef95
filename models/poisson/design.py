"""Matches or season totals as the arrays that the declaration, the kernels and the fit share.

The `rates` methods take NumPy draws or PyTensor variables alike, with teams on the last axis.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from sportsbayes.data_io import DataError
from sportsbayes.data_io.errors import option

from ..competitions.matches import (
    SCORES,
    SIDES,
    connected_groups,
    scored_in_play,
    team_divisions,
    team_names,
)
from ..covariates import EFFECT, Covariates
from ..priors import Distribution, Normal

# A prior, or the value at which a parameter is fixed.
type Hyperprior = Distribution | float
type Terms = Mapping[str, Any]

OBSERVED = "score"


@dataclass(frozen=True)
class Population:
    """An offence and a defence term for each team, all Gamma(alpha, alpha / mu)."""

    prefix: str
    alpha: Hyperprior
    mu: Hyperprior

    @property
    def terms(self) -> tuple[str, str]:
        return f"{self.prefix}offence", f"{self.prefix}defence"

    @property
    def hyperpriors(self) -> dict[str, Hyperprior]:
        return {f"{self.prefix}alpha": self.alpha, f"{self.prefix}mu": self.mu}


@dataclass(frozen=True)
class Matches:
    """The matches in the likelihood. `scores` is (match, side), the home side first."""

    teams: pd.Index
    groups: np.ndarray
    scores: np.ndarray
    home: np.ndarray
    away: np.ndarray
    at_home: np.ndarray
    weights: np.ndarray
    rows: pd.DataFrame
    covariates: Covariates

    @classmethod
    def of(
        cls,
        table: pd.DataFrame,
        half_life: float | None,
        max_score: int | None,
        covariates: Sequence[str],
    ) -> Matches:
        played, teams = scored_in_play(table), team_names(table)
        if played.empty:
            raise DataError("No match has a score from play. Add a file of played matches.")
        scores = played[SCORES].to_numpy()
        if max_score is not None and scores.max() > max_score:
            match = played.iloc[scores.max(axis=1).argmax()]
            raise DataError(
                f"{match['home']} v {match['away']} has a score of {scores.max()}, above "
                f"{option('max_score', max_score)}. Raise max_score or leave it out."
            )
        home, away = (teams.get_indexer(played[side]) for side in SIDES)
        groups = connected_groups(len(teams), home, away)
        at_home = ~played["neutral"].to_numpy(bool)
        weights, columns = _weights(played, half_life), Covariates.of(covariates, played, SIDES)
        return cls(teams, groups, scores, home, away, at_home, weights, played, columns)

    @property
    def usual_score(self) -> float:
        """A side's mean score with no home advantage."""
        return float(self.scores[:, 1].mean())

    @cached_property
    def standardised(self) -> np.ndarray:
        """The covariates, (match, side, covariate)."""
        return self.covariates.standardised(self.rows)

    def rates(self, terms: Terms) -> tuple[Any, Any]:
        return match_rates(terms, self.home, self.away, self.at_home, self.standardised)


def match_rates(
    terms: Terms, home: Any, away: Any, at_home: Any, covariates: np.ndarray
) -> tuple[Any, Any]:
    """The home and the away side's scoring rates. `covariates` is (..., side, covariate)."""
    home_rate = terms["offence"][..., home] + terms["defence"][..., away]
    away_rate = terms["offence"][..., away] + terms["defence"][..., home]
    if "home_offence" in terms:
        advantage = terms["home_offence"][..., home] + terms["home_defence"][..., away]
        home_rate = home_rate + advantage * at_home
    if EFFECT in terms:
        home_rate = home_rate * np.exp(terms[EFFECT] @ covariates[..., 0, :].T)
        away_rate = away_rate * np.exp(terms[EFFECT] @ covariates[..., 1, :].T)
    return home_rate, away_rate


def _weights(played: pd.DataFrame, half_life: float | None) -> np.ndarray:
    if half_life is None:
        return np.ones(len(played))
    if undated := played["date"].isna().sum():
        raise DataError(
            f"half_life needs a date for every match, and {undated} have none. "
            "Add the dates or leave half_life out."
        )
    age = (played["date"].max() - played["date"]) / pd.Timedelta(days=1)
    return 0.5 ** (age.to_numpy(float) / half_life)


@dataclass(frozen=True)
class Totals:
    """Season totals. `scores` is (team, side), points for first. Each division is a group."""

    teams: pd.Index
    groups: np.ndarray
    scores: np.ndarray
    games: np.ndarray

    @classmethod
    def of(cls, table: pd.DataFrame) -> Totals:
        teams = team_names(table)
        rows = table.set_index("team").loc[teams]
        divisions = team_divisions(table).reindex(teams, fill_value="")
        if len(alone := divisions.drop_duplicates(keep=False)):
            raise DataError(
                f"{alone.index[0]} has no rival in its division, so its totals say nothing of its "
                "strength. Add its rivals, correct its division, or drop the division column."
            )
        if not rows["games"].any():
            raise DataError("No team has played a game. Give the totals of a season under way.")
        division = pd.factorize(divisions)[0]
        first_rival = np.unique(division, return_index=True)[1][division]
        groups = connected_groups(len(teams), np.arange(len(teams)), first_rival)
        scores = rows[["points_for", "points_against"]].to_numpy(np.int64)
        return cls(teams, groups, scores, rows["games"].to_numpy(float))

    @property
    def usual_score(self) -> float:
        """A side's mean score in a game."""
        return float(self.scores.sum() / (2 * self.games.sum()))

    @property
    def membership(self) -> np.ndarray:
        """(team, division): 1 where the team belongs."""
        return np.eye(self.groups.max())[self.groups - 1]

    @property
    def rivals(self) -> np.ndarray:
        return np.bincount(self.groups)[self.groups] - 1

    @property
    def weights(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Weights on the log likelihood of each total, each team's two, and each division's all.

        Every point is counted twice, for one team and against a rival. In a round robin of n
        teams that multiplies the variance of a team's share of the points in its games by
        n / (n - 1), of its games' share of the division's points by (n - 2) / (n - 1), and of the
        division's points by 2. The likelihood factors into those three, and each is divided by
        its multiple. A factor is the ratio of two levels' likelihoods, hence the differences.
        """
        rivals = self.rivals
        share = rivals / (rivals + 1)
        pace = np.where(rivals > 1, rivals / np.maximum(rivals - 1, 1), share)
        return share, pace - share, 0.5 - pace[self.membership.argmax(axis=0)]

    def rates(self, terms: Terms) -> tuple[Any, Any]:
        """The expected points for and against."""
        offence, defence = terms["offence"], terms["defence"]
        return (
            self.games * (offence + self._mean_of_rivals(defence)),
            self.games * (defence + self._mean_of_rivals(offence)),
        )

    def _mean_of_rivals(self, term: Any) -> Any:
        return ((term @ self.membership)[..., self.groups - 1] - term) / self.rivals


@dataclass(frozen=True)
class Design:
    """What was observed, with the priors scaled to it."""

    observed: Matches | Totals
    populations: tuple[Population, ...]
    max_score: int | None = None
    covariate_prior: Hyperprior = Normal(0, 1)

    @property
    def covariates(self) -> Covariates | None:
        return self.observed.covariates if isinstance(self.observed, Matches) else None

    @property
    def terms(self) -> list[str]:
        return [term for population in self.populations for term in population.terms]

    @property
    def hyperpriors(self) -> dict[str, Hyperprior]:
        return {
            name: prior for each in self.populations for name, prior in each.hyperpriors.items()
        }

    @property
    def free(self) -> list[str]:
        """The names of the variables that are sampled."""
        priors = self.hyperpriors | ({EFFECT: self.covariate_prior} if self.covariates else {})
        return [*self.terms, *(name for name in priors if not isinstance(priors[name], float))]

    @property
    def declared(self) -> list[str]:
        """The same, in the order in which the model declares them."""
        names = [name for each in self.populations for name in (*each.hyperpriors, *each.terms)]
        return [name for name in [*names, EFFECT] if name in self.free]

    @property
    def suits_kernels(self) -> bool:
        """Whether our kernels can evaluate every prior."""
        from ..sampling.kernels.kernel_priors import kernels_know

        effects = [self.covariate_prior] if self.covariates else []
        return kernels_know(*self.hyperpriors.values()) and kernels_know(*effects, positive=False)
