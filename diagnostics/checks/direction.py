"""The thesis's own question: does direction matter here beyond distance, and by how much?"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from sportsbayes.data_io.errors import InputError
from sportsbayes.models import LearnedCurve, PuttingFit, SpatialPutting
from sportsbayes.models.fit import summarise
from sportsbayes.models.interval import INTERVAL

from ..comparison import beyond_noise
from ..posterior import thinned
from ..psis import LEAST_DRAWS, psis_loo

# A log score is a mean over draws, and needs far fewer than an interval does.
_SCORE_DRAWS, _SIZE_DRAWS = 400, 200
# One slow parameter leaves the scores roughly right. Most of them being slow does not.
_UNMIXED_RHAT = 1.1


@dataclass(frozen=True)
class DirectionEffect:
    """`gain` is the leave-one-out log score over a model with no direction, and `error` its
    standard error. `size` is the root mean square change that a ball's spot makes to its expected
    putts, against the rest of its green. All are NaN if the fit cannot say, and `size` is NaN
    for a model with covariates or terms of its own."""

    matters: bool
    sentence: str
    gain: float = np.nan
    error: float = np.nan
    size: float = np.nan
    lower: float = np.nan
    upper: float = np.nan


def direction_effect(fit: PuttingFit) -> DirectionEffect:
    """Score the fit against a quick refit that has everything but slices and the field.

    The refit is of the same class, with the same covariates, and learns the curve, the holes and
    the players, so none of those counts as direction.
    """
    if not fit.has_direction:
        sentence = (
            "This fit has no slices and no field, so it cannot say whether direction matters. "
            "For that, fit the pooled model to putts that have a hole and a position."
        )
        return DirectionEffect(False, sentence)
    sizes = fit.idata["posterior"].sizes
    too_few = sizes["chain"] * sizes["draw"] < LEAST_DRAWS
    if too_few or fit.convergence["r_hat"].median() > _UNMIXED_RHAT:
        return DirectionEffect(False, "This fit is too far from converged to judge direction.")
    try:
        return _judged(fit)
    except InputError as reason:
        return DirectionEffect(False, f"This fit cannot say whether direction matters. {reason}")


def _has_own_terms(fit: PuttingFit) -> bool:
    """Whether more than direction sets two spots on a green apart, so that it has no `size`."""
    return fit.changed or bool(fit.covariates)


def _judged(fit: PuttingFit) -> DirectionEffect:
    scores = _scores(fit)
    gain, error = _gain(scores, fit, fit.data)
    if beyond_noise(gain, error) and fit.data["round"].nunique() > 1:
        # The field also takes up a green that is harder all over on one day, which is no
        # direction. So the claim must survive an effect for each hole in each round too.
        by_day = fit.data.assign(course=fit.data["course"] + " " + fit.data["round"].astype(str))
        gain, error = min((gain, error), _gain(scores, fit, by_day))
    size = {} if _has_own_terms(fit) else summarise("size", _sizes(fit))
    size = {name: float(value) for name, value in size.items()}
    found = DirectionEffect(beyond_noise(gain, error), "", gain, error, **size)
    caveat = "" if fit.converged else " The fit has not converged, so take this as rough."
    return replace(found, sentence=_sentence(found, fit) + caveat)


def _scores(fit: PuttingFit) -> np.ndarray:
    """Each putt's leave-one-out log score, from draws far enough apart to be independent."""
    pointwise = thinned(fit, _SCORE_DRAWS).log_likelihood()
    draws = pointwise.sizes["chain"] * pointwise.sizes["draw"]
    values = np.hstack([each.values.reshape(draws, -1) for each in pointwise.data_vars.values()])
    return psis_loo(values).elpd_i.values


def _gain(scores: np.ndarray, fit: PuttingFit, putts: pd.DataFrame) -> tuple[float, float]:
    tune = 100 if fit.changed else 30
    rival = _without_direction(fit.spec, putts).fit(
        putts, seed=fit.seed, draws=_SCORE_DRAWS // 2, tune=tune, chains=2, cores=1, progress=False
    )
    if rival.convergence["r_hat"].median() > _UNMIXED_RHAT:
        raise InputError("A quick refit without direction was too far from converged to score.")
    gains = scores - _scores(rival)
    return float(gains.sum()), float(np.sqrt(len(gains) * gains.var()))


def _without_direction(spec: SpatialPutting, putts: pd.DataFrame) -> SpatialPutting:
    """With the spec's own priors where it learns a term, and the default ones where it does not."""
    usual = SpatialPutting()
    rival = replace(
        spec,
        sigma=None,
        sigma_beta=None,
        pooled=True,
        curve=spec.curve if isinstance(spec.curve, LearnedCurve) else usual.curve,
        nu=usual.nu if isinstance(spec.nu, float) else spec.nu,
        sigma_hole=spec.sigma_hole or usual.sigma_hole,
        sigma_player=spec.sigma_player or usual.sigma_player,
    )
    if not spec.changed:
        return rival
    try:
        inseparable = bool({"beta", "field"} & rival.build(putts).named_vars.keys())
    except (KeyError, AttributeError):  # The subclass asks the model for a term that is now gone.
        inseparable = True
    if inseparable:
        raise InputError(
            f"{type(spec).__name__} cannot be declared without its slices and field. Write a "
            "version that has neither, and compare the two fits."
        )
    return rival


def _sizes(fit: PuttingFit) -> np.ndarray:
    fit = thinned(fit, _SIZE_DRAWS)
    design, predictor, counts = fit.design, fit.predictor, fit.predictor.counts
    squares = np.zeros(predictor.size)
    for green in range(len(design.greens)):
        putts = design.balls[design.on_green(green)]
        at_spot, by_distance = (
            predictor.log_rate(putts, False),
            predictor.by_distance(design.feet[putts]),
        )
        anywhere = by_distance + (at_spot - by_distance).mean(axis=1, keepdims=True)
        squares += ((counts.expected_putts(at_spot) - counts.expected_putts(anywhere)) ** 2).sum(1)
    return np.sqrt(squares / len(design.balls))


def _sentence(found: DirectionEffect, fit: PuttingFit) -> str:
    score = f"{found.gain:+,.1f} ± {found.error:,.1f} in leave-one-out log score"
    sized = np.isfinite(found.size)
    if found.matters:
        size = (
            f" It typically changes a first putt's expected putts by {found.size:.2f} "
            f"({INTERVAL:.0%} interval {found.lower:.2f} to {found.upper:.2f})."
        )
        return (
            f"Direction matters here: knowing it is worth {score}, which is more than noise."
            f"{size if sized else ''}"
        )
    learned = isinstance(fit.spec.curve, LearnedCurve) and not isinstance(fit.spec.nu, float)
    if not learned and found.gain < 0:
        return (
            f"This model predicts no better than one that ignores direction ({score}), so it is "
            "no evidence that direction matters. The pooled model is the fairer test."
        )
    known = "distance and the model's other terms" if _has_own_terms(fit) else "distance"
    bound = f" It probably changes a typical putt's expected putts by less than {found.upper:.2f}."
    return (
        f"These putts do not show that direction matters beyond {known} ({score})."
        f"{bound if sized else ''}"
    )
