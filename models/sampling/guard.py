"""Keeps our steps off models that their kernels do not compute."""

import numpy as np
import pandas as pd
import pymc as pm

from sportsbayes.data_io.errors import InputError

from .runs import INTERPRETED

REMEDY = (
    "These steps compute only the model that the same spec's build(data, sampler) gives. "
    "Sample a changed model with NUTS: build(data, sampler='nuts'), then pm.sample()."
)


def built_table(model: pm.Model) -> pd.DataFrame:
    """The table from which `Spec.build` made `model`."""
    if not hasattr(model, "sportsbayes_table"):
        raise InputError(f"This model did not come from build. {REMEDY}")
    return model.sportsbayes_table


def require_same_model(model: pm.Model, reference: pm.Model) -> None:
    """Raise `ValueError` unless both have the same variables and the same density."""
    start, expected = model.initial_point(), reference.initial_point()
    if _shapes(start) != _shapes(expected):
        raise InputError(f"This model has other variables than the kernel's. {REMEDY}")
    rng = np.random.default_rng(0)
    points = [
        {name: value + rng.normal(0, spread, value.shape) for name, value in start.items()}
        for spread in (0.01, 0.1, 1.0)
    ]
    ours, theirs = _densities(reference, points), _densities(model, points)
    if ours.shape != theirs.shape or not np.allclose(ours, theirs, rtol=1e-10, equal_nan=True):
        raise InputError(f"This model has another density than the kernel's. {REMEDY}")


def _shapes(point: dict[str, np.ndarray]) -> dict[str, tuple[int, ...]]:
    return {name: value.shape for name, value in point.items()}


def _densities(model: pm.Model, points: list[dict[str, np.ndarray]]) -> np.ndarray:
    # Term by term, so that a huge term cannot hide a change in a small one.
    terms = [term.sum() for term in model.logp(sum=False)]
    evaluate = model.compile_fn(terms, inputs=model.value_vars, mode=INTERPRETED)
    with np.errstate(all="ignore"):
        return np.array([evaluate(point) for point in points]).ravel()
