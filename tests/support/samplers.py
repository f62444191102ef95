"""The statistics behind the sampler tests.

Each returns a number, so that one test can require it small and its broken control large.
"""

import numpy as np
import pytest
from arviz_stats.base import array_stats
from scipy import stats

from sportsbayes.models.graph.evaluation import INTERPRETED

# With a few dozen comparisons in a test, a sound sampler passes this 99 times in 100.
Z_LIMIT = 4.0
P_LIMIT = 0.001


def density_gap(model, log_density, points):
    """How far `log_density(point)` is from the model's own, up to a constant."""
    logp = model.compile_logp(mode=INTERPRETED)
    return np.ptp([log_density(point) - logp(point) for point in points])


def worst_z(first, second):
    """The largest gap in mean, spread or quantile, in Monte Carlo standard errors.

    Both map a name to draws shaped (chain, draw, ...): two posteriors, or in Geweke's test the
    prior and the chain. Returns the gap and where it is.
    """
    gaps = {}
    for name in first:
        ours, theirs = (_by_parameter(draws[name]) for draws in (first, second))
        for index, (a, b) in enumerate(zip(ours, theirs, strict=True)):
            for label, feature in _features(np.append(a, b)).items():
                x, y = feature(a), feature(b)
                error = np.hypot(_standard_error(x), _standard_error(y))
                gaps[f"{label} of {name}[{index}]"] = abs(x.mean() - y.mean()) / max(error, 1e-12)
    where = max(gaps, key=gaps.get)
    return gaps[where], where


def rank_of(truth, draws, kept=39):
    """The truth's rank among `kept` evenly thinned draws, as a fraction, for each element."""
    thinned = draws[np.linspace(0, len(draws) - 1, kept).astype(int)]
    return ((thinned < truth).sum(axis=0) + 0.5) / (kept + 1)


def calibration_p(ranks, bins=5):
    """The least p-value, Bonferroni-corrected, that a column of (simulation, quantity) ranks
    is uniform: simulation-based calibration."""
    columns = np.asarray(ranks).T
    counts = [np.histogram(column, bins, (0, 1))[0] for column in columns]
    return min(1.0, len(columns) * min(stats.chisquare(count).pvalue for count in counts))


def _by_parameter(draws):
    draws = np.asarray(draws, dtype=float)
    return np.moveaxis(draws.reshape(*draws.shape[:2], -1), -1, 0)


def _features(pooled):
    low, middle, high = np.quantile(pooled, [0.1, 0.5, 0.9])
    return {
        "mean": lambda x: x,
        "spread": lambda x: abs(x - middle),
        "10% quantile": lambda x: 1.0 * (x <= low),
        "90% quantile": lambda x: 1.0 * (x >= high),
    }


def _standard_error(series):
    return series.std() and series.std() / np.sqrt(array_stats.ess(series, method="mean"))


def thorough(cases, *slow):
    """`cases` as parameters, of which the `slow` ones run only in `make test-all`."""
    assert set(slow) <= set(cases)
    return [
        pytest.param(
            *(case if isinstance(case, tuple) else [case]),
            marks=[pytest.mark.thorough] * (case in slow),
        )
        for case in cases
    ]
