"""A model's log densities at its draws."""

from collections.abc import Callable, Sequence

import numpy as np
import pymc as pm
from pymc.model.transform.conditioning import remove_value_transforms

from .evaluation import INTERPRETED, over_draws, parents

# A posterior variable by its name, as (draw, ...).
type Draws = Callable[[str], np.ndarray]


def top_level(model: pm.Model) -> list[str]:
    """The free variables whose priors depend on no other."""
    return [rv.name for rv in model.free_RVs if not parents(rv.owner.inputs, model.basic_RVs)]


def log_priors(model: pm.Model, names: Sequence[str], draws: Draws) -> dict[str, np.ndarray]:
    """The log density of each top-level variable in `names`, element by element."""
    values = {name: model[name].type() for name in names}
    densities = [pm.logp(model[name], value) for name, value in values.items()]
    given = {value: draws(name) for name, value in values.items()}
    return dict(zip(names, over_draws(densities, given), strict=True))


def fingerprint(model: pm.Model, draws: Draws) -> list[float]:
    """Each factor's log density at the first draw: enough to tell that a model has changed."""
    plain = remove_value_transforms(model)
    factors = [factor.sum() for factor in plain.logp(sum=False)]
    evaluate = plain.compile_fn(factors, inputs=plain.value_vars, mode=INTERPRETED)
    point = {rv.name: np.asarray(draws(rv.name)[0], rv.dtype) for rv in plain.free_RVs}
    with np.errstate(all="ignore"):
        return sorted(map(float, evaluate(point)))
