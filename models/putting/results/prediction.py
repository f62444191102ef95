"""Predictions at any spot, on greens and for players that the fit has or has not seen."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.linalg import cholesky, solve_triangular
from scipy.special import ndtri

from sportsbayes.data_io import DataError, name_key, read_locations

from ...fit import summarise
from ...sampling.runs import one_blas_thread
from ..covariance import JITTER, DeltaNodes, correlation, cross_correlation, nearest_node
from ..design import GREEN_KEYS, HOLE_KEYS, feet_from_hole
from ..slices import directions

if TYPE_CHECKING:
    from ..fit import PuttingFit

UNSEEN = -1
# Where delta is continuous, draws this close in its logarithm share a factorisation of V.
_LOG_DELTA_ROUNDING = 0.02


class _Noise(NamedTuple):
    """A standard normal for each draw and each term that the posterior does not pin down.

    All rows share them, so that a row's prediction depends on no other row.
    """

    beta: np.ndarray
    field: np.ndarray
    hole: np.ndarray
    player: np.ndarray
    sigma: np.ndarray


def predict(fit: PuttingFit, locations: Any) -> pd.DataFrame:
    """One row for each of `locations`, in order."""
    spots, design, putter = read_locations(locations), fit.design, fit.putter
    xy, feet = spots[["x", "y"]].to_numpy(), feet_from_hole(spots)
    green = np.where(np.isnan(xy[:, 0]), UNSEEN, _find(spots, design.greens[GREEN_KEYS]))
    hole, player = _find(spots, design.holes[HOLE_KEYS]), _find_players(spots, design.players)
    noise = _noise(len(putter.nu))
    outcomes = np.arange(1, putter.max_putts + 1)
    names = [*(f"p{putts}" for putts in outcomes), "expected_putts", "lower", "upper"]
    answers = np.empty((len(names), len(spots)))
    with one_blas_thread():
        for this in np.unique(green):
            field = _FieldOnGreen(fit, this, noise) if fit.has("field") else None
            for rows in putter.runs(np.flatnonzero(green == this)):
                log_rate = putter.curve(feet[rows], _beta(fit, this, xy[rows], noise))
                log_rate += field.at(xy[rows]) if field else 0
                log_rate += _effect(fit, "hole", hole[rows], noise.hole)
                log_rate += _effect(fit, "player", player[rows], noise.player)
                chances = putter.chances(log_rate)
                expected = summarise("expected_putts", np.tensordot(outcomes, chances, 1))
                answers[:, rows] = [*chances.mean(axis=1), *expected.values()]
    results = dict(zip(names, answers, strict=True))
    # Seen means that the answer is that green's or that player's own.
    return spots.assign(
        **results,
        seen_green=(green != UNSEEN) & (fit.has("beta") or fit.has("field")),
        seen_player=(player != UNSEEN) & fit.has("player_effect"),
    )


def _noise(draws: int) -> _Noise:
    rng, quantiles = np.random.default_rng(0), ndtri((np.arange(draws) + 0.5) / draws)
    return _Noise(*(rng.permutation(quantiles)[:, None] for _ in _Noise._fields))


def _find(spots: pd.DataFrame, known: pd.DataFrame) -> np.ndarray:
    """The one row of `known` that agrees with each spot on the keys that the spots give."""
    keys = [key for key in known if key in spots and not (spots[key] == "").all()]
    if not keys:
        return np.full(len(spots), 0 if len(known) == 1 else UNSEEN)
    candidates = _folded(known[keys]).assign(position=np.arange(len(known)))
    found = _folded(spots[keys]).merge(
        candidates.drop_duplicates(keys, keep=False), how="left", on=keys
    )
    return found["position"].fillna(UNSEEN).to_numpy(dtype=np.int64)


def _folded(keys: pd.DataFrame) -> pd.DataFrame:
    """The keys without the differences of case and spacing that the readers ignore."""
    names = keys.select_dtypes(exclude="number")
    return keys.assign(**{key: names[key].map(name_key).astype(str) for key in names})


def _find_players(spots: pd.DataFrame, players: pd.DataFrame) -> np.ndarray:
    found = np.full(len(spots), UNSEEN)
    if "player_id" in spots:
        found = _find(spots, players[["player_id"]])
    if "player" not in spots:
        return found
    # A row that has an id of its own is not matched by name to a namesake.
    by_name = (found == UNSEEN) & (spots.get("player_id", spots["player"]) == spots["player"])
    known = players["player"].map(name_key)
    shared = spots["player"].map(name_key).isin(known[known.duplicated()])
    if (ambiguous := spots["player"][by_name & shared]).size:
        raise DataError(f"Two players are called {ambiguous.iloc[0]!r}. Give their player_id.")
    return np.where(by_name, _find(spots, players[["player"]]), found)


def _effect(fit: PuttingFit, kind: str, index: np.ndarray, noise: np.ndarray) -> Any:
    if not fit.has(f"{kind}_effect"):
        return 0.0
    unseen = fit.draws(f"sigma_{kind}")[:, None] * noise
    return np.where(index == UNSEEN, unseen, fit.draws(f"{kind}_effect").take(index, axis=1))


def _beta(fit: PuttingFit, green: int, xy: np.ndarray, noise: _Noise) -> Any:
    if not fit.has("beta"):
        return 0.0
    if green == UNSEEN:
        learned = fit.has("sigma_beta")
        return noise.beta * (fit.draws("sigma_beta")[:, None] if learned else fit.spec.sigma_beta)
    holes = np.full(len(xy), fit.design.greens["hole"].iloc[green])
    slices, weights = directions(fit.spec, holes, xy)
    return (fit.draws("beta")[:, green, slices] * weights).sum(axis=1)


class _FieldOnGreen:
    """The Gaussian process, given its draws at the green's balls."""

    def __init__(self, fit: PuttingFit, green: int, noise: _Noise) -> None:
        spec, self.noise = fit.spec, noise.field
        self.groups: list[tuple[float, np.ndarray, np.ndarray, np.ndarray]] = []
        sigma, delta = fit.draws("sigma"), fit.draws("delta")
        if not spec.pooled:
            sigma, delta = sigma[:, green], delta[:, green]
        self.sigma = sigma[:, None]
        if green == UNSEEN:
            if spec.sigma and not spec.pooled:
                self.sigma = spec.sigma.sigma * abs(noise.sigma)
            return
        balls = fit.design.on_green(green)
        self.xy, values = fit.design.xy[fit.design.balls[balls]], fit.draws("field")[:, balls]
        if fit.sampler == "gibbs":
            nodes = DeltaNodes.of(spec)
            delta = nodes.values()[nearest_node(nodes, delta.astype(float))]
        else:
            delta = np.exp(
                np.round(np.log(delta, dtype=float) / _LOG_DELTA_ROUNDING) * _LOG_DELTA_ROUNDING
            )
        for shared in np.unique(delta):
            draws = np.flatnonzero(delta == shared)
            factor = cholesky(correlation(self.xy, shared), lower=True)
            standard = solve_triangular(factor, values[draws].T, lower=True).T
            self.groups.append((shared, draws, factor, standard))

    def at(self, xy: np.ndarray) -> np.ndarray:
        """(draw, spot): a draw of the field at each spot."""
        mean, variance = np.zeros((len(self.sigma), len(xy))), np.ones((len(self.sigma), len(xy)))
        for delta, draws, factor, standard in self.groups:
            weights = solve_triangular(factor, cross_correlation(self.xy, xy, delta), lower=True)
            mean[draws], variance[draws] = standard @ weights, 1 - (weights**2).sum(axis=0)
        return mean + self.sigma * self.noise * np.sqrt(variance + JITTER)
