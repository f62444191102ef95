"""Each player's skill as a mean and a variance, and how an event changes them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..design import YEAR, settled_share


@dataclass(frozen=True)
class Beliefs:
    """The posterior at `date`, reduced to what a forecast needs.

    Attributes:
        players: By name, the `mean` and `variance` of skill, how many `events` each has played,
            and the `maturity` of the data at the first.
        newcomer: The same of anyone else.
        hyperparameters: Their posterior means.
    """

    players: pd.DataFrame
    newcomer: Mapping[str, float]
    hyperparameters: Mapping[str, float]
    date: pd.Timestamp

    def at(self, date: pd.Timestamp) -> Beliefs:
        """At a later `date`, by when every skill has drifted."""
        if not date > self.date:  # or either is unknown
            return self
        drift = self.hyperparameters["sigma_drift"] ** 2 * ((date - self.date) / YEAR)
        players = self.players.assign(variance=self.players["variance"] + drift)
        return replace(self, players=players, date=date)

    def entering(self, names: pd.Index) -> pd.DataFrame:
        """The rows of those who enter an event."""
        field = self.players.reindex(names).fillna(dict(self.newcomer))
        settled = field["maturity"] * settled_share(field["events"].to_numpy())
        return field.assign(mean=field["mean"] + self.hyperparameters["settling"] * settled)

    def gains(self, field: pd.DataFrame, rounds: pd.DataFrame) -> pd.DataFrame:
        """Each of the `field`'s `rounds` in an event, and the strokes `gained` on their difficulty.

        `rounds` has `player, course, round, score, rounds`. A round's difficulty is its
        precision-weighted mean of score plus skill, as skill was judged before that round.
        """
        totals = pd.DataFrame(0.0, field.index, ["gained", "rounds"])
        for _, rows in rounds.groupby("round"):
            mean, variance = self.performance(field, totals)
            at = field.index.get_indexer(rows["player"])
            course = pd.factorize(rows["course"])[0]
            scores, counts = rows["score"].to_numpy(), rows["rounds"].to_numpy()
            weights = 1 / (variance[at] + self.hyperparameters["sigma"] ** 2 / counts)
            sums = np.bincount(course, weights * (scores + mean[at]))
            difficulty = (sums / np.bincount(course, weights))[course]
            added = [
                np.bincount(at, each, len(field))
                for each in (counts * (difficulty - scores), counts)
            ]
            totals += np.column_stack(added)
        return totals

    def performance(
        self, field: pd.DataFrame, gains: pd.DataFrame, counted: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """The mean and variance of skill plus form in an event, given its `gains` so far.

        If the beliefs have `counted` those already, they tell only of form.
        """
        form, variance = self.hyperparameters["sigma_form"] ** 2, field["variance"].to_numpy()
        unknown = form if counted else form + variance
        gain = self._gain(unknown, gains)
        mean = field["mean"].to_numpy() + gain * _innovation(field, gains)
        return mean, unknown * (1 - gain) + counted * variance * (1 - gain) ** 2

    def after(self, rounds: pd.DataFrame) -> Beliefs:
        """With one more event's `rounds` taken in, by a step of the Kalman filter."""
        field = self.entering(pd.Index(rounds["player"].unique()))
        gains = self.gains(field, rounds)
        unknown = field["variance"] + self.hyperparameters["sigma_form"] ** 2
        gain = self._gain(unknown, gains) * field["variance"] / unknown
        field = field.assign(
            mean=field["mean"] + gain * _innovation(field, gains),
            variance=field["variance"] * (1 - gain),
            events=field["events"] + 1,
        )
        others = self.players[~self.players.index.isin(field.index)]
        return replace(self, players=pd.concat([others, field]))

    def _gain(self, variance: np.ndarray | pd.Series | float, gains: pd.DataFrame) -> np.ndarray:
        evidence = np.asarray(variance) * gains["rounds"].to_numpy()
        return evidence / (evidence + self.hyperparameters["sigma"] ** 2)


def _innovation(field: pd.DataFrame, gains: pd.DataFrame) -> np.ndarray:
    return (gains["gained"] / gains["rounds"] - field["mean"]).fillna(0.0).to_numpy()
