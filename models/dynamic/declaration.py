"""The PyMC model: the definition that the filter approximates."""

from typing import Any

import numpy as np
import pandas as pd
import pymc as pm
import pytensor.tensor as pt

from ..sampling.kernels.tabulating import declare_prior
from .design import Design
from .hyperparameters import is_positive
from .inputs.timeline import Steps, last_entries, previous
from .noise import SCALES, component_weights
from .pools import Pools
from .scale import SCORED, rates_apart
from .terms.channels import Channel, channel
from .terms.laws import score_law
from .terms.score_kernels import draw_scores
from .terms.scores import ScoreLaw, log_probability_by_law
from .terms.state import against_average, layout, rating_walks
from .terms.walks import Walk

# Keeps the gradient of a square root finite at a step of no days.
_LEAST_VARIANCE = 1e-12


def declare(pools: Pools) -> pm.Model:
    """Priors on the hyperparameters, every walk's path, and each source of evidence."""
    coords = {"team": list(pools.teams), "observation": range(2 * len(pools.whole))}
    for pool in pools.members:
        coords |= {pool.dim(name): labels for name, labels in pool.coords.items()}
    with pm.Model(coords=coords) as model:
        in_matches, now = zip(*map(_declare_pool, pools.members), strict=True)
        teams = pt.concatenate(now, axis=1)[:, pools.by_team]
        for name, rate in zip(("offence", "defence"), (teams[0], teams[1]), strict=True):
            pm.Deterministic(name, rate, dims="team")
        # Each is kept apart, so that PyTensor folds those that are constants.
        parameters = zip(*in_matches, strict=True)
        _declare_scores(pools, [pt.concatenate(each)[pools.as_given] for each in parameters])
    return model


def _declare_pool(design: Design) -> tuple[list[Any], Any]:
    """Strength, tempo and the score law in each match, and each team's offence and defence."""
    hyperparameters = design.fixed | {
        name: declare_prior(prior, design.named(name), positive=is_positive(name))
        for name, prior in design.priors.items()
    }
    other, in_matches, now = 0.0, {}, {}
    for name in design.readings:
        of = channel(name, design, hyperparameters, other, (pt, pt))
        in_matches[name], now[name] = _declare_channel(of, design)
        other = in_matches[name]
    law = score_law(design, hyperparameters, in_matches.get("draw", 0.0))
    # The last of the law, its weights on margins, are constants that `_declare_scores` looks up.
    rows = [*map(in_matches.get, SCORED), *(value + pt.zeros(len(design)) for value in law[:-1])]
    mismatch = hyperparameters["tempo_mismatch"]
    ratings = rates_apart(now["strength"], now["tempo"], mismatch, design.sport.curve)
    return rows, pt.stack(ratings)


def _declare_channel(of: Channel, design: Design) -> tuple[Any, Any]:
    """The channel in each match, and now for each team against an average rival."""
    timeline, rated = design.timeline, rating_walks(of)
    in_match, state = {}, []
    for name, walk in of.walks.items():
        steps, label = timeline.steps[walk.track], design.named(f"{of.name}_{name}")
        dims = (design.dim("match"), design.dim("side"))[: steps.owner.shape[1]]
        path = _path(pm.Normal(f"{label}_steps", dims=dims), walk, steps)
        in_match[name] = (path * of.signs(walk, timeline.schedule, timeline.steps)).sum(axis=1)
        if name in rated.walks:
            last = last_entries(steps.owner, timeline.owners[walk.track])
            latest = (path + walk.kick).ravel()[last] * (last >= 0)
            state.append(pm.Deterministic(label, latest, dims=design.dim(walk.track)))

    def loaded(source: str) -> Any:
        walks = sum(w.loadings.get(source, 0.0) * in_match[name] for name, w in of.walks.items())
        return walks + of.walks["core"].loadings[source] * of.base

    for name, source in of.sources.items():
        if name != "score":
            seen, dim = np.flatnonzero(np.isfinite(source.values)), design.dim(f"{name}_match")
            pm.modelcontext(None).add_coord(dim, design.order[seen])
            label = design.named(f"{of.name}_{name}_reading")
            mean = (loaded(name) + source.offset)[seen]
            _reading(label, mean, source.noise, source.outliers, source.values[seen], dim)
    label = design.named(f"match_{of.name}")
    in_matches = pm.Deterministic(label, loaded("score"), dims=design.dim("match"))
    units = np.eye(max(place.stop for place in layout(rated, timeline.owners).values()))
    return in_matches, pt.concatenate(state) @ against_average(rated, design, design.current, units)


