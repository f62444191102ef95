"""A table of first putts as the arrays that the declaration, the kernels and the fit share."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from sportsbayes.data_io import GREEN
from sportsbayes.data_io.errors import InputError, OptionError, quoted

from ..covariates import EFFECT, Covariates
from .options import PuttingOptions
from .slices import directions, slice_edges
from .terms import Loading, Term

GREEN_KEYS = list(GREEN)
HOLE_KEYS = [key for key in GREEN if key != "round"]

OBSERVED = "extra_putts"


class Members(NamedTuple):
    """Each putt's position among the greens, the balls, the holes and the players."""

    green: np.ndarray
    ball: np.ndarray
    hole: np.ndarray
    player: np.ndarray


@dataclass(frozen=True)
class Design:
    """Arrays over putts are in the table's order. `greens`, `holes` and `players` are indexed
    by their labels in the posterior."""

    table: pd.DataFrame
    count: np.ndarray  # putts after the first, capped
    feet: np.ndarray
    xy: np.ndarray
    green: np.ndarray  # -1 where the putt has no spot on a green
    hole: np.ndarray
    player: np.ndarray
    slices: int
    balls: np.ndarray  # the putts that have a spot, green by green
    starts: np.ndarray  # where each green begins in `balls`, and where the last ends
    greens: pd.DataFrame
    holes: pd.DataFrame
    players: pd.DataFrame
    covariates: Covariates
    terms: tuple[Term, ...]

    @classmethod
    def of(cls, spec: PuttingOptions, table: pd.DataFrame) -> Self:
        xy = table[["x", "y"]].to_numpy()
        rows = np.flatnonzero(located(table))
        green = np.full(len(table), -1)
        green[rows], greens = _groups(table.iloc[rows], GREEN_KEYS)
        hole, holes = _groups(table, HOLE_KEYS)
        player, players = _players(table)
        numbers = table["hole"].to_numpy()
        slices = max(len(slice_edges(spec, int(number))) for number in np.unique(numbers))
        balls = rows[np.argsort(green[rows], kind="stable")]
        ball = np.full(len(table), -1)
        ball[balls] = np.arange(len(balls))
        covariates = Covariates.of(spec.covariates, table)
        members = Members(green, ball, hole, player)
        return cls(
            table=table,
            count=np.minimum(table["putts"].to_numpy(), spec.max_putts) - 1,
            feet=feet_from_hole(table),
            xy=xy,
            green=green,
            hole=hole,
            player=player,
            slices=slices,
            balls=balls,
            starts=np.append(0, np.bincount(green[rows]).cumsum()),
            greens=greens,
            holes=holes,
            players=players,
            covariates=covariates,
            terms=_terms(spec, loadings(spec, table, covariates, members, slices)),
        )

    def coords(self, spec: PuttingOptions) -> dict[str, Any]:
        """The labels of each dimension of the model."""
        return {
            "putt": range(len(self.count)),
            "ball": self.balls,
            "green": self.greens.index.tolist(),
            "slice": range(1, self.slices + 1),
            "hole": self.holes.index.tolist(),
            "player": self.players.index.tolist(),
            "knot": spec.curve.feet,
            "segment": spec.curve.feet[1:],
            "covariate": spec.covariates,
        }

    def term(self, name: str) -> Term:
        return next(term for term in self.terms if term.name == name)

    def on_green(self, green: int) -> slice:
        """Where a green's putts lie in `balls`."""
        return slice(self.starts[green], self.starts[green + 1])


def loadings(
    spec: PuttingOptions, spots: pd.DataFrame, covariates: Covariates, members: Members, slices: int
) -> dict[str, Loading]:
    """What each of `spots` takes from each term. A spot's green and ball may be -1, for none."""
    within = directions(spec, spots["hole"].to_numpy(), np.nan_to_num(spots[["x", "y"]].to_numpy()))
    first_slice = np.maximum(members.green, 0) * slices
    return {
        "beta": Loading(first_slice + within.member, within.weight * (members.green >= 0)),
        "field": Loading.one_each(members.ball),
        "hole_effect": Loading.one_each(members.hole),
        "player_effect": Loading.one_each(members.player),
        EFFECT: Loading.columns(covariates.standardised(spots)[:, 0]),
    }


