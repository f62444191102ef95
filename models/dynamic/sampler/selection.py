"""Choosing a sport's dynamics and score law, by how well each forecasts one match ahead."""

from dataclasses import replace

import numpy as np

from ..design import Design
from ..hyperparameters import DYNAMICS
from ..scale import POISSON_NOISE, SCORED
from ..sport import Dynamics, Sport
from ..terms.score_kernels import score_chances
from ..terms.scores import ScoreLaw, kind_chances
from .filtering import Filter, usual_tempo
from .learning import WINDOW, learning_window, medians

# From this tempo, 12 a side, normal roots include Poisson counts, so there is nothing to choose.
_NORMAL_TEMPO = 7.0
# The tempo, 4 a side, at which the two laws are equally likely beforehand.
_EVEN_TEMPO = 4.0
# How fast the log odds of normal roots grow with the log of the tempo.
_LAW_SLOPE = 20
# In log likelihood a match: what Poisson counts will gain once their low scores have weights.
_CLEAR_GAIN = 0.015
# The log odds beforehand against dynamics other than those that the tempo suggests.
_UNUSUAL = 8.0
# The Poisson's noise counts as this many matches in an estimate of the sport's.
_PRIOR_MATCHES = 10


def with_sport(design: Design) -> Design:
    """The design, with the sport that its latest scores show."""
    recent = learning_window(design).scores_alone()
    # The user's priors are for the sport that is chosen, and must not choose it.
    recent = replace(recent, chosen_priors={})
    tempo = 2 * float(np.sqrt(recent.scores.mean() + 0.01))
    covariates = recent.timeline.schedule.covariates
    # It is short rest that tires: more than the usual counts as the usual, unless that is short.
    short, usual = np.quantile(covariates, [0.1, 0.5], axis=(0, 2)).reshape(2, -1)
    caps = np.where(recent.covariates.derived, np.maximum(usual, short + 1), np.inf)
    covariates = np.minimum(covariates, caps[:, None])
    scales = covariates.std(axis=(0, 2))
    sport = Sport(
        counts=False,
        dynamics="wide" if tempo >= _NORMAL_TEMPO else "close",
        tempo=tempo,
        caps=tuple(caps.tolist()),
        centres=tuple(covariates.mean(axis=(0, 2)).tolist()),
        # A covariate that has not varied yet has no known effect, and so is given next to none.
        scales=tuple(np.where(scales > 1e-9, scales, 1e9).tolist()),
    )
    sport = _with_dynamics(recent, _with_noises(recent, sport))
    return replace(design, sport=_with_law(recent, _with_noises(recent, sport)))


def _filters(design: Design, sport: Sport) -> dict[str, Filter]:
    design = replace(design, sport=sport)
    hyperparameters = medians(design)
    strength = Filter("strength", design, hyperparameters, usual_tempo(design)).advance()
    tempo = Filter("tempo", design, hyperparameters, strength.moments).advance()
    return {"strength": strength, "tempo": tempo}


def _with_noises(design: Design, sport: Sport) -> Sport:
    """The noises at which the innovations would have their stated variance."""
    noises = []
    for run in _filters(design, sport).values():
        squares = run.standardised_innovations**2 * run.evidence.noise[0]
        total = squares.sum() + _PRIOR_MATCHES * POISSON_NOISE**2
        noises.append(float(np.sqrt(total / (len(squares) + _PRIOR_MATCHES))))
    return sport._replace(strength_noise=noises[0], tempo_noise=noises[1])


def _with_dynamics(design: Design, sport: Sport) -> Sport:
    usual = ("wide", "even") if sport.tempo >= _NORMAL_TEMPO else ("close",)

    def log_posterior(dynamics: Dynamics) -> float:
        trial = replace(design, sport=sport._replace(dynamics=dynamics))
        run = Filter("strength", trial, medians(trial), usual_tempo(trial)).advance()
        # The profile likelihood, so that dynamics cannot win by making up for a wrong noise.
        squares = (run.standardised_innovations**2).sum() + _PRIOR_MATCHES
        count = len(design) + _PRIOR_MATCHES
        deviance = count * np.log(squares / count) + np.log(run.record.innovation_variance).sum()
        return -deviance / 2 - _UNUSUAL * (dynamics not in usual)

    return sport._replace(dynamics=max(DYNAMICS, key=log_posterior))


def _with_law(design: Design, sport: Sport) -> Sport:
    scores = design.scores[-WINDOW:]
    tied = scores[:, 0] == scores[:, 1]
    if sport.tempo >= _NORMAL_TEMPO:
        tie = kind_chances(0.0, sport.tempo, ScoreLaw.of(sport._asdict()), counts=False)[1]
        return sport._replace(ties=_log_odds_ratio(tied, np.full(len(tied), tie), usual=0.25))
    counts = sport._replace(counts=True, strength_noise=POISSON_NOISE, tempo_noise=POISSON_NOISE)
    candidates = {}
    for_roots = _LAW_SLOPE * np.log(sport.tempo / _EVEN_TEMPO) - _CLEAR_GAIN * len(scores)
    for trial, log_prior in ((sport, for_roots), (counts, 0.0)):
        runs = _filters(design, trial)
        moments = np.hstack([runs[name].moments[-WINDOW:] for name in SCORED])
        noises = (0.0, 0.0) if trial.counts else (trial.strength_noise, trial.tempo_noise)
        exact, tie = score_chances(
            moments, ScoreLaw(0.0, 0.0, 0.0, *noises).rows(len(scores)), scores
        ).T
        # Given whether it was a tie, since either law learns how often those come.
        given = np.log(np.maximum(exact / np.where(tied, tie, 1 - tie), 1e-9))
        candidates[trial._replace(ties=_log_odds_ratio(tied, tie))] = log_prior + given.sum()
    return max(candidates, key=candidates.__getitem__)


def _log_odds_ratio(tied: np.ndarray, chances: np.ndarray, usual: float = 1.0) -> float:
    """Of ties as they came against ties as forecast, shrunk towards the `usual` ratio."""
    ties = (tied.sum() + 3 * usual) / (chances.sum() + 3)
    return float(np.log(ties * ((1 - chances).sum() + 3) / ((~tied).sum() + 3)))
