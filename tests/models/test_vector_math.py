import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sportsbayes.models.sampling.kernels import vector_math


@settings(derandomize=True, deadline=None)
@given(st.floats(-700, 700))
def test_exp(x):
    assert vector_math.exp(x) == pytest.approx(math.exp(x), rel=1e-12, abs=0)


@settings(derandomize=True, deadline=None)
@given(st.floats(1e-300, 1e300))
def test_log(x):
    assert vector_math.log(x) == pytest.approx(math.log(x), rel=1e-13, abs=1e-14)
