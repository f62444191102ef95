"""The score law of a pool, and of each competition in it that plainly has another."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from ..design import Design
from ..scale import POISSON_NOISE, SCORED
from ..sport import OwnLaw, Sport
from ..terms.laws import pool_law
from ..terms.score_kernels import score_chances
from ..terms.scores import WEIGHTED_MARGINS, margin_chances, weighted_chances
from .belief import Filter
from .filtering import new_filter, usual_tempo
from .learning import WINDOW, medians

# From this tempo, 12 a side, normal roots include Poisson counts, so there is nothing to choose.
HIGH_TEMPO = 7.0
# The Poisson's noise counts as this many matches in an estimate of the sport's.
PRIOR_MATCHES = 10
# The tempo, 4 a side, at which the two laws are equally likely beforehand.
_EVEN_TEMPO = 4.0
# How fast the log odds of normal roots grow with the log of the tempo.
_LAW_SLOPE = 20
# In log likelihood a match: what Poisson counts will gain once their low scores have weights.
_CLEAR_GAIN = 0.015
# A competition needs this many matches for a law of its own, which must gain this log likelihood.
_FEWEST_MATCHES, _PLAIN_GAIN = 30, 8.0
# Of chi-squared over its mean, for margins to get weights: some eight standard deviations.
_PLAIN_EXCESS = 50

type Rows = np.ndarray | slice


class Trial:
    """What a sport, with its priors' medians, forecast of each score from those before it."""

    def __init__(self, design: Design, sport: Sport) -> None:
        self.design, self.sport = replace(design, sport=sport), sport

    @cached_property
    def runs(self) -> dict[str, Filter]:
        other, runs, hyperparameters = usual_tempo(self.design), {}, medians(self.design)
        for name in SCORED:
            runs[name] = new_filter(name, self.design, hyperparameters, other).advance()
            other = runs[name].moments
        return runs

    def with_noises(self, rows: Rows = slice(None)) -> Sport:
        """With the noises at which these matches' innovations would have their stated variance."""
        noises = []
        for run in self.runs.values():
            squares = (run.standardised_innovations**2 * run.evidence.noise[:, 0])[rows]
            total = squares.sum() + PRIOR_MATCHES * POISSON_NOISE**2
            noises.append(float(np.sqrt(total / (len(squares) + PRIOR_MATCHES))))
        return self.sport._replace(strength_noise=noises[0], tempo_noise=noises[1])

    def chances(self, sport: Sport, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Under `sport`'s noises: each score's log chance given whether it tied, and a tie's.

        The first may lack a term that is the same under any noises.
        """
        moments = np.hstack([self.runs[name].moments[rows] for name in SCORED])
        noises = (
            {} if sport.counts else {f"{k}_noise": getattr(sport, f"{k}_noise") for k in SCORED}
        )
        law, scores = pool_law(self.design, noises), self.design.scores[rows]
        if sport.tempo >= HIGH_TEMPO:  # Its grids are large, and all but the normal density.
            errors = np.array([run.record.innovation[rows, 0] for run in self.runs.values()]).T
            variances = moments[:, 1::2] + np.square(list(noises.values()))
            tie = weighted_chances(moments[:, 0], moments[:, 2], law, counts=False)[1]
            return -(errors**2 / variances + np.log(variances)).sum(axis=1) / 2, tie
        exact, tie = score_chances(moments, law.rows(len(scores)), scores).T
        given = exact / np.where(scores[:, 0] == scores[:, 1], tie, 1 - tie)
        return np.log(np.maximum(given, 1e-9)), tie


def usual_tempo_of(scores: np.ndarray) -> float:
    """The sum of two average sides' roots."""
    return 2 * float(np.sqrt(scores.mean() + 0.01))


def with_laws(design: Design, sport: Sport) -> Sport:
    """`sport` has normal roots. The result has the laws that forecast the latest scores best."""
    trials = {False: Trial(design, sport)}
    if sport.tempo < HIGH_TEMPO:
        counts = sport._replace(
            counts=True, strength_noise=POISSON_NOISE, tempo_noise=POISSON_NOISE
        )
        trials[True] = Trial(design, counts)
    codes, names = design.timeline.schedule.competition, design.timeline.competitions
    sizes = np.bincount(codes)
    order = np.argsort(-sizes, kind="stable")[: (sizes >= _FEWEST_MATCHES).sum() * (len(sizes) > 1)]
    latest = {names[code]: np.flatnonzero(codes == code)[-WINDOW:] for code in order}
    best = {name: _best_law(trials, rows) for name, rows in latest.items()}

    def departures(pooled: Sport) -> list[str]:
        return [
            name
            for name, rows in latest.items()
            if _evidence(trials, best[name], rows) - _evidence(trials, pooled, rows) > _PLAIN_GAIN
        ]

    pooled = _best_law(trials, np.arange(len(design))[-WINDOW:])
    if apart := departures(pooled):
        # That law was a compromise. The pool's is the one whose settings are learned, so it goes
        # to the largest competition.
        pooled = next(iter(best.values()))
        apart = departures(pooled)
    own = (OwnLaw(name, *(getattr(best[name], k) for k in OwnLaw._fields[1:])) for name in apart)
    return pooled._replace(own_laws=tuple(own))


def with_common_margins(design: Design, sport: Sport) -> Sport:
    """With a weight for each margin, if their counts stray far from what the smooth law expects.

    Each is the posterior mean of a Poisson-gamma model, whose spread is estimated by moments.
    """
    runs = Trial(design, sport).runs
    (strength, variance), tempo = runs["strength"].moments.T, runs["tempo"].forecasts
    noises = {"strength_noise": np.sqrt(sport.strength_noise**2 + variance)}
    law = pool_law(replace(design, sport=sport), noises | {"tempo_noise": sport.tempo_noise})
    chances = np.add(*margin_chances(WEIGHTED_MARGINS, strength, tempo, law))
    tie = weighted_chances(strength, tempo, law, counts=False)[1]
    margins = np.abs(np.subtract(*design.scores.T)).astype(int)
    observed = np.bincount(margins, minlength=WEIGHTED_MARGINS + 1)[1 : WEIGHTED_MARGINS + 1]
    expected = chances.sum(axis=1) * (observed.sum() + 1) / (chances.sum() + 1)
    excess = ((observed - expected) ** 2 / (expected + 1)).sum() - WEIGHTED_MARGINS
    if excess < _PLAIN_EXCESS:
        return sport
    shape = expected.sum() / excess
    # Wider margins have a weight of 1, so these are measured against how often those came.
    wider, foreseen = (margins > WEIGHTED_MARGINS).sum(), (1 - chances.sum(axis=0) - tie).sum()
    level = (observed.sum() + 1) / (chances.sum() + 1) * (foreseen + shape) / (wider + shape)
    weights = level * (observed + shape) / (expected + shape)
    return sport._replace(margins=tuple(np.log(weights).tolist()))


def _best_law(trials: dict[bool, Trial], rows: np.ndarray) -> Sport:
    """The better of the laws for these matches, with its noises and its weight on ties."""
    candidates = {}
    for counts, trial in trials.items():
        sport = trial.sport if counts else trial.with_noises(rows)
        given, tie = trial.chances(sport, rows)
        usual = 0.25 if sport.tempo >= HIGH_TEMPO else 1.0
        ties = _log_odds_ratio(_tied(trial, rows), tie, usual)
        # Given whether it was a tie, since either law learns how often those come.
        candidates[sport._replace(ties=ties)] = _log_prior(trial, rows) + given.sum()
    return max(candidates, key=candidates.__getitem__)


def _evidence(trials: dict[bool, Trial], sport: Sport, rows: np.ndarray) -> float:
    """The log posterior of a law in these matches, ties and all."""
    trial = trials[sport.counts]
    given, tie = trial.chances(sport, rows)
    tied, weighted = _tied(trial, rows), np.maximum(tie, 1e-12) * np.exp(sport.ties)
    ties = np.log(np.where(tied, weighted, 1 - tie) / (weighted + 1 - tie))
    return _log_prior(trial, rows) + given.sum() + ties.sum()


def _log_prior(trial: Trial, rows: np.ndarray) -> float:
    if trial.sport.counts:
        return 0.0
    tempo = usual_tempo_of(trial.design.scores[rows])
    return _LAW_SLOPE * np.log(tempo / _EVEN_TEMPO) - _CLEAR_GAIN * len(rows)


def _tied(trial: Trial, rows: np.ndarray) -> np.ndarray:
    return np.equal(*trial.design.scores[rows].T)


def _log_odds_ratio(tied: np.ndarray, chances: np.ndarray, usual: float) -> float:
    """Of ties as they came against ties as forecast, shrunk towards the `usual` ratio."""
    ties = (tied.sum() + 3 * usual) / (chances.sum() + 3)
    return float(np.log(ties * ((1 - chances).sum() + 3) / ((~tied).sum() + 3)))
