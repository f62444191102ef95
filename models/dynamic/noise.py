"""The heavy-tailed noise of shots, xG and prices, under which a wild reading teaches little.

It is a scale mixture of normals. Each component is three times as wide as the one before, and
`outliers` times as likely, so the tails are like those of Student's t.
"""

from typing import Any

import numpy as np

SCALES = 3.0 ** np.arange(4)


def component_weights(outliers: Any) -> Any:
    """The chance of each of `SCALES`."""
    weights = outliers ** np.arange(len(SCALES))
    return weights / weights.sum()


def bounded(value: Any, limit: Any) -> Any:
    """`value` where it is small, and never as much as `limit` either way."""
    return value / (1 + (value / limit) ** 4) ** 0.25
