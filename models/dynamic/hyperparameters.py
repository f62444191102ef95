"""The priors of the model's hyperparameters, which the manual calls its settings.

Scales are in square roots of scores, where a count's noise is the same at any rate. The medians
for close teams were fitted to league football before 2012/13, for wide ones to the AUDL's 2012
and 2013 and the NFL before 2010, for even ones to the NBA's 2015/16, and for lasting ones to
internationals before 2010. Those for xG come from reasoning alone. A plain number is not learned,
so a saved fit relies on it: change one only with an entry in `older_formats.py`.
"""

from collections.abc import Collection, Mapping
from typing import Any

from sportsbayes.data_io.errors import InputError

from ..priors import Distribution, LogNormal, Normal
from .sport import Dynamics, Sport

type Priors = Mapping[str, Distribution | float]
# Numbers in the filter, and random variables in the PyMC model.
type Hyperparameters = Mapping[str, Any]

FOR_EVER = 1e20

_CLOSE: Priors = {
    "strength_spread": LogNormal(0.2, 0.4),
    "strength_memory": LogNormal(7000, 0.7),
    "strength_drift": LogNormal(0.0024, 0.5),
    "strength_shake": LogNormal(0.07, 0.4),
    "strength_regression": LogNormal(0.02, 1.0),
    "strength_form": LogNormal(0.045, 0.4),
    "strength_newcomer": Normal(-0.15, 0.1),
    "strength_newcomer_spread": LogNormal(0.1, 0.5),
    "strength_absence": LogNormal(1.0, 1.0),
    "strength_origin_spread": 0.25,
    "strength_home_drift": LogNormal(0.0006, 0.5),
    "strength_venue": 0.0,
    "tempo_spread": LogNormal(0.075, 0.4),
    "tempo_memory": 900.0,
    "tempo_drift": LogNormal(0.002, 0.5),
    "tempo_shake": LogNormal(0.05, 0.4),
    "tempo_origin_spread": 0.1,
    "tempo_mismatch": Normal(0.15, 0.1),
    "tempo_level_drift": 0.0006,
}

_WIDE: Priors = {
    **_CLOSE,
    "strength_spread": LogNormal(0.4, 0.5),
    "strength_memory": LogNormal(2000, 0.7),
    "strength_drift": LogNormal(0.008, 0.6),
    "strength_shake": LogNormal(0.2, 0.5),
    "strength_regression": LogNormal(0.03, 1.2),
    "strength_form": LogNormal(0.15, 0.6),
    "strength_newcomer": Normal(0.0, 0.2),
    "strength_newcomer_spread": LogNormal(0.4, 0.5),
    "tempo_spread": LogNormal(0.18, 0.5),
    "tempo_drift": LogNormal(0.007, 0.6),
    "tempo_shake": LogNormal(0.15, 0.5),
    "tempo_mismatch": Normal(0.0, 0.05),
    "tempo_level_drift": 0.005,
}

_EVEN: Priors = {
    **_WIDE,
    "strength_spread": LogNormal(0.2, 0.5),
    "strength_drift": LogNormal(0.004, 0.6),
    "strength_shake": LogNormal(0.1, 0.5),
    "strength_regression": LogNormal(0.2, 0.7),
    "strength_form": LogNormal(0.075, 0.6),
    "strength_newcomer": Normal(0.0, 0.1),
    "strength_newcomer_spread": LogNormal(0.2, 0.5),
}

_LASTING: Priors = {
    **_CLOSE,
    "strength_spread": 0.8,
    "strength_memory": 100_000.0,
    "strength_drift": LogNormal(0.0032, 0.1),
    "strength_shake": 0.02,
    "strength_regression": 0.0,
    "strength_form": 0.0,
    "strength_newcomer": Normal(-0.5, 0.3),
    "strength_newcomer_spread": 0.9,
    "strength_absence": LogNormal(0.01, 1.0),
    "strength_origin_spread": 0.0,
    "strength_home_drift": 0.0001,
    "strength_venue": 0.07,
    "tempo_spread": LogNormal(0.2, 0.5),
    "tempo_memory": 2500.0,
    "tempo_drift": LogNormal(0.003, 0.5),
    "tempo_shake": 0.02,
    "tempo_origin_spread": 0.0,
    "tempo_mismatch": Normal(0.12, 0.1),
}

DYNAMICS: dict[Dynamics, Priors] = {
    "close": _CLOSE,
    "wide": _WIDE,
    "even": _EVEN,
    "lasting": _LASTING,
}

