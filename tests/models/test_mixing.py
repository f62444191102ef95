import numpy as np
from arviz_base import rcParams
from arviz_stats.base import array_stats
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import lfilter

from sportsbayes.models.sampling.mixing import mixing


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    seed=st.integers(0, 1000),
    chains=st.integers(2, 5),
    half=st.integers(5, 400),
    memory=st.floats(-0.9, 0.999),
    offset=st.sampled_from([0, 0, 2]),
    tied=st.booleans(),
)
def test_it_is_what_arviz_gives(seed, chains, half, memory, offset, tied):
    series = lfilter(
        [1], [1, -memory], np.random.default_rng(seed).normal(size=(3, chains, 2 * half))
    )
    series[:, 0] += offset
    series = series.round() if tied else series
    expected = [
        array_stats.rhat(series),
        array_stats.ess(series, method="bulk"),
        array_stats.ess(series, method="tail", prob=rcParams["stats.ci_prob"]),
    ]
    np.testing.assert_allclose(mixing(series), np.transpose(expected), rtol=1e-8)
