"""The priors of the model's hyperparameters.

Scales are in square roots of scores, where a count's noise is the same at any rate. The medians
for low-scoring sports were fitted to English and German seasons before 2012/13, and those for
high-scoring ones to the AUDL's 2012 and 2013. Those for xG come from reasoning alone.
"""

from collections.abc import Collection, Mapping
from typing import Any

from ..priors import LogNormal, Normal

type Prior = LogNormal | Normal
# Numbers in the filter, and random variables in the PyMC model.
type Hyperparameters = Mapping[str, Any]

_ANY_SPORT: dict[str, Prior | float] = {
    "price_outliers": 0.1,
    "count_outliers": 0.05,
    "strength_home_drift": LogNormal(0.0006, 0.5),
    "strength_absence": LogNormal(1.0, 1.0),
    "strength_shots_loading": LogNormal(1.4, 0.3),
    "strength_shots_noise": LogNormal(0.75, 0.3),
    "strength_shots_on_score": Normal(-0.25, 0.15),
    "strength_shots_style": LogNormal(0.2, 0.4),
    "strength_xg_loading": LogNormal(0.8, 0.3),
    "strength_xg_noise": LogNormal(0.4, 0.3),
    "strength_xg_on_score": Normal(0.25, 0.15),
    "strength_xg_style": LogNormal(0.06, 0.5),
    "strength_odds_noise": LogNormal(0.042, 0.5),
    "strength_odds_follow_score": Normal(0.026, 0.01),
    "strength_odds_follow_shots": Normal(0.002, 0.01),
    "strength_odds_follow_xg": Normal(0.02, 0.02),
    "tempo_shots_loading": LogNormal(1.9, 0.3),
    "tempo_shots_noise": LogNormal(0.7, 0.3),
    "tempo_shots_on_score": Normal(-0.15, 0.15),
    "tempo_shots_style": LogNormal(0.15, 0.4),
    "tempo_xg_loading": LogNormal(0.8, 0.3),
    "tempo_xg_noise": LogNormal(0.4, 0.3),
    "tempo_xg_on_score": Normal(0.25, 0.15),
    "tempo_xg_style": LogNormal(0.04, 0.5),
}

_LOW_SCORING: dict[str, Prior] = {
    "strength_spread": LogNormal(0.2, 0.4),
    "strength_memory": LogNormal(7000, 0.7),
    "strength_drift": LogNormal(0.0024, 0.5),
    "strength_shake": LogNormal(0.07, 0.4),
    "strength_form": LogNormal(0.045, 0.4),
    "strength_newcomer": Normal(-0.15, 0.1),
    "strength_newcomer_spread": LogNormal(0.1, 0.5),
    "strength_odds_loading": LogNormal(1.05, 0.1),
    "tempo_spread": LogNormal(0.075, 0.4),
    "tempo_drift": LogNormal(0.002, 0.5),
    "tempo_shake": LogNormal(0.05, 0.4),
    "ties": Normal(0.0, 0.25),
    "low_scores": Normal(0.06, 0.05),
}

_HIGH_SCORING: dict[str, Prior] = {
    "strength_spread": LogNormal(0.4, 0.5),
    "strength_memory": LogNormal(2000, 0.7),
    "strength_drift": LogNormal(0.008, 0.6),
    "strength_shake": LogNormal(0.2, 0.5),
    "strength_form": LogNormal(0.15, 0.6),
    "strength_newcomer": Normal(0.0, 0.2),
    "strength_newcomer_spread": LogNormal(0.4, 0.5),
    "strength_odds_loading": LogNormal(1.0, 0.4),
    "strength_noise": LogNormal(0.6, 0.5),
    "tempo_spread": LogNormal(0.18, 0.5),
    "tempo_drift": LogNormal(0.007, 0.6),
    "tempo_shake": LogNormal(0.15, 0.5),
    "tempo_noise": LogNormal(0.8, 0.5),
    "ties": Normal(-1.5, 1.5),
}

_SOURCES = {"shots", "xg", "odds"}


def default_priors(
    high_scoring: bool, sources: Collection[str] = _SOURCES
) -> dict[str, Prior | float]:
    """The prior of each hyperparameter that a sport with these sources of evidence needs."""
    priors = (_HIGH_SCORING if high_scoring else _LOW_SCORING) | _ANY_SPORT
    absent = _SOURCES.difference(sources)
    return {name: prior for name, prior in priors.items() if absent.isdisjoint(name.split("_"))}
