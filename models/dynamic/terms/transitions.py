"""The state's transitions, as the kernels take them."""

from typing import NamedTuple

import numpy as np


class Terms(NamedTuple):
    """The state's entries that each match involves, and their moves. Each is (match, term)."""

    slot: np.ndarray
    sign: np.ndarray
    decay: np.ndarray
    shift: np.ndarray
    variance: np.ndarray
