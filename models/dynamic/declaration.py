"""The PyMC model: the definition that the filter approximates."""

from typing import Any

import numpy as np
import pandas as pd
import pymc as pm
import pytensor.tensor as pt

from ..truncated_poisson import TruncatedPoisson
from .design import Design
from .inputs.timeline import Steps, last_entries, previous
from .scale import rates
from .terms.channels import AWAY_SIGN, Channel, Walk, channel
from .terms.noise import SCALES, component_weights
from .terms.scores import ScoreLaw, kind_chances, score_kind
from .terms.state import against_average, rating_walks

# Keeps the gradient of a square root finite at a step of no days.
_LEAST_VARIANCE = 1e-12


def declare(design: Design) -> pm.Model:
    """Priors on the hyperparameters, every walk's path, and each source of evidence."""
    with pm.Model(coords=design.coords) as model:
        learned = {name: prior.declare(name) for name, prior in design.priors.items()}
        hyperparameters = design.fixed | learned
        channels = [channel(name, design, hyperparameters) for name in AWAY_SIGN]
        in_matches, now = zip(*(_declare_channel(each, design) for each in channels), strict=True)
        for name, rate in zip(("offence", "defence"), rates(*now), strict=True):
            pm.Deterministic(name, rate, dims="team")
        _declare_scores(design, ScoreLaw.of(hyperparameters), *in_matches)
    return model


def _declare_channel(of: Channel, design: Design) -> tuple[Any, Any]:
    """The channel in each match, and now for each team against an average rival."""
    timeline, rated = design.timeline, rating_walks(of)
    in_match, state = {}, []
    for name, walk in of.walks.items():
        steps = timeline.steps[walk.track]
        path = _path(f"{of.name}_{name}", walk, steps)
        in_match[name] = (path * of.signs(walk.track, timeline.schedule.at_home)).sum(axis=1)
        if name in rated.walks:
            last = last_entries(steps.owner, timeline.owners[walk.track])
            latest = (path + walk.kick).ravel()[last] * (last >= 0)
            state.append(pm.Deterministic(f"{of.name}_{name}", latest, dims=walk.track))

    def loaded(source: str) -> Any:
        return sum(w.loadings.get(source, 0.0) * in_match[name] for name, w in of.walks.items())

    for name, source in of.sources.items():
        if source.noise is not None:
            seen = np.flatnonzero(np.isfinite(source.values))
            label = f"{of.name}_{name}_reading"
            pm.modelcontext(None).add_coord(f"{name}_match", design.order[seen])
            mean = (loaded(name) + source.offset)[seen]
            _reading(
                label, mean, source.noise, source.outliers, source.values[seen], f"{name}_match"
            )
    in_matches = pm.Deterministic(f"match_{of.name}", loaded("score"), dims="match")
    return in_matches, against_average(rated, design, design.current) @ pt.concatenate(state)


def _reading(name: str, mean: Any, noise: Any, outliers: Any, values: Any, dims: str) -> None:
    if outliers == 0:
        pm.Normal(name, mean, noise, observed=values, dims=dims)
    else:
        weights = component_weights(outliers)
        pm.NormalMixture(name, weights, mean[:, None], noise * SCALES, observed=values, dims=dims)


def _path(name: str, walk: Walk, steps: Steps) -> Any:
    """The walk in each (match, side): decay * (its previous value + kick) + an innovation."""
    shape, move = steps.owner.shape, walk.move(steps, pt)
    noise = pm.Normal(f"{name}_steps", dims=("match", "side")[: shape[1]]).reshape(shape)
    added = move.shift + pt.sqrt(move.variance + _LEAST_VARIANCE) * noise
    if isinstance(walk.kick, pt.TensorVariable):
        added += move.decay * walk.kick.ravel()[previous(steps.owner)]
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


def _declare_scores(design: Design, law: ScoreLaw, strength: Any, tempo: Any) -> None:
    scores = design.scores.astype(int)
    if not design.high_scoring:
        pm.modelcontext(None).add_coord("observation", range(scores.size))
        mu = pt.stack(rates(strength, tempo), axis=1)[design.as_given].ravel()
        TruncatedPoisson("score", mu, observed=scores[design.as_given].ravel(), dims="observation")
    noise = law.strength_noise if design.high_scoring else None
    weights = pt.stack(law.log_weights())
    total = pt.exp(weights) @ pt.stack(kind_chances(strength, tempo, noise, pt, pt))
    pm.Potential("dependence", weights[score_kind(*scores.T)] - pt.log(total), dims="match")