def _reading(name: str, mean: Any, noise: Any, outliers: Any, values: Any, dims: str) -> None:
    if outliers == 0:
        pm.Normal(name, mean, noise, observed=values, dims=dims)
    else:
        weights = component_weights(outliers)
        pm.NormalMixture(name, weights, mean[:, None], noise * SCALES, observed=values, dims=dims)


def _path(innovations: Any, walk: Walk, steps: Steps) -> Any:
    """The walk in each (match, side): decay * (its previous value + kick) + an innovation."""
    shape, move = steps.owner.shape, walk.move(steps, pt)
    added = move.shift + pt.sqrt(move.variance + _LEAST_VARIANCE) * innovations.reshape(shape)
    if not isinstance(walk.kick, float):
        added += move.decay * pt.as_tensor(walk.kick).ravel()[previous(steps.owner)]
    # With a row for each owner, the recursion is a cumulative sum once the decay is divided out.
    entries, turn = _by_owner(steps.owner)
    faded = pt.log(move.decay + steps.first).ravel()[entries].cumsum(axis=1)
    scale = pt.exp(faded - faded[:, -1:] / 2)  # Centred, so that a century does not overflow.
    values = scale * (added.ravel()[entries] / scale).cumsum(axis=1)
    return values.ravel()[steps.owner * entries.shape[1] + turn]


def _by_owner(owner: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each owner's flat positions, padded with a first step's, and each entry's column."""
    flat = owner.ravel()
    turn = pd.Series(flat).groupby(flat).cumcount().to_numpy()
    entries = np.zeros((flat.max() + 1, turn.max() + 1), int)
    entries[flat, turn] = np.arange(flat.size)
    return entries, turn.reshape(owner.shape)


def _declare_scores(pools: Pools, in_matches: list[Any]) -> None:
    """Each match's two scores in turn, in the input's order, under its own law."""
    counts = np.concatenate([pool.laws().counts for pool in pools.members])[pools.as_given]
    width = max(len(pool.sport.margins) for pool in pools.members)
    by_pool = [pool.sport.margins or (0.0,) * width for pool in pools.members]
    margins = np.repeat(by_pool, list(map(len, pools.members)), axis=0)[pools.as_given]

    def logp(value: Any, *parameters: Any) -> Any:
        strength, tempo, *law = (each[::2] for each in parameters)
        scores = value.reshape((-1, 2))
        return log_probability_by_law(
            scores, strength, tempo, ScoreLaw._make([*law, margins]), counts, pt, pt
        ).ravel()

    def random(*parameters: np.ndarray, rng: np.random.Generator, size: Any) -> np.ndarray:
        strength, tempo, *law = (
            np.broadcast_to(each, size).ravel()[::2].copy() for each in parameters
        )
        laws = ScoreLaw._make([*law, np.tile(margins, (len(strength) // len(margins), 1))])
        return draw_scores(strength, tempo, laws.rows(len(strength)), rng).reshape(size)

    observed = pools.whole.scores[pools.whole.as_given].astype(int).ravel()
    parameters = [pt.repeat(each, 2) for each in in_matches]
    pm.CustomDist(
        "score",
        *parameters,
        logp=logp,
        random=random,
        dtype="int64",
        observed=observed,
        dims="observation",
    )
