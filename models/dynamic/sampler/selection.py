"""Choosing a sport's dynamics and score laws, by how well each forecasts one match ahead."""

from dataclasses import replace

import numpy as np

from ..design import Design
from ..hyperparameters import DYNAMICS
from ..inputs.evidence import priced_strengths
from ..scale import SCORED, curve_slope
from ..sport import Dynamics, Sport
from .belief import Filter
from .filtering import new_filter, usual_tempo
from .law_choice import (
    HIGH_TEMPO,
    PRIOR_MATCHES,
    Trial,
    usual_tempo_of,
    with_common_margins,
    with_laws,
)
from .learning import learning_window, medians

# Past this many teams or competitions, the whole covariance costs too much even for a few passes,
_MOST_DENSE_TEAMS = 400
# and past this many of them times the matches, the smoother's gains take too much memory.
_MOST_DENSE_GAINS = 25_000_000
# The log odds beforehand against dynamics other than those that the tempo suggests.
_UNUSUAL = 8.0
# For high scores: each straightness of their curve, and the log odds beforehand against it.
_STRAIGHTNESS = {0.5: 0.0, 0.0: 3.0}
# A close game is one within this share of the margin's noise.
_CLOSE = 0.3
# `close_wins` where no two markets show it, which counts as this many matches that have both.
_USUAL_CLOSE_WINS, _PRICED_MATCHES = 0.05, 10
_MOST_LEAN = 0.3
# So wide that a competition's own level is soon found, and not mistaken for noise.
_TRIAL_PRIORS = {"strength_competition_spread": 0.1, "tempo_competition_spread": 0.5}


def with_sport(design: Design) -> Design:
    """The design, with the sport that its latest scores show."""
    window = learning_window(design)
    # The user's priors are for the sport that is chosen, and must not choose it.
    recent = replace(window.scores_alone(), chosen_priors=_TRIAL_PRIORS)
    tempo = usual_tempo_of(recent.scores)
    high = tempo >= HIGH_TEMPO
    sport = Sport(
        counts=False,
        dynamics="wide" if high else "close",
        tempo=tempo,
        straightness=next(iter(_STRAIGHTNESS)) * high,
        by_competition=len(design.timeline.competitions) > 1,
        factored=window.sport.factored,
    )
    sport = _with_covariates(recent, sport)
    sport = _with_dynamics(recent, Trial(recent, sport).with_noises())
    sport = Trial(recent, sport).with_noises()
    sport = with_laws(recent, _with_curve(recent, sport) if high else sport)
    if high:
        sport = _with_close_games(window, with_common_margins(recent, sport))
    owners = max(design.timeline.owners.values())
    factored = owners > _MOST_DENSE_TEAMS or owners * len(design) > _MOST_DENSE_GAINS
    return replace(design, sport=sport._replace(factored=factored))


def _with_covariates(design: Design, sport: Sport) -> Sport:
    covariates = design.timeline.schedule.covariates
    # It is short rest that tires: more than the usual counts as the usual, unless that is short.
    short, usual = np.quantile(covariates, [0.1, 0.5], axis=(0, 2)).reshape(2, -1)
    caps = np.where(design.covariates.derived, np.maximum(usual, short + 1), np.inf)
    covariates = np.minimum(covariates, caps[:, None])
    scales = covariates.std(axis=(0, 2))
    return sport._replace(
        caps=tuple(caps.tolist()),
        centres=tuple(covariates.mean(axis=(0, 2)).tolist()),
        # A covariate that has not varied yet has no known effect, and so is given next to none.
        scales=tuple(np.where(scales > 1e-9, scales, 1e9).tolist()),
    )


def _with_dynamics(design: Design, sport: Sport) -> Sport:
    usual = ("wide", "even") if sport.tempo >= HIGH_TEMPO else ("close",)

    def log_posterior(dynamics: Dynamics) -> float:
        trial = replace(design, sport=sport._replace(dynamics=dynamics))
        run = new_filter("strength", trial, medians(trial), usual_tempo(trial)).advance()
        return _profile_likelihood(run) - _UNUSUAL * (dynamics not in usual)

    return sport._replace(dynamics=max(DYNAMICS, key=log_posterior))


def _with_curve(design: Design, sport: Sport) -> Sport:
    def log_posterior(trial: Trial) -> float:
        curve = trial.sport.curve
        jacobian = np.log(curve_slope(curve.root(design.scores), *curve)).sum()
        likelihood = sum(_profile_likelihood(trial.runs[name]) for name in SCORED) - jacobian
        return likelihood - _STRAIGHTNESS[curve.straightness]

    trials = [Trial(design, sport._replace(straightness=each)) for each in _STRAIGHTNESS]
    return max(trials, key=log_posterior).with_noises()


def _profile_likelihood(run: Filter) -> float:
    """Of the scores at their best noise, so that nothing can win by making up for a wrong one."""
    innovations = run.standardised_innovations
    squares, count = (innovations**2).sum() + PRIOR_MATCHES, len(innovations) + PRIOR_MATCHES
    return -(count * np.log(squares / count) + np.log(run.record.innovation_variance).sum()) / 2


def _with_close_games(design: Design, sport: Sport) -> Sport:
    """Money lines that are steeper than the spreads imply show that close games lean."""
    narrow, close_wins = (
        max(1, round(_CLOSE * sport.strength_noise * sport.tempo)),
        _USUAL_CLOSE_WINS,
    )
    if "result" in design.observed:
        both = np.array(
            priced_strengths(design.observed, sport, replace(design, sport=sport).laws())
        )
        by_result, by_handicap = np.abs(both[:, np.isfinite(both).all(axis=0)])
        if by_handicap.any():
            ratio = np.clip(by_result.sum() / by_handicap.sum() - 1, -_MOST_LEAN, _MOST_LEAN)
            close_wins += (ratio - close_wins) * len(by_result) / (len(by_result) + _PRICED_MATCHES)
    return sport._replace(narrow=narrow, close_wins=float(close_wins))
