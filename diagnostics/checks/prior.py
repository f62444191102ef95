"""How much the data add to the prior."""

import numpy as np
import pandas as pd

from sportsbayes.data_io.errors import listed
from sportsbayes.models.fit import Fit
from sportsbayes.models.interval import INTERVAL, INTERVAL_QUANTILES

from ..posterior import prior_draws, variables
from .check import Check

_HARDLY = 0.2
_MOST_NAMED = 6
# Fewer members than this say nothing of how far a variable's members differ.
_LEAST_MEMBERS = 8


def prior_check(fit: Fit) -> Check:
    """Flag the variables that the data hardly inform. The table has a row for each variable.

    `narrowed` is the share of the prior's interval that the posterior's has given up, measured
    in prior probability so that scale does not matter. `told_apart` is the share of the variance
    among a variable's members (teams, players, slices) that the data have resolved: a hierarchy
    can narrow them all by learning their spread, and know nothing of any one.
    """
    prior, belongs_to = prior_draws(fit), variables(fit)
    blocks = fit.blocks(belongs_to[prior.index].unique().tolist())
    mean, variance, lower, upper = np.hstack([_described(block) for block in blocks])
    covered = (prior.ge(lower, axis=0) & prior.le(upper, axis=0)).mean(axis=1)
    members = pd.DataFrame(
        {"narrowed": np.clip(1 - covered / INTERVAL, 0, 1), "mean": mean, "variance": variance}
    ).groupby(belongs_to, sort=False)
    between = members["mean"].var().where(members.size() >= _LEAST_MEMBERS)
    table = pd.DataFrame(
        {
            "parameters": members.size(),
            "narrowed": members["narrowed"].median(),
            "told_apart": between / (between + members["variance"].mean()),
        }
    )
    table["hardly_informed"] = table[["narrowed", "told_apart"]].min(axis=1) < _HARDLY
    if fit.changed and fit.model.potentials:
        sentence = (
            "Draws from the prior ignore the model's Potentials, so whatever they pin down counts "
            "here as learned from the data."
        )
        return Check("prior", "note", table, sentence)
    if weak := list(table.index[table["hardly_informed"]]):
        named = weak if len(weak) <= _MOST_NAMED else [*weak[:3], f"{len(weak) - 3} more"]
        sentence = (
            f"The data hardly inform {listed(named)}: the prior and pooling decide these, "
            "so read little into any one value."
        )
        return Check("prior", "note", table, sentence)
    return Check("prior", "pass", table, "The data inform every variable well beyond its prior.")


def _described(draws: np.ndarray) -> np.ndarray:
    """The mean, variance and interval's ends of each row."""
    ends = np.quantile(draws, INTERVAL_QUANTILES, axis=1)
    return np.vstack([draws.mean(axis=1), draws.var(axis=1), ends])