def _terms(spec: PuttingOptions, taken: dict[str, Loading]) -> tuple[Term, ...]:
    """The model's terms, besides the curve: the one list that everything else follows."""
    covariate_prior = spec.covariate_prior if spec.covariates else None
    listed = [
        ("beta", "beta", ("green", "slice"), "sigma_beta", spec.sigma_beta),
        ("field", "lambda", ("ball",), "sigma", spec.sigma),
        ("hole_effect", "hole", ("hole",), "sigma_hole", spec.sigma_hole),
        ("player_effect", "player", ("player",), "sigma_player", spec.sigma_player),
        (EFFECT, "covariates", ("covariate",), None, covariate_prior),
    ]
    return tuple(
        Term(name, block, dims, scale, prior, taken[name], stretches=name == "beta")
        for name, block, dims, scale, prior in listed
        if prior is not None
    )


def located(table: pd.DataFrame) -> np.ndarray:
    """Which putts have both a hole and a position."""
    return (table["hole"].to_numpy() > 0) & ~np.isnan(table["x"].to_numpy())


def feet_from_hole(table: pd.DataFrame) -> np.ndarray:
    """The distance to the hole's centre, or the recorded one where there is no position."""
    measured = np.hypot(table["x"].to_numpy(), table["y"].to_numpy())
    return np.where(np.isnan(measured), table["distance"].to_numpy(), measured)


def greens_called(table: pd.DataFrame, asked: str | int | Iterable[str] | None) -> list[str]:
    """The labels of the greens `asked` for: "R4 H7", "H7" for its every round, or several."""
    names = [asked] if isinstance(asked, str | int) else list(asked or ())
    if not names:
        return []
    greens = table.loc[located(table), GREEN_KEYS].drop_duplicates()
    labels, found = _groups(greens, GREEN_KEYS)[1].index, []
    if labels.empty:
        raise InputError("These putts have no positions on a green, so there is none to draw.")
    for name in map(str, names):
        words = set((f"H{name}" if name.isdigit() else name).casefold().split())
        matches = [label for label in labels if words and words <= set(label.casefold().split())]
        if not matches:
            raise OptionError(
                "green", f"must be a label such as {labels[0]!r}, not {quoted(name)}."
            )
        found += matches
    return list(dict.fromkeys(found))


def _groups(table: pd.DataFrame, keys: list[str]) -> tuple[np.ndarray, pd.DataFrame]:
    """Each row's group, and the groups' keys under labels such as `R2 H14`."""
    rows = list(zip(*(table[key].tolist() for key in keys), strict=True))
    distinct = sorted(set(rows))
    position = {group: index for index, group in enumerate(distinct)}
    prefix = {"round": "R", "hole": "H"}
    shown = [
        (index, prefix.get(key, ""))
        for index, key in enumerate(keys)
        if key in prefix or len({group[index] for group in distinct}) > 1
    ]
    labels = [" ".join(f"{mark}{group[index]}" for index, mark in shown) for group in distinct]
    groups = pd.DataFrame(distinct, columns=keys, index=_distinct(labels, range(len(labels))))
    return np.array([position[row] for row in rows], dtype=np.int64), groups


def _players(table: pd.DataFrame) -> tuple[np.ndarray, pd.DataFrame]:
    ids, first, player = np.unique(
        table["player_id"].to_numpy(), return_index=True, return_inverse=True
    )
    names = table["player"].to_numpy()[first]
    return player, pd.DataFrame({"player_id": ids, "player": names}, index=_distinct(names, ids))


def _distinct(labels: Iterable[str], tags: Iterable[object]) -> list[str]:
    """The labels, with its tag added to each that is shared."""
    uses = Counter(labels)
    pairs = zip(labels, tags, strict=True)
    return [label if uses[label] == 1 else f"{label} ({tag})" for label, tag in pairs]