# Each is needed only where there is every source that its name holds.
_EVIDENCE: Priors = {
    "price_outliers": 0.05,
    "count_outliers": 0.05,
    "strength_shots_loading": LogNormal(1.4, 0.3),
    "strength_shots_noise": LogNormal(0.75, 0.3),
    "strength_shots_on_score": Normal(-0.25, 0.15),
    "strength_shots_style": LogNormal(0.2, 0.4),
    "strength_xg_loading": LogNormal(0.8, 0.3),
    "strength_xg_noise": LogNormal(0.4, 0.3),
    "strength_xg_on_score": Normal(0.25, 0.15),
    "strength_xg_style": LogNormal(0.06, 0.5),
    "strength_odds_loading": LogNormal(1.0, 0.15),
    "strength_odds_noise": LogNormal(0.025, 0.6),
    "strength_odds_follow_score": Normal(0.021, 0.01),
    "strength_odds_follow_shots": Normal(0.004, 0.01),
    "strength_odds_follow_xg": Normal(0.02, 0.02),
    "strength_odds_follow_win": 0.006,
    "strength_odds_early": 0.7,
    "strength_odds_passing": 0.45,
    "strength_odds_venue": 0.011,
    "strength_odds_run_in": LogNormal(0.025, 0.7),
    "strength_odds_fresh_start": 2.0,
    "tempo_shots_loading": LogNormal(1.9, 0.3),
    "tempo_shots_noise": LogNormal(0.7, 0.3),
    "tempo_shots_on_score": Normal(-0.15, 0.15),
    "tempo_shots_style": LogNormal(0.15, 0.4),
    "tempo_xg_loading": LogNormal(0.8, 0.3),
    "tempo_xg_noise": LogNormal(0.4, 0.3),
    "tempo_xg_on_score": Normal(0.25, 0.15),
    "tempo_xg_style": LogNormal(0.04, 0.5),
    "tempo_totals_loading": 1.0,
    "tempo_totals_noise": LogNormal(0.025, 0.7),
    "tempo_totals_follow_score": Normal(0.012, 0.01),
    "tempo_totals_follow_shots": Normal(0.002, 0.01),
    "tempo_totals_follow_xg": Normal(0.01, 0.02),
    "tempo_totals_early": 0.65,
    "tempo_totals_passing": 0.5,
    "tempo_totals_form": 0.0,
    "tempo_totals_late": 0.1,
    "draw_spread": LogNormal(0.03, 0.5),
    "draw_noise": LogNormal(0.033, 0.6),
    "draw_level_drift": 0.002,
}
# Where teams change quickly, so do their prices.
_QUICK_PRICES: Priors = {
    "strength_odds_noise": LogNormal(0.07, 0.7),
    "strength_odds_follow_score": Normal(0.05, 0.03),
    "strength_odds_follow_win": Normal(0.02, 0.02),
    "strength_odds_early": 0.5,
    "strength_odds_passing": 0.0,
    "strength_odds_venue": 0.023,
    "strength_odds_run_in": LogNormal(0.05, 0.7),
    "tempo_totals_early": 1.2,
    "tempo_totals_form": LogNormal(0.08, 0.7),
    "tempo_totals_noise": LogNormal(0.12, 0.7),
    "tempo_totals_follow_score": Normal(0.04, 0.03),
}
# How far a competition's home advantage and level are from their pool's.
_COMPETITIONS: Priors = {
    "strength_competition_spread": LogNormal(0.03, 1.0),
    "tempo_competition_spread": LogNormal(0.1, 1.0),
}
_SOURCES = {"shots", "xg", "odds", "totals", "draw"}
# Counts that tie less often than exp(this) times a Poisson's share have a way to break ties.
_TIES_BROKEN = -0.7


def default_priors(sport: Sport, sources: Collection[str] = _SOURCES) -> Priors:
    """The prior of each hyperparameter that a sport with these sources of evidence needs."""
    priors = {**DYNAMICS[sport.dynamics], **_EVIDENCE, **_score_law(sport, "draw" in sources)}
    if sport.dynamics in ("wide", "even") and not sport.counts:
        priors |= _QUICK_PRICES
    if sport.by_competition:
        priors |= _COMPETITIONS
    absent = _SOURCES.difference(sources)
    return {name: prior for name, prior in priors.items() if absent.isdisjoint(name.split("_"))}


def is_positive(name: str) -> bool:
    """Whether a hyperparameter cannot be negative."""
    return not isinstance(_EVERY[name], Normal) and "_follow_" not in name


def check_prior(name: str, prior: Distribution | float) -> None:
    """Raise `InputError` unless the hyperparameter exists, and can be fixed at a number given."""
    if name not in _EVERY:
        raise InputError(f"{name!r} is not a setting. Those are {', '.join(sorted(_EVERY))}.")
    divisor = name.endswith(("_noise", "_memory", "_loading"))
    if isinstance(prior, float) and is_positive(name) and (prior <= 0 if divisor else prior < 0):
        raise InputError(f"{name} must be {'above' if divisor else 'at least'} 0, not {prior}.")


def _score_law(sport: Sport, draws_priced: bool) -> Priors:
    """A market's chances are all but right, and a few seasons' scores say little against them.

    So where this law can give those chances, the odds' loading and the weight on ties stay close
    to the values at which it does.
    """
    if not sport.counts:
        return {
            **({"close_wins": Normal(sport.close_wins, 0.06)} if sport.narrow else {}),
            "strength_noise": LogNormal(sport.strength_noise, 0.5),
            "tempo_noise": LogNormal(sport.tempo_noise, 0.5),
            "ties": Normal(sport.ties, 1.5),
            "strength_odds_loading": LogNormal(1.0, 0.03),
        }
    priors: dict[str, Distribution] = {
        "low_scores": Normal(0.06, 0.05),
        "shared": LogNormal(0.15, 0.6),
    }
    if sport.ties < _TIES_BROKEN:
        return priors | {"ties": Normal(sport.ties, 1.0)}
    if draws_priced:
        return priors | {"ties": Normal(0.0, 0.04), "strength_odds_loading": LogNormal(1.01, 0.015)}
    return priors | {"ties": Normal(0.0, 0.25)}


_EVERY = {
    **default_priors(Sport(counts=False, narrow=1, by_competition=True)),
    **default_priors(Sport()),
}
