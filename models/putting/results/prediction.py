"""Predictions at any spot, on greens and for players that the fit has or has not seen."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import cholesky, solve_triangular
from scipy.special import ndtri

from sportsbayes.data_io import DataError, name_key, read_locations

from ...fit import summarise
from ...sampling.kernels.kernel_priors import kernel_prior
from ...sampling.steps.runs import one_blas_thread
from .. import terms
from ..covariance import JITTER, DeltaNodes, correlation, cross_correlation
from ..design import GREEN_KEYS, HOLE_KEYS, Members, feet_from_hole, loadings
from ..predictor import Predictor
from ..terms import FIELD, Loading, Term

UNSEEN = -1
# Where delta is continuous, draws this close in its logarithm share a factorisation of V.
_LOG_DELTA_ROUNDING = 0.02
# Each term's place among the streams of noise. Saved fits predict by these, so they stay.
_STREAMS = ("beta", FIELD, "hole_effect", "player_effect", "sigma")

# Rows of the spots, and their log rates as (draw, row).
type Runs = Iterator[tuple[np.ndarray, np.ndarray]]


def predict(predictor: Predictor, locations: Any, at_nodes: bool) -> pd.DataFrame:
    """One row for each of `locations`, in order. `at_nodes`: whether V was at delta's nodes."""
    design, counts = predictor.design, predictor.counts
    needed = design.table.columns if predictor.hook else predictor.spec.covariates
    spots = read_locations(locations, keep_if_present=list(needed))
    green = np.where(spots["x"].isna(), UNSEEN, _find(spots, design.greens[GREEN_KEYS]))
    hole, player = _find(spots, design.holes[HOLE_KEYS]), _find_players(spots, design.players)
    runs = _stock_log_rates(predictor, spots, Members(green, green, hole, player), at_nodes)
    names = [f"p{putts + 1}" for putts in range(predictor.spec.max_putts)]
    answers = np.empty((len(names) + 3, len(spots)))
    with one_blas_thread():
        for rows, log_rate in _through_hook(predictor, spots, runs) if predictor.hook else runs:
            expected = summarise("expected_putts", counts.expected_putts(log_rate))
            answers[:, rows] = [*counts.chances(log_rate).mean(axis=1), *expected.values()]
    results = dict(zip([*names, "expected_putts", "lower", "upper"], answers, strict=True))
    return spots.assign(
        **results,
        seen_green=(green != UNSEEN) & (predictor.has("beta") or predictor.has(FIELD)),
        seen_player=(player != UNSEEN) & predictor.has("player_effect"),
    )


def _stock_log_rates(
    predictor: Predictor, spots: pd.DataFrame, members: Members, at_nodes: bool
) -> Runs:
    """Green by green. What the fit has not seen is drawn from its population."""
    spec, design, noise = predictor.spec, predictor.design, _noise(predictor.size)
    xy, feet = spots[["x", "y"]].to_numpy(), feet_from_hole(spots)
    numbers = np.append(design.greens["hole"], 0)[members.green].astype(np.int64)
    loaded = loadings(spec, spots.assign(hole=numbers), design.covariates, members, design.slices)
    for green in np.unique(members.green):
        field = _FieldOnGreen(predictor, green, noise, at_nodes) if predictor.has(FIELD) else None
        for rows in predictor.distance_model.runs(np.flatnonzero(members.green == green)):
            taken = {
                term.name: field.at(xy[rows])
                if field and term.name == FIELD
                else _taken(predictor, term, loaded[term.name].of(rows), noise)
                for term in predictor.terms
            }
            curve = partial(predictor.distance_model.curve, feet[rows])
            yield rows, terms.log_rate(curve, predictor.terms, taken)


def _taken(
    predictor: Predictor, term: Term, loading: Loading, noise: dict[str, np.ndarray]
) -> np.ndarray:
    seen = loading.apply(predictor.flat(term))
    if term.scale is None:
        return seen
    population = predictor.values(term.scale, term.prior)[:, None] * noise[term.name]
    return np.where(loading.weight.any(axis=0), seen, population)


def _through_hook(predictor: Predictor, spots: pd.DataFrame, runs: Runs) -> Runs:
    assert predictor.hook
    stock = np.empty((predictor.size, len(spots)), np.float32)
    for rows, log_rate in runs:
        stock[:, rows] = log_rate
    hooked = predictor.hook.at(spots, stock)
    return (
        (rows, hooked[:, rows]) for rows in predictor.distance_model.runs(np.arange(len(spots)))
    )


def _noise(draws: int) -> dict[str, np.ndarray]:
    """A standard normal for each draw and each term that the posterior does not pin down.

    All rows share them, so that a row's prediction depends on no other row.
    """
    rng, quantiles = np.random.default_rng(0), ndtri((np.arange(draws) + 0.5) / draws)
    return {name: rng.permutation(quantiles)[:, None] for name in _STREAMS}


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


class _FieldOnGreen:
    """The Gaussian process, given its draws at the green's balls."""

    def __init__(
        self, predictor: Predictor, green: int, noise: dict[str, np.ndarray], at_nodes: bool
    ) -> None:
        spec, design = predictor.spec, predictor.design
        self.noise, self.covariance = noise[FIELD], spec.covariance
        self.groups: list[tuple[float, np.ndarray, np.ndarray, np.ndarray]] = []
        sigma, delta = predictor.values("sigma", spec.sigma), predictor.values("delta", spec.delta)
        sigma, delta = (each if each.ndim == 1 else each[:, green] for each in (sigma, delta))
        self.sigma = sigma[:, None]
        if green == UNSEEN:
            if not spec.pooled:
                from ...sampling.kernels.tabulating import prior_sample  # It imports PyMC.

                self.sigma = prior_sample(spec.sigma, noise["sigma"])
            return
        balls = design.on_green(green)
        self.xy, values = design.xy[design.balls[balls]], predictor.draws(FIELD)[:, balls]
        if at_nodes:
            nodes = DeltaNodes.of(kernel_prior(spec.delta), spec.delta_nodes)
            delta = nodes.values()[nodes.nearest(delta)]
        elif predictor.has("delta"):
            delta = np.exp(
                np.round(np.log(delta, dtype=float) / _LOG_DELTA_ROUNDING) * _LOG_DELTA_ROUNDING
            )
        for shared in np.unique(delta):
            draws = np.flatnonzero(delta == shared)
            factor = cholesky(correlation(self.xy, shared, self.covariance), lower=True)
            standard = solve_triangular(factor, values[draws].T, lower=True).T
            self.groups.append((shared, draws, factor, standard))

    def at(self, xy: np.ndarray) -> np.ndarray:
        """(draw, spot): a draw of the field at each spot."""
        mean, variance = np.zeros((len(self.sigma), len(xy))), np.ones((len(self.sigma), len(xy)))
        for delta, draws, factor, standard in self.groups:
            across = cross_correlation(self.xy, xy, delta, self.covariance)
            weights = solve_triangular(factor, across, lower=True)
            mean[draws], variance[draws] = standard @ weights, 1 - (weights**2).sum(axis=0)
        return mean + self.sigma * self.noise * np.sqrt(variance + JITTER)
