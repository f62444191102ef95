"""The square-root scale, on which a count's noise is the same at any rate."""

from typing import Any

import numpy as np

# Anscombe's offset, which makes the variance of a count's root all but constant.
ROOT_OFFSET = 0.375
# Rounds off the corner where a hopeless side's root rate would turn negative.
SOFTNESS = 0.3


def roots(counts: np.ndarray) -> np.ndarray:
    """Counts on the model's scale."""
    return np.sqrt(counts + ROOT_OFFSET)


def root_rate(half_sum: Any) -> Any:
    """The root of a side's scoring rate, from (tempo +/- strength) / 2."""
    return (half_sum + (half_sum**2 + SOFTNESS**2) ** 0.5) / 2


def rates(strength: Any, tempo: Any) -> tuple[Any, Any]:
    """The home and away sides' scoring rates."""
    return root_rate((tempo + strength) / 2) ** 2, root_rate((tempo - strength) / 2) ** 2
