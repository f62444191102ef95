"""A table of rounds as the arrays that the declaration, the sampler and the fit share."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from sportsbayes.data_io.errors import DataError
from sportsbayes.data_io.golf.rounds.events import ROUND, copied_rows
from sportsbayes.data_io.tables.layouts.rounds import SCORES

from ..competitions.matches import connected_groups
from ..priors import Distribution, LogNormal, Normal

SCALES = ("sigma", "sigma_skill", "sigma_drift", "sigma_form")
COEFFICIENTS = ("newcomer", "settling")
# Until nearly all of a field has been seen before, a new name is most likely another regular's.
_MATURITY_POWER = 6
YEAR = pd.Timedelta(days=365.25)

type Priors = Mapping[str, Distribution | float]


def strokes_lost(table: pd.DataFrame, category: str) -> np.ndarray:
    """A column with the sign of a score, so that less is better."""
    return table[category].to_numpy(float) * (1 if category in SCORES else -1)


def rounds_in(table: pd.DataFrame) -> np.ndarray:
    """How many rounds each row is the mean of."""
    return table["rounds"].to_numpy(float) if "rounds" in table else np.ones(len(table))


def settled_share(returns: np.ndarray) -> np.ndarray:
    """The part of `settling` that a newcomer gains on coming back for the nth time."""
    return np.maximum(returns, 1) ** -1.5 * (returns > 0)


@dataclass(frozen=True, eq=False)
class Design:
    """Each player has a node for each event, in order of time, and a last node for the present.

    Attributes:
        rows: The rows that count, with `score` (strokes lost a round), `rounds`, and the positions
            of their `node` and of their `round_of_play`, whose players share a difficulty.
        nodes: `player` (a position in `players`), `date`, `years` since the player's last node,
            `rounds`, `returns` (the player's earlier events), and the `maturity` of the data at
            the player's first event, which rises from 0 to 1 as fields come to hold known names.
        maturity: The same for a player who would first appear now.
    """

    rows: pd.DataFrame
    nodes: pd.DataFrame
    players: pd.Index
    maturity: float
    priors: Priors
    difficulty_prior: Normal

    @classmethod
    def of(
        cls, table: pd.DataFrame, category: str, priors: Mapping[str, Distribution | float | None]
    ) -> Design:
        """The priors that are None are scaled to the scores."""
        table = table[table[category].notna()]
        table = table[~copied_rows(table)].reset_index(drop=True)
        rows = table[[*ROUND, "player"]].assign(
            score=strokes_lost(table, category),
            rounds=rounds_in(table),
            round_of_play=table.groupby(ROUND, dropna=False).ngroup(),
        )
        if not rows["round_of_play"].duplicated().any():
            raise DataError(
                "No round has two players, so a hard day cannot be told from a bad one. "
                "Add the scores of the rest of the field."
            )
        players = pd.Index(sorted(set(rows["player"])), name="player")
        rows["node"], nodes, maturity = _nodes(rows, players)
        by_round = rows.groupby("round_of_play")["score"]
        scale = _scale(rows["score"] - by_round.transform("mean"), rows, by_round.ngroups)
        usual = _default_priors(scale, category in SCORES)
        chosen = {name: usual[name] if priors[name] is None else priors[name] for name in usual}
        spread = 5 * scale + 2 * by_round.mean().std(ddof=0)
        return cls(rows, nodes, players, maturity, chosen, Normal(rows["score"].mean(), spread))  # type: ignore[arg-type]

    @cached_property
    def is_first(self) -> np.ndarray:
        return self.nodes["returns"].to_numpy() == 0

    @cached_property
    def present(self) -> np.ndarray:
        """Each player's last node."""
        return np.flatnonzero(np.roll(self.is_first, -1))

    @cached_property
    def first_node(self) -> np.ndarray:
        """For each node, the first of its player."""
        return np.flatnonzero(self.is_first)[self.nodes["player"]]

    @cached_property
    def expected_steps(self) -> np.ndarray:
        """(node, coefficient): what `newcomer` and `settling` add to the skill at each node."""
        shares = [self.is_first, settled_share(self.nodes["returns"].to_numpy())]
        steps = np.column_stack(shares) * self.nodes[["maturity"]].to_numpy()
        steps[self.present] = 0
        return steps

    @cached_property
    def field_weights(self) -> np.ndarray:
        """Each player's share of the last year's rounds. Skill is measured from their mean."""
        dates = self.nodes["date"]
        recent = self.nodes["rounds"].mask(dates < dates.max() - YEAR, 0)
        return np.bincount(self.nodes["player"], recent) / recent.sum()

    @cached_property
    def groups(self) -> np.ndarray:
        """Each player's set of those whom shared rounds connect, from 1, the largest first."""
        player = self.nodes["player"].to_numpy()[self.rows["node"]]
        first_in_round = pd.Series(player).groupby(self.rows["round_of_play"]).transform("first")
        return connected_groups(len(self.players), player, first_in_round.to_numpy())

    @property
    def coords(self) -> dict[str, object]:
        return {
            "player": self.players,
            "node": range(len(self.nodes)),
            "round_of_play": range(self.rows["round_of_play"].max() + 1),
            "observation": range(len(self.rows)),
        }

    def along_paths(self, steps: np.ndarray) -> np.ndarray:
        """Each player's running sum of `steps`. It serves NumPy and PyTensor alike."""
        total = steps.cumsum(axis=0)
        return total - (total - steps)[self.first_node]


def _nodes(rows: pd.DataFrame, players: pd.Index) -> tuple[np.ndarray, pd.DataFrame, float]:
    """Each row's node, the nodes, and the maturity now."""
    by_entry = rows.groupby(["player", "date", "tournament"], dropna=False)
    entries = by_entry["rounds"].sum().reset_index()
    entries["player"] = players.get_indexer(entries["player"])
    seen = entries["date"] > entries.groupby("player")["date"].transform("min")
    maturity = seen.groupby(entries["date"]).mean().cummax() ** _MATURITY_POWER
    now = pd.DataFrame({"player": range(len(players)), "date": rows["date"].max(), "rounds": 0.0})
    nodes = pd.concat([entries[list(now)], now]).sort_values("player", kind="stable")
    by_player = nodes.reset_index(drop=True).groupby("player")
    nodes = nodes.reset_index(drop=True).assign(
        years=(by_player["date"].diff() / YEAR).fillna(0.0),
        returns=by_player.cumcount(),
        maturity=maturity.reindex(by_player["date"].transform("first")).fillna(0.0).to_numpy(),
    )
    # Every earlier player has one node more than entries.
    node = by_entry.ngroup().to_numpy() + players.get_indexer(rows["player"])
    return node, nodes, float(maturity.to_numpy().max(initial=0))


def _scale(residuals: pd.Series, rows: pd.DataFrame, rounds_of_play: int) -> float:
    """The sd of one round's scores about the field's mean."""
    return float(np.sqrt(rows["rounds"] @ residuals**2 / (len(rows) - rounds_of_play))) or 1.0


def _default_priors(scale: float, whole_game: bool) -> Priors:
    """Skill is about half of the spread of scores, and a quarter of one part of the game's."""
    skill = scale * (0.5 if whole_game else 0.25)
    return {
        "sigma": LogNormal(scale, 0.6),
        "sigma_skill": LogNormal(skill, 0.6),
        "sigma_drift": LogNormal(0.4 * skill, 0.6),
        "sigma_form": LogNormal(0.12 * scale, 0.6),
        "newcomer": Normal(0, 0.6 * skill),
        "settling": Normal(0, 0.2 * skill),
    }
